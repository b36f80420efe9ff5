//! Which way up a picture is meant to be seen.

/// How the stored pixels lie against the upright picture.
#[derive(Debug, Clone, Copy, Default)]
pub(super) struct Orientation {
    /// Whether the stored rows are the upright picture's columns.
    pub is_transposed: bool,
    /// Whether the stored picture is read from its right edge, and from its bottom.
    pub from_right: bool,
    pub from_bottom: bool,
}

impl Orientation {
    /// `exif` starts with its TIFF header. Data that cannot be read leaves the picture as it is.
    pub fn of(exif: &[u8]) -> Self {
        let code = code(exif).unwrap_or(1);
        Self {
            is_transposed: matches!(code, 5..=8),
            from_right: matches!(code, 2 | 3 | 7 | 8),
            from_bottom: matches!(code, 3 | 4 | 6 | 7),
        }
    }
}

fn code(exif: &[u8]) -> Option<usize> {
    const ORIENTATION: usize = 0x0112;
    const ENTRY: usize = 12;
    let number = |at: usize, length: usize| {
        let (bytes, shift) =
            (exif.get(at..)?.get(..length)?.iter(), |sum, byte: &u8| sum << 8 | usize::from(*byte));
        Some(if exif.starts_with(b"II") { bytes.rev().fold(0, shift) } else { bytes.fold(0, shift) })
    };
    let directory = number(4, 4)?;
    let mut entries = (0..number(directory, 2)?).map(|index| directory + 2 + index * ENTRY);
    number(entries.find(|at| number(*at, 2) == Some(ORIENTATION))? + 8, 2)
}
