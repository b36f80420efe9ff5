//! Why a buyer cannot be found, in words for a person.

use kwit_core::Problem;

use super::ParticipantId;

const WHEN_MENDED: &str = "Tell the buyer, whose Peppol provider must mend it. Then retry.";
const PASSING: &str = "This says nothing about the buyer. A waiting invoice is tried again by itself.";

pub fn not_set_up() -> Problem {
    Problem::new(
        "peppol-not-set-up",
        "Kwit has no Peppol CA to check certificates against.",
        "Set `peppol.smp_ca` and `peppol.ap_ca` to the CA certificates that OpenPeppol publishes for this environment.",
    )
}

pub fn invalid_id(message: String) -> Problem {
    Problem::new(
        "invalid-participant",
        message,
        "Cancel the invoice, correct the buyer's electronic address (BT-49) and send it again.",
    )
}

pub fn not_registered(id: &ParticipantId) -> Problem {
    Problem::new(
        "buyer-not-registered",
        format!("The buyer {id} is not registered in Peppol. Nothing was sent."),
        "Check the buyer's electronic address (BT-49). Retry once the buyer is registered, or cancel the invoice and send it another way.",
    )
}

pub fn type_not_supported(id: &ParticipantId, document_type: &str, process: &str) -> Problem {
    Problem::new(
        "document-type-not-supported",
        format!(
            "The buyer {id} has no access point in service for {document_type} in the process {process}. Nothing was sent."
        ),
        "`kwit lookup` shows what it takes. Retry once it takes this, or cancel the invoice and send it in another format.",
    )
}

pub fn dns_failed(cause: &str) -> Problem {
    Problem::new("dns-failed", format!("Peppol's directory could not be asked: {cause}."), PASSING)
}

/// `cause` is the transport's.
pub fn smp_unavailable(cause: Option<Problem>) -> Problem {
    let detail = cause.as_ref().map_or("It asked Kwit to wait.", |it| &it.message);
    let problem =
        Problem::new("smp-unavailable", format!("The buyer's SMP is not answering. {detail}"), PASSING);
    Problem { network_code: cause.and_then(|it| it.network_code), ..problem }
}

pub fn smp_untrusted(flaw: &str) -> Problem {
    Problem::new(
        "smp-untrusted",
        format!("The answer of the buyer's SMP cannot be trusted: {flaw}."),
        format!("{WHEN_MENDED} If all buyers fail, check that `peppol.smp_ca` is this environment's."),
    )
}

pub fn access_point_untrusted(flaw: &str) -> Problem {
    Problem::new(
        "access-point-untrusted",
        format!("The certificate of the buyer's access point {flaw}."),
        format!("{WHEN_MENDED} If all buyers fail, check that `peppol.ap_ca` is this environment's."),
    )
}

pub fn revocation_unknown(name: &str, cause: &str) -> Problem {
    Problem::new(
        "revocation-unknown",
        format!(
            "Kwit cannot tell whether {name}, on the buyer's side, is revoked: {cause}. Nothing was sent."
        ),
        "A waiting invoice is tried again by itself. If it lasts, let this machine reach the list, or append \
         the CA's current one to `peppol.smp_ca` and `peppol.ap_ca` and restart Kwit.",
    )
}

pub fn address_refused(cause: &str) -> Problem {
    Problem::new(
        "address-refused",
        format!("The directory gave an address that Kwit does not call: {cause}."),
        WHEN_MENDED,
    )
}
