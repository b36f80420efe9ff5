//! Lifecycle messages, as UN/CEFACT's CrossDomainAcknowledgementAndResponse D22B.

use jiff::tz::TimeZone;

use super::document::Invoice;
use crate::moment::Moment;

const STANDARD: &str = "urn:un:unece:uncefact:data:standard";

pub(super) struct Status {
    pub code: u16,
    pub reason: Option<String>,
    pub at: Moment,
}

impl Status {
    /// It starts with a byte-order mark, as real ones may.
    pub fn cdar(&self, id: &str, invoice: &Invoice, received_at: Moment) -> String {
        let (name, role) = self.name_and_role();
        let stamp = |at: Moment| {
            let time = TimeZone::UTC.to_datetime(at.timestamp()).strftime("%Y%m%d%H%M%S");
            format!(r#"<udt:DateTimeString format="204">{time}</udt:DateTimeString>"#)
        };
        let reason = self.reason().map_or_else(String::new, |reason| {
            format!(
                "
      <ram:SpecifiedDocumentStatus>
        <ram:ReasonCode>{}</ram:ReasonCode>
        <ram:Reason>Motif simulé</ram:Reason>
        <ram:SequenceNumeric>1</ram:SequenceNumeric>
      </ram:SpecifiedDocumentStatus>",
                escape(reason)
            )
        });
        format!(
            r#"{mark}<?xml version="1.0" encoding="UTF-8"?>
<rsm:CrossDomainAcknowledgementAndResponse xmlns:rsm="{STANDARD}:CrossDomainAcknowledgementAndResponse:100" xmlns:ram="{STANDARD}:ReusableAggregateBusinessInformationEntity:100" xmlns:qdt="{STANDARD}:QualifiedDataType:100" xmlns:udt="{STANDARD}:UnqualifiedDataType:100">
  <rsm:ExchangedDocument>
    <ram:ID>{id}</ram:ID>
    <ram:IssueDateTime>{issued}</ram:IssueDateTime>
    <ram:IssuerTradeParty><ram:RoleCode>{role}</ram:RoleCode></ram:IssuerTradeParty>
    <ram:RecipientTradeParty>
      <ram:GlobalID schemeID="0002">{seller}</ram:GlobalID>
      <ram:RoleCode>SE</ram:RoleCode>
    </ram:RecipientTradeParty>
  </rsm:ExchangedDocument>
  <rsm:AcknowledgementDocument>
    <ram:IssueDateTime>{issued}</ram:IssueDateTime>
    <ram:ReferenceReferencedDocument>
      <ram:IssuerAssignedID>{number}</ram:IssuerAssignedID>
      <ram:TypeCode>{type_code}</ram:TypeCode>
      <ram:ReceiptDateTime>{received}</ram:ReceiptDateTime>
      <ram:FormattedIssueDateTime><qdt:DateTimeString format="102">{date}</qdt:DateTimeString></ram:FormattedIssueDateTime>
      <ram:ProcessConditionCode>{code}</ram:ProcessConditionCode>
      <ram:ProcessCondition>{name}</ram:ProcessCondition>
      <ram:IssuerTradeParty><ram:GlobalID schemeID="0002">{seller}</ram:GlobalID></ram:IssuerTradeParty>{reason}
    </ram:ReferenceReferencedDocument>
  </rsm:AcknowledgementDocument>
</rsm:CrossDomainAcknowledgementAndResponse>
"#,
            mark = '\u{FEFF}',
            issued = stamp(self.at),
            received = stamp(received_at),
            seller = invoice.seller,
            number = escape(&invoice.number),
            type_code = escape(&invoice.type_code),
            date = invoice.issue_date.strftime("%Y%m%d"),
            code = self.code,
        )
    }

    /// The scripted reason, or a default for the five statuses that must have one.
    fn reason(&self) -> Option<&str> {
        self.reason.as_deref().or(match self.code {
            206..=208 | 210 => Some("CALCUL_ERR"),
            213 => Some("REJ_SEMAN"),
            _ => None,
        })
    }

    /// The role is a platform's, the buyer's or the seller's.
    fn name_and_role(&self) -> (&'static str, &'static str) {
        match self.code {
            200 => ("Déposée", "WK"),
            201 => ("Émise par la plateforme", "WK"),
            202 => ("Reçue par la plateforme", "WK"),
            203 => ("Mise à disposition", "WK"),
            204 => ("Prise en charge", "BY"),
            205 => ("Approuvée", "BY"),
            206 => ("Approuvée partiellement", "BY"),
            207 => ("En litige", "BY"),
            208 => ("Suspendue", "BY"),
            209 => ("Complétée", "SE"),
            210 => ("Refusée", "BY"),
            211 => ("Paiement transmis", "BY"),
            212 => ("Encaissée", "SE"),
            _ => ("Rejetée", "WK"),
        }
    }
}

fn escape(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
