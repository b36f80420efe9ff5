//! The languages in which Kwit writes to buyers.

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
