//! The check digits of identifiers.

/// ISO 7064 MOD 97-10, in which a letter counts as 10 to 35.
pub(super) fn mod_97(mut text: impl Iterator<Item = char>) -> Option<u32> {
    text.try_fold(0, |rest, c| {
        c.to_digit(36).map(|value| (rest * if value < 10 { 10 } else { 100 } + value) % 97)
    })
}
