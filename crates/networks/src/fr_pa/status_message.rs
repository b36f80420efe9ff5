//! Writing a lifecycle message: a buyer's answer, or the 212 with which a seller reports a payment.

use std::collections::BTreeMap;

use jiff::{Timestamp, tz::TimeZone};
use kwit_core::{
    Amount, Amounts, BuyerAnswer,
    connector::{ResponseDraft, ResponseRefusal, Says, WrittenResponse},
};
use kwit_documents::{Content, RoutingParty, routing};
use quick_xml::escape::escape;
use rust_decimal::Decimal;

use super::{cdar, spec::SPEC};

/// A dispute may have any of these, and a refusal those before `AUTRE`.
const REASONS: [(&str, &str); 26] = [
    ("TX_TVA_ERR", "wrong VAT rate"),
    ("MONTANTTOTAL_ERR", "wrong total"),
    ("CALCUL_ERR", "wrong calculation"),
    ("NON_CONFORME", "a legal mention is missing"),
    ("DOUBLON", "received twice"),
    ("DEST_ERR", "wrong recipient"),
    ("TRANSAC_INC", "unknown transaction"),
    ("EMMET_INC", "unknown sender"),
    ("CONTRAT_TERM", "the contract has ended"),
    ("DOUBLE_FACT", "billed twice"),
    ("CMD_ERR", "wrong or missing order number"),
    ("ADR_ERR", "wrong electronic address"),
    ("REF_CT_ABSENT", "the contract's reference is missing"),
    ("AUTRE", "other"),
    ("COORD_BANC_ERR", "wrong bank details"),
    ("DEST_INC", "unknown recipient"),
    ("SIRET_ERR", "wrong or missing SIRET"),
    ("CODE_ROUTAGE_ERR", "wrong or missing routing code"),
    ("REF_ERR", "wrong reference"),
    ("PU_ERR", "wrong unit price"),
    ("REM_ERR", "wrong discount"),
    ("QTE_ERR", "wrong quantity"),
    ("ART_ERR", "wrong item"),
    ("MODPAI_ERR", "wrong payment terms"),
    ("QUALITE_ERR", "poor quality"),
    ("LIVR_INCOMP", "incomplete delivery"),
];
const REASONS_TO_REFUSE: usize = 13;

pub fn reasons(answer: BuyerAnswer) -> &'static [(&'static str, &'static str)] {
    match answer {
        BuyerAnswer::Disputed => &REASONS,
        BuyerAnswer::Refused => &REASONS[..REASONS_TO_REFUSE],
        BuyerAnswer::Accepted | BuyerAnswer::Paid => &[],
    }
}

/// From the party's legal id, which may be a SIRET.
pub fn siren(party: &RoutingParty) -> Option<String> {
    let id =
        party.legal_id.as_ref().filter(|id| matches!(id.scheme.as_deref(), None | Some("0002" | "0009")))?;
    let digits: String = id.value.split_whitespace().collect();
    let is_french = matches!(digits.len(), 9 | 14) && digits.bytes().all(|byte| byte.is_ascii_digit());
    is_french.then(|| digits[..9].to_owned())
}

pub fn write(draft: &ResponseDraft) -> Result<Option<WrittenResponse>, ResponseRefusal> {
    let lacks = |what: &str| {
        ResponseRefusal::Invoice(format!("A French status needs {what}, which this invoice lacks."))
    };
    let invoice = routing(&draft.invoice).map_err(|_| lacks("a number, a date and a type"))?;
    let own = draft.taxpayer.national();
    let (code, status_code, role, (other, other_role)) = match &draft.says {
        // Platforms take no answer to a foreign supplier, and a seller does not answer its own sale.
        Says::Answer { .. } if siren(&invoice.seller).is_none_or(|it| it == own) => return Ok(None),
        Says::Answer { previous: Some(last @ (BuyerAnswer::Refused | BuyerAnswer::Paid)), .. } => {
            return Err(ResponseRefusal::OutOfOrder(format!(
                "The last answer is `{last}`, which no other can follow."
            )));
        }
        Says::Answer { answer, .. } => {
            let (code, status_code) = match answer {
                BuyerAnswer::Accepted => ("205", 1),
                BuyerAnswer::Disputed => ("207", 46),
                BuyerAnswer::Refused => (cdar::REFUSED, 50),
                BuyerAnswer::Paid => ("211", 47),
            };
            (code, status_code, "BY", (&invoice.seller, "SE"))
        }
        Says::Payment { .. } => ("212", 47, "SE", (&invoice.buyer, "BY")),
    };
    let (reason, happened, amounts) = match &draft.says {
        Says::Answer { answer, .. } => (draft.reason_among(reasons(*answer))?, time(draft.at), String::new()),
        Says::Payment { amount, date, paid_before } => {
            let content = Content::read(&draft.invoice).ok_or_else(|| lacks("its sums"))?;
            let shares = spread(&content.amounts, *paid_before, *amount)
                .ok_or_else(|| lacks("a total for each VAT rate"))?;
            (
                None,
                date.strftime("%Y%m%d000000").to_string(),
                shares.iter().map(|it| received(it, &content.currency)).collect(),
            )
        }
    };
    let address =
        other.endpoint.as_ref().map(|it| (it.scheme.clone().unwrap_or("0225".to_owned()), it.value.clone()));
    let (scheme, address) = address
        .or_else(|| Some(("0225".to_owned(), siren(other)?)))
        .ok_or_else(|| lacks("the other party's electronic address"))?;
    let global_id = |siren: &str| format!("<ram:GlobalID schemeID=\"0002\">{siren}</ram:GlobalID>");
    let (own_id, other_id) = (global_id(own), siren(other).as_deref().map(global_id).unwrap_or_default());
    let seller_id = if role == "SE" { &own_id } else { &other_id };
    let reason_code =
        reason.map(|(code, _)| format!("<ram:ReasonCode>{code}</ram:ReasonCode>")).unwrap_or_default();
    let note = draft
        .words
        .as_ref()
        .map(|it| format!("<ram:IncludedNote><ram:Content>{}</ram:Content></ram:IncludedNote>", escape(it)));
    let details = match (reason_code, note.unwrap_or_default() + &amounts) {
        (reason, rest) if reason.is_empty() && rest.is_empty() => String::new(),
        (reason, rest) => format!(
            "<ram:SpecifiedDocumentStatus>{reason}<ram:SequenceNumeric>1</ram:SequenceNumeric>{rest}</ram:SpecifiedDocumentStatus>"
        ),
    };
    let [number, type_code, scheme, address] =
        [&invoice.number, &invoice.type_code, &scheme, &address].map(escape);
    let (id, written, issued) = (draft.id, time(draft.at), invoice.issue_date.strftime("%Y%m%d"));
    let name = cdar::name_of(code).unwrap_or_default();
    let document = format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<rsm:CrossDomainAcknowledgementAndResponse
  xmlns:rsm="urn:un:unece:uncefact:data:standard:CrossDomainAcknowledgementAndResponse:100"
  xmlns:ram="urn:un:unece:uncefact:data:standard:ReusableAggregateBusinessInformationEntity:100"
  xmlns:qdt="urn:un:unece:uncefact:data:standard:QualifiedDataType:100"
  xmlns:udt="urn:un:unece:uncefact:data:standard:UnqualifiedDataType:100">
<rsm:ExchangedDocumentContext>
  <ram:BusinessProcessSpecifiedDocumentContextParameter><ram:ID>REGULATED</ram:ID></ram:BusinessProcessSpecifiedDocumentContextParameter>
  <ram:GuidelineSpecifiedDocumentContextParameter><ram:ID>urn.cpro.gouv.fr:1p0:CDV:invoice</ram:ID></ram:GuidelineSpecifiedDocumentContextParameter>
</rsm:ExchangedDocumentContext>
<rsm:ExchangedDocument>
  <ram:ID>{id}</ram:ID>
  <ram:IssueDateTime><udt:DateTimeString format="204">{written}</udt:DateTimeString></ram:IssueDateTime>
  <ram:SenderTradeParty><ram:RoleCode>WK</ram:RoleCode></ram:SenderTradeParty>
  <ram:IssuerTradeParty>{own_id}<ram:RoleCode>{role}</ram:RoleCode></ram:IssuerTradeParty>
  <ram:RecipientTradeParty>{other_id}<ram:RoleCode>{other_role}</ram:RoleCode>
    <ram:URIUniversalCommunication><ram:URIID schemeID="{scheme}">{address}</ram:URIID></ram:URIUniversalCommunication>
  </ram:RecipientTradeParty>
</rsm:ExchangedDocument>
<rsm:AcknowledgementDocument>
  <ram:MultipleReferencesIndicator><udt:Indicator>false</udt:Indicator></ram:MultipleReferencesIndicator>
  <ram:TypeCode>23</ram:TypeCode>
  <ram:IssueDateTime><udt:DateTimeString format="204">{happened}</udt:DateTimeString></ram:IssueDateTime>
  <ram:ReferenceReferencedDocument>
    <ram:IssuerAssignedID>{number}</ram:IssuerAssignedID>
    <ram:StatusCode>{status_code}</ram:StatusCode>
    <ram:TypeCode>{type_code}</ram:TypeCode>
    <ram:FormattedIssueDateTime><qdt:DateTimeString format="102">{issued}</qdt:DateTimeString></ram:FormattedIssueDateTime>
    <ram:ProcessConditionCode>{code}</ram:ProcessConditionCode>
    <ram:ProcessCondition>{name}</ram:ProcessCondition>
    <ram:IssuerTradeParty>{seller_id}</ram:IssuerTradeParty>
    {details}
  </ram:ReferenceReferencedDocument>
</rsm:AcknowledgementDocument>
</rsm:CrossDomainAcknowledgementAndResponse>
"#
    );
    Ok(Some(WrittenResponse { code, reason_code: reason.map(|(code, _)| code), document: document.into() }))
}

/// Format 204 names no zone, and is taken to be Paris time.
fn time(at: Timestamp) -> String {
    TimeZone::get(SPEC.time_zone)
        .unwrap_or(TimeZone::UTC)
        .to_datetime(at)
        .strftime("%Y%m%d%H%M%S")
        .to_string()
}

fn received((rate, amount): &(Decimal, Amount), currency: &str) -> String {
    format!(
        "<ram:SpecifiedDocumentCharacteristic><ram:TypeCode>MEN</ram:TypeCode>\
         <ram:ValueAmount currencyID=\"{}\">{amount}</ram:ValueAmount>\
         <ram:ValuePercent>{}</ram:ValuePercent></ram:SpecifiedDocumentCharacteristic>",
        escape(currency),
        rate.normalize()
    )
}

/// Spreads a payment over the VAT rates by their gross. It is the running total that is rounded, so the
/// parts of a whole add up to exactly each rate's gross.
fn spread(amounts: &Amounts, paid_before: Amount, payment: Amount) -> Option<Vec<(Decimal, Amount)>> {
    let mut gross = BTreeMap::<Decimal, Amount>::new();
    for part in &amounts.by_rate {
        let sum = gross.entry(part.rate).or_default();
        *sum = *sum + part.net + part.vat;
    }
    let whole: Amount = gross.values().copied().sum();
    let part_of = |paid: Amount, weight: Amount| {
        Some(Amount::rounded(paid.value().checked_mul(weight.value())?.checked_div(whole.value())?))
    };
    let (mut shares, mut weight, mut given) = (Vec::new(), Amount::default(), Amount::default());
    for (rate, own) in gross {
        weight = weight + own;
        let so_far = part_of(paid_before + payment, weight)? - part_of(paid_before, weight)?;
        shares.push((rate, so_far - given));
        given = so_far;
    }
    shares.retain(|(_, share)| !share.is_zero());
    Some(shares).filter(|it| !it.is_empty())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn part_payments_add_up_to_each_rate_and_to_themselves() {
        let rate = |rate, net, vat| json!({"category": null, "rate": rate, "net": net, "vat": vat});
        let by_rate =
            [rate("20", "100.01", "20.00"), rate("5.5", "33.33", "1.83"), rate("0", "7.00", "0.00")];
        let amounts =
            serde_json::from_value(json!({"gross": "162.17", "due": "162.17", "by_rate": by_rate})).unwrap();
        let (mut paid, mut totals) = (Amount::default(), BTreeMap::<String, Amount>::new());
        for payment in ["0.01", "54.05", "54.05", "-10.00", "64.06"].map(|it| it.parse::<Amount>().unwrap()) {
            let shares = spread(&amounts, paid, payment).unwrap();
            assert_eq!(shares.iter().map(|it| it.1).sum::<Amount>(), payment);
            for (rate, share) in shares {
                let total = totals.entry(rate.to_string()).or_default();
                *total = *total + share;
            }
            paid = paid + payment;
        }
        assert_eq!(json!(totals), json!({"0": "7.00", "5.5": "35.16", "20": "120.01"}));
    }
}
