//! What a person is told. ANAF has no error codes, so `network_code` names the answer instead.

use jiff::Timestamp;
use kwit_core::{Problem, connector::Halt};

const LOG_IN_AGAIN: &str = "Log in again with `kwit credentials login`. The invoices then go by themselves.";
const KWIT_LOOKS: &str = "Nothing: Kwit looks in ANAF's message lists before anything is sent again.";
const KEEPS_TRYING: &str = "Kwit keeps trying. If it lasts, look for an outage that ANAF has announced.";

const ASK_FOR_IT: &str = "Ask ANAF or the supplier for a copy, and add it with `kwit inbox add`.";
/// How many failed uploads a person is shown.
const FAILURES_SHOWN: usize = 10;

pub fn invalid(answer: &str, words: String) -> Problem {
    Problem::new(
        "invoice-rejected",
        "ANAF found errors in the invoice, and has not delivered it.",
        "Mend what ANAF names and hand the invoice in again.",
    )
    .quoting(answer, words)
}

pub fn no_content() -> Problem {
    let message = "ANAF answered the upload with nothing, which probably means that a limit is reached.";
    Problem {
        network_code: Some("HTTP 204".to_owned()),
        ..Problem::new("outcome-unknown", message, KWIT_LOOKS)
    }
}

pub fn not_taken_in() -> Problem {
    invalid("stare", "XML cu erori nepreluat de sistem".to_owned())
}

pub fn no_rights(words: String) -> Problem {
    Problem::new(
        "no-permission",
        "The certificate that logged in has no right in SPV for this seller.",
        "Have the seller authorise it in SPV and retry, or log in with another certificate.",
    )
    .quoting("SPV", words)
}

pub fn bad_request(words: String) -> Problem {
    Problem::new(
        "upload-refused",
        "ANAF refused the upload's parameters, and filed nothing.",
        "Check the seller's CIF and `anaf.url`, then retry.",
    )
    .quoting("upload", words)
}

pub fn technical_error(words: String) -> Problem {
    Problem::new("network-fault", "ANAF reported a technical error.", KEEPS_TRYING)
        .quoting("eroare tehnica", words)
}

pub fn unlisted_answer(words: String) -> Problem {
    Problem::new("unlisted-answer", "ANAF answered the upload in words that Kwit does not know.", KWIT_LOOKS)
        .quoting("upload", words)
}

pub fn token_expired() -> Problem {
    Problem::new(
        "token-expired",
        "ANAF did not take the access token.",
        "Nothing: Kwit renews it and goes again.",
    )
}

pub fn searching() -> Problem {
    Problem::new(
        "outcome-unknown",
        "ANAF's answer to the upload was lost, and the invoice is not in its lists yet.",
        KWIT_LOOKS,
    )
}

pub fn not_found(failures: &[String]) -> Problem {
    let problem = Problem::new(
        "outcome-unprovable",
        "ANAF's answer to the upload was lost, and Kwit has not found the invoice in its lists. It may still be in processing, so sending it again could file it twice.",
        "Look for it in SPV. If it is there by now, retry: that only looks again, and fetches the receipt. Otherwise resolve it.",
    );
    if failures.is_empty() {
        return problem;
    }
    let message = format!("{} Uploads from that time failed, and one may be this invoice.", problem.message);
    Problem { message, ..problem }.quoting("nok", failures[..failures.len().min(FAILURES_SHOWN)].join("\n"))
}

pub fn resending() -> Problem {
    Problem::new(
        "not-listed",
        "ANAF's answer to the upload was lost, and the invoice was not in its lists after `anaf.resend_after`. That is no proof that it never arrived.",
        "Nothing: the same bytes go once more, as that setting asks.",
    )
}

pub fn number_clash(original: &str, words: String) -> Problem {
    Problem::number_clash(
        format!("ANAF takes this for a copy of upload {original}, whose content is different."),
        "Look that invoice up in SPV. If it is for the same sale, resolve this one; if not, issue this one under a new number.",
    )
    .quoting("nok", words)
}

pub fn duplicate_unverified(original: &str, words: String) -> Problem {
    Problem::new(
        "duplicate-unverified",
        format!("ANAF takes this for a copy of upload {original}, and will not show Kwit whether that is this invoice."),
        "Compare the two in SPV or in your archive, and resolve this one.",
    )
    .quoting("nok", words)
}

pub fn reasons_withheld(words: String) -> Problem {
    Problem::new(
        "reasons-unavailable",
        "ANAF did not deliver this upload, and will not hand over the reasons. It is either invalid or a copy of one that is filed.",
        "Look for the invoice in SPV, and resolve it.",
    )
    .quoting("nok", words)
}

pub fn login_refused(error: &str) -> Halt {
    let message = match error {
        "invalid_client" => {
            "ANAF does not accept the application's `client_id` and `client_secret`, or the login is no longer valid."
        }
        _ => {
            "ANAF no longer accepts the code or refresh token. A code lasts 60 seconds, and a refresh token dies once any program has used it."
        }
    };
    refused(Problem::new("credential-refused", message, LOG_IN_AGAIN).quoting("token", error), true)
}

pub fn token_refused() -> Halt {
    refused(
        Problem::new(
            "credential-refused",
            "ANAF refuses even a newly issued access token.",
            "Check that the application is registered for e-Factura, and log in again with `kwit credentials login`.",
        ),
        true,
    )
}

pub fn unreadable_credential(message: String) -> Halt {
    refused(Problem::new("credential-unreadable", message, LOG_IN_AGAIN), false)
}

pub fn query_failed(words: String) -> Halt {
    let problem =
        Problem::new("query-failed", "ANAF did not answer a question about its invoices.", KEEPS_TRYING);
    Halt::Unavailable(Box::new(problem.quoting("eroare", words)))
}

pub fn expired(index: &str, words: String) -> Problem {
    let message =
        format!("ANAF lists a received invoice with the upload index {index}, and no longer has its file.");
    Problem::new("expired-at-network", message, ASK_FOR_IT).quoting("eroare", words)
}

pub fn paused_too_long(from: Timestamp, to: Timestamp) -> Problem {
    let message = format!(
        "ANAF keeps invoices for 60 days, so any that came between {from:.0} and {to:.0} can no longer be fetched."
    );
    Problem::new("expired-at-network", message, ASK_FOR_IT)
}

pub fn unreadable_archive() -> Halt {
    unavailable("unreadable-archive", "ANAF's ZIP is damaged, or does not hold what it should.")
}

pub fn wrong_receipt() -> Halt {
    unavailable("wrong-receipt", "ANAF's file under this index is not this invoice.")
}

pub fn unroutable() -> Halt {
    unavailable("unreadable-document", "The stored document is not UBL or CII.")
}

fn unavailable(code: &str, message: &str) -> Halt {
    Halt::Unavailable(Box::new(Problem::new(code, message, KEEPS_TRYING)))
}

fn refused(problem: Problem, retest: bool) -> Halt {
    Halt::Credential { problem: Box::new(problem), retest }
}
