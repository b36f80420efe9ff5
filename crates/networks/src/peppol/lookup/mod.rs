//! Finding a buyer: the SML names its SMP, and the SMP names its access point for each document type.
//!
//! Every address here is another's word. None belongs to the channel's breaker, since one
//! provider's outage must not hold up the buyers of the rest.

mod dns;
mod id;
mod problems;
mod revocation;
mod sml;
mod smp;
mod trust;

use std::time::Duration;

use async_trait::async_trait;
use bytes::Bytes;
use http::{Request, StatusCode};
use jiff::Timestamp;
use kwit_core::{
    Channel, Environment, Problem,
    connector::{Account, Deferral, Halt, Lookup, Meter, Participant, Quota, Reception},
    waits::after,
};
use kwit_outbound::{AddressPolicy, HttpWire};
use serde::{Deserialize, Serialize};

pub use self::{dns::NameServer, trust::Authorities};
pub(super) use self::{
    id::{ParticipantId, SCHEME as PARTICIPANT_SCHEME},
    problems::not_set_up,
    smp::{AS4_PROFILE, DOCUMENT_SCHEME, PROCESS_SCHEME},
};
use self::{
    revocation::FetchedLists,
    smp::{Offer, Service},
    trust::{REVOKED, TrustedCertificate},
};
use super::seats::Seats;
use crate::{
    Transport,
    transport::{Failure, QuotaCharge, Reply},
};

const FOUND_KEPT: Duration = Duration::from_secs(3600);
const ABSENCE_KEPT: Duration = Duration::from_secs(300);
/// How long a failed search answers for the invoices that follow, so that a backlog does not flood
/// a directory that is down.
const TROUBLE_KEPT: Duration = Duration::from_secs(30);
/// Each costs a call, and the list is the SMP's to choose.
const MAX_VERIFIED_TYPES: usize = 24;
const INVOICE_ROOTS: [&str; 3] = ["::Invoice##", "::CreditNote##", "::CrossIndustryInvoice##"];

/// Where buyers are looked up, and whose word counts.
#[derive(Debug, Clone)]
pub struct DirectorySettings {
    pub name_server: NameServer,
    pub zone: String,
    pub smp_ca: Authorities,
    pub ap_ca: Authorities,
    /// For the sandbox alone, whose addresses are local.
    pub allow_private: bool,
}

impl DirectorySettings {
    /// With no CA.
    pub fn new(environment: Environment) -> Self {
        let network = if environment == Environment::Production { "prod" } else { "test" };
        Self {
            name_server: NameServer::System,
            zone: format!("participant.sml.{network}.tech.peppol.org"),
            smp_ca: Authorities::default(),
            ap_ca: Authorities::default(),
            allow_private: environment == Environment::Sandbox,
        }
    }
}

/// Peppol's directory.
pub struct Directory {
    /// To the name server and the CAs, which the operator chose.
    trusted: Transport,
    /// To SMPs and access points.
    pub(super) guarded: Transport,
    pub(super) settings: DirectorySettings,
    /// By what is looked up, so that the invoices to one buyer share one search.
    searches: Seats,
    smps: Seats,
    lists: FetchedLists,
}

/// An access point that takes one document type in one process, by a verified answer.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Endpoint {
    pub name: String,
    pub url: String,
    pub certificate: Vec<u8>,
    process: String,
    until: Timestamp,
}

/// What an endpoint is looked up for.
#[derive(Clone, Serialize, Deserialize)]
pub(super) struct Wanted {
    pub buyer: String,
    pub document_type: String,
    pub process: String,
}

impl Wanted {
    fn subject(&self) -> String {
        format!("endpoint {} {} {}", self.buyer.to_lowercase(), self.document_type, self.process)
    }

    fn trouble(&self) -> String {
        format!("trouble {}", self.subject())
    }

    /// Has the next invoice look it up afresh.
    pub async fn forget(&self, account: Account<'_>) -> Result<(), Halt> {
        account.cache.forget(&self.subject()).await
    }
}

impl Directory {
    /// Outside the sandbox, `guarded` must be over a wire of [`AddressPolicy::Public`].
    pub fn new(trusted: Transport, guarded: Transport, settings: DirectorySettings) -> Self {
        let (searches, smps, lists) = Default::default();
        Self { trusted, guarded, settings, searches, smps, lists }
    }

    /// A "no" is not stored, so a retry sees at once that a buyer has registered.
    pub(super) async fn endpoint(&self, account: Account<'_>, wanted: &Wanted) -> Result<Endpoint, Halt> {
        if let Some(known) = self.recall(account, wanted).await? {
            return Ok(known);
        }
        // This seat is never left as a success, so there is only ever one.
        let _alone = self.searches.take(account, &wanted.subject()).await?;
        if let Some(known) = self.recall(account, wanted).await? {
            return Ok(known);
        }
        let found = self.search_for(account, wanted).await;
        if let Err(Halt::Deferred(deferral)) = &found
            && let Deferral::Later(problem) = &**deferral
        {
            let noted = serde_json::to_vec(problem).unwrap_or_default();
            account.cache.keep(&wanted.trouble(), noted, after(account.now(), TROUBLE_KEPT)).await?;
        }
        let endpoint = found?;
        let answer = serde_json::to_vec(&endpoint).unwrap_or_default();
        account.cache.keep(&wanted.subject(), answer, endpoint.until).await?;
        Ok(endpoint)
    }

    /// What an earlier search found, or the trouble that it met.
    async fn recall(&self, account: Account<'_>, wanted: &Wanted) -> Result<Option<Endpoint>, Halt> {
        let stored = account.cache.recall(&wanted.subject()).await?;
        let stored = stored.and_then(|bytes| serde_json::from_slice::<Endpoint>(&bytes).ok());
        // The operator may have changed the CAs since, or a CA its list.
        if let Some(known) = stored
            && self.vouch_for_access_point(&known.certificate, account.now()).await.is_ok()
        {
            return Ok(Some(known));
        }
        let noted = account.cache.recall(&wanted.trouble()).await?;
        let trouble = noted.and_then(|bytes| serde_json::from_slice::<Problem>(&bytes).ok());
        trouble.map_or(Ok(None), |problem| Err(Halt::later(problem)))
    }

    async fn search_for(&self, account: Account<'_>, wanted: &Wanted) -> Result<Endpoint, Halt> {
        let Wanted { buyer, document_type, process } = wanted;
        let id =
            ParticipantId::read(buyer).map_err(|message| Halt::blocked(problems::invalid_id(message)))?;
        let search = Search { directory: self, quota: account.quota, now: account.now(), id: &id };
        let smp = search.smp().await?.ok_or_else(|| Halt::blocked(problems::not_registered(&id)))?;
        let seat = self.smps.take(account, &host(&smp)).await?;
        let offers = search.offers(&smp, document_type).await;
        seat.leave(offers.is_ok());
        let offer = offers?.into_iter().find(|offer| offer.process == *process);
        let offer =
            offer.ok_or_else(|| Halt::blocked(problems::type_not_supported(&id, document_type, process)))?;
        search.vet(offer).await
    }

    async fn vouch_for_access_point(&self, der: &[u8], now: Timestamp) -> Result<TrustedCertificate, Halt> {
        let untrusted = |flaw| Halt::blocked(problems::access_point_untrusted(flaw));
        let trusted = self.settings.ap_ca.vouch(der, now).map_err(untrusted)?;
        if self.is_revoked(&trusted, now).await? { Err(untrusted(REVOKED)) } else { Ok(trusted) }
    }

    /// Halts while that is not known.
    async fn is_revoked(&self, certificate: &TrustedCertificate, now: Timestamp) -> Result<bool, Halt> {
        let mut cause = "its certificate names no revocation list".to_owned();
        for url in &certificate.list_urls {
            match self.lists.get(&self.trusted, (url, &certificate.issuer), now).await {
                Ok(list) => return Ok(list.names(&certificate.serial)),
                Err(flaw) => cause = format!("the list at {url} {flaw}"),
            }
        }
        let unknown = || Halt::later(problems::revocation_unknown(&certificate.name, &cause));
        certificate.is_cleared.then_some(false).ok_or_else(unknown)
    }

    pub(super) fn is_set_up(&self) -> bool {
        !self.settings.smp_ca.is_empty() && !self.settings.ap_ca.is_empty()
    }
}

#[async_trait]
impl Lookup for Directory {
    fn channel(&self) -> Channel {
        Channel::Peppol
    }

    fn read_id(&self, text: &str) -> Result<String, String> {
        ParticipantId::read(text).map(|id| id.to_string())
    }

    async fn find(&self, id: &str, quota: &dyn Quota, now: Timestamp) -> Result<Participant, Box<Problem>> {
        let id = ParticipantId::read(id).map_err(problems::invalid_id)?;
        let found = Search { directory: self, quota, now, id: &id }.participant().await;
        found.map_err(|halt| match halt {
            Halt::Deferred(deferral) => match *deferral {
                Deferral::Blocked(problem)
                | Deferral::Later(problem)
                | Deferral::Until(problem, _)
                | Deferral::GiveWay(problem, _) => problem.into(),
            },
            _ => problems::dns_failed("Kwit's store is failing").into(),
        })
    }
}

/// One participant being looked up.
struct Search<'a> {
    directory: &'a Directory,
    quota: &'a dyn Quota,
    now: Timestamp,
    id: &'a ParticipantId,
}

impl Search<'_> {
    async fn participant(&self) -> Result<Participant, Halt> {
        let mut found = Participant {
            id: self.id.to_string(),
            registered: false,
            document_types: Vec::new(),
            other_document_types: Vec::new(),
            checked_at: self.now,
            expires_at: after(self.now, ABSENCE_KEPT),
        };
        let Some(smp) = self.smp().await? else { return Ok(found) };
        if !self.directory.is_set_up() {
            return Err(Halt::blocked(not_set_up()));
        }
        let Some(listed) = self.get(&smp::group_url(&smp, self.id), smp::read_group).await? else {
            return Ok(found);
        };
        (found.registered, found.expires_at) = (true, after(self.now, FOUND_KEPT));

        let mut asked = 0;
        for name in listed {
            let value = name.strip_prefix(DOCUMENT_SCHEME).and_then(|rest| rest.strip_prefix("::"));
            let is_invoice = |value: &&str| INVOICE_ROOTS.iter().any(|root| value.contains(root));
            let Some(document_type) = value.filter(is_invoice).filter(|_| asked < MAX_VERIFIED_TYPES) else {
                found.other_document_types.push(value.unwrap_or(&name).to_owned());
                continue;
            };
            asked += 1;
            for offer in self.offers(&smp, document_type).await? {
                let Endpoint { name, url, process, until, .. } = self.vet(offer).await?;
                found.expires_at = found.expires_at.min(until);
                found.document_types.push(Reception {
                    id: document_type.to_owned(),
                    process,
                    access_point: name,
                    url,
                });
            }
        }
        Ok(found)
    }

    async fn smp(&self) -> Result<Option<String>, Halt> {
        let Directory { trusted, settings, .. } = self.directory;
        let name = self.id.dns_name(&settings.zone);
        settings
            .name_server
            .smp(&name, trusted, self.now)
            .await
            .map_err(|cause| Halt::later(problems::dns_failed(&cause)))
    }

    async fn offers(&self, smp: &str, document_type: &str) -> Result<Vec<Offer>, Halt> {
        let authorities = &self.directory.settings.smp_ca;
        let read = |body: &[u8]| smp::read_service(body, (self.id, document_type), authorities, self.now);
        let mut url = smp::service_url(smp, self.id, document_type);
        for _ in 0..2 {
            let Some(answer) = self.get(&url, read).await? else { return Ok(Vec::new()) };
            let untrusted = |flaw: &str| Halt::blocked(problems::smp_untrusted(flaw));
            let (service, signer) = answer.map_err(|flaw| untrusted(&flaw))?;
            if self.directory.is_revoked(&signer, self.now).await? {
                return Err(untrusted(&format!("its signer's certificate {REVOKED}")));
            }
            match service {
                Service::Offers(offers) => return Ok(offers),
                Service::Redirect(next) => url = next,
            }
        }
        Err(Halt::blocked(problems::smp_untrusted("it redirects more than once")))
    }

    async fn vet(&self, Offer { process, url, certificate, until }: Offer) -> Result<Endpoint, Halt> {
        self.request(&url)?;
        let vouched = self.directory.vouch_for_access_point(&certificate, self.now).await?;
        let until = until.min(vouched.until).min(after(self.now, FOUND_KEPT));
        Ok(Endpoint { name: vouched.name, url, certificate, process, until })
    }

    /// `None` for a 404.
    async fn get<T>(&self, url: &str, read: impl FnOnce(&[u8]) -> Option<T>) -> Result<Option<T>, Halt> {
        let request = self.request(url)?;
        let charge = QuotaCharge::Take(meter("smp", url));
        let read = |reply: &Reply| match reply.status() {
            StatusCode::NOT_FOUND => Some(None),
            StatusCode::OK => read(reply.body()).map(Some),
            _ => None,
        };
        let answer = self.directory.guarded.call("peppol_smp", self.quota, charge, request, read).await;
        answer.map_err(|failure| match failure {
            Failure::Halted(Halt::WaitUntil(until) | Halt::Throttled(until)) => {
                Halt::Deferred(Deferral::Until(problems::smp_unavailable(None), until).into())
            }
            Failure::Halted(halt) => halt,
            Failure::Unreachable(cause) | Failure::Unclear(cause) => {
                Halt::later(problems::smp_unavailable(Some(*cause)))
            }
        })
    }

    /// The wire would refuse the same, but as a fault that may pass.
    fn request(&self, url: &str) -> Result<Request<Bytes>, Halt> {
        let address_policy = if self.directory.settings.allow_private {
            AddressPolicy::Anywhere
        } else {
            AddressPolicy::Public
        };
        let build = |()| Request::get(url).body(Bytes::new()).map_err(|_| "it is not a URL".to_owned());
        HttpWire::new(address_policy)
            .check(url)
            .and_then(build)
            .map_err(|cause| Halt::blocked(problems::address_refused(&cause)))
    }
}

/// No host publishes a limit, so this only keeps its `Retry-After`.
pub(super) fn meter(group: &'static str, url: &str) -> Meter {
    Meter::new(host(url), group)
}

pub(super) fn host(url: &str) -> String {
    url.parse::<http::Uri>().ok().and_then(|uri| Some(uri.host()?.to_ascii_lowercase())).unwrap_or_default()
}
