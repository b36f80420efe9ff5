//! Reading a lifecycle message: UN/CEFACT's CrossDomainAcknowledgementAndResponse.

use jiff::civil::Date;
use kwit_core::{
    Problem,
    connector::{Bearing, Message, NetworkStatus, Notice},
};
use quick_xml::de::from_reader;
use serde::Deserialize;

use super::{flows::names_duplicate, problems};

pub const REFUSED: &str = "210";
const REJECTED: &str = "213";

const NAMES: [(&str, &str); 14] = [
    ("200", "Déposée"),
    ("201", "Émise par la plateforme"),
    ("202", "Reçue par la plateforme"),
    ("203", "Mise à disposition"),
    ("204", "Prise en charge"),
    ("205", "Approuvée"),
    ("206", "Approuvée partiellement"),
    ("207", "En litige"),
    ("208", "Suspendue"),
    ("209", "Complétée"),
    (REFUSED, "Refusée"),
    ("211", "Paiement transmis"),
    ("212", "Encaissée"),
    (REJECTED, "Rejetée"),
];

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Cdar {
    acknowledgement_document: Vec<Acknowledgement>,
}

#[derive(Deserialize)]
#[serde(rename_all = "PascalCase")]
struct Acknowledgement {
    reference_referenced_document: Vec<Reference>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Reference {
    #[serde(rename = "IssuerAssignedID")]
    number: String,
    formatted_issue_date_time: Formatted,
    process_condition_code: String,
    process_condition: Vec<String>,
    issuer_trade_party: Party,
    specified_document_status: Vec<Reason>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Formatted {
    date_time_string: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Party {
    #[serde(rename = "GlobalID")]
    ids: Vec<String>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Reason {
    reason_code: String,
    reason: Vec<String>,
    included_note: Vec<Note>,
}

#[derive(Default, Deserialize)]
#[serde(default, rename_all = "PascalCase")]
struct Note {
    content: Vec<String>,
}

#[derive(Default)]
pub struct Notices {
    pub own: Vec<Notice>,
    /// About invoices whose seller is not named.
    pub unnamed: Vec<Notice>,
}

/// What the message says about `siren`'s invoices. `None` if it is not a whole CDAR.
pub fn notices(file: &[u8], message: &Message, siren: &str) -> Option<Notices> {
    let cdar: Cdar = from_reader(file).ok()?;
    let references =
        cdar.acknowledgement_document.into_iter().flat_map(|it| it.reference_referenced_document);
    let mut notices = Notices::default();
    for reference in references {
        let ids = &reference.issuer_trade_party.ids;
        if ids.is_empty() {
            notices.unnamed.extend(notice(&reference, message));
        // One login can serve several sellers, whose numbers may be the same. A SIRET starts with its SIREN.
        } else if ids.iter().any(|id| id.trim().starts_with(siren)) {
            notices.own.extend(notice(&reference, message));
        }
    }
    Some(notices)
}

fn notice(reference: &Reference, message: &Message) -> Option<Notice> {
    let code = joined([&reference.process_condition_code], "")?;
    let reasons = &reference.specified_document_status;
    let words = reasons
        .iter()
        .flat_map(|it| it.reason.iter().chain(it.included_note.iter().flat_map(|it| &it.content)));
    let name = name_of(&code).map(str::to_owned);
    let status = NetworkStatus {
        code,
        name: name.or_else(|| joined(&reference.process_condition, " ")).unwrap_or_default(),
        reason_code: joined(reasons.iter().map(|it| &it.reason_code), ", "),
        reason: joined(words, "; "),
        message_id: message.id.clone(),
        at: message.at,
    };
    let bearing = match status.code.as_str() {
        REFUSED | REJECTED if reasons.iter().any(|it| names_duplicate(it.reason_code.trim())) => {
            Bearing::Duplicate
        }
        REFUSED => Bearing::Rejects(status.behind(problems::refused_by_buyer())),
        REJECTED => Bearing::Rejects(status.behind(problems::rejected_later())),
        "206" | "207" | "208" => Bearing::Disputes(status.behind(Problem::disputed_by_buyer())),
        "205" | "211" | "212" => Bearing::Settles,
        _ => Bearing::Informs,
    };
    // Formats 102 and 204 both start with the day.
    let day = reference.formatted_issue_date_time.date_time_string.trim().get(..8);
    let issue_date = day.and_then(|day| day.parse::<Date>().ok());
    Some(Notice { number: joined([&reference.number], "")?, issue_date, status, bearing, invoice: None })
}

/// The texts that are not blank, with their white space collapsed.
fn joined<'a>(texts: impl IntoIterator<Item = &'a String>, between: &str) -> Option<String> {
    let texts = texts.into_iter().map(|text| text.split_ascii_whitespace().collect::<Vec<_>>().join(" "));
    Some(texts.filter(|text| !text.is_empty()).collect::<Vec<_>>().join(between))
        .filter(|all| !all.is_empty())
}

pub fn name_of(code: &str) -> Option<&'static str> {
    NAMES.iter().find(|(known, _)| *known == code).map(|(_, name)| *name)
}
