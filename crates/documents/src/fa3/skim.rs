//! Reads the key fields of an invoice that somebody else has filed, and checks nothing.

use kwit_core::{Figures, connector::Particulars};

use super::fields::{Fields, Step, walk};
use crate::xml::decode_xml;

/// What can be learnt of an FA document of any version. The first fault ends the reading, and
/// another format gives nothing.
pub fn skim_fa(bytes: &[u8]) -> Particulars {
    let mut fields = Fields::default();
    let (form, is_whole) = walk(&decode_xml(bytes).unwrap_or_default(), |step| match step {
        Step::Open(path) => fields.open(path, 0),
        Step::Value(path, value) => fields.take(path, value, 0),
    });
    let Figures { amounts, due_date, booking } =
        if is_whole { super::content::figures(&fields) } else { Figures::default() };
    Particulars { form, amounts, due_date, booking, ..fields.particulars() }
}
