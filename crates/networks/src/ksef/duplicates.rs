//! Settles status 440: the number is taken, perhaps by these very bytes.
//!
//! The answer must come from a record that bears the original's KSeF number itself. The session
//! that KSeF names is only a hint, and has been known to be the copy's own.

use std::{
    collections::{BTreeMap, BTreeSet},
    time::Duration,
};

use jiff::{Timestamp, civil::Date};
use kwit_core::{
    Problem, Sha256,
    connector::{Acceptance, Halt, Member, Outcome, Shipment, ShipmentReport},
    waits::{self, after, between},
};
use serde::{Deserialize, Serialize};

use super::{
    api::{CallError, Client, code, replies::Row},
    filings, problems, verdict,
};

/// From this many duplicates of one session, its list is cheaper than their receipts.
const WORTH_A_LIST: usize = 10;
/// How long a missing record is put down to delay.
const GRACE: Duration = Duration::from_secs(600);
/// Downloads are scarce: 64 an hour.
const SHORTEST_WAIT: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub struct Duplicate {
    pub sha256: Sha256,
    reference: String,
    original: String,
    named_session: Option<String>,
    words: String,
    /// When KSeF took the copy in, which is after it accepted the original.
    copied_at: Timestamp,
    seen_at: Timestamp,
    /// Whether the named session's list has been searched.
    listed: bool,
}

enum Original {
    Found(Sha256, Box<Acceptance>),
    NotYet,
    Withheld,
}

impl Duplicate {
    /// `None` if KSeF does not say which invoice holds the number.
    pub fn of(row: &Row, sha256: Sha256, now: Timestamp) -> Option<Self> {
        Some(Self {
            sha256,
            reference: row.reference_number.clone(),
            original: row.status.extension("originalKsefNumber")?,
            named_session: row.status.extension("originalSessionReferenceNumber"),
            words: row.status.words(),
            copied_at: row.invoicing_date.unwrap_or(now),
            seen_at: now,
            listed: false,
        })
    }

    fn quote(&self, problem: Problem) -> Problem {
        problem.quoting(440, &self.words)
    }

    fn outcome(&self, original: Original, now: Timestamp) -> Outcome {
        match original {
            Original::Found(sha256, mut acceptance) if sha256 == self.sha256 => {
                acceptance.reference = Some(self.reference.clone());
                Outcome::Accepted(acceptance)
            }
            Original::Found(..) => Outcome::NumberClash(self.quote(problems::number_clash(&self.original))),
            Original::Withheld if between(self.seen_at, now) >= GRACE => {
                Outcome::Unsettleable(self.quote(problems::duplicate_unverified(Some(&self.original))))
            }
            Original::NotYet | Original::Withheld => {
                Outcome::Unknown(self.quote(problems::duplicate_unchecked(&self.original)))
            }
        }
    }

    /// A document carries no time of acceptance, but its number holds the day.
    fn latest_acceptance(&self) -> Timestamp {
        let day = self.original.split('-').nth(1).and_then(|day| Date::strptime("%Y%m%d", day).ok());
        day.and_then(filings::end_of_day).map_or(self.copied_at, |end| end.min(self.copied_at))
    }
}

/// The sessions that `members` were last tried in. After a status 500, the original is in one of
/// them, whichever session KSeF names. Each costs a call for each duplicate, so only two are kept.
pub fn earlier_sessions(members: &[Member]) -> Vec<String> {
    let sessions: BTreeSet<_> = members.iter().filter_map(Member::last_session).collect();
    sessions.into_iter().rev().take(2).map(str::to_owned).collect()
}

/// Adds an outcome to `report` for each of `open`, and leaves there those that are still open.
pub async fn settle(
    client: &mut Client<'_>,
    shipment: &Shipment,
    earlier: &[String],
    open: &mut Vec<Duplicate>,
    report: &mut ShipmentReport,
) -> Result<(), Halt> {
    let members: BTreeMap<_, _> = shipment.unsettled().map(|member| (member.sha256, member)).collect();
    open.retain(|duplicate| members.contains_key(&duplicate.sha256));
    let mut listed = BTreeMap::new();
    let mut halt = search_lists(client, open, &mut listed).await.err();

    let (mut unasked, mut asked) = (Vec::new(), Vec::new());
    for duplicate in std::mem::take(open) {
        let Some(member) = members.get(&duplicate.sha256) else { continue };
        let was_halted = halt.is_some();
        let original = match listed.remove(&duplicate.original) {
            Some(original) => original,
            None if was_halted => Original::NotYet,
            None => look_up(client, &duplicate, earlier).await.unwrap_or_else(|stopped| {
                halt = Some(stopped);
                Original::NotYet
            }),
        };
        let outcome = duplicate.outcome(original, client.now());
        if matches!(outcome, Outcome::Unsettleable(_)) {
            // The person is told to grant a permission, and only a new login will carry it.
            client.state.tokens = None;
        }
        if matches!(outcome, Outcome::Unknown(_)) {
            if was_halted { &mut unasked } else { &mut asked }.push(duplicate);
        }
        report.outcomes.push((member.id, outcome));
    }
    // Those that got no turn go first next time.
    open.extend(unasked.into_iter().chain(asked));

    let now = client.now();
    if let Some(newest) = open.iter().map(|duplicate| duplicate.seen_at).max() {
        let wait = waits::poll(between(newest, now) * 2, client.account.random.fraction());
        report.again_at = Some(match halt {
            Some(Halt::Interrupted) => return Err(Halt::Interrupted),
            Some(Halt::WaitUntil(at) | Halt::Throttled(at)) => at,
            _ => after(now, wait.max(SHORTEST_WAIT)),
        });
    }
    Ok(())
}

/// A whole batch sent again, as after a restored backup, is settled by a few pages.
async fn search_lists(
    client: &mut Client<'_>,
    open: &mut [Duplicate],
    found: &mut BTreeMap<String, Original>,
) -> Result<(), Halt> {
    let mut by_session: BTreeMap<String, Vec<&mut Duplicate>> = BTreeMap::new();
    for duplicate in open.iter_mut().filter(|duplicate| !duplicate.listed) {
        if let Some(session) = duplicate.named_session.clone() {
            by_session.entry(session).or_default().push(duplicate);
        }
    }
    by_session.retain(|_, duplicates| duplicates.len() >= WORTH_A_LIST);
    for (session, duplicates) in by_session {
        let rows = match client.rows(&session).await {
            Err(CallError::Refused(_)) => Vec::new(),
            rows => rows?,
        };
        for row in rows {
            if let (Some(sha256), Some(accepted)) = (row.hash(), verdict::acceptance(&row, client.now())) {
                let accepted = Box::new(Acceptance { session: Some(session.clone()), ..accepted });
                found.insert(accepted.network_id.clone(), Original::Found(sha256, accepted));
            }
        }
        duplicates.into_iter().for_each(|duplicate| duplicate.listed = true);
    }
    Ok(())
}

/// Tries the original's receipt, which a sender may read, and then the document, which takes the
/// right to read invoices.
async fn look_up(
    client: &mut Client<'_>,
    duplicate: &Duplicate,
    earlier: &[String],
) -> Result<Original, Halt> {
    let own = earlier.iter().filter(|&own| Some(own) != duplicate.named_session.as_ref());
    let sessions: Vec<_> = duplicate.named_session.iter().chain(own).collect();
    for session in sessions {
        if let Some((sha256, acceptance)) = filings::by_receipt(client, session, &duplicate.original).await? {
            return Ok(Original::Found(sha256, Box::new(acceptance)));
        }
    }

    match filings::download(client, &duplicate.original).await {
        Ok(file) => {
            let acceptance = verdict::cleared(duplicate.original.clone(), duplicate.latest_acceptance());
            Ok(Original::Found(Sha256::of(&file), Box::new(acceptance)))
        }
        Err(error) if error.code() == Some(code::NOT_YET_DOWNLOADABLE) => Ok(Original::NotYet),
        Err(CallError::Refused(refusal)) if refusal.status != 401 => Ok(Original::Withheld),
        Err(error) => Err(error.into()),
    }
}
