//! Statuses that come among the incoming documents: finding the invoice that one is about.

use kwit_core::{
    InvoiceId, State,
    connector::{HeardStatus, Message, Notice, StatusSubject},
};
use kwit_documents::{
    received::{is_address_of, tax_id_in_address},
    routing,
};
use kwit_store::{InvoiceFilter, InvoiceRecord, Paging, Tx};

use super::notices::{apply, plain_ruling};
use crate::{Engine, Result, TenantScope};

const MOST_CANDIDATES: u32 = 100;

impl Engine {
    /// Adds the status to the history of the tenant's invoice that it is about, once, and says whether there
    /// is one. It has a transaction of its own, since that invoice may be another account's.
    pub(crate) async fn hear(&self, tenant: &TenantScope, heard: Option<HeardStatus>) -> Result<bool> {
        let Some(HeardStatus { about, status, bearing }) = heard else { return Ok(false) };
        let tenant = tenant.clone();
        let found = self.long_read(tenant.clone(), move |engine, tx| engine.subject_of(tx, &tenant, &about));
        let Some(InvoiceRecord { account, invoice, .. }) = found.await? else { return Ok(false) };
        let message =
            Message { id: format!("{} {} {}", invoice.id, status.code, status.message_id), at: status.at };
        let notice =
            Notice { number: invoice.number, issue_date: None, status, bearing, invoice: Some(invoice.id) };
        let noted = self.change(move |engine, tx| {
            tx.lock_account_at(account)?;
            if tx.note_message(account, &message)? {
                tx.add_notice(account, &notice)?;
            }
            // A notice that has overtaken its invoice's verdict is left to the account's turn.
            for waiting in
                tx.ripe_notices(account, MOST_CANDIDATES)?.iter().filter(|it| it.notice.invoice.is_some())
            {
                apply(engine, tx, account, waiting, plain_ruling(&waiting.notice))?;
            }
            Ok(tx.wake_account(account, tx.now())?)
        });
        noted.await.map(|()| true)
    }

    fn subject_of(
        &self,
        tx: &mut Tx<'_>,
        tenant: &TenantScope,
        about: &StatusSubject,
    ) -> Result<Option<InvoiceRecord>> {
        let (all, first) = (
            InvoiceFilter { client: tenant.narrow(None)?, with_copies: true, ..InvoiceFilter::default() },
            Paging::first(MOST_CANDIDATES),
        );
        let mut candidates = match about {
            StatusSubject::Message(id) => match id
                .parse::<InvoiceId>()
                .map_or(Ok(None), |id| tx.invoice(id))?
            {
                Some(record) => vec![record],
                None => tx.invoices(&InvoiceFilter { network_id: Some(id.clone()), ..all }, &first)?.items,
            },
            StatusSubject::Invoice { number, .. } => {
                tx.invoices(&InvoiceFilter { number: Some(number.clone()), ..all }, &first)?.items
            }
        };
        let was_sent = |it: &InvoiceRecord| {
            it.delivery.attempts > 0 || it.delivery.maybe_filed || it.invoice.state == State::Accepted
        };
        // A network with a lifecycle or a clearance of its own has the only word on its invoices.
        let is_by_peppol = |it: &InvoiceRecord| {
            self.connector(it.invoice.channel)
                .is_ok_and(|it| it.lifecycle().is_none() && it.responses().is_some())
        };
        candidates.retain(|it| tenant.covers(&it.invoice.client) && was_sent(it) && is_by_peppol(it));
        candidates.sort_by_key(|it| (it.invoice.state != State::Rejected, it.key));
        for record in candidates.into_iter().rev() {
            if self.is_between(tx, &record, about)? {
                return Ok(Some(record));
            }
        }
        Ok(None)
    }

    /// Whether a buyer's answer comes from the invoice's buyer, and goes to its seller.
    fn is_between(&self, tx: &mut Tx<'_>, record: &InvoiceRecord, about: &StatusSubject) -> Result<bool> {
        let StatusSubject::Invoice { issue_date, from, to, .. } = about else { return Ok(true) };
        let Some(invoice) = tx.document(record.invoice.id)?.and_then(|it| routing(&it).ok()) else {
            return Ok(false);
        };
        if issue_date.is_some_and(|it| it != invoice.issue_date)
            || !is_address_of(from, invoice.receiver(), &invoice)
        {
            return Ok(false);
        }
        let name = record.account_name()?;
        let inbox = self.connector(name.channel)?.inbox();
        Ok(is_address_of(to, invoice.sender(), &invoice)
            || tax_id_in_address(to).is_some_and(|id| id.is_same_taxpayer(&name.seller))
            || self.login(tx, &name)?.is_some_and(|login| inbox.has_address(&login.material, to)))
    }
}
