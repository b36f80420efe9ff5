//! The fields that name a relay, in a credential, on a client and in the settings.

use kwit_core::{
    connector::Material,
    spec::{Field, FieldKind, ReadIf},
};

use super::relay;
use crate::credential_values::CredentialValues;

pub const ALL: [Field; 9] = [
    SMTP_HOST,
    SMTP_PORT,
    SMTP_TLS,
    SMTP_USER,
    SMTP_PASSWORD,
    SMTP_TOKEN_URL,
    SMTP_CLIENT_ID,
    SMTP_CLIENT_SECRET,
    SMTP_SCOPE,
];

/// Checks what reading a relay takes on trust.
pub fn check(material: &Material) -> Result<(), String> {
    let token_url = CredentialValues(material).text(&SMTP_TOKEN_URL);
    token_url.map_or(Ok(()), |url| relay::check_token_url(SMTP_TOKEN_URL.name, &url))
}

pub const SMTP_HOST: Field =
    Field::text("smtp_host", "Mail relay", "Your mail relay, such as smtp.example.com.")
        .checked_by(|text| relay::host("smtp_host", text).map(drop));
pub const SMTP_PORT: Field = Field::new(
    "smtp_port",
    FieldKind::Port,
    "Port",
    "The relay's port: 587 unless given, or 465 with `tls`.",
)
.checked_by(|text| relay::port("smtp_port", text).map(drop))
.part_of(SMTP_HOST.name);
pub const SMTP_TLS: Field = Field::new(
    "smtp_tls",
    FieldKind::Choice(&["starttls", "tls", "off"]),
    "Relay's TLS",
    "`starttls`, `tls` or, for a relay on this machine, `off`. The default is `tls` on port 465, and otherwise `starttls`.",
)
.affects_login()
.part_of(SMTP_HOST.name);
pub const SMTP_USER: Field =
    Field::text("smtp_user", "User name", "The user name at the relay, if it needs a login.")
        .part_of(SMTP_HOST.name);
pub const SMTP_PASSWORD: Field =
    Field::text("smtp_password", "Password", "The password at the relay, if it needs a login.")
        .secret()
        .part_of(SMTP_USER.name)
        .sent_to(&[SMTP_HOST.name, SMTP_PORT.name])
        .stale_after(&[SMTP_TOKEN_URL.name])
        .or_variable("KWIT_SMTP_PASSWORD", ReadIf::AnyFlag(&[SMTP_USER.name]));

pub const SMTP_TOKEN_URL: Field = Field::text(
    "smtp_token_url",
    "OAuth token address",
    "For a relay that takes OAuth in place of a password, where tokens come from. \
     For Microsoft 365 it is https://login.microsoftonline.com/TENANT/oauth2/v2.0/token.",
)
.checked_by(|text| relay::check_token_url("smtp_token_url", text))
.affects_login()
.part_of(SMTP_USER.name)
.stale_after(&["smtp_password"]);

pub const SMTP_CLIENT_ID: Field =
    oauth("smtp_client_id", "OAuth client id", "The id of the client that gets the relay's tokens.");

pub const SMTP_CLIENT_SECRET: Field =
    oauth("smtp_client_secret", "OAuth client secret", "That client's secret.")
        .secret()
        .sent_to(&[SMTP_TOKEN_URL.name, SMTP_SCOPE.name, SMTP_HOST.name, SMTP_PORT.name])
        .or_variable("KWIT_SMTP_CLIENT_SECRET", ReadIf::AnyFlag(&[SMTP_CLIENT_ID.name]));

pub const SMTP_SCOPE: Field =
    oauth("smtp_scope", "OAuth scope", "The scope of the relay's tokens. The default is Microsoft 365's.");

const fn oauth(name: &'static str, label: &'static str, help: &'static str) -> Field {
    Field::text(name, label, help)
        .affects_login()
        .part_of(SMTP_TOKEN_URL.name)
        .stale_after(&["smtp_password"])
}
