//! The seller, the buyer and third parties.

use super::{Xml, rates::Band};
use crate::model::{Address, FormerParty, Invoice, Registration, Role, Sums, TaxNumber, Text, ThirdParty};

/// Ties the buyer's former details to the present ones.
const BUYER_KEY: &str = "1";

/// Each role with its code in `Rola`. `other` has none.
pub(in crate::fa3) const ROLES: [(Role, u8); 11] = [
    (Role::Factor, 1),
    (Role::Recipient, 2),
    (Role::Predecessor, 3),
    (Role::AdditionalBuyer, 4),
    (Role::Issuer, 5),
    (Role::Payer, 6),
    (Role::LocalGovernmentIssuer, 7),
    (Role::LocalGovernmentRecipient, 8),
    (Role::VatGroupIssuer, 9),
    (Role::VatGroupRecipient, 10),
    (Role::Employee, 11),
];

pub(super) fn write(xml: &mut Xml, invoice: &Invoice, sums: &Sums<'_>) {
    let (seller, buyer) = (&invoice.seller, &invoice.buyer);
    xml.group_at("Podmiot1", "/seller", |xml| {
        let trades_in_eu = [Band::IntraEu, Band::EuServices].iter().any(|band| band.is_used(invoice, sums));
        if trades_in_eu || invoice.poland.triangular {
            xml.fixed("PrefiksPodatnika", "PL");
        }
        xml.copy("NrEORI", "eori", seller.eori.as_ref());
        identity(xml, seller.tax_id.as_ref(), seller.address.as_ref(), seller.name.as_ref());
        address(xml, seller.address.as_ref());
        contact(xml, seller.email.as_ref(), seller.phone.as_ref());
    });
    xml.group_at("Podmiot2", "/buyer", |xml| {
        xml.copy("NrEORI", "eori", buyer.eori.as_ref());
        identity(xml, buyer.tax_id.as_ref(), buyer.address.as_ref(), buyer.name.as_ref());
        address(xml, buyer.address.as_ref());
        contact(xml, buyer.email.as_ref(), buyer.phone.as_ref());
        xml.copy("NrKlienta", "customer_number", buyer.customer_number.as_ref());
        if has_changed(&invoice.correction.before.buyer) {
            xml.fixed("IDNabywcy", BUYER_KEY);
        }
        let has = |role| invoice.third_parties.iter().any(|party| party.role == role);
        xml.yes_or_no("JST", has(Role::LocalGovernmentRecipient));
        xml.yes_or_no("GV", has(Role::VatGroupRecipient));
    });
    xml.each("Podmiot3", "third_parties", &invoice.third_parties, third_party);
}

/// The parties as the corrected invoice showed them. A tax id cannot be corrected.
pub(super) fn former(xml: &mut Xml, invoice: &Invoice) {
    let (before, seller, buyer) = (&invoice.correction.before, &invoice.seller, &invoice.buyer);
    if has_changed(&before.seller) {
        xml.group_at("Podmiot1K", "/correction/before/seller", |xml| {
            let name = before.seller.name.as_ref().or(seller.name.as_ref());
            identity(xml, seller.tax_id.as_ref(), seller.address.as_ref(), name);
            address(xml, before.seller.address.as_ref().or(seller.address.as_ref()));
        });
    }
    if has_changed(&before.buyer) {
        xml.group_at("Podmiot2K", "/correction/before/buyer", |xml| {
            let name = before.buyer.name.as_ref().or(buyer.name.as_ref());
            identity(xml, buyer.tax_id.as_ref(), buyer.address.as_ref(), name);
            address(xml, before.buyer.address.as_ref().or(buyer.address.as_ref()));
            xml.fixed("IDNabywcy", BUYER_KEY);
        });
    }
}

fn has_changed(party: &FormerParty) -> bool {
    party.name.is_some() || party.address.is_some()
}

fn third_party(xml: &mut Xml, party: &ThirdParty) {
    xml.copy("NrEORI", "eori", party.eori.as_ref());
    match &party.poland.internal_id {
        Some(id) => xml.group("DaneIdentyfikacyjne", |xml| {
            xml.copy("IDWew", "poland/internal_id", Some(id));
            xml.copy("Nazwa", "name", Some(&party.name));
        }),
        None => identity(xml, party.tax_id.as_ref(), party.address.as_ref(), Some(&party.name)),
    }
    address(xml, party.address.as_ref());
    contact(xml, party.email.as_ref(), party.phone.as_ref());
    let code = ROLES.iter().find(|(role, _)| *role == party.role).map(|(_, code)| code);
    xml.copy("Rola", "role", code);
    xml.mark("RolaInna", code.is_none());
    xml.copy("OpisRoli", "role_description", party.role_description.as_ref());
    xml.copy("Udzial", "share_percent", party.share_percent);
    xml.copy("NrKlienta", "customer_number", party.customer_number.as_ref());
}

fn identity(xml: &mut Xml, tax_id: Option<&TaxNumber>, home: Option<&Address>, name: Option<&Text>) {
    xml.group("DaneIdentyfikacyjne", |xml| {
        match tax_id.and_then(|id| id.registration(home).ok()) {
            Some(Registration::Eu { prefix: "PL", number })
                if !tax_id.is_some_and(TaxNumber::was_filed_as_vat_id) =>
            {
                xml.copy("NIP", "tax_id", Some(number))
            }
            Some(Registration::Eu { prefix, number }) => {
                xml.copy("KodUE", "tax_id", Some(prefix));
                xml.copy("NrVatUE", "tax_id", Some(number));
            }
            Some(Registration::Elsewhere { country, number }) => {
                xml.copy("KodKraju", "tax_id", Some(country).filter(|country| !country.is_empty()));
                xml.copy("NrID", "tax_id", Some(number));
            }
            None => xml.mark("BrakID", true),
        }
        xml.copy("Nazwa", "name", name);
    });
}

/// FA(3) has two lines for an address, and requires the first.
fn address(xml: &mut Xml, address: Option<&Address>) {
    let Some(address) = address else { return };
    let join = |parts: &[&Option<Text>], separator| {
        let parts: Vec<&str> = parts.iter().copied().flatten().map(|text| text.0.as_str()).collect();
        parts.join(separator)
    };
    let lines = [
        join(&[&address.street, &address.street_2], ", "),
        join(&[&address.postal_code, &address.city, &address.region], " "),
    ];
    let mut lines = lines.iter().filter(|line| !line.is_empty());
    xml.group("Adres", |xml| {
        xml.copy("KodKraju", "address/country", Some(&address.country));
        xml.copy("AdresL1", "address", Some(lines.next().unwrap_or(&address.country.0)));
        xml.copy("AdresL2", "address", lines.next());
    });
}

fn contact(xml: &mut Xml, email: Option<&Text>, phone: Option<&Text>) {
    /// The form's limit, which a number such as `+48 (22) 123 45 67` passes only by its spaces.
    const PHONE_LENGTH: usize = 16;
    let fitted =
        |Text(phone): &Text| if phone.len() > PHONE_LENGTH { phone.replace(' ', "") } else { phone.clone() };
    xml.group("DaneKontaktowe", |xml| {
        xml.copy("Email", "email", email);
        xml.copy("Telefon", "phone", phone.map(fitted));
    });
}
