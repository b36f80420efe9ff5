//! An invoice in the columns of Poland's VAT records, JPK_V7(3).
//!
//! Only what the invoice itself says is filled in. What a purchase may deduct is the accountant's to judge,
//! so that side has no `K_` columns.

use jiff::civil::Date;
use kwit_core::{Amount, BookedRate, BookedSums, Cell, Channel, Party, VatCategory};

use super::Side;

const SALES_HEAD: [&str; 6] = [
    "KodKrajuNadaniaTIN",
    "NrKontrahenta",
    "NazwaKontrahenta",
    "DowodSprzedazy",
    "DataWystawienia",
    "DataSprzedazy",
];
const PURCHASES_HEAD: [&str; 6] =
    ["KodKrajuNadaniaTIN", "NrDostawcy", "NazwaDostawcy", "DowodZakupu", "DataZakupu", "DataWplywu"];
const MARKS: [&str; 4] = ["NrKSeF", "OFF", "BFK", "DI"];

#[rustfmt::skip]
const CODES: [&str; 25] = [
    "GTU_01", "GTU_02", "GTU_03", "GTU_04", "GTU_05", "GTU_06", "GTU_07", "GTU_08", "GTU_09", "GTU_10", "GTU_11",
    "GTU_12", "GTU_13", "WSTO_EE", "IED", "TP", "TT_WNT", "TT_D", "MR_T", "MR_UZ", "I_42", "I_63", "B_SPV",
    "B_SPV_DOSTAWA", "B_MPV_PROWIZJA",
];
const AMOUNTS: [&str; 13] =
    ["K_10", "K_11", "K_12", "K_13", "K_15", "K_16", "K_17", "K_18", "K_19", "K_20", "K_21", "K_22", MARGIN];
const MARGIN: &str = "SprzedazVAT_Marza";

/// An invoice for a till receipt. The till's report has that sale already.
const FOR_RECEIPT: &str = "FP";
const CASH_ACCOUNTING: &str = "MK";
/// What the records have in place of a name or a number that the invoice lacks.
const NONE: &str = "BRAK";

/// How an invoice stands with the network that must number it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Numbering<'a> {
    Numbered(&'a str),
    /// It has no number yet, and was issued during an announced failure.
    AwaitedAfterFailure,
    /// It has no number yet for any other cause.
    Awaited,
    /// It went another way.
    Outside,
    /// It was withdrawn or dealt with elsewhere, so Kwit can suggest no mark.
    Unknown,
}

/// What the columns are made from.
pub struct JpkInvoice<'a> {
    /// The buyer of a sale, or the supplier of a purchase.
    pub party: &'a Party,
    pub number: Option<&'a str>,
    pub issue_date: Date,
    pub sale_date: Option<Date>,
    pub received_date: Option<Date>,
    pub numbering: Numbering<'a>,
    pub codes: &'a [String],
    pub sums: &'a BookedSums,
}

/// One side of the records.
#[derive(Debug, Clone, Copy)]
pub struct Jpk(Side);

impl Jpk {
    /// The network whose numbers the records quote.
    pub const CHANNEL: Channel = Channel::PlKsef;

    /// `None` for books in any currency but the złoty.
    pub fn of(side: Side, home_currency: &str) -> Option<Self> {
        (home_currency == "PLN").then_some(Self(side))
    }

    /// Whether a received document's `form` is one that only this network takes.
    pub fn is_own_form(form: &str) -> bool {
        form.starts_with("FA (") || form.starts_with("FA_RR")
    }

    /// In the order of the schema.
    pub fn columns(self) -> Vec<&'static str> {
        match self.0 {
            Side::Sales => [&SALES_HEAD[..], &MARKS, &["TypDokumentu"], &CODES, &AMOUNTS].concat(),
            Side::Purchases => [&PURCHASES_HEAD[..], &MARKS, &["DokumentZakupu"]].concat(),
        }
    }

    /// One for each of [`Jpk::columns`].
    pub fn cells(self, it: &JpkInvoice<'_>) -> Vec<Cell> {
        let (id, has) = (it.party.tax_id.as_ref(), |code: &str| it.codes.iter().any(|own| own == code));
        let prefix = id.and_then(|id| id.as_str().strip_suffix(id.national()));
        let second_date = match self.0 {
            Side::Sales => it.sale_date.filter(|day| *day != it.issue_date),
            Side::Purchases => it.received_date,
        };
        let mut cells = vec![
            prefix.filter(|prefix| !["", "PL"].contains(prefix)).into(),
            id.map_or(NONE, |id| id.national()).into(),
            it.party.name.as_deref().unwrap_or(NONE).into(),
            it.number.into(),
            it.issue_date.into(),
            second_date.into(),
            if let Numbering::Numbered(number) = it.numbering { number.into() } else { Cell::Empty },
            tick(it.numbering == Numbering::AwaitedAfterFailure),
            tick(it.numbering == Numbering::Outside),
            tick(it.numbering == Numbering::Awaited),
        ];
        match self.0 {
            Side::Purchases => cells.push(has(CASH_ACCOUNTING).then_some(CASH_ACCOUNTING).into()),
            Side::Sales => {
                cells.push(has(FOR_RECEIPT).then_some(FOR_RECEIPT).into());
                cells.extend(CODES.map(|code| tick(has(code))));
                let parts: Vec<_> = it.sums.by_rate.iter().flat_map(placed).collect();
                cells.extend(AMOUNTS.map(|column| {
                    let own = parts.iter().filter(|(name, _)| *name == column).map(|(_, amount)| *amount);
                    // A column stays empty if any part of it cannot be converted.
                    own.reduce(|sum, part| Some(sum? + part?)).flatten().into()
                }));
            }
        }
        cells
    }

    /// Whether the records list it and leave it out of their sums.
    pub fn is_for_receipt(self, codes: &[String]) -> bool {
        self.0 == Side::Sales && codes.iter().any(|code| code == FOR_RECEIPT)
    }

    /// Whether a part of the sale has no column, as under the one-stop shop.
    pub fn leaves_out(self, sums: &BookedSums) -> bool {
        self.0 == Side::Sales && sums.by_rate.iter().any(|row| placed(row).is_empty())
    }
}

fn tick(is_set: bool) -> Cell {
    is_set.then_some(1_u64).into()
}

/// The columns that a rate's amounts go into.
fn placed(row: &BookedRate) -> Vec<(&'static str, Option<Amount>)> {
    let taxed = |net, vat| vec![(net, row.net), (vat, row.vat)];
    let untaxed = |columns: &[&'static str]| columns.iter().map(|column| (*column, row.net)).collect();
    let is = |rates: &[i64]| rates.iter().any(|rate| row.rate == (*rate).into());
    match row.category {
        Some(VatCategory::Standard) if is(&[23, 22]) => taxed("K_19", "K_20"),
        Some(VatCategory::Standard) if is(&[8, 7]) => taxed("K_17", "K_18"),
        Some(VatCategory::Standard) if is(&[5]) => taxed("K_15", "K_16"),
        Some(VatCategory::Zero) => untaxed(&["K_13"]),
        Some(VatCategory::Exempt) => untaxed(&["K_10"]),
        Some(VatCategory::OutOfScope) => untaxed(&["K_11"]),
        // K_12 is a part of K_11.
        Some(VatCategory::EuServices) => untaxed(&["K_11", "K_12"]),
        Some(VatCategory::IntraEuSupply) => untaxed(&["K_21"]),
        Some(VatCategory::Export) => untaxed(&["K_22"]),
        Some(VatCategory::Margin) => untaxed(&[MARGIN]),
        _ => Vec::new(),
    }
}
