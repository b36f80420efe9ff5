//! Reading and checking submissions, outside any transaction.

use std::collections::BTreeMap;

use futures_util::future::try_join_all;
use jiff::Timestamp;
use kwit_core::{Channel, ClientId, Finding, Sha256};
use kwit_documents::{
    Document, Draft, IntakeOptions, OriginalRef, OutputFormat, Outputs, Reading, Relation, SellerDefaults,
    books, is_pdf, read_xml,
};
use kwit_store::{Packed, Tx};

use super::{
    Format, StoredFile, StoredJson, Submission,
    comparison::Ahead,
    copies::CopyInputs,
    doubts, glyphs, labels,
    owner::client_for,
    postponed::{IntakeOrder, Stage},
    sales,
};
use crate::{
    Engine, Error, Result, TenantScope,
    invoices::Letterhead,
    runtime::{WhenBusy, Work},
};

/// A chunk is parsed by this many validators at once. More would only outrun the store's one writer.
const SHARES: usize = 2;

const SMALL_BYTES: usize = 8_000;

/// The rule that stops a valid invoice from being sent, but does not fail its dry run.
pub(super) const CHANNEL_REQUIRED: &str = "channel-required";

/// An invoice with no error but doubts, whose client is yet to be looked up. Its doubts are judged
/// only then, since a repeat has none and the client may allow some.
pub(super) struct Checked {
    pub tenant: TenantScope,
    pub options: IntakeOptions,
    pub body: Body,
    pub findings: Vec<Finding>,
    pub content_hash: Sha256,
    /// Its file's name, the default for `external_id`.
    pub name: Option<String>,
    pub idempotency_key: Option<String>,
    /// Whether it repeats a cancelled invoice that has its content, and so is not filed after all.
    pub stays_cancelled: bool,
    /// Of its document, unless that is going to be written again.
    pub file: Option<StoredFile>,
    /// Its JSON as it is stored, likewise.
    pub source: Option<Packed>,
    /// Likewise.
    pub copies: CopyInputs,
    pub ahead: Option<Box<Ahead>>,
}

pub(super) enum Body {
    Xml(Document),
    /// If it names originals, it is written again once they are looked up. A cancellation has no
    /// document before that.
    Json(Box<StoredJson>, Option<Document>),
}

pub(super) struct CheckFailure {
    pub channel: Option<Channel>,
    pub error: Error,
}

pub(super) type CheckResult = Result<Checked, CheckFailure>;

/// A JSON invoice cannot be checked before its client's defaults are known.
enum Parsed {
    Done(Box<CheckResult>),
    Json(Box<(Draft, IntakeOptions, Option<String>)>),
}

/// What a JSON invoice takes from its client.
#[derive(Default)]
struct FromClient {
    defaults: Option<SellerDefaults>,
    /// Only for a hybrid PDF.
    letterhead: Option<Letterhead>,
}

impl Engine {
    pub(super) async fn check(
        &self,
        tenant: &TenantScope,
        submissions: Vec<Submission>,
        when_busy: WhenBusy,
    ) -> Result<Vec<CheckResult>> {
        let now = self.now();
        let work = work_of(tenant, &submissions);
        let parsed = self.parse_all(tenant, submissions, when_busy, now).await?;
        if parsed.iter().all(|it| matches!(it, Parsed::Done(_))) {
            return Ok(parsed
                .into_iter()
                .map(|it| finish(tenant, it, Ok(FromClient::default()), now))
                .collect());
        }

        let own_tenant = tenant.clone();
        let with_defaults = self.read(move |_, tx| {
            let mut letterheads = BTreeMap::new();
            let look_up = |parsed| match &parsed {
                Parsed::Json(json) => {
                    match from_client(tx, &own_tenant, (&json.0, &json.1), &mut letterheads) {
                        Err(error) if error.is_ours() => Err(error),
                        defaults => Ok((parsed, defaults)),
                    }
                }
                Parsed::Done(_) => Ok((parsed, Ok(FromClient::default()))),
            };
            parsed.into_iter().map(look_up).collect::<Result<Vec<_>>>()
        });
        let (with_defaults, tenant) = (with_defaults.await?, tenant.clone());
        let render_all = move || {
            with_defaults.into_iter().map(|(it, defaults)| finish(&tenant, it, defaults, now)).collect()
        };
        self.on_validator(work, WhenBusy::Wait, render_all).await
    }

    async fn parse_all(
        &self,
        tenant: &TenantScope,
        submissions: Vec<Submission>,
        when_busy: WhenBusy,
        now: Timestamp,
    ) -> Result<Vec<Parsed>> {
        if matches!(&submissions[..], [only] if only.is_small()) {
            return Ok(submissions.into_iter().map(|it| parse(tenant, it, now)).collect());
        }
        let (mut rest, mut shares) = (submissions.into_iter().peekable(), Vec::new());
        let share_size = rest.len().div_ceil(if when_busy == WhenBusy::Wait { SHARES } else { 1 });
        while rest.peek().is_some() {
            let (share, tenant): (Vec<_>, _) = (rest.by_ref().take(share_size).collect(), tenant.clone());
            let work = work_of(&tenant, &share);
            let parse_share = move || share.into_iter().map(|it| parse(&tenant, it, now)).collect::<Vec<_>>();
            shares.push(self.on_validator(work, when_busy, parse_share));
        }
        Ok(try_join_all(shares).await?.into_iter().flatten().collect())
    }
}

/// Submissions that come together name the same client, if any.
fn work_of(tenant: &TenantScope, submissions: &[Submission]) -> Work {
    let of = tenant.acting_for(submissions.first().and_then(|it| it.options.client.as_ref()));
    Work::on_files(of, submissions.iter().map(|it| &it.bytes[..]))
}

impl Submission {
    /// Whether parsing it is so quick that handing it to another thread would cost about as much. A PDF may unpack
    /// to any size.
    fn is_small(&self) -> bool {
        self.bytes.len() <= SMALL_BYTES && !is_pdf(&self.bytes)
    }
}

/// Checks an invoice with no store. Originals that a JSON invoice names cannot be looked up, and
/// give a warning.
pub fn check_alone(submission: Submission, now: Timestamp) -> Reading {
    let Submission { bytes, format, mut options, .. } = submission;
    let mut reading = match format {
        Format::Xml => read_as_given(bytes, &options, now),
        Format::Json => match Draft::parse(&bytes) {
            Ok(draft) => {
                options = labels::merge(options, draft.options());
                preview(&draft, &options, None, now)
            }
            Err(findings) => Reading { channel: options.channel, findings, document: None, copy: None },
        },
    };
    let unfiled = reading.document.as_ref().and_then(|it| books::unfiled_at_home(&it.facts));
    reading.findings.extend(unfiled.map(|(_, warning)| warning));
    doubts::judge(&mut reading.findings, &options, format, &[]);
    reading
}

fn read_as_given(bytes: Vec<u8>, options: &IntakeOptions, now: Timestamp) -> Reading {
    let mut reading = read_xml(bytes, options.channel, now);
    reading.findings.extend(labels::check_for_xml(options));
    reading
}

fn outputs(options: &IntakeOptions) -> Outputs {
    Outputs { format: options.format, copy_to: options.copy_to_channel }
}

/// A correction takes its format from its original, which is looked up later. It is not refused here for rules that
/// a hybrid PDF would not have to meet.
fn preview(
    draft: &Draft,
    options: &IntakeOptions,
    defaults: Option<&SellerDefaults>,
    now: Timestamp,
) -> Reading {
    let write = |outputs| draft.preview(now, options.channel, defaults, outputs);
    let (mut reading, is_fatal) =
        (write(outputs(options)), |it: &Reading| it.findings.iter().any(Finding::is_fatal));
    if options.format == Some(OutputFormat::FacturX) {
        glyphs::warn_of_missing(&mut reading);
    }
    if !is_fatal(&reading) || options.format.is_some() || draft.originals().is_empty() {
        return reading;
    }
    Some(write(Outputs { format: Some(OutputFormat::FacturX), ..outputs(options) }))
        .filter(|it| !is_fatal(it))
        .unwrap_or(reading)
}

fn parse(tenant: &TenantScope, submission: Submission, now: Timestamp) -> Parsed {
    let Submission { bytes, format, options, name } = submission;
    match format {
        Format::Xml => {
            let reading = read_as_given(bytes, &options, now);
            Parsed::Done(Box::new(judge(tenant, reading, options, name, None)))
        }
        Format::Json => match Draft::parse(&bytes) {
            Ok(draft) => {
                let options = labels::merge(options, draft.options());
                Parsed::Json(Box::new((draft, options, name)))
            }
            Err(findings) => Parsed::Done(Box::new(Err(CheckFailure {
                channel: options.channel,
                error: Error::InvalidInvoice(findings),
            }))),
        },
    }
}

fn finish(
    tenant: &TenantScope,
    parsed: Parsed,
    from_client: Result<FromClient>,
    now: Timestamp,
) -> CheckResult {
    let (draft, options, name) = match parsed {
        Parsed::Done(outcome) => return *outcome,
        Parsed::Json(json) => *json,
    };
    let channel = options.channel;
    let failure = |error| CheckFailure { channel, error };
    let FromClient { defaults, letterhead } = from_client.map_err(failure)?;
    let mut reading = preview(&draft, &options, defaults.as_ref(), now);
    let (outputs, language) = (outputs(&options), options.copy_lang);
    if let Some(letterhead) = letterhead.filter(|_| draft.originals().is_empty()) {
        reading.document =
            reading.document.map(|it| letterhead.hybrid(it, language)).transpose().map_err(failure)?;
    }
    let source = StoredJson { draft, seller_defaults: defaults, provisional: None, outputs, language };
    judge(tenant, reading, options, name, Some(source))
}

fn judge(
    tenant: &TenantScope,
    reading: Reading,
    options: IntakeOptions,
    name: Option<String>,
    source: Option<StoredJson>,
) -> CheckResult {
    let Reading { channel, mut findings, document, copy } = reading;
    findings.extend(labels::check(&options));
    let is_cancellation = source.as_ref().is_some_and(|source| source.draft.is_cancellation());
    if channel.is_none() && !is_cancellation && !findings.iter().any(Finding::is_fatal) {
        let message = "the invoice is plain EN 16931 and names no network; give a `channel` to send it";
        findings.push(Finding::error(CHANNEL_REQUIRED, message));
    }
    let format = if source.is_some() { Format::Json } else { Format::Xml };
    let stored =
        |document: &Document| StoredFile::of(document).map_err(|error| CheckFailure { channel, error });
    let copies = document.as_ref().map(|it| CopyInputs::of(&options, it, copy)).transpose();
    let copies = copies.map_err(|error| CheckFailure { channel, error })?.unwrap_or_default();
    let mut packed_source = None;
    let (content_hash, file, body) = match (source, document) {
        (Some(source), document) if !findings.iter().any(Finding::is_fatal) => {
            let file =
                document.as_ref().filter(|_| source.draft.originals().is_empty()).map(stored).transpose()?;
            let packed = file.as_ref().map(|_| source.packed(source.outputs, None)).transpose();
            packed_source = packed.map_err(|error| CheckFailure { channel, error })?;
            (Sha256::of(&source.draft.canonical()), file, Body::Json(Box::new(source), document))
        }
        (None, Some(document)) if !findings.iter().any(Finding::is_fatal) => {
            let file = stored(&document)?;
            (file.sha256, Some(file), Body::Xml(document))
        }
        _ => {
            doubts::judge(&mut findings, &options, format, &[]);
            return Err(CheckFailure { channel, error: Error::InvalidInvoice(findings) });
        }
    };
    Ok(Checked {
        tenant: tenant.clone(),
        options,
        body,
        findings,
        content_hash,
        name,
        idempotency_key: None,
        stays_cancelled: false,
        file,
        source: packed_source,
        copies,
        ahead: None,
    })
}

/// `letterheads` has those that the chunk has needed so far.
fn from_client(
    tx: &mut Tx<'_>,
    tenant: &TenantScope,
    (draft, options): (&Draft, &IntakeOptions),
    letterheads: &mut BTreeMap<ClientId, Letterhead>,
) -> Result<FromClient> {
    let client = client_for(tx, tenant, options, options.channel, draft.seller_tax_id().as_ref())?;
    let is_hybrid = options.format == Some(OutputFormat::FacturX);
    if is_hybrid && !letterheads.contains_key(&client.name) {
        letterheads.insert(client.name.clone(), Letterhead::read(tx, &client.name)?);
    }
    let defaults = client.seller_defaults.map(serde_json::from_value).transpose();
    Ok(FromClient {
        defaults: defaults.map_err(|_| Error::Internal("a client's seller defaults cannot be read"))?,
        letterhead: letterheads.get(&client.name).filter(|_| is_hybrid).cloned(),
    })
}

impl Checked {
    pub fn document(&self) -> Option<&Document> {
        match &self.body {
            Body::Xml(document) => Some(document),
            Body::Json(_, document) => document.as_ref(),
        }
    }

    pub fn draft(&self) -> Option<&Draft> {
        if let Body::Json(source, _) = &self.body { Some(&source.draft) } else { None }
    }

    pub fn number(&self) -> &str {
        match &self.body {
            Body::Xml(document) | Body::Json(_, Some(document)) => &document.facts.number,
            Body::Json(source, None) => source.draft.number(),
        }
    }

    pub fn is_offline(&self) -> bool {
        self.options.issued_offline == Some(true) || self.options.technical_correction_of.is_some()
    }

    /// Whether it names earlier invoices.
    pub fn refers(&self) -> bool {
        !self.references().is_empty()
    }

    /// The earlier invoices that it names.
    pub fn references(&self) -> Vec<OriginalRef> {
        match &self.body {
            Body::Xml(document) => document.facts.corrects.iter().map(sales::reference).collect(),
            Body::Json(source, _) => source.draft.originals(),
        }
    }

    /// Its place in the order of intake, if it refers to other invoices and so must wait for the rest of
    /// its upload.
    pub fn order(&self) -> Option<IntakeOrder> {
        if !self.refers() {
            return None;
        }
        let Some(Document { facts, .. }) = self.document() else {
            return Some(IntakeOrder::new(Stage::Cancellation, self.draft()?.issue_date(), self.number()));
        };
        let stage = match Relation::of(&facts.kind, facts.total, &facts.corrects, self.draft()) {
            Relation::Corrects(_) => Stage::Correction,
            // It deducts its advances as their corrections have left them.
            _ if self.draft().is_some_and(Draft::is_settlement) => Stage::Correction,
            Relation::Follows(_) | Relation::None => Stage::Sale,
        };
        Some(IntakeOrder::new(stage, facts.issue_date, &facts.number))
    }
}
