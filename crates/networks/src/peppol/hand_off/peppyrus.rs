//! Peppyrus, a hosted access point. It names each message itself, and moves it from its outbox to
//! `sent` or `failed`. So a message whose name was never heard is looked for by its bytes.

use async_trait::async_trait;
use base64::{Engine as _, engine::general_purpose::STANDARD};
use bytes::Bytes;
use kwit_core::{
    Proof, Sha256,
    connector::{Account, Halt, Member, Outcome, Permit, Shipment, ShipmentReport},
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{
    DOCUMENT_SCHEME, PROCESS_SCHEME,
    api::{Api, escape, json, quoting, receipt, shortened},
    is_overdue, not_found, problems,
};
use crate::{
    Transport,
    peppol::{
        addressed::AddressedInvoice,
        carrier::{Carrier, Ready, Via, accepted, document, report},
    },
    saved::{Unreadable, decode_or_new, encode},
    transport::{Reply, halted_outcome, is_html},
};

/// Each item holds a whole document.
const PAGE_SIZE: u32 = 10;
const MOST_PAGES: u32 = 50;

/// In the order in which a message moves, so that none slips by between two lists.
const ALL: &[&str] = &["OUTBOX", "SENT", "FAILED"];
const LIVE: &[&str] = &["OUTBOX", "SENT"];

pub struct Peppyrus {
    pub transport: Transport,
    pub url: String,
}

#[derive(Default, Serialize, Deserialize)]
struct Progress {
    sender: String,
    recipient: String,
    document_type: String,
    process: String,
    /// An earlier attempt may have left a failed message with the same bytes.
    again: bool,
    /// An earlier attempt's message that is under way or delivered, so nothing is sent.
    found: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Message {
    id: String,
    folder: Option<String>,
    file_content: Option<String>,
    #[serde(skip)]
    as_received: Bytes,
}

#[derive(Default, Deserialize)]
struct Page {
    items: Vec<Message>,
    meta: Option<Meta>,
}

impl Page {
    /// A 404 is an empty list, unless it is a proxy's page.
    fn read(reply: &Reply) -> Option<Self> {
        if reply.status() == 404 { (!is_html(reply)).then(Self::default) } else { json(reply) }
    }
}

#[derive(Deserialize)]
struct Meta {
    pages: u32,
}

#[async_trait]
impl Carrier for Peppyrus {
    async fn prepare(
        &self,
        account: Account<'_>,
        member: &Member,
        addressed: &AddressedInvoice,
    ) -> Result<Ready, Halt> {
        // An outage that is met here leaves no outcome in doubt.
        self.test(account).await?;
        let mut progress = Progress {
            sender: addressed.sender.clone(),
            recipient: addressed.receiver.clone(),
            document_type: format!("{DOCUMENT_SCHEME}::{}", addressed.document_type),
            process: format!("{PROCESS_SCHEME}::{}", addressed.process),
            again: member.last_session().is_some() || member.restored,
            found: None,
        };
        let api = self.api(account)?;
        // A person who said "not filed" may have looked too early.
        if progress.again {
            progress.found = search(&api, &progress, member, LIVE).await.map_err(|halt| match halt {
                // The access point has just answered, and other invoices need no list.
                Halt::Unavailable(problem) => Halt::later(*problem),
                halt => halt,
            })?;
        }
        Ok(Ready {
            id: member.id.to_string(),
            progress: encode(&progress),
            meter: api.hand_over_meter(),
            seat: None,
        })
    }

    async fn dispatch(
        &self,
        account: Account<'_>,
        shipment: &Shipment,
        member: &Member,
        permit: Permit,
    ) -> ShipmentReport {
        let Ok(progress) = decode_or_new::<Progress>(&shipment.progress) else {
            return Unreadable.report(shipment);
        };
        if progress.found.is_some() {
            return report(member, Outcome::Pending { reference: progress.found });
        }
        let (Ok(api), Ok(document)) = (self.api(account), document(account, member).await) else {
            return report(member, halted_outcome(Halt::Interrupted));
        };
        let body = json!({
            "sender": progress.sender,
            "recipient": progress.recipient,
            "processType": progress.process,
            "documentType": progress.document_type,
            "fileName": format!("{}.xml", member.id),
            "fileContent": STANDARD.encode(document),
        });
        let read = |reply: &Reply| match reply.status().as_u16() {
            200..=202 => json::<Message>(reply).map(|taken| Outcome::Pending { reference: Some(taken.id) }),
            404 => Some(Outcome::Refused(quoting(problems::not_registered(), reply))),
            422 => Some(Outcome::Refused(quoting(problems::refused(), reply))),
            _ => None,
        };
        let body = ("application/json", body.to_string().into());
        let answer = api.hand_over("peppyrus.send", permit, "/message", body, read).await;
        report(member, answer.unwrap_or_else(|other| *other))
    }

    async fn follow(
        &self,
        account: Account<'_>,
        shipment: &Shipment,
        member: &Member,
    ) -> Result<ShipmentReport, Halt> {
        let Ok(progress) = decode_or_new::<Progress>(&shipment.progress) else {
            return Ok(Unreadable.report(shipment));
        };
        let api = self.api(account)?;
        let id = match &member.reference {
            Some(id) => Some(id.clone()),
            None if progress.again && !is_overdue(account, shipment) => {
                search(&api, &progress, member, LIVE).await?
            }
            None => search(&api, &progress, member, ALL).await?,
        };
        let message = match id {
            Some(id) => fetch(&api, &id).await?,
            None => None,
        };
        let Some(Message { id, folder, as_received, .. }) = message else {
            let clue = member.reference.as_ref().map_or("its number".to_owned(), |id| format!("the id {id}"));
            return Ok(report(member, not_found(account, shipment, problems::never_found(&clue))));
        };
        let folder = folder.unwrap_or_default().to_ascii_lowercase();
        let outcome = match folder.as_str() {
            "sent" => accepted(&id, account.now(), Proof::AccessPoint, receipt(as_received), None),
            "failed" => failure(&api, &id).await?,
            "outbox" => Outcome::Pending { reference: Some(id) },
            _ => Outcome::Unknown(problems::strange_status().quoting(folder, "")),
        };
        Ok(report(member, outcome))
    }

    async fn test(&self, account: Account<'_>) -> Result<(), Halt> {
        let read = |reply: &Reply| json::<Value>(reply).filter(|_| reply.status().is_success()).map(drop);
        self.api(account)?.get("peppyrus.organization", "/organization/info", read).await
    }
}

impl Peppyrus {
    pub(super) fn api<'a>(&'a self, account: Account<'a>) -> Result<Api<'a>, Halt> {
        Api::new(&self.transport, account, Via::Peppyrus, &self.url, "x-api-key")
    }
}

async fn fetch(api: &Api<'_>, id: &str) -> Result<Option<Message>, Halt> {
    let read = |reply: &Reply| match reply.status().as_u16() {
        200 => {
            let found = json::<Message>(reply).filter(|it| it.id == id)?;
            Some(Some(Message { as_received: reply.body().clone(), ..found }))
        }
        404 => Some(None),
        _ => None,
    };
    api.get("peppyrus.message", &format!("/message/{}", escape(id)), read).await
}

/// The id of a message to this buyer with exactly the invoice's bytes.
async fn search(
    api: &Api<'_>,
    progress: &Progress,
    member: &Member,
    folders: &[&str],
) -> Result<Option<String>, Halt> {
    let parties = format!("sender={}&receiver={}", escape(&progress.sender), escape(&progress.recipient));
    let is_ours = |message: &Message| {
        let content = message.file_content.as_ref().and_then(|text| STANDARD.decode(text).ok());
        content.is_some_and(|bytes| Sha256::of(&bytes) == member.sha256)
    };
    for folder in folders {
        let mut pages = vec![1];
        while let Some(number) = pages.pop() {
            // An empty `confirmed` lists a message whether or not somebody has marked it as seen.
            let path = format!(
                "/message/list?folder={folder}&{parties}&confirmed=&perPage={PAGE_SIZE}&page={number}"
            );
            let page = api.get("peppyrus.list", &path, Page::read).await?;
            if let Some(ours) = page.items.into_iter().find(is_ours) {
                return Ok(Some(ours.id));
            }
            if let (1, Some(meta)) = (number, page.meta) {
                pages = from_both_ends(meta.pages).rev().collect();
            }
        }
    }
    Ok(None)
}

/// The pages after the first. It is not known at which end of a list the newest messages are.
fn from_both_ends(pages: u32) -> impl DoubleEndedIterator<Item = u32> {
    (1..pages.min(MOST_PAGES)).map(move |turn| if turn % 2 == 1 { pages - turn / 2 } else { 1 + turn / 2 })
}

/// A message that broke a rule never left. Any other may have arrived, with its receipt lost.
async fn failure(api: &Api<'_>, id: &str) -> Result<Outcome, Halt> {
    let read = |reply: &Reply| match reply.status().as_u16() {
        200 => json::<Value>(reply),
        404 => Some(Value::Null),
        _ => None,
    };
    let told = api.get("peppyrus.report", &format!("/message/{}/report", escape(id)), read).await?;
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
    let rules = told["validationRules"].as_array().into_iter().flatten();
    let fatal: Vec<_> = rules.filter(|rule| text(&rule["type"]).eq_ignore_ascii_case("fatal")).collect();
    Ok(match fatal.first() {
        Some(first) => {
            let words: Vec<_> = fatal.iter().map(|rule| text(&rule["message"])).collect();
            let rule = first["id"].as_str().unwrap_or("failed");
            Outcome::Rejected(problems::invalid().quoting(rule, shortened(&words.join("\n"))))
        }
        None => {
            let words =
                told.get("transmissionRules").filter(|it| !it.is_null()).map(text).unwrap_or_default();
            Outcome::Unsettleable(problems::gave_up(id).quoting("failed", shortened(&words)))
        }
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_long_list_is_read_from_both_ends_and_no_page_twice() {
        assert_eq!(from_both_ends(0).chain(from_both_ends(1)).count(), 0);
        assert_eq!(from_both_ends(5).collect::<Vec<_>>(), [5, 2, 4, 3]);
        assert_eq!(from_both_ends(4).collect::<Vec<_>>(), [4, 2, 3]);
        assert_eq!(from_both_ends(u32::MAX).count() as u32, MOST_PAGES - 1);
    }
}
