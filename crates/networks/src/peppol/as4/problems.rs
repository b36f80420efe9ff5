//! What an access point's answers mean, in words for a person.

use kwit_core::{Finding, Problem, connector::Outcome};

use super::{message::Message, signal::ErrorSignal};

fn ask(message: &Message) -> String {
    format!(
        "Ask the buyer, or its access point {}, whether the message {} arrived. Then resolve the invoice as filed or not filed.",
        message.to.name, message.id
    )
}

/// The outcome of an error on a message's first try. Only the codes that a receiver gives before
/// it takes a message in prove that nothing was delivered.
pub fn refused(ErrorSignal { code, words }: &ErrorSignal, message: &Message) -> Outcome {
    let problem = |slug, text, next_step| Problem::new(slug, text, next_step).quoting(code, words);
    let looks_again =
        "Nothing yet: Kwit looks the buyer up afresh and tries again. If it lasts, tell the buyer.";
    match code.strip_prefix("EBMS:").unwrap_or_default() {
        "0004" if words.contains("PEPPOL:NOT_SERVICED") => Outcome::Failed(problem(
            "not-serviced",
            "The access point that the directory names does not serve this buyer or document type.",
            looks_again,
        )),
        "0102" => Outcome::Failed(problem(
            "not-decrypted",
            "The buyer's access point could not decrypt the message. Its certificate may have changed.",
            looks_again,
        )),
        "0101" | "0103" => Outcome::Refused(problem(
            "certificate-refused",
            "The buyer's access point refuses the signature, or the certificate that made it.",
            "Check that your access point's certificate is current and not revoked. Then retry.",
        )),
        "0001" | "0003" | "0007" | "0009" | "0010" | "0011" | "0303" => Outcome::Refused(problem(
            "message-refused",
            "The buyer's access point refuses the AS4 message itself. It has not judged the invoice.",
            "Take its words to the buyer's Peppol provider. Then retry.",
        )),
        _ => Outcome::Unsettleable(problem(
            "access-point-error",
            "The buyer's access point gave an error that does not say whether it kept the invoice.",
            &ask(message),
        )),
    }
}

pub fn duplicate(ErrorSignal { code, words }: &ErrorSignal, message: &Message) -> Problem {
    let text = "The buyer's access point has seen this message before. It has probably delivered the invoice, but gave no receipt.";
    Problem::new("duplicate-unverified", text, ask(message)).quoting(code, words)
}

pub fn bad_receipt(flaw: &str, message: &Message) -> Problem {
    Problem::new("receipt-invalid", format!("A receipt came, but it proves nothing: {flaw}."), ask(message))
}

pub fn awaiting_receipt(cause: Problem) -> Problem {
    let next_step =
        "Nothing yet: Kwit repeats the same message once, while the access point must know it for a copy.";
    Problem { next_step: next_step.to_owned(), ..cause }
}

pub fn no_receipt(message: &Message) -> Problem {
    let tries = if message.is_repeated { "The message went twice, and no" } else { "No" };
    let text = format!(
        "{tries} receipt came, so the invoice may or may not have arrived. Another copy could now be delivered twice."
    );
    Problem::new("receipt-missing", text, ask(message))
}

pub fn sent_twice() -> Finding {
    Finding::warning(
        "sent-twice",
        "The first try brought no receipt, so the same message went a second time. The buyer's access point should drop the copy.",
    )
}

pub fn unavailable(name: &str, cause: &str) -> Problem {
    Problem::new(
        "access-point-unavailable",
        format!("The buyer's access point {name} is not answering. {cause}"),
        "Nothing: the invoice goes by itself once it answers.",
    )
}

pub fn own_certificate(flaw: &str) -> Problem {
    Problem::new(
        "certificate-refused",
        format!("Your access point's certificate cannot be used: {flaw}."),
        "Add the access-point certificate that OpenPeppol issued for this environment, or check `peppol.ap_ca`.",
    )
}

pub fn unsealable() -> Problem {
    Problem::new(
        "message-not-built",
        "No AS4 message can be made: the invoice is not XML, or the buyer's access point has no RSA key.",
        "Cancel the invoice and send it another way.",
    )
}
