//! Unpacking a ZIP within bounds.

use std::io::{Cursor, Read};

use super::{MAX_BYTES, attachments::Attachment};

pub(super) const MOST_FILES: usize = 200;
/// Each entry of a ZIP's index begins with this. The index is read whole, so it is counted first.
const INDEX_ENTRY: &[u8] = b"PK\x01\x02";

/// Its files, which are charged to `room`. `None` if it is damaged, encrypted or too large.
pub(super) fn unpack(bytes: &[u8], room: &mut usize) -> Option<Vec<Attachment>> {
    if memchr::memmem::find_iter(bytes, INDEX_ENTRY).nth(10 * MOST_FILES).is_some() {
        return None;
    }
    let mut zip = zip::ZipArchive::new(Cursor::new(bytes)).ok().filter(|zip| zip.len() <= MOST_FILES)?;
    let mut files = Vec::new();
    for place in 0..zip.len() {
        let (file, mut bytes) = (zip.by_index(place).ok()?, Vec::new());
        let (name, most) = (file.name().ok()?.into_owned(), *room);
        let read = file.take(most as u64 + 1).read_to_end(&mut bytes);
        *room = most.saturating_sub(bytes.len());
        read.ok().filter(|&length| length <= most)?;
        if !bytes.is_empty() && !name.starts_with("__MACOSX/") {
            files.push(Attachment::new(&name, bytes));
        }
    }
    Some(files)
}

/// The invoice in a ZIP from ANAF, which is its one file that is not the signature.
pub fn open_signed_zip(zip: &[u8]) -> Option<Vec<u8>> {
    let mut files = unpack(zip, &mut { MAX_BYTES })?;
    files.retain(|file| !file.name.to_ascii_lowercase().contains("semnatura"));
    <[Attachment; 1]>::try_from(files).ok().map(|[invoice]| invoice.bytes)
}
