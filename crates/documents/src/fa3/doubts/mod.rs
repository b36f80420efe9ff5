//! What KSeF would file although it is almost surely wrong. KSeF checks little beyond the schema.

mod parties;
mod payment;
mod totals;
mod vat;

use kwit_core::Doubt;

pub(super) use self::payment::SPLIT_PAYMENT_ABOVE;
use super::{fields::Fields, ksef_number};
use crate::report::XmlReport;

/// Looks at an invoice whose structure is right.
pub(super) fn check(fields: &Fields, report: &mut XmlReport) {
    totals::check(fields, report);
    parties::check(fields, report);
    vat::check(fields, report);
    payment::check(fields, report);
    if let Some(it) = fields.quoted_numbers.iter().find(|it| ksef_number::is_mistyped(&it.value)) {
        report.doubt(
            Doubt::KsefNumberChecksum,
            it.at,
            "/Faktura/Fa".to_owned(),
            ksef_number::MISTYPED.to_owned(),
        );
    }
}
