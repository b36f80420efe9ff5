//! What Kwit tells a person when KSeF says no, or says nothing.

mod logins;

use kwit_core::{Problem, connector::Halt};

pub use self::logins::*;
use super::api::replies::Status;

const SENDS_AGAIN: &str = "Nothing to do. Kwit sends it again.";
const KEEPS_ASKING: &str = "Do not send it another way. Kwit keeps asking KSeF until it knows.";
const KEEPS_TRYING: &str =
    "Kwit keeps trying. If it lasts, give KSeF's support the code and trace id shown here.";
const LOOK_IT_UP: &str =
    "Look the invoice up in KSeF's taxpayer application, then resolve it here as filed or not filed.";

pub fn unavailable(problem: Problem) -> Halt {
    Halt::Unavailable(Box::new(problem))
}

pub fn credential_refused(problem: Problem, retest: bool) -> Halt {
    Halt::Credential { problem: Box::new(problem), retest }
}

pub fn quote(problem: Problem, status: &Status) -> Problem {
    problem.quoting(status.code, status.words())
}

// Calls

pub fn call_refused() -> Problem {
    Problem::new("call-refused", "KSeF refused one of Kwit's calls.", KEEPS_TRYING)
}

pub fn senseless(what: &str) -> Problem {
    Problem::new("network-fault", format!("KSeF's answer makes no sense: {what}."), KEEPS_TRYING)
}

pub fn local_fault(what: &str) -> Halt {
    unavailable(Problem::new(
        "local-fault",
        format!("Kwit could not prepare the call: {what}."),
        "Kwit keeps trying. Check that this server's temporary folder exists and has free space.",
    ))
}

// Handing over

pub fn not_taken() -> Problem {
    Problem::new("not-taken", "KSeF turned the call away, so the invoice was not filed.", SENDS_AGAIN)
}

pub fn upload_refused() -> Problem {
    Problem::new(
        "upload-refused",
        "KSeF refused the upload of a batch; its link may have expired. Nothing was filed.",
        "Nothing to do. Kwit starts a new batch.",
    )
}

pub fn correction_refused() -> Problem {
    Problem::new(
        "technical-correction-refused",
        "KSeF takes no technical correction of that invoice: it was accepted, or has been corrected already.",
        "Look the original up in KSeF. If it is there and wrong, issue an ordinary correcting invoice.",
    )
}

pub fn unconfirmed() -> Problem {
    Problem::new("outcome-unknown", "KSeF has not yet confirmed whether it has the invoice.", KEEPS_ASKING)
}

pub fn absent() -> Problem {
    Problem::new("never-arrived", "KSeF's closed session shows that the invoice never arrived.", SENDS_AGAIN)
}

pub fn session_failed() -> Problem {
    Problem::new("session-failed", "KSeF gave up the session without filing this invoice.", SENDS_AGAIN)
}

pub fn session_lost() -> Problem {
    Problem::new("session-lost", "KSeF does not show the session that the invoice was sent in.", LOOK_IT_UP)
}

pub fn session_hidden() -> Problem {
    Problem::new(
        "session-lost",
        "KSeF does not show this credential the session that the invoice was sent in, since another holder opened it.",
        "Grant the holder the right to view all sessions (Introspection), or put the old login back, and retry. \
         Or look the invoice up in KSeF's taxpayer application, and resolve it here.",
    )
}

// Verdicts

pub fn attachment_not_allowed() -> Problem {
    Problem::new(
        "attachment-not-allowed",
        "The seller is not registered to send invoices with attachments.",
        "Register for attachments in the e-Tax Office (e-Urząd Skarbowy) and retry, or issue the invoice without one.",
    )
}

pub fn file_rejected() -> Problem {
    Problem::new(
        "invoice-rejected",
        "KSeF rejected the file: its size or encoding is not allowed. The invoice is not filed.",
        "Mend what KSeF names and send it again. The number is still free.",
    )
}

pub fn content_rejected() -> Problem {
    Problem::new(
        "invoice-rejected",
        "KSeF rejected the invoice's content. The invoice is not filed.",
        "Mend what KSeF names and send it again. The number is still free.",
    )
}

pub fn processing_failed() -> Problem {
    Problem::new(
        "processing-failed",
        "KSeF could not process the invoice, through no fault in it.",
        SENDS_AGAIN,
    )
}

pub fn unknown_error() -> Problem {
    Problem::new(
        "processing-failed",
        "KSeF met an error of its own and does not say whether the invoice is filed.",
        "Nothing to do. Kwit sends it again; KSeF recognises a copy and files only one.",
    )
}

pub fn unknown_status() -> Problem {
    Problem::new("unknown-status", "KSeF reports a status that Kwit does not know.", KEEPS_ASKING)
}

pub fn number_clash(original: &str) -> Problem {
    Problem::number_clash(
        format!(
            "KSeF already holds a different invoice of this seller with the same number and type: {original}."
        ),
        "Look that invoice up in KSeF. If it is for the same sale, resolve this one; if not, issue this one under a new number.",
    )
}

pub fn duplicate_unchecked(original: &str) -> Problem {
    Problem::new(
        "duplicate-unchecked",
        format!(
            "KSeF already holds an invoice with this number, {original}. Kwit is checking whether it is this one."
        ),
        KEEPS_ASKING,
    )
}

pub fn duplicate_unverified(original: Option<&str>) -> Problem {
    let original = original.map(|number| format!(" ({number})")).unwrap_or_default();
    Problem::new(
        "duplicate-unverified",
        format!(
            "KSeF already holds an invoice with this number{original}, and will not show Kwit whether it is this one."
        ),
        "Grant the credential the right to read invoices (InvoiceRead) and retry; or compare the two in KSeF's taxpayer application and resolve this one.",
    )
}

// The inbox

/// Puts a refusal in the words of reading, where it speaks of issuing.
pub fn of_reading(mut halt: Halt) -> Halt {
    if let Halt::Credential { problem, .. } = &mut halt
        && problem.code == no_permission().code
    {
        problem.message =
            "The credential's holder is not allowed to read this taxpayer's invoices.".to_owned();
        problem.next_step =
            "In KSeF's taxpayer application, grant the holder the right to read invoices (InvoiceRead), then sync."
                .to_owned();
    }
    halt
}

pub fn role_not_allowed() -> Problem {
    Problem::new(
        "role-not-allowed",
        "KSeF exports no invoices in this role to this kind of login.",
        "Replace the credential with one that names the taxpayer by NIP, or leave the role out.",
    )
}

pub fn foreign_inbox() -> Problem {
    Problem::new(
        "role-not-allowed",
        "The credential logs in under another taxpayer's `context`, so it would fetch that taxpayer's invoices.",
        "Turn `sync` off here, and use it on that taxpayer's own credential.",
    )
}

pub fn too_many_exports() -> Problem {
    Problem::new(
        "too-many-exports",
        "KSeF is working on as many exports as it allows this taxpayer. Those that other software asked for count too.",
        "Nothing: Kwit asks again when some have ended.",
    )
}

pub fn export_lapsed() -> Problem {
    Problem::new(
        "export-lapsed",
        "KSeF's export failed or expired, so Kwit asks for a new one.",
        KEEPS_TRYING,
    )
}

pub fn package_damaged(what: &str) -> Problem {
    Problem::new("export-damaged", format!("KSeF's export could not be read: {what}."), KEEPS_TRYING)
}

pub fn invoices_missing(count: usize, first: Option<&str>) -> Problem {
    let which = first.map_or(count.to_string(), |number| format!("{count}, starting with {number}"));
    Problem::new(
        "invoices-missing",
        format!("Invoices in KSeF's export are missing or do not match their hashes: {which}."),
        "Kwit asks for them again. If it lasts, get them from KSeF's taxpayer application and tell KSeF's support.",
    )
}

pub fn crowded() -> Problem {
    Problem::new(
        "invoices-missing",
        "KSeF stored more invoices in one millisecond than an export holds, so some cannot be fetched.",
        "Get the invoices from the time that the inbox is complete until from KSeF's taxpayer application.",
    )
}
