//! How an invoice is paid, and how its goods were ordered and carried.

use super::{coded_or_other, codes, maybe, parties, patterns, tick, values::*};
use crate::structure::{Kind, Part, Value, all, any, element, leaf};

pub fn payment() -> Part {
    let instalment = element(
        "ZaplataCzesciowa",
        [leaf("KwotaZaplatyCzesciowej", AMOUNT), leaf("DataZaplatyCzesciowej", PAYMENT_DAY), means()],
    );
    let paid = all([tick("Zaplacono"), leaf("DataZaplaty", PAYMENT_DAY)]);
    let paid_in_parts = all([leaf("ZnacznikZaplatyCzesciowej", YES_OR_NO), instalment.up_to(100)]);
    let term = element(
        "TerminOpis",
        [
            leaf("Ilosc", Value::of(Kind::Integer)),
            leaf("Jednostka", SHORT_TEXT),
            leaf("ZdarzeniePoczatkowe", TEXT),
        ],
    );
    let due = element("TerminPlatnosci", [maybe("Termin", PAYMENT_DAY), term.optional()]);
    element(
        "Platnosc",
        [
            any([paid, paid_in_parts]).optional(),
            due.up_to(100).optional(),
            means(),
            account("RachunekBankowy").up_to(100).optional(),
            account("RachunekBankowyFaktora").up_to(20).optional(),
            element("Skonto", [leaf("WarunkiSkonta", TEXT), leaf("WysokoscSkonta", TEXT)]).optional(),
            maybe("LinkDoPlatnosci", patterns::PAYMENT_LINK),
            maybe("IPKSeF", patterns::PAYMENT_ID),
        ],
    )
}

fn means() -> Part {
    let coded = leaf("FormaPlatnosci", choice(&[1, 2, 3, 4, 5, 6, 7]));
    coded_or_other(coded, "PlatnoscInna", leaf("OpisPlatnosci", TEXT)).optional()
}

fn account(name: &'static str) -> Part {
    element(
        name,
        [
            leaf("NrRB", verbatim(10, 34)),
            maybe("SWIFT", patterns::BIC),
            maybe("RachunekWlasnyBanku", choice(&[1, 2, 3])),
            maybe("NazwaBanku", TEXT),
            maybe("OpisRachunku", TEXT),
        ],
    )
}

pub fn conditions() -> Part {
    let papers = |name, day, number| {
        element(name, [maybe(day, CONTRACT_DAY), maybe(number, TEXT)]).up_to(100).optional()
    };
    element(
        "WarunkiTransakcji",
        [
            papers("Umowy", "DataUmowy", "NrUmowy"),
            papers("Zamowienia", "DataZamowienia", "NrZamowienia"),
            maybe("NrPartiiTowaru", TEXT).up_to(1_000),
            maybe("WarunkiDostawy", TEXT),
            all([leaf("KursUmowny", EXCHANGE_RATE), leaf("WalutaUmowna", codes::CURRENCY)]).optional(),
            transport().up_to(20).optional(),
            tick("PodmiotPosredniczacy").optional(),
        ],
    )
}

fn transport() -> Part {
    let mode = leaf("RodzajTransportu", choice(&[1, 2, 3, 4, 5, 7, 8]));
    let cargo =
        leaf("OpisLadunku", choice(&[1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16, 17, 18, 19, 20]));
    let times =
        ["DataGodzRozpTransportu", "DataGodzZakTransportu"].map(|name| maybe(name, time_since(2021, 10)));
    element(
        "Transport",
        [
            coded_or_other(mode, "TransportInny", leaf("OpisInnegoTransportu", SHORT_TEXT)),
            parties::carrier().optional(),
            maybe("NrZleceniaTransportu", TEXT),
            coded_or_other(cargo, "LadunekInny", leaf("OpisInnegoLadunku", SHORT_TEXT)),
            maybe("JednostkaOpakowania", TEXT),
            all(times),
            parties::address("WysylkaZ").optional(),
            parties::address("WysylkaPrzez").up_to(20).optional(),
            parties::address("WysylkaDo").optional(),
        ],
    )
}
