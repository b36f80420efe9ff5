//! PNG and JPEG files as samples of eight bits. The size is checked before anything is unpacked.

use std::io::Cursor;

use png::Transformations;
use zune_jpeg::{
    JpegDecoder,
    zune_core::{colorspace::ColorSpace, options::DecoderOptions},
};

use super::{BadLogo, MAX_PIXELS, exif::Orientation};

/// A picture as its file has it.
pub(super) struct Decoded {
    pub width: usize,
    /// Row by row, each pixel as grey or RGB, and then its opacity if there are 2 or 4 channels.
    pub samples: Vec<u8>,
    pub channels: usize,
    pub orientation: Orientation,
}

impl Decoded {
    fn new(width: u32, height: u32, samples: Vec<u8>, exif: Option<&[u8]>) -> Result<Self, BadLogo> {
        let (width, height) = (width as usize, height as usize);
        let channels = (1..=4).find(|channels| width * height * channels == samples.len());
        let channels = channels.filter(|_| !samples.is_empty()).ok_or(BadLogo::Damaged)?;
        Ok(Self { width, samples, channels, orientation: exif.map(Orientation::of).unwrap_or_default() })
    }
}

pub(super) fn png(file: &[u8]) -> Result<Decoded, BadLogo> {
    let mut decoder = png::Decoder::new(Cursor::new(file));
    decoder.set_transformations(Transformations::normalize_to_color8());
    // Both may be packed, and neither is used.
    decoder.set_ignore_text_chunk(true);
    decoder.set_ignore_iccp_chunk(true);
    let (width, height) = decoder.read_header_info().map_err(damaged)?.size();
    check_size(width, height)?;
    let mut reader = decoder.read_info().map_err(damaged)?;
    let mut samples = vec![0; reader.output_buffer_size().ok_or(BadLogo::Damaged)?];
    let frame = reader.next_frame(&mut samples).map_err(damaged)?;
    samples.truncate(frame.buffer_size());
    Decoded::new(frame.width, frame.height, samples, reader.info().exif_metadata.as_deref())
}

pub(super) fn jpeg(file: &[u8]) -> Result<Decoded, BadLogo> {
    const LONGEST: usize = u16::MAX as usize;
    let options =
        DecoderOptions::default().set_strict_mode(true).set_max_width(LONGEST).set_max_height(LONGEST);
    let mut decoder = JpegDecoder::new_with_options(Cursor::new(file), options);
    decoder.decode_headers().map_err(damaged)?;
    let (width, height) =
        decoder.info().map(|it| (it.width.into(), it.height.into())).ok_or(BadLogo::Damaged)?;
    check_size(width, height)?;
    if matches!(decoder.input_colorspace(), Some(ColorSpace::CMYK | ColorSpace::YCCK)) {
        return Err(BadLogo::Cmyk);
    }
    // A decoder fills in what is missing from the last scan, so the mark that ends it is looked for.
    let last = |marker: u8| file.windows(2).rposition(|it| it == [0xFF, marker]);
    if last(0xD9) < last(0xDA) {
        return Err(BadLogo::Damaged);
    }
    let samples = decoder.decode().map_err(damaged)?;
    Decoded::new(width, height, samples, decoder.exif().map(Vec::as_slice))
}

fn check_size(width: u32, height: u32) -> Result<(), BadLogo> {
    if u64::from(width) * u64::from(height) > MAX_PIXELS {
        Err(BadLogo::TooManyPixels(width, height))
    } else {
        Ok(())
    }
}

fn damaged(_: impl std::error::Error) -> BadLogo {
    BadLogo::Damaged
}
