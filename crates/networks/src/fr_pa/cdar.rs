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

#[cfg(test)]
mod tests {
    use jiff::Timestamp;

    use super::*;

    fn reference(siren: &str, code: &str, reason: &str) -> String {
        format!(
            "<ReferenceReferencedDocument xmlns='urn:ram'>
               <IssuerAssignedID> A&amp;B  1 </IssuerAssignedID><StatusCode>45</StatusCode>
               <FormattedIssueDateTime><q:DateTimeString xmlns:q='urn:q' format='204'>20270102093000</q:DateTimeString></FormattedIssueDateTime>
               <ProcessConditionCode>{code}</ProcessConditionCode><ProcessCondition>Nouveau</ProcessCondition>
               <IssuerTradeParty><GlobalID schemeID='0002'>{siren}</GlobalID></IssuerTradeParty>
               <SpecifiedDocumentStatus><ReasonCode>{reason}</ReasonCode><IncludedNote><Content>Voir</Content></IncludedNote></SpecifiedDocumentStatus>
             </ReferenceReferencedDocument>"
        )
    }

    fn cdar(references: &[String]) -> String {
        let references = references.concat();
        format!(
            "\u{FEFF}<r:Cdar xmlns:r='urn:r'><r:AcknowledgementDocument>{references}</r:AcknowledgementDocument></r:Cdar>"
        )
    }

    fn read(file: &str) -> Option<Vec<Notice>> {
        notices(file.as_bytes(), &Message { id: "m".into(), at: Timestamp::UNIX_EPOCH }, "999999998")
            .map(|it| it.own)
    }

    #[test]
    fn each_of_the_sellers_references_is_a_notice() {
        let own = |code, reason| reference("999999998", code, reason);
        let other = reference("888888880", "210", "CALCUL_ERR");
        let found =
            read(&cdar(&[own("213", "REJ_UNI"), other, own("210", "CALCUL_ERR"), own("227", "")])).unwrap();
        let [duplicate, refused, unknown] = found.as_slice() else { panic!("{found:?}") };
        assert_eq!((duplicate.number.as_str(), duplicate.issue_date), ("A&B 1", "2027-01-02".parse().ok()));
        assert_eq!(duplicate.bearing, Bearing::Duplicate);
        let Bearing::Rejects(problem) = &refused.bearing else { panic!("{refused:?}") };
        assert_eq!(problem.network_message.as_deref(), Some("CALCUL_ERR: Voir"));
        assert_eq!((unknown.status.name.as_str(), &unknown.bearing), ("Nouveau", &Bearing::Informs));
    }

    #[test]
    fn only_a_whole_message_is_read() {
        let whole = cdar(&[reference("999999998", "210", "")]);
        assert!(read(&whole[..whole.len() - "</r:Cdar>".len()]).is_none());
        assert!(read("<html><body>Denied</body></html>").is_none());
    }

    #[test]
    fn a_damaged_message_gives_no_notice_without_a_number_and_a_code() {
        let whole: Vec<char> = cdar(&[reference("999999998", "210", "DOUBLON")]).chars().collect();
        let (mut random, mut found) = (fastrand::Rng::with_seed(1), Vec::new());
        for _ in 0..5000 {
            let (mut text, start) = (whole.clone(), random.usize(..whole.len()));
            let end = (start + random.usize(..12)).min(whole.len());
            text.splice(start..end, random.choice(['<', '>', '&', ' ', 'é', '\0']));
            found.extend(read(&String::from_iter(text)).unwrap_or_default());
        }
        assert!(
            found.len() > 100 && found.iter().all(|it| !it.number.is_empty() && !it.status.code.is_empty())
        );
    }
}
