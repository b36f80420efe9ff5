//! What Kwit tells a person when a relay holds a mail up.

use std::fmt::Display;

use kwit_core::{Environment, Problem};

use super::{AllowedRecipients, smtp::Reply};

const SMALLER: &str = "Raise the limit and retry. Otherwise cancel it, and hand the invoice in with smaller attachments or send it another way.";

pub fn unreachable(cause: impl Display) -> Problem {
    Problem::new(
        "relay-unreachable",
        format!("Kwit could not talk to the mail relay ({cause}). Nothing was sent."),
        "Kwit keeps trying. If it lasts, check `smtp_host`, `smtp_port` and `smtp_tls`.",
    )
}

pub fn no_tls() -> Problem {
    Problem::new(
        "relay-insecure",
        "The mail relay offers no STARTTLS, and Kwit sends neither password nor mail without TLS.",
        "Use the relay's port 587 or 465.",
    )
}

pub fn bad_tls(cause: impl Display) -> Problem {
    Problem::new(
        "relay-insecure",
        format!("TLS with the mail relay failed ({cause})."),
        "Check `smtp_tls`, and that `smtp_host` is the name in a certificate that this machine trusts. Name a private CA's file in SSL_CERT_FILE.",
    )
}

pub fn no_password_login() -> Problem {
    Problem::new(
        "credential-refused",
        "The mail relay offers no login by password (AUTH PLAIN or LOGIN).",
        "Log in by OAuth with `smtp_token_url`, or leave `smtp_user` and `smtp_password` out if it needs no login.",
    )
}

pub fn login_refused() -> Problem {
    Problem::new(
        "credential-refused",
        "The mail relay refuses the login.",
        "Check `smtp_user` and `smtp_password`. Microsoft 365 may take only OAuth, by `smtp_token_url`.",
    )
}

pub fn no_oauth_login() -> Problem {
    Problem::new(
        "credential-refused",
        "The mail relay offers no login by OAuth (AUTH XOAUTH2).",
        "Check `smtp_host`, or give `smtp_password` instead.",
    )
}

pub fn no_token(cause: &str) -> Problem {
    Problem::new(
        "relay-unreachable",
        format!("Kwit got no token for the mail relay, and sent nothing. {cause}"),
        "Kwit keeps trying. If it lasts, check `smtp_token_url`.",
    )
}

pub fn client_refused(word: String) -> Problem {
    let problem = Problem::new(
        "credential-refused",
        format!("The server at `smtp_token_url` gives no token to this client ({word})."),
        "Check that address, `smtp_client_id`, `smtp_scope`, and whether `smtp_client_secret` is wrong or has expired.",
    );
    Problem { network_code: Some(word), ..problem }
}

pub fn token_refused() -> Problem {
    Problem::new(
        "credential-refused",
        "The mail relay refuses the OAuth token.",
        "Let the client send as the mailbox in `smtp_user`, and turn SMTP AUTH on for that mailbox.",
    )
}

pub fn sender_refused() -> Problem {
    Problem::new(
        "credential-refused",
        "The mail relay takes no mail from the sender's address.",
        "Allow that sender at the relay, or give another address.",
    )
}

pub fn too_large(size: usize, most: usize, by: &str) -> Problem {
    Problem::new("too-large", format!("The mail has {size} bytes, and {by} allows {most}."), SMALLER)
}

pub fn refused(reply: &Reply) -> Problem {
    reply.behind(match reply.code {
        552 => Problem::new("too-large", "The mail relay refused the mail for its size.", SMALLER),
        _ => Problem::new(
            "refused-by-relay",
            "The mail relay refused the mail, and sent nothing.",
            "The relay's answer says why, and often it is a wrong address. Retry once that is mended, or cancel it.",
        ),
    })
}

pub fn deferred() -> Problem {
    Problem::new("relay-busy", "The mail relay does not take the mail now.", "Kwit tries again after a wait.")
}

pub fn forbidden(objection: &str) -> Problem {
    Problem::new("credential-refused", objection, "Give another `smtp_host`, or change that setting.")
}

/// It does not quote the address, which may be a buyer's data.
pub fn recipient_not_allowed(environment: Environment, whose: &str) -> Problem {
    let setting = AllowedRecipients::SETTING;
    Problem::new(
        "recipient-not-allowed",
        format!(
            "In the `{environment}` environment, mail goes only to those in `{setting}`, and {whose} is not among them. Nothing was sent."
        ),
        format!(
            "If that mailbox may get trial mail, add it or its domain to `{setting}`, restart Kwit and retry. Otherwise cancel it."
        ),
    )
}
