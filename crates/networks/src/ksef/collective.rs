//! Collective identifiers: making one, finding it again, and reading what one covers.

use std::{collections::BTreeMap, ops::RangeInclusive};

use async_trait::async_trait;
use kwit_core::{
    Amount, Problem, TaxId,
    connector::{Account, CollectiveIdentifiers, CoveredInvoice, Creation, Grant, Halt, Mention, Meter},
};
use kwit_documents::KsefNumber;
use rust_decimal::Decimal;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::{Value, json, value::RawValue};

use super::{
    Ksef,
    api::{Call, CallError, Client, KsefError, code, json, routes},
    limits, problems,
};
use crate::transport::{Failure, Reply};

const PATH: &str = "/collective-identifiers";
const LENGTH: usize = 35;
const IDENTIFIERS_A_CALL: usize = 10;
/// Ten identifiers of the largest size that KSeF can allow. A longer list is going round in circles.
const MAX_PAGES: usize = 100;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Page<T> {
    #[serde(rename = "invoices", alias = "collectiveIdentifiers")]
    rows: Vec<T>,
    continuation_token: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Listed {
    collective_identifier_number: String,
    created_in_current_context: bool,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Row {
    /// The contract requires it, and its own example leaves it out.
    collective_identifier_number: Option<String>,
    ksef_number: String,
    payment: Option<Payment>,
}

#[derive(Deserialize)]
struct Payment {
    amount: Box<RawValue>,
    currency: String,
}

#[async_trait]
impl CollectiveIdentifiers for Ksef {
    fn sizes(&self) -> RangeInclusive<usize> {
        2..=500
    }

    async fn find(&self, account: Account<'_>, invoices: &[CoveredInvoice]) -> Result<Option<String>, Halt> {
        let mut client = self.client(account)?;
        let found = find(&mut client, invoices).await;
        client.finish(found).await
    }

    fn meter(&self, account: Account<'_>) -> Result<Meter, Halt> {
        Ok(routes::MAKE_IDENTIFIER.meter(&self.client(account)?.context))
    }

    async fn create(&self, account: Account<'_>, invoices: &[CoveredInvoice], grant: Grant) -> Creation {
        let mut client = match self.client(account) {
            Ok(client) => client,
            Err(halt) => return Creation::NotMade(halt),
        };
        let read = |reply: &Reply| {
            let number = json::<Value>(reply)?["collectiveIdentifierNumber"].as_str()?.to_owned();
            is_identifier(&number).then_some(number)
        };
        let call = Call::to(&routes::MAKE_IDENTIFIER, PATH).json_text(request(invoices));
        let made = client.call_once(grant, &call, read).await;
        // A token that was refused is found out again by the next call.
        client.save().await.ok();
        match made {
            Ok(identifier) => Creation::Made(identifier),
            Err(CallError::Failed(Failure::Unclear(problem))) => Creation::Unknown(*problem),
            Err(CallError::Refused(refusal)) if refusal.status == 400 => refused(&refusal),
            Err(error) if error.is_status(401) => Creation::NotMade(Halt::WaitUntil(client.now())),
            Err(error) => Creation::NotMade(halt(error)),
        }
    }

    /// Banks break a title into lines, and some drop its hyphens. The checksum tells a number from other digits.
    fn mentions(&self, title: &str) -> Vec<Mention> {
        let plain: String =
            title.chars().filter(char::is_ascii_alphanumeric).map(|c| c.to_ascii_uppercase()).collect();
        let mut found: Vec<Mention> = Vec::new();
        for start in 0..plain.len() {
            let Some(it) = plain.get(start..start + LENGTH - 3) else { break };
            let id = format!("{}-{}-{}-{}", &it[..10], &it[10..18], &it[18..30], &it[30..]);
            let is_identifier = is_identifier(&id) && has_checksum(&id);
            if (is_identifier || KsefNumber::read(&id).is_ok()) && found.iter().all(|it| it.id != id) {
                found.push(Mention { seller: TaxId::new(&format!("PL{}", &it[..10])), id, is_identifier });
            }
        }
        found
    }

    async fn contents(&self, account: Account<'_>, identifier: &str) -> Result<Vec<CoveredInvoice>, Halt> {
        let mut client = self.client(account)?;
        let read = async {
            limits::refresh_rates(&mut client).await?;
            let mut all = contents(&mut client, &[identifier.to_owned()]).await?;
            Ok(all.remove(identifier).unwrap_or_default())
        };
        let read = read.await;
        client.finish(read).await
    }
}

fn request(invoices: &[CoveredInvoice]) -> String {
    let line = |it: &CoveredInvoice| {
        let payment = it.payment.as_ref().map(|(amount, currency)| {
            format!(r#","payment":{{"amount":{amount},"currency":{}}}"#, json!(currency))
        });
        format!(r#"{{"ksefNumber":{}{}}}"#, json!(it.network_id), payment.unwrap_or_default())
    };
    format!(r#"{{"invoices":[{}]}}"#, invoices.iter().map(line).collect::<Vec<_>>().join(","))
}

async fn find(client: &mut Client<'_>, invoices: &[CoveredInvoice]) -> Result<Option<String>, Halt> {
    let [first, .., last] = invoices else { return Ok(None) };
    limits::refresh_rates(client).await?;
    let mut candidates = own_identifiers(client, &first.network_id).await?;
    if candidates.len() > IDENTIFIERS_A_CALL {
        let of_last = own_identifiers(client, &last.network_id).await?;
        candidates.retain(|it| of_last.contains(it));
    }
    let mut wanted = invoices.to_vec();
    wanted.sort();
    for some in candidates.chunks(IDENTIFIERS_A_CALL) {
        let mut all = contents(client, some).await?;
        if let Some(same) = some.iter().find(|it| all.remove(*it).is_some_and(|covered| covered == wanted)) {
            return Ok(Some(same.clone()));
        }
    }
    Ok(None)
}

/// Those that the taxpayer has made with this invoice in them, the oldest first, so that all who look agree.
async fn own_identifiers(client: &mut Client<'_>, number: &str) -> Result<Vec<String>, Halt> {
    let call = || Call::to(&routes::IDENTIFIERS_OF_INVOICE, format!("{PATH}/ksef/{number}?pageSize=200"));
    let listed: Vec<Listed> = all_pages(client, call).await?;
    let own = listed.into_iter().rev().filter(|it| it.created_in_current_context);
    Ok(own.map(|it| it.collective_identifier_number).filter(|it| is_identifier(it)).collect())
}

/// The invoices of each identifier, sorted.
async fn contents(
    client: &mut Client<'_>,
    identifiers: &[String],
) -> Result<BTreeMap<String, Vec<CoveredInvoice>>, Halt> {
    let body = json!({ "collectiveIdentifierNumbers": identifiers });
    let call = || Call::to(&routes::IDENTIFIER_INVOICES, format!("{PATH}/invoices?pageSize=500")).json(&body);
    let senseless = |what| problems::unavailable(problems::senseless(what));
    let mut all = BTreeMap::<_, Vec<_>>::new();
    for row in all_pages::<Row>(client, call).await? {
        let identifier = match (row.collective_identifier_number, identifiers) {
            (Some(named), _) => named,
            (None, [only]) => only.clone(),
            (None, _) => return Err(senseless("an invoice is listed without its identifier")),
        };
        let payment = row.payment.map(|it| amount(it.amount.get()).map(|amount| (amount, it.currency)));
        let payment = payment.map(|it| it.ok_or_else(|| senseless("an amount is no number"))).transpose()?;
        all.entry(identifier).or_default().push(CoveredInvoice { network_id: row.ksef_number, payment });
    }
    for invoices in all.values_mut() {
        invoices.sort();
        invoices.dedup();
    }
    Ok(all)
}

/// The contract's amounts are doubles, so one may come back with an exponent or with noise in its last places.
fn amount(number: &str) -> Option<Amount> {
    number.parse::<Decimal>().or_else(|_| Decimal::from_scientific(number)).ok().map(Amount::rounded)
}

async fn all_pages<T: DeserializeOwned>(
    client: &mut Client<'_>,
    call: impl Fn() -> Call,
) -> Result<Vec<T>, Halt> {
    let (mut rows, mut from) = (Vec::new(), None);
    for _ in 0..MAX_PAGES {
        let page: Page<T> = client.call(&call().continuing(from), json).await.map_err(halt)?;
        rows.extend(page.rows);
        from = page.continuation_token.filter(|token| !token.is_empty());
        if from.is_none() {
            return Ok(rows);
        }
    }
    Err(problems::unavailable(problems::senseless("a list of collective identifiers does not end")))
}

fn halt(error: CallError) -> Halt {
    match error {
        CallError::Refused(refusal) if refusal.lacks_permission() => {
            let problem = Problem::new(
                Problem::NO_PERMISSION,
                "KSeF does not let this credential use collective identifiers.",
                "Give it one of the rights InvoiceRead, InvoiceWrite and CollectiveIdentifierManage.",
            );
            problems::credential_refused(refusal.explain(problem), true)
        }
        error => error.into(),
    }
}

/// Only the codes that the contract lists for this call show that it made nothing.
fn refused(refusal: &KsefError) -> Creation {
    let message = match refusal.code {
        Some(code::UNKNOWN_INVOICE) => "KSeF does not show one of the invoices to this taxpayer.",
        Some(code::TOO_MANY_IDENTIFIERS) => "One of the invoices is in as many identifiers as KSeF allows.",
        Some(code::MIXED_SELLERS) => "KSeF has the invoices under different sellers.",
        Some(code::REPEATED_INVOICE | code::INVALID_INPUT | code::UNREADABLE) => "KSeF refused the request.",
        _ => return Creation::Unknown(refusal.explain(problems::call_refused())),
    };
    let next_step = "Leave out the invoice that it names, or pay each invoice under its own number.";
    Creation::Refused(refusal.explain(Problem::new("identifier-refused", message, next_step)))
}

/// It goes into a title as it is, so nothing else may pass for one.
fn is_identifier(text: &str) -> bool {
    let fits = |(byte, shape): (u8, u8)| match shape {
        b'9' => byte.is_ascii_digit(),
        b'F' => matches!(byte, b'0'..=b'9' | b'A'..=b'F'),
        _ => byte == shape,
    };
    text.len() == LENGTH && text.bytes().zip(*b"9999999999-IZ999999-FFFFFFFFFFFF-FF").all(fits)
}

/// The CRC-8 of a KSeF number, over the same 32 characters.
fn has_checksum(identifier: &str) -> bool {
    let shift = |crc: u8, _| if crc & 0x80 == 0 { crc << 1 } else { (crc << 1) ^ 0x07 };
    identifier.rsplit_once('-').is_some_and(|(body, stated)| {
        u8::from_str_radix(stated, 16) == Ok(body.bytes().fold(0, |crc, byte| (0..8).fold(crc ^ byte, shift)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_amount_is_read_however_a_double_is_written() {
        for number in ["1234.5", "1234.50", "1.2345E3", "1.2345e+3", "1234.4999999999998"] {
            assert_eq!(amount(number), "1234.50".parse().ok(), "{number}");
        }
        assert_eq!(amount("\"1\""), None);
    }

    #[test]
    fn the_published_identifier_has_the_form_and_the_checksum() {
        let published = "1111111111-IZ202607-65ED02180000-E7";
        assert!(is_identifier(published) && has_checksum(published));
        assert!(
            !has_checksum(&published.replace("65", "56")) && !is_identifier(&published.replace("ED", "/T"))
        );
    }
}
