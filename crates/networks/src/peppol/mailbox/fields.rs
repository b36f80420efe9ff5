//! The fields of a credential that name the mailbox to fetch from. A mailbox is never lent.

use kwit_core::spec::{Borrowing, Field, FieldKind, ReadIf};

use crate::mail::relay;

const fn own(name: &'static str, kind: FieldKind, label: &'static str, help: &'static str) -> Field {
    Field::new(name, kind, label, help).affects_login().when_borrowing(Borrowing::ClientSets)
}

pub const HOST: Field = own(
    "imap_host",
    FieldKind::Text,
    "Mailbox server",
    "The IMAP server of the mailbox that suppliers send to, such as imap.example.com.",
)
.checked_by(|text| relay::host("imap_host", text).map(drop));

pub const PORT: Field = own(
    "imap_port",
    FieldKind::Port,
    "Mailbox port",
    "The IMAP server's port: 993 unless given, or 143 without `tls`.",
)
.checked_by(|text| relay::port("imap_port", text).map(drop))
.part_of(HOST.name);

pub const TLS: Field = own(
    "imap_tls",
    FieldKind::Choice(&["tls", "starttls", "off"]),
    "Mailbox's TLS",
    "`tls`, `starttls` or, for an IMAP server on this machine, `off`. The default is `starttls` on port 143, and otherwise `tls`.",
)
.part_of(HOST.name);

pub const FOLDER: Field =
    own("imap_folder", FieldKind::Text, "Mailbox folder", "The folder to fetch from, if it is not INBOX.")
        .part_of(HOST.name);

pub const REMOVED_MAIL: Field = Field::new(
    "imap_removed_mail",
    FieldKind::Choice(&["gap", "ignore"]),
    "Mail that Kwit never saw",
    "A mail that leaves the folder before Kwit looks is a `gap`. Give `ignore` for a server that skips mail \
     numbers by itself.",
)
.when_borrowing(Borrowing::ClientSets)
.part_of(HOST.name);

pub const USER: Field =
    own("imap_user", FieldKind::Text, "Mailbox user", "The user name of the mailbox.").part_of(HOST.name);

pub const PASSWORD: Field =
    own("imap_password", FieldKind::Text, "Mailbox password", "The password of the mailbox.")
        .secret()
        .part_of(USER.name)
        .sent_to(&[HOST.name, PORT.name])
        .stale_after(&[TOKEN_URL.name])
        .or_variable("KWIT_IMAP_PASSWORD", ReadIf::AnyFlag(&[USER.name]));

pub const TOKEN_URL: Field = own(
    "imap_token_url",
    FieldKind::Text,
    "Mailbox's OAuth token address",
    "For a mailbox that takes OAuth in place of a password, where tokens come from. \
     For Microsoft 365 it is https://login.microsoftonline.com/TENANT/oauth2/v2.0/token.",
)
.checked_by(|text| relay::check_token_url("imap_token_url", text))
.part_of(USER.name)
.stale_after(&["imap_password"]);

pub const CLIENT_ID: Field = oauth(
    "imap_client_id",
    "Mailbox's OAuth client id",
    "The id of the client that gets the mailbox's tokens.",
);

pub const CLIENT_SECRET: Field = oauth(
    "imap_client_secret",
    "Mailbox's OAuth client secret",
    "The secret of the client that gets the mailbox's tokens.",
)
.secret()
.sent_to(&[TOKEN_URL.name, SCOPE.name, HOST.name, PORT.name])
.or_variable("KWIT_IMAP_CLIENT_SECRET", ReadIf::AnyFlag(&[CLIENT_ID.name]));

pub const SCOPE: Field = oauth(
    "imap_scope",
    "Mailbox's OAuth scope",
    "The scope of the mailbox's tokens. The default is Microsoft 365's.",
);

const fn oauth(name: &'static str, label: &'static str, help: &'static str) -> Field {
    own(name, FieldKind::Text, label, help).part_of(TOKEN_URL.name).stale_after(&["imap_password"])
}
