//! The invoice proper: dates, sums, corrections, advances and lines.

use super::{annotations::annotations, codes, maybe, parties, patterns, terms, tick, values::*};
use crate::structure::{Part, all, any, element, leaf};

pub fn body() -> Part {
    let period = element("OkresFa", [leaf("P_6_Od", DAY), leaf("P_6_Do", DAY)]);
    let note = element(
        "DodatkowyOpis",
        [maybe("NrWiersza", LINE_NUMBER), leaf("Klucz", TEXT), leaf("Wartosc", TEXT)],
    );
    element(
        "Fa",
        [
            leaf("KodWaluty", codes::CURRENCY),
            leaf("P_1", DAY),
            maybe("P_1M", TEXT),
            leaf("P_2", TEXT),
            maybe("WZ", TEXT).up_to(1_000),
            any([leaf("P_6", DAY), period]).optional(),
            sums(),
            maybe("KursWalutyZ", EXCHANGE_RATE),
            annotations(),
            leaf("RodzajFaktury", codes::INVOICE_KIND),
            correction().optional(),
            advance_received().up_to(31).optional(),
            tick("FP").optional(),
            tick("TP").optional(),
            note.up_to(10_000).optional(),
            advance_invoice().up_to(100).optional(),
            tick("ZwrotAkcyzy").optional(),
            line().up_to(10_000).optional(),
            settlement().optional(),
            terms::payment().optional(),
            terms::conditions().optional(),
            order().optional(),
        ],
    )
}

fn sums() -> Part {
    let taxed =
        |net, vat, in_zloty| all([leaf(net, AMOUNT), leaf(vat, AMOUNT), maybe(in_zloty, AMOUNT)]).optional();
    let one_stop_shop = all([leaf("P_13_5", AMOUNT), maybe("P_14_5", AMOUNT)]);
    let untaxed = ["P_13_6_1", "P_13_6_2", "P_13_6_3", "P_13_7", "P_13_8", "P_13_9", "P_13_10", "P_13_11"];
    all([
        taxed("P_13_1", "P_14_1", "P_14_1W"),
        taxed("P_13_2", "P_14_2", "P_14_2W"),
        taxed("P_13_3", "P_14_3", "P_14_3W"),
        taxed("P_13_4", "P_14_4", "P_14_4W"),
        one_stop_shop.optional(),
        all(untaxed.map(|name| maybe(name, AMOUNT))),
        leaf("P_15", AMOUNT),
    ])
}

fn correction() -> Part {
    let in_ksef = all([tick("NrKSeF"), leaf("NrKSeFFaKorygowanej", patterns::KSEF_NUMBER)]);
    let original = element(
        "DaneFaKorygowanej",
        [leaf("DataWystFaKorygowanej", DAY), leaf("NrFaKorygowanej", TEXT), any([in_ksef, tick("NrKSeFN")])],
    );
    all([
        maybe("PrzyczynaKorekty", TEXT),
        maybe("TypKorekty", choice(&[1, 2, 3])),
        original.up_to(50_000),
        maybe("OkresFaKorygowanej", TEXT),
        maybe("NrFaKorygowany", TEXT),
        parties::before_correction(),
        all([leaf("P_15ZK", AMOUNT), maybe("KursWalutyZK", EXCHANGE_RATE)]).optional(),
    ])
}

fn advance_received() -> Part {
    element(
        "ZaliczkaCzesciowa",
        [leaf("P_6Z", DAY), leaf("P_15Z", AMOUNT), maybe("KursWalutyZW", EXCHANGE_RATE)],
    )
}

fn advance_invoice() -> Part {
    let outside_ksef = all([tick("NrKSeFZN"), leaf("NrFaZaliczkowej", TEXT)]);
    element("FakturaZaliczkowa", [any([outside_ksef, leaf("NrKSeFFaZaliczkowej", patterns::KSEF_NUMBER)])])
}

fn line() -> Part {
    element(
        "FaWiersz",
        [
            leaf("NrWierszaFa", LINE_NUMBER),
            maybe("UU_ID", SHORT_TEXT),
            maybe("P_6A", DAY),
            item(["P_7", "Indeks", "GTIN", "PKWiU", "CN", "PKOB", "P_8A", "P_8B"]),
            all(["P_9A", "P_9B", "P_10"].map(|name| maybe(name, PRICE))),
            all(["P_11", "P_11A", "P_11Vat"].map(|name| maybe(name, AMOUNT))),
            taxation(["P_12", "P_12_XII", "P_12_Zal_15"]),
            maybe("KwotaAkcyzy", AMOUNT),
            maybe("GTU", codes::GOODS_GROUP),
            maybe("Procedura", codes::PROCEDURE),
            maybe("KursWaluty", EXCHANGE_RATE),
            tick("StanPrzed").optional(),
        ],
    )
}

/// What an advance is paid towards.
fn order() -> Part {
    let line = element(
        "ZamowienieWiersz",
        [
            leaf("NrWierszaZam", LINE_NUMBER),
            maybe("UU_IDZ", SHORT_TEXT),
            item(["P_7Z", "IndeksZ", "GTINZ", "PKWiUZ", "CNZ", "PKOBZ", "P_8AZ", "P_8BZ"]),
            maybe("P_9AZ", PRICE),
            all(["P_11NettoZ", "P_11VatZ"].map(|name| maybe(name, AMOUNT))),
            taxation(["P_12Z", "P_12Z_XII", "P_12Z_Zal_15"]),
            maybe("GTUZ", codes::GOODS_GROUP),
            maybe("ProceduraZ", codes::ORDER_PROCEDURE),
            maybe("KwotaAkcyzyZ", AMOUNT),
            tick("StanPrzedZ").optional(),
        ],
    );
    element("Zamowienie", [leaf("WartoscZamowienia", AMOUNT), line.up_to(10_000)])
}

fn item([name, index, gtin, pkwiu, cn, pkob, unit, quantity]: [&'static str; 8]) -> Part {
    all([
        maybe(name, LONG_TEXT),
        maybe(index, SHORT_TEXT),
        maybe(gtin, text(20)),
        all([pkwiu, cn, pkob].map(|classification| maybe(classification, SHORT_TEXT))),
        maybe(unit, TEXT),
        maybe(quantity, QUANTITY),
    ])
}

fn taxation([rate, foreign_rate, split_payment]: [&'static str; 3]) -> Part {
    all([maybe(rate, codes::VAT_RATE), maybe(foreign_rate, PERCENT), tick(split_payment).optional()])
}

/// Charges and deductions beside the invoice's own total.
fn settlement() -> Part {
    let entries = |name, sum| {
        let entry = element(name, [leaf("Kwota", AMOUNT), leaf("Powod", TEXT)]);
        all([entry.up_to(100).optional(), maybe(sum, AMOUNT)])
    };
    let balance = any([leaf("DoZaplaty", AMOUNT), leaf("DoRozliczenia", AMOUNT)]);
    element(
        "Rozliczenie",
        [entries("Obciazenia", "SumaObciazen"), entries("Odliczenia", "SumaOdliczen"), balance.optional()],
    )
}
