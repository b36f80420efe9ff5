//! Whom a client's mail comes from and which relay it takes.

use kwit_core::{
    ClientId, EmailAddress, Problem, Secret,
    connector::Material,
    mail::{MailConnection, MailFault, Mailer},
};
use kwit_store::{Client, ClientMail, Tx};
use serde_json::{Value, json};

use crate::{Engine, Error, Result, TenantScope, patch};

/// Each secret, with the fields that say where it is sent.
const SECRETS: [(&str, &[&str]); 2] = [
    ("smtp_password", &["smtp_host", "smtp_port"]),
    ("smtp_client_secret", &["smtp_host", "smtp_port", "smtp_token_url", "smtp_scope"]),
];

#[derive(Clone)]
pub(crate) struct Sender {
    /// `None` for the installation's.
    pub relay: Option<Material>,
    pub from: EmailAddress,
    pub reply_to: Option<EmailAddress>,
}

impl Engine {
    /// A copy comes from its client's own address. Only `local` is the operator itself.
    pub(crate) fn copy_sender(&self, tx: &mut Tx<'_>, client: &ClientId) -> Result<Result<Sender, Problem>> {
        let mail = tx.client(client)?.and_then(|it| it.mail).unwrap_or_default();
        if let Some(own) = own_sender(tx, client, &mail)? {
            return Ok(Ok(own));
        }
        let Some(default) = self.default_sender() else { return Ok(Err(no_relay())) };
        let may_borrow = *client == ClientId::local() || self.mailer().is_some_and(Mailer::is_simulated);
        let from = mail.from.or(may_borrow.then_some(default.from));
        Ok(from.map(|from| Sender { relay: None, from, reply_to: mail.reply_to }).ok_or_else(no_sender))
    }

    /// An alert comes from the installation, and takes a client's own relay only if that has none.
    pub(crate) fn alert_sender(
        &self,
        tx: &mut Tx<'_>,
        client: Option<&ClientId>,
    ) -> Result<Result<Sender, Problem>> {
        let own = match (self.default_sender(), client) {
            (None, Some(client)) => {
                let mail = tx.client(client)?.and_then(|it| it.mail).unwrap_or_default();
                own_sender(tx, client, &mail)?
            }
            (default, _) => default,
        };
        Ok(own.ok_or_else(no_relay))
    }

    pub(crate) async fn connect_to_relay(
        &self,
        sender: &Sender,
    ) -> Result<Box<dyn MailConnection>, MailFault> {
        let mailer = self.mailer().ok_or_else(|| MailFault::NotSetUp(no_relay()))?;
        mailer.connect(sender.relay.as_ref(), &sender.from, self.now()).await
    }

    fn mailer(&self) -> Option<&dyn Mailer> {
        self.networks.mailer.as_deref()
    }

    fn default_sender(&self) -> Option<Sender> {
        Some(Sender { relay: None, from: self.mailer()?.default_sender()?.clone(), reply_to: None })
    }

    /// Lays `patch` over the client's `mail`, and saves the secrets in it. The caller saves the client.
    pub(super) fn change_mail(
        &self,
        tx: &mut Tx<'_>,
        tenant: &TenantScope,
        client: &mut Client,
        patch: Value,
    ) -> Result<()> {
        let before = client.mail.clone().unwrap_or_default();
        let stored = relay_fields(&before, &tx.mail_secrets(&client.name)?);
        let mut fields = merged(stored.expose(), patch)?;
        let secrets = SECRETS.iter().filter_map(|(name, _)| fields.remove_entry(*name));
        let secrets = Secret::new(Value::Object(secrets.collect()));
        // Whoever reads a relay takes a blank field for none, and so must the checks here.
        fields.retain(|_, value| value.as_str().is_none_or(|text| !text.trim().is_empty()));
        let mail: ClientMail = serde_path_to_error::deserialize(Value::Object(fields)).map_err(|why| {
            invalid(format!(
                "Field `mail.{}`: {}.",
                why.path(),
                patch::without_value(&why.inner().to_string())
            ))
        })?;

        let relay = relay_fields(&ClientMail { from: None, reply_to: None, ..mail.clone() }, &secrets);
        if relay.expose().as_object().is_some_and(|fields| !fields.is_empty()) {
            let checked = self.mailer().map_or(Ok(()), |mailer| mailer.check_relay(&relay));
            checked.map_err(|flaw| invalid(format!("Field `mail`: {flaw}")))?;
            mail.from
                .as_ref()
                .ok_or_else(|| invalid("Field `mail`: `smtp_host` needs `from`, the sender's address."))?;
        }
        // Otherwise a client could have the operator's relay send in anybody's name. A relay that needs no login goes by
        // this machine's address, so it is the operator's too.
        let unvouched = |it: &ClientMail| {
            Some((it.from.clone()?, it.smtp_host.clone(), it.smtp_port)).filter(|_| it.smtp_user.is_none())
        };
        if unvouched(&mail).is_some() && unvouched(&mail) != unvouched(&before) {
            tenant.require_operator()?;
        }
        tx.save_mail_secrets(&client.name, &secrets)?;
        client.mail = Some(mail).filter(|it| *it != ClientMail::default());
        Ok(())
    }
}

fn own_sender(tx: &mut Tx<'_>, client: &ClientId, mail: &ClientMail) -> Result<Option<Sender>> {
    let Some(from) = mail.from.clone().filter(|_| mail.smtp_host.is_some()) else { return Ok(None) };
    let relay = relay_fields(mail, &tx.mail_secrets(client)?);
    Ok(Some(Sender { relay: Some(relay), from, reply_to: mail.reply_to.clone() }))
}

/// All that is set, as one object.
fn relay_fields(mail: &ClientMail, secrets: &Material) -> Material {
    Secret::new(patch::merged(secrets.expose().clone(), json!(mail)))
}

/// A relay's fields go with its host, and a login's with its user. A stored secret goes only to the server that it was
/// given for.
fn merged(stored: &Value, patch: Value) -> Result<serde_json::Map<String, Value>> {
    let given = |name: &str| patch.get(name).is_some_and(|it| !it.is_null());
    let is_cleared = |name: &str| patch.get(name).is_some_and(Value::is_null);
    let mut kept = stored.as_object().cloned().unwrap_or_default();
    let is_oauth = |name: &str| {
        matches!(name, "smtp_token_url" | "smtp_client_id" | "smtp_client_secret" | "smtp_scope")
    };
    kept.retain(|name, _| match name.as_str() {
        "from" | "reply_to" => true,
        _ if is_cleared("smtp_host") => false,
        "smtp_password" => !is_cleared("smtp_user") && !given("smtp_token_url"),
        name => {
            !(is_oauth(name)
                && (is_cleared("smtp_user") || is_cleared("smtp_token_url") || given("smtp_password")))
        }
    });
    for (secret, addresses) in
        SECRETS.iter().filter(|(name, _)| kept.contains_key(*name) && patch.get(name).is_none())
    {
        let has_moved = |name: &&&str| patch.get(name).is_some_and(|new| *new != stored[name]);
        if let Some(address) = addresses.iter().find(has_moved) {
            return Err(invalid(format!(
                "Field `mail`: `{address}` has changed, so give `{secret}` again. Kwit never sends a stored secret to another server."
            )));
        }
    }
    match patch::merged(kept.into(), patch.clone()) {
        Value::Object(fields) => Ok(fields),
        Value::Null => Ok(Default::default()),
        _ => Err(invalid("Field `mail`: it is an object, with `from` and perhaps a relay.")),
    }
}

fn invalid(message: impl Into<String>) -> Error {
    Error::invalid("invalid-request", message)
}

fn no_relay() -> Problem {
    Problem::new(
        "no-relay",
        "Kwit has no mail relay to send through.",
        "Set `mail.smtp_host` and `mail.from` in the settings and restart Kwit, or give the client a relay of its own.",
    )
}

fn no_sender() -> Problem {
    Problem::new(
        "no-sender",
        "The client has no address that its copies come from.",
        "Have the operator set the client's `mail.from`, or give the client a relay of its own.",
    )
}
