//! What KSeF would file although it is almost surely wrong. KSeF checks little beyond the schema.

mod parties;
mod totals;
mod vat;

use super::fields::Fields;
use crate::report::XmlReport;

/// Looks at an invoice whose structure is right.
pub(super) fn check(fields: &Fields, report: &mut XmlReport) {
    totals::check(fields, report);
    parties::check(fields, report);
    vat::check(fields, report);
}
