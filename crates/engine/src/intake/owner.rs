//! Whose invoice a submission is: its client, its seller and its channel.

use kwit_core::{Channel, ClientId, Doubt, Finding, TaxId};
use kwit_documents::{Draft, IntakeOptions, Route};
use kwit_store::{AccountName, Client, InvoiceRecord, Tx};

use super::check::{Body, Checked};
use crate::{Error, Result, TenantScope};

/// The account that an invoice goes to, and what its client's settings say of it.
#[derive(Clone)]
pub(super) struct Owner {
    pub name: AccountName,
    pub allow: Vec<Doubt>,
    /// The clients that the seller is listed under, if the operator has picked none of them.
    pub likelier: Vec<ClientId>,
}

impl Checked {
    /// What decides its owner, so that a chunk looks each one up once. A cancellation's original does.
    pub fn routing(&self) -> Option<(Option<ClientId>, bool, Channel, TaxId)> {
        let facts = &self.document()?.facts;
        Some((self.options.client.clone(), self.options.route.is_some(), facts.channel, facts.seller.clone()))
    }

    /// In a dry run, `remembered` has the invoices of earlier chunks, which count as stored.
    pub fn owner(&self, tx: &mut Tx<'_>, remembered: &[&InvoiceRecord]) -> Result<Owner> {
        let (client, channel, seller) = match &self.body {
            Body::Xml(document) | Body::Json(_, Some(document)) => {
                let (channel, seller) = (document.facts.channel, &document.facts.seller);
                (
                    client_for(tx, &self.tenant, &self.options, Some(channel), Some(seller))?,
                    channel,
                    seller.clone(),
                )
            }
            Body::Json(source, None) => {
                let (channel, seller) = (self.options.channel, source.draft.seller_tax_id());
                let client = client_for(tx, &self.tenant, &self.options, channel, seller.as_ref())?;
                let (channel, seller) = of_cancelled(tx, &client.name, &source.draft, channel, remembered)?;
                (client, channel, seller)
            }
        };
        let is_listed = client.tax_ids.iter().any(|id| *id == seller || id.as_str() == seller.national());
        let mut likelier = Vec::new();
        if self.tenant == TenantScope::Operator && self.options.route.is_none() && !is_listed {
            likelier = tx.clients_listing(&seller)?;
            // A client that the operator names may be about to get a credential of its own.
            if !likelier.is_empty() || self.options.client.is_none() {
                let with_credential = tx.clients_with_credential(&seller)?;
                if with_credential.contains(&client.name) {
                    likelier.clear();
                } else if likelier.is_empty() {
                    likelier = with_credential;
                }
            }
        }
        Ok(Owner {
            name: AccountName { client: client.name, channel, seller },
            allow: client.allow,
            likelier,
        })
    }
}

/// The channel and the seller of the invoice that a cancellation names.
fn of_cancelled(
    tx: &mut Tx<'_>,
    client: &ClientId,
    draft: &Draft,
    channel: Option<Channel>,
    remembered: &[&InvoiceRecord],
) -> Result<(Channel, TaxId)> {
    let named = draft.originals().into_iter().next().unwrap_or_default();
    let stored = match (named.id, &named.number) {
        (Some(id), _) => Vec::from_iter(tx.invoice(id)?),
        (None, Some(number)) => tx.client_invoices_numbered(client, number)?,
        (None, None) => Vec::new(),
    };
    let remembered =
        remembered.iter().copied().filter(|it| Some(&it.invoice.number) == named.number.as_ref());
    let invoices = stored.iter().chain(remembered).map(|record| &record.invoice);
    let own =
        invoices.filter(|it| it.client == *client && channel.is_none_or(|channel| channel == it.channel));
    let mut accounts: Vec<_> = own.filter_map(|it| Some((it.channel, it.seller.tax_id.clone()?))).collect();
    // A network may know the seller by a part of the VAT id, as France does by the SIREN.
    let given = draft.seller_tax_id();
    accounts
        .retain(|(_, seller)| given.as_ref().is_none_or(|given| given.as_str().ends_with(seller.national())));
    accounts.sort();
    accounts.dedup();
    let refuse =
        |rule, message| Error::InvalidInvoice(vec![Finding::error(rule, message).at("/corrects/0", None)]);
    match accounts.pop() {
        Some(only) if accounts.is_empty() => Ok(only),
        Some(_) => Err(refuse(
            "json-conflict",
            "this client has invoices of that number for several sellers or channels; give the invoice's `id`, \
             or the `channel` and the seller's `tax_id`",
        )),
        None => Err(refuse("unknown-original", kwit_documents::NOTHING_TO_CANCEL)),
    }
}

pub(super) fn client_for(
    tx: &mut Tx<'_>,
    tenant: &TenantScope,
    options: &IntakeOptions,
    channel: Option<Channel>,
    seller: Option<&TaxId>,
) -> Result<Client> {
    let name = match (options.route, seller) {
        (None, _) => tenant.owner(options.client.clone())?,
        (Some(Route::Seller), _) if options.client.is_some() => {
            return Err(Error::invalid("invalid-request", "Give `client` or `route=seller`, not both."));
        }
        (Some(Route::Seller), None) => {
            return Err(Error::invalid(
                "invalid-request",
                "`route=seller` needs the seller's tax id in the invoice.",
            ));
        }
        (Some(Route::Seller), Some(seller)) => {
            tenant.require_operator()?;
            sole_client(tx.clients_of_seller(channel, seller)?, seller)?
        }
    };
    match tx.client(&name)? {
        None => Err(Error::UnknownClient(name)),
        Some(client) if client.disabled => {
            Err(Error::invalid("client-disabled", format!("Client `{name}` is disabled.")))
        }
        Some(client) => Ok(client),
    }
}

fn sole_client(clients: Vec<ClientId>, seller: &TaxId) -> Result<ClientId> {
    match <[ClientId; 1]>::try_from(clients) {
        Ok([only]) => Ok(only),
        Err(none) if none.is_empty() => Err(Error::invalid(
            "unknown-client",
            format!("No client lists the tax id {seller} or has a credential for it."),
        )),
        Err(several) => {
            let names: Vec<_> = several.iter().map(ClientId::as_str).collect();
            Err(Error::invalid(
                "ambiguous-client",
                format!("Several clients file for {seller}: {}. Name one.", names.join(", ")),
            ))
        }
    }
}
