//! Makes a picture upright, lays it on white, cuts off its margins and shrinks it.

use std::{ops::Range, sync::Arc};

use super::{BadLogo, TALLEST, WIDEST, decode::Decoded};

/// The logo's place on the page at about 400 dots an inch.
const MOST_ACROSS: usize = 960;
const MOST_DOWN: usize = 270;
/// Anything lighter counts as paper, which allows for the noise in a JPEG.
const PAPER: u8 = 245;

/// Opaque RGB, row by row.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Pixels {
    pub width: u32,
    pub height: u32,
    pub rgb: Arc<[u8]>,
}

impl Pixels {
    pub(super) fn of(picture: &Decoded) -> Result<Self, BadLogo> {
        let (columns, rows) = inked(picture).ok_or(BadLogo::Blank)?;
        let turn = picture.orientation;
        let (across, down) =
            if turn.is_transposed { (rows.len(), columns.len()) } else { (columns.len(), rows.len()) };
        if across > down * WIDEST || down > across * TALLEST {
            return Err(BadLogo::Proportions);
        }
        let (width, height) = match (across, down) {
            (..=MOST_ACROSS, ..=MOST_DOWN) => (across, down),
            _ if across * MOST_DOWN > down * MOST_ACROSS => (MOST_ACROSS, down * MOST_ACROSS / across),
            _ => (across * MOST_DOWN / down, MOST_DOWN),
        };
        let mut rgb = Vec::with_capacity(width * height * 3);
        for (y, x) in (0..height).flat_map(|y| (0..width).map(move |x| (y, x))) {
            let [column, row] =
                if turn.is_transposed { [(y, height), (x, width)] } else { [(x, width), (y, height)] };
            rgb.extend(mean(
                picture,
                share(&columns, column, turn.from_right),
                share(&rows, row, turn.from_bottom),
            ));
        }
        Ok(Self { width: width as u32, height: height as u32, rgb: rgb.into() })
    }
}

/// The columns and the rows between the white margins. `None` if there is nothing but white.
fn inked(picture: &Decoded) -> Option<(Range<usize>, Range<usize>)> {
    let is_ink = |pixel: &[u8]| on_white(pixel).iter().any(|value| *value < PAPER);
    let mut found: Option<(Range<usize>, Range<usize>)> = None;
    for (y, row) in picture.samples.chunks_exact(picture.width * picture.channels).enumerate() {
        let Some(left) = row.chunks_exact(picture.channels).position(is_ink) else { continue };
        let right = row.chunks_exact(picture.channels).rposition(is_ink)? + 1;
        let (columns, rows) = found.unwrap_or((left..right, y..y));
        found = Some((columns.start.min(left)..columns.end.max(right), rows.start..y + 1));
    }
    found
}

/// The part of `all` that falls to one of `count` pixels.
fn share(all: &Range<usize>, (index, count): (usize, usize), is_reversed: bool) -> Range<usize> {
    let index = if is_reversed { count - 1 - index } else { index };
    let edge = |index| all.start + index * all.len() / count;
    edge(index)..edge(index + 1)
}

fn mean(picture: &Decoded, columns: Range<usize>, rows: Range<usize>) -> [u8; 3] {
    let (mut sums, count) = ([0; 3], (columns.len() * rows.len()).max(1));
    for y in rows {
        let [start, end] = [columns.start, columns.end].map(|x| (y * picture.width + x) * picture.channels);
        for pixel in picture.samples[start..end].chunks_exact(picture.channels) {
            let [red, green, blue] = on_white(pixel);
            sums = [sums[0] + usize::from(red), sums[1] + usize::from(green), sums[2] + usize::from(blue)];
        }
    }
    sums.map(|sum| (sum / count) as u8)
}

fn on_white(pixel: &[u8]) -> [u8; 3] {
    let blend = |value: u8, opacity: u8| 255 - (u16::from(255 - value) * u16::from(opacity) / 255) as u8;
    match *pixel {
        [grey] => [grey; 3],
        [grey, opacity] => [blend(grey, opacity); 3],
        [red, green, blue] => [red, green, blue],
        [red, green, blue, opacity] => [blend(red, opacity), blend(green, opacity), blend(blue, opacity)],
        _ => [255; 3],
    }
}
