//! The UPO, KSeF's official receipt: fetching it, and reading what it confirms.

use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{
    Sha256,
    connector::{Acceptance, Halt, Receipt},
};
use quick_xml::{Reader, events::Event};

use super::{
    api::{Call, CallError, Client, replies::Session, routes},
    crypto, problems, verdict,
};
use crate::{
    offload::offload,
    transport::{Reply, header},
};

pub struct Upo {
    pub receipt: Receipt,
    pub entries: Vec<Entry>,
}

/// One accepted invoice.
#[derive(Debug, PartialEq)]
pub struct Entry {
    pub ksef_number: String,
    pub sha256: Sha256,
    at: Option<Timestamp>,
    offline: bool,
}

impl Entry {
    pub fn acceptance(self, now: Timestamp) -> Acceptance {
        Acceptance {
            marked_offline: self.offline,
            ..verdict::cleared(self.ksef_number, self.at.unwrap_or(now))
        }
    }
}

impl Upo {
    fn parse(bytes: Bytes) -> Option<Self> {
        let entries = entries(std::str::from_utf8(&bytes).ok()?)?;
        Some(Self { receipt: Receipt { media_type: "application/xml".to_owned(), bytes }, entries })
    }
}

/// Fetches one invoice's UPO by its free link.
pub async fn by_link(client: &Client<'_>, link: &str) -> Option<Upo> {
    Upo::parse(download(client, link).await?)
}

/// Fetches one invoice's UPO at the cost of a call.
pub async fn by_number(client: &mut Client<'_>, session: &str, ksef_number: &str) -> Result<Upo, CallError> {
    let call = Call::to(&routes::INVOICE_UPO, format!("/sessions/{session}/invoices/ksef/{ksef_number}/upo"));
    client.call(&call, |reply| Upo::parse(intact(reply)?)).await
}

/// Archives a finished session's UPO and returns what it confirms.
pub async fn archive_session(
    client: &mut Client<'_>,
    reference: &str,
    session: &Session,
) -> Result<Vec<Entry>, Halt> {
    let mut entries = Vec::new();
    for (index, page) in session.upo_pages().iter().enumerate() {
        let linked = match &page.download_url {
            Some(link) => download(client, link.expose()).await,
            None => None,
        };
        let upo = match offload(|| linked.and_then(Upo::parse)).await? {
            Some(upo) => upo,
            None => {
                let call = Call::to(
                    &routes::SESSION_UPO,
                    format!("/sessions/{reference}/upo/{}", page.reference_number),
                );
                let bytes = client.call(&call, intact).await?;
                let unreadable =
                    || problems::unavailable(problems::senseless("the session's UPO cannot be read"));
                offload(|| Upo::parse(bytes)).await?.ok_or_else(unreadable)?
            }
        };
        // Kwit's sessions fit on one page. Should KSeF ever split them, no page is lost.
        let name = if index == 0 { reference.to_owned() } else { format!("{reference}/{}", index + 1) };
        client.account.journal.save_session_receipt(&name, upo.receipt).await?;
        entries.extend(upo.entries);
    }
    Ok(entries)
}

async fn download(client: &Client<'_>, link: &str) -> Option<Bytes> {
    let request = http::Request::get(link).body(Bytes::new()).ok()?;
    client.follow(&routes::UPO_LINK, request, intact).await.ok()
}

/// The body of a download, unless it fails the hash that came with it.
pub fn intact(reply: &Reply) -> Option<Bytes> {
    let whole = header(reply, "x-ms-meta-hash").is_none_or(|stated| stated == crypto::hash_of(reply.body()));
    (reply.status() == http::StatusCode::OK && whole).then(|| reply.body().clone())
}

/// Reads event by event, since a session's UPO lists thousands. `None` unless it is a whole UPO.
fn entries(xml: &str) -> Option<Vec<Entry>> {
    let mut reader = Reader::from_str(xml);
    let mut entries = Vec::new();
    let mut fields: [Option<String>; 4] = Default::default();
    loop {
        match reader.read_event().ok()? {
            Event::Start(start) => {
                let index = match start.local_name().into_inner() {
                    "NumerKSeFDokumentu" => 0,
                    "SkrotDokumentu" => 1,
                    "DataNadaniaNumeruKSeF" => 2,
                    "TrybWysylki" => 3,
                    _ => continue,
                };
                // .NET may write the plus of a hash or an offset as a character reference.
                let raw = reader.read_text(start.name()).ok()?.into_inner();
                fields[index] = Some(quick_xml::escape::unescape(raw.trim()).ok()?.into_owned());
            }
            Event::End(end) if end.local_name().into_inner() == "Dokument" => {
                let [number, hash, at, mode] = std::mem::take(&mut fields);
                entries.push(Entry {
                    ksef_number: number?,
                    sha256: crypto::read_hash(&hash?)?,
                    at: at.and_then(|at| at.parse().ok()),
                    offline: mode.as_deref() == Some("Offline"),
                });
            }
            Event::End(end) if end.local_name().into_inner() == "Potwierdzenie" => return Some(entries),
            Event::Eof => return None,
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_whole_upo_is_read() {
        let xml = "\u{feff}<u:Potwierdzenie xmlns:u='x'><u:Dokument><u:NumerKSeFDokumentu> N </u:NumerKSeFDokumentu>\
            <u:DataNadaniaNumeruKSeF>1970-01-01T01:00:00.0000000+01:00</u:DataNadaniaNumeruKSeF>\
            <u:SkrotDokumentu>47DEQpj8HBSa&#43;/TImW+5JCeuQeRkm5NMpJWZG3hSuFU=</u:SkrotDokumentu>\
            <u:TrybWysylki>Offline</u:TrybWysylki></u:Dokument></u:Potwierdzenie>";
        let at = Some(Timestamp::UNIX_EPOCH);
        let expected = Entry { ksef_number: "N".to_owned(), sha256: Sha256::of(b""), at, offline: true };
        assert_eq!(entries(xml), Some(vec![expected]));
        assert_eq!(entries(xml.strip_suffix("</u:Potwierdzenie>").unwrap()), None);
        assert_eq!(entries("<html><body>Blocked</body></html>"), None);
    }

    #[test]
    #[ignore = "needs ../shared"]
    fn the_ministrys_examples_are_read() {
        let folder = concat!(env!("CARGO_MANIFEST_DIR"), "/../../../shared/contracts/ksef/upo/examples");
        for (name, count) in
            [("sesja-kontekst-id-nip", 2), ("faktura-kontekst-id-nip", 1), ("faktura-internal-id", 1)]
        {
            let found =
                entries(&std::fs::read_to_string(format!("{folder}/upo-{name}.xml")).unwrap()).unwrap();
            assert_eq!(found.len(), count);
            assert!(found.iter().all(|entry| entry.ksef_number.len() == 35 && entry.at.is_some()));
        }
    }
}
