//! What an access point answers: a receipt or an error, under any HTTP status.

use bytes::Bytes;
use jiff::Timestamp;

use super::message::{EB, Message, SOAP, WSSE};
use crate::{
    peppol::signed::{self, DS, Element, Tree},
    transport::{Reply, header},
};

const EBBP: &str = "http://docs.oasis-open.org/ebxml-bp/ebbp-signals-2.0";
const MAX_WORDS: usize = 2000;

pub enum Signal {
    /// Signed by the access point that the SMP named, for exactly what was sent.
    Receipt { envelope: Bytes, at: Option<Timestamp> },
    /// A receipt that proves nothing, and why.
    BadReceipt(String),
    /// It may be unsigned, so it is only as good as the connection.
    Error(ErrorSignal),
}

pub struct ErrorSignal {
    /// Such as `EBMS:0004`.
    pub code: String,
    pub words: String,
}

impl ErrorSignal {
    /// phase4 has a code for it. Others say it in words.
    pub fn is_duplicate(&self) -> bool {
        let words = self.words.to_lowercase();
        self.code == "EBMS:4001" || words.contains("duplicate") || words.contains("already")
    }
}

/// `None` if the reply is no signal about `message`.
pub fn read(reply: &Reply, message: &Message) -> Option<Signal> {
    let envelope = envelope(reply)?;
    let tree = Tree::parse(&envelope).filter(|tree| tree.root().is(SOAP, "Envelope"))?;
    let header = tree.root().only(SOAP, "Header")?;
    let messaging = header.only(EB, "Messaging")?;
    let signals = || messaging.children(EB, "SignalMessage");
    if let Some(signal) = signals().find(|it| it.only(EB, "Receipt").is_some()) {
        return Some(match check_receipt(header, messaging, signal, message) {
            Ok(()) => {
                Signal::Receipt { envelope, at: info(signal, "Timestamp").and_then(|it| it.parse().ok()) }
            }
            Err(flaw) => Signal::BadReceipt(flaw),
        });
    }
    let refusals = signals()
        .flat_map(|signal| signal.children(EB, "Error").filter_map(move |it| refusal(signal, it, message)));
    // Among several, the one that shows that a copy has been seen must not be missed.
    refusals.min_by_key(|it| !it.is_duplicate()).map(Signal::Error)
}

/// The body, or the first part of a multipart one.
fn envelope(reply: &Reply) -> Option<Bytes> {
    let body = reply.body();
    if !header(reply, "content-type").is_some_and(|it| it.to_ascii_lowercase().starts_with("multipart/")) {
        return Some(body.clone());
    }
    let find =
        |from: usize, mark: &[u8]| Some(from + body[from..].windows(mark.len()).position(|it| it == mark)?);
    let start = find(find(0, b"--")?, b"\r\n\r\n")? + 4;
    Some(body.slice(start..find(start, b"\r\n--")?))
}

fn info(signal: Element<'_>, name: &'static str) -> Option<String> {
    Some(signal.only(EB, "MessageInfo")?.only(EB, name)?.text())
}

fn check_receipt(
    header: Element<'_>,
    messaging: Element<'_>,
    signal: Element<'_>,
    message: &Message,
) -> Result<(), String> {
    let signature =
        header.only(WSSE, "Security").and_then(|it| it.only(DS, "Signature")).ok_or("it is not signed")?;
    signed::verify(signature, &message.to.certificate, messaging)
        .map_err(|flaw| format!("its signature {flaw}"))?;
    if info(signal, "RefToMessageId").as_ref() != Some(&message.id) {
        return Err("it is for another message".to_owned());
    }
    let proof = signal.children(EB, "Receipt").flat_map(|it| it.children(EBBP, "NonRepudiationInformation"));
    let parts = proof.flat_map(|it| it.children(EBBP, "MessagePartNRInformation"));
    let repeated: Vec<_> = parts.flat_map(|it| it.children(DS, "Reference")).collect();
    let is_repeated = |(uri, digest): &(String, [u8; 32])| {
        repeated.iter().any(|it| {
            it.attribute("URI") == Some(uri) && signed::digest_of(*it).is_some_and(|it| it == digest)
        })
    };
    if message.digests.iter().all(is_repeated) {
        Ok(())
    } else {
        Err("its digests are not those of what was sent".to_owned())
    }
}

fn refusal(signal: Element<'_>, error: Element<'_>, message: &Message) -> Option<ErrorSignal> {
    let about =
        error.attribute("refToMessageInError").map(str::to_owned).or_else(|| info(signal, "RefToMessageId"));
    let details = ["Description", "ErrorDetail"]
        .into_iter()
        .flat_map(|name| error.children(EB, name))
        .map(Element::text);
    let words: Vec<_> =
        error.attribute("shortDescription").map(str::to_owned).into_iter().chain(details).collect();
    let refusal = ErrorSignal {
        code: error.attribute("errorCode")?.chars().take(20).filter(char::is_ascii_graphic).collect(),
        words: words.join(": ").chars().take(MAX_WORDS).collect(),
    };
    // A warning leaves open whether the message was taken.
    let is_failure = error.attribute("severity").is_some_and(|it| it.eq_ignore_ascii_case("failure"));
    let is_ours = about.is_none_or(|id| id.is_empty() || id == message.id);
    (is_ours && (is_failure || refusal.is_duplicate())).then_some(refusal)
}
