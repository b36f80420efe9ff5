//! Peppol: BIS Billing 3, and BIS Self-Billing 3, which Kwit checks but does not write.

pub(super) mod rules;
mod writing;

use kwit_core::Channel;

use crate::en16931::Profile;

const BILLING_ID: &str = "urn:cen.eu:en16931:2017#compliant#urn:fdc:peppol.eu:2017:poacc:billing:3.0";
pub(super) const BILLING_PROCESS: &str = "urn:fdc:peppol.eu:2017:poacc:billing:01:1.0";
pub(in crate::en16931) const SELF_BILLING_ID: &str =
    "urn:cen.eu:en16931:2017#compliant#urn:fdc:peppol.eu:2017:poacc:selfbilling:3.0";

pub(super) static PROFILE: Profile = Profile {
    specification_keywords: &["peppol"],
    takes_copies: true,
    rules: rules::check,
    writing: writing::CHOICES,
    ..Profile::plain(Channel::Peppol)
};
