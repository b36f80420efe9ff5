//! Everything in which one channel's EN 16931 invoices differ from another's.

use kwit_core::{Channel, TaxId};

use super::{
    admission::MAX_BYTES,
    form::Schema,
    invoice::Invoice,
    rules::{CenEdition, Checks, Waivers},
    write::WritingChoices,
};

/// How one channel's invoices are recognised, checked and written. The code outside `profiles` reads
/// these fields and never asks which channel it is working for.
pub(crate) struct Profile {
    pub(crate) channel: Channel,
    /// A document is for this channel if its specification identifier (BT-24) contains one of these.
    pub(super) specification_keywords: &'static [&'static str],
    /// The largest file that the network takes.
    pub(super) max_bytes: usize,
    /// The profile of an invoice that is embedded in a PDF (Factur-X or ZUGFeRD), if the channel takes such.
    pub(crate) hybrid_pdf: Option<&'static Profile>,
    /// Whether the channel takes the copy of an invoice that is filed in KSeF.
    pub(crate) takes_copies: bool,
    /// Whether the invoice in a hybrid PDF is for this channel, when nothing names a channel. With `None`,
    /// the channel gets a PDF only when the caller asks for it.
    pub(super) claims_hybrid_pdf: Option<fn(&Invoice<'_>) -> bool>,
    /// The version of the schema that CII is checked against.
    pub(super) cii_schema: Schema,
    /// The edition of CEN's rules and code lists that the network runs.
    pub(super) cen_edition: &'static CenEdition,
    /// Which of CEN's rules do not apply to an invoice, because of an extension that it declares.
    pub(super) waivers: fn(&Invoice<'_>) -> Waivers,
    /// The channel's own rules, which run after CEN's.
    pub(super) rules: fn(&Invoice<'_>, &mut Checks<'_>),
    /// The id by which the network knows the seller, and under which the seller's credential is kept.
    /// If this gives none, the VAT id or the next best identifier is used.
    pub(super) seller_id: fn(&Invoice<'_>) -> Option<TaxId>,
    /// How a JSON invoice is written.
    pub(super) writing: WritingChoices,
}

impl Profile {
    /// Plain EN 16931. Every profile starts from this, and states only what differs.
    pub(super) const fn plain(channel: Channel) -> Self {
        Self {
            channel,
            specification_keywords: &[],
            max_bytes: MAX_BYTES,
            hybrid_pdf: None,
            takes_copies: false,
            claims_hybrid_pdf: None,
            cii_schema: Schema::D16B,
            cen_edition: &CenEdition::CURRENT,
            waivers: |_| Waivers::NONE,
            rules: |_, _| {},
            seller_id: |_| None,
            writing: WritingChoices::PLAIN,
        }
    }
}
