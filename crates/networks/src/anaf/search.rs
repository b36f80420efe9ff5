//! Looking for an upload whose answer was lost.
//!
//! The lists show neither number nor hash, so each entry that no attempt claims is downloaded and
//! compared. They lag, and leave out what is still being processed, so finding nothing proves nothing.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    connector::{Acceptance, Halt, Member, Outcome, Shipment, ShipmentReport},
    waits::{after, before, between, jittered},
};
use serde::{Deserialize, Serialize};

use super::{
    api::Client,
    archive::{Archive, Content, Errors},
    problems,
    replies::{Entry, Status, withholds},
    state::{DAY, KEPT, State},
    upload,
    verdict::{filed, original_time},
    zone,
};
use crate::offload::offload;

/// How long Kwit looks before it asks a person. Entries are reported to lag by up to 15 minutes.
pub const PATIENCE: Duration = Duration::from_secs(2 * 3600);

/// The paged list fails if it ends in ANAF's future, so it ends this long ago; the second figure
/// is for a clock that is badly off. It starts as long before the upload.
const MARGINS: [Duration; 2] = [Duration::from_secs(60), Duration::from_secs(600)];

/// Until then the simple list is asked, which needs no margin.
const YOUNG: Duration = Duration::from_secs(120);

const SHORTEST_WAIT: Duration = Duration::from_secs(1);
const LONGEST_WAIT: Duration = Duration::from_secs(600);

/// Then the account's other work has its turn.
const FILES_A_LOOK: u32 = 25;

/// Of a stranger's reasons, which are kept for the person who may have to decide.
const WORDS_KEPT: usize = 300;

/// What an upload's file holds.
#[derive(Clone, Serialize, Deserialize)]
pub enum Seen {
    Invoice { content: Content, download: String },
    Errors(Errors),
}

struct Search<'a> {
    client: Client<'a>,
    state: State,
    ours: Content,
    dispatched_at: Timestamp,
    files_left: u32,
    /// Why some entry could not be looked into this time.
    hindrance: Option<Halt>,
    /// ANAF will not hand over some entry's file.
    withheld: bool,
    /// Uploads that failed and that no attempt claims. Any of them may be ours.
    failures: Vec<String>,
}

pub async fn look(client: Client<'_>, shipment: &Shipment, member: &Member) -> Result<ShipmentReport, Halt> {
    let (account, id, dispatched_at) = (client.account, member.id, shipment.dispatched_at);
    let report =
        |outcome, again_at| Ok(ShipmentReport { outcomes: vec![(id, outcome)], progress: None, again_at });
    let age = between(dispatched_at, account.now());
    if age > KEPT - DAY {
        return report(Outcome::Unsettleable(problems::not_found(&[])), None);
    }
    let (mut entries, listed_until) = list(client, dispatched_at).await?;
    let (bytes, routing) = upload::load(account, id).await?;
    let buyers = upload::cifs(&routing.buyer);
    // What ANAF shows for a consumer or a foreigner is not known, so only a firm's CIF narrows.
    let is_firm = !buyers.is_empty() && buyers.iter().all(|cif| cif.len() < 13 && !cif.starts_with('0'));
    entries
        .retain(|entry| !is_firm || entry.buyer().is_none_or(|buyer| buyers.iter().any(|cif| cif == buyer)));
    let mut unclaimed =
        account.journal.unclaimed(id, entries.iter().map(|entry| entry.index.clone()).collect()).await?;
    unclaimed.sort();
    entries.retain(|entry| unclaimed.binary_search(&entry.index).is_ok());

    let mut search = Search {
        client,
        state: State::of(account)?,
        ours: offload(move || Content::of(&bytes)).await?,
        dispatched_at,
        files_left: FILES_A_LOOK,
        hindrance: None,
        withheld: false,
        failures: Vec::new(),
    };
    let found = search.among(&entries).await;
    if search.files_left < FILES_A_LOOK {
        search.state.save(account).await?;
    }
    if let Some(acceptance) = found {
        return report(Outcome::Accepted(Box::new(acceptance)), None);
    }
    if let Some(halt) = search.hindrance {
        return Err(halt);
    }

    let resend_after = client.settings.resend_after.filter(|_| !member.maybe_filed && !search.withheld);
    let give_up_at = after(dispatched_at, resend_after.unwrap_or(PATIENCE));
    if listed_until < give_up_at {
        let wait = jittered((age / 2).clamp(SHORTEST_WAIT, LONGEST_WAIT), account.random.fraction());
        return report(Outcome::Unknown(problems::searching()), Some(after(account.now(), wait)));
    }
    if resend_after.is_none() {
        return report(Outcome::Unsettleable(problems::not_found(&search.failures)), None);
    }
    report(Outcome::Doubtful(problems::resending()), None)
}

/// Sent invoices and then failures since the upload, and the instant up to which they reach.
async fn list(client: Client<'_>, dispatched_at: Timestamp) -> Result<(Vec<Entry>, Timestamp), Halt> {
    let (now, start) = (client.account.now(), before(dispatched_at, MARGINS[1]));
    if between(dispatched_at, now) < YOUNG {
        match client.recent_messages("T").await {
            Ok(Ok(mut page)) => {
                let since = zone().to_datetime(start).strftime("%Y%m%d%H%M").to_string();
                page.entries.retain(|entry| entry.created >= since);
                return Ok((page.entries, now));
            }
            // It allows few calls a day, and lists at most 500. The paged list does without it.
            Ok(Err(_)) | Err(Halt::WaitUntil(_) | Halt::Throttled(_)) => {
                return Ok((Vec::new(), dispatched_at));
            }
            Err(halt) => return Err(halt),
        }
    }
    let mut refusal = String::new();
    for end in MARGINS.map(|margin| before(now, margin)) {
        match pages(client, [start, end]).await? {
            Ok(entries) => return Ok((entries, end)),
            Err(words) if words.starts_with("endTime") => refusal = words,
            Err(words) => return Err(problems::query_failed(words)),
        }
    }
    Err(problems::query_failed(refusal))
}

async fn pages(client: Client<'_>, span: [Timestamp; 2]) -> Result<Result<Vec<Entry>, String>, Halt> {
    let mut entries = Vec::new();
    for filter in ["T", "E"] {
        for number in 1.. {
            let page = match client.messages(filter, span, number).await? {
                Ok(page) => page,
                Err(words) => return Ok(Err(words)),
            };
            let is_last = number >= page.pages || page.entries.is_empty();
            entries.extend(page.entries);
            if is_last {
                break;
            }
        }
    }
    Ok(Ok(entries))
}

impl Search<'_> {
    async fn among(&mut self, entries: &[Entry]) -> Option<Acceptance> {
        for entry in entries {
            match self.examine(entry).await {
                Ok(None) => {}
                Ok(found) => return found,
                Err(halt @ (Halt::Credential { .. } | Halt::Interrupted)) => {
                    self.hindrance = Some(halt);
                    break;
                }
                // One file that cannot be had now must not hide ours behind it.
                Err(halt) => {
                    self.hindrance.get_or_insert(halt);
                }
            }
        }
        None
    }

    async fn examine(&mut self, entry: &Entry) -> Result<Option<Acceptance>, Halt> {
        let errors = match self.read(&entry.index, Some(&entry.download)).await? {
            Some(Seen::Invoice { content, download }) if content == self.ours => {
                let reference = Some(entry.index.clone());
                return Ok(Some(Acceptance {
                    reference,
                    ..filed(&entry.index, download, self.dispatched_at)
                }));
            }
            Some(Seen::Errors(errors)) => errors,
            _ => return Ok(None),
        };
        // Whoever sent this copy, the invoice is filed if the original is the same as ours.
        if let Some(original) = errors.original()
            && let Some(Seen::Invoice { content, download }) = self.read(original, None).await?
            && content == self.ours
        {
            return Ok(Some(filed(original, download, original_time(&errors, self.dispatched_at))));
        }
        self.failures.push(format!("{}: {}", entry.index, errors.words));
        Ok(None)
    }

    /// `None` if the upload has no file, or ANAF withholds it.
    async fn read(&mut self, index: &str, download: Option<&str>) -> Result<Option<Seen>, Halt> {
        let now = self.client.account.now();
        if let Some((_, seen)) = self.state.seen.get(index) {
            return Ok(Some(seen.clone()));
        }
        self.files_left = self.files_left.checked_sub(1).ok_or(Halt::WaitUntil(after(now, SHORTEST_WAIT)))?;
        let download = match download {
            Some(download) => download.to_owned(),
            None => match self.client.status(index).await? {
                Ok(Status::Filed { download } | Status::Failed { download }) => download,
                Ok(Status::Processing | Status::NotTakenIn) => return Ok(None),
                Err(words) => return self.refused(words),
            },
        };
        let seen = match self.client.download(&download).await? {
            Ok(Archive::Invoice { content, .. }) => Seen::Invoice { content, download },
            Ok(Archive::Errors(errors)) => {
                Seen::Errors(Errors { words: errors.words.chars().take(WORDS_KEPT).collect() })
            }
            Err(words) => return self.refused(words),
        };
        self.state.seen.insert(index.to_owned(), (now, seen.clone()));
        Ok(Some(seen))
    }

    fn refused(&mut self, words: String) -> Result<Option<Seen>, Halt> {
        if !withholds(&words) {
            return Err(problems::query_failed(words));
        }
        // It is not remembered, since rights may be granted, and so must not use up the look.
        (self.withheld, self.files_left) = (true, self.files_left + 1);
        Ok(None)
    }
}
