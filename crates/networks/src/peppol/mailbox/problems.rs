//! What Kwit tells a person when a mailbox cannot be fetched from.

use std::fmt::Display;

use jiff::Timestamp;
use kwit_core::{Problem, connector::Halt};
use kwit_documents::received::MAX_BYTES;

use crate::peppol::problems::halt;

const ADD_BY_HAND: &str = "Look at that mail. If it has an invoice, add that with `kwit inbox add`.";

pub fn unreachable(cause: impl Display) -> Halt {
    Halt::Unavailable(Box::new(Problem::new(
        "mailbox-unreachable",
        format!("Kwit could not talk to the mailbox's server ({cause})."),
        "Kwit keeps trying. If it lasts, check the credential's `imap_host`, `imap_port` and `imap_tls`.",
    )))
}

pub fn insecure(cause: impl Display) -> Halt {
    halt(Problem::new(
        "mailbox-insecure",
        format!("TLS with the mailbox's server failed ({cause})."),
        "Check `imap_tls`, and that `imap_host` is the name in a certificate that this machine trusts. Name a private CA's file in SSL_CERT_FILE.",
    ))
}

pub fn login_refused(is_oauth: bool) -> Halt {
    let next_step = match is_oauth {
        true => "Let the OAuth client read the mailbox in `imap_user`, and turn IMAP on for that mailbox.",
        false => {
            "Check `imap_user` and `imap_password`, and replace the credential. Microsoft 365 takes only OAuth, by `imap_token_url`."
        }
    };
    halt(Problem::new("credential-refused", "The mailbox's server refuses the login.", next_step))
}

/// Puts a failure to get a token in the mailbox's words.
pub fn no_token(failure: Halt) -> Halt {
    match failure {
        Halt::Credential { problem, .. } => halt(Problem {
            network_code: problem.network_code,
            ..Problem::new(
                "credential-refused",
                "The server at `imap_token_url` gives no token to this client.",
                "Check that address, `imap_client_id`, `imap_scope`, and whether `imap_client_secret` is wrong or has expired.",
            )
        }),
        Halt::Unavailable(_) => unreachable("no token came from `imap_token_url`"),
        other => other,
    }
}

pub fn no_folder() -> Halt {
    halt(Problem::new(
        "no-such-folder",
        "The mailbox's server does not open the folder.",
        "Give `imap_folder` as the server spells it, such as INBOX/Invoices or INBOX.Invoices.",
    ))
}

pub fn too_large(at: Timestamp) -> Problem {
    let message =
        format!("The mail of {at:.0} is larger than {} MB, and was not fetched.", MAX_BYTES / 1_000_000);
    Problem::new("too-large", message, ADD_BY_HAND)
}

pub fn gone(at: Timestamp) -> Problem {
    Problem::new(
        "gone-from-network",
        format!("The mail of {at:.0} was moved or deleted before Kwit had fetched it."),
        ADD_BY_HAND,
    )
}

pub fn removed(count: usize, from: Timestamp, until: Timestamp) -> Problem {
    let mails = if count == 1 { "A mail".to_owned() } else { format!("{count} mails") };
    Problem::new(
        "mail-removed",
        format!("{mails} came between {from:.0} and {until:.0}, and left the folder before Kwit looked."),
        "Look in the trash and the other folders, add any invoice with `kwit inbox add`, and accept the gap. \
         If nobody touches this folder, its server skips numbers: set `imap_removed_mail` to `ignore`.",
    )
}
