//! The common codes of EN 16931's lists in words. A code that is not listed is shown as it is.

use crate::notation::Wording;

pub const INVOICE: Wording = ("Faktura", "Invoice");
pub const CREDIT_NOTE: Wording = ("Nota kredytowa", "Credit note");

pub fn is_credit(kind: &str) -> bool {
    matches!(kind, "81" | "83" | "261" | "262" | "296" | "308" | "381" | "396" | "502" | "503" | "532")
}

/// Kinds with a title of their own.
pub fn invoice_kind(code: &str) -> Option<Wording> {
    Some(match code {
        "261" => ("Nota kredytowa (samofakturowanie)", "Self-billed credit note"),
        "326" => ("Faktura częściowa", "Partial invoice"),
        "383" => ("Nota debetowa", "Debit note"),
        "384" => ("Faktura korygująca", "Corrective invoice"),
        "386" => ("Faktura zaliczkowa", "Prepayment invoice"),
        "389" => ("Faktura (samofakturowanie)", "Self-billed invoice"),
        "393" => ("Faktura objęta faktoringiem", "Factored invoice"),
        "751" => ("Informacja do celów księgowych", "Invoice information for accounting"),
        _ => return None,
    })
}

pub fn vat_category(code: &str) -> Option<Wording> {
    Some(match code {
        "S" => ("opodatkowane", "standard rated"),
        "Z" => ("stawka zerowa", "zero rated"),
        "E" => ("zwolnione", "exempt"),
        "AE" => ("odwrotne obciążenie", "reverse charge"),
        "K" => ("dostawa wewnątrzunijna", "intra-EU supply"),
        "G" => ("eksport", "export"),
        "O" => ("nie podlega VAT", "not subject to VAT"),
        "L" => ("IGIC", "IGIC"),
        "M" => ("IPSI", "IPSI"),
        "B" => ("podzielona płatność", "split payment"),
        _ => return None,
    })
}

/// The grounds for showing no VAT that the law wants named in words, where the category does not do that.
pub fn exemption(code: &str) -> Option<Wording> {
    Some(match code {
        "VATEX-EU-IC" => (
            "Zwolnienie z VAT na mocy art. 138 dyrektywy 2006/112/WE",
            "Exempt from VAT under Art. 138 of Directive 2006/112/EC",
        ),
        "VATEX-EU-G" => (
            "Zwolnienie z VAT na mocy art. 146 dyrektywy 2006/112/WE",
            "Exempt from VAT under Art. 146 of Directive 2006/112/EC",
        ),
        "VATEX-EU-D" => ("Procedura marży dla biur podróży", "Margin scheme – travel agents"),
        "VATEX-EU-F" => ("Procedura marży – towary używane", "Margin scheme – second-hand goods"),
        "VATEX-EU-I" => ("Procedura marży – dzieła sztuki", "Margin scheme – works of art"),
        "VATEX-EU-J" => (
            "Procedura marży – przedmioty kolekcjonerskie i antyki",
            "Margin scheme – collectors' items and antiques",
        ),
        _ => return None,
    })
}

/// The name that people know an identifier's scheme by, or else its code.
pub fn scheme(code: &str) -> &str {
    match code {
        "0002" => "SIREN",
        "0009" => "SIRET",
        "0160" => "GTIN",
        "0204" => "Leitweg-ID",
        _ => code,
    }
}

/// UBL and CII use different lists, which share no code.
pub fn vat_point(code: &str) -> Option<Wording> {
    Some(match code {
        "3" | "5" => ("z wystawieniem faktury", "on issue"),
        "35" | "29" => ("z dostawą", "on delivery"),
        "432" | "72" => ("z zapłatą", "on payment"),
        _ => return None,
    })
}

pub fn payment_means(code: &str) -> Option<Wording> {
    Some(match code {
        "1" => ("nieokreślona", "not specified"),
        "10" => ("gotówka", "cash"),
        "20" => ("czek", "cheque"),
        "30" => ("przelew", "credit transfer"),
        "31" => ("przelew debetowy", "debit transfer"),
        "42" => ("wpłata na rachunek", "payment to bank account"),
        "48" => ("karta", "bank card"),
        "49" => ("polecenie zapłaty", "direct debit"),
        "54" => ("karta kredytowa", "credit card"),
        "55" => ("karta debetowa", "debit card"),
        "57" => ("według stałej umowy", "standing agreement"),
        "58" => ("przelew SEPA", "SEPA credit transfer"),
        "59" => ("polecenie zapłaty SEPA", "SEPA direct debit"),
        "68" => ("płatność internetowa", "online payment"),
        "97" => ("kompensata", "set-off"),
        _ => return None,
    })
}

pub fn document_kind(code: &str) -> Option<Wording> {
    Some(match code {
        "50" => ("Przetarg, część lub projekt", "Tender, lot or project"),
        "130" => ("Przedmiot faktury", "Invoiced object"),
        "" | "916" => ("Dokument", "Document"),
        _ => return None,
    })
}

pub fn unit(code: &str) -> Option<Wording> {
    Some(match code {
        "C62" => ("jedn.", "unit"),
        "H87" | "XPP" => ("szt.", "piece"),
        "EA" => ("szt.", "each"),
        "SET" => ("kpl.", "set"),
        "LS" => ("ryczałt", "lump sum"),
        "MIN" => ("min", "min"),
        "HUR" => ("godz.", "hour"),
        "DAY" => ("dzień", "day"),
        "WEE" => ("tydz.", "week"),
        "MON" => ("mies.", "month"),
        "ANN" => ("rok", "year"),
        "GRM" => ("g", "g"),
        "KGM" => ("kg", "kg"),
        "TNE" => ("t", "t"),
        "MTR" => ("m", "m"),
        "KMT" => ("km", "km"),
        "MTK" => ("m²", "m²"),
        "MTQ" => ("m³", "m³"),
        "LTR" => ("l", "l"),
        "KWT" => ("kW", "kW"),
        "KWH" => ("kWh", "kWh"),
        _ => return None,
    })
}
