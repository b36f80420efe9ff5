//! Reads the key fields of an invoice that somebody else has filed, and checks nothing.

use kwit_core::connector::Particulars;

use super::fields::{Fields, Step, walk};
use crate::xml::decode_xml;

/// What can be learnt of an FA document of any version. The first fault ends the reading, and
/// another format gives nothing.
pub fn skim_fa(bytes: &[u8]) -> Particulars {
    let mut fields = Fields::default();
    let (form, _) = walk(&decode_xml(bytes).unwrap_or_default(), |step| match step {
        // All that is wanted comes before the lines.
        Step::Open(path) => path != ["Fa", "FaWiersz"],
        Step::Value(path, value) => {
            fields.take(path, value, 0);
            true
        }
    });
    Particulars { form, ..fields.particulars() }
}
