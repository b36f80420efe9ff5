//! Test logins, for a credential and for all who would borrow its new login.

use std::time::Duration;

use futures_util::{StreamExt, stream};
use jiff::Timestamp;
use kwit_core::{
    Id, Problem,
    connector::{Halt, LoginDetails, Material},
    waits::after,
};
use kwit_store::{AccountName, Credential, CredentialStatus};

use super::{lending::Borrower, rights::Duties, stored::Readable};
use crate::{Engine, Result, delivery::AccountPorts, quota::no_answer, tenants::Login};

/// How long a trial waits for the network to finish checking a login. All borrowers together get as long again.
const PATIENCE: Duration = Duration::from_secs(20);
const BORROWERS_AT_ONCE: usize = 8;

/// The result of one test login.
pub(super) enum Trial {
    Works(LoginDetails),
    /// With whether it is worth trying again.
    Refused(Problem, bool),
    NoAnswer(Halt),
}

/// How far the test of a new login got, with no refusal.
#[derive(Clone, Default)]
pub(super) struct Progress {
    /// Whether it worked for the credential's own seller.
    pub works: bool,
    /// What the network said of it then.
    pub details: LoginDetails,
    /// The credentials, itself or borrowers, for which it could not ask about what the old login has sent.
    pub blind: Vec<Id>,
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

/// What a lender's new login means for one borrower.
enum ForBorrower {
    Works {
        is_blind: bool,
    },
    /// So is the old login.
    AlsoRefused,
    Refused(Problem),
    Untried,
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
    /// `progress` are not tried again.
    pub(super) async fn try_new_login(
        &self,
        (name, duties): (&AccountName, Duties<'_>),
        new: &Readable,
        borrowers: &[Borrower],
        mut progress: Progress,
    ) -> Result<Result<Progress, Refusal>> {
        let kind = new.facts.kind;
        let trial = match self.try_login(name, new.material.clone(), self.trial_deadline()).await? {
            Trial::Works(details) => {
                self.try_inbox(name, new.material.clone()).await?.unwrap_or(Trial::Works(details))
            }
            failed => failed,
        };
        match trial {
            Trial::Works(details) if self.lacks_details(name.channel, &details) => {
                let silence = "It logs in, but the network has not said what it may do.".to_owned();
                return Ok(Ok(Progress { silence: Some(silence), ..progress }));
            }
            Trial::Works(details) => {
                if let Some(problem) = self.unfit(name.channel, kind, &details, duties) {
                    return Ok(Err(Refusal { problem, borrower: None }));
                }
                progress
                    .blind
                    .extend(duties.present.filter(|it| self.is_blind_to(it, &details)).map(|it| it.id));
                (progress.works, progress.details) = (true, details);
            }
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
                    running.push(self.try_borrower(borrower, kind, deadline));
                }
            }
            let Some(finished) = running.next().await else { break };
            match finished {
                (borrower, Ok(ForBorrower::Works { is_blind })) => {
                    progress.borrowers.push((borrower.id, true));
                    progress.blind.extend(is_blind.then_some(borrower.id));
                }
                (borrower, Ok(ForBorrower::AlsoRefused)) => progress.borrowers.push((borrower.id, false)),
                (borrower, Ok(ForBorrower::Refused(problem))) => {
                    refusal.get_or_insert(Refusal { problem, borrower: Some(borrower.clone()) });
                }

                (_, Ok(ForBorrower::Untried) | Err(_)) => {}
            }
        }
        Ok(refusal.map_or(Ok(progress), Err))
    }

    /// A refusal does not stand in the way if the old login is refused too, as after the seller has withdrawn
    /// its authorisation.
    async fn try_borrower<'a>(
        &self,
        borrower: &'a Borrower,
        kind: &str,
        deadline: Timestamp,
    ) -> (&'a Credential, Result<ForBorrower>) {
        let (present, name) = (&borrower.credential, borrower.credential.account());
        let duties = Duties { syncs: present.sync, present: Some(present) };
        let attempt = async |material: &Material| {
            Result::<_>::Ok(match self.try_login(&name, material.clone(), deadline).await? {
                Trial::Works(details) => match self.unfit(name.channel, kind, &details, duties) {
                    Some(problem) => Trial::Refused(problem, true),
                    None => Trial::Works(details),
                },
                other => other,
            })
        };
        let tried = async {
            Ok(match attempt(&borrower.after).await? {
                Trial::Works(details) if self.lacks_details(name.channel, &details) => ForBorrower::Untried,
                Trial::Works(details) => ForBorrower::Works { is_blind: self.is_blind_to(present, &details) },
                Trial::Refused(problem, _) => match attempt(&borrower.before).await? {
                    Trial::Refused(..) => ForBorrower::AlsoRefused,
                    Trial::Works(_) => ForBorrower::Refused(problem),
                    Trial::NoAnswer(_) => ForBorrower::Untried,
                },
                Trial::NoAnswer(_) => ForBorrower::Untried,
            })
        };
        (present, tried.await)
    }

    /// Tries what only fetching uses, such as a mailbox. `None` if that works. It is left out of a
    /// credential's status, since it must never stop sending.
    pub(super) async fn try_inbox(&self, name: &AccountName, material: Material) -> Result<Option<Trial>> {
        let login = Login { credential: None, material, stamp: "trial".to_owned() };
        let ports = AccountPorts::for_test_login(self, name, login);
        Ok(match self.connector(name.channel)?.inbox().test(ports.account()).await {
            Ok(()) => None,
            Err(Halt::Credential { problem, retest }) => Some(Trial::Refused(*problem, retest)),
            Err(halt) => Some(Trial::NoAnswer(halt)),
        })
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
            Ok(()) => Trial::Works(match connector.logins() {
                Some(logins) => logins.inspect(ports.account()).await,
                None => LoginDetails::default(),
            }),
            Err(Halt::Credential { problem, retest }) => Trial::Refused(*problem, retest),
            Err(halt) => Trial::NoAnswer(halt),
        })
    }
}
