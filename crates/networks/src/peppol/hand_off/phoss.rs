//! phoss AP. The caller names each message, and can ask for it by that name.
//!
//! It sends whatever it is given, also under a name that it has seen, and from then on reports
//! that name as unknown. So Kwit asks before every submission, and never reuses a name that is taken.

use std::time::Duration;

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
    stage::{self, Stage},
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
/// It answers a submission after its lookup and its AS4 send, for which the buyer's side has two minutes.
const SUBMIT_TIMEOUT: Duration = Duration::from_secs(300);

pub struct Phoss {
    pub transport: Transport,
    pub url: Option<String>,
    /// The one that Kwit's environment calls for.
    pub stage: Stage,
    /// It answers a submission only once the buyer's access point has.
    pub buyers: Seats,
}

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    /// `None` if the access point has the message already.
    submit_to: Option<String>,
    /// The submission was turned down before it became a transaction.
    refusal: Option<Problem>,
    /// Its first try ended at the lookup, with these words.
    #[serde(default)]
    lookup_error: Option<String>,
    /// Its first try was in the other stage.
    #[serde(default)]
    is_misplaced: bool,
    /// Nothing had shown the stage when it went, and no answer has come that could.
    #[serde(default)]
    is_stage_unknown: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct SendingReport {
    sbdh_instance_identifier: String,
    overall_success: bool,
    sml_dns_zone: Option<String>,
    lookup_error: Option<String>,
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
        let api = self.api(&self.transport, account)?;
        self.buyers.check(account, &addressed.receiver)?;
        let known = Session::last_id(member, Via::Phoss).map_or_else(|| member.id.to_string(), str::to_owned);
        let (id, is_there) = match ask(&api, &known).await? {
            None => (known, false),
            Some(it)
                if it.status == "permanently_failed"
                    || (it.status == "sent" && stage::went_into_test(account, &known).await?) =>
            {
                (Id::new(account.now(), account.random).to_string(), false)
            }
            Some(_) => (known, true),
        };
        self.stage.check(&self.transport, account, self.url()?).await?;
        let progress = Progress {
            submit_to: (!is_there).then(|| submit_path(addressed, &id)),
            is_stage_unknown: self.stage.is_unproven(account, self.url()?).await?,
            ..Progress::default()
        };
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
        let transport = self.transport.waiting_at_least(SUBMIT_TIMEOUT);
        let (Ok(api), Ok(document)) = (self.api(&transport, account), document(account, member).await) else {
            return report(member, halted_outcome(Halt::Interrupted));
        };
        let mut proves_stage = false;
        let read = |reply: &Reply| {
            let told = json::<SendingReport>(reply).filter(|it| it.sbdh_instance_identifier == id);
            let is_early = json::<String>(reply).is_some();
            let stage = told.as_ref().and_then(|it| Stage::of_zone(it.sml_dns_zone.as_deref()?));
            progress.is_misplaced = stage.is_some_and(|it| it != self.stage);
            proves_stage = progress.is_stage_unknown && stage == Some(self.stage);
            progress.is_stage_unknown &= told.is_none();
            Some(match (reply.status().as_u16(), told) {
                (200, Some(told)) if told.overall_success => {
                    self.sent(id, account.now(), reply.body().clone(), &progress, 1)
                }
                // It tries again by itself, and may even have delivered.
                (422, Some(told)) => {
                    progress.lookup_error = told.lookup_error;
                    pending()
                }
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
        if let (true, Ok(url)) = (progress.is_misplaced, self.url()) {
            // The answer is evidence even if this fails.
            self.stage.note_wrong(account, url, id).await.ok();
        } else if let (true, Ok(url)) = (proves_stage, self.url()) {
            self.stage.note_right(account, url).await.ok();
        }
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
        let outcome = match (ask(&self.api(&self.transport, account)?, id).await?, &progress.refusal) {
            (Some(it), _) if it.status == "sent" && progress.is_stage_unknown => {
                // A person who finds that it never arrived must be able to send it under a new name.
                stage::note_in_test(account, id).await?;
                Outcome::Unsettleable(problems::stage_unknown())
            }
            (Some(transaction), _) => self.outcome(&transaction, &progress, account.now()),
            // The request was answered, so it cannot still be on its way.
            (None, Some(refusal)) => Outcome::Refused(refusal.clone()),
            (None, None) => not_found(account, shipment, problems::never_found(&format!("the id {id}"))),
        };
        Ok(report(member, outcome))
    }

    async fn test(&self, account: Account<'_>) -> Result<(), Halt> {
        let unused = Id::new(account.now(), account.random).to_string();
        ask(&self.api(&self.transport, account)?, &unused).await?;
        self.stage.check(&self.transport, account, self.url()?).await
    }
}

impl Phoss {
    fn url(&self) -> Result<&str, Halt> {
        self.url.as_deref().ok_or_else(|| halt(problems::phoss_not_set()))
    }

    pub(super) fn api<'a>(&'a self, transport: &'a Transport, account: Account<'a>) -> Result<Api<'a>, Halt> {
        Api::new(transport, account, Via::Phoss, self.url()?, "x-token")
    }

    fn sent(&self, id: &str, at: Timestamp, proof: Bytes, progress: &Progress, tries: u32) -> Outcome {
        let remark = match (progress.is_misplaced, self.stage) {
            (true, Stage::Production) if tries == 1 => return Outcome::Refused(problems::sent_into_test()),
            // Its stage may have been mended between two tries.
            (true, Stage::Production) => return Outcome::Unsettleable(problems::wrong_stage(self.stage)),
            (true, Stage::Test) => Some(problems::sent_into_live()),
            (false, _) => (tries > 1).then(|| problems::repeated(tries)),
        };
        accepted(id, at, Proof::AccessPoint, receipt(proof), remark)
    }

    fn outcome(&self, transaction: &Transaction, progress: &Progress, now: Timestamp) -> Outcome {
        let Transaction { id, status, attempt_count, error_details, .. } = transaction;
        let details = error_details.as_deref().unwrap_or_default();
        let told = |problem: Problem| problem.quoting(status, shortened(details));
        let is_at_lookup = details.contains("is not registered in the Peppol")
            || progress
                .lookup_error
                .as_ref()
                .is_some_and(|first| *attempt_count == Some(1) || first == details);
        match status.as_str() {
            "sent" if transaction.mls_status.as_deref() == Some("received_re") => {
                Outcome::Rejected(problems::rejected_by_receiver().quoting("received_re", shortened(details)))
            }
            "sent" => {
                let at = transaction.completed_at.as_ref().and_then(|text| text.parse().ok()).unwrap_or(now);
                self.sent(id, at, transaction.as_received.clone(), progress, attempt_count.unwrap_or(1))
            }
            "rejected" => Outcome::Rejected(told(problems::invalid())),
            // Only a first try that ended at the lookup is known to have sent nothing.
            "permanently_failed" if *attempt_count == Some(1) && is_at_lookup => {
                Outcome::Refused(told(problems::not_registered()))
            }
            "permanently_failed" => Outcome::Unsettleable(told(problems::gave_up(id))),
            "failed" => {
                let cause = if is_at_lookup { problems::lookup_failing() } else { problems::still_trying() };
                Outcome::Delayed { reference: id.clone(), cause: told(cause) }
            }
            "pending" | "sending" => Outcome::Pending { reference: Some(id.clone()) },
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
