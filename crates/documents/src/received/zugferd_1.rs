//! The key fields of ZUGFeRD 1, which some German suppliers still send.

use kwit_core::{Amount, Party, TaxId, connector::Particulars};
use serde::Deserialize;

use super::response::Text;
use crate::decode_xml;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Document {
    header_exchanged_document: Header,
    specified_supply_chain_trade_transaction: Transaction,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Header {
    #[serde(rename = "ID")]
    id: Option<String>,
    type_code: Option<String>,
    issue_date_time: Day,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Day {
    date_time_string: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Transaction {
    applicable_supply_chain_trade_agreement: Agreement,
    applicable_supply_chain_trade_settlement: Settlement,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Agreement {
    seller_trade_party: TradeParty,
    buyer_trade_party: TradeParty,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct TradeParty {
    name: Option<String>,
    specified_tax_registration: Vec<Registration>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Registration {
    #[serde(rename = "ID")]
    id: Text,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Settlement {
    invoice_currency_code: Option<String>,
    specified_trade_settlement_payment_means: Vec<Means>,
    specified_trade_settlement_monetary_summation: Totals,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Means {
    payee_party_creditor_financial_account: Account,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Account {
    #[serde(rename = "IBANID")]
    iban: Option<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Totals {
    grand_total_amount: String,
}

pub(super) fn skim(xml: &[u8]) -> Option<Particulars> {
    let document: Document = quick_xml::de::from_str(&decode_xml(xml).ok()?).ok()?;
    let (header, trade) =
        (document.header_exchanged_document, document.specified_supply_chain_trade_transaction);
    let (parties, settlement) =
        (trade.applicable_supply_chain_trade_agreement, trade.applicable_supply_chain_trade_settlement);
    let means = settlement.specified_trade_settlement_payment_means.into_iter();
    let total: Option<Amount> =
        settlement.specified_trade_settlement_monetary_summation.grand_total_amount.trim().parse().ok();
    let is_credit = header.type_code.as_deref() == Some("381");
    Some(Particulars {
        number: header.id,
        kind: header.type_code,
        issue_date: header.issue_date_time.date_time_string.trim().parse().ok(),
        seller: party(parties.seller_trade_party),
        buyer: party(parties.buyer_trade_party),
        currency: settlement.invoice_currency_code,
        total: total.map(|it| if is_credit { Amount::default() - it } else { it }),
        accounts: means.filter_map(|it| it.payee_party_creditor_financial_account.iban).collect(),
        ..Particulars::default()
    })
}

fn party(party: TradeParty) -> Party {
    let id = party.specified_tax_registration.iter().map(|it| &it.id).min_by_key(|id| id.scheme != "VA");
    Party { tax_id: id.map(|id| TaxId::new(&id.value)), name: party.name }
}
