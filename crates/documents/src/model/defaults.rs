//! A client's standing details, which fill in what its invoices leave out.

use kwit_core::TaxId;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error};
use serde_json::Value;
use utoipa::{
    PartialSchema, ToSchema,
    openapi::{RefOr, schema::Schema},
};

use super::{
    Account, Address, Exemption, Invoice, PaymentMethod, PolandSeller, Seller, TaxNumber,
    json::{Code, Definitions, Field, Identifier, Reader, Record, Text},
};

record! {
    /// The fields behind [`SellerDefaults`].
    struct Defaults {
        /// Whose details these are. An invoice that names another seller gets none of them.
        tax_id: TaxNumber,
        /// The legal name.
        name: Option<Text>,
        /// The registered address.
        address: Option<Address>,
        /// The person or department to contact.
        contact_name: Option<Text>,
        /// The id in the register of companies, such as a SIREN.
        legal_id: Option<Identifier>,
        /// The electronic address, with its scheme in front.
        endpoint: Option<Identifier>,
        /// A contact address.
        email: Option<Text>,
        /// A contact number.
        phone: Option<Text>,
        /// The customs id.
        eori: Option<Code>,
        /// What only Polish law asks for.
        poland: PolandSeller,
        /// Shown on an invoice that names no account and no method but transfer.
        accounts: Vec<Account>,
        /// The ground for exempt lines, on an invoice that gives none.
        vat_exemption: Option<Exemption>,
    }
    then with_full_tax_id
}

impl Defaults {
    fn with_full_tax_id(self) -> Self {
        Self { tax_id: self.tax_id.completed(self.address.as_ref()), ..self }
    }
}

/// A client's seller details and bank accounts. As JSON they are an invoice's `seller`, with a
/// required `tax_id`, plus `accounts` and `vat_exemption`.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SellerDefaults(Defaults);

impl SellerDefaults {
    /// The seller that these details belong to.
    pub fn tax_id(&self) -> TaxId {
        self.0.tax_id.to_tax_id()
    }

    /// The error says why no invoice could have this seller's tax id.
    pub fn check_tax_id(&self) -> Result<(), String> {
        let Defaults { tax_id, address, .. } = &self.0;
        if address.as_ref().is_some_and(|address| address.country.0 == "PL") {
            tax_id.registration(address.as_ref()).map_err(|why| format!("It {why}."))?;
        }
        crate::read_seller_id(&tax_id.to_string()).map(drop)
    }

    pub(super) fn address(&self) -> Option<&Address> {
        self.0.address.as_ref()
    }

    /// It goes by the surest thing that both have: the tax id, the legal id, or else the name.
    pub(super) fn are_for(&self, seller: &Seller) -> bool {
        let plain = |text: &str| text.to_lowercase().replace(|c: char| !c.is_alphanumeric(), "");
        if let Some(id) = &seller.tax_id {
            return *id == self.0.tax_id;
        }
        if let Some((own, standing)) = seller.legal_id.as_ref().zip(self.0.legal_id.as_ref()) {
            let (own, standing) = (plain(&own.value), plain(&standing.value));
            // A SIRET is its company's SIREN and five more digits.
            let is_siret_of = |id: &str, siren: &str| id.len() == 14 && id.get(..9) == Some(siren);
            return own == standing || is_siret_of(&own, &standing) || is_siret_of(&standing, &own);
        }
        let names = seller.name.as_ref().zip(self.0.name.as_ref());
        names.is_none_or(|(own, standing)| plain(&own.0) == plain(&standing.0))
    }

    /// The invoice must be their seller's.
    pub(super) fn fill(&self, invoice: &mut Invoice) {
        let (own, standing) = (invoice.seller.clone(), self.0.clone());
        invoice.seller = Seller {
            tax_id: Some(standing.tax_id),
            name: own.name.or(standing.name),
            address: own.address.or(standing.address),
            contact_name: own.contact_name.or(standing.contact_name),
            legal_id: own.legal_id.or(standing.legal_id),
            endpoint: own.endpoint.or(standing.endpoint),
            email: own.email.or(standing.email),
            phone: own.phone.or(standing.phone),
            eori: own.eori.or(standing.eori),
            poland: PolandSeller {
                krs: own.poland.krs.or(standing.poland.krs),
                regon: own.poland.regon.or(standing.poland.regon),
                bdo: own.poland.bdo.or(standing.poland.bdo),
            },
        };
        // With no lines to judge by, a writer shows any exemption that it is given.
        if !(invoice.lines.is_empty() && invoice.correction.before.lines.is_empty()) {
            invoice.vat_exemption = invoice.vat_exemption.take().or(standing.vat_exemption);
        }
        let payment = &mut invoice.payment;
        if payment.accounts.is_empty() && matches!(payment.method, None | Some(PaymentMethod::Transfer)) {
            let fits = |account: &Account| account.currency.is_none() || account.currency == invoice.currency;
            payment.accounts = standing.accounts.into_iter().filter(fits).collect();
        }
    }
}

impl Serialize for SellerDefaults {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        self.0.canonical().serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for SellerDefaults {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        // There are no amounts here, so passing through `Value` costs no precision.
        let raw =
            serde_json::value::to_raw_value(&Value::deserialize(deserializer)?).map_err(D::Error::custom)?;
        let mut reader = Reader::default();
        match Defaults::read(&raw, &mut reader) {
            Some(defaults) if reader.report.error_count() == 0 => Ok(Self(defaults)),
            _ => Err(D::Error::custom(format_args!("in the seller defaults, {}", reader.report.in_words()))),
        }
    }
}

const ABOUT: &str = "A client's seller details, which fill in what its JSON invoices leave out.";

impl PartialSchema for SellerDefaults {
    fn schema() -> RefOr<Schema> {
        Definitions::openapi(ABOUT, Defaults::properties).0
    }
}

impl ToSchema for SellerDefaults {
    fn schemas(schemas: &mut Vec<(String, RefOr<Schema>)>) {
        schemas.extend(Definitions::openapi(ABOUT, Defaults::properties).1);
    }
}
