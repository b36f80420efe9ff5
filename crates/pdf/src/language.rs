//! The languages of a copy, and how each writes numbers.

kwit_core::words! {
    /// The language of a copy's labels. The invoice's own text is never translated.
    pub enum Language {
        Polish = "pl",
        English = "en",
    }
}

impl Language {
    pub(crate) fn pick<T>(self, polish: T, english: T) -> T {
        match self {
            Self::Polish => polish,
            Self::English => english,
        }
    }

    /// Money: as [`Self::number`], with zeros added up to two decimal places.
    pub(crate) fn amount(self, decimal: &str) -> String {
        self.punctuate(decimal, 2)
    }

    /// Writes an XML decimal with this language's separators. No digit is changed or dropped, and
    /// text that is no decimal is returned as it is.
    pub(crate) fn number(self, decimal: &str) -> String {
        self.punctuate(decimal, 0)
    }

    fn punctuate(self, decimal: &str, places: usize) -> String {
        let unsigned = decimal.strip_prefix(['-', '+']).unwrap_or(decimal);
        let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        if whole.is_empty() || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
            return decimal.to_owned();
        }
        let mut text = decimal[..decimal.len() - unsigned.len()].to_owned();
        for (index, digit) in whole.chars().enumerate() {
            if index > 0 && (whole.len() - index).is_multiple_of(3) {
                text.push(self.pick('\u{a0}', ','));
            }
            text.push(digit);
        }
        if places > 0 || !fraction.is_empty() {
            text += &format!("{}{fraction:0<places$}", self.pick(',', '.'));
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::Language::{self, English, Polish};

    #[test]
    fn numbers_keep_every_digit() {
        assert_eq!(Polish.amount("-1234567.5"), "-1\u{a0}234\u{a0}567,50");
        assert_eq!(English.amount("9999999999999999.99"), "9,999,999,999,999,999.99");
        assert_eq!(English.amount("0.12345678"), "0.12345678");
        assert_eq!(English.amount("-200"), "-200.00");
        assert_eq!(Polish.number("100"), "100");
        assert_eq!(Polish.number("4.2500"), "4,2500");
    }

    #[test]
    fn text_that_is_no_number_is_left_alone() {
        for text in ["", "-", "1,5", "1.2.3", "1e5", "pięć"] {
            assert_eq!(Polish.amount(text), text);
        }
    }

    #[test]
    fn languages_go_by_their_codes() {
        assert_eq!("en".parse(), Ok(English));
        assert_eq!("de".parse::<Language>().unwrap_err().to_string(), "`de` is not one of: pl, en");
    }
}
