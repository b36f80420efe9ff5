//! Who is behind a login, and what they may do in its context. A holder may do everything until a
//! [`Grant`] says otherwise.

use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::KsefRoute;
use super::auth::{Context, ContextKind};
use super::handler::Handler;
use super::refusal::{HandlerResult, KsefRefusal};
use crate::error::Result;
use crate::store::Tx;
use crate::{Effect, wire};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Permission {
    InvoiceWrite,
    InvoiceRead,
    /// Shows the sessions that other holders have opened.
    Introspection,
    /// Only a grant gives it, since either right to invoices covers it.
    CollectiveIdentifierManage,
}

pub(super) const ALL: [Permission; 3] =
    [Permission::InvoiceWrite, Permission::InvoiceRead, Permission::Introspection];

/// All that one holder may do in one context, from their next access token on.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Grant {
    /// A NIP or an internal id.
    pub context: String,
    /// A NIP, a PESEL, a certificate's SHA-256 fingerprint in hex, or a token.
    pub holder: String,
    pub permissions: Vec<Permission>,
    /// When a token ends.
    pub valid_to: Option<Timestamp>,
}

/// A person or a company, as KSeF identifies them.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Holder {
    #[serde(rename = "type")]
    pub kind: HolderKind,
    pub value: String,
}

#[derive(Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
pub(super) enum HolderKind {
    Nip,
    Pesel,
    #[default]
    Fingerprint,
}

impl Holder {
    /// Each token has an author of its own, whose id does not give the token away.
    pub fn of_token(tx: &Tx, token: &str) -> Self {
        Self { kind: HolderKind::Fingerprint, value: hex::encode_upper(tx.derive(token)) }
    }

    pub fn owns(&self, context: &Context) -> bool {
        self.kind == HolderKind::Nip && context.kind == ContextKind::Nip && self.value == context.value
    }

    pub fn grant(&self, tx: &Tx, context: &Context) -> Result<Option<Grant>> {
        tx.setting(&setting(&context.value, &self.value))
    }

    pub fn permissions(&self, tx: &Tx, context: &Context) -> Result<Vec<Permission>> {
        Ok(match self.grant(tx, context)? {
            _ if self.owns(context) => ALL.to_vec(),
            Some(grant) => grant.permissions,
            // A company is a stranger in another's context.
            None if self.kind == HolderKind::Nip && self.value != context.nip() => Vec::new(),
            None => ALL.to_vec(),
        })
    }
}

fn setting(context: &str, holder: &str) -> String {
    format!("ksef grant {context} {holder}")
}

pub(super) fn grant(tx: &Tx, grant: Grant) -> Result<()> {
    let is_id =
        [10, 11, 64].contains(&grant.holder.len()) && grant.holder.bytes().all(|it| it.is_ascii_hexdigit());
    let holder = if is_id { grant.holder.to_uppercase() } else { Holder::of_token(tx, &grant.holder).value };
    tx.set(&setting(&grant.context, &holder), &Grant { holder, ..grant })
}

/// Refuses a route that the login has no right to.
pub(super) fn require(handler: &Handler) -> Result<(), KsefRefusal> {
    use {KsefRoute as R, Permission as P};
    let any_of: &[Permission] = match handler.target.route {
        R::OpenOnline | R::SendInvoice | R::CloseOnline | R::OpenBatch | R::CloseBatch => &[P::InvoiceWrite],
        R::Sessions | R::SessionStatus | R::SessionInvoices | R::FailedInvoices | R::InvoiceStatus => {
            &[P::InvoiceWrite, P::Introspection]
        }
        R::InvoiceUpo | R::InvoiceUpoByNumber | R::SessionUpo => &[P::InvoiceWrite, P::Introspection],
        R::DownloadInvoice | R::QueryMetadata | R::StartExport | R::ExportStatus => &[P::InvoiceRead],
        R::MakeIdentifier | R::QueryIdentifiers | R::IdentifierInvoices | R::IdentifiersOfInvoice => {
            &[P::InvoiceRead, P::InvoiceWrite, P::CollectiveIdentifierManage]
        }
        _ => return Ok(()),
    };
    let login = handler.login()?;
    any_of.iter().any(|&it| login.may(it)).then_some(()).ok_or(KsefRefusal::Forbidden("missing-permissions"))
}

pub(super) fn own(handler: &mut Handler) -> HandlerResult {
    handler.page_size(100)?;
    let is_empty = handler.faults.fires(&Effect::ListEmpty);
    let login = handler.login()?;
    let held = ALL.into_iter().filter(|&it| login.may(it) && !is_empty);
    let row = |permission: Permission| {
        json!({
            "id": format!("00000000-0000-4000-8000-{:012}", permission as u8),
            "permissionScope": permission,
            "description": "Nadane w piaskownicy",
            "permissionState": "Active",
            "startDate": "2026-02-01T00:00:00Z",
            "canDelegate": false,
        })
    };
    let (owned, granted): (Vec<Permission>, Vec<Value>) = match login.holder.owns(&login.context) {
        true => (held.collect(), Vec::new()),
        false => (Vec::new(), held.map(row).collect()),
    };
    Ok(wire::json(200, json!({ "permissions": granted, "ownerPermissions": owned, "hasMore": false })))
}
