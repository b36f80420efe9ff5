//! The languages in which Kwit writes to buyers, and to its own users.

words! {
    /// The language of a copy's labels and of its mail. The invoice's own text is never translated.
    pub enum Language {
        Polish = "pl",
        English = "en",
        German = "de",
        French = "fr",
        Romanian = "ro",
    }
}

words! {
    /// The language of the console and of alerts by mail, with its way of writing numbers and dates.
    #[derive(Default)]
    pub enum Locale {
        Polish = "pl",
        #[default]
        English = "en",
    }
}
