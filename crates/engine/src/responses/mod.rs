//! Statuses that Kwit gives for a client: `answers` to received invoices, and `payments` for sent ones.
//!
//! Each is written once and stored. `delivery::responses` sends it, and a person's `decisions` settle
//! what that cannot.

mod answers;
mod decisions;
mod payments;

use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{
    ClientId, Id, InvoiceResponse, ResponseState,
    connector::{ResponseDraft, ResponseRefusal, WrittenResponse},
};
use kwit_documents::received::invoice_xml;
use kwit_store::{AccountName, Page, Paging, ResponseFilter, ResponseRecord, Tx};

pub(crate) use self::payments::{can_have_paid, sum_paid};
pub use self::{answers::NewAnswer, decisions::ResponseOutcome, payments::NewPayment};
use crate::{Engine, Error, Result, TenantScope};

/// How often a response is written afresh because another one for its invoice was stored meanwhile.
const TRIES: u32 = 20;
const LONGEST_WORDS: usize = 2000;

/// The answers and payments of a tenant.
#[derive(Clone, Copy)]
pub struct Responses<'a> {
    engine: &'a Engine,
    tenant: &'a TenantScope,
}

impl Engine {
    pub fn responses<'a>(&'a self, tenant: &'a TenantScope) -> Responses<'a> {
        Responses { engine: self, tenant }
    }

    /// `None` if the account's network has no such message.
    async fn write_response(
        &self,
        name: &AccountName,
        draft: ResponseDraft,
    ) -> Result<Option<WrittenResponse>> {
        let (engine, channel, file) = (self.clone(), name.channel, draft.invoice.clone());
        let write = move |file: &[u8]| {
            let Some(responses) = engine.connector(channel)?.responses() else { return Ok(None) };
            let invoice = Bytes::copy_from_slice(&invoice_xml(file));
            responses.write(&ResponseDraft { invoice, ..draft }).map_err(|refusal| match refusal {
                ResponseRefusal::Reason(message) => Error::invalid("invalid-request", message),
                ResponseRefusal::OutOfOrder(message) => Error::conflict("already-answered", message),
                ResponseRefusal::Invoice(message) => Error::conflict("not-answerable", message),
            })
        };
        self.on_file(&name.client, file, write).await?
    }

    /// Stores it as recorded or, with a message, as queued.
    fn add_response(
        &self,
        tx: &mut Tx<'_>,
        mut it: InvoiceResponse,
        outgoing: Option<(AccountName, WrittenResponse)>,
    ) -> Result<InvoiceResponse> {
        let Some((name, written)) = outgoing else { return Ok(tx.add_response(&it, None).map(|()| it)?) };
        if tx.credential_of(&name)?.is_none()
            && let Some(problem) = self.credential_problem(tx, &name)?
        {
            return Err(Error::conflict(
                "no-credential",
                format!("{} Add one, and try again.", problem.message),
            ));
        }
        let account = tx.lock_account(&name)?;
        (it.state, it.code) = (ResponseState::Queued, Some(written.code.to_owned()));
        it.reason_code = written.reason_code.map(str::to_owned);
        tx.add_response(&it, Some((account, &written.document)))?;
        tx.wake_account(account, tx.now())?;
        Ok(it)
    }
}

impl Responses<'_> {
    /// Newest first.
    pub async fn list(self, mut filter: ResponseFilter, paging: Paging) -> Result<Page<InvoiceResponse>> {
        filter.client = self.tenant.narrow(filter.client)?;
        self.engine.read(move |_, tx| Ok(tx.responses(&filter, &paging)?)).await
    }

    pub async fn get(self, id: Id) -> Result<InvoiceResponse> {
        let tenant = self.tenant.clone();
        self.engine.read(move |_, tx| Ok(find(tx, &tenant, id)?.response)).await
    }

    /// The message, as it is sent.
    pub async fn document(self, id: Id) -> Result<Bytes> {
        let tenant = self.tenant.clone();
        let document = self.engine.read(move |_, tx| {
            find(tx, &tenant, id)?;
            Ok(tx.response_document(id)?)
        });
        document.await?.ok_or(Error::NotFound("document: this response is only recorded"))
    }
}

fn find(tx: &mut Tx<'_>, tenant: &TenantScope, id: Id) -> Result<ResponseRecord> {
    tx.response(id)?.filter(|it| tenant.covers(&it.response.client)).ok_or(Error::NotFound("response"))
}

/// One that says nothing yet.
fn blank(id: Id, client: ClientId, actor: &str, now: Timestamp) -> InvoiceResponse {
    InvoiceResponse {
        id,
        version: 1,
        client,
        channel: None,
        received_invoice: None,
        invoice: None,
        number: None,
        status: None,
        reason_code: None,
        reason: None,
        reference: None,
        amount: None,
        currency: None,
        date: None,
        code: None,
        state: ResponseState::Recorded,
        network_id: None,
        problem: None,
        attempts: Vec::new(),
        actor: actor.to_owned(),
        decided_by: None,
        decision_note: None,
        created_at: now,
        updated_at: now,
    }
}

/// The ids of those that the other party has, or may get. A new response is written on the strength of them.
fn counting(responses: &[InvoiceResponse]) -> Vec<Id> {
    responses.iter().filter(|it| it.state.counts()).map(|it| it.id).collect()
}

fn kept_changing() -> Error {
    Error::conflict(
        "changed-meanwhile",
        "Others kept adding to this invoice meanwhile. Nothing was stored, so try again.",
    )
}

/// Trimmed, and `None` if it is blank. It may go into XML, which cannot hold every character.
pub(crate) fn checked_text(name: &str, text: Option<String>, longest: usize) -> Result<Option<String>> {
    let text = text.map(|it| it.trim().replace("\r\n", "\n")).filter(|it| !it.is_empty());
    let is_unfit = |c: char| (c.is_control() && !"\n\t".contains(c)) || matches!(c, '\u{fffe}' | '\u{ffff}');
    match &text {
        Some(it) if it.chars().count() > longest => {
            Err(invalid(format!("`{name}` may have at most {longest} characters.")))
        }
        Some(it) if it.chars().any(is_unfit) => Err(invalid(format!("`{name}` has a control character."))),
        _ => Ok(text),
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::invalid("invalid-request", message)
}
