//! What Kwit tells a person when an access point holds an invoice up.

use jiff::Timestamp;
use kwit_core::{Finding, Problem};

use super::Stage;

const ASKING: &str = "Nothing: Kwit keeps asking, and sends nothing meanwhile.";
const MEND: &str = "Mend what it names, and hand the invoice in again.";

pub fn phoss_not_set() -> Problem {
    Problem::new(
        "access-point-not-set",
        "Kwit does not know where your phoss AP is.",
        "Set `peppol.phoss_url`, and restart Kwit.",
    )
}

pub fn wrong_stage(wanted: Stage) -> Problem {
    let (message, value) = match wanted {
        Stage::Production => {
            ("Your phoss AP is in Peppol's test network, which reaches no real buyer.", "prod")
        }
        Stage::Test => ("Your phoss AP is in Peppol's live network, and this is not `production`.", "test"),
    };
    let next_step = format!(
        "In phoss AP's own settings, make `peppol.stage` `{value}`, and let Kwit read its `/management/status`. Or name another in `peppol.phoss_url`."
    );
    Problem::new("wrong-stage", message, next_step)
}

pub fn sent_into_test() -> Problem {
    let Problem { code, message, next_step, .. } = wrong_stage(Stage::Production);
    let message = format!("{message} The invoice went there, so the buyer does not have it.");
    Problem::new(&code, message, format!("{next_step} Then retry."))
}

pub fn stage_unknown() -> Problem {
    Problem::new(
        "stage-unknown",
        "phoss AP has sent the invoice, but its answer was lost and its status page is hidden. So it may have gone into Peppol's test network, which reaches no real buyer.",
        "Look at `peppol.stage` in phoss AP's own settings. If it was `prod`, resolve the invoice as filed. Otherwise set it, and resolve the invoice as not filed.",
    )
}

pub fn sent_into_live() -> Finding {
    let Problem { code, message, .. } = wrong_stage(Stage::Test);
    Finding::warning(code, format!("{message} The real buyer has this invoice."))
}

pub fn repeated(tries: u32) -> Finding {
    Finding::warning(
        "sent-twice",
        format!(
            "phoss AP took {tries} tries, each as a new message. If only a receipt was lost, the buyer may have a copy too."
        ),
    )
}

pub fn lookup_failing() -> Problem {
    Problem::new(
        "buyer-lookup-failing",
        "The access point cannot find where the buyer takes this kind of document, and keeps looking without end.",
        "Check the buyer with `kwit lookup`. To send the invoice another way, first stop it at the access point.",
    )
}

pub fn still_trying() -> Problem {
    Problem::new(
        "access-point-retrying",
        "A try by the access point has failed, and it tries again by itself.",
        "Nothing yet. If it lasts, its words say what to take to the buyer.",
    )
}

pub fn whose_message(id: &str, address: &str) -> Problem {
    Problem::new(
        "receiver-unknown",
        format!(
            "The access point has the message {id} for {address}, and Kwit cannot tell whether that is this taxpayer."
        ),
        "If it is, give the credential that address as `participant_id`, and sync again with `since`.",
    )
}

pub fn no_message(id: &str) -> Problem {
    Problem::new(
        "gone-from-network",
        format!("The access point lists the message {id}, and does not hand over its document."),
        "Kwit keeps trying. If it lasts, get the file from the access point and add it with `kwit inbox add`.",
    )
}

pub fn not_forwarded(id: &str) -> Problem {
    Problem::new(
        "not-forwarded",
        format!("phoss AP has given up forwarding the message {id} to Kwit."),
        "Have it forwarded again or ask the supplier to send it again, and raise its `retry.forwarding.max-attempts`.",
    )
}

pub fn still_held(since: Timestamp) -> Problem {
    Problem::new(
        "not-forwarded",
        format!("phoss AP has held a message since {since:.0}, and has not got it through to Kwit."),
        "Check its `forwarding.http.endpoint`, and the key in its headers.",
    )
}

pub fn forwarded_after_backup(at: Timestamp) -> Problem {
    Problem::new(
        "restored-backup",
        format!("This store was restored from a backup, so it lacks what phoss AP forwarded after {at:.0}."),
        "Have those messages forwarded again, or add them with `kwit inbox add`.",
    )
}

pub fn key_refused() -> Problem {
    Problem::new(
        "credential-refused",
        "The access point refuses the key.",
        "Check that it is the key for this environment, and replace the credential.",
    )
}

pub fn not_registered() -> Problem {
    Problem::new(
        "buyer-not-registered",
        "The access point did not find the buyer's address on Peppol, and sent nothing.",
        "Check it with `kwit lookup`. Retry once the buyer is registered, or cancel the invoice.",
    )
}

pub fn refused() -> Problem {
    Problem::new(
        "refused-by-access-point",
        "The access point did not take the invoice, and sent nothing.",
        "Its words or its log say why. Retry once that is mended, or cancel the invoice.",
    )
}

pub fn sending_disabled() -> Problem {
    Problem::new(
        "refused-by-access-point",
        "Sending is switched off at the access point.",
        "Switch it on there and retry. If it is on, check that `peppol.phoss_url` leads to it.",
    )
}

pub fn too_large() -> Problem {
    Problem::new(
        "too-large",
        "The access point, or a proxy before it, takes no document of this size.",
        "Raise its limit and retry, or cancel the invoice and hand it in with smaller attachments.",
    )
}

pub fn invalid() -> Problem {
    Problem::new("rejected-by-access-point", "The access point found the invoice invalid.", MEND)
}

pub fn rejected_by_receiver() -> Problem {
    Problem::new("rejected-by-access-point", "The buyer's access point rejected the invoice.", MEND)
}

pub fn not_found_yet() -> Problem {
    Problem::new("outcome-unknown", "The access point does not show the invoice so far.", ASKING)
}

pub fn strange_status() -> Problem {
    Problem::new("outcome-unknown", "The access point gives a status that Kwit does not know.", ASKING)
}

pub fn never_found(clue: &str) -> Problem {
    Problem::new(
        "absence-unproven",
        "The access point does not show the invoice, which is no proof that it never had it.",
        format!(
            "Look for {clue} at the access point, and resolve the invoice as filed or not filed. \
             A retry only asks again."
        ),
    )
}

pub fn gave_up(id: &str) -> Problem {
    Problem::new(
        "delivery-unconfirmed",
        format!(
            "The access point gave up on message {id}. A try may have arrived and only its receipt been lost."
        ),
        "Read its words, ask the buyer if they leave doubt, and resolve the invoice as filed or not filed.",
    )
}
