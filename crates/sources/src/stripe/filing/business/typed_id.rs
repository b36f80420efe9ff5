//! Tax numbers that were typed where Stripe does not expect one.

use kwit_core::TaxId;

/// What people call such a number.
const LABELS: [&str; 11] =
    ["nip", "vat", "vatid", "vatnumber", "taxid", "idnr", "ustid", "ustidnr", "tva", "iva", "btw"];
/// A company's other numbers. A custom field with one of them is more often the seller's.
const REGISTERS: [&str; 2] = ["regon", "krs"];
/// A field so named is about the seller.
const SELLERS: [&str; 7] = ["seller", "supplier", "our", "oss", "sprzedawcy", "sprzedawca", "wystawcy"];

const NIP_WEIGHTS: [u32; 9] = [6, 5, 7, 2, 3, 4, 5, 6, 7];
/// From the shortest EU VAT id that is usual to a long REGON.
const DIGITS: std::ops::RangeInclusive<usize> = 8..=14;

pub(super) struct Search {
    seller_digits: String,
    /// Elsewhere ten bare digits are more likely a telephone number.
    is_polish: bool,
}

/// Digits, with the hyphens and spaces that group them taken out.
struct Number<'a> {
    digits: String,
    has_hyphens: bool,
    before: &'a str,
}

impl Search {
    pub fn new(seller: &TaxId, is_polish: bool) -> Self {
        Self { seller_digits: seller.national().to_owned(), is_polish }
    }

    /// In a name or a line of an address.
    pub fn in_text(&self, text: &str) -> bool {
        self.numbers(text).any(|it| {
            it.follows(&LABELS)
                || it.follows(&REGISTERS)
                || it.is_nip() && (self.is_polish || it.follows(&["pl"]))
        })
    }

    /// One order number in eleven has a NIP's check digit, so bare digits are not enough here.
    pub fn in_field(&self, name: &str, value: &str) -> bool {
        let is_tax_id = |it: Number<'_>| {
            it.follows(&LABELS) || it.is_nip() && (it.follows(&["pl"]) || it.has_hyphens && self.is_polish)
        };
        self.under_label(name, value) || !is_sellers(name) && self.numbers(value).any(is_tax_id)
    }

    /// Under a name such as `NIP` or `customer_vat_id`.
    pub fn under_label(&self, name: &str, value: &str) -> bool {
        let words = words(name);
        let is_label = words.iter().any(|word| LABELS.contains(&word.as_str()))
            || words.windows(2).any(|pair| pair[0] == "tax" && ["id", "number", "no"].contains(&&*pair[1]));
        let is_other = words.iter().any(|word| ["date", "amount", "invoice", "faktura"].contains(&&**word));
        is_label && !is_other && !is_sellers(name) && self.numbers(value).next().is_some()
    }

    /// Those that are as long as a tax number, and are not the seller's.
    fn numbers<'a>(&self, text: &'a str) -> impl Iterator<Item = Number<'a>> {
        // A house number may stand next to a NIP, so a run is tried whole and then word by word.
        let runs = runs(text, "0123456789- ").into_iter().chain(runs(text, "0123456789-"));
        runs.filter(|it| DIGITS.contains(&it.digits.len()) && it.digits != self.seller_digits)
    }
}

impl Number<'_> {
    /// Directly, or with only a country's prefix or a word such as `ID` between.
    fn follows(&self, labels: &[&str]) -> bool {
        let words = words(self.before);
        let label = words.iter().rev().take(3).position(|word| labels.contains(&word.as_str()));
        label
            .is_some_and(|between| words.iter().rev().take(between).all(|it| it.len() <= 3 || it == "number"))
    }

    fn is_nip(&self) -> bool {
        let digits: Vec<_> = self.digits.chars().filter_map(|c| c.to_digit(10)).collect();
        let sum: u32 = digits.iter().zip(NIP_WEIGHTS).map(|(digit, weight)| digit * weight).sum();
        digits.len() == 10 && digits[0] != 0 && sum % 11 == digits[9]
    }
}

/// The longest stretches of `text` that have only these ASCII characters.
fn runs<'a>(text: &'a str, of: &str) -> Vec<Number<'a>> {
    let (mut found, mut at) = (Vec::new(), 0);
    while let Some(start) = text[at..].find(|c: char| c.is_ascii_digit()).map(|more| at + more) {
        at = text[start..].find(|c| !of.contains(c)).map_or(text.len(), |more| start + more);
        let run = &text[start..at];
        let digits = run.chars().filter(char::is_ascii_digit).collect();
        found.push(Number { digits, has_hyphens: run.matches('-').count() == 3, before: &text[..start] });
    }
    found
}

fn is_sellers(name: &str) -> bool {
    words(name).iter().any(|word| SELLERS.contains(&word.as_str()))
}

fn words(text: &str) -> Vec<String> {
    text.split(|c: char| !c.is_alphanumeric()).filter(|it| !it.is_empty()).map(str::to_lowercase).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(is_polish: bool) -> Search {
        Search::new(&TaxId::new("PL9999999999"), is_polish)
    }

    #[test]
    fn a_number_in_a_name_or_an_address_is_found_by_its_label_or_check_digit() {
        for text in [
            "Jan Kot NIP 1234567890",
            "Jan Kot, nip:123-456-78-90",
            "NIP1234567890",
            "ul. Próbna 2 1111111111",
            "Żółta 2, 111 111 11 11",
            "PL1111111111",
            "VAT ID: DE999999999",
            "USt-IdNr. DE999999999",
            "REGON 123456785",
        ] {
            assert!(search(true).in_text(text), "{text}");
        }
        for text in
            ["ul. Próbna 2/14", "30-001", "tel. 600 100 200", "+48 600100200", "1234567890", "NIP brak", ""]
        {
            assert!(!search(true).in_text(text), "{text}");
        }
        assert!(!search(false).in_text("1111111111") && search(false).in_text("PL1111111111"));
    }

    #[test]
    fn a_field_counts_unless_it_is_the_sellers_or_about_something_else() {
        for (name, value, is_found) in [
            ("NIP", "1234567890", true),
            ("Tax ID", "12-3456789", true),
            ("customer_vat_id", "DE999999999", true),
            ("Uwagi", "proszę o fakturę, NIP 1111111111", true),
            ("Dane", "111-111-11-11", true),
            ("NIP", "999-999-99-99", false),
            ("Seller VAT", "DE999999999", false),
            ("NIP", "brak", false),
            ("VAT", "23%", false),
            ("Faktura VAT", "2027-000123", false),
            ("Order", "1111111111", false),
            ("KRS", "0000123456", false),
        ] {
            assert_eq!(search(true).in_field(name, value), is_found, "{name}: {value}");
        }
    }
}
