//! The code lists of FA(3).

use std::{collections::BTreeSet, sync::LazyLock};

use super::values::{exactly, word};
use crate::structure::{Kind, Value};

pub const INVOICE_KIND: Value = word(&["VAT", "UPR", "ZAL", "ROZ", "KOR", "KOR_ZAL", "KOR_ROZ"]);

pub const VAT_RATE: Value =
    word(&["23", "22", "8", "7", "5", "4", "3", "0 KR", "0 WDT", "0 EX", "zw", "oo", "np I", "np II"]);

pub const GOODS_GROUP: Value = Value::of(Kind::Code(
    |code| {
        code.len() == 6
            && ("GTU_01"..="GTU_13").contains(&code)
            && code.ends_with(|c: char| c.is_ascii_digit())
    },
    "`GTU_01` to `GTU_13`",
));

/// The two import procedures come last, because an order line cannot have them.
const PROCEDURES: &[&str] =
    &["B_MPV_PROWIZJA", "B_SPV", "B_SPV_DOSTAWA", "IED", "TT_D", "WSTO_EE", "I_42", "I_63"];
pub const PROCEDURE: Value = word(PROCEDURES);
pub const ORDER_PROCEDURE: Value = word(PROCEDURES.split_at(PROCEDURES.len() - 2).0);

/// VAT prefixes, in which Greece is `EL` and Northern Ireland is `XI`.
pub const VAT_PREFIX: Value = exactly(&[
    "AT", "BE", "BG", "CY", "CZ", "DE", "DK", "EE", "EL", "ES", "FI", "FR", "HR", "HU", "IE", "IT", "LT",
    "LU", "LV", "MT", "NL", "PL", "PT", "RO", "SE", "SI", "SK", "XI",
]);

pub const COUNTRY: Value =
    Value::verbatim(Kind::Code(|code| COUNTRIES.contains(code), "an ISO 3166 country code, such as `PL`"));

pub const CURRENCY: Value = Value::verbatim(Kind::Code(
    |code| CURRENCIES.contains(code),
    "an ISO 4217 currency code that FA(3) lists, such as `PLN` or `EUR`",
));

/// ISO 3166-1; then the former Netherlands Antilles, Ceuta, Northern Ireland, Kosovo and Melilla.
static COUNTRIES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    "AD AE AF AG AI AL AM AO AQ AR AS AT AU AW AX AZ BA BB BD BE BF BG BH BI BJ BL BM BN BO BQ BR BS BT BV
     BW BY BZ CA CC CD CF CG CH CI CK CL CM CN CO CR CU CV CW CX CY CZ DE DJ DK DM DO DZ EC EE EG EH ER ES
     ET FI FJ FK FM FO FR GA GB GD GE GF GG GH GI GL GM GN GP GQ GR GS GT GU GW GY HK HM HN HR HT HU ID IE
     IL IM IN IO IQ IR IS IT JE JM JO JP KE KG KH KI KM KN KP KR KW KY KZ LA LB LC LI LK LR LS LT LU LV LY
     MA MC MD ME MF MG MH MK ML MM MN MO MP MQ MR MS MT MU MV MW MX MY MZ NA NC NE NF NG NI NL NO NP NR NU
     NZ OM PA PE PF PG PH PK PL PM PN PR PS PT PW PY QA RE RO RS RU RW SA SB SC SD SE SG SH SI SJ SK SL SM
     SN SO SR SS ST SV SX SY SZ TC TD TF TG TH TJ TK TL TM TN TO TR TT TV TW TZ UA UG UM US UY UZ VA VC VE
     VG VI VN VU WF WS YE YT ZA ZM ZW

     AN XC XI XK XL"
        .split_whitespace()
        .collect()
});

/// ISO 4217 as the form froze it, so without `SLE`, `VED` and `ZWG`: money; then funds, metals and
/// units of account; then the pounds of Guernsey, Man and Jersey, which ISO does not list.
static CURRENCIES: LazyLock<BTreeSet<&str>> = LazyLock::new(|| {
    "AED AFN ALL AMD ANG AOA ARS AUD AWG AZN BAM BBD BDT BGN BHD BIF BMD BND BOB BRL BSD BTN BWP BYN BZD
     CAD CDF CHF CLP CNY COP CRC CUC CUP CVE CZK DJF DKK DOP DZD EGP ERN ETB EUR FJD FKP GBP GEL GHS GIP
     GMD GNF GTQ GYD HKD HNL HRK HTG HUF IDR ILS INR IQD IRR ISK JMD JOD JPY KES KGS KHR KMF KPW KRW KWD
     KYD KZT LAK LBP LKR LRD LSL LYD MAD MDL MGA MKD MMK MNT MOP MRU MUR MVR MWK MXN MYR MZN NAD NGN NIO
     NOK NPR NZD OMR PAB PEN PGK PHP PKR PLN PYG QAR RON RSD RUB RWF SAR SBD SCR SDG SEK SGD SHP SLL SOS
     SRD SSP STN SVC SYP SZL THB TJS TMT TND TOP TRY TTD TWD TZS UAH UGX USD UYU UZS VES VND VUV WST XAF
     XCD XCG XOF XPF YER ZAR ZMW ZWL

     BOV CHE CHW CLF COU MXV USN UYI UYW XAG XAU XPD XPT XBA XBB XBC XBD XDR XSU XUA XXX

     GGP IMP JEP"
        .split_whitespace()
        .collect()
});
