//! A relay's address and login, as people type them. Errors are shown to the user, and quote no secret.

use std::{net::IpAddr, num::NonZeroU16};

use kwit_core::{Secret, spec::Field};
use kwit_outbound::{AddressPolicy, HttpWire};

use super::{
    Login, LoginProof,
    fields::{
        self, SMTP_CLIENT_ID, SMTP_CLIENT_SECRET, SMTP_HOST, SMTP_PASSWORD, SMTP_PORT, SMTP_SCOPE, SMTP_TLS,
        SMTP_TOKEN_URL, SMTP_USER,
    },
};
use crate::{credential_values::CredentialValues, oauth::OAuthClient};

/// The name of the sandbox's relay. No real host can have it.
pub const SANDBOX_RELAY: &str = "sandbox.invalid";
const MICROSOFT_SCOPE: &str = "https://outlook.office365.com/.default";

pub struct Relay {
    pub host: String,
    pub port: u16,
    pub tls: Tls,
    pub login: Option<Login>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Tls {
    /// With `STARTTLS`.
    ByUpgrade,
    FromStart,
    Off,
}

impl Relay {
    /// `None` if none of its fields is given.
    pub fn read(values: CredentialValues<'_>) -> Result<Option<Self>, String> {
        let Some(host) = values.text(&SMTP_HOST).map(|text| host(SMTP_HOST.name, &text)).transpose()? else {
            return values
                .first_given(&fields::ALL)
                .map_or(Ok(None), |name| Err(format!("`{name}` needs `smtp_host`.")));
        };
        let port = values.text(&SMTP_PORT).map(|text| port(SMTP_PORT.name, &text)).transpose()?;
        let tls = match values.text(&SMTP_TLS).map(|word| word.to_ascii_lowercase()).as_deref() {
            Some("tls") => Tls::FromStart,
            None if port == Some(465) => Tls::FromStart,
            Some("starttls") | None => Tls::ByUpgrade,
            Some("off") => Tls::Off,
            Some(_) => return Err("`smtp_tls` must be `starttls`, `tls` or, on loopback, `off`.".into()),
        };
        Ok(Some(Self {
            host,
            port: port.unwrap_or(if tls == Tls::FromStart { 465 } else { 587 }),
            tls,
            login: login(
                values,
                [SMTP_USER, SMTP_PASSWORD, SMTP_TOKEN_URL, SMTP_CLIENT_ID, SMTP_CLIENT_SECRET, SMTP_SCOPE],
            )?,
        }))
    }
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
