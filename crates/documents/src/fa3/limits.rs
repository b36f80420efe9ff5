//! What KSeF asks of the bytes, beyond their being valid XML.

use kwit_core::Finding;

use crate::xml;

pub(super) const MAX_BYTES: usize = 1_000_000;
pub(crate) const MAX_BYTES_WITH_ATTACHMENT: usize = 3_000_000;

pub(crate) fn oversize(size: usize, has_attachment: bool) -> Option<Finding> {
    (size > if has_attachment { MAX_BYTES_WITH_ATTACHMENT } else { MAX_BYTES }).then(|| {
        let limits = format!("{MAX_BYTES}, or {MAX_BYTES_WITH_ATTACHMENT} with an attachment");
        Finding::error("too-large", format!("the invoice has {size} bytes; KSeF takes at most {limits}"))
    })
}

/// Whether XML or KSeF refuses this character.
pub(crate) fn is_forbidden(c: char) -> bool {
    !xml::is_char(c)
        || matches!(c, '\u{7F}'..='\u{84}' | '\u{86}'..='\u{9F}' | '\u{FDD0}'..='\u{FDEF}')
        || u32::from(c) & 0xFFFE == 0xFFFE
}

/// The forbidden characters of `text`, with their offsets.
pub(super) fn forbidden_characters(text: &str) -> impl Iterator<Item = (usize, char)> {
    const BLOCK: usize = 64;
    // No branches, so that the compiler tests a block at a time. Nearly all blocks pass.
    let may_begin_one = |b: u8| {
        ((b < 0x20) & (b != b'\t') & (b != b'\n') & (b != b'\r')) | (b == 0x7F) | (b == 0xC2) | (b >= 0xEF)
    };
    text.as_bytes()
        .chunks(BLOCK)
        .enumerate()
        .filter(move |(_, block)| block.iter().fold(false, |any, b| any | may_begin_one(*b)))
        .flat_map(|(index, block)| index * BLOCK..index * BLOCK + block.len())
        .filter_map(|at| Some((at, text.get(at..)?.chars().next()?)))
        .filter(|(_, c)| is_forbidden(*c))
}
