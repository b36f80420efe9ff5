//! Revocation lists: reading and verifying one, and fetching the one that a certificate names.

use std::{
    collections::{BTreeMap, BTreeSet},
    sync::{Arc, Mutex, PoisonError},
    time::Duration,
};

use bytes::Bytes;
use http::Request;
use jiff::Timestamp;
use kwit_core::waits::after;
use kwit_outbound::SignedReply;
use x509_parser::{
    extensions::{DistributionPointName, GeneralName, ParsedExtension, X509Extension},
    parse_x509_certificate, parse_x509_crl,
    time::ASN1Time,
};

use crate::{
    Transport,
    transport::{Failure, Reply},
};

/// A CA may publish a list long before the last one runs out.
const FETCH_EVERY: Duration = Duration::from_secs(6 * 3600);
/// How long a failed fetch answers for those who follow, with and without a list in force.
const REST: [Duration; 2] = [Duration::from_secs(600), Duration::from_secs(30)];

/// A whole list, signed by the CA that it is about.
#[derive(Debug, Clone)]
pub struct RevocationList {
    /// The CA's certificate.
    pub issuer: Vec<u8>,
    serials: BTreeSet<Vec<u8>>,
    made_at: Timestamp,
    next_update: Timestamp,
}

impl RevocationList {
    /// `url` is where it was fetched, if it was. The error completes "the list …".
    pub fn read(der: &[u8], issuer: &[u8], url: Option<&str>) -> Result<Self, &'static str> {
        let ((_, list), (_, ca)) =
            parse_x509_crl(der).ok().zip(parse_x509_certificate(issuer).ok()).ok_or("cannot be read")?;
        if list.issuer().as_raw() != ca.subject().as_raw() || list.verify_signature(ca.public_key()).is_err()
        {
            return Err("is not signed by the CA");
        }
        if !list.extensions().iter().all(|it| leaves_it_whole(it, url)) {
            return Err("covers only a part of the CA's certificates");
        }
        let time = |it: ASN1Time| Timestamp::from_second(it.timestamp()).unwrap_or(Timestamp::MAX);
        Ok(Self {
            issuer: issuer.to_vec(),
            serials: list.iter_revoked_certificates().map(|it| it.raw_serial().to_vec()).collect(),
            made_at: time(list.last_update()),
            next_update: list.next_update().map(time).ok_or("does not say how long it holds")?,
        })
    }

    pub fn names(&self, serial: &[u8]) -> bool {
        self.serials.contains(serial)
    }

    pub fn is_current(&self, now: Timestamp) -> bool {
        now < self.next_update
    }
}

/// Lists come by plain HTTP, so another list of the same CA could be put in the place of the right one.
fn leaves_it_whole(extension: &X509Extension<'_>, url: Option<&str>) -> bool {
    match extension.parsed_extension() {
        ParsedExtension::IssuingDistributionPoint(scope) => {
            let is_ours = |(name, url)| web_addresses(name).any(|it| it == url);
            !(scope.only_contains_ca_certs || scope.only_contains_attribute_certs)
                && scope.only_some_reasons.is_none()
                && scope.distribution_point.as_ref().zip(url).is_none_or(is_ours)
        }
        // Such as the mark of a list that has only the latest changes.
        _ => !extension.critical,
    }
}

pub fn web_addresses<'a>(point: &DistributionPointName<'a>) -> impl Iterator<Item = &'a str> {
    let names = match point {
        DistributionPointName::FullName(names) => &names[..],
        DistributionPointName::NameRelativeToCRLIssuer(_) => &[],
    };
    names.iter().filter_map(|name| match name {
        GeneralName::URI(url) if url.starts_with("http") => Some(*url),
        _ => None,
    })
}

/// The lists that this node has fetched. Only a trusted CA can name an address, so there are few.
#[derive(Default)]
pub struct FetchedLists(Mutex<BTreeMap<UrlAndIssuer, Arc<tokio::sync::Mutex<Fetched>>>>);

type UrlAndIssuer = (String, Vec<u8>);

#[derive(Default)]
struct Fetched {
    list: Option<Arc<RevocationList>>,
    due_at: Timestamp,
    failure: String,
}

impl FetchedLists {
    /// The list at `url` that is in force. The error completes "the list …".
    pub async fn get(
        &self,
        transport: &Transport,
        (url, issuer): (&str, &[u8]),
        now: Timestamp,
    ) -> Result<Arc<RevocationList>, String> {
        let key = (url.to_owned(), issuer.to_vec());
        let entry = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(key).or_default().clone();
        let mut known = entry.lock().await;
        known.list.take_if(|list| !list.is_current(now));
        if now >= known.due_at {
            let is_older =
                |new: &RevocationList| known.list.as_ref().is_some_and(|it| new.made_at < it.made_at);
            match fetch(transport, url, issuer, now).await {
                Ok(list) if is_older(&list) => known.due_at = after(now, REST[0]),
                Ok(list) => (known.due_at, known.list) = (after(now, FETCH_EVERY), Some(Arc::new(list))),
                Err(failure) => {
                    (known.due_at, known.failure) =
                        (after(now, REST[usize::from(known.list.is_none())]), failure);
                }
            }
            known.due_at = known.list.as_ref().map_or(known.due_at, |it| it.next_update.min(known.due_at));
        }
        known.list.clone().ok_or_else(|| known.failure.clone())
    }
}

async fn fetch(
    transport: &Transport,
    url: &str,
    issuer: &[u8],
    now: Timestamp,
) -> Result<RevocationList, String> {
    let request = Request::get(url).extension(SignedReply).body(Bytes::new());
    let request = request.map_err(|_| "has an address that cannot be used")?;
    let read = |reply: &Reply| reply.status().is_success().then(|| reply.body().clone());
    let der =
        transport.follow("peppol_revocation", now, request, read).await.map_err(|failure| match failure {
            Failure::Unreachable(_) => "cannot be reached",
            _ => "is not being served",
        })?;
    let list = RevocationList::read(&der, issuer, Some(url))?;
    if list.is_current(now) { Ok(list) } else { Err("is out of date".to_owned()) }
}
