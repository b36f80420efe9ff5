//! The forms in which text and tax ids are stored for searching, and are then searched for.

use kwit_core::TaxId;
use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};

use super::{Conditions, ToValue};

/// An index entry has a limit on PostgreSQL.
const LONGEST: usize = 512;

/// Without the differences of case, accents and spacing.
pub(crate) fn folded(text: &str) -> String {
    let mut plain = String::with_capacity(text.len());
    let mut add = |c: char| {
        match c {
            // Unicode does not split these into a letter and an accent.
            'ł' => plain.push('l'),
            'đ' => plain.push('d'),
            'ø' => plain.push('o'),
            'ı' => plain.push('i'),
            'ς' => plain.push('σ'),
            'ß' => plain.push_str("ss"),
            'æ' => plain.push_str("ae"),
            'œ' => plain.push_str("oe"),
            _ if !c.is_whitespace() => plain.push(c),
            _ if plain.is_empty() || plain.ends_with(' ') => {}
            _ => plain.push(' '),
        }
    };
    for c in text.chars() {
        if c.is_ascii() {
            add(c.to_ascii_lowercase());
        } else {
            c.nfkd().filter(|&c| !is_combining_mark(c)).flat_map(char::to_lowercase).for_each(&mut add);
        }
    }
    plain.truncate(plain.char_indices().nth(LONGEST).map_or(plain.trim_end().len(), |(end, _)| end));
    plain
}

/// A tax id in two parts, since people type it with or without its country and documents give it either way.
#[derive(Debug, Clone, Default)]
pub(crate) struct SearchedId {
    pub national: Option<String>,
    pub country: Option<String>,
}

impl SearchedId {
    pub fn of(id: Option<&TaxId>) -> Self {
        let Some(id) = id else { return Self::default() };
        let country = id.as_str().strip_suffix(id.national()).filter(|country| !country.is_empty());
        Self {
            national: Some(id.national().chars().take(LONGEST).collect()),
            country: country.map(str::to_owned),
        }
    }

    /// Asks for rows whose `column` and `column_country` agree with this id. Unless it `leads`, the column's
    /// index is not used.
    pub fn require(&self, column: &str, leads: bool, conditions: &mut Conditions<'_>) {
        let unindexed = if leads { "" } else { " || ''" };
        conditions.add(&format!("{column}{unindexed} = ?"), [self.national.to_value().into_owned()]);
        if self.country.is_some() {
            let term = format!("({column}_country IS NULL OR {column}_country = ?)");
            conditions.add(&term, [self.country.to_value().into_owned()]);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::folded;

    #[test]
    fn case_accents_and_spacing_make_no_difference() {
        for (written, typed) in [
            ("  ŻÓŁĆ\u{a0} Sp. z\to.o. ", "zolc sp. z o.o."),
            ("Z\u{307}o\u{301}łw", "zolw"),
            ("Straßenbau MÜLLER", "strassenbau muller"),
            ("Țesătoria Ştefan Ștefan", "tesatoria stefan stefan"),
            ("Œuvres d'Été", "oeuvres d'ete"),
        ] {
            assert_eq!(folded(written), typed);
        }
    }
}
