//! The [`Profile`] of each channel that takes EN 16931 invoices, one to a folder.
//!
//! To add a channel, declare its folder below and put its profile in [`ALL`].

mod france;
mod germany;
mod peppol;
mod romania;

use kwit_core::Channel;

pub use self::germany::{BadLeitwegId, check_leitweg_id};
pub(super) use self::peppol::SELF_BILLING_ID as PEPPOL_SELF_BILLING;
use super::Profile;

/// The order matters when a specification identifier has the keywords of several profiles: the first
/// one wins. National profiles often build on Peppol's and mention it, so Peppol comes last.
#[rustfmt::skip]
pub(super) static ALL: &[&Profile] = &[
    &germany::PROFILE,
    &romania::PROFILE,
    &france::PROFILE,
    &peppol::PROFILE,
];

/// `None` for a channel that takes another format.
pub(crate) fn of(channel: Channel) -> Option<&'static Profile> {
    ALL.iter().copied().find(|profile| profile.channel == channel)
}

/// The profile that a specification identifier (BT-24) names.
pub(super) fn declared_by(specification: &str) -> Option<&'static Profile> {
    let is_in_specification = |keyword: &&str| specification.contains(keyword);
    ALL.iter().copied().find(|profile| profile.specification_keywords.iter().any(is_in_specification))
}

/// The channels whose profiles pass a test, as a part of a sentence.
pub(crate) fn channels(test: impl Fn(&Profile) -> bool) -> String {
    let names: Vec<_> = ALL.iter().filter(|it| test(it)).map(|it| it.channel.as_str()).collect();
    names.join(" or ")
}
