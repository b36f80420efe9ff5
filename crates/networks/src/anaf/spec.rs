//! The description of `RO-EFACTURA`.

use kwit_core::{
    Channel, Proof,
    deadline::{DeadlineLaw, Easter},
    spec::{ChannelSpec, CredentialSpec, Field, Label, LoginMethod, Numbers, ReadIf},
};

use super::credential;

pub const SPEC: ChannelSpec = ChannelSpec {
    channel: Channel::RoEfactura,
    title: "e-Factura",
    network_id_label: Label { polish: "Indeks przesłania e-Factura", english: "e-Factura upload index" },
    time_zone: "Europe/Bucharest",
    deadline: Some(DEADLINE),
    delivers_only_in: Some("RO"),
    proofs: &[(
        Proof::Clearance,
        "Accepted by e-Factura. Its receipt has the seal of Romania's Ministry of Finance, and is the official proof that it is filed.",
    )],
    credential: CREDENTIAL,
};

/// OUG 120/2021, art. 10(7), as amended by OUG 89/2025. Holidays by the Labour Code, art. 139.
const DEADLINE: DeadlineLaw = DeadlineLaw {
    business_days: 5,
    fixed_holidays: &[
        (1, 1),
        (1, 2),
        (1, 6),
        (1, 7),
        (1, 24),
        (5, 1),
        (6, 1),
        (8, 15),
        (11, 30),
        (12, 1),
        (12, 25),
        (12, 26),
    ],
    easter: Easter::Orthodox,
    movable_holidays: &[-2, 1, 50],
    extra_holidays_setting: "deadlines.extra_holidays_ro",
    outage_extension: None,
};

const CREDENTIAL: CredentialSpec = CredentialSpec {
    seller: CIF,
    seller_alternatives: &[],
    read_seller: credential::seller,
    seller_has_country: false,
    methods: &[
        LoginMethod {
            id: "code",
            title: "A new login at ANAF",
            selector: None,
            fields: &[CLIENT_ID, CLIENT_SECRET, REDIRECT_URI.required(), CODE.required()],
        },
        LoginMethod {
            id: "refresh",
            title: "A refresh token that you already have",
            selector: None,
            fields: &[CLIENT_ID, CLIENT_SECRET, REFRESH_TOKEN.required(), ACCESS_TOKEN],
        },
    ],
    options: &[],
    unsupported: None,
    numbers: Numbers::ForSeller,
    recognised_by: CIF.name,
    lender_kinds: &["oauth"],
    own_server: None,
    example: &[
        (CIF.name, "9999999994"),
        (CLIENT_ID.name, "sandbox"),
        (CLIENT_SECRET.name, "sandbox"),
        (REFRESH_TOKEN.name, "sandbox"),
    ],
};

pub const CIF: Field = Field::text(
    "cif",
    "Seller's CIF",
    "The CIF of the company whose invoices this credential sends, with or without RO.",
)
.checked_by(|text| credential::seller_cif(text).map(drop))
.id_read_by(kwit_documents::read_cif);

pub const CLIENT_ID: Field =
    Field::text("client_id", "Client id", "The id of the application that you registered with ANAF.")
        .required();
pub const CLIENT_SECRET: Field = Field::text("client_secret", "Client secret", "The OAuth client's secret.")
    .secret()
    .required()
    .or_variable("KWIT_CLIENT_SECRET", ReadIf::AnyFlag(&[CLIENT_ID.name]));

pub const REDIRECT_URI: Field = Field::text(
    "redirect_uri",
    "Callback address",
    "The application's callback address, exactly as registered with ANAF.",
);
pub const CODE: Field = Field::text(
    "code",
    "Address after the login",
    "The address that the browser ends on after the login at ANAF, or the code in it. It lasts 60 seconds, so fill \
     in the rest first.",
)
.obtained_at(
    "https://logincert.anaf.ro/anaf-oauth2/v1/authorize?response_type=code&token_content_type=jwt",
    &[CLIENT_ID.name, REDIRECT_URI.name],
)
.secret()
.checked_by(|text| credential::code(text).map(drop));

pub const REFRESH_TOKEN: Field = Field::text(
    "refresh_token",
    "Refresh token",
    "A refresh token from ANAF. Kwit renews it, after which it may no longer work in any other program.",
)
.secret();
pub const ACCESS_TOKEN: Field = Field::text(
    "access_token",
    "Access token",
    "The access token that came with the refresh token, if you have it. Kwit then renews neither until this one nears its end.",
)
.secret()
.stale_after(&[REFRESH_TOKEN.name]);
