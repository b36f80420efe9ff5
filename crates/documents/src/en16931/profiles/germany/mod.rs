//! Germany: XRechnung 3.0.

mod leitweg;
pub(super) mod national_rules;
mod rules;
pub(super) mod writing;

use kwit_core::Channel;

pub use self::leitweg::{BadLeitwegId, check_leitweg_id};
use crate::en16931::Profile;

const SPECIFICATION_ID: &str = "urn:cen.eu:en16931:2017#compliant#urn:xeinkauf.de:kosit:xrechnung_3.0";

pub(super) static PROFILE: Profile = Profile {
    specification_keywords: &["xrechnung"],
    max_bytes: 15_000_000,
    waivers: rules::waivers,
    rules: rules::check,
    writing: writing::CHOICES,
    ..Profile::plain(Channel::DeXrechnung)
};
