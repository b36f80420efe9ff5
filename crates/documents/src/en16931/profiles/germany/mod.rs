//! Germany: XRechnung 3.0, and ZUGFeRD for businesses.

mod leitweg;
pub(super) mod national_rules;
mod rules;
pub(super) mod writing;
mod zugferd;

use kwit_core::Channel;

pub use self::leitweg::{BadLeitwegId, check_leitweg_id};
use crate::en16931::Profile;

const SPECIFICATION_ID: &str = "urn:cen.eu:en16931:2017#compliant#urn:xeinkauf.de:kosit:xrechnung_3.0";

pub(super) static PROFILE: Profile = Profile {
    specification_keywords: &["xrechnung"],
    max_bytes: 15_000_000,
    hybrid_pdf: Some(&zugferd::PROFILE),
    takes_copies: true,
    waivers: rules::waivers,
    rules: rules::check,
    writing: writing::CHOICES,
    ..Profile::plain(Channel::DeXrechnung)
};
