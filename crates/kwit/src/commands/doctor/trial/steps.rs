//! The trial's steps. Each hands something to the engine, and judges what comes of it.

use std::{collections::BTreeSet, sync::Arc, time::Duration};

use anyhow::{Context, Result};
use kwit_core::{Channel, Id, InvoiceId, Mode, Problem, Replaced, Sha256, State, connector::InboxRole};
use kwit_engine::{
    Credential, Engine, EnrollmentOptions, EnrollmentStatus, Error, Format, InboxFilter, IntakeOptions,
    InvoiceDetail, InvoiceFilter, NewCredential, OLD_READERS, Role, Submission, SyncState, SystemClock,
    SystemRandom, TenantScope,
};
use kwit_outbound::HttpWire;
use kwit_store::{Location, SecretKey, Store, Upgrade};
use tokio::time::sleep;
use tokio_util::sync::{CancellationToken, DropGuard};

use super::{
    Verdict::{self, Confirmed, Refuted, Untested},
    tap::{Answer, Mishap, Tap},
    taxpayer::Taxpayer,
};
use crate::{commands::all, networks, settings::Settings};

const OPERATOR: &TenantScope = &TenantScope::Operator;
const FIRST: &str = "TRIAL/1";
const BATCH: usize = 12;
const LOOK_EVERY: Duration = Duration::from_secs(1);
/// KSeF shows an invoice in its exports some minutes after accepting it, and allows few exports.
const FETCH_EVERY: Duration = Duration::from_secs(60);

pub struct Trial {
    taxpayer: Taxpayer,
    pub tap: Arc<Tap>,
    engine: Engine,
    /// Another installation that files for the same taxpayer.
    elsewhere: Engine,
    _workers: DropGuard,
}

impl Trial {
    pub async fn new(settings: &Settings) -> Result<Self> {
        let (tap, stop) =
            (Arc::new(Tap::new(HttpWire::new(settings.address_policy))), CancellationToken::new());
        let start = async || {
            let upgrade = Upgrade { readers: OLD_READERS, progress: &|_, _| {} };
            let store = Store::open(
                &Location::Memory,
                settings.environment(),
                &SecretKey::generate()?,
                Arc::new(SystemClock),
                upgrade,
            )
            .await?;
            let networks = networks::connect_over(settings, tap.clone())?;
            let engine = Engine::new(store, settings.engine.clone(), networks, Arc::new(SystemRandom));
            let (worker, stop) = (engine.clone(), stop.clone());
            tokio::spawn(async move { worker.deliver(Role::OneShot, &stop).await });
            anyhow::Ok(engine)
        };
        let (engine, elsewhere) = (start().await?, start().await?);
        Ok(Self { taxpayer: Taxpayer::new()?, tap, engine, elsewhere, _workers: stop.drop_guard() })
    }

    pub async fn reach(&self, if_reached: String) -> Result<Verdict> {
        Ok(self.engine.probe(Channel::PlKsef).await.map(|_| Confirmed(if_reached))?)
    }

    pub async fn login(&self) -> Result<Verdict> {
        let mut credential =
            match self.engine.credentials(OPERATOR).put(None, self.taxpayer.credential()?).await {
                Err(Error::CredentialRefused(problem)) => {
                    return Ok(refused(&problem));
                }
                stored => stored?,
            };

        while credential.details.rights.send.is_none() && credential.problem.is_none() {
            sleep(LOOK_EVERY * 10).await;
            credential = self.engine.credentials(OPERATOR).test(credential.id).await?;
        }
        Ok(match (&credential.problem, credential.details.rights.send) {
            (Some(problem), _) => refused(problem),
            _ if self.tap.notes().signature_warning => {
                Refuted("It logged in, with the warning sig-001.".to_owned())
            }
            (None, Some(true)) => Confirmed("A self-signed seal logged in, and may send.".to_owned()),
            (None, _) => Refuted("The taxpayer's own seal may not send.".to_owned()),
        })
    }

    pub async fn online(&self) -> Result<Verdict> {
        Ok(accepted(&file(&self.engine, self.invoice(FIRST, Mode::Online)?, true).await?))
    }

    pub async fn batch(&self) -> Result<Verdict> {
        let upload = self.engine.intake(OPERATOR).begin_upload(false);
        let invoices = (1..=BATCH)
            .map(|it| self.invoice(&format!("TRIAL/B/{it}"), Mode::Batch))
            .collect::<Result<_>>()?;
        let taken = upload.store(upload.check(invoices).await?).await?;
        upload.finish().await?;
        for taken in taken {
            let detail = verdict(&self.engine, taken?.invoice.id, true).await?;
            if detail.invoice.state != State::Accepted {
                return Ok(Refuted(ending(&detail)));
            }
        }
        Ok(Confirmed(format!("All {BATCH} were accepted.")))
    }

    pub async fn upload_again(&self) -> Result<Verdict> {
        Ok(answered(self.tap.notes().second_upload, |it| it.status.is_success()))
    }

    pub async fn close_again(&self) -> Result<Verdict> {
        Ok(answered(self.tap.notes().second_close, |it| it.code == Some(21180)))
    }

    pub async fn duplicate(&self) -> Result<Verdict> {
        self.elsewhere.credentials(OPERATOR).put(None, self.taxpayer.credential()?).await?;
        let filter = InvoiceFilter { number: Some(FIRST.to_owned()), ..InvoiceFilter::default() };
        let invoices = self.engine.invoices(OPERATOR);
        let first = all(async |paging| invoices.list(filter.clone(), paging).await)
            .await?
            .pop()
            .context("no first invoice")?;
        let bytes = invoices.document(first.id).await?.1.to_vec();
        let copy = Submission { bytes, format: Format::Xml, options: IntakeOptions::default(), name: None };
        let copy = file(&self.elsewhere, copy, false).await?;
        Ok(match (copy.invoice.state, copy.invoice.network_id == first.network_id) {
            (State::Accepted, true) => Confirmed("It ended accepted, under the same number.".to_owned()),
            (State::Accepted, false) => Refuted("It was filed a second time.".to_owned()),
            _ => Refuted(ending(&copy)),
        })
    }

    pub async fn clash(&self) -> Result<Verdict> {
        let number = "TRIAL/2";
        let first = file(&self.engine, self.invoice(number, Mode::Online)?, false).await?;
        if first.invoice.state != State::Accepted {
            return Ok(Untested(ending(&first)));
        }
        let other = file(&self.elsewhere, self.invoice(number, Mode::Online)?, false).await?;
        Ok(judged(other.invoice.problem.as_ref().is_some_and(|it| it.code == "number-clash"), ending(&other)))
    }

    pub async fn correction(&self) -> Result<Verdict> {
        Ok(accepted(&file(&self.engine, self.taxpayer.cancellation("TRIAL/K/1", FIRST), false).await?))
    }

    pub async fn technical(&self) -> Result<Verdict> {
        let unseen = Replaced::File(Sha256::of(&fastrand::u128(..).to_be_bytes()));
        let options = IntakeOptions { technical_correction_of: Some(unseen), ..IntakeOptions::default() };
        Ok(accepted(&file(&self.engine, self.taxpayer.invoice("TRIAL/3", options)?, false).await?))
    }

    pub async fn lost_reply(&self) -> Result<Verdict> {
        self.tap.notes().next_send = Some(Mishap::LoseReply);
        let detail = file(&self.engine, self.invoice("TRIAL/4", Mode::Online)?, false).await?;
        if self.tap.notes().lost_reply.is_none_or(|it| it.status != 202) {
            return Ok(Untested("KSeF did not take the send.".to_owned()));
        }
        let has_verdict = matches!(detail.invoice.state, State::Accepted | State::Rejected);
        Ok(judged(has_verdict && detail.attempts.len() == 1, ending(&detail)))
    }

    pub async fn fence(&self) -> Result<Verdict> {
        let duplicates = self.tap.notes().duplicates;
        self.tap.notes().next_send = Some(Mishap::Delay);
        let detail = file(&self.engine, self.invoice("TRIAL/5", Mode::Online)?, false).await?;
        let notes = self.tap.notes();
        Ok(match answered(notes.late_send, |it| it.status == 400) {
            Confirmed(seen) if notes.duplicates > duplicates => {
                Refuted(format!("{seen} Yet the next send was a duplicate."))
            }
            Confirmed(seen) => {
                judged(detail.invoice.state == State::Accepted, format!("{seen} {}", ending(&detail)))
            }
            other => other,
        })
    }

    pub async fn enrollment(&self) -> Result<Verdict> {
        let (credentials, id) = (self.engine.credentials(OPERATOR), self.credential().await?);
        let mut credential = match credentials
            .enroll(Some(id), NewCredential::default(), EnrollmentOptions::default())
            .await
        {
            Err(Error::CredentialRefused(problem)) => {
                return Ok(refused(&problem));
            }
            enrolled => enrolled?,
        };
        while let Some(enrollment) = &credential.enrollment {
            if let (EnrollmentStatus::Refused, Some(problem)) = (enrollment.status, &enrollment.problem) {
                return Ok(refused(problem));
            }
            sleep(LOOK_EVERY).await;
            credential = credentials.resume_enrollment(id).await?;
        }
        let options = IntakeOptions { issued_offline: Some(true), ..IntakeOptions::default() };
        let detail = file(&self.engine, self.taxpayer.invoice("TRIAL/6", options)?, false).await?;
        let has_worked = detail.invoice.state == State::Accepted && detail.invoice.qr.certificate.is_some();
        Ok(judged(has_worked, format!("An offline invoice was sent with them. {}", ending(&detail))))
    }

    pub async fn inbox(&self) -> Result<Verdict> {
        let (invoices, inbox) = (self.engine.invoices(OPERATOR), self.engine.inbox(OPERATOR));
        let mut filed = all(async |paging| invoices.list(InvoiceFilter::default(), paging).await).await?;
        filed.retain(|it| it.state == State::Accepted);
        let sync = NewCredential {
            sync: Some(true),
            sync_roles: Some(vec![InboxRole::Seller]),
            ..NewCredential::default()
        };
        self.engine.credentials(OPERATOR).put(Some(self.credential().await?), sync).await?;
        loop {
            let status =
                inbox.sync_statuses(None, Default::default()).await?.items.pop().context("no sync")?;
            if status.state == SyncState::Running {
                sleep(LOOK_EVERY).await;
                continue;
            }
            let fetched = all(async |paging| inbox.list(InboxFilter::default(), paging).await).await?;
            let fetched: BTreeSet<_> =
                fetched.into_iter().map(|it| (it.network_id, Some(it.sha256))).collect();
            let mut missing =
                filed.iter().filter(|it| !fetched.contains(&(it.network_id.clone(), it.sha256))).peekable();
            let seen = format!("Filed: {}. Fetched: {}.", filed.len(), fetched.len());
            if missing.peek().is_none() {
                return Ok(Confirmed(seen));
            } else if let Some(problem) = &status.problem {
                return Ok(Refuted(format!("{seen} The sync has {}.", codes(problem))));
            } else if missing.any(|it| {
                it.accepted_at.and_then(|at| at.checked_add(FETCH_EVERY).ok()) < status.complete_until
            }) {
                return Ok(Refuted(format!(
                    "{seen} One is missing or differs, in a time that KSeF calls complete."
                )));
            }
            sleep(FETCH_EVERY).await;
            inbox.sync_now(None, Default::default()).await?;
        }
    }

    pub async fn quota(&self) -> Result<Verdict> {
        let notes = self.tap.notes();
        Ok(judged(
            notes.throttled == 0,
            format!("Calls: {}. Answered with 429: {}.", notes.calls, notes.throttled),
        ))
    }

    fn invoice(&self, number: &str, mode: Mode) -> Result<Submission> {
        self.taxpayer.invoice(number, IntakeOptions { mode: Some(mode), ..IntakeOptions::default() })
    }

    async fn credential(&self) -> Result<Id> {
        let found: Option<Credential> =
            self.engine.credentials(OPERATOR).matching(self.taxpayer.credential()?).await?;
        Ok(found.context("no credential")?.id)
    }
}

async fn file(engine: &Engine, invoice: Submission, with_receipt: bool) -> Result<InvoiceDetail> {
    let taken = engine.intake(OPERATOR).submit(invoice, None).await?;
    verdict(engine, taken.invoice.id, with_receipt).await
}

async fn verdict(engine: &Engine, id: InvoiceId, with_receipt: bool) -> Result<InvoiceDetail> {
    let mut watch = engine.watch(&[id], with_receipt).await?;
    while watch.left() > 0 {
        watch.advance().await?;
    }
    Ok(engine.invoices(OPERATOR).get(id).await?)
}

fn judged(holds: bool, seen: String) -> Verdict {
    if holds { Confirmed(seen) } else { Refuted(seen) }
}

fn refused(problem: &Problem) -> Verdict {
    Refuted(format!("It is refused: {}.", codes(problem)))
}

fn accepted(detail: &InvoiceDetail) -> Verdict {
    judged(detail.invoice.state == State::Accepted, ending(detail))
}

fn answered(answer: Option<Answer>, is_expected: impl Fn(Answer) -> bool) -> Verdict {
    match answer {
        Some(it) if !it.is_page && it.status != 429 && !it.status.is_server_error() => {
            judged(is_expected(it), format!("KSeF answered {it}."))
        }
        Some(it) => Untested(format!("The answer was {it}.")),
        None => Untested("The call was not made, or had no answer.".to_owned()),
    }
}

fn ending(InvoiceDetail { invoice, attempts, .. }: &InvoiceDetail) -> String {
    let problem = invoice.problem.as_ref().map(|it| format!(" with {}", codes(it))).unwrap_or_default();
    let attempts: Vec<_> = attempts.iter().map(|it| it.outcome.as_str()).collect();
    format!("It ended {}{problem}. Its attempts: {}.", invoice.state, attempts.join(", "))
}

fn codes(problem: &Problem) -> String {
    let network_code = problem.network_code.as_deref().and_then(|code| code.parse::<u32>().ok());
    format!(
        "`{}`{}",
        problem.code,
        network_code.map(|code| format!(", KSeF's code {code}")).unwrap_or_default()
    )
}

/// An error's own text may hold an address or an id.
pub fn cause(error: &anyhow::Error) -> String {
    match error.downcast_ref() {
        Some(Error::CredentialRefused(problem)) => codes(problem),
        Some(error) => format!("`{}`", error.slug()),
        None => "a fault of the trial itself".to_owned(),
    }
}
