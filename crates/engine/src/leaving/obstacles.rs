//! What keeps a client from being erased, each with its next step.

use std::{collections::BTreeMap, time::Duration};

use kwit_core::{ClientId, Problem, State, waits::before};
use kwit_store::{Client, Credential, EnrollmentStatus, Paging, ReplacementStatus, Tx, UnderWay};

use crate::Result;

/// An upload that was cut off never says that it has ended, so it counts as ended after this long without an invoice.
const UPLOAD_SILENCE: Duration = Duration::from_secs(5 * 60);

/// So that a refusal stays readable for an office that lends to thousands.
const MOST_NAMED: usize = 10;

/// It usually passes within a moment, so an erasure waits for it.
pub(super) const WORKER_BUSY: &str = "worker-busy";

/// Only the network can end these, and it never will once the client has withdrawn its login.
pub(super) const RECEIPTS_WANTED: &str = "receipts-wanted";

pub(super) fn obstacles(tx: &mut Tx<'_>, client: &Client) -> Result<Vec<Problem>> {
    let (name, work) = (&client.name, tx.under_way(&client.name)?);
    let mut found = invoices(tx, name)?;
    if tx.has_open_upload(name, before(tx.now(), UPLOAD_SILENCE))? {
        found.push(Problem::new(
            "upload-open",
            "An upload is being taken in.",
            "Wait for it to end. One that was cut off counts as ended five minutes after its last invoice.",
        ));
    }
    found.extend(counted(&work, name));
    if !client.disabled && (work.inbox_items > 0 || is_syncing(tx, name)?) {
        found.push(Problem::new(
            "sync-running",
            "Its inbox is in the middle of a sync.",
            format!("Wait for it to end, or stop it with `kwit clients disable {name}`."),
        ));
    }
    found.extend(logins(tx, name)?);
    found.extend(of_others(&work));
    // Any other obstacle explains why a worker is busy.
    if found.iter().all(|it| it.code == RECEIPTS_WANTED) && tx.is_worked_on(name)? {
        found.push(Problem::new(
            WORKER_BUSY,
            "A worker is calling a network for it.",
            format!("Run `kwit clients disable {name}`, which stops new work, and try again in a minute."),
        ));
    }
    Ok(found)
}

/// A rejected invoice has its verdict, so it is no obstacle.
fn invoices(tx: &mut Tx<'_>, name: &ClientId) -> Result<Vec<Problem>> {
    let mut by_state = BTreeMap::<State, u64>::new();
    for tally in tx.tallies(Some(name))? {
        *by_state.entry(tally.state).or_default() += tally.invoices;
    }
    let listed = |is_meant: fn(State) -> bool| {
        let counts = by_state.iter().filter(|(state, _)| is_meant(**state));
        let counts: Vec<_> = counts.map(|(state, count)| format!("{count} {state}")).collect();
        (!counts.is_empty()).then(|| counts.join(", "))
    };
    let under_way = listed(State::is_under_way).map(|counts| {
        Problem::new(
            "invoices-under-way",
            format!("Invoices that have no verdict yet: {counts}."),
            "Let `kwit serve` deliver them, or withdraw those that are queued with `kwit cancel ID`.",
        )
    });
    let stopped = listed(|state| matches!(state, State::Blocked | State::DeadLetter)).map(|counts| {
        Problem::new(
            "invoices-stopped",
            format!("Invoices that are undelivered and wait for a person: {counts}."),
            format!("Retry, cancel or resolve each. `kwit care --client {name}` lists them."),
        )
    });
    Ok(under_way.into_iter().chain(stopped).collect())
}

fn counted(work: &UnderWay, name: &ClientId) -> Vec<Problem> {
    let wait_or_give_up = || {
        "Let `kwit serve` finish that, and export afterwards. If the network no longer answers for this client, \
         erase with `--give-up-receipts`."
            .to_owned()
    };
    let kinds = [
        (
            work.wanted_receipts,
            RECEIPTS_WANTED,
            "Receipts that have not been archived yet",
            wait_or_give_up(),
        ),
        (
            work.open_shipments,
            RECEIPTS_WANTED,
            "Shipments that the network is still asked about",
            wait_or_give_up(),
        ),
        (
            work.filing_checks,
            RECEIPTS_WANTED,
            "Numbers from a person that are yet to be checked",
            wait_or_give_up(),
        ),
        (
            work.copies,
            "copies-under-way",
            "Copies for buyers that have not gone",
            format!("Let `kwit serve` send them, or resolve each. `kwit copies --client {name}` lists them."),
        ),
        (
            work.responses,
            "responses-under-way",
            "Answers and payments that have not got through",
            format!(
                "Let `kwit serve` send them, or resolve each. `kwit responses --client {name}` lists them."
            ),
        ),
        (
            work.source_documents,
            "source-unfinished",
            "Documents from its billing system that are not dealt with",
            format!(
                "Let `kwit serve` file them, resolve each, or run `kwit stripe disconnect --client {name}`. \
                 `kwit stripe list --client {name}` lists them."
            ),
        ),
        (
            work.files,
            "files-not-taken",
            "Dropped files that are refused or waiting",
            format!("Mend or dismiss each. `kwit folders files --client {name}` lists them."),
        ),
        (
            work.folders,
            "folder-watched",
            "Folders that are watched for it",
            "Remove each one's `[[watch]]` from the settings, restart `kwit serve`, and run `kwit folders forget ID`."
                .to_owned(),
        ),
        (
            work.identifiers,
            "identifier-pending",
            "Collective identifiers that have been asked for",
            "Wait a few minutes.".to_owned(),
        ),
    ];
    let present = kinds.into_iter().filter(|(count, ..)| *count > 0);
    present
        .map(|(count, code, what, next_step)| Problem::new(code, format!("{what}: {count}."), next_step))
        .collect()
}

fn is_syncing(tx: &mut Tx<'_>, name: &ClientId) -> Result<bool> {
    let mut paging = Paging::first(Paging::MAX_LIMIT);
    loop {
        let page = tx.active_inbox_feeds(Some(name), &paging)?;
        let is_running = page.items.iter().any(|feed| feed.position.run.is_some());
        if is_running || page.next.is_none() {
            return Ok(is_running);
        }
        paging.cursor = page.next;
    }
}

fn logins(tx: &mut Tx<'_>, name: &ClientId) -> Result<Vec<Problem>> {
    let (mut found, mut paging) = (Vec::new(), Paging::first(Paging::MAX_LIMIT));
    loop {
        let page = tx.credentials(Some(name), &paging)?;
        found.extend(page.items.iter().flat_map(login).take(MOST_NAMED - found.len()));
        if page.next.is_none() {
            return Ok(found);
        }
        paging.cursor = page.next;
    }
}

fn login(Credential { id, seller, enrollment, replacement, .. }: &Credential) -> Vec<Problem> {
    let give_up =
        |field| format!("Wait for that, or give it up with `kwit credentials update {id} --clear {field}`.");
    let enrolling = enrollment.as_ref().filter(|it| it.status == EnrollmentStatus::Pending).map(|_| {
        Problem::new(
            "enrollment-pending",
            format!("A certificate is being obtained for {seller}."),
            give_up("enrollment"),
        )
    });
    let replacing = replacement.as_ref().filter(|it| it.status == ReplacementStatus::Pending).map(|_| {
        Problem::new(
            "replacement-pending",
            format!("A new login for {seller} is being tried."),
            give_up("replacement"),
        )
    });
    enrolling.into_iter().chain(replacing).collect()
}

/// What somebody else would lose.
fn of_others(work: &UnderWay) -> Vec<Problem> {
    let posts = work.webhook_posts.iter().take(MOST_NAMED).map(|(webhook, count)| {
        Problem::new(
            "events-unsent",
            format!("Events that have not reached the webhook {webhook}: {count}."),
            "Let `kwit serve` post them. If the receiver is down, disable the webhook for the time of the erasure.",
        )
    });
    let named: Vec<_> =
        work.borrowers.iter().take(MOST_NAMED).map(|(client, id)| format!("{id} of `{client}`")).collect();
    let lent = (!named.is_empty()).then(|| {
        Problem::new(
            "credential-lent",
            format!(
                "Other clients' credentials that borrow its login: {}, among them {}.",
                work.borrowers.len(),
                named.join(", ")
            ),
            "Give each a login of its own or another lender, or remove it.",
        )
    });
    posts.chain(lent).collect()
}
