//! An SMP's addresses and answers.

use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use super::{
    id::{self, ParticipantId},
    trust::{Authorities, TrustedCertificate},
};
use crate::peppol::signed::{self, DS, Element, Tree};

pub const DOCUMENT_SCHEME: &str = "busdox-docid-qns";
pub const PROCESS_SCHEME: &str = "cenbii-procid-ubl";

const SMP: &str = "http://busdox.org/serviceMetadata/publishing/1.0/";
const IDS: &str = "http://busdox.org/transport/identifiers/1.0/";
const WSA: &str = "http://www.w3.org/2005/08/addressing";
pub const AS4_PROFILE: &str = "peppol-transport-as4-v2_0";
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

/// What a signed answer says.
pub enum Service {
    Offers(Vec<Offer>),
    /// Ask at this address.
    Redirect(String),
}

/// An AS4 endpoint that is in service. Its certificate is not checked yet.
pub struct Offer {
    pub process: String,
    pub url: String,
    pub certificate: Vec<u8>,
    pub until: Timestamp,
}

pub fn group_url(smp: &str, id: &ParticipantId) -> String {
    format!("{smp}/{}", utf8_percent_encode(&format!("{}::{id}", id::SCHEME), RESERVED))
}

pub fn service_url(smp: &str, id: &ParticipantId, document_type: &str) -> String {
    let name = format!("{DOCUMENT_SCHEME}::{document_type}");
    format!("{}/services/{}", group_url(smp, id), utf8_percent_encode(&name, RESERVED))
}

/// The document types of a `ServiceGroup`, each with its scheme. The list is unsigned, so its
/// links are never followed.
pub fn read_group(body: &[u8]) -> Option<Vec<String>> {
    let tree = Tree::parse(body).filter(|tree| tree.root().is(SMP, "ServiceGroup"))?;
    let lists = tree.root().children(SMP, "ServiceMetadataReferenceCollection");
    let named = |link: Element<'_>| {
        let (_, name) = link.attribute("href")?.rsplit_once("/services/")?;
        Some(percent_decode_str(name).decode_utf8_lossy().into_owned())
    };
    let mut types: Vec<_> =
        lists.flat_map(|it| it.children(SMP, "ServiceMetadataReference")).filter_map(named).collect();
    types.sort_unstable();
    types.dedup();
    Some(types)
}

/// Also gives who signed it. `None` if it is no SMP's answer at all. The error says why one cannot be believed.
pub fn read_service(
    body: &[u8],
    (id, document_type): (&ParticipantId, &str),
    authorities: &Authorities,
    now: Timestamp,
) -> Option<Result<(Service, TrustedCertificate), String>> {
    let tree = Tree::parse(body).filter(|tree| tree.root().is(SMP, "SignedServiceMetadata"))?;
    let metadata = tree.root().only(SMP, "ServiceMetadata")?;
    let signer = match check_signature(tree.root(), authorities, now) {
        Ok(signer) => signer,
        Err(flaw) => return Some(Err(flaw)),
    };
    if let Some(redirect) = metadata.only(SMP, "Redirect") {
        return Some(Ok((Service::Redirect(redirect.attribute("href")?.to_owned()), signer)));
    }
    let information = metadata.only(SMP, "ServiceInformation")?;
    let participant = identifier(information, "ParticipantIdentifier", id::SCHEME);
    if participant.and_then(|it| ParticipantId::read(&it).ok()).as_ref() != Some(id)
        || identifier(information, "DocumentIdentifier", DOCUMENT_SCHEME).as_deref() != Some(document_type)
    {
        return Some(Err("it is about another participant or document type".to_owned()));
    }
    let mut offers = Vec::new();
    for process in information.only(SMP, "ProcessList")?.children(SMP, "Process") {
        let Some(name) = identifier(process, "ProcessIdentifier", PROCESS_SCHEME) else { continue };
        let endpoints =
            process.children(SMP, "ServiceEndpointList").flat_map(|it| it.children(SMP, "Endpoint"));
        for endpoint in endpoints.filter(|it| it.attribute("transportProfile") == Some(AS4_PROFILE)) {
            match offer(endpoint, &name) {
                Some((from, offer)) => offers.extend((from <= now && now < offer.until).then_some(offer)),
                None => {
                    return Some(
                        Err("an endpoint's address, certificate or dates cannot be read".to_owned()),
                    );
                }
            }
        }
    }
    Some(Ok((Service::Offers(offers), signer)))
}

fn check_signature(
    root: Element<'_>,
    authorities: &Authorities,
    now: Timestamp,
) -> Result<TrustedCertificate, String> {
    let signature = root.only(DS, "Signature").ok_or("it is not signed")?;
    let named = signature.descendants().filter(|it| it.is(DS, "X509Certificate"));
    // A chain may come in any order.
    let judged = named
        .take(4)
        .filter_map(|it| signed::binary(&it.text()))
        .map(|der| authorities.vouch(&der, now).map(|trusted| (der, trusted)));
    let signer = judged.reduce(|first, next| if first.is_err() && next.is_ok() { next } else { first });
    let (der, trusted) =
        signer.unwrap_or(Err("is missing")).map_err(|flaw| format!("its signer's certificate {flaw}"))?;
    signed::verify(signature, &der, root).map(|()| trusted).map_err(|flaw| format!("its signature {flaw}"))
}

fn identifier(parent: Element<'_>, name: &'static str, scheme: &str) -> Option<String> {
    parent.only(IDS, name).filter(|it| it.attribute("scheme") == Some(scheme)).map(Element::text)
}

/// With the time from which it holds.
fn offer(endpoint: Element<'_>, process: &str) -> Option<(Timestamp, Offer)> {
    let time = |name, open| endpoint.only(SMP, name).map_or(Some(open), |it| instant(&it.text()));
    let offer = Offer {
        process: process.to_owned(),
        url: endpoint.only(WSA, "EndpointReference")?.only(WSA, "Address")?.text(),
        certificate: signed::binary(&endpoint.only(SMP, "Certificate")?.text())?,
        until: time("ServiceExpirationDate", Timestamp::MAX)?,
    };
    Some((time("ServiceActivationDate", Timestamp::MIN)?, offer))
}

/// One with no zone is taken as UTC. The last day of 9999, which stands for "never", is past the
/// last `Timestamp`.
fn instant(text: &str) -> Option<Timestamp> {
    let in_utc = || TimeZone::UTC.to_timestamp(text.parse::<DateTime>().ok()?).ok();
    text.parse().ok().or_else(in_utc).or_else(|| text.starts_with("9999-").then_some(Timestamp::MAX))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dates_are_read_as_smps_write_them() {
        for text in ["2027-01-01T00:00:00Z", "2027-01-01T01:00:00.000+01:00", "2027-01-01T00:00:00"] {
            assert_eq!(instant(text), "2027-01-01T00:00Z".parse().ok(), "{text}");
        }
        assert!(instant("9999-12-31T23:59:59Z") > instant("9000-01-01T00:00:00Z"));
        assert_eq!(instant("soon"), None);
    }

    #[test]
    fn each_id_is_one_segment_of_the_path() {
        let url =
            service_url("https://smp.example/a", &ParticipantId::read("9915:A/../b?").unwrap(), "x##y::2.1");
        let path =
            "iso6523-actorid-upis%3A%3A9915%3Aa%2F..%2Fb%3F/services/busdox-docid-qns%3A%3Ax%23%23y%3A%3A2.1";
        assert_eq!(url, format!("https://smp.example/a/{path}"));
    }
}
