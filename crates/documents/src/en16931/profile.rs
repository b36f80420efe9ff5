//! Which channel a document is for, and what that channel takes.

use kwit_core::{Channel, Finding};

use super::Syntax;

/// The largest file that any channel takes.
pub(crate) const MAX_BYTES: usize = 100_000_000;

pub(super) const PEPPOL_SELF_BILLING: &str =
    "urn:cen.eu:en16931:2017#compliant#urn:fdc:peppol.eu:2017:poacc:selfbilling:3.0";

/// The channel that a specification identifier (BT-24) names.
pub(super) fn declared_channel(specification: &str) -> Option<Channel> {
    let marks = [
        ("xrechnung", Channel::DeXrechnung),
        ("CIUS-RO", Channel::RoEfactura),
        ("cpro.gouv.fr", Channel::FrPa),
        ("peppol:france", Channel::FrPa),
        ("peppol", Channel::Peppol),
    ];
    marks.into_iter().find(|(mark, _)| specification.contains(mark)).map(|(_, channel)| channel)
}

/// Why a hybrid PDF cannot go through the channel, if that is any but the French one.
pub(super) fn pdf_obstacle(channel: Channel) -> Option<String> {
    (channel != Channel::FrPa).then(|| {
        format!(
            "found a hybrid PDF (Factur-X or ZUGFeRD), which Kwit sends only to {}; for {channel}, hand in \
             the XML that is embedded in it",
            Channel::FrPa
        )
    })
}

/// Why the channel does not take such a file, whatever is in it.
pub(super) fn refusal(channel: Option<Channel>, syntax: Syntax, size: usize) -> Option<Finding> {
    let most = match channel {
        Some(Channel::RoEfactura) => 10_000_000,
        Some(Channel::DeXrechnung) => 15_000_000,
        _ => MAX_BYTES,
    };
    let taker = channel.map_or("Kwit".to_owned(), |channel| channel.to_string());
    let mismatch = match channel {
        Some(Channel::PlKsef) => Some(format!("found {syntax}; {taker} takes only FA(3)")),
        Some(channel) if syntax == Syntax::FacturX => pdf_obstacle(channel),
        _ => None,
    };
    let too_large =
        || Finding::error("too-large", format!("the invoice has {size} bytes; {taker} takes at most {most}"));
    mismatch
        .map(|message| Finding::error("channel-mismatch", message))
        .or_else(|| (size > most).then(too_large))
}
