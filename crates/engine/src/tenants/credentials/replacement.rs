//! A new login that waits beside the old one: when it may take over, and trying it again until it does.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Id, Problem,
    waits::{Backoff, after},
};
use kwit_store::{
    AccountName, Credential, CredentialStatus, Replacement, ReplacementLogin, ReplacementStatus, Tx,
};

use super::{
    rights::Duties,
    save::lock_unchanged,
    stored::{Content, Readable, Stored},
    trial::{Progress, Refusal},
};
use crate::{Engine, Error, Result, TenantScope};

const RETEST: Backoff = Backoff::seconds(30, 900);
/// Between two rounds of borrowers, so that the lender's own invoices get a turn.
const BETWEEN_ROUNDS: Duration = Duration::from_secs(5);

/// A login that the network has not refused.
#[derive(Clone)]
pub(super) struct NewLogin {
    pub readable: Readable,
    pub progress: Progress,
    pub old_has_expired: bool,
    /// Whether it takes over although it cannot ask about what the old login has sent.
    pub force: bool,
}

pub(super) enum TakeOver {
    Done,
    NotYet(Obstacle),
}

pub(super) struct Obstacle {
    /// How many borrowers have not been tried.
    untried: usize,
    /// The credentials that have invoices under way which the new login could not ask about.
    busy: Vec<Id>,
}

impl Engine {
    /// Tries the account's pending replacement if it is time to, and says when it is next due.
    pub(crate) async fn follow_replacement(&self, name: &AccountName) -> Result<Option<Timestamp>> {
        let name = name.clone();
        // A disabled client's replacement waits. Enabling the client wakes the account.
        let found = self.read(move |_, tx| match tx.credential_of(&name)? {
            Some(it) if it.replacement.is_some() && tx.credential_is_needed(it.id)? => Ok(Some(it)),
            _ => Ok(None),
        });
        let Some(credential) = found.await? else { return Ok(None) };
        let Some(retest_at) = credential.replacement.as_ref().and_then(|it| it.retest_at) else {
            return Ok(None);
        };
        // If the old login has just been refused, the new one need not wait.
        let is_newly_refused = credential.status == CredentialStatus::Refused
            && credential.replacement.as_ref().is_some_and(|it| it.tested_at < credential.updated_at);
        if retest_at > self.now() && !is_newly_refused {
            return Ok(Some(retest_at));
        }
        // The next turn finds out what is left to do, also if this result is dropped.
        self.try_replacement(credential.id).await.map(|_| Some(after(self.now(), BETWEEN_ROUNDS)))
    }

    /// Tries a credential's replacement now. Says whether it took over and works.
    pub(super) async fn try_replacement(&self, id: Id) -> Result<bool> {
        let stored =
            self.read(move |_, tx| tx.credential(id)?.map(|it| Stored::read(tx, it)).transpose()).await?;
        let Some((Some(login), stored)) = stored.map(|it| (it.replacement.clone(), it)) else {
            return Ok(false);
        };
        // Another client may have begun to borrow since a client's key gave this login.
        let giver = super::giver(login.given_by, &stored.credential);
        let verdict = match self.test_replacement(&giver, &stored, &login).await {
            Ok(verdict) => verdict.map_err(without_borrowers_name),
            Err(error) if error.is_ours() => return Err(error),
            Err(error) => Err(unusable(&error)),
        };
        let problem = match verdict {
            Err(problem) => problem,
            Ok(new) => {
                let stored = stored.clone();
                match self
                    .change_with_slow_work(move |engine, tx| engine.record_progress(tx, &giver, stored, &new))
                    .await
                {
                    Err(error) if !error.is_ours() => unusable(&error),
                    recorded => return recorded,
                }
            }
        };
        self.change(move |_, tx| record_refusal(tx, &stored.credential, problem)).await.map(|()| false)
    }

    async fn test_replacement(
        &self,
        giver: &TenantScope,
        stored: &Stored,
        login: &ReplacementLogin,
    ) -> Result<Result<NewLogin, Refusal>> {
        let readable = self.readable(stored.credential.channel, Content::of(login)).await?;
        let (giver, present, wanted) = (giver.clone(), stored.clone(), readable.content.clone());
        let borrowers = self.read(move |engine, tx| {
            engine.borrowers_reached(tx, &giver, &present.credential, (&present.content, &wanted))
        });
        let (borrowers, old_has_expired) = (borrowers.await?, self.login_has_expired(stored).await?);
        let name = stored.credential.account();
        let duties = Duties { syncs: stored.credential.sync, present: Some(&stored.credential) };
        let earlier = Progress {
            borrowers: login.borrowers.clone(),
            blind: login.blind.clone(),
            ..Progress::default()
        };
        let tried = self.try_new_login((&name, duties), &readable, &borrowers, earlier).await?;
        Ok(tried.map(|progress| NewLogin { readable, progress, old_has_expired, force: login.force }))
    }

    /// A result is dropped if a person has changed the credential during the trial.
    fn record_progress(
        &self,
        tx: &mut Tx<'_>,
        giver: &TenantScope,
        read_earlier: Stored,
        new: &NewLogin,
    ) -> Result<bool> {
        let name = read_earlier.credential.account();
        if !lock_unchanged(tx, &name, Some(&read_earlier.credential), [&new.readable])? {
            return Ok(false);
        }
        let credential = tx.credential_of(&name)?.ok_or(Error::NotFound("credential"))?;
        let stored = Stored { credential, ..read_earlier };
        match (
            self.take_over(tx, giver, &stored, new)?,
            &stored.credential.replacement,
            stored.replacement.clone(),
        ) {
            (TakeOver::NotYet(obstacle), Some(shown), Some(login)) => {
                self.keep_pending(tx, &stored.credential, new, login, shown.since, obstacle).map(|()| false)
            }
            _ => Ok(new.progress.works),
        }
    }

    /// Puts the new login in use if it has worked for everyone, or if the old one works for nobody.
    pub(super) fn take_over(
        &self,
        tx: &mut Tx<'_>,
        giver: &TenantScope,
        stored: &Stored,
        new: &NewLogin,
    ) -> Result<TakeOver> {
        let present = &stored.credential;
        let borrowers =
            self.borrowers_reached(tx, giver, present, (&stored.content, &new.readable.content))?;
        let untried = new.progress.untried(&borrowers).len();
        let at_stake =
            || borrowers.iter().filter(|it| it.gets_new_login).map(|it| &it.credential).chain([present]);
        let old_works = !new.old_has_expired && at_stake().any(|it| it.status == CredentialStatus::Working);
        // It is judged here, under the accounts' locks, since the old login goes on sending during the trials.
        let mut busy = Vec::new();
        for blind in at_stake().filter(|it| !new.force && new.progress.blind.contains(&it.id)) {
            let account = tx.lock_account(&blind.account())?;
            busy.extend(tx.next_shipment_due(account)?.or(tx.next_receipt_due(account)?).map(|_| blind.id));
        }
        if old_works && !(new.progress.works && untried == 0 && busy.is_empty()) {
            return Ok(TakeOver::NotYet(Obstacle { untried, busy }));
        }
        self.save_login(tx, present, new, borrowers).map(|()| TakeOver::Done)
    }

    /// Stores how far the new login has got, and has a worker go on with it.
    pub(super) fn keep_pending(
        &self,
        tx: &mut Tx<'_>,
        present: &Credential,
        new: &NewLogin,
        login: ReplacementLogin,
        since: Timestamp,
        Obstacle { untried, busy }: Obstacle,
    ) -> Result<()> {
        // Those are tried again, in case the right has been granted meanwhile.
        let (mut borrowers, mut blind) = (new.progress.borrowers.clone(), new.progress.blind.clone());
        borrowers.retain(|(id, _)| !busy.contains(id));
        blind.retain(|id| *id != present.id && !busy.contains(id));
        let (wait, fruitless_tries) = if borrowers.len() > login.borrowers.len() {
            (BETWEEN_ROUNDS, 0)
        } else {
            (RETEST.wait(login.fruitless_tries, self.jitter()), login.fruitless_tries.saturating_add(1))
        };
        let problem = match &new.progress.silence {
            None if !busy.is_empty() => self.out_of_sight(present.channel, new.readable.facts.kind),
            Some(silence) => Problem::new("network-unavailable", silence.clone(), KEEPS_TRYING),
            None => {
                let message =
                    format!("It works for this seller. Borrowers that are still to be tested: {untried}.");
                Problem::new("borrowers-untested", message, KEEPS_TRYING)
            }
        };
        let retest_at = after(tx.now(), wait);
        let shown = Replacement {
            status: ReplacementStatus::Pending,
            kind: new.readable.facts.kind.to_owned(),
            since,
            problem,
            tested_at: tx.now(),
            retest_at: Some(retest_at),
        };
        let login = ReplacementLogin { borrowers, blind, fruitless_tries, ..login };
        let keychain = self.connector(present.channel)?.keychain_name(&new.readable.material);
        tx.save_replacement(present.id, &shown, &login, keychain)?;
        let account = tx.lock_account(&present.account())?;
        Ok(tx.wake_account(account, retest_at)?)
    }
}

const KEEPS_TRYING: &str =
    "The old login stays in use. Kwit tries the new one again, and switches once it has worked.";

fn record_refusal(tx: &mut Tx<'_>, read_earlier: &Credential, problem: Problem) -> Result<()> {
    if !lock_unchanged(tx, &read_earlier.account(), Some(read_earlier), [])? {
        return Ok(());
    }
    let Some(shown) = read_earlier.replacement.clone() else { return Ok(()) };
    tracing::warn!(credential = %read_earlier.id, code = problem.code, "a credential's new login is refused");
    let refused = Replacement {
        status: ReplacementStatus::Refused,
        problem,
        tested_at: tx.now(),
        retest_at: None,
        ..shown
    };
    Ok(tx.note_replacement(read_earlier.id, &refused)?)
}

/// The lender's client can read what is stored, so it names the borrower only by its credential's id.
fn without_borrowers_name(Refusal { problem, borrower }: Refusal) -> Problem {
    let Some(borrower) = borrower else { return problem };
    let message = format!(
        "It is refused for credential {}, which borrows this one and works with the old login.",
        borrower.id
    );
    let next_step = "Have that credential's seller authorise the new login, and then test this credential.";
    Problem { network_code: problem.network_code, ..Problem::new(&problem.code, message, next_step) }
}

/// For a replacement that no longer fits, as when the lender that it names has been removed.
fn unusable(error: &Error) -> Problem {
    Problem::new(error.slug(), error.to_string(), "Give the credential another login, or discard this one.")
}
