//! Reading a Peppol or XRechnung credential. Errors are shown to the user, and quote no secret.

use kwit_core::{
    Channel, EmailAddress, Secret, TaxId,
    connector::{Account, Halt, Material},
    spec::Field,
};
use kwit_documents::Identifier;
use serde_json::json;

use super::{
    carrier::Via,
    mail::MailRoute,
    mailbox::{Mailbox, fields as imap},
    problems, route,
    spec::{
        ACCESS_POINT, API_KEY, CERTIFICATE, MAIL_FROM, PARTICIPANT_ID, PASSWORD, PKCS12, PORTAL_EMAIL,
        PRIVATE_KEY, TAX_ID,
    },
};
use crate::{
    credential_values::CredentialValues,
    mail::{
        Relay, SANDBOX_RELAY,
        fields::{self as smtp, SMTP_HOST, SMTP_TLS},
    },
};

/// The fields of the access point `own`.
pub const OWN_CERTIFICATE: [Field; 4] = [CERTIFICATE, PRIVATE_KEY, PKCS12, PASSWORD];
/// The relay's fields, the two addresses that go with it, and the fields of the mailbox that is fetched from.
pub const MAIL_FIELDS: &[Field] = &joined::<{ smtp::ALL.len() + MAILBOXES.len() + IMAP_FIELDS.len() }>(&[
    &smtp::ALL,
    MAILBOXES,
    IMAP_FIELDS,
]);
pub const IMAP_FIELDS: &[Field] = &[
    imap::HOST,
    imap::PORT,
    imap::TLS,
    imap::FOLDER,
    imap::REMOVED_MAIL,
    imap::USER,
    imap::PASSWORD,
    imap::TOKEN_URL,
    imap::CLIENT_ID,
    imap::CLIENT_SECRET,
    imap::SCOPE,
];
const MAILBOXES: &[Field] = &[MAIL_FROM, PORTAL_EMAIL];

/// `concat` for constants.
const fn joined<const N: usize>(mut lists: &[&[Field]]) -> [Field; N] {
    let (mut all, mut filled) = ([lists[0][0]; N], 0);
    while let [list, rest @ ..] = lists {
        all.split_at_mut(filled).1.split_at_mut(list.len()).0.copy_from_slice(list);
        (lists, filled) = (rest, filled + list.len());
    }
    all
}

pub struct Credential {
    pub seller: TaxId,
    pub access_point: Option<Via>,
    /// Empty unless the access point is reached by a hand-off.
    pub api_key: Secret<String>,
    /// The sender, for an invoice whose seller has no Peppol address.
    pub participant_id: Option<String>,
    pub mail: Option<MailRoute>,
    pub mailbox: Option<Mailbox>,
}

impl Credential {
    pub fn of(account: Account<'_>) -> Result<Self, Halt> {
        Self::read(account.credential).map_err(|flaw| problems::halt(problems::unusable(flaw)))
    }

    pub fn read(material: &Material) -> Result<Self, String> {
        let values = CredentialValues(material);
        let (access_point, api_key) = access_point(values)?;
        Ok(Self {
            seller: seller(material)?,
            access_point,
            api_key: Secret::new(api_key),
            participant_id: values.text(&PARTICIPANT_ID).map(|id| participant(&id)).transpose()?,
            mail: mail_route(values)?,
            mailbox: Mailbox::read(values)?,
        })
    }

    pub fn carriers(&self) -> impl Iterator<Item = Via> + use<> {
        self.access_point.into_iter().chain(self.mail.as_ref().map(|_| Via::Mail))
    }

    pub fn kind(&self) -> &'static str {
        match (self.access_point, &self.mail) {
            (Some(Via::As4), Some(_)) => "as4+mail",
            (Some(Via::Phoss), Some(_)) => "phoss+mail",
            (Some(Via::Peppyrus), Some(_)) => "peppyrus+mail",
            (None, None) if self.mailbox.is_some() => "mailbox",
            (via, _) => via.unwrap_or(Via::Mail).as_str(),
        }
    }
}

pub fn seller(material: &Material) -> Result<TaxId, String> {
    let id = CredentialValues(material).text(&TAX_ID).map(|id| TaxId::new(&id));
    id.filter(|id| !id.as_str().is_empty())
        .ok_or_else(|| "The credential needs `tax_id`: the seller's VAT id, with its country.".to_owned())
}

/// `own` with the lender's access point and relay, and with the lender's mailboxes where it has none.
pub fn borrow(own: &Material, lender: &Material) -> Result<Material, String> {
    let own = CredentialValues(own);
    let mut lent = [&[ACCESS_POINT, API_KEY][..], &OWN_CERTIFICATE, &smtp::ALL].concat();
    // If the borrower could name its own host, the lender's password would be sent there.
    if let Some(name) = own.first_given(&lent) {
        return Err(format!("A credential with `uses` borrows `{name}`, so it cannot have its own."));
    }
    lent.extend(MAILBOXES.iter().filter(|field| own.text(field).is_none()));
    Ok(own.with_fields_from(CredentialValues(lender), &lent))
}

pub fn for_sandbox(channel: Channel, seller: &TaxId) -> Material {
    let mut fields =
        json!({TAX_ID.name: seller, PARTICIPANT_ID.name: "9915:sandbox-seller", ACCESS_POINT.name: "own"});
    if channel == Channel::DeXrechnung {
        fields[SMTP_HOST.name] = json!(SANDBOX_RELAY);
        fields[SMTP_TLS.name] = json!("off");
        fields[MAIL_FROM.name] = json!("seller@sandbox.invalid");
    }
    Secret::new(fields)
}

/// The access point, if there is one, and its API key.
fn access_point(values: CredentialValues<'_>) -> Result<(Option<Via>, String), String> {
    let named = values.text(&ACCESS_POINT).map(|name| name.to_ascii_lowercase());
    if let Some(name) = values.first_given(&OWN_CERTIFICATE).filter(|_| named.as_deref() != Some("own")) {
        return Err(format!("`{name}` goes with the access point `own`."));
    }
    match (named.as_deref(), values.text(&API_KEY)) {
        (None, None) => Ok((None, String::new())),
        (Some("own"), None) => Ok((Some(Via::As4), String::new())),
        (Some("own"), Some(_)) => Err("The access point `own` takes no `api_key`.".into()),
        (Some("phoss"), Some(key)) => Ok((Some(Via::Phoss), key)),
        (Some("peppyrus"), Some(key)) => Ok((Some(Via::Peppyrus), key)),
        (Some(name @ ("phoss" | "peppyrus")), None) => {
            Err(format!("The access point `{name}` needs `api_key`."))
        }
        _ => Err("`access_point` must be `peppyrus`, `phoss` or `own`.".to_owned()),
    }
}

fn mail_route(values: CredentialValues<'_>) -> Result<Option<MailRoute>, String> {
    let Some(relay) = Relay::read(values)? else {
        return values
            .first_given(MAILBOXES)
            .map_or(Ok(None), |name| Err(format!("`{name}` needs `smtp_host`.")));
    };
    let address_in = |field: &Field| values.text(field).map(|text| address(field.name, &text)).transpose();
    Ok(Some(MailRoute {
        relay,
        from: address_in(&MAIL_FROM)?.ok_or("`smtp_host` needs `mail_from`, the sender's address.")?,
        portal: address_in(&PORTAL_EMAIL)?,
    }))
}

pub fn participant(text: &str) -> Result<String, String> {
    let bare = text.trim_start_matches("iso6523-actorid-upis::");
    let parts = bare.split_once(':').map(|(scheme, value)| (scheme.trim(), value.trim()));
    parts
        .filter(|(_, value)| !value.is_empty() && value.bytes().all(|byte| byte.is_ascii_graphic()))
        .and_then(|(scheme, value)| {
            route::participant(&Identifier { scheme: Some(scheme.to_owned()), value: value.to_owned() })
        })
        .ok_or_else(|| {
            "`participant_id` is a scheme of four digits and an id, as in 9930:DE123456789.".into()
        })
}

/// The mail address in the field called `name`.
pub fn address(name: &str, text: &str) -> Result<EmailAddress, String> {
    text.parse().map_err(|_| format!("`{name}` is one address and no more, such as invoices@example.com."))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::{
        mail::{LoginProof, Tls},
        peppol::spec::XRECHNUNG,
        tests::CheckCredential,
    };

    fn relay(changes: Value) -> Material {
        let mut fields = json!({"tax_id": "de 123 456 789", "smtp_host": " Relay.Example\n",
            "smtp_user": "acme", "smtp_password": " hush\r\n", "mail_from": "out@acme.example"});
        fields.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        Secret::new(fields)
    }

    #[test]
    fn a_relay_is_read_as_people_type_it() {
        let read = |changes| Credential::read(&relay(changes)).unwrap();
        let plain = read(json!({}));
        assert_eq!((plain.seller.as_str(), plain.kind()), ("DE123456789", "mail"));
        let Relay { host, port, tls, login } = plain.mail.unwrap().relay;
        assert_eq!((&*host, port, tls), ("relay.example", 587, Tls::ByUpgrade));
        assert!(matches!(login.unwrap().proof, LoginProof::Password(it) if it.expose() == " hush"));
        for changes in [json!({"smtp_port": 465}), json!({"smtp_port": "465"}), json!({"smtp_tls": "TLS"})] {
            let relay = read(changes).mail.unwrap().relay;
            assert_eq!((relay.port, relay.tls), (465, Tls::FromStart));
        }
    }

    #[test]
    fn a_flaw_is_named_and_no_secret_quoted() {
        for (changes, words) in [
            (json!({"tax_id": "-"}), "needs `tax_id`"),
            (json!({"smtp_host": "relay.example:587"}), "`smtp_port`"),
            (json!({"smtp_host": null}), "needs `smtp_host`"),
            (json!({"smtp_host": null, "access_point": "own"}), "`smtp_user` needs `smtp_host`"),
            (json!({"smtp_port": 70000}), "is a number"),
            (json!({"smtp_user": ""}), "go together"),
            (json!({"smtp_client_secret": "hush"}), "not both"),
            (json!({"smtp_password": null, "smtp_client_secret": "hush"}), "needs `smtp_token_url`"),
            (json!({"smtp_token_url": "http://login.example/token"}), "use https"),
            (json!({"mail_from": "Acme <out@acme.example>"}), "one address"),
            (json!({"api_key": "hush"}), "`access_point` must be"),
            (json!({"access_point": "phoss"}), "needs `api_key`"),
            (json!({"access_point": "phoss", "api_key": "hush\nhush"}), "one line"),
            (json!({"participant_id": "DE123456789"}), "four digits"),
            (json!({"smtp_pasword": "hush"}), "unknown field `smtp_pasword`"),
        ] {
            let material = relay(changes);
            let flaw = XRECHNUNG
                .check_credential(&material, false)
                .and_then(|()| Credential::read(&material))
                .err()
                .unwrap();
            assert!(flaw.contains(words) && !flaw.contains("hush"), "{flaw}");
        }
    }

    #[test]
    fn a_borrower_gets_the_relay_and_cannot_point_it_elsewhere() {
        let lender = relay(json!({"participant_id": "9930:DE123456789"}));
        let own = Secret::new(json!({"tax_id": "DE999999999", "mail_from": "out@beta.example"}));
        let borrowed = Credential::read(&borrow(&own, &lender).unwrap()).unwrap();
        assert_eq!((borrowed.seller.as_str(), borrowed.participant_id), ("DE999999999", None));
        let MailRoute { relay, from, .. } = borrowed.mail.unwrap();
        assert_eq!((&*relay.host, from.as_str()), ("relay.example", "out@beta.example"));
        let own = Secret::new(json!({"tax_id": "DE999999999", "smtp_host": "other.example"}));
        assert!(borrow(&own, &lender).unwrap_err().contains("`smtp_host`"));
    }
}
