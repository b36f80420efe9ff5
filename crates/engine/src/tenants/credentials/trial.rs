//! Test logins, for a credential and for all who would borrow its new login.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use kwit_core::{
    Id, Problem,
    connector::{Halt, Material},
    waits::after,
};
use kwit_store::{AccountName, Credential, CredentialStatus};

use super::lending::Borrower;
use crate::{Engine, Result, delivery::AccountPorts, quota::no_answer, tenants::Login};

/// How long a trial waits for the network to finish checking a login. All borrowers together get as long again.
const PATIENCE: Duration = Duration::from_secs(20);
const BORROWERS_AT_ONCE: usize = 8;

/// The result of one test login.
pub(super) enum Trial {
    Works,
    /// With whether it is worth trying again.
    Refused(Problem, bool),
    NoAnswer(Halt),
}

/// How far the test of a new login got, with no refusal.
#[derive(Clone, Default)]
pub(super) struct Progress {
    /// Whether it worked for the credential's own seller.
    pub works: bool,
    /// The borrowers that have been tried with it, and whether it worked for each.
    pub borrowers: Vec<(Id, bool)>,
    /// Why a login brought no answer, if one did not.
    pub silence: Option<String>,
}

/// The network's refusal of a new login.
pub(super) struct Refusal {
    pub problem: Problem,
    /// `None` if it is refused for the credential's own seller.
    pub borrower: Option<Credential>,
}

impl Progress {
    /// `None` if the borrower has not been tried.
    pub fn worked_for(&self, borrower: Id) -> Option<bool> {
        self.borrowers.iter().find(|(id, _)| *id == borrower).map(|&(_, worked)| worked)
    }

    /// The borrowers that must still be tried. One that is refused already has nothing to lose.
    pub fn untried<'a>(&self, borrowers: &'a [Borrower]) -> Vec<&'a Borrower> {
        let is_at_stake =
            |it: &&Borrower| it.gets_new_login && it.credential.status != CredentialStatus::Refused;
        borrowers
            .iter()
            .filter(is_at_stake)
            .filter(|it| self.worked_for(it.credential.id).is_none())
            .collect()
    }
}

impl Engine {
    pub(super) fn trial_deadline(&self) -> Timestamp {
        after(self.now(), PATIENCE)
    }

    /// Tries the login for its own seller, and then for as many borrowers as there is time for. Those in
    /// `tried` are not tried again.
    pub(super) async fn try_new_login(
        &self,
        name: &AccountName,
        material: &Material,
        borrowers: &[Borrower],
        tried: Vec<(Id, bool)>,
    ) -> Result<Result<Progress, Refusal>> {
        let mut progress = Progress { borrowers: tried, ..Progress::default() };
        match self.try_login(name, material.clone(), self.trial_deadline()).await? {
            Trial::Works => progress.works = true,
            Trial::Refused(problem, _) => return Ok(Err(Refusal { problem, borrower: None })),
            Trial::NoAnswer(halt) => {
                return Ok(Ok(Progress { silence: Some(no_answer(halt).to_string()), ..progress }));
            }
        }

        let (deadline, mut refusal) = (self.trial_deadline(), None);
        let mut untried = progress.untried(borrowers).into_iter();
        let mut running = stream::FuturesUnordered::new();
        // A login that has begun is always awaited, since it may be rotating a token.
        loop {
            if refusal.is_none() && self.now() < deadline {
                for borrower in untried.by_ref().take(BORROWERS_AT_ONCE - running.len()) {
                    running.push(self.try_borrower(borrower, deadline));
                }
            }
            let Some(finished) = running.next().await else { break };
            match finished {
                (borrower, Ok(Ok(worked))) => progress.borrowers.push((borrower.id, worked)),
                (borrower, Ok(Err(Trial::Refused(problem, _)))) => {
                    refusal.get_or_insert(Refusal { problem, borrower: Some(borrower.clone()) });
                }
                // It stays untried.
                (_, Ok(Err(_)) | Err(_)) => {}
            }
        }
        Ok(refusal.map_or(Ok(progress), Err))
    }

    /// Whether the new login works for the borrower, or the trial that stands in its way. A refusal does
    /// not if the old login is refused too, as after the seller has withdrawn its authorisation.
    async fn try_borrower<'a>(
        &self,
        borrower: &'a Borrower,
        deadline: Timestamp,
    ) -> (&'a Credential, Result<Result<bool, Trial>>) {
        let name = borrower.credential.account();
        let tried = async {
            Ok(match self.try_login(&name, borrower.after.clone(), deadline).await? {
                Trial::Works => Ok(true),
                refused @ Trial::Refused(..) => {
                    match self.try_login(&name, borrower.before.clone(), deadline).await? {
                        Trial::Refused(..) => Ok(false),
                        Trial::Works => Err(refused),
                        silence => Err(silence),
                    }
                }
                silence => Err(silence),
            })
        };
        (&borrower.credential, tried.await)
    }

    pub(super) async fn try_login(
        &self,
        name: &AccountName,
        material: Material,
        deadline: Timestamp,
    ) -> Result<Trial> {
        let login = Login { credential: None, material, stamp: "trial".to_owned() };
        let (connector, ports) =
            (self.connector(name.channel)?, AccountPorts::for_test_login(self, name, login));
        let test = || connector.test_credential(ports.account());
        Ok(match self.sit_out_waits(deadline, PATIENCE / 100, test).await {
            Ok(()) => Trial::Works,
            Err(Halt::Credential { problem, retest }) => Trial::Refused(*problem, retest),
            Err(halt) => Trial::NoAnswer(halt),
        })
    }
}
