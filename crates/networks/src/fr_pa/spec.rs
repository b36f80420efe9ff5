//! The description of `FR-PA`.

use kwit_core::{
    Channel, Proof,
    spec::{Borrowing, ChannelSpec, CredentialSpec, Field, Label, LoginMethod, Numbers, ReadIf},
};

use super::credential;
use crate::credential_values::check_header_value;

pub const SPEC: ChannelSpec = ChannelSpec {
    channel: Channel::FrPa,
    title: "Plateforme agréée",
    network_id_label: Label { polish: "Identyfikator przepływu", english: "Platform flow ID" },
    time_zone: "Europe/Paris",
    deadline: None,
    delivers_only_in: Some("FR"),
    proofs: &[(
        Proof::Platform,
        "Your approved platform has taken it. The receipt is that platform's unsigned answer, and no proof from the tax office. The buyer can still refuse the invoice.",
    )],
    credential: CREDENTIAL,
};

const CREDENTIAL: CredentialSpec = CredentialSpec {
    seller: SIREN,
    seller_alternatives: &[],
    read_seller: credential::named_seller,
    seller_has_country: false,
    methods: &[LoginMethod {
        id: "client",
        title: "OAuth client at your approved platform",
        selector: None,
        fields: &[CLIENT_ID.required(), CLIENT_SECRET.required(), HEADER_NAME, HEADER_VALUE],
    }],
    options: &[ORGANIZATION_ID],
    unsupported: None,
    numbers: Numbers::ForAnyField,
    recognised_by: SIREN.name,
    lender_kinds: &["client_credentials"],
    own_server: None,
    example: &[(SIREN.name, "999999998"), (CLIENT_ID.name, "acme"), (CLIENT_SECRET.name, "sandbox")],
};

pub const SIREN: Field =
    Field::text("siren", "Seller's SIREN", "The SIREN of the company whose invoices this credential sends.")
        .checked_by(|text| credential::seller(text).map(drop))
        .id_read_by(kwit_documents::read_siren);
pub const CLIENT_ID: Field =
    Field::text("client_id", "Client id", "The id of the OAuth client at your approved platform.");
pub const CLIENT_SECRET: Field = Field::text("client_secret", "Client secret", "The OAuth client's secret.")
    .secret()
    .or_variable("KWIT_CLIENT_SECRET", ReadIf::AnyFlag(&[CLIENT_ID.name]));
pub const HEADER_NAME: Field = Field::text(
    "header_name",
    "Extra header",
    "The header in which the platform wants a key of its own on every call, if it does: hubtimize-api-key for Esalink.",
)
.checked_by(|text| credential::header_name(text).map(drop));

pub const HEADER_VALUE: Field =
    Field::text("header_value", "Its key", "The key that goes in the extra header.")
        .secret()
        .checked_by(|text| check_header_value("header_value", text))
        .part_of(HEADER_NAME.name)
        .or_variable("KWIT_HEADER_VALUE", ReadIf::AnyFlag(&[HEADER_NAME.name]));

pub const ORGANIZATION_ID: Field = Field::text(
    "organization_id",
    "Organisation id",
    "The platform's id for the company, where one login serves several.",
)
.checked_by(|text| check_header_value("organization_id", text))
.affects_login()
.when_borrowing(Borrowing::OperatorSets);
