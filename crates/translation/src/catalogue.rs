//! English texts with their Polish translations.

use std::collections::BTreeMap;

use kwit_core::Locale;

#[derive(Debug, Default)]
pub struct Catalogue {
    entries: BTreeMap<String, String>,
}

impl Catalogue {
    /// Each file is TOML, with lines such as `"Sign out" = "Wyloguj się"`.
    pub fn parse<'a>(files: impl IntoIterator<Item = &'a str>) -> Result<Self, toml::de::Error> {
        let mut entries = BTreeMap::new();
        for file in files {
            entries.append(&mut toml::from_str(file)?);
        }
        Ok(Self { entries })
    }

    pub fn phrase<'a>(&'a self, locale: Locale, english: &'a str) -> &'a str {
        match locale {
            Locale::English => english,
            Locale::Polish => self.entries.get(english).map_or(english, String::as_str),
        }
    }

    pub fn entries(&self) -> impl Iterator<Item = (&str, &str)> {
        self.entries.iter().map(|(english, polish)| (english.as_str(), polish.as_str()))
    }
}
