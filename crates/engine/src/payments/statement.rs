//! For a seller: from the title on a bank statement to the invoices that the transfer pays.

use kwit_core::{
    Amount, ClientId, InvoiceId,
    connector::{CoveredInvoice, Mention},
    waits::after,
};
use kwit_store::AccountName;
use serde::Serialize;
use utoipa::ToSchema;

use super::{Payments, network::PATIENCE};
use crate::{Error, Result};

/// Several times what any bank carries, which bounds the calls that one title can cost.
const LONGEST_TITLE: usize = 500;

/// An invoice that a transfer's title names, by its own number or through a collective identifier.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct QuotedInvoice {
    pub network_id: String,
    /// The collective identifier that it is in.
    pub identifier: Option<String>,
    /// What the payer says it has paid for this invoice. Only an identifier can tell, and it need not.
    pub amount: Option<Amount>,
    pub currency: Option<String>,
    /// Null, like `number` and `total`, unless the client has sent it through Kwit.
    pub invoice_id: Option<InvoiceId>,
    pub number: Option<String>,
    pub total: Option<Amount>,
}

impl Payments<'_> {
    /// The network is asked only about identifiers.
    pub async fn look_up(self, client: Option<ClientId>, title: &str) -> Result<Vec<QuotedInvoice>> {
        let (engine, client) = (self.engine, self.tenant.owner(client)?);
        let (channel, network) = engine.identifier_network()?;
        if title.chars().count() > LONGEST_TITLE {
            return Err(Error::invalid(
                "invalid-request",
                format!("A title has at most {LONGEST_TITLE} characters."),
            ));
        }
        let mentions = network.mentions(title);
        if mentions.is_empty() {
            let message = format!(
                "The title has no {} number and no collective identifier, or one with a typing mistake.",
                engine.spec(channel)?.title
            );
            return Err(Error::invalid("nothing-quoted", message));
        }
        let (deadline, mut quoted) = (after(engine.now(), PATIENCE), Vec::new());
        for Mention { id, seller, is_identifier } in mentions {
            let covered = if is_identifier {
                let ports = engine.identifier_ports(&client, &seller).await?;
                Box::pin(engine.ask_network(deadline, || network.contents(ports.account(), &id))).await?
            } else {
                vec![CoveredInvoice { network_id: id.clone(), payment: None }]
            };
            if covered.is_empty() {
                return Err(Error::NotFound("collective identifier at the network"));
            }
            let (name, identifier) =
                (AccountName { client: client.clone(), channel, seller }, is_identifier.then_some(id));
            let matched = engine.long_read(self.tenant.acting_for(Some(&client)), move |_, tx| {
                tx.client(&name.client)?.ok_or_else(|| Error::UnknownClient(name.client.clone()))?;
                let account = tx.account_key(&name)?;
                let each = |CoveredInvoice { network_id, payment }| {
                    let sent =
                        account.map(|account| tx.invoice_filed_as(account, &network_id)).transpose()?;
                    let (sent, (amount, currency)) = (sent.flatten().map(|it| it.invoice), payment.unzip());
                    Ok(QuotedInvoice {
                        network_id,
                        identifier: identifier.clone(),
                        amount,
                        currency: currency.or_else(|| Some(sent.as_ref()?.currency.clone())),
                        invoice_id: sent.as_ref().map(|it| it.id),
                        total: sent.as_ref().map(|it| it.total),
                        number: sent.map(|it| it.number),
                    })
                };
                covered.into_iter().map(each).collect::<Result<Vec<_>>>()
            });
            quoted.extend(matched.await?);
        }
        Ok(quoted)
    }
}
