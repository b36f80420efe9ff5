//! Reading Peppol's Invoice Response and message level status. Both are a UBL `ApplicationResponse`.

use jiff::Timestamp;
use kwit_core::{
    Problem,
    connector::{Bearing, HeardStatus, NetworkStatus, StatusSubject},
};
use serde::Deserialize;

use super::{LONGEST_ID, LONGEST_TEXT, plain_address, tidy};
use crate::decode_xml;

/// The specification identifier of an Invoice Response.
pub const INVOICE_RESPONSE: &str = "urn:fdc:peppol.eu:poacc:trns:invoice_response:3";
/// The second is the older message level response.
const MESSAGE_STATUSES: [&str; 2] = ["urn:peppol:edec:mls", "urn:fdc:peppol.eu:poacc:trns:mlr"];
const MAX_BYTES: usize = 1_000_000;

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct ApplicationResponse {
    #[serde(rename = "CustomizationID")]
    customization: String,
    note: Vec<String>,
    sender_party: Party,
    receiver_party: Party,
    document_response: DocumentResponse,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Party {
    #[serde(rename = "EndpointID")]
    endpoint: Text,
}

/// An element's text, and its scheme or list.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(super) struct Text {
    #[serde(rename = "@schemeID", alias = "@listID")]
    pub scheme: String,
    #[serde(rename = "$text")]
    pub value: String,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct DocumentResponse {
    response: Response,
    document_reference: Reference,
    line_response: Vec<LineResponse>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct LineResponse {
    response: Vec<Response>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Response {
    response_code: String,
    description: Vec<String>,
    status: Vec<Status>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Status {
    status_reason_code: Text,
    status_reason: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Reference {
    #[serde(rename = "ID")]
    id: String,
    issue_date: String,
}

impl ApplicationResponse {
    fn read(xml: &[u8]) -> Option<Self> {
        quick_xml::de::from_str(&decode_xml(Some(xml).filter(|it| it.len() <= MAX_BYTES)?).ok()?).ok()
    }
}

/// Whom a response is from and for, as it says itself.
pub fn response_addresses(xml: &[u8]) -> Option<(String, String)> {
    let response = ApplicationResponse::read(xml)?;
    let address = |Party { endpoint }| format!("{}:{}", endpoint.scheme, endpoint.value);
    Some((address(response.sender_party), address(response.receiver_party)))
}

/// The status in `xml`, if it is one. `from` and `to` are the envelope's, since the network checks only those.
pub(super) fn status(xml: &[u8], id: &str, at: Timestamp, (from, to): (&str, &str)) -> Option<HeardStatus> {
    let ApplicationResponse { customization, note, document_response: it, .. } =
        ApplicationResponse::read(xml)?;
    let is_buyers = customization.trim().starts_with(INVOICE_RESPONSE);
    if !is_buyers && !MESSAGE_STATUSES.iter().any(|start| customization.trim().starts_with(start)) {
        return None;
    }
    let responses =
        || [&it.response].into_iter().chain(it.line_response.iter().flat_map(|line| &line.response));
    let statuses = || responses().flat_map(|response| &response.status);
    let codes = statuses().map(|status| &status.status_reason_code.value);
    let words = responses().flat_map(|it| &it.description).chain(statuses().flat_map(|it| &it.status_reason));
    let code = tidy(&it.response.response_code, LONGEST_ID)?;
    let (name, bearing) = if is_buyers { of_buyer(&code) } else { of_access_point(&code) };
    let status = NetworkStatus {
        code,
        name: name.to_owned(),
        reason_code: joined(codes, ", "),
        reason: joined(words.chain(&note), "; "),
        message_id: tidy(id, LONGEST_ID)?,
        at,
    };
    let bearing = match bearing {
        Bearing::Disputes(problem) => Bearing::Disputes(status.behind(problem)),
        Bearing::Rejects(problem) => Bearing::Rejects(status.behind(problem)),
        other => other,
    };
    let Reference { id: subject, issue_date } = &it.document_reference;
    let subject = tidy(subject, LONGEST_TEXT)?;
    let about = match is_buyers {
        true => StatusSubject::Invoice {
            number: subject,
            issue_date: issue_date.trim().get(..10).and_then(|day| day.parse().ok()),
            from: plain_address(from),
            to: plain_address(to),
        },
        false => StatusSubject::Message(subject),
    };
    Some(HeardStatus { about, status, bearing })
}

fn of_buyer(code: &str) -> (&'static str, Bearing) {
    match code {
        "AB" => ("Acknowledged", Bearing::Informs),
        "IP" => ("In process", Bearing::Informs),
        "UQ" => ("Under query", Bearing::Disputes(Problem::disputed_by_buyer())),
        "CA" => ("Conditionally accepted", Bearing::Disputes(Problem::disputed_by_buyer())),
        // It has no legal force, so the invoice stays issued until it is credited.
        "RE" => {
            let next_step = "The invoice is still issued. Settle it with the buyer or issue a credit note, and then resolve it.";
            (
                "Rejected",
                Bearing::Disputes(Problem::new(
                    Problem::REFUSED_BY_BUYER,
                    "The buyer refused the invoice.",
                    next_step,
                )),
            )
        }
        "AP" => ("Accepted", Bearing::Settles),
        "PD" => ("Paid", Bearing::Settles),
        _ => ("Unknown status", Bearing::Informs),
    }
}

fn of_access_point(code: &str) -> (&'static str, Bearing) {
    match code {
        "AP" => ("Delivered to the buyer", Bearing::Informs),
        "AB" => ("Passed on, with no confirmation", Bearing::Informs),
        "RE" => {
            let message = "The buyer's access point took the message and then rejected it, so the buyer does not have it.";
            let problem = Problem::new(
                "rejected-by-access-point",
                message,
                "Mend what it names, and hand it in again.",
            );
            ("Rejected by the access point", Bearing::Rejects(problem))
        }
        _ => ("Unknown status", Bearing::Informs),
    }
}

fn joined<'a>(texts: impl Iterator<Item = &'a String>, between: &str) -> Option<String> {
    let texts: Vec<_> = texts.filter_map(|text| tidy(text, LONGEST_TEXT)).collect();
    tidy(&texts.join(between), 4 * LONGEST_TEXT)
}
