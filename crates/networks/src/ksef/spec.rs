//! The description of `PL-KSEF`.

use kwit_core::{
    Channel, Proof,
    deadline::{DeadlineLaw, Easter, OutageExtension},
    spec::{Borrowing, ChannelSpec, CredentialSpec, Field, FieldKind, Label, LoginMethod, Numbers, ReadIf},
};

use super::auth::credential::{self, Context};

pub const SPEC: ChannelSpec = ChannelSpec {
    channel: Channel::PlKsef,
    title: "KSeF",
    network_id_label: Label { polish: "Nr KSeF", english: "KSeF no." },
    time_zone: "Europe/Warsaw",
    deadline: Some(DEADLINE),
    delivers_only_in: Some("PL"),
    proofs: &[(
        Proof::Clearance,
        "Accepted by KSeF. Its receipt, the UPO, is the Ministry of Finance's official proof that it is filed.",
    )],
    credential: CREDENTIAL,
};

/// VAT Act, art. 106nda, and for outages art. 106nf and 106nh. Holidays by the Act of 18 January 1951;
/// 24 December since 2025.
const DEADLINE: DeadlineLaw = DeadlineLaw {
    business_days: 1,
    fixed_holidays: &[
        (1, 1),
        (1, 6),
        (5, 1),
        (5, 3),
        (8, 15),
        (11, 1),
        (11, 11),
        (12, 24),
        (12, 25),
        (12, 26),
    ],
    easter: Easter::Western,
    movable_holidays: &[1, 60],
    extra_holidays_setting: "deadlines.extra_holidays_pl",
    outage_extension: Some(OutageExtension { after_maintenance: 1, after_failure: 7 }),
};

const CREDENTIAL: CredentialSpec = CredentialSpec {
    seller: NIP,
    seller_alternatives: &[INTERNAL_ID, NIP_VAT_UE],
    read_seller: credential::seller,
    seller_has_country: false,
    methods: &[
        LoginMethod {
            id: "certificate",
            title: "Certificate and private key (PEM)",
            selector: None,
            fields: &[CERTIFICATE.required(), PRIVATE_KEY, PASSWORD],
        },
        LoginMethod {
            id: "pkcs12",
            title: "Certificate in one file (PKCS#12)",
            selector: None,
            fields: &[PKCS12.required(), PASSWORD.labelled("File's password")],
        },
        LoginMethod { id: "token", title: "KSeF token", selector: None, fields: &[TOKEN.required()] },
    ],
    options: &[CONTEXT, OFFLINE_CERTIFICATE, OFFLINE_PRIVATE_KEY, OFFLINE_PASSWORD],
    unsupported: None,
    numbers: Numbers::Never,
    recognised_by: NIP.name,
    lender_kinds: &[credential::CERTIFICATE_KIND],
    own_server: None,
    example: &[(NIP.name, "9999999999"), (TOKEN.name, "sandbox")],
};

pub const NIP: Field =
    Field::text("nip", "Seller's NIP", "The NIP of the company whose invoices this credential sends.")
        .checked_by(|text| Context::nip(text).map(drop))
        .id_read_by(kwit_documents::read_nip);
pub const INTERNAL_ID: Field = Field::text(
    "internal_id",
    "Internal id",
    "For a branch: a NIP, a hyphen and 5 digits. It takes the place of the NIP, so leave that empty.",
)
.checked_by(|text| Context::internal_id(text).map(drop))
.id_read_by(kwit_documents::read_internal_id);
pub const NIP_VAT_UE: Field = Field::text(
    "nip_vat_ue",
    "NIP with an EU VAT number",
    "For self-billing from the EU: a NIP, a hyphen and an EU VAT number. It takes the place of the NIP, so leave that empty.",
)
.checked_by(|text| Context::nip_vat_ue(text).map(drop))
.id_read_by(|text| Context::nip_vat_ue(&text.replace('.', "")).map(|context| context.value));

pub const CONTEXT: Field = Field::text(
    "context",
    "Context",
    "The NIP or internal id to log in under, if that is not the seller's: the buyer's in self-billing, or that of a \
     tax representative, a VAT group or a local government.",
)
.checked_by(|text| match Context::of_any_kind(text)? {
    Context { kind: "InternalId", value, .. } => kwit_documents::read_internal_id(&value).map(drop),
    _ => Ok(()),
})
.affects_login()
.when_borrowing(Borrowing::OperatorSets);

pub const TOKEN: Field =
    Field::text("token", "Token", "A token from KSeF, with the rights to issue and to read invoices.")
        .secret()
        .checked_by(|text| credential::token(text).map(drop))
        .or_variable("KWIT_TOKEN", ReadIf::NoOtherLogin);
/// It is a secret because its file may hold the private key too.
pub const CERTIFICATE: Field = Field::new(
    "certificate",
    FieldKind::PemFile,
    "Certificate",
    "The certificate as PEM (.crt or .pem), of the Authentication kind.",
)
.secret();
pub const PRIVATE_KEY: Field = Field::new(
    "private_key",
    FieldKind::PemFile,
    "Private key",
    "The certificate's private key as PEM (.key), encrypted or not.",
)
.secret()
.flag_requires("certificate")
.may_be_inside(CERTIFICATE.name);
pub const PKCS12: Field =
    Field::new("pkcs12", FieldKind::BinaryFile, "PKCS#12 file", "A certificate and its key as .p12 or .pfx.")
        .secret();
pub const PASSWORD: Field = Field::text(
    "password",
    "Key's password",
    "The password of the private key or the .p12 file, if it has one.",
)
.secret()
.stale_after(&[PRIVATE_KEY.name, PKCS12.name])
.or_variable("KWIT_PASSWORD", ReadIf::AnyFlag(&[PRIVATE_KEY.name, PKCS12.name]));

pub const OFFLINE_CERTIFICATE: Field = Field::new(
    "offline_certificate",
    FieldKind::PemFile,
    "Offline certificate",
    "A KSeF certificate of the Offline kind as PEM, which signs the second QR code of invoices issued offline.",
)
.checked_by(credential::check_offline_kind)
.when_borrowing(Borrowing::ClientSets);
pub const OFFLINE_PRIVATE_KEY: Field = Field::new(
    "offline_private_key",
    FieldKind::PemFile,
    "Offline private key",
    "The offline certificate's private key as PEM.",
)
.secret()
.flag_requires("offline_certificate")
.when_borrowing(Borrowing::ClientSets)
.part_of(OFFLINE_CERTIFICATE.name);
pub const OFFLINE_PASSWORD: Field = Field::text(
    "offline_password",
    "Offline key's password",
    "The password of the offline private key, if it has one.",
)
.secret()
.when_borrowing(Borrowing::ClientSets)
.part_of(OFFLINE_PRIVATE_KEY.name)
.stale_after(&[OFFLINE_PRIVATE_KEY.name]);
