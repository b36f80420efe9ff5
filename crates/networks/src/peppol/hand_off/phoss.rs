//! phoss AP. The caller names each message, and can ask for it by that name.
//!
//! It sends whatever it is given, also under a name that it has seen, and from then on reports
//! that name as unknown. So Kwit asks before every submission, and never reuses a name that is taken.

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{
    Id, Problem, Proof,
    connector::{Account, Halt, Member, Outcome, Permit, Shipment, ShipmentReport},
};
use serde::{Deserialize, Serialize};

use super::{
    DOCUMENT_SCHEME, PROCESS_SCHEME,
    api::{Api, escape, json, quoting, receipt, shortened},
    not_found, problems,
};
use crate::{
    Transport,
    peppol::{
        addressed::AddressedInvoice,
        carrier::{Carrier, Ready, Session, Via, accepted, document, report},
        problems::halt,
        seats::Seats,
    },
    saved::{Unreadable, decode_or_new, encode},
    transport::{Reply, halted_outcome},
};

const PARTICIPANT_SCHEME: &str = "iso6523-actorid-upis";

pub struct Phoss {
    pub transport: Transport,
    pub url: Option<String>,
    /// It answers a submission only once the buyer's access point has.
    pub buyers: Seats,
}

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    /// `None` if the access point has the message already.
    submit_to: Option<String>,
    /// The submission was turned down before it became a transaction.
    refusal: Option<Problem>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SendingReport {
    sbdh_instance_identifier: String,
    overall_success: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Transaction {
    #[serde(rename = "sbdhInstanceID")]
    id: String,
    status: String,
    attempt_count: Option<u32>,
    #[serde(rename = "completedDT")]
    completed_at: Option<String>,
    error_details: Option<String>,
    mls_status: Option<String>,
    #[serde(skip)]
    as_received: Bytes,
}

#[async_trait]
impl Carrier for Phoss {
    async fn prepare(
        &self,
        account: Account<'_>,
        member: &Member,
        addressed: &AddressedInvoice,
    ) -> Result<Ready, Halt> {
        let api = self.api(account)?;
        self.buyers.check(account, &addressed.receiver)?;
        let known = Session::last_id(member, Via::Phoss).map_or_else(|| member.id.to_string(), str::to_owned);
        let (id, is_there) = match ask(&api, &known).await? {
            None => (known, false),
            Some(it) if it.status == "permanently_failed" => {
                (Id::new(account.now(), account.random).to_string(), false)
            }
            Some(_) => (known, true),
        };
        let progress =
            Progress { submit_to: (!is_there).then(|| submit_path(addressed, &id)), refusal: None };
        let seat = Some(self.buyers.take(account, &addressed.receiver).await?);
        Ok(Ready { id, progress: encode(&progress), meter: api.hand_over_meter(), seat })
    }

    async fn dispatch(
        &self,
        account: Account<'_>,
        shipment: &Shipment,
        member: &Member,
        permit: Permit,
    ) -> ShipmentReport {
        let Ok(mut progress) = decode_or_new::<Progress>(&shipment.progress) else {
            return Unreadable.report(shipment);
        };
        let id = Session::id_of(shipment);
        let pending = || Outcome::Pending { reference: Some(id.to_owned()) };
        let Some(path) = progress.submit_to.take() else { return report(member, pending()) };
        let (Ok(api), Ok(document)) = (self.api(account), document(account, member).await) else {
            return report(member, halted_outcome(Halt::Interrupted));
        };
        let read = |reply: &Reply| {
            let told = json::<SendingReport>(reply).filter(|it| it.sbdh_instance_identifier == id);
            let is_early = json::<String>(reply).is_some();
            Some(match (reply.status().as_u16(), told) {
                (200, Some(told)) if told.overall_success => {
                    accepted(id, account.now(), Proof::AccessPoint, receipt(reply.body().clone()))
                }
                // It tries again by itself, and may even have delivered.
                (422, Some(_)) => pending(),
                (422, None) if is_early => {
                    progress.refusal = Some(quoting(problems::refused(), reply));
                    Outcome::Unknown(quoting(problems::not_found_yet(), reply))
                }
                (400, None) if is_early => Outcome::Refused(quoting(problems::refused(), reply)),
                (404, None) if reply.body().is_empty() => Outcome::Refused(problems::sending_disabled()),
                _ => return None,
            })
        };
        let answer = api.hand_over("phoss.submit", permit, &path, ("application/xml", document), read).await;
        ShipmentReport {
            progress: Some(encode(&progress)),
            ..report(member, answer.unwrap_or_else(|other| *other))
        }
    }

    async fn follow(
        &self,
        account: Account<'_>,
        shipment: &Shipment,
        member: &Member,
    ) -> Result<ShipmentReport, Halt> {
        let id = Session::id_of(shipment);
        let Ok(progress) = decode_or_new::<Progress>(&shipment.progress) else {
            return Ok(Unreadable.report(shipment));
        };
        let outcome = match (ask(&self.api(account)?, id).await?, progress.refusal) {
            (Some(transaction), _) => transaction.outcome(account.now()),
            // The request was answered, so it cannot still be on its way.
            (None, Some(refusal)) => Outcome::Refused(refusal),
            (None, None) => not_found(account, shipment, problems::never_found(&format!("the id {id}"))),
        };
        Ok(report(member, outcome))
    }

    async fn test(&self, account: Account<'_>) -> Result<(), Halt> {
        ask(&self.api(account)?, &Id::new(account.now(), account.random).to_string()).await.map(drop)
    }
}

impl Phoss {
    fn api<'a>(&'a self, account: Account<'a>) -> Result<Api<'a>, Halt> {
        let url = self.url.as_deref().ok_or_else(|| halt(problems::phoss_not_set()))?;
        Api::new(&self.transport, account, Via::Phoss, url, "x-token")
    }
}

impl Transaction {
    fn outcome(self, now: Timestamp) -> Outcome {
        let details = self.error_details.as_deref().unwrap_or_default();
        let told = |problem: Problem| problem.quoting(&self.status, shortened(details));
        match self.status.as_str() {
            "sent" if self.mls_status.as_deref() == Some("received_re") => {
                Outcome::Rejected(problems::rejected_by_receiver().quoting("received_re", shortened(details)))
            }
            "sent" => {
                let at = self.completed_at.and_then(|text| text.parse().ok()).unwrap_or(now);
                accepted(&self.id, at, Proof::AccessPoint, receipt(self.as_received))
            }
            "rejected" => Outcome::Rejected(told(problems::invalid())),
            // Only a first try that ended at the lookup is known to have sent nothing.
            "permanently_failed"
                if self.attempt_count == Some(1) && details.contains("is not registered in the Peppol") =>
            {
                Outcome::Refused(told(problems::not_registered()))
            }
            "permanently_failed" => Outcome::Unsettleable(told(problems::gave_up(&self.id))),
            "pending" | "sending" | "failed" => Outcome::Pending { reference: Some(self.id) },
            _ => Outcome::Unknown(told(problems::strange_status())),
        }
    }
}

async fn ask(api: &Api<'_>, id: &str) -> Result<Option<Transaction>, Halt> {
    let read = |reply: &Reply| match reply.status().as_u16() {
        200 => {
            let found = json::<Transaction>(reply).filter(|it| it.id == id)?;
            Some(Some(Transaction { as_received: reply.body().clone(), ..found }))
        }
        // A 404 with a body is a proxy's, or that of a wrong address.
        404 if reply.body().is_empty() => Some(None),
        _ => None,
    };
    api.get("phoss.status", &format!("/api/outbound/status/{}?includeArchive=true", escape(id)), read).await
}

fn submit_path(addressed: &AddressedInvoice, id: &str) -> String {
    let segments = [
        format!("{PARTICIPANT_SCHEME}::{}", addressed.sender),
        format!("{PARTICIPANT_SCHEME}::{}", addressed.receiver),
        format!("{DOCUMENT_SCHEME}::{}", addressed.document_type),
        format!("{PROCESS_SCHEME}::{}", addressed.process),
        addressed.country.clone(),
    ];
    format!("/api/outbound/submit/{}?sbdhInstanceID={}", segments.map(|it| escape(&it)).join("/"), escape(id))
}
