//! Who takes part in an invoice.

use super::{coded_or_other, codes, maybe, patterns, tick, values::*};
use crate::structure::{Kind, Part, Value, all, any, element, leaf};

const ONLY_POLAND: Value = Value::verbatim(Kind::Code(
    // An empty element stands for its fixed value.
    |prefix| matches!(prefix, "PL" | ""),
    "`PL`",
));

pub fn seller() -> Part {
    let status = maybe("StatusInfoPodatnika", choice(&[1, 2, 3, 4]));
    let prefix = maybe("PrefiksPodatnika", ONLY_POLAND);
    element("Podmiot1", [prefix, eori(), taxpayer(), addresses(), contacts("Email", "Telefon"), status])
}

pub fn buyer() -> Part {
    element(
        "Podmiot2",
        [
            eori(),
            anyone([]),
            customer_details(),
            maybe("NrKlienta", TEXT),
            buyer_key(),
            leaf("JST", YES_OR_NO),
            leaf("GV", YES_OR_NO),
        ],
    )
}

pub fn third_party() -> Part {
    let role = leaf("Rola", choice(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]));
    element(
        "Podmiot3",
        [
            buyer_key(),
            eori(),
            anyone([leaf("IDWew", patterns::INTERNAL_ID)]),
            customer_details(),
            coded_or_other(role, "RolaInna", leaf("OpisRoli", TEXT)),
            maybe("Udzial", PERCENT),
            maybe("NrKlienta", TEXT),
        ],
    )
}

/// A bailiff or tax representative who issues in the seller's name.
pub fn agent() -> Part {
    let role = leaf("RolaPU", choice(&[1, 2, 3]));
    element("PodmiotUpowazniony", [eori(), taxpayer(), addresses(), contacts("EmailPU", "TelefonPU"), role])
}

/// The parties as they were on the invoice being corrected.
pub fn before_correction() -> Part {
    let seller =
        element("Podmiot1K", [maybe("PrefiksPodatnika", codes::VAT_PREFIX), taxpayer(), address("Adres")]);
    let buyer = element("Podmiot2K", [anyone([]), address("Adres").optional(), buyer_key()]);
    all([seller.optional(), buyer.up_to(101).optional()])
}

pub fn carrier() -> Part {
    element("Przewoznik", [anyone([]), address("AdresPrzewoznika")])
}

pub fn address(name: &'static str) -> Part {
    let lines = all([leaf("AdresL1", LONG_TEXT), maybe("AdresL2", LONG_TEXT)]);
    element(name, [leaf("KodKraju", codes::COUNTRY), lines, maybe("GLN", text(13))])
}

fn taxpayer() -> Part {
    element("DaneIdentyfikacyjne", [leaf("NIP", patterns::NIP), leaf("Nazwa", LONG_TEXT)])
}

/// A party with a Polish, EU or other tax id, or with none.
fn anyone(further_ids: impl IntoIterator<Item = Part>) -> Part {
    let ids = [
        leaf("NIP", patterns::NIP),
        all([leaf("KodUE", codes::VAT_PREFIX), leaf("NrVatUE", patterns::VAT_NUMBER)]),
        all([maybe("KodKraju", codes::COUNTRY), leaf("NrID", verbatim(1, 50))]),
        tick("BrakID"),
    ];
    element("DaneIdentyfikacyjne", [any(ids.into_iter().chain(further_ids)), maybe("Nazwa", LONG_TEXT)])
}

fn addresses() -> Part {
    all([address("Adres"), address("AdresKoresp").optional()])
}

fn customer_details() -> Part {
    all([address("Adres").optional(), address("AdresKoresp").optional(), contacts("Email", "Telefon")])
}

fn contacts(email: &'static str, phone: &'static str) -> Part {
    element("DaneKontaktowe", [maybe(email, patterns::EMAIL), maybe(phone, text(16))]).up_to(3).optional()
}

fn eori() -> Part {
    maybe("NrEORI", TEXT)
}

/// Ties a buyer to its earlier details on a correction.
fn buyer_key() -> Part {
    maybe("IDNabywcy", text(32))
}
