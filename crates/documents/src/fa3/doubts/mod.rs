//! What KSeF would file although it is almost surely wrong. KSeF checks little beyond the schema.

mod parties;
mod totals;
mod vat;

use super::fields::Fields;
use crate::report::Report;

/// Looks at an invoice whose structure is right.
pub(super) fn check(fields: &Fields, report: &mut Report) {
    totals::check(fields, report);
    parties::check(fields, report);
    vat::check(fields, report);
}
