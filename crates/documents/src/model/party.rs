//! Who takes part in an invoice.

use kwit_core::words;

use super::{
    PolandSeller, PolandThirdParty, TaxNumber,
    json::{Code, Country, Identifier, Percent, Text},
};

record! {
    /// The seller.
    struct Seller {
        /// The legal name (BT-27).
        name: Option<Text>,
        /// The VAT or tax id, with its country in front (BT-31).
        tax_id: Option<TaxNumber>,
        /// The registered address (BG-5).
        address: Option<Address>,
        /// The person or department to contact (BT-41).
        contact_name: Option<Text>,
        /// The id in the register of companies, such as a SIREN (BT-30).
        legal_id: Option<Identifier>,
        /// The electronic address, with its scheme in front (BT-34).
        endpoint: Option<Identifier>,
        /// A contact address (BT-43).
        email: Option<Text>,
        /// A contact number (BT-42).
        phone: Option<Text>,
        /// The customs id.
        eori: Option<Code>,
        /// What only Polish law asks for.
        poland: PolandSeller,
    }
    then with_full_tax_id
}

record! {
    /// The buyer. One without a tax id is a consumer.
    struct Buyer {
        /// The legal name (BT-44). Required, except on a simplified invoice and with `cancel`.
        name: Option<Text>,
        /// The VAT or tax id; one from the EU has its country in front (BT-48).
        tax_id: Option<TaxNumber>,
        /// The address (BG-8).
        address: Option<Address>,
        /// The person or department to contact (BT-56).
        contact_name: Option<Text>,
        /// The id in the register of companies, such as a SIREN (BT-47).
        legal_id: Option<Identifier>,
        /// The electronic address, with its scheme in front (BT-49).
        endpoint: Option<Identifier>,
        /// A contact address (BT-58).
        email: Option<Text>,
        /// A contact number (BT-57).
        phone: Option<Text>,
        /// The customs id.
        eori: Option<Code>,
        /// The seller's number for this customer (BT-46).
        customer_number: Option<Text>,
    }
    then with_full_tax_id
}

record! {
    /// Someone other than the seller and the buyer.
    struct ThirdParty {
        /// The part that they play.
        role: Role,
        /// What the role is, when it is `other`.
        role_description: Option<Text>,
        /// An additional buyer's share of the purchase.
        share_percent: Option<Percent>,
        /// The legal name.
        name: Text,
        /// The VAT or tax id; one from the EU has its country in front.
        tax_id: Option<TaxNumber>,
        /// The address.
        address: Option<Address>,
        /// A contact address.
        email: Option<Text>,
        /// A contact number.
        phone: Option<Text>,
        /// The customs id.
        eori: Option<Code>,
        /// The seller's number for this customer.
        customer_number: Option<Text>,
        /// What only Polish law asks for.
        poland: PolandThirdParty,
    }
    then with_full_tax_id
}

record! {
    /// A party as the corrected invoice showed it. What is left out has not changed.
    struct FormerParty {
        /// The name that was shown.
        name: Option<Text>,
        /// The address that was shown.
        address: Option<Address>,
    }
}

record! {
    /// A postal address.
    struct Address {
        /// The street and number (BT-35).
        street: Option<Text>,
        /// A second line (BT-36).
        street_2: Option<Text>,
        /// The postal code (BT-38).
        postal_code: Option<Text>,
        /// The town or city (BT-37).
        city: Option<Text>,
        /// The state or province (BT-39).
        region: Option<Text>,
        /// The ISO 3166-1 code of the country (BT-40).
        country: Country,
    }
}

words! {
    /// The part that a third party plays.
    pub enum Role {
        Recipient = "recipient",
        Payer = "payer",
        Factor = "factor",
        AdditionalBuyer = "additional_buyer",
        Issuer = "issuer",
        Predecessor = "predecessor",
        LocalGovernmentIssuer = "local_government_issuer",
        LocalGovernmentRecipient = "local_government_recipient",
        VatGroupIssuer = "vat_group_issuer",
        VatGroupRecipient = "vat_group_recipient",
        Employee = "employee",
        Other = "other",
    }
}

word_fields!(Role);

impl Seller {
    fn with_full_tax_id(self) -> Self {
        Self { tax_id: self.tax_id.map(|id| id.completed(self.address.as_ref())), ..self }
    }
}

impl Buyer {
    fn with_full_tax_id(self) -> Self {
        Self { tax_id: self.tax_id.map(|id| id.completed(self.address.as_ref())), ..self }
    }
}

impl ThirdParty {
    fn with_full_tax_id(self) -> Self {
        Self { tax_id: self.tax_id.map(|id| id.completed(self.address.as_ref())), ..self }
    }
}
