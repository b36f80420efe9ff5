//! Answering a supplier with a Peppol Invoice Response. It goes through the access point as an invoice does.

use async_trait::async_trait;
use kwit_core::{
    BuyerAnswer,
    connector::{
        Account, Connector, Halt, Member, Prepared, ResponseDraft, ResponseRefusal, Responses, Says,
        Shipment, ShipmentReport, WrittenResponse,
    },
};
use kwit_documents::{
    Content,
    received::{INVOICE_RESPONSE, response_addresses},
    routing,
};
use quick_xml::escape::escape;

use super::{Peppol, addressed::AddressedInvoice, carrier::document, credential::Credential, problems};

const NAMESPACE: &str = "urn:oasis:names:specification:ubl:schema:xsd:ApplicationResponse-2";
const PROCESS: &str = "urn:fdc:peppol.eu:poacc:bis:invoice_response:3";
const OTHER: &str = "OTH";

/// Of the list `OPStatusReason`.
const REASONS: [(&str, &str); 12] = [
    ("REF", "wrong or missing references"),
    ("LEG", "legal information is missing"),
    ("REC", "wrong recipient"),
    ("QUA", "poor quality"),
    ("DEL", "a problem with the delivery"),
    ("PRI", "wrong prices"),
    ("QTY", "wrong quantity"),
    ("ITM", "wrong items"),
    ("PAY", "wrong payment terms"),
    ("UNR", "unknown transaction"),
    ("FIN", "wrong financial terms"),
    (OTHER, "other"),
];

#[async_trait]
impl Responses for Peppol {
    fn reasons(&self, answer: BuyerAnswer) -> Vec<(&'static str, &'static str)> {
        if matches!(answer, BuyerAnswer::Disputed | BuyerAnswer::Refused) {
            REASONS.to_vec()
        } else {
            Vec::new()
        }
    }

    fn write(&self, draft: &ResponseDraft) -> Result<Option<WrittenResponse>, ResponseRefusal> {
        let (Says::Answer { answer, previous, .. }, Some((from, to))) = (&draft.says, &draft.addresses)
        else {
            return Ok(None);
        };
        let lacks = || {
            ResponseRefusal::Invoice(
                "An Invoice Response needs the invoice's number, date and type, which cannot be read."
                    .to_owned(),
            )
        };
        let invoice = routing(&draft.invoice).map_err(|_| lacks())?;
        let content = Content::read(&draft.invoice).ok_or_else(lacks)?;
        let Some((supplier, own)) =
            party(from, &content.seller).zip(party(to, &content.buyer)).filter(|_| !invoice.goes_to_seller())
        else {
            return Ok(None);
        };
        match (previous, answer) {
            (Some(BuyerAnswer::Accepted), BuyerAnswer::Paid) | (None | Some(BuyerAnswer::Disputed), _) => {}
            (Some(last), _) => {
                return Err(ResponseRefusal::OutOfOrder(format!(
                    "The last answer is `{last}`, which Peppol lets no `{answer}` follow."
                )));
            }
        }
        let reason_code = draft.reason_among(&self.reasons(*answer))?.map(|(code, _)| code);
        let words = draft.words.as_deref().map(escape);
        let (note, status) = match (reason_code, words) {
            (Some(OTHER), None) => {
                return Err(ResponseRefusal::Reason(format!("The code {OTHER} needs a `reason` in words.")));
            }
            (Some(code), words) => {
                let words =
                    words.map(|it| format!("<cbc:StatusReason>{it}</cbc:StatusReason>")).unwrap_or_default();
                let code =
                    format!("<cbc:StatusReasonCode listID=\"OPStatusReason\">{code}</cbc:StatusReasonCode>");
                (String::new(), format!("<cac:Status>{code}{words}</cac:Status>"))
            }
            (None, words) => {
                (words.map(|it| format!("<cbc:Note>{it}</cbc:Note>")).unwrap_or_default(), String::new())
            }
        };
        let code = match answer {
            BuyerAnswer::Accepted => "AP",
            BuyerAnswer::Disputed => "UQ",
            BuyerAnswer::Refused => "RE",
            BuyerAnswer::Paid => "PD",
        };
        let (id, day, time) = (draft.id, draft.at.strftime("%Y-%m-%d"), draft.at.strftime("%H:%M:%SZ"));
        let (number, issued, type_code) =
            (escape(&invoice.number), invoice.issue_date, escape(&invoice.type_code));
        let document = format!(
            r#"<?xml version="1.0" encoding="UTF-8"?>
<ApplicationResponse xmlns="{NAMESPACE}"
  xmlns:cac="urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2"
  xmlns:cbc="urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2">
  <cbc:CustomizationID>{INVOICE_RESPONSE}</cbc:CustomizationID>
  <cbc:ProfileID>{PROCESS}</cbc:ProfileID>
  <cbc:ID>{id}</cbc:ID>
  <cbc:IssueDate>{day}</cbc:IssueDate>
  <cbc:IssueTime>{time}</cbc:IssueTime>{note}
  <cac:SenderParty>{own}</cac:SenderParty>
  <cac:ReceiverParty>{supplier}</cac:ReceiverParty>
  <cac:DocumentResponse>
    <cac:Response><cbc:ResponseCode>{code}</cbc:ResponseCode>{status}</cac:Response>
    <cac:DocumentReference>
      <cbc:ID>{number}</cbc:ID>
      <cbc:IssueDate>{issued}</cbc:IssueDate>
      <cbc:DocumentTypeCode>{type_code}</cbc:DocumentTypeCode>
    </cac:DocumentReference>
  </cac:DocumentResponse>
</ApplicationResponse>
"#
        );
        Ok(Some(WrittenResponse { code, reason_code, document: document.into() }))
    }

    async fn prepare(&self, account: Account<'_>, member: &Member) -> Result<Prepared, Halt> {
        let via = Credential::of(account)?.access_point.filter(|via| via.is_hand_off());
        let via = via.ok_or_else(|| Halt::blocked(problems::no_way_to_answer()))?;
        let document = document(account, member).await?;
        let (sender, receiver) =
            response_addresses(&document).ok_or_else(|| Halt::blocked(problems::unreadable()))?;

        let addressed = AddressedInvoice {
            sender,
            receiver,
            document_type: format!("{NAMESPACE}::ApplicationResponse##{INVOICE_RESPONSE}::2.1"),
            process: PROCESS.to_owned(),
            country: account.seller.country().unwrap_or_default().to_owned(),
            number: member.id.to_string(),
            document,
        };
        self.prepare_via(via, account, member, &addressed).await
    }

    async fn follow(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        self.reconcile(account, shipment).await
    }
}

/// The elements that name one side. `None` if `address` is not Peppol's.
fn party(address: &str, named: &kwit_documents::Party) -> Option<String> {
    let (scheme, value) =
        address.split_once(':').filter(|it| it.0.bytes().all(|byte| byte.is_ascii_digit()))?;
    let (value, name) = (escape(value), escape(named.name.as_deref().unwrap_or(address)));
    Some(format!(
        "<cbc:EndpointID schemeID=\"{scheme}\">{value}</cbc:EndpointID>\
         <cac:PartyLegalEntity><cbc:RegistrationName>{name}</cbc:RegistrationName></cac:PartyLegalEntity>"
    ))
}
