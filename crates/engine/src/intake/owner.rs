//! Whose invoice a submission is: its client, its seller and its channel.

use kwit_core::{Channel, ClientId, Doubt, Finding, TaxId};
use kwit_documents::{Draft, IntakeOptions, Route};
use kwit_store::{AccountName, AddedBy, Client, InvoiceRecord, Tx};

use super::check::{Body, Checked};
use crate::{Error, Result, TenantScope, tenants::disabled_client};

/// The account that an invoice goes to, and what its client's settings say of it.
#[derive(Clone)]
pub(super) struct Owner {
    pub name: AccountName,
    pub allow: Vec<Doubt>,
    /// The clients that the seller is listed under, if the operator has picked none of them.
    pub likelier: Vec<ClientId>,
}

/// All that [`Checked::owner`] goes by. A set may have the invoices of several callers, so their scope is part of it.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Routing {
    tenant: TenantScope,
    client: Option<ClientId>,
    by_seller: bool,
    channel: Channel,
    seller: TaxId,
}

impl Checked {
    /// What decides its owner, so that a set looks each one up once. A cancellation's original does.
    pub fn routing(&self) -> Option<Routing> {
        let facts = &self.document()?.facts;
        Some(Routing {
            tenant: self.tenant.clone(),
            client: self.options.client.clone(),
            by_seller: self.options.route.is_some(),
            channel: facts.channel,
            seller: facts.seller.clone(),
        })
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
                let with_credential = tx.clients_with_credential(None, &seller, AddedBy::Operator)?;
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
            client_of_seller(tx, channel, seller)?
        }
    };
    match tx.client(&name)? {
        None => Err(Error::UnknownClient(name)),
        Some(client) if client.disabled => Err(disabled_client(&name)),
        Some(client) => Ok(client),
    }
}

/// Where `route=seller` leads. Only what the operator has set or added counts, so no client can divert or
/// block another's invoices. A disabled client counts too, or its invoices would go to another unnoticed.
pub(crate) fn client_of_seller(
    tx: &mut Tx<'_>,
    channel: Option<Channel>,
    seller: &TaxId,
) -> Result<ClientId> {
    let mut clients = Vec::new();
    for name in tx.clients_listing(seller)? {
        clients.push((tx.client_is_disabled(&name)?, name));
    }
    // Listing the seller under an enabled client moves it away from a disabled one that only has a credential.
    let has_moved = clients.iter().any(|(is_disabled, _)| !is_disabled);
    for name in tx.clients_with_credential(channel, seller, AddedBy::Operator)? {
        let client = (tx.client_is_disabled(&name)?, name);
        if !(clients.contains(&client) || (client.0 && has_moved)) {
            clients.push(client);
        }
    }
    clients.sort();
    match &clients[..] {
        [(_, only)] => Ok(only.clone()),
        [] => Err(unrouted(seller, &tx.clients_with_credential(channel, seller, AddedBy::Client)?)),
        several => {
            let described = |(is_disabled, name): &(bool, ClientId)| {
                format!("{name}{}", if *is_disabled { " (disabled)" } else { "" })
            };
            let names = several.iter().map(described).collect::<Vec<_>>().join(", ");
            let advice = if several.iter().any(|(is_disabled, _)| *is_disabled) {
                "Name one, or list the tax id under the enabled client alone."
            } else {
                "Name one."
            };
            Err(Error::invalid(
                "ambiguous-client",
                format!("Several clients file for {seller}: {names}. {advice}"),
            ))
        }
    }
}

/// `holders` are the clients that have added a credential for the seller themselves.
fn unrouted(seller: &TaxId, holders: &[ClientId]) -> Error {
    let mut message =
        format!("No client lists the tax id {seller} or has a credential for it from the operator.");
    if !holders.is_empty() {
        let names = holders.iter().map(|name| format!("`{name}`")).collect::<Vec<_>>().join(", ");
        message += &format!(
            " A credential that a client added with its own key does not route, and {names} did so. To approve a \
             client, add the tax id to its `tax_ids`."
        );
    }
    Error::invalid("unknown-client", message)
}
