//! A seller's logo.
//!
//! Whatever the file was, it is decoded once and kept as small, opaque RGB pixels. So nothing that is in
//! the file can reach a PDF, or make one fail.

mod decode;
mod exif;
mod pixels;

use std::{fmt, sync::Arc};

pub(crate) use pixels::Pixels;

/// Enough for a photo from a phone, and about 50 MB to decode.
const MAX_PIXELS: u64 = 13_000_000;
/// Beyond these proportions, a logo would be a sliver in its place on the page.
const WIDEST: usize = 15;
const TALLEST: usize = 4;

/// A picture that is fit to stand on an invoice. Cloning it copies no pixels.
#[derive(Clone, PartialEq, Eq)]
pub struct Logo {
    file: Arc<[u8]>,
    media_type: &'static str,
    pixels: Pixels,
}

/// Why a file cannot be a logo, and what to do about it.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum BadLogo {
    #[error("the logo has {0} bytes, and may have {max}; save it smaller", max = Logo::MAX_BYTES)]
    TooLarge(usize),
    #[error("the logo is {0}; save it as PNG or JPEG")]
    Format(&'static str),
    #[error("the logo has {0} × {1} pixels, which is too many; save it about 1,000 pixels wide")]
    TooManyPixels(u32, u32),
    #[error("the logo is damaged or cut short; save it again")]
    Damaged,
    #[error("the logo is in CMYK, whose colours would come out wrong; save it in RGB")]
    Cmyk,
    #[error("the logo is all white or transparent, and would not show on paper; use a dark version")]
    Blank,
    #[error(
        "the logo may be at most {WIDEST} times as wide as tall, and {TALLEST} times as tall as wide; crop it"
    )]
    Proportions,
}

impl Logo {
    pub const MAX_BYTES: usize = 1_000_000;

    /// Decodes the whole picture, which is CPU work: async callers should run it on a blocking thread.
    pub fn read(bytes: &[u8]) -> Result<Self, BadLogo> {
        let (media_type, decode): (_, fn(&[u8]) -> _) = match bytes {
            [0x89, b'P', b'N', b'G', ..] => ("image/png", decode::png),
            [0xFF, 0xD8, 0xFF, ..] => ("image/jpeg", decode::jpeg),
            _ => return Err(BadLogo::Format(other_format(bytes))),
        };
        if bytes.len() > Self::MAX_BYTES {
            return Err(BadLogo::TooLarge(bytes.len()));
        }
        let pixels = Pixels::of(&decode(bytes)?)?;
        Ok(Self { file: bytes.into(), media_type, pixels })
    }

    pub fn media_type(&self) -> &'static str {
        self.media_type
    }

    /// The file as it was given.
    pub fn bytes(&self) -> &[u8] {
        &self.file
    }

    pub(crate) fn pixels(&self) -> &Pixels {
        &self.pixels
    }
}

impl fmt::Debug for Logo {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Logo({}, {} bytes)", self.media_type, self.file.len())
    }
}

fn other_format(bytes: &[u8]) -> &'static str {
    let head = &bytes[..bytes.len().min(1024)];
    match head {
        [] => "an empty file",
        [b'G', b'I', b'F', b'8', ..] => "a GIF",
        [b'R', b'I', b'F', b'F', _, _, _, _, b'W', b'E', b'B', b'P', ..] => "a WebP picture",
        [_, _, _, _, b'f', b't', b'y', b'p', ..] => "a HEIC or AVIF picture",
        [b'I', b'I', b'*', 0, ..] | [b'M', b'M', 0, b'*', ..] => "a TIFF",
        [b'%', b'P', b'D', b'F', ..] => "a PDF",
        _ if head.windows(4).any(|it| it == b"<svg") => "an SVG drawing",
        _ => "no picture that Kwit reads",
    }
}
