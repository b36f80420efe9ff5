//! What Kwit tells a person about logins, rights and certificates.

use kwit_core::{Problem, connector::Halt};

use super::{KEEPS_TRYING, credential_refused, quote, unavailable};
use crate::ksef::api::replies::Status;

// Credentials

pub fn unreadable(why: &str) -> Problem {
    Problem::new(
        "credential-unreadable",
        format!("The credential cannot be used: {why}."),
        "Upload it again.",
    )
}

pub fn login_refused() -> Problem {
    Problem::new(
        "credential-refused",
        "KSeF does not accept this credential.",
        "Check that it was issued for this taxpayer and this environment, and that a certificate is of the Authentication kind. Then upload it again.",
    )
}

pub fn deceased() -> Problem {
    Problem::new(
        "credential-refused",
        "KSeF has the credential's holder on record as deceased.",
        "Upload the credential of another authorised person, or the company's seal.",
    )
}

pub fn no_permission() -> Problem {
    Problem::new(
        "no-permission",
        "The credential's holder is not allowed to issue invoices for this seller.",
        "In KSeF's taxpayer application, grant the holder the right to issue invoices (InvoiceWrite), then retry. \
         To issue in another's name, as in self-billing, give the holder's own NIP as `context`.",
    )
}

pub fn not_for_this_context() -> Problem {
    Problem::new(
        "no-permission",
        "KSeF does not let the credential's context issue this invoice for this seller.",
        "A self-billed invoice, or one of a tax representative, VAT group or local government, goes in the issuer's \
         own `context`, which the seller must have authorised. Otherwise grant InvoiceWrite. Then retry.",
    )
}

fn security_block() -> Problem {
    Problem::new(
        "security-block",
        "KSeF has blocked this login as a suspected security incident.",
        "Contact KSeF's support. Kwit will not log in again until you test or replace the credential.",
    )
}

pub fn forbidden(reason: &str) -> Problem {
    match reason {
        "missing-permissions" => no_permission(),
        "security-service-blocked" => security_block(),
        "ip-not-allowed" => Problem::new(
            "address-not-allowed",
            "KSeF does not allow this credential to be used from this server's address.",
            "Allow the address in KSeF, or upload a credential without that restriction.",
        ),
        _ => login_refused(),
    }
}

pub fn login_failed(status: &Status) -> Halt {
    let refused = |message, next_step| Problem::new("credential-refused", message, next_step);
    let (problem, retest) = match status.code {
        415 => (no_permission(), true),
        // It is this login that is revoked. A revoked token is 450, and a certificate 460.
        425 => (
            refused(
                "Someone has revoked Kwit's login in KSeF.",
                "Kwit logs in again later. To keep it out, revoke the token or certificate.",
            ),
            true,
        ),
        450 => (
            refused(
                "KSeF does not accept the token: it has expired, is mistyped or revoked, or is for another taxpayer or environment.",
                "Upload a current token or, better, a KSeF certificate.",
            ),
            true,
        ),
        460 => (
            refused(
                "KSeF does not accept the certificate: it has expired, is revoked or suspended, or is not trusted.",
                "Upload a valid KSeF certificate of the Authentication kind, or a qualified seal.",
            ),
            true,
        ),
        470 => (deceased(), false),
        480 => (security_block(), false),
        _ => {
            let problem = Problem::new("login-failed", "KSeF could not finish the login.", KEEPS_TRYING);
            return unavailable(quote(problem, status));
        }
    };
    credential_refused(quote(problem, status), retest)
}

const SIGN_AGAIN: &str = "Get a new login request, sign it as XAdES, and hand it back within ten minutes.";

pub fn signed_request_refused(is_too_late: bool) -> Problem {
    let message = match is_too_late {
        true => "The signed login request is over ten minutes old, or has been used.",
        false => {
            "KSeF does not accept the signed login request. It must be unchanged, with the document and one XAdES signature in one file."
        }
    };
    Problem::new("credential-refused", message, SIGN_AGAIN)
}

pub fn not_signed() -> Problem {
    Problem::new(
        "credential-refused",
        "This is not a login request with a signature in it.",
        "Give the file that your signing program has made.",
    )
}

pub fn signed_for_another(named: &str, wanted: &str) -> Problem {
    let message =
        format!("The signed request logs in under {named:.40}, and this credential under {wanted}.");
    Problem::new(
        "credential-refused",
        message,
        "Name the same seller and `context` as for the request. It has not been used up.",
    )
}

pub fn signed_login_over() -> Problem {
    Problem::new("credential-refused", "The login that a person signed for has ended.", SIGN_AGAIN)
}

// Certificates

pub fn needs_certificate_login() -> Problem {
    Problem::new(
        "enrollment-refused",
        "KSeF issues certificates only to somebody who has logged in with a signature, a seal or a certificate.",
        "Get a login request with `kwit credentials login-request`, sign it, and hand it back with `kwit credentials enroll --signed`.",
    )
}

pub fn no_certificates_left() -> Problem {
    Problem::new(
        "certificate-limit",
        "The holder has as many KSeF certificates, or has asked for as many, as KSeF allows.",
        "Revoke one that is no longer used in KSeF's taxpayer application, or ask KSeF's support for more. Then enrol again.",
    )
}

pub fn enrollment_refused() -> Problem {
    Problem::new(
        "enrollment-refused",
        "KSeF refuses to issue the certificate.",
        "Its words say why. Enrol again once that is mended, or make one in KSeF's taxpayer application and upload it.",
    )
}

pub fn enrollment_faltered() -> Problem {
    Problem::new("enrollment-failed", "KSeF could not finish the request for a certificate.", KEEPS_TRYING)
}
