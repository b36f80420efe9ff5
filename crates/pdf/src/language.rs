//! The labels of a copy in each language, and how each writes numbers.
//!
//! The code has each label in Polish and English. `labels.tsv` has the other languages, by the English one.

use std::{collections::HashMap, sync::LazyLock};

use kwit_core::Language;

static LABELS: LazyLock<HashMap<&str, Vec<&str>>> = LazyLock::new(|| {
    let rows = include_str!("labels.tsv").lines().skip(1).filter_map(|row| row.split_once('\t'));
    rows.map(|(english, others)| (english, others.split('\t').collect())).collect()
});

/// How a language words labels and writes numbers.
pub trait Wording {
    /// A label that the table lacks, such as a unit or an abbreviation, is the same as in English.
    fn pick<'a>(self, polish: &'a str, english: &'a str) -> &'a str;

    /// Money: as [`Self::number`], with zeros added up to two decimal places.
    fn amount(self, decimal: &str) -> String;

    /// Writes an XML decimal with this language's separators. No digit is changed or dropped, and
    /// text that is no decimal is returned as it is.
    fn number(self, decimal: &str) -> String;
}

impl Wording for Language {
    fn pick<'a>(self, polish: &'a str, english: &'a str) -> &'a str {
        let column = match self {
            Self::Polish => return polish,
            Self::English => return english,
            Self::German => 0,
            Self::French => 1,
            Self::Romanian => 2,
        };
        LABELS.get(english).and_then(|row| row.get(column).copied()).unwrap_or(english)
    }

    fn amount(self, decimal: &str) -> String {
        punctuate(self, decimal, 2)
    }

    fn number(self, decimal: &str) -> String {
        punctuate(self, decimal, 0)
    }
}

fn punctuate(language: Language, decimal: &str, places: usize) -> String {
    let (between_thousands, before_fraction) = match language {
        Language::English => (',', '.'),
        Language::Polish | Language::French => ('\u{a0}', ','),
        Language::German | Language::Romanian => ('.', ','),
    };
    let unsigned = decimal.strip_prefix(['-', '+']).unwrap_or(decimal);
    let (whole, fraction) = unsigned.split_once('.').unwrap_or((unsigned, ""));
    if whole.is_empty() || !whole.bytes().chain(fraction.bytes()).all(|byte| byte.is_ascii_digit()) {
        return decimal.to_owned();
    }
    let mut text = decimal[..decimal.len() - unsigned.len()].to_owned();
    for (index, digit) in whole.chars().enumerate() {
        if index > 0 && (whole.len() - index).is_multiple_of(3) {
            text.push(between_thousands);
        }
        text.push(digit);
    }
    if places > 0 || !fraction.is_empty() {
        text += &format!("{}{fraction:0<places$}", before_fraction);
    }
    text
}

#[cfg(test)]
mod tests {
    use super::{
        Language::{self, English, German, Polish},
        Wording,
    };

    #[test]
    fn numbers_keep_every_digit() {
        assert_eq!(Polish.amount("-1234567.5"), "-1\u{a0}234\u{a0}567,50");
        assert_eq!(English.amount("9999999999999999.99"), "9,999,999,999,999,999.99");
        assert_eq!(English.amount("0.12345678"), "0.12345678");
        assert_eq!(English.amount("-200"), "-200.00");
        assert_eq!(Polish.number("100"), "100");
        assert_eq!(German.amount("1234.5"), "1.234,50");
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
        assert_eq!(
            "it".parse::<Language>().unwrap_err().to_string(),
            "`it` is not one of: pl, en, de, fr, ro"
        );
    }

    /// A label is the second of two texts that stand side by side in the source.
    #[test]
    fn every_label_is_in_every_language() {
        const SAME_EVERYWHERE: &str =
            "IGIC IPSI g kg t m km m² m³ l kW kWh EORI VIN ID GTIN PKWiU CN PKOB PLN";
        const ELEMENT_NAMES: &str = "CreditNote CrossIndustryInvoice ZKlucz TKlucz Wartosc ZnacznikZaplatyCzesciowej \
    ZdarzeniePoczatkowe SumaObciazen SumaOdliczen NrUmowy NrZamowienia KursUmowny PodmiotPosredniczacy \
    OkresFaKorygowanej P_15ZK TP";
        let root = std::path::Path::new(env!("CARGO_MANIFEST_DIR")).join("src");
        let folders = ["en16931", "fa3"].map(|name| std::fs::read_dir(root.join(name)).unwrap());
        let files =
            folders.into_iter().flatten().map(|it| it.unwrap().path()).filter(|it| !it.ends_with("tests.rs"));
        let mut labels = Vec::new();
        for file in files.chain([root.join("notation.rs"), root.join("layout/frame.rs")]) {
            let source = std::fs::read_to_string(file).unwrap();
            let code = source
                .split("#[cfg(test)]\nmod tests {")
                .next()
                .unwrap()
                .lines()
                .map(str::trim)
                .filter(|line| !line.starts_with("//"));
            let code = code.collect::<Vec<_>>().join("\n").replace("\\\n", "");
            let (pieces, mut at): (Vec<_>, _) = (code.split('"').collect(), 0);
            while let Some([before, polish, between, english]) = pieces.get(at..at + 4) {
                let is_pair = before.trim().ends_with(['(', ','])
                    && between.trim() == ","
                    && !polish.is_empty()
                    && !(polish.contains('|') || english.contains('|'));
                labels.extend(is_pair.then(|| english.to_string()));
                at += if is_pair { 4 } else { 2 };
            }
        }
        assert!(labels.len() > 400, "{}", labels.len());
        let needs_none = |label: &str| {
            !label.contains(char::is_alphabetic)
                || SAME_EVERYWHERE.split(' ').chain(ELEMENT_NAMES.split(' ')).any(|it| it == label)
        };
        labels.retain(|label| {
            !needs_none(label)
                && super::LABELS.get(&**label).is_none_or(|row| row.len() != 3 || row.contains(&""))
        });
        assert_eq!(labels, [""; 0]);
    }
}
