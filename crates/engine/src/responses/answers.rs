//! A buyer's answer to a received invoice.

use kwit_core::{
    BuyerAnswer, Id, InvoiceResponse,
    connector::{InboxRole, ResponseDraft, Says},
};
use kwit_store::{AccountName, ReceivedInvoice};
use serde::Deserialize;
use utoipa::ToSchema;

use super::{LONGEST_WORDS, Responses, TRIES, blank, checked_text, counting, kept_changing};
use crate::{Added, Error, Result, inbox, payments};

/// What a buyer says about an invoice.
#[derive(Debug, Clone, Deserialize, ToSchema)]
#[serde(deny_unknown_fields)]
pub struct NewAnswer {
    pub status: BuyerAnswer,
    /// The network's code for the reason. A dispute or refusal that is sent needs one.
    pub reason_code: Option<String>,
    /// In words, for the supplier. At most 2,000 characters.
    pub reason: Option<String>,
}

impl Responses<'_> {
    /// Oldest first.
    pub async fn answers(self, invoice: Id) -> Result<Vec<InvoiceResponse>> {
        let tenant = self.tenant.clone();
        self.engine
            .read(move |_, tx| {
                inbox::find(tx, &tenant, invoice)?;
                Ok(tx.responses_about(&invoice.to_string())?)
            })
            .await
    }

    /// The codes that the invoice's network has for a dispute or a refusal, each with its meaning.
    pub fn reasons(
        self,
        invoice: &ReceivedInvoice,
        answer: BuyerAnswer,
    ) -> Vec<(&'static str, &'static str)> {
        let responses = invoice.channel.and_then(|channel| self.engine.connector(channel).ok()?.responses());
        responses.map(|it| it.reasons(answer)).unwrap_or_default()
    }

    /// The same answer again, with none in between, is the same answer.
    pub async fn answer(self, id: Id, new: NewAnswer, actor: &str) -> Result<Added<InvoiceResponse>> {
        let reason_code = checked_text("reason_code", new.reason_code, 50)?.map(|it| it.to_uppercase());
        let (status, reason) = (new.status, checked_text("reason", new.reason, LONGEST_WORDS)?);
        let (invoice, document) = self.engine.inbox(self.tenant).document(id).await?;
        if invoice.roles == [InboxRole::Seller] {
            return Err(Error::conflict(
                "not-answerable",
                "This is one of the client's own sales, and only a buyer answers.",
            ));
        }
        let name = invoice.channel.zip(invoice.taxpayer).map(|(channel, seller)| AccountName {
            client: invoice.client.clone(),
            channel,
            seller,
        });
        for _ in 0..TRIES {
            let earlier = self.answers(id).await?;
            let last = earlier.iter().rfind(|it| it.state.counts());
            if let Some(same) = last.filter(|it| {
                (it.status, &it.reason_code, &it.reason) == (Some(status), &reason_code, &reason)
            }) {
                return Ok(Added { item: same.clone(), is_new: false });
            }
            let now = self.engine.now();
            let response = InvoiceResponse {
                channel: invoice.channel,
                received_invoice: Some(id),
                number: invoice.particulars.number.clone(),
                status: Some(status),
                reason_code: reason_code.clone(),
                reason: reason.clone(),
                ..blank(Id::new(now, &*self.engine.random), invoice.client.clone(), actor, now)
            };
            let mut outgoing = None;
            if let Some(name) = &name {
                let draft = ResponseDraft {
                    id: response.id,
                    at: now,
                    taxpayer: name.seller.clone(),
                    invoice: document.clone(),
                    addresses: invoice.particulars.sent_from.clone().zip(invoice.particulars.sent_to.clone()),
                    says: Says::Answer {
                        answer: status,
                        reason_code: reason_code.clone(),
                        previous: last.and_then(|it| it.status),
                    },
                    words: reason.clone(),
                };
                outgoing =
                    self.engine.write_response(name, draft).await?.map(|written| (name.clone(), written));
            }
            let (tenant, seen) = (self.tenant.clone(), counting(&earlier));
            let was_paid = last.is_some_and(|it| it.status == Some(BuyerAnswer::Paid));
            let stored = self.engine.change(move |engine, tx| {
                outgoing.as_ref().map(|(name, _)| tx.lock_account(name)).transpose()?;
                tx.lock_inbox(&response.client)?;
                if counting(&tx.responses_about(&id.to_string())?) != seen {
                    return Ok(None);
                }
                if status == BuyerAnswer::Paid || was_paid {
                    inbox::find(tx, &tenant, id)?;
                    payments::set_paid(tx, &[id], status == BuyerAnswer::Paid, false)?;
                }
                engine.add_response(tx, response, outgoing).map(Some)
            });
            if let Some(item) = stored.await? {
                return Ok(Added { item, is_new: true });
            }
        }
        Err(kept_changing())
    }
}
