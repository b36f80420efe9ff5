//! What Kwit tells a person when the platform holds an invoice up.

use jiff::Timestamp;
use kwit_core::{InvoiceId, Problem, connector::Halt};

const NOTHING: &str = "Nothing: Kwit keeps asking, and sends nothing meanwhile.";
const REISSUE: &str = "Cancel it in your books, and issue a mended invoice under a new number.";

/// Blocks the account's invoices until a retest passes.
pub fn halt(problem: Problem) -> Halt {
    Halt::Credential { problem: Box::new(problem), retest: true }
}

pub fn platform_not_set() -> Problem {
    Problem::new(
        "platform-not-set",
        "No French platform is set. Each has its own addresses, so Kwit has no default.",
        "Set `fr_pa.token_url` and `fr_pa.url` to those of your approved platform, and restart Kwit.",
    )
}

pub fn unusable(flaw: String) -> Problem {
    Problem::new("credential-refused", flaw, "Replace the credential.")
}

pub fn login_refused(error: String) -> Problem {
    let problem = Problem::new(
        "credential-refused",
        "The platform refuses the client id and secret.",
        "Check them, `fr_pa.token_url` and any extra header that it wants with the platform, and replace the credential.",
    );
    Problem { network_code: Some(error), ..problem }
}

pub fn no_access() -> Problem {
    Problem::new(
        "no-permission",
        "The platform does not let this login use the seller's flows.",
        "Check the credential's `organization_id` and its rights at the platform, and replace the credential.",
    )
}

pub fn token_refused() -> Problem {
    Problem::new("token-refused", "The platform no longer took the token.", "Nothing: Kwit logs in again.")
}

pub fn read_refused() -> Problem {
    Problem::new(
        "network-fault",
        "The platform refused to answer a question about its flows.",
        "Kwit keeps trying. If it lasts, check `fr_pa.url` and ask the platform's support.",
    )
}

pub fn unreadable(what: &str) -> Halt {
    Halt::Unavailable(Box::new(Problem::new(
        "unreadable-document",
        format!("Kwit could not read {what}."),
        "Kwit keeps trying.",
    )))
}

pub fn whose_invoice(flow: &str) -> Problem {
    Problem::new(
        "receiver-unknown",
        format!(
            "The received invoice in the flow {flow} names no SIREN, so Kwit cannot tell whether it is this company's."
        ),
        "Look it up at the platform. If it is, add it with `kwit inbox add`, or give the credential its `organization_id` \
         and sync again with `since`.",
    )
}

pub fn crowded_instant(at: Timestamp) -> Problem {
    Problem::new(
        "not-listable",
        format!(
            "More received invoices share the instant {at} than the platform lists on a page, so some may be missing."
        ),
        "Compare that day's invoices with the platform's own pages, and add any that are missing with `kwit inbox add`.",
    )
}

pub fn rejected() -> Problem {
    Problem::new(
        "rejected-by-platform",
        "The platform refused the invoice.",
        "Mend what it names, and hand the invoice in again.",
    )
}

pub fn technical_error() -> Problem {
    Problem::new(
        "platform-error",
        "The platform could not process the file, and filed nothing.",
        "Nothing: Kwit sends it again after a wait.",
    )
}

pub fn rejected_later() -> Problem {
    Problem::new(
        "rejected-by-platform",
        "A platform rejected the invoice after it was acknowledged.",
        REISSUE,
    )
}

pub fn refused_by_buyer() -> Problem {
    Problem::new(Problem::REFUSED_BY_BUYER, "The buyer refused the invoice.", REISSUE)
}

pub fn not_found_yet() -> Problem {
    Problem::new(
        "outcome-unknown",
        "The upload had no clear answer, and the platform's search does not show it so far.",
        NOTHING,
    )
}

pub fn copy_refused() -> Problem {
    Problem::new(
        "outcome-unknown",
        "The platform refused this copy, but an earlier one may have arrived.",
        NOTHING,
    )
}

pub fn resending() -> Problem {
    Problem::new(
        "not-found",
        "The platform's search did not show the upload within `fr_pa.resend_after`.",
        "Nothing: Kwit sends the same bytes once more, and relies on the platform to detect a copy.",
    )
}

pub fn never_found(tracking_id: InvoiceId, refusal: Option<Problem>) -> Problem {
    let problem = Problem::new(
        "absence-unproven",
        "The upload had no clear answer. The platform's search does not show it, which is no proof that it did not arrive.",
        format!(
            "Look for the tracking id {tracking_id} at the platform, and resolve the invoice as filed or not filed. \
             A retry only searches again."
        ),
    );
    match refusal {
        Some(Problem { network_code, network_message, trace_id, .. }) => {
            Problem { network_code, network_message, trace_id, ..problem }
        }
        None => problem,
    }
}

pub fn seeking_first() -> Problem {
    Problem::new(
        "duplicate-unsettled",
        "The platform has this number already. Kwit is looking for the first copy.",
        NOTHING,
    )
}

pub fn number_clash(flow_id: &str) -> Problem {
    Problem::number_clash(
        format!("The platform has a different invoice under this number and year, in flow {flow_id}."),
        "Compare the two. If this one is a sale of its own, issue it under a new number.",
    )
}

pub fn duplicate_unverified() -> Problem {
    Problem::new(
        "duplicate-unverified",
        "A copy under this number was called a duplicate, and Kwit cannot tell whether the first one is this invoice.",
        "Do not issue it again yet. Ask the platform which copy stands, and resolve the invoice.",
    )
}
