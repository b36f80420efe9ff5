//! What Kwit tells a person when an access point holds an invoice up.

use kwit_core::Problem;

const ASKING: &str = "Nothing: Kwit keeps asking, and sends nothing meanwhile.";
const MEND: &str = "Mend what it names, and hand the invoice in again.";

pub fn phoss_not_set() -> Problem {
    Problem::new(
        "access-point-not-set",
        "Kwit does not know where your phoss AP is.",
        "Set `peppol.phoss_url`, and restart Kwit.",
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
