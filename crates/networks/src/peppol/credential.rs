//! Reading a Peppol or XRechnung credential. Errors are shown to the user, and quote no secret.

use std::{net::IpAddr, num::NonZeroU16};

use kwit_core::{
    Channel, Secret, TaxId,
    connector::{Account, Halt, Material},
    spec::Field,
};
use kwit_documents::Identifier;
use kwit_outbound::{AddressPolicy, HttpWire};
use serde_json::json;

use super::{
    carrier::Via,
    mail::{Login, LoginProof, Relay, Tls, mailbox},
    mailbox::{Mailbox, fields as imap},
    problems, route,
    spec::{
        ACCESS_POINT, API_KEY, CERTIFICATE, MAIL_FROM, PARTICIPANT_ID, PASSWORD, PKCS12, PORTAL_EMAIL,
        PRIVATE_KEY, SMTP_CLIENT_ID, SMTP_CLIENT_SECRET, SMTP_HOST, SMTP_PASSWORD, SMTP_PORT, SMTP_SCOPE,
        SMTP_TLS, SMTP_TOKEN_URL, SMTP_USER, TAX_ID,
    },
};
use crate::{credential_values::CredentialValues, oauth::OAuthClient};

/// The fields of the access point `own`.
pub const OWN_CERTIFICATE: [Field; 4] = [CERTIFICATE, PRIVATE_KEY, PKCS12, PASSWORD];
/// The relay's fields, the two addresses that go with it, and the fields of the mailbox that is fetched from.
pub const MAIL_FIELDS: &[Field] = &[
    SMTP_HOST,
    SMTP_PORT,
    SMTP_TLS,
    SMTP_USER,
    SMTP_PASSWORD,
    SMTP_TOKEN_URL,
    SMTP_CLIENT_ID,
    SMTP_CLIENT_SECRET,
    SMTP_SCOPE,
    MAIL_FROM,
    PORTAL_EMAIL,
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
const RELAY: &[Field] = MAIL_FIELDS.split_at(9).0;
pub const IMAP_FIELDS: &[Field] = MAIL_FIELDS.split_at(RELAY.len() + MAILBOXES.len()).1;
const MICROSOFT_SCOPE: &str = "https://outlook.office365.com/.default";
const MAILBOXES: &[Field] = &[MAIL_FROM, PORTAL_EMAIL];

pub struct Credential {
    pub seller: TaxId,
    pub access_point: Option<Via>,
    /// Empty unless the access point is reached by a hand-off.
    pub api_key: Secret<String>,
    /// The sender, for an invoice whose seller has no Peppol address.
    pub participant_id: Option<String>,
    pub relay: Option<Relay>,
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
            relay: relay(values)?,
            mailbox: Mailbox::read(values)?,
        })
    }

    pub fn carriers(&self) -> impl Iterator<Item = Via> + use<> {
        self.access_point.into_iter().chain(self.relay.as_ref().map(|_| Via::Mail))
    }

    pub fn kind(&self) -> &'static str {
        match (self.access_point, &self.relay) {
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
    let mut lent = [&[ACCESS_POINT, API_KEY][..], &OWN_CERTIFICATE, RELAY].concat();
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
        fields[SMTP_HOST.name] = json!("sandbox.invalid");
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

fn relay(values: CredentialValues<'_>) -> Result<Option<Relay>, String> {
    let Some(host) = values.text(&SMTP_HOST).map(|text| host(SMTP_HOST.name, &text)).transpose()? else {
        let stray = values.first_given(RELAY).or(values.first_given(MAILBOXES));
        return stray.map_or(Ok(None), |name| Err(format!("`{name}` needs `smtp_host`.")));
    };
    let port = values.text(&SMTP_PORT).map(|text| port(SMTP_PORT.name, &text)).transpose()?;
    let tls = match values.text(&SMTP_TLS).map(|word| word.to_ascii_lowercase()).as_deref() {
        Some("tls") => Tls::FromStart,
        None if port == Some(465) => Tls::FromStart,
        Some("starttls") | None => Tls::ByUpgrade,
        Some("off") => Tls::Off,
        Some(_) => return Err("`smtp_tls` must be `starttls`, `tls` or, on loopback, `off`.".into()),
    };
    let address_in = |field: &Field| values.text(field).map(|text| address(field.name, &text)).transpose();
    Ok(Some(Relay {
        host,
        port: port.unwrap_or(if tls == Tls::FromStart { 465 } else { 587 }),
        tls,
        login: login(
            values,
            [SMTP_USER, SMTP_PASSWORD, SMTP_TOKEN_URL, SMTP_CLIENT_ID, SMTP_CLIENT_SECRET, SMTP_SCOPE],
        )?,
        from: address_in(&MAIL_FROM)?.ok_or("`smtp_host` needs `mail_from`, the sender's address.")?,
        portal: address_in(&PORTAL_EMAIL)?,
    }))
}

/// The login at a relay or at a mailbox, whichever the fields are of.
pub fn login(values: CredentialValues<'_>, fields: [Field; 6]) -> Result<Option<Login>, String> {
    let [user, password, token_url, client_id, client_secret, scope] = fields;
    // A password may begin or end with a space.
    let given = values.exact(&password).map(|it| it.trim_end_matches(['\r', '\n']).to_owned());
    let by_oauth = values.first_given(&[token_url, client_id, client_secret, scope]);
    let proof = match (given.filter(|it| !it.is_empty()), by_oauth) {
        (Some(_), Some(name)) => {
            return Err(format!(
                "A login has `{}` or `{name}`, and not both. To switch to OAuth, give `{}` too.",
                password.name, token_url.name
            ));
        }
        (Some(password), None) => Some(LoginProof::Password(Secret::new(password))),
        (None, Some(_)) => Some(LoginProof::OAuth {
            token_url: values.required(&token_url)?,
            client: OAuthClient {
                id: values.required(&client_id)?,
                secret: Secret::new(values.required(&client_secret)?),
                scope: values.text(&scope).or(Some(MICROSOFT_SCOPE.to_owned())),
            },
        }),
        (None, None) => None,
    };
    match (values.text(&user), proof) {
        (Some(user), Some(proof)) => Ok(Some(Login { user, proof })),
        (None, None) => Ok(None),
        _ => Err(format!(
            "`{}` and either `{}` or `{}` go together.",
            user.name, password.name, token_url.name
        )),
    }
}

pub fn check_token_url(name: &str, text: &str) -> Result<(), String> {
    HttpWire::new(AddressPolicy::Anywhere)
        .check(text)
        .map_err(|cause| format!("`{name}` cannot be used: {cause}."))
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

/// `name` is `smtp_host` or `imap_host`.
pub fn host(name: &str, text: &str) -> Result<String, String> {
    let host = text.trim_matches(['[', ']']).to_ascii_lowercase();
    let is_name = host.bytes().all(|byte| byte.is_ascii_alphanumeric() || b".-_".contains(&byte));
    if !is_name && host.parse::<IpAddr>().is_err() {
        let kind = name.trim_end_matches("_host");
        return Err(format!(
            "`{name}` is a name alone, such as {kind}.example.com. The port is `{kind}_port`."
        ));
    }
    Ok(host)
}

pub fn port(name: &str, text: &str) -> Result<u16, String> {
    let usual = if name == SMTP_PORT.name { "587 or 465" } else { "993" };
    text.parse::<NonZeroU16>().map(u16::from).map_err(|_| format!("`{name}` is a number, usually {usual}."))
}

/// The mail address in the field called `name`.
pub fn address(name: &str, text: &str) -> Result<String, String> {
    mailbox(text).ok_or_else(|| format!("`{name}` is one address and no more, such as invoices@example.com."))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;
    use crate::{peppol::spec::XRECHNUNG, tests::CheckCredential};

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
        let Relay { host, port, tls, login, .. } = plain.relay.unwrap();
        assert_eq!((&*host, port, tls), ("relay.example", 587, Tls::ByUpgrade));
        assert!(matches!(login.unwrap().proof, LoginProof::Password(it) if it.expose() == " hush"));
        for changes in [json!({"smtp_port": 465}), json!({"smtp_port": "465"}), json!({"smtp_tls": "TLS"})] {
            let relay = read(changes).relay.unwrap();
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
        let relay = borrowed.relay.unwrap();
        assert_eq!((&*relay.host, &*relay.from), ("relay.example", "out@beta.example"));
        let own = Secret::new(json!({"tax_id": "DE999999999", "smtp_host": "other.example"}));
        assert!(borrow(&own, &lender).unwrap_err().contains("`smtp_host`"));
    }
}
