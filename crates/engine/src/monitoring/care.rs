//! The care list: what needs a person, why, and how much time is left.

use std::collections::{BTreeMap, VecDeque};

use jiff::Timestamp;
use kwit_core::{CareKind, Channel, ClientId, Invoice, InvoiceCopy, InvoiceResponse, Problem, Sha256, State};
use kwit_store::{
    Action, CareFilter, CareRecord, CareSubject, Credential, CredentialStatus, InvoiceRecord, Page, Paging,
    SourceDocument, Tx, WatchedFile, WatchedFolder,
};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{Decision, Engine, Error, Result, TenantScope, folders::shown_folder, invoices::blocking};

/// Other clients' writes wait for a transaction, and a retry may have to write and sign a correction.
const RETRIES_AT_ONCE: usize = 50;

/// One thing that needs a person. It leaves the list by itself once it is put right.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct CareEntry {
    /// The same for as long as the entry points at the same thing.
    pub id: String,
    pub kind: CareKind,
    pub client: ClientId,
    /// Null only for a folder, or for a file that does not tell its network.
    pub channel: Option<Channel>,
    /// The problem's code, or the kind again where there is no problem but the time.
    pub code: String,
    pub cause: String,
    pub next_step: String,
    pub since: Timestamp,
    /// The invoice's legal deadline, with any extension.
    pub deadline_at: Option<Timestamp>,
    /// Until that deadline; negative once it has passed.
    pub seconds_left: Option<i64>,
    pub references: CareReferences,
    /// What it points at. All but one of these are null.
    pub invoice: Option<Invoice>,
    pub credential: Option<Credential>,
    pub source_document: Option<SourceDocument>,
    pub response: Option<InvoiceResponse>,
    pub copy: Option<InvoiceCopy>,
    pub file: Option<WatchedFile>,
    pub folder: Option<WatchedFolder>,
}

/// What a network's support asks for.
#[derive(Debug, Clone, Default, Serialize, ToSchema)]
pub struct CareReferences {
    /// The network's references for the latest attempt and its session.
    pub reference: Option<String>,
    pub session: Option<String>,
    pub attempted_at: Option<Timestamp>,
    pub sha256: Option<Sha256>,
    pub network_code: Option<String>,
    pub network_message: Option<String>,
    pub trace_id: Option<String>,
}

/// How long the care list is.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct CareCounts {
    pub total: u64,
    #[schema(value_type = BTreeMap<String, u64>)]
    pub kinds: BTreeMap<CareKind, u64>,
    /// For each client that has entries.
    #[schema(value_type = BTreeMap<String, u64>)]
    pub clients: BTreeMap<ClientId, u64>,
}

/// What retrying many entries came to.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct CareRetried {
    /// Those that are sent again, or that the network is asked about again.
    pub retried: u64,
    /// Those that a retry cannot help, such as a rejected invoice, a number clash, or one that only waits
    /// for its turn.
    pub skipped: u64,
}

/// What needs a person among a tenant's invoices, credentials, source documents, responses, copies and watched folders.
#[derive(Clone, Copy)]
pub struct CareList<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn care<'a>(&'a self, tenant: &'a TenantScope) -> CareList<'a> {
        CareList { engine: self, tenant }
    }
}

impl CareList<'_> {
    /// Credentials and folders first, and then invoices, earliest deadline first.
    pub async fn list(self, mut filter: CareFilter, paging: Paging) -> Result<Page<CareEntry>> {
        filter.client = self.tenant.narrow(filter.client)?;
        self.engine
            .read(move |engine, tx| {
                let Page { items, next } = tx.care(&filter, &paging)?;
                Ok(Page {
                    items: items
                        .into_iter()
                        .map(|record| entry(engine, tx, record))
                        .collect::<Result<_>>()?,
                    next,
                })
            })
            .await
    }

    pub async fn counts(self, client: Option<ClientId>) -> Result<CareCounts> {
        let only = self.tenant.narrow(client)?;
        let kinds = CareKind::ALL.iter().map(|&kind| (kind, 0)).collect();
        let mut counts = CareCounts { total: 0, kinds, clients: BTreeMap::new() };
        for (client, kind, count) in self.engine.read(move |_, tx| Ok(tx.care_counts(only.as_ref())?)).await?
        {
            counts.total += count;
            *counts.kinds.entry(kind).or_default() += count;
            *counts.clients.entry(client).or_default() += count;
        }
        Ok(counts)
    }

    /// Retries each entry that matches, as [`Invoices::retry`](crate::Invoices::retry) would: an unsettled attempt is asked
    /// about, never repeated. It commits as it goes, so after an error it can simply be run again.
    pub async fn retry(self, mut filter: CareFilter, decision: Decision) -> Result<CareRetried> {
        filter.client = self.tenant.narrow(filter.client)?;
        let (change, asked) = (decision.into_change(Action::Retried)?, filter.clone());
        let (invoices, credentials) = self
            .engine
            .read(move |_, tx| Ok((tx.invoices_in_care(&asked)?, tx.credentials_in_care(&asked)?)))
            .await?;

        let mut total = self.engine.retry_sources_in_care(filter.clone(), change.clone()).await?;
        self.engine.retry_responses_in_care(filter.clone(), change.clone(), &mut total).await?;
        self.engine.retry_copies_in_care(filter.clone(), change.clone(), &mut total).await?;
        self.engine.retry_files_in_care(filter.clone(), change.clone(), &mut total).await?;
        let mut chunks: VecDeque<_> =
            invoices.chunks(RETRIES_AT_ONCE).flat_map(blocking::by_account).collect();
        while let Some((account, keys)) = chunks.pop_front() {
            let (filter, change) = (filter.clone(), change.clone());
            let chunk = self.engine.change_with_slow_work(move |engine, tx| {
                tx.lock_account_at(account)?;
                let mut left_over = Vec::new();
                for &key in &keys {
                    // One that has left the list meanwhile needs nothing more.
                    if !tx.is_in_care(&filter, key)? {
                        continue;
                    }
                    let mut record = tx.invoice_at(key)?;
                    // Writing a correction may take all that one transaction is allowed.
                    if record.invoice.sha256.is_none() && keys.len() > 1 {
                        left_over.push((account, vec![key]));
                        continue;
                    }
                    match engine.retry_in(tx, &mut record, change.clone()) {
                        Ok(true) => total.retried += 1,
                        Ok(false) | Err(Error::Conflict { .. }) => total.skipped += 1,
                        Err(error) => return Err(error),
                    }
                }
                tx.wake_account(account, tx.now())?;
                Ok((total, left_over))
            });
            let left_over;
            (total, left_over) = chunk.await?;
            chunks.extend(left_over);
        }
        for record in credentials {
            let CareSubject::Credential(credential) = record.subject else { continue };
            if credential.status == CredentialStatus::Refused {
                self.engine.change(move |_, tx| retry_credential(tx, &credential)).await?;
                total.retried += 1;
            } else {
                total.skipped += 1;
            }
        }
        tracing::info!(retried = total.retried, skipped = total.skipped, "care list retried by a person");
        Ok(total)
    }
}

/// Has a worker log in with it now, unless it has been given another chance since it was listed.
fn retry_credential(tx: &mut Tx<'_>, listed: &Credential) -> Result<()> {
    let account = tx.lock_account(&listed.account())?;
    let unchanged =
        |it: &Credential| it.status == CredentialStatus::Refused && it.tested_at == listed.tested_at;
    if let Some(credential) = tx.credential(listed.id)?.filter(unchanged) {
        tx.save_credential(&Credential { retest_at: Some(tx.now()), ..credential })?;
        tx.wake_account(account, tx.now())?;
    }
    Ok(())
}

pub(super) fn entry(engine: &Engine, tx: &mut Tx<'_>, record: CareRecord) -> Result<CareEntry> {
    let CareRecord { kind, code, since, subject, .. } = record;
    let (id, client, channel, problem) = match &subject {
        CareSubject::Credential(it) => (
            format!("credential-{}", it.id),
            it.client.clone(),
            Some(it.channel),
            credential_problem(it, &code, engine.renewal_advice(it)),
        ),
        CareSubject::Invoice(record) => {
            let (it, mut problem) = (&record.invoice, invoice_problem(kind, record));
            if it.copy_of.is_some() {
                problem.next_step = format!(
                    "This is only the buyer's copy, so leave the sale as it is filed. For the copy: {}",
                    problem.next_step
                );
                if kind == CareKind::Rejected {
                    problem.next_step +=
                        " Once the buyer has the invoice, resolve this one as dealt with elsewhere.";
                }
            }
            (format!("invoice-{}", it.id), it.client.clone(), Some(it.channel), problem)
        }
        CareSubject::Source(record) => {
            let (it, (channel, problem)) = (&record.document, engine.source_trouble(&record.document)?);
            (format!("source-{}", record.key), it.client.clone(), Some(channel), problem)
        }
        CareSubject::Response(it) => {
            let channel = it.channel.ok_or(Error::Internal("a response in care has no channel"))?;
            (format!("response-{}", it.id), it.client.clone(), Some(channel), response_problem(it))
        }
        CareSubject::Copy(record) => {
            let (it, channel) = (&record.copy, tx.invoice_at(record.invoice)?.invoice.channel);
            let problem = it.problem.clone().ok_or(Error::Internal("a copy in care has no problem"))?;
            (format!("copy-{}", it.id), it.client.clone(), Some(it.channel.unwrap_or(channel)), problem)
        }
        CareSubject::File(record) => {
            let it = &record.file;
            let problem = it.problem.clone().ok_or(Error::Internal("a file in care has no problem"))?;
            (format!("file-{}", it.id), it.client.clone(), it.channel, problem)
        }
        CareSubject::Folder(record) => {
            let it = shown_folder((**record).clone(), tx.now());
            let problem = it.problem.ok_or(Error::Internal("a folder in care has no problem"))?;
            (format!("folder-{}", it.id), it.client, None, problem)
        }
    };
    let Problem { message: cause, next_step, network_code, network_message, trace_id, .. } = problem;
    let mut references = CareReferences { network_code, network_message, trace_id, ..Default::default() };
    let (mut source, mut response, mut copy, mut file, mut folder) = (None, None, None, None, None);
    let (invoice, credential) = match subject {
        CareSubject::Copy(record) => {
            references.reference.clone_from(&record.copy.network_id);
            copy = Some(record.copy);
            (None, None)
        }
        CareSubject::File(record) => {
            file = Some(record.file);
            (None, None)
        }
        CareSubject::Folder(record) => {
            folder = Some(shown_folder(*record, tx.now()));
            (None, None)
        }
        CareSubject::Response(it) => {
            if let Some(attempt) = it.attempts.last().cloned() {
                (references.reference, references.session) = (attempt.reference, attempt.session);
                references.attempted_at = Some(attempt.started_at);
            }
            response = Some(*it);
            (None, None)
        }
        CareSubject::Source(record) => {
            source = Some(*record);
            (None, None)
        }
        CareSubject::Credential(credential) => (None, Some(*credential)),
        CareSubject::Invoice(record) => {
            references.sha256 = record.invoice.sha256;
            if let Some(attempt) = tx.attempts(record.key)?.pop() {
                references.reference = attempt.reference;
                references.session = attempt.session;
                references.attempted_at = Some(attempt.started_at);
            }
            (Some(record.invoice), None)
        }
    };
    let deadline_at = invoice.as_ref().and_then(Invoice::open_deadline);
    let deadline_at = deadline_at.or(source.as_ref().and_then(|it| it.deadline_at));
    let deadline_at = deadline_at.or(file.as_ref().and_then(|it| it.deadline_at));
    Ok(CareEntry {
        id,
        kind,
        client,
        channel,
        code,
        cause,
        next_step,
        since,
        deadline_at,
        seconds_left: deadline_at.map(|at| at.duration_since(tx.now()).as_secs()),
        references,
        invoice,
        credential,
        source_document: source.map(|it| it.document),
        response,
        copy,
        file,
        folder,
    })
}

fn credential_problem(credential: &Credential, code: &str, advice: &str) -> Problem {
    credential.problem.clone().filter(|problem| problem.code == code).unwrap_or_else(|| {
        let message =
            format!("The login or a certificate of the credential for {} has expired.", credential.seller);
        Problem::new(code, message, advice)
    })
}

fn response_problem(it: &InvoiceResponse) -> Problem {
    let known = it.problem.clone().unwrap_or_else(|| {
        let next_step = "Kwit keeps trying. Check that the credential works, and whether an earlier answer \
                         to this invoice is held up.";
        Problem::new("undecided", "The network has not taken it yet.", next_step)
    });
    let lead = if it.state.is_under_way() { "It was given more than an hour ago. " } else { "" };
    Problem { message: format!("{lead}{}", known.message), ..known }
}

fn invoice_problem(kind: CareKind, record: &InvoiceRecord) -> Problem {
    let (state, known) = (record.invoice.state, record.invoice.problem.clone());
    if let Some(problem) = known.clone().filter(|_| !state.is_under_way()) {
        return problem;
    }
    let lead = match kind {
        CareKind::Late => "The deadline has passed.",
        _ => "It was handed over more than an hour ago.",
    };
    let (situation, next_step) = match state {
        State::Queued if record.delivery.awaits.is_some() => (
            "It waits for the verdict on the invoice that it refers to, or on an earlier correction of that.",
            "See to that invoice; this one follows.",
        ),
        State::Queued => (
            "It has not been sent yet.",
            "Kwit still sends it. Check the limits and announced outages for what holds it back.",
        ),
        State::Reconciling => (
            "Whether the network has it is not known.",
            "Kwit keeps asking. Do not file it another way; if you can look it up at the network, resolve it.",
        ),
        State::Submitted if let Some(cause) = &known => {
            ("The network has not decided.", cause.next_step.as_str())
        }
        _ => (
            "The network has not decided.",
            "Kwit keeps asking. If this goes on, give the references to the network's support.",
        ),
    };
    let setback = known.as_ref().map(|problem| format!(" {}", problem.message)).unwrap_or_default();
    let (message, next_step) = (format!("{lead} {situation}{setback}"), next_step.to_owned());
    match known {
        Some(problem) => Problem { message, next_step, ..problem },
        None => Problem::new(kind.as_str(), message, next_step),
    }
}
