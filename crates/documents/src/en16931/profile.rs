//! Which channel a document is for, and what that channel takes.

use kwit_core::{Channel, Finding};

use super::Syntax;

/// The largest file that any channel takes.
pub(crate) const MAX_BYTES: usize = 100_000_000;

/// The channel that a specification identifier (BT-24) names. Only one channel takes a PDF.
pub(super) fn declared_channel(syntax: Syntax, specification: &str) -> Option<Channel> {
    let marks = [
        ("xrechnung", Channel::DeXrechnung),
        ("CIUS-RO", Channel::RoEfactura),
        ("cpro.gouv.fr", Channel::FrPa),
        ("peppol:france", Channel::FrPa),
        ("peppol", Channel::Peppol),
    ];
    let named = marks.into_iter().find(|(mark, _)| specification.contains(mark)).map(|(_, channel)| channel);
    named.or((syntax == Syntax::FacturX).then_some(Channel::FrPa))
}

/// Why the channel does not take such a file, whatever is in it.
pub(super) fn refusal(channel: Option<Channel>, syntax: Syntax, size: usize) -> Option<Finding> {
    let most = match channel {
        Some(Channel::RoEfactura) => 10_000_000,
        Some(Channel::DeXrechnung) => 15_000_000,
        _ => MAX_BYTES,
    };
    let taker = channel.map_or("Kwit".to_owned(), |channel| channel.to_string());
    let mismatch =
        |takes| Finding::error("channel-mismatch", format!("found {syntax}; {taker} takes {takes}"));
    match (channel, syntax) {
        (Some(Channel::PlKsef), _) => Some(mismatch("only FA(3)")),
        (Some(channel), Syntax::FacturX) if channel != Channel::FrPa => {
            Some(mismatch("the XML itself, not a PDF"))
        }
        _ => (size > most).then(|| {
            Finding::error("too-large", format!("the invoice has {size} bytes; {taker} takes at most {most}"))
        }),
    }
}
