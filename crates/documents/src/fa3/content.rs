//! What an FA(3) or FA(2) document means. `fields` has its figures; the rest is picked up here.

use jiff::civil::Date;
use kwit_core::{Amount, Amounts, Figures, RateAmounts, VatCategory};
use rust_decimal::Decimal;
use serde_json::{Map, Value, json};

use super::{
    bands::BANDS,
    fields::{self, Fields, Step, decimal, is_yes, last, walk},
    write::ROLES,
};
use crate::{
    content::{Account, Content, Line, Party, Terms},
    model::{InvoiceType, Prices, Role, VatRounding},
    rates::ExchangeRate,
    xml::decode_xml,
};

/// The elements of `Fa` that differ between any invoice and its correction, by how their names begin.
const NO_DETAILS: &str = "P_1M P_2 P_13 P_14 P_15 Kurs RodzajFaktury PrzyczynaKorekty TypKorekty \
    DaneFaKorygowanej OkresFaKorygowanej Podmiot FaWiersz Zamowienie";

pub(crate) fn content(bytes: &[u8]) -> Option<Content> {
    let (mut fields, mut words) = (Fields::default(), Words::default());
    let (_, is_whole) = walk(&decode_xml(bytes).ok()?, |step| match step {
        Step::Open(path) => {
            fields.open(path, 0);
            words.open(path);
        }
        Step::Value(path, value) => {
            fields.take(path, value, 0);
            words.take(path, value);
        }
    });
    words.finish(&fields).filter(|_| is_whole)
}

/// The text of a document, which no check needs.
#[derive(Default)]
struct Words {
    content: Content,
    order_lines: Vec<Line>,
    former_buyers: Vec<Party>,
    period_start: Option<Date>,
    advance_invoices: Vec<Value>,
    poland: Map<String, Value>,
}

impl Words {
    fn open(&mut self, path: &[&str]) {
        match path {
            ["Podmiot3"] => self.content.third_parties.push(Party::default()),
            ["Fa", "Podmiot2K"] => self.former_buyers.push(Party::default()),
            ["Fa", "FaWiersz"] => self.content.lines.push(Line::default()),
            ["Fa", "Zamowienie", "ZamowienieWiersz"] => self.order_lines.push(Line::default()),
            _ => {}
        }
    }

    fn take(&mut self, path: &[&str], value: &str) {
        let content = &mut self.content;
        if is_detail(path) {
            content.details.entry(path.join("/")).or_default().insert(value.to_owned());
        }
        match path {
            ["Podmiot1", rest @ ..] => party(&mut content.seller, rest, value),
            ["Podmiot2", rest @ ..] => party(&mut content.buyer, rest, value),
            ["Podmiot3", rest @ ..] => last(&mut content.third_parties, |it| party(it, rest, value)),
            ["Fa", "Podmiot1K", rest @ ..] => {
                party(content.former_seller.get_or_insert_default(), rest, value)
            }
            ["Fa", "Podmiot2K", rest @ ..] => last(&mut self.former_buyers, |it| party(it, rest, value)),
            ["Fa", "FaWiersz", field] => last(&mut content.lines, |it| line(it, field, value)),
            ["Fa", "Zamowienie", "ZamowienieWiersz", field] => {
                last(&mut self.order_lines, |it| line(it, field, value))
            }
            ["Fa", "P_6"] => content.delivery_date = value.parse().ok(),
            ["Fa", "OkresFa", "P_6_Od"] => self.period_start = value.parse().ok(),
            ["Fa", "OkresFa", "P_6_Do"] => content.period = self.period_start.zip(value.parse().ok()),
            ["Fa", "P_15ZK"] => content.former_total = decimal(value).map(Amount::new),
            ["Fa", "FakturaZaliczkowa", "NrKSeFFaZaliczkowej"] => {
                self.advance_invoices.push(json!({"network_id": value}))
            }
            ["Fa", "FakturaZaliczkowa", "NrFaZaliczkowej"] => {
                self.advance_invoices.push(json!({"number": value, "outside_network": true}))
            }
            ["Fa", "Platnosc", "FormaPlatnosci"] => content.payment.method = Some(payment_method(value)),
            ["Fa", "Platnosc", "DataZaplaty"] => content.payment.paid_date = value.parse().ok(),
            ["Fa", "Platnosc", "Skonto", "WarunkiSkonta"] => content.payment.terms = Some(value.to_owned()),
            ["Fa", "Platnosc", list, "NrRB"] => {
                content.accounts.push(Account::new(value, *list == "RachunekBankowyFaktora"))
            }
            ["Fa", "Platnosc", _, "SWIFT"] => {
                last(&mut content.accounts, |it| it.bic = Some(value.to_owned()))
            }
            ["Fa", "Adnotacje", .., field] | ["Fa", field] => self.notice(field, value),
            _ => {}
        }
    }

    fn notice(&mut self, field: &str, value: &str) {
        let exemption = |basis| ("vat_exemption", json!({"reason": value, "basis": basis}));
        let margin = |scheme| ("margin_scheme", json!(scheme));
        let mut flag = |name: &str| drop(self.poland.insert(name.to_owned(), is_yes(value).into()));
        let (name, notice) = match field {
            "P_16" => return flag("cash_accounting"),
            "P_17" => return flag("self_billing"),
            "P_18" => return flag("reverse_charge"),
            "P_18A" => return flag("split_payment"),
            "P_23" => return flag("triangular"),
            "FP" => return flag("for_receipt"),
            "TP" => return flag("related_parties"),
            "P_19A" => exemption("national_law"),
            "P_19B" => exemption("eu_directive"),
            "P_19C" => exemption("other"),
            "P_PMarzy_2" => margin("travel_agents"),
            "P_PMarzy_3_1" => margin("second_hand_goods"),
            "P_PMarzy_3_2" => margin("works_of_art"),
            "P_PMarzy_3_3" => margin("collectors_items"),
            _ => return,
        };
        self.content.notices.insert(name.to_owned(), notice);
    }

    fn finish(self, fields: &Fields) -> Option<Content> {
        let Self { mut content, order_lines, mut former_buyers, advance_invoices, poland, .. } = self;
        let parties = [&mut content.seller, &mut content.buyer].into_iter().chain(&mut content.third_parties);
        let figures = [&fields.seller, &fields.buyer].into_iter().chain(&fields.third_parties);
        for (party, named) in parties.zip(figures).chain(former_buyers.iter_mut().zip(&fields.former_buyers))
        {
            (party.tax_id, party.id) = (named.id.tax_id(), named.id.clone());
        }
        content.notices.insert("poland".to_owned(), poland.into());
        content.notices.insert("advance_invoices".to_owned(), advance_invoices.into());

        let rows = if order_lines.is_empty() { std::mem::take(&mut content.lines) } else { order_lines };
        let lines = rows.into_iter().zip(fields.rows()).map(|(line, row)| {
            let category = fields.band_of(row).map(|band| BANDS[band].category);
            Line { category, rate: row.percent(), is_before: row.is_before, ..line }
                .valued(row.net, row.gross)
        });
        let amounts = amounts(fields, fields.total?.value);
        Some(Content {
            kind: kind(&fields.kind),
            number: fields.number.clone().unwrap_or_default(),
            issue_date: fields.issue_date,
            due_date: fields.due_date,
            currency: fields.currency().to_owned(),
            lines: lines.collect(),
            refers_to: fields.corrects.clone(),
            is_fa: true,
            terms: terms(fields, &amounts),
            amounts,
            former_buyer: former_buyers.into_iter().find(|former| former.tax_id == content.buyer.tax_id),
            ..content
        })
    }
}

fn payment_method(code: &str) -> &'static str {
    match code {
        "1" => "cash",
        "2" => "card",
        "3" => "voucher",
        "4" => "cheque",
        "5" => "credit",
        "6" => "transfer",
        "7" => "mobile",
        _ => "other",
    }
}

fn is_detail(path: &[&str]) -> bool {
    match path {
        ["Naglowek", ..] | ["Fa", "P_1"] | [.., "IDNabywcy" | "PrefiksPodatnika" | "NrWiersza"] => false,
        ["Fa", element, ..] => !NO_DETAILS.split_whitespace().any(|start| element.starts_with(start)),
        _ => true,
    }
}

fn kind(word: &str) -> InvoiceType {
    match word {
        "UPR" => InvoiceType::Simplified,
        "ZAL" => InvoiceType::Advance,
        "ROZ" => InvoiceType::Settlement,
        "KOR" => InvoiceType::Correction,
        "KOR_ZAL" => InvoiceType::AdvanceCorrection,
        "KOR_ROZ" => InvoiceType::SettlementCorrection,
        _ => InvoiceType::Invoice,
    }
}

fn party(party: &mut Party, path: &[&str], value: &str) {
    let text = Some(value.to_owned());
    match path {
        ["DaneIdentyfikacyjne", "Nazwa"] => party.name = text,
        ["Adres", "KodKraju"] => value.clone_into(&mut party.address.get_or_insert_default().country),
        ["Adres", "AdresL1"] => party.address.get_or_insert_default().street = text,
        ["Adres", "AdresL2"] => party.address.get_or_insert_default().city = text,
        ["DaneKontaktowe", "Email"] => party.email = party.email.take().or(text),
        ["DaneKontaktowe", "Telefon"] => party.phone = party.phone.take().or(text),
        ["NrKlienta"] => party.other_id = text,
        ["Rola"] => {
            party.role = ROLES.iter().find(|(_, code)| value.parse() == Ok(*code)).map(|(role, _)| *role)
        }
        ["OpisRoli"] => (party.role, party.role_description) = (Some(Role::Other), text),
        ["Udzial"] => party.share_percent = decimal(value),
        _ => {}
    }
}

fn line(line: &mut Line, field: &str, value: &str) {
    let mut mark = |name: &str, value: Value| drop(line.poland.insert(name.to_owned(), value));
    match field {
        "NrWierszaFa" | "NrWierszaZam" | "UU_ID" | "UU_IDZ" | "StanPrzed" | "StanPrzedZ" => return,
        "GTU" | "GTUZ" => mark("gtu", value.into()),
        "Procedura" | "ProceduraZ" => mark("procedure", value.into()),
        "P_12_Zal_15" | "P_12Z_Zal_15" => mark("annex_15", true.into()),
        "P_7" | "P_7Z" => value.clone_into(&mut line.name),
        "P_8A" | "P_8AZ" => line.unit = Some(value.to_owned()),
        "P_8B" | "P_8BZ" => line.quantity = decimal(value),
        "P_9A" | "P_9AZ" | "P_9B" => line.unit_price = line.unit_price.or(decimal(value)),
        _ => {}
    }
    line.fingerprint.extend([field, "=", value, "\n"]);
}

/// `fields` must be those of a whole document.
pub(super) fn figures(fields: &Fields) -> Figures {
    let amounts = fields.total.map(|total| amounts(fields, total.value));
    let booking = amounts.as_ref().map(|amounts| super::booking::of(fields, amounts)).unwrap_or_default();
    Figures { amounts, due_date: fields.due_date, booking }
}

fn amounts(fields: &Fields, gross: Decimal) -> Amounts {
    let is_foreign = fields.currency() != "PLN";
    let mut by_rate = Vec::new();
    for (place, sums) in fields.summary.iter().enumerate() {
        let [net, vat, in_pln] =
            [sums.net, sums.vat, sums.vat_in_pln].map(|it| it.map(|it| Amount::new(it.value)));
        let row = RateAmounts {
            category: Some(BANDS[place].category),
            rate: Decimal::ZERO,
            net: net.unwrap_or_default(),
            vat: vat.unwrap_or_default(),
            converted_vat: in_pln.filter(|_| is_foreign),
        };
        // Some programs write every row of the summary, with zeros.
        if !(row.net.is_zero() && row.vat.is_zero() && row.converted_vat.is_none_or(Amount::is_zero)) {
            by_rate.extend(with_its_rates(row, place, fields));
        }
    }
    if fields.summary.iter().all(|sums| sums.net.is_none()) && !gross.is_zero() {
        by_rate = without_summary(fields, gross);
    }
    let sum_of =
        |entries: &fields::Entries| entries.sum.map_or(entries.amounts.iter().sum(), |sum| sum.value);
    let payable = gross + sum_of(&fields.charges) - sum_of(&fields.deductions);
    let converted_vat = by_rate.iter().filter_map(|row| row.converted_vat).reduce(|a, b| a + b);
    let amounts = Amounts {
        gross: Amount::new(gross),
        due: Amount::rounded(payable - fields.paid(payable).unwrap_or_default()),
        vat_currency: converted_vat.map(|_| "PLN".to_owned()),
        converted_vat,
        ..Amounts::default()
    }
    .with_rates(by_rate);
    if !is_foreign {
        return amounts;
    }
    let exchange_rate = match terms(fields, &amounts) {
        Terms { exchange_rates: rates, .. } if rates.len() == 1 => Some(rates[0].value),
        Terms { exchange_rates: none, former_exchange_rates: rates, .. }
            if none.is_empty() && rates.len() == 1 =>
        {
            Some(rates[0].value)
        }
        _ => None,
    };
    Amounts { exchange_rate, ..amounts }
}

/// A row of the summary does not name its rate, and may hold several. Its lines tell.
fn with_its_rates(row: RateAmounts, band: usize, fields: &Fields) -> Vec<RateAmounts> {
    let mut parts = std::collections::BTreeMap::<Decimal, (Decimal, Decimal)>::new();
    let mut lines = 0_u32;
    for line in fields.rows().iter().filter(|line| fields.band_of(line) == Some(band)) {
        let (part, (net, vat)) =
            (parts.entry(line.percent()).or_default(), line.signed_sums().unwrap_or_default());
        (*part, lines) = ((part.0.saturating_add(net), part.1.saturating_add(vat)), lines + 1);
    }
    let net_of_lines = parts.values().fold(Decimal::ZERO, |sum, (net, _)| sum.saturating_add(*net));
    if parts.len() < 2 || net_of_lines.saturating_sub(row.net.value()).abs() > Decimal::new(lines.into(), 2) {
        let implied = row.vat.value().checked_div(row.net.value() / Decimal::ONE_HUNDRED).unwrap_or_default();
        let usual = BANDS[band].rates.iter().filter_map(|rate| decimal(rate));
        let known: Vec<_> = if parts.is_empty() { usual.collect() } else { parts.into_keys().collect() };
        // The first that explains the VAT, so that a few grosze are not put down to a former rate.
        let explains = |rate: &Decimal| {
            (row.net.value() * rate / Decimal::ONE_HUNDRED - row.vat.value()).abs() <= Decimal::new(2, 2)
        };
        let rate = known.iter().copied().find(explains).or(known.iter().copied().max());
        return vec![RateAmounts { rate: rate.unwrap_or(implied.round_dp(1)).normalize(), ..row }];
    }
    let (mut rest, mut rows) = (row.clone(), Vec::new());
    rest.rate = parts.pop_last().map(|(rate, _)| rate.normalize()).unwrap_or_default();
    for (rate, (net, vat)) in parts {
        let (net, vat) = (Amount::rounded(net), Amount::rounded(vat));
        let share = |all: Amount| all.value().checked_mul(vat.value())?.checked_div(row.vat.value());
        let converted_vat = row.converted_vat.map(|all| Amount::rounded(share(all).unwrap_or_default()));
        (rest.net, rest.vat) = (rest.net - net, rest.vat - vat);
        rest.converted_vat = rest.converted_vat.map(|left| left - converted_vat.unwrap_or_default());
        rows.push(RateAmounts { category: row.category, rate: rate.normalize(), net, vat, converted_vat });
    }
    rows.push(rest);
    rows
}

/// A simplified or untaxed invoice may give only its total, and the rates of its lines.
fn without_summary(fields: &Fields, gross: Decimal) -> Vec<RateAmounts> {
    let rate_of = |line: &fields::Line| Some((BANDS[fields.band_of(line)?].category, line.percent()));
    let row = |(category, rate): (VatCategory, Decimal), net: Decimal, vat: Decimal| RateAmounts {
        category: Some(category),
        rate,
        net: Amount::rounded(net),
        vat: Amount::rounded(vat),
        converted_vat: None,
    };
    let rates: Option<Vec<_>> = fields.lines.iter().map(rate_of).collect();
    match rates.as_deref() {
        Some([first, rest @ ..]) if rest.iter().all(|other| other == first) => {
            let vat =
                gross.checked_mul(first.1).and_then(|it| it.checked_div(Decimal::ONE_HUNDRED + first.1));
            let vat = Amount::rounded(vat.unwrap_or_default()).value();
            vec![row(*first, gross - vat, vat)]
        }
        _ => {
            let of_line = |line: &fields::Line| {
                let (net, vat) = line.signed_sums()?;
                Some(row(rate_of(line)?, net, vat))
            };
            fields.lines.iter().map(of_line).collect::<Option<_>>().unwrap_or_default()
        }
    }
}

fn terms(fields: &Fields, amounts: &Amounts) -> Terms {
    let taxed = || fields.lines.iter().filter(|line| !line.percent().is_zero());
    let all_taxed = |holds: fn(&fields::Line) -> bool| taxed().next().is_some() && taxed().all(holds);
    let vat_of_lines: Decimal = taxed().filter_map(|line| line.vat).sum();
    let rounds_lines = all_taxed(|line| line.vat.is_some()) && amounts.vat == Some(Amount::new(vat_of_lines));
    let [mut exchange_rates, former_exchange_rates] = [false, true].map(|before| -> Vec<_> {
        let named = fields.exchange_rates(before).into_iter().filter(|_| fields.currency() != "PLN");
        named.map(ExchangeRate::stated).collect()
    });
    let converted = amounts.by_rate.iter().filter(|row| row.converted_vat.is_some());
    let vat = converted.map(|row| row.vat).sum::<Amount>().value();
    let implied =
        amounts.converted_vat.and_then(|it| ExchangeRate::implied(vat, it.value(), 1 + fields.rows().len()));
    if let (Some(implied), true) = (implied, former_exchange_rates.is_empty()) {
        // A rate that is quoted for 100 units is no rate for one.
        if matches!(exchange_rates[..], [named] if !named.agrees_with(implied)) || exchange_rates.is_empty() {
            exchange_rates = vec![implied];
        }
    }
    Terms {
        prices: if all_taxed(|line| line.net.is_none() && line.gross.is_some()) {
            Prices::Gross
        } else {
            Prices::Net
        },
        rounding: if rounds_lines { VatRounding::Line } else { VatRounding::Total },
        exchange_rates,
        former_exchange_rates,
    }
}
