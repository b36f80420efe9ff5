//! A credential as it is uploaded, and finding the stored one that it is about.

use kwit_core::{
    Channel, ClientId, Id, Secret, TaxId,
    connector::{InboxRole, Material},
    spec::{ChannelSpec, Field},
};
use kwit_store::{AccountName, Tx};
use serde::{Deserialize, Deserializer};
use serde_json::{Map, Value};

use super::{find, invalid, stored::Stored};
use crate::{Engine, Error, Result, TenantScope, null_as_default};

/// A new credential, or a change to one. What is left out stays as it is, and `null` clears it.
#[derive(Clone, Default, Deserialize)]
pub struct NewCredential {
    pub client: Option<ClientId>,
    /// It may be left out if the credential is named by its id.
    pub channel: Option<Channel>,
    /// The credential whose certificate this one borrows. `Some(None)` ends the borrowing.
    #[serde(default, deserialize_with = "null_as_default")]
    pub uses: Option<Option<Id>>,
    #[serde(default, deserialize_with = "null_as_default")]
    pub sync: Option<bool>,
    /// With `sync`. An empty list means the buyer.
    #[serde(default, deserialize_with = "null_as_default")]
    pub sync_roles: Option<Vec<InboxRole>>,
    /// Discards a new login that has not taken over. In JSON this is `"replacement": null`.
    #[serde(default, rename = "replacement", deserialize_with = "is_null")]
    pub discards_replacement: bool,
    /// Gives up the certificates that are being obtained. In JSON this is `"enrollment": null`.
    #[serde(default, rename = "enrollment", deserialize_with = "is_null")]
    pub discards_enrollment: bool,
    /// Lets a new login take over although it cannot ask about invoices that the old one has sent.
    #[serde(default)]
    pub force: bool,
    /// The channel's own fields, which its connector reads.
    #[serde(flatten)]
    pub fields: Map<String, Value>,
}

fn is_null<'de, D: Deserializer<'de>>(deserializer: D) -> Result<bool, D::Error> {
    match Value::deserialize(deserializer)? {
        Value::Null => Ok(true),
        _ => Err(serde::de::Error::custom(
            "`replacement` and `enrollment` can only be null, which discards them",
        )),
    }
}

/// An upload whose credential has been looked up.
pub(super) struct Request {
    pub name: AccountName,
    pub stored: Option<Stored>,
    /// The channel's own fields, with the seller's id as invoices carry it.
    pub given: Material,
}

impl Engine {
    pub(super) fn read_request(
        &self,
        tx: &mut Tx<'_>,
        tenant: &TenantScope,
        id: Option<Id>,
        new: NewCredential,
    ) -> Result<Request> {
        let named = id.map(|id| find(tx, tenant, id)).transpose()?.map(|it| it.account());
        let client = tenant.owner(new.client.or(named.as_ref().map(|it| it.client.clone())))?;
        let channel = new.channel.or(named.as_ref().map(|it| it.channel));
        let channel = channel
            .ok_or_else(|| Error::invalid("invalid-request", "In the body: missing field `channel`."))?;
        let spec = self.spec(channel)?;
        let mut given = Secret::new(Value::Object(new.fields));
        spec.check_names(&given).map_err(invalid)?;

        let account = |seller| AccountName { client: client.clone(), channel, seller };
        let seller = match (&named, spec.credential.seller_fields().find(|field| field.is_in(&given))) {
            (Some(named), None) => named.seller.clone(),
            (_, field) => {
                spec.check_seller(&given).map_err(invalid)?;
                let field = field.unwrap_or(&spec.credential.seller);
                let id = read_id(tx, spec, field, &given, account)?;
                given = with_field(&given, field, id);
                (spec.credential.read_seller)(&given).map_err(invalid)?
            }
        };
        let name = account(seller);
        if named.is_some_and(|named| named != name) {
            return Err(invalid(
                "That credential has another client, channel or seller, and these cannot change.",
            ));
        }
        let stored = tx.credential_of(&name)?.map(|it| Stored::read(tx, it)).transpose()?;
        Ok(Request { name, stored, given })
    }
}

/// Checks the id in `field`, unless the client has it already. One that its stored invoices carry passes
/// too, since they could otherwise never get a credential.
fn read_id(
    tx: &mut Tx<'_>,
    spec: &ChannelSpec,
    field: &Field,
    given: &Material,
    account: impl Fn(TaxId) -> AccountName,
) -> Result<String> {
    let typed = field.value(given).unwrap_or_default();
    let checked = field.read_id.map_or_else(|| Ok(typed.clone()), |read_id| read_id(&typed));
    if let Ok(name) = (spec.credential.read_seller)(given).map(account) {
        if field.name == spec.credential.seller.name {
            let has_invoices = tx.tallies(Some(&name.client))?.iter().any(|tally| tally.account == name);
            if has_invoices || tx.credential_of(&name)?.is_some() {
                return Ok(typed);
            }
        } else if let Some(credential) = tx.credential_of(&name)? {
            let bare = |id: &str| TaxId::new(id).national().to_owned();
            let stored = field.value(&tx.credential_material(credential.id)?);
            if let Some(stored) = stored.filter(|stored| bare(stored) == bare(&typed)) {
                return Ok(stored);
            }
        }
    }
    checked.map_err(|why| invalid(format!("Check `{}`. {why}", field.name)))
}

fn with_field(material: &Material, field: &Field, value: String) -> Material {
    let mut fields = material.expose().as_object().cloned().unwrap_or_default();
    fields.insert(field.name.to_owned(), value.into());
    Secret::new(fields.into())
}
