//! FA(3) code lists in words. A code that is not listed is shown as it is.

use crate::notation::Wording;
pub use crate::notation::{List, country};

pub fn invoice_kind(code: &str) -> Option<Wording> {
    Some(match code {
        "VAT" => ("Faktura", "Invoice"),
        "KOR" => ("Faktura korygująca", "Corrective invoice"),
        "ZAL" => ("Faktura zaliczkowa", "Advance invoice"),
        "ROZ" => ("Faktura rozliczeniowa", "Settlement invoice"),
        "UPR" => ("Faktura uproszczona", "Simplified invoice"),
        "KOR_ZAL" => ("Faktura korygująca fakturę zaliczkową", "Correction of an advance invoice"),
        "KOR_ROZ" => ("Faktura korygująca fakturę rozliczeniową", "Correction of a settlement invoice"),
        _ => return None,
    })
}

pub fn rate(code: &str) -> Option<Wording> {
    Some(match code {
        "23" => ("23%", "23%"),
        "22" => ("22%", "22%"),
        "8" => ("8%", "8%"),
        "7" => ("7%", "7%"),
        "5" => ("5%", "5%"),
        "4" => ("4%", "4%"),
        "3" => ("3%", "3%"),
        "0 KR" => ("0%", "0%"),
        "0 WDT" => ("0% WDT", "0% intra-EU"),
        "0 EX" => ("0% eksport", "0% export"),
        "zw" => ("zw", "exempt"),
        "oo" => ("odwr. obc.", "reverse charge"),
        "np I" => ("np I", "out of scope I"),
        "np II" => ("np II", "out of scope II"),
        _ => return None,
    })
}

pub fn correction_effect(code: &str) -> Option<Wording> {
    Some(match code {
        "1" => ("w dacie ujęcia faktury pierwotnej", "on the date the original invoice was recorded"),
        "2" => ("w dacie wystawienia faktury korygującej", "on the issue date of this correction"),
        "3" => ("w innej dacie lub w różnych datach", "on another date, or on several"),
        _ => return None,
    })
}

pub fn taxpayer_status(code: &str) -> Option<Wording> {
    Some(match code {
        "1" => ("w likwidacji", "in liquidation"),
        "2" => ("w restrukturyzacji", "in restructuring"),
        "3" => ("w upadłości", "in bankruptcy"),
        "4" => ("przedsiębiorstwo w spadku", "business of a deceased owner"),
        _ => return None,
    })
}

pub fn role(code: &str) -> Option<Wording> {
    Some(match code {
        "1" => ("Faktor", "Factor"),
        "2" => ("Odbiorca", "Recipient"),
        "3" => ("Podmiot pierwotny", "Original entity"),
        "4" => ("Dodatkowy nabywca", "Additional buyer"),
        "5" => ("Wystawca faktury", "Invoice issuer"),
        "6" => ("Dokonujący płatności", "Payer"),
        "7" => ("Jednostka samorządu terytorialnego – wystawca", "Local government unit – issuer"),
        "8" => ("Jednostka samorządu terytorialnego – odbiorca", "Local government unit – recipient"),
        "9" => ("Członek grupy VAT – wystawca", "VAT group member – issuer"),
        "10" => ("Członek grupy VAT – odbiorca", "VAT group member – recipient"),
        "11" => ("Pracownik", "Employee"),
        _ => return None,
    })
}

pub fn authorised_role(code: &str) -> Option<Wording> {
    Some(match code {
        "1" => ("organ egzekucyjny", "enforcement authority"),
        "2" => ("komornik sądowy", "court bailiff"),
        "3" => ("przedstawiciel podatkowy", "tax representative"),
        _ => return None,
    })
}

pub fn payment_method(code: &str) -> Option<Wording> {
    Some(match code {
        "1" => ("gotówka", "cash"),
        "2" => ("karta", "card"),
        "3" => ("bon", "voucher"),
        "4" => ("czek", "cheque"),
        "5" => ("kredyt", "credit"),
        "6" => ("przelew", "bank transfer"),
        "7" => ("płatność mobilna", "mobile payment"),
        _ => return None,
    })
}

pub fn paid_in_parts(code: &str) -> Option<Wording> {
    Some(match code {
        "1" => ("zapłacono w części", "paid in part"),
        "2" => ("zapłacono w całości, w częściach", "paid in full, in instalments"),
        _ => return None,
    })
}

pub fn banks_own_account(code: &str) -> Option<Wording> {
    Some(match code {
        "1" => ("do rozliczania nabytych wierzytelności", "for settling purchased receivables"),
        "2" => (
            "do pobrania należności i przekazania jej dostawcy",
            "for collecting payment and passing it to the supplier",
        ),
        "3" => ("gospodarki własnej, nierozliczeniowy", "for its own affairs, not a settlement account"),
        _ => return None,
    })
}

pub fn transport(code: &str) -> Option<Wording> {
    Some(match code {
        "1" => ("morski", "sea"),
        "2" => ("kolejowy", "rail"),
        "3" => ("drogowy", "road"),
        "4" => ("lotniczy", "air"),
        "5" => ("przesyłka pocztowa", "post"),
        "7" => ("stałe instalacje przesyłowe", "fixed transport installations"),
        "8" => ("żegluga śródlądowa", "inland waterway"),
        _ => return None,
    })
}

pub fn cargo(code: &str) -> Option<Wording> {
    Some(match code {
        "1" => ("bańka", "churn"),
        "2" => ("beczka", "barrel"),
        "3" => ("butla", "cylinder"),
        "4" => ("karton", "carton"),
        "5" => ("kanister", "jerrycan"),
        "6" => ("klatka", "cage"),
        "7" => ("kontener", "container"),
        "8" => ("kosz", "basket"),
        "9" => ("łubianka", "punnet"),
        "10" => ("opakowanie zbiorcze", "multipack"),
        "11" => ("paczka", "parcel"),
        "12" => ("pakiet", "bundle"),
        "13" => ("paleta", "pallet"),
        "14" => ("pojemnik", "bin"),
        "15" => ("pojemnik do ładunków masowych stałych", "solid bulk container"),
        "16" => ("pojemnik do ładunków masowych płynnych", "liquid bulk container"),
        "17" => ("pudełko", "box"),
        "18" => ("puszka", "tin"),
        "19" => ("skrzynia", "crate"),
        "20" => ("worek", "sack"),
        _ => return None,
    })
}
