//! What each channel's credential form asks for. A new channel is one more entry in [`FORMS`].

mod peppol;

use base64::{Engine as _, engine::general_purpose::STANDARD};
use kwit_core::{Channel, TaxId};
use kwit_engine::Credential;
use maud::{Markup, html};
use serde_json::{Map, Value};

use crate::console::{
    Result,
    form::Form,
    ui::{self, Failure, Input},
};

pub(super) struct ChannelForm {
    pub channel: Channel,
    /// Names the seller. It is filled in from the tax id.
    pub taxpayer: Field,
    /// The ways to log in, of which one is chosen.
    ways: &'static [Way],
    /// What few people need.
    extras: &'static [Field],
}

struct Way {
    id: &'static str,
    name: &'static str,
    fields: &'static [Field],
}

pub(super) struct Field {
    /// As the connector reads it.
    pub name: &'static str,
    kind: Kind,
    label: &'static str,
    hint: &'static str,
}

#[derive(Clone, Copy)]
enum Kind {
    Text,
    /// Taken exactly as typed, and never shown again, not even in a form that was refused.
    Secret,
    PemFile,
    /// Passed on in Base64.
    BinaryFile,
    /// Not shown: choosing its way gives it this value.
    Fixed(&'static str),
}

const fn field(name: &'static str, kind: Kind, label: &'static str, hint: &'static str) -> Field {
    Field { name, kind, label, hint }
}

/// The way that every channel has: `uses` names another credential.
const BORROW: &str = "borrow";

pub(super) const FORMS: &[ChannelForm] = &[
    ChannelForm {
        channel: Channel::PlKsef,
        taxpayer: field(
            "nip",
            Kind::Text,
            "Seller's NIP",
            "The company whose invoices this credential sends.",
        ),
        ways: &[
            Way {
                id: "certificate",
                name: "Certificate and private key (PEM)",
                fields: &[
                    field(
                        "certificate",
                        Kind::PemFile,
                        "Certificate",
                        "The .crt or .pem file, of the Authentication kind.",
                    ),
                    field("private_key", Kind::PemFile, "Private key", "The .key file."),
                    field("password", Kind::Secret, "Key's password", "If it has one."),
                ],
            },
            Way {
                id: "pkcs12",
                name: "Certificate in one file (PKCS#12)",
                fields: &[
                    field("pkcs12", Kind::BinaryFile, "PKCS#12 file", "It ends in .p12 or .pfx."),
                    field("password", Kind::Secret, "File's password", ""),
                ],
            },
            Way {
                id: "token",
                name: "KSeF token",
                fields: &[field(
                    "token",
                    Kind::Secret,
                    "Token",
                    "It needs the rights to issue and to read invoices.",
                )],
            },
        ],
        extras: &[
            field(
                "offline_certificate",
                Kind::PemFile,
                "Offline certificate",
                "Signs the second QR code of invoices issued offline.",
            ),
            field("offline_private_key", Kind::PemFile, "Offline private key", ""),
            field("offline_password", Kind::Secret, "Offline key's password", ""),
            field("internal_id", Kind::Text, "Internal id", "For a branch. Leave the NIP above empty."),
            field(
                "nip_vat_ue",
                Kind::Text,
                "NIP with an EU VAT number",
                "For self-billing from the EU. Leave the NIP above empty.",
            ),
        ],
    },
    ChannelForm {
        channel: Channel::FrPa,
        taxpayer: field(
            "siren",
            Kind::Text,
            "Seller's SIREN",
            "The company whose invoices this credential sends.",
        ),
        ways: &[Way {
            id: "client",
            name: "OAuth client at your approved platform",
            fields: &[
                field("client_id", Kind::Text, "Client id", ""),
                field("client_secret", Kind::Secret, "Client secret", ""),
            ],
        }],
        extras: &[field(
            "organization_id",
            Kind::Text,
            "Organisation id",
            "The platform's id for the company, where one login serves several.",
        )],
    },
    RO_EFACTURA,
    peppol::PEPPOL,
    peppol::XRECHNUNG,
];

const ANAF_CLIENT_ID: Field =
    field("client_id", Kind::Text, "Client id", "Of the application that you registered with ANAF.");
const ANAF_CLIENT_SECRET: Field = field("client_secret", Kind::Secret, "Client secret", "");

const RO_EFACTURA: ChannelForm = ChannelForm {
    channel: Channel::RoEfactura,
    taxpayer: field("cif", Kind::Text, "Seller's CIF", "The company whose invoices this credential sends."),
    ways: &[
        Way {
            id: "code",
            name: "A new login at ANAF",
            fields: &[
                ANAF_CLIENT_ID,
                ANAF_CLIENT_SECRET,
                field("redirect_uri", Kind::Text, "Callback address", "Exactly as registered with ANAF."),
                field(
                    "code",
                    Kind::Secret,
                    "Address after the login",
                    "Fill in the rest first, as it lasts 60 seconds. Then log in at https://logincert.anaf.ro/anaf-oauth2/v1/authorize?response_type=code&token_content_type=jwt&client_id=…&redirect_uri=… with your two values, and paste the address that the browser ends on.",
                ),
            ],
        },
        Way {
            id: "refresh",
            name: "A refresh token that you already have",
            fields: &[
                ANAF_CLIENT_ID,
                ANAF_CLIENT_SECRET,
                field(
                    "refresh_token",
                    Kind::Secret,
                    "Refresh token",
                    "Kwit renews it, after which it may no longer work in any other program.",
                ),
            ],
        },
    ],
    extras: &[],
};

impl ChannelForm {
    /// `lenders` are the credentials whose certificate may be borrowed.
    pub fn show(&self, form: &Form, lenders: &[Credential]) -> Markup {
        let first = self.ways.first().map_or(BORROW, |way| way.id);
        let chosen = form.get("way").unwrap_or(first);
        let way = |id: &str, name: &str, fields: Markup| {
            html! {
                div .way {
                    label .check { input type="radio" name="way" value=(id) checked[id == chosen]; span { (name) } }
                    div .stack { (fields) }
                }
            }
        };
        let lender = |it: &Credential| (it.id.to_string(), format!("{} ({})", it.client, it.seller));
        html! {
            (self.taxpayer.show("", form))
            fieldset .ways {
                legend { "How Kwit logs in" }
                @for it in self.ways {
                    (way(it.id, it.name, html! { @for field in it.fields { (field.show(it.id, form)) } }))
                }
                @if !lenders.is_empty() {
                    (way(BORROW, "Borrow a certificate that is already here", html! {
                        (ui::select(form, "uses", "Whose certificate", lenders.iter().map(lender)))
                        small { "The seller must have authorised its holder. Renew it once, and all who borrow it follow." }
                    }))
                }
            }
            @if !self.extras.is_empty() {
                details open[self.extras.iter().any(|field| form.has(field.name))] {
                    summary { "More options" }
                    div .stack { @for field in self.extras { (field.show("", form)) } }
                }
            }
        }
    }

    /// A channel of one country names its sellers without that country.
    pub fn taxpayer_id<'a>(&self, seller: &'a TaxId) -> &'a str {
        if self.taxpayer.name == peppol::SELLER.name { seller.as_str() } else { seller.national() }
    }

    pub fn borrows(form: &Form) -> bool {
        form.get("way") == Some(BORROW)
    }

    /// The connector's fields. What was typed under a way that is not chosen is left out.
    pub fn read(&self, form: &Form) -> Result<Map<String, Value>> {
        let chosen = self.ways.iter().filter(|way| form.get("way") == Some(way.id));
        let login = chosen.flat_map(|way| way.fields.iter().map(|field| (way.id, field)));
        let mut values = Map::new();
        for (way, field) in [&self.taxpayer].into_iter().chain(self.extras).map(|it| ("", it)).chain(login) {
            values.extend(field.read(way, form)?.map(|value| (field.name.to_owned(), value.into())));
        }
        Ok(values)
    }
}

impl Field {
    /// Two ways may have fields of one name.
    fn input_name(&self, way: &str) -> String {
        if way.is_empty() { self.name.to_owned() } else { format!("{way}.{}", self.name) }
    }

    fn show(&self, way: &str, form: &Form) -> Markup {
        let name = self.input_name(way);
        let input = Input::new(&name, self.label).hint(self.hint);
        html! { @match self.kind {
            Kind::Text => (input.kept(form)),
            // Keeps a browser from filling in the API key that it saved at sign-in.
            Kind::Secret => (input.kind("password").autocomplete("new-password")),
            Kind::PemFile | Kind::BinaryFile => (input.kind("file")),
            Kind::Fixed(_) => {}
        } }
    }

    fn read(&self, way: &str, form: &Form) -> Result<Option<String>> {
        let name = self.input_name(way);
        let file = form.files(&name).next().map(|file| file.bytes.to_vec());
        let not_pem = |_| {
            Failure::invalid(format!(
                "“{}” must be a PEM file: text that starts with -----BEGIN.",
                self.label
            ))
        };
        Ok(match self.kind {
            Kind::Text => form.text(&name),
            Kind::Secret => form.all(&name).find(|value| !value.is_empty()).map(str::to_owned),
            Kind::PemFile => file.map(String::from_utf8).transpose().map_err(not_pem)?,
            Kind::BinaryFile => file.map(|bytes| STANDARD.encode(bytes)),
            Kind::Fixed(value) => Some(value.to_owned()),
        })
    }
}
