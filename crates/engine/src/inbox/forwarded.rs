//! Taking what an access point forwards. Its answer is the confirmation, so that is given only after the commit.

use std::time::Duration;

use bytes::Bytes;
use kwit_core::{
    Channel, ClientId, TaxId,
    connector::{InboxSource, MediaType, Receipt, StatusSubject},
};
use kwit_documents::received::{self, plain_address, tax_id_in_address};
use kwit_store::{AddedBy, AlertKind, AlertSubject, Credential, Paging, Recipient, Tx};

use super::{Inbox, intake::check_size};
use crate::{
    Engine, Error, Result, TenantScope,
    intake::client_of_seller,
    monitoring::NewAlert,
    runtime::{WhenBusy, Work},
};

const ALERT_INTERVAL: Duration = Duration::from_secs(3600);

/// A message that is on disk.
#[derive(Debug, Clone)]
pub struct Forwarded {
    /// Of the receiver, which the access point needs for its reports.
    pub country: Option<String>,
}

impl Inbox<'_> {
    /// `envelope` is a whole Standard Business Document. A disabled client's is kept too, since it has been delivered.
    pub async fn take_forwarded(self, client: Option<ClientId>, envelope: Bytes) -> Result<Forwarded> {
        let (engine, only, now) = (self.engine, self.tenant.narrow(client)?, self.engine.now());
        check_size(&envelope)?;
        let work = Work::on_files(self.tenant.acting_for(only.as_ref()), [&envelope[..]]);
        let open = move || {
            let message =
                received::open_envelope(&envelope, now).map_err(|it| Error::InvalidInvoice(vec![it]))?;
            let (address, routing) =
                (plain_address(&message.receiver), kwit_documents::routing(&message.document));
            let country = routing.ok().and_then(|it| it.receiver().country.clone());
            let envelope = Receipt { media_type: MediaType::Xml.to_string(), bytes: envelope };
            Result::<_>::Ok((message.into_parcel(envelope, now), address, country))
        };
        let (mut parcel, address, country) = engine.on_validator(work, WhenBusy::Wait, open).await??;
        let forwarded = |taxpayer: Option<&TaxId>| Forwarded {
            country: country.as_deref().or(taxpayer.and_then(TaxId::country)).map(str::to_owned),
        };

        // A message level status is addressed to the access point, and not to a client.
        let is_about_message =
            parcel.status.as_ref().is_some_and(|it| matches!(it.about, StatusSubject::Message(_)));
        if is_about_message {
            engine.hear(&self.tenant.acting_for(only.as_ref()), parcel.status.take()).await?;
            return Ok(forwarded(None));
        }
        let buyer = parcel.arrivals.first().and_then(|it| it.particulars.buyer.tax_id.clone());
        let asked = address.clone();
        let to = match engine.read(move |engine, tx| engine.recipient_at(tx, only, &asked, buyer)).await {
            Err(error @ Error::Invalid { .. }) => {
                // A buyer's answer names its invoice well enough.
                if engine.hear(self.tenant, parcel.status.take()).await? {
                    return Ok(forwarded(tax_id_in_address(&address).as_ref()));
                }
                engine.change(move |engine, tx| engine.alert_on_stray(tx, &address)).await?;
                return Err(error);
            }
            to => to?,
        };
        let answer = forwarded(to.taxpayer.as_ref());
        if !engine.hear(&TenantScope::Client(to.client.clone()), parcel.status.take()).await? {
            engine
                .change(move |engine, tx| engine.open_inbox(tx, &to.client)?.store(tx, &to, parcel))
                .await?;
        }
        Ok(answer)
    }
}

impl Engine {
    /// Goes by the address, since that is what the network delivers to. Only what the operator has set
    /// leads from one client to another.
    fn recipient_at(
        &self,
        tx: &mut Tx<'_>,
        only: Option<ClientId>,
        address: &str,
        buyer: Option<TaxId>,
    ) -> Result<Recipient> {
        let in_address = tax_id_in_address(address);
        let by_tax_id = match (&only, &in_address) {
            (None, Some(id)) => Some(client_of_seller(tx, None, id)),
            _ => None,
        };
        let client = match (only, by_tax_id) {
            (Some(client), _) => tx.client(&client)?.ok_or(Error::UnknownClient(client))?.name,
            (None, Some(Err(error))) if error.slug() != "unknown-client" => return Err(error),
            (None, Some(Ok(client))) => client,
            (None, _) => self.client_with_address(tx, address)?,
        };
        let taxpayer = in_address.or(buyer);
        let fits = |it: &Credential| taxpayer.as_ref().is_some_and(|id| id.is_same_taxpayer(&it.seller));
        let best = self
            .access_points(tx, Some(&client), address)?
            .into_iter()
            .filter(|(it, is_named)| *is_named || fits(it))
            .min_by_key(|(_, is_named)| !is_named);
        Ok(match best {
            Some((credential, _)) => {
                Recipient { client, channel: Some(credential.channel), taxpayer: Some(credential.seller) }
            }
            None => Recipient { client, channel: Some(Channel::Peppol), taxpayer },
        })
    }

    fn client_with_address(&self, tx: &mut Tx<'_>, address: &str) -> Result<ClientId> {
        let named = self
            .access_points(tx, None, address)?
            .into_iter()
            .filter(|(it, is_named)| *is_named && it.added_by == AddedBy::Operator);
        let mut clients: Vec<_> = named.map(|(it, _)| it.client).collect();
        if clients.is_empty() {
            clients = tx.clients(None, &Paging::first(2))?.items.into_iter().map(|it| it.name).collect();
        }
        clients.sort();
        clients.dedup();
        <[ClientId; 1]>::try_from(clients)
            .map(|[only]| only)
            .map_err(|_| Error::invalid("unknown-client", stray(address)))
    }

    /// The credentials that receive at an access point, each with whether it names `address` as its own.
    fn access_points(
        &self,
        tx: &mut Tx<'_>,
        only: Option<&ClientId>,
        address: &str,
    ) -> Result<Vec<(Credential, bool)>> {
        let mut found = Vec::new();
        for channel in [Channel::Peppol, Channel::DeXrechnung] {
            let inbox = self.connector(channel)?.inbox();
            for credential in tx.credentials_on(channel, only)? {
                // One that is damaged must not stop the others' invoices.
                let Ok(Some(login)) = self.login(tx, &credential.account()) else { continue };
                if inbox.sources(&login.material).is_ok_and(|it| it.contains(&InboxSource::AccessPoint)) {
                    found.push((credential, inbox.has_address(&login.material, address)));
                }
            }
        }
        Ok(found)
    }

    fn alert_on_stray(&self, tx: &mut Tx<'_>, address: &str) -> Result<()> {
        let message =
            format!("The access point forwarded a message that Kwit had to turn away. {}", stray(address));
        let about = AlertSubject {
            channel: Some(Channel::Peppol),
            code: Some("unknown-client".to_owned()),
            ..Default::default()
        };
        self.raise_once(
            tx,
            &format!("stray {address:.130}"),
            ALERT_INTERVAL,
            NewAlert { kind: AlertKind::InboxIncomplete, message, about },
        )
    }
}

fn stray(address: &str) -> String {
    format!(
        "No single client receives at the Peppol address {address:.130}. Give one client its tax id, or give its credential \
         that address as `participant_id`, and have the message forwarded again."
    )
}
