//! Picks the figures and the parties out of an FA document of any version, as it is read.
//!
//! The checks feed this from their own pass. [`walk`] feeds it from a document that is not checked.

use std::collections::BTreeSet;

use jiff::civil::Date;
use kwit_core::{Amount, Corrected, Facts, connector::Particulars};
use rust_decimal::Decimal;

use super::bands::BANDS;
use crate::{
    content::PartyId,
    xml::{self, Event, Reader},
};

const LONGEST_CODE: usize = 20;
const MOST_CODES: usize = 40;

/// A value, and the offset of its element.
#[derive(Debug, Clone, Copy)]
pub(super) struct Stated<T = Decimal> {
    pub value: T,
    pub at: usize,
}

#[derive(Default)]
pub(super) struct Fields {
    pub number: Option<String>,
    /// The form's own word, such as `VAT` or `KOR`.
    pub kind: String,
    pub issue_date: Option<Date>,
    /// The earliest day of supply that it names.
    pub first_supply: Option<Date>,
    pub last_supply: Option<Date>,
    /// Its marks, under the names that they have in JPK_V7.
    pub codes: BTreeSet<String>,
    /// The earliest, where there are several.
    pub due_date: Option<Date>,
    pub currency: Option<Stated<String>>,
    pub seller: Party,
    pub has_seller_prefix: bool,
    pub buyer: Party,
    pub third_parties: Vec<Party>,
    /// The buyers as a corrected invoice showed them.
    pub former_buyers: Vec<Party>,
    /// The offsets of `JST` and `GV`, where they say yes.
    pub for_local_government: Option<usize>,
    pub for_vat_group: Option<usize>,
    pub is_triangular: bool,
    pub is_margin: bool,
    /// One for each of [`BANDS`].
    pub summary: [BandSums; BANDS.len()],
    pub total: Option<Stated>,
    pub lines: Vec<Line>,
    /// What an advance is paid towards.
    pub order_lines: Vec<Line>,
    pub order_total: Option<Stated>,
    /// The exchange rates that stand outside the lines, as they are and as they were.
    pub exchange_rates: Vec<Stated>,
    pub former_exchange_rate: Option<Decimal>,
    pub corrects: Vec<Corrected>,
    /// The KSeF numbers of the invoices that it corrects or settles.
    pub quoted_numbers: Vec<Stated<String>>,
    pub accounts: Vec<Stated<String>>,
    /// The offset of `P_18A`, where it says no.
    pub no_split_payment: Option<usize>,
    pub is_for_period: bool,
    /// How many advance invoices and payments it names.
    pub advances: u32,
    pub charges: Entries,
    pub deductions: Entries,
    pub to_pay: Option<Stated>,
    is_paid: bool,
    partial_payments: Vec<Decimal>,
}

#[derive(Default, Clone, Copy)]
pub(super) struct BandSums {
    pub net: Option<Stated>,
    pub vat: Option<Stated>,
    pub vat_in_pln: Option<Stated>,
}

#[derive(Default)]
pub(super) struct Entries {
    pub amounts: Vec<Decimal>,
    pub sum: Option<Stated>,
}

#[derive(Default)]
pub(super) struct Party {
    pub at: usize,
    pub id: PartyId,
    pub name: Option<String>,
    pub country: Option<String>,
    pub role: Option<u8>,
    /// Ties a buyer to its former details.
    pub key: Option<String>,
}

/// A row of the invoice or of the order.
#[derive(Default)]
pub(super) struct Line {
    pub at: usize,
    pub net: Option<Decimal>,
    pub gross: Option<Decimal>,
    pub vat: Option<Decimal>,
    pub has_price: bool,
    /// A Polish rate or its code, such as `23` or `zw`.
    pub rate: Option<String>,
    /// `rate` as a number, where it is one.
    polish_percent: Option<Decimal>,
    /// Another country's rate, under the one-stop shop.
    pub foreign_rate: Option<Decimal>,
    pub exchange_rate: Option<Decimal>,
    pub is_before: bool,
    pub is_in_annex_15: bool,
}

impl Fields {
    /// Notes the element at `path` below the root, which begins at the offset `at`.
    pub fn open(&mut self, path: &[&str], at: usize) {
        match path {
            ["Podmiot1"] => self.seller.at = at,
            ["Podmiot2"] => self.buyer.at = at,
            ["Podmiot3"] => self.third_parties.push(Party { at, ..Party::default() }),
            ["Fa", "Podmiot2K"] => self.former_buyers.push(Party { at, ..Party::default() }),
            ["Fa", "FaWiersz"] => self.lines.push(Line { at, ..Line::default() }),
            ["Fa", "Zamowienie", "ZamowienieWiersz"] => self.order_lines.push(Line { at, ..Line::default() }),
            ["Fa", "DaneFaKorygowanej"] => {
                self.corrects.push(Corrected { number: String::new(), issue_date: None, network_id: None })
            }
            ["Fa", "FakturaZaliczkowa" | "ZaliczkaCzesciowa"] => self.advances += 1,
            _ => {}
        }
    }

    /// Takes the value of the element at `path`.
    pub fn take(&mut self, path: &[&str], value: &str, at: usize) {
        let stated = || decimal(value).map(|value| Stated { value, at });
        self.take_for_register(path, value);
        let text = || Stated { value: value.to_owned(), at };
        if let ["Fa", _, "NrKSeFFaKorygowanej" | "NrKSeFFaZaliczkowej"] = path {
            self.quoted_numbers.push(text());
        }
        match path {
            ["Podmiot1", "PrefiksPodatnika"] => self.has_seller_prefix = true,
            ["Podmiot1", rest @ ..] => self.seller.take(rest, value),
            ["Podmiot2", "JST"] => self.for_local_government = is_yes(value).then_some(at),
            ["Podmiot2", "GV"] => self.for_vat_group = is_yes(value).then_some(at),
            ["Podmiot2", rest @ ..] => self.buyer.take(rest, value),
            ["Podmiot3", rest @ ..] => last(&mut self.third_parties, |party| party.take(rest, value)),
            ["Fa", "Podmiot2K", rest @ ..] => last(&mut self.former_buyers, |party| party.take(rest, value)),
            ["Fa", "P_6"] | ["Fa", "OkresFa", "P_6_Od"] | ["Fa", "FaWiersz", "P_6A"] => {
                self.first_supply = self.first_supply.into_iter().chain(value.parse().ok()).min();
            }
            ["Fa", "FaWiersz", field] => last(&mut self.lines, |line| line.take(field, value)),
            ["Fa", "Zamowienie", "ZamowienieWiersz", field] => {
                last(&mut self.order_lines, |line| line.take(field, value))
            }
            ["Fa", "Zamowienie", "WartoscZamowienia"] => self.order_total = stated(),
            ["Fa", "KursWalutyZ"] | ["Fa", "ZaliczkaCzesciowa", "KursWalutyZW"] => {
                self.exchange_rates.extend(stated())
            }
            ["Fa", "Adnotacje", "P_18A"] => self.no_split_payment = (!is_yes(value)).then_some(at),
            ["Fa", "Platnosc", _, "NrRB"] => self.accounts.push(text()),
            ["Fa", "Adnotacje", "P_23"] => self.is_triangular = is_yes(value),
            ["Fa", "Adnotacje", "PMarzy", "P_PMarzy"] => self.is_margin = true,
            ["Fa", "Platnosc", "TerminPlatnosci", "Termin"] => {
                self.due_date = self.due_date.into_iter().chain(value.parse().ok()).min();
            }
            ["Fa", "Platnosc", "Zaplacono"] => self.is_paid = true,
            ["Fa", "Platnosc", "ZaplataCzesciowa", "KwotaZaplatyCzesciowej"] => {
                self.partial_payments.extend(decimal(value))
            }
            ["Fa", "DaneFaKorygowanej", field] => last(&mut self.corrects, |corrected| match *field {
                "DataWystFaKorygowanej" => corrected.issue_date = value.parse().ok(),
                "NrFaKorygowanej" => value.clone_into(&mut corrected.number),
                "NrKSeFFaKorygowanej" => corrected.network_id = Some(value.to_owned()),
                _ => {}
            }),
            ["Fa", "Rozliczenie", rest @ ..] => match rest {
                ["Obciazenia", "Kwota"] => self.charges.amounts.extend(decimal(value)),
                ["Odliczenia", "Kwota"] => self.deductions.amounts.extend(decimal(value)),
                ["SumaObciazen"] => self.charges.sum = stated(),
                ["SumaOdliczen"] => self.deductions.sum = stated(),
                ["DoZaplaty"] => self.to_pay = stated(),
                _ => {}
            },
            ["Fa", "KodWaluty"] => self.currency = Some(text()),
            ["Fa", "P_1"] => self.issue_date = value.parse().ok(),
            ["Fa", "P_2"] => self.number = Some(value.to_owned()),
            ["Fa", "P_15"] => self.total = stated(),
            ["Fa", "RodzajFaktury"] => value.clone_into(&mut self.kind),
            ["Fa", "OkresFaKorygowanej"] => self.is_for_period = true,
            ["Fa", "KursWalutyZK"] => self.former_exchange_rate = decimal(value),
            ["Fa", field] => {
                for (band, sums) in BANDS.iter().zip(&mut self.summary) {
                    if band.net == *field {
                        sums.net = stated();
                    } else if band.vat == Some(field) {
                        sums.vat = stated();
                    } else if band.vat.is_some() && band.vat == field.strip_suffix('W') {
                        sums.vat_in_pln = stated();
                    }
                }
            }
            _ => {}
        }
    }

    fn take_for_register(&mut self, path: &[&str], value: &str) {
        let code = match path {
            ["Fa", "P_6"]
            | ["Fa", "OkresFa", "P_6_Do"]
            | ["Fa", "FaWiersz", "P_6A"]
            | ["Fa", "ZaliczkaCzesciowa", "P_6Z"] => {
                self.last_supply = self.last_supply.max(value.parse().ok());
                return;
            }
            ["Fa", .., "GTU" | "GTUZ" | "Procedura" | "ProceduraZ"] => value,
            ["Fa", code @ ("FP" | "TP")] if is_yes(value) => code,
            ["Fa", "Adnotacje", "P_16"] if is_yes(value) => "MK",
            ["Fa", "Adnotacje", "PMarzy", "P_PMarzy_2"] => "MR_T",
            ["Fa", "Adnotacje", "PMarzy", "P_PMarzy_3_1" | "P_PMarzy_3_2" | "P_PMarzy_3_3"] => "MR_UZ",
            _ => return,
        };
        // A received document may hold anything here.
        let is_code = code.len() <= LONGEST_CODE
            && code.bytes().all(|byte| byte.is_ascii_alphanumeric() || byte == b'_');
        if is_code && !code.is_empty() && self.codes.len() < MOST_CODES {
            self.codes.insert(code.to_owned());
        }
    }

    pub fn is_correction(&self) -> bool {
        self.kind.starts_with("KOR")
    }

    pub fn currency(&self) -> &str {
        self.currency.as_ref().map_or("", |currency| &currency.value)
    }

    /// How much of `payable` it says has been paid, if anything.
    pub fn paid(&self, payable: Decimal) -> Option<Decimal> {
        self.is_paid.then_some(payable).or_else(|| self.partial_payments.iter().copied().reduce(|a, b| a + b))
    }

    /// The rows that say what is sold. An advance invoice has them in its order.
    pub fn rows(&self) -> &[Line] {
        if self.order_lines.is_empty() { &self.lines } else { &self.order_lines }
    }

    /// The exchange rates that it names for the state before a correction, or else for its own.
    pub fn exchange_rates(&self, before: bool) -> Vec<Decimal> {
        let of_lines = self.lines.iter().filter(|line| line.is_before == before);
        let mut rates: Vec<_> = of_lines.filter_map(|line| line.exchange_rate).collect();
        if before {
            rates.extend(self.former_exchange_rate);
        } else {
            rates.extend(self.exchange_rates.iter().map(|rate| rate.value));
        }
        rates.sort();
        rates.dedup();
        rates
    }

    /// Whatever has been taken.
    pub fn particulars(&self) -> Particulars {
        Particulars {
            number: self.number.clone(),
            kind: Some(self.kind.clone()).filter(|kind| !kind.is_empty()),
            issue_date: self.issue_date,
            seller: self.seller.named(),
            buyer: self.buyer.named(),
            currency: self.currency.as_ref().map(|currency| currency.value.clone()),
            total: self.total.map(|total| Amount::new(total.value)),
            ..Particulars::default()
        }
    }

    /// `None` only if a field that the form requires was missing or unreadable.
    pub fn facts(&self, has_attachment: bool) -> Option<Facts> {
        let Particulars { number, kind, issue_date, seller, buyer, currency, total, .. } = self.particulars();
        Some(Facts {
            channel: super::CHANNEL,
            number: number?,
            kind: kind?,
            issue_date: issue_date?,
            seller: seller.tax_id?,
            seller_name: seller.name,
            buyer,
            currency: currency?,
            total: total?,
            figures: super::content::figures(self),
            corrects: self.corrects.clone(),
            has_attachment,
        })
    }
}

impl Party {
    fn take(&mut self, path: &[&str], value: &str) {
        let text = value.to_owned();
        match (path, &mut self.id) {
            (["DaneIdentyfikacyjne", "NIP"], id) => *id = PartyId::Nip(text),
            (["DaneIdentyfikacyjne", "IDWew"], id) => *id = PartyId::Internal(text),
            (["DaneIdentyfikacyjne", "KodUE"], id) => {
                *id = PartyId::Vat { prefix: text, number: String::new() }
            }
            (["DaneIdentyfikacyjne", "KodKraju"], id) => {
                *id = PartyId::Other { country: text, number: String::new() }
            }
            (
                ["DaneIdentyfikacyjne", "NrVatUE" | "NrID"],
                PartyId::Vat { number, .. } | PartyId::Other { number, .. },
            ) => *number = text,
            (["DaneIdentyfikacyjne", "NrID"], id) => {
                *id = PartyId::Other { country: String::new(), number: text }
            }
            (["DaneIdentyfikacyjne", "Nazwa"], _) => self.name = Some(text),
            (["Adres", "KodKraju"], _) => self.country = Some(text),
            (["Rola"], _) => self.role = value.parse().ok(),
            (["IDNabywcy"], _) => self.key = Some(text),
            _ => {}
        }
    }

    fn named(&self) -> kwit_core::Party {
        kwit_core::Party { tax_id: self.id.tax_id(), name: self.name.clone() }
    }
}

impl Line {
    fn take(&mut self, field: &str, value: &str) {
        match field {
            "P_9A" | "P_9B" | "P_9AZ" => self.has_price = true,
            "P_11" | "P_11NettoZ" => self.net = decimal(value),
            "P_11A" => self.gross = decimal(value),
            "P_11Vat" | "P_11VatZ" => self.vat = decimal(value),
            "P_12" | "P_12Z" => (self.rate, self.polish_percent) = (Some(value.to_owned()), decimal(value)),
            "P_12_XII" | "P_12Z_XII" => self.foreign_rate = decimal(value),
            "P_12_Zal_15" | "P_12Z_Zal_15" => self.is_in_annex_15 = true,
            "KursWaluty" => self.exchange_rate = decimal(value),
            "StanPrzed" | "StanPrzedZ" => self.is_before = true,
            _ => {}
        }
    }

    /// Zero where the rate is a code such as `zw`. The form has none above 100.
    pub fn percent(&self) -> Decimal {
        let rate = self.foreign_rate.or(self.polish_percent);
        rate.unwrap_or_default().clamp(Decimal::ZERO, Decimal::ONE_HUNDRED)
    }

    /// The net value and the VAT, not rounded where they are worked out. A row of the state before
    /// a correction counts with its sign turned.
    pub fn signed_sums(&self) -> Option<(Decimal, Decimal)> {
        let share = self.percent() / Decimal::ONE_HUNDRED;
        let net = match (self.net, self.gross, self.vat) {
            (Some(net), ..) => net,
            (None, Some(gross), Some(vat)) => gross - vat,
            (None, gross, _) => gross?.checked_div(Decimal::ONE + share)?,
        };
        let vat = self.vat.unwrap_or(net.checked_mul(share)?);
        Some(if self.is_before { (-net, -vat) } else { (net, vat) })
    }
}

/// The form has no number of more than 16 digits, and sums of such numbers cannot overflow.
pub(super) fn decimal(value: &str) -> Option<Decimal> {
    value.parse::<Decimal>().ok().filter(|number| number.abs() < Decimal::from(10_i64.pow(16)))
}

pub(super) fn is_yes(value: &str) -> bool {
    value.parse() == Ok(1_u8)
}

pub(super) fn last<T>(list: &mut [T], change: impl FnOnce(&mut T)) {
    if let Some(last) = list.last_mut() {
        change(last);
    }
}

/// What [`walk`] comes upon. Paths start below the root.
pub(crate) enum Step<'s> {
    Open(&'s [&'s str]),
    Value(&'s [&'s str], &'s str),
}

/// Reads a document without checking it, until the first fault.
/// Gives the name of its form, such as `FA (3)`, and whether it got to the end.
pub(crate) fn walk(text: &str, mut visit: impl FnMut(Step<'_>)) -> (Option<String>, bool) {
    let mut reader = Reader::new(text, 0);
    let (mut path, mut value, mut form, mut is_leaf) = (Vec::new(), String::new(), None, false);
    loop {
        let event = match reader.next() {
            Ok(Some(event)) => event,
            end => return (form, end.is_ok()),
        };
        match event {
            Event::Open => {
                let tag = reader.tag();
                path.push(tag.name);
                value.clear();
                is_leaf = true;
                if path == ["Faktura", "Naglowek", "KodFormularza"] {
                    let code = tag.attributes.iter().find(|attribute| attribute.name == "kodSystemowy");
                    form = code.map(|code| code.value.to_string());
                }
                if path[0] != "Faktura" {
                    return (form, false);
                }
                visit(Step::Open(&path[1..]));
            }
            Event::Text(text) | Event::BadReference(text) => value.push_str(text),
            Event::Escaped(c) => value.push(c),
            Event::Close => {
                if std::mem::take(&mut is_leaf) {
                    visit(Step::Value(path.get(1..).unwrap_or_default(), &xml::collapse(&value)));
                }
                path.pop();
            }
            Event::Comment | Event::Instruction(_) => {}
        }
    }
}
