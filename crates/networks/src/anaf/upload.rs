//! Handing an invoice over.
//!
//! An upload with no clear answer may cost a person's time, so after one Kwit risks no more
//! invoices until a probe, an upload with no invoice in it, is answered by ANAF itself.

use std::time::Duration;

use bytes::Bytes;
use http::Method;
use kwit_core::{
    InvoiceId, Secret,
    breaker::Access,
    connector::{
        Account, Backlog, Halt, Load, Meter, Outcome, Permit, Plan, Prepared, Shipment, ShipmentReport,
        SubjectLimit,
    },
    waits::{Backoff, after},
};
use kwit_documents::{Routing, RoutingParty, Syntax};

use super::{
    api::{self, AnafAnswer, Call, Client, form},
    credential::cif,
    login, problems, replies,
    state::State,
    verdict::FIRST_LOOK,
};
use crate::{
    offload::offload,
    transport::{Failure, SHUT_OUT, halted_outcome},
};

/// The pause after the second unknown outcome in a row. It doubles with each further one.
const UPLOAD_PAUSE: Backoff = Backoff { first: Duration::from_secs(5), longest: Duration::from_secs(1800) };

/// The type code of a self-billed invoice.
const SELF_BILLED: &str = "389";

/// ANAF's schema has no such element, so it is refused as it arrives.
const NO_INVOICE: &[u8] = b"<probe/>";

pub fn meter() -> Meter {
    api::meter(Access::Dispatch)
}

pub fn plan(account: Account<'_>, backlog: &Backlog) -> Result<Plan, Halt> {
    let (state, now) = (State::of(account)?, account.now());
    // A rest that seems to last longer than it was set for stems from before the clock was set back.
    let latest = after(now, UPLOAD_PAUSE.exact(state.unknowns));
    Ok(match state.rest_until {
        Some(until) if now < until && until <= latest => Plan::WaitUntil(until),
        _ => {
            let lots = backlog.piles.iter().map(|pile| pile.lot).collect();
            Plan::Ship(Load { method: "upload", lots, max_invoices: 1, max_bytes: u64::MAX })
        }
    })
}

pub async fn prepare(client: Client<'_>) -> Result<Prepared, Halt> {
    let state = State::of(client.account)?;
    if state.wary {
        probe(client, state).await?;
    }
    login::tokens(client).await?;
    Ok(Prepared { session: None, progress: Secret::new(Vec::new()), meter: meter() })
}

/// A front end may bar a POST with no body, which would stop the seller for good. So while probes
/// fail, every other one has a body.
async fn probe(client: Client<'_>, mut state: State) -> Result<(), Halt> {
    let query = form(&[("standard", "UBL"), ("cif", client.cif())]);
    let body = Bytes::from_static(if state.probe_with_body { NO_INVOICE } else { b"" });
    let call = Call { method: Method::POST, path: "upload", query, body };
    let limit = SubjectLimit { group: "probe", subject: client.cif().to_owned(), windows: api::ALL_CALLS };
    let heard = client.repeatable(&call, Access::Write, &limit, replies::upload).await;
    match heard {
        Ok(AnafAnswer::Unauthorised) => return Err(problems::token_refused()),
        Ok(AnafAnswer::NoContent) => return Err(client.pause_after_no_content(&limit).await),
        Ok(_) => (state.wary, state.probe_with_body) = (false, false),
        Err(Halt::Unavailable(_)) => state.probe_with_body = !state.probe_with_body,
        Err(halt) => return Err(halt),
    }
    state.save(client.account).await?;
    heard.map(drop)
}

pub async fn dispatch(client: Client<'_>, shipment: &Shipment, permit: Permit) -> ShipmentReport {
    let Some(member) = shipment.members.first() else { return ShipmentReport::default() };
    let outcome = match send(client, member.id, permit).await {
        Ok(AnafAnswer::Said(Ok(index))) => Outcome::Pending { reference: Some(index) },
        Ok(AnafAnswer::Said(Err(words))) => refusal(words),
        Ok(AnafAnswer::BadRequest(words)) => Outcome::Failed(problems::bad_request(words)),
        Ok(AnafAnswer::Unauthorised) => Outcome::NotSent(problems::token_expired()),
        // It has probably filed nothing, but ANAF would file a second copy.
        Ok(AnafAnswer::NoContent) => Outcome::Unknown(problems::no_content()),
        Err(Failure::Halted(halt)) => halted_outcome(halt),
        Err(Failure::Unreachable(problem)) => Outcome::NotSent(*problem),
        // The firewall answers before ANAF sees anything.
        Err(Failure::Unclear(problem)) if problem.code == SHUT_OUT => Outcome::NotSent(*problem),
        Err(Failure::Unclear(problem)) => Outcome::Unknown(*problem),
    };
    // The report is evidence even if the lease has gone.
    remember(client.account, &outcome).await.ok();
    let again_at = Some(after(client.account.now(), FIRST_LOOK));
    ShipmentReport { outcomes: vec![(member.id, outcome)], progress: None, again_at }
}

async fn send(client: Client<'_>, id: InvoiceId, permit: Permit) -> Result<AnafAnswer<String>, Failure> {
    let ready = async {
        let (body, routing) = load(client.account, id).await?;
        let (path, mut query) = address(&routing);
        query.push(("cif", client.cif()));
        Ok((Call { method: Method::POST, path, query: form(&query), body }, login::tokens(client).await?))
    };
    let (call, tokens) = ready.await.map_err(Failure::Halted)?;
    client.send(&call, &tokens, permit.into_grant(), replies::upload).await
}

/// An invoice's frozen bytes.
pub async fn load(account: Account<'_>, id: InvoiceId) -> Result<(Bytes, Routing), Halt> {
    let bytes = account.documents.load(&[id]).await?.pop().ok_or(Halt::Interrupted)?;
    let read = offload(move || kwit_documents::routing(&bytes).map(|routing| (bytes, routing)));
    read.await?.map_err(|_| problems::unroutable())
}

fn address(routing: &Routing) -> (&'static str, Vec<(&'static str, &'static str)>) {
    let buyer = &routing.buyer;
    let standard = match routing.syntax {
        Syntax::UblInvoice => "UBL",
        Syntax::UblCreditNote => "CN",
        Syntax::Cii | Syntax::FacturX => "CII",
    };
    let mut query = vec![("standard", standard)];
    query.extend((!is_at_home(buyer) && cifs(buyer).is_empty()).then_some(("extern", "DA")));
    query.extend((routing.type_code == SELF_BILLED).then_some(("autofactura", "DA")));
    // A consumer gives a personal number of 13 digits, or 13 zeros in its place.
    let is_personal = |id: &str| id.len() == 13 && id.bytes().all(|byte| byte.is_ascii_digit());
    let is_consumer =
        buyer.vat_id.is_none() && buyer.legal_id.as_ref().is_none_or(|id| is_personal(&id.value));
    (if is_consumer { "uploadb2c" } else { "upload" }, query)
}

fn is_at_home(party: &RoutingParty) -> bool {
    party.country.as_deref().is_none_or(|country| country == "RO")
}

/// The party's Romanian tax ids, in digits.
pub fn cifs(party: &RoutingParty) -> Vec<String> {
    let ids = party.vat_id.iter().chain(party.legal_id.as_ref().map(|id| &id.value));
    ids.filter(|id| is_at_home(party) || id.to_ascii_uppercase().starts_with("RO"))
        .filter_map(|id| cif(id))
        .collect()
}

fn refusal(words: String) -> Outcome {
    let starts = |starts: &[&str]| starts.iter().any(|start| words.starts_with(start));
    if starts(&["Fisierul transmis nu este valid", "Marime fisier transmis"]) {
        Outcome::Rejected(problems::invalid("upload", words))
    } else if replies::denies_rights(&words) {
        Outcome::Refused(problems::no_rights(words))
    } else if starts(&["Valorile acceptate pentru", "CIF introdus=", "Daca parametrul"]) {
        Outcome::Refused(problems::bad_request(words))
    } else {
        Outcome::Unknown(problems::unlisted_answer(words))
    }
}

async fn remember(account: Account<'_>, outcome: &Outcome) -> Result<(), Halt> {
    let mut state = State::of(account)?;
    match outcome {
        Outcome::Unknown(_) => {
            let rest = state.unknowns.checked_sub(1).map(|more| UPLOAD_PAUSE.exact(more));
            state.rest_until = rest.map(|rest| after(account.now(), rest));
            (state.wary, state.unknowns) = (true, state.unknowns.saturating_add(1));
        }
        Outcome::NotSent(_) => state.wary = true,
        Outcome::Pending { .. } if state.unknowns > 0 => state.unknowns = 0,
        _ => return Ok(()),
    }
    state.save(account).await
}
