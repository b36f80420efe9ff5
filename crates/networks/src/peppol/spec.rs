//! The descriptions of `PEPPOL` and `DE-XRECHNUNG`, which share their access points.

use kwit_core::{
    Channel, Proof,
    spec::{
        Borrowing, ChannelSpec, CredentialSpec, Field, FieldKind, Label, LoginMethod, Numbers, OwnServer,
        ReadIf, UnsupportedFields,
    },
};

use super::{credential, mailbox::fields as imap};
use crate::{
    credential_values::check_header_value,
    mail::fields::{
        SMTP_CLIENT_ID, SMTP_CLIENT_SECRET, SMTP_HOST, SMTP_PASSWORD, SMTP_PORT, SMTP_SCOPE, SMTP_TLS,
        SMTP_TOKEN_URL, SMTP_USER,
    },
};

const REACHED_ACCESS_POINT: (Proof, &str) = (
    Proof::AccessPoint,
    "It has reached the buyer's access point. That is no proof that the buyer has read or approved it, and no tax \
     office has cleared it.",
);

/// All that can send.
const LENDER_KINDS: &[&str] =
    &["as4", "phoss", "peppyrus", "mail", "as4+mail", "phoss+mail", "peppyrus+mail"];

pub const PEPPOL: ChannelSpec = ChannelSpec {
    channel: Channel::Peppol,
    title: "Peppol",
    network_id_label: Label { polish: "Identyfikator wysyłki Peppol", english: "Peppol delivery ID" },
    time_zone: "UTC",
    deadline: None,
    delivers_only_in: None,
    proofs: &[REACHED_ACCESS_POINT],
    credential: PEPPOL_CREDENTIAL,
};

pub const XRECHNUNG: ChannelSpec = ChannelSpec {
    channel: Channel::DeXrechnung,
    title: "XRechnung",
    network_id_label: Label { polish: "Identyfikator wysyłki", english: "Delivery ID" },
    time_zone: "Europe/Berlin",
    deadline: None,
    delivers_only_in: None,
    proofs: &[
        REACHED_ACCESS_POINT,
        (Proof::MailRelay, "Handed over to your mail relay. That is no proof that the buyer has it."),
    ],
    credential: XRECHNUNG_CREDENTIAL,
};

const PEPPOL_CREDENTIAL: CredentialSpec = CredentialSpec {
    seller: TAX_ID,
    seller_alternatives: &[],
    read_seller: credential::seller,
    seller_has_country: true,
    methods: &[
        access_point("peppyrus", "Peppyrus, a hosted access point", &[API_KEY]),
        access_point("phoss", "A phoss AP that you run", &[API_KEY.labelled("API token")]),
        access_point(
            "own",
            "Directly, as a certified access point",
            &[PKCS12, CERTIFICATE, PRIVATE_KEY, PASSWORD],
        ),
    ],
    options: &[PARTICIPANT_ID],
    unsupported: Some(UnsupportedFields {
        fields: credential::MAIL_FIELDS,
        reason: "E-mail is for DE-XRECHNUNG.",
    }),
    numbers: Numbers::ForAnyField,
    recognised_by: TAX_ID.name,
    lender_kinds: LENDER_KINDS,
    own_server: None,
    example: &[(TAX_ID.name, "BE0999999922"), (ACCESS_POINT.name, "peppyrus"), (API_KEY.name, "sandbox")],
};

const XRECHNUNG_CREDENTIAL: CredentialSpec = CredentialSpec {
    seller: TAX_ID,
    seller_alternatives: &[],
    read_seller: credential::seller,
    seller_has_country: true,
    methods: &[
        LoginMethod {
            id: "mail",
            title: "By e-mail",
            selector: None,
            fields: &[
                SMTP_HOST.required(),
                SMTP_PORT,
                SMTP_USER,
                SMTP_PASSWORD,
                MAIL_FROM.required(),
                imap::HOST,
                imap::USER,
                imap::PASSWORD,
            ],
        },
        access_point(
            "peppyrus",
            "By Peppol through Peppyrus, and by e-mail if you name a relay",
            &with_mail(API_KEY),
        ),
        access_point(
            "phoss",
            "By Peppol through your phoss AP, and by e-mail if you name a relay",
            &with_mail(API_KEY.labelled("API token")),
        ),
        access_point(
            "own",
            "By Peppol as a certified access point, and by e-mail if you name a relay",
            &[
                PKCS12,
                CERTIFICATE,
                PRIVATE_KEY,
                PASSWORD,
                SMTP_HOST,
                SMTP_PORT,
                SMTP_USER,
                SMTP_PASSWORD,
                MAIL_FROM,
                imap::HOST,
                imap::USER,
                imap::PASSWORD,
            ],
        ),
        LoginMethod {
            id: "mailbox",
            title: "Fetching from a mailbox, and sending by e-mail if you name a relay",
            selector: None,
            fields: &[
                imap::HOST.required(),
                imap::USER.required(),
                imap::PASSWORD,
                SMTP_HOST,
                SMTP_PORT,
                SMTP_USER,
                SMTP_PASSWORD,
                MAIL_FROM,
            ],
        },
    ],
    options: &[
        PARTICIPANT_ID,
        PORTAL_EMAIL,
        SMTP_TLS,
        SMTP_TOKEN_URL,
        SMTP_CLIENT_ID,
        SMTP_CLIENT_SECRET,
        SMTP_SCOPE,
        imap::FOLDER,
        imap::REMOVED_MAIL,
        imap::PORT,
        imap::TLS,
        imap::TOKEN_URL,
        imap::CLIENT_ID,
        imap::CLIENT_SECRET,
        imap::SCOPE,
    ],
    unsupported: None,
    numbers: Numbers::ForAnyField,
    recognised_by: SMTP_HOST.name,
    lender_kinds: LENDER_KINDS,
    own_server: Some(OwnServer {
        kinds: &["mail", "as4+mail", "phoss+mail", "peppyrus+mail"],
        advice: "Check the credential's `smtp_host`, `smtp_port` and `smtp_tls`, this machine's DNS and firewall, \
                 and the address of its access point if it has one.",
    }),
    example: &[
        (TAX_ID.name, "DE999999995"),
        (ACCESS_POINT.name, "peppyrus"),
        (API_KEY.name, "sandbox"),
        (PARTICIPANT_ID.name, "9930:DE999999995"),
    ],
};

/// The login method that is chosen by giving `access_point` the value `name`.
const fn access_point(name: &'static str, title: &'static str, fields: &'static [Field]) -> LoginMethod {
    LoginMethod { id: name, title, selector: Some((ACCESS_POINT, name)), fields }
}

/// An access point's key, and then a relay's and a mailbox's fields.
const fn with_mail(key: Field) -> [Field; 9] {
    [key, SMTP_HOST, SMTP_PORT, SMTP_USER, SMTP_PASSWORD, MAIL_FROM, imap::HOST, imap::USER, imap::PASSWORD]
}

pub const TAX_ID: Field = Field::text(
    "tax_id",
    "Seller's VAT id",
    "The seller's VAT id with its country, as on the invoices: DE123456789.",
)
.id_read_by(|text| kwit_documents::read_seller_id(text).map(|id| id.to_string()));
pub const PARTICIPANT_ID: Field = Field::text(
    "participant_id",
    "Seller's Peppol address",
    "The seller's Peppol address, for an invoice that gives none and to recognise what arrives for it: 9930:DE123456789.",
)
.checked_by(|text| credential::participant(text).map(drop))
.when_borrowing(Borrowing::OperatorSets);

pub const ACCESS_POINT: Field = Field::new(
    "access_point",
    FieldKind::Choice(&["peppyrus", "phoss", "own"]),
    "Access point",
    "The access point to send through: `peppyrus`, `phoss` or, with your own certificate, `own`.",
);
pub const API_KEY: Field = Field::text(
    "api_key",
    "API key",
    "The key from your account at Peppyrus, or the API token of the phoss AP in the setting `peppol.phoss_url`.",
)
.secret()
.required()
.checked_by(|text| check_header_value("api_key", text))
.sent_to(&[ACCESS_POINT.name])
.or_variable("KWIT_ACCESS_POINT_KEY", ReadIf::FlagIsNot { field: ACCESS_POINT.name, value: "own" });

// None of these four is marked as required, because the sandbox lends its own certificate to a
// credential that has none.
pub const PKCS12: Field = Field::new(
    "pkcs12",
    FieldKind::BinaryFile,
    "Access point's certificate",
    "The .p12 file from OpenPeppol. Outside the sandbox, the access point `own` needs it or the certificate as PEM.",
)
.secret()
.stale_after(&["certificate"]);
/// It is a secret because its file may hold the private key too.
pub const CERTIFICATE: Field = Field::new(
    "certificate",
    FieldKind::PemFile,
    "Or the certificate as PEM",
    "The certificate of the access point `own` as PEM, in place of the .p12 file.",
)
.secret()
.stale_after(&[PKCS12.name]);
pub const PRIVATE_KEY: Field = Field::new(
    "private_key",
    FieldKind::PemFile,
    "Private key",
    "The certificate's private key as PEM (.key), encrypted or not.",
)
.secret()
.flag_requires("certificate")
.stale_after(&[PKCS12.name])
.may_be_inside(CERTIFICATE.name);
pub const PASSWORD: Field = Field::text(
    "password",
    "File's password",
    "The password of the private key or the .p12 file, if it has one.",
)
.secret()
.stale_after(&[PRIVATE_KEY.name, PKCS12.name])
.or_variable("KWIT_PASSWORD", ReadIf::AnyFlag(&[PRIVATE_KEY.name, PKCS12.name]));

pub const MAIL_FROM: Field = Field::text(
    "mail_from",
    "Sender's address",
    "The sender of each mail. Bounces go there, so someone must read it.",
)
.checked_by(|text| credential::address("mail_from", text).map(drop))
.when_borrowing(Borrowing::OperatorSets)
.part_of(SMTP_HOST.name);
pub const PORTAL_EMAIL: Field = Field::text(
    "portal_email",
    "Federal portal's mailbox",
    "The federal portal's mailbox, which takes the invoices for federal buyers when there is no access point.",
)
.checked_by(|text| credential::address("portal_email", text).map(drop))
.when_borrowing(Borrowing::OperatorSets)
.part_of(SMTP_HOST.name);
