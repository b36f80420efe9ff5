//! A network that says what a login may do, and issues certificates to its holder.

use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::{Account, Halt, Material};
use crate::Sha256;

/// What a login may do for its seller. Each is null while the network has not said.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, Deserialize, ToSchema)]
pub struct Rights {
    pub send: Option<bool>,
    pub read: Option<bool>,
    /// Whether it can ask about invoices that another holder has sent.
    pub see_all_sessions: Option<bool>,
}

/// What the network says about a login that works.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoginDetails {
    pub rights: Rights,
    /// The same for all logins of one person or company in one context.
    pub holder: Option<Sha256>,
    pub expires_at: Option<Timestamp>,
    /// It once had the right to send, and has it no longer.
    pub lost_send: bool,
}

impl LoginDetails {
    /// Whether it may be unable to ask about what `old` has sent.
    pub fn is_blind_to(&self, old: &Self) -> bool {
        self.rights.see_all_sessions != Some(true) && (self.holder.is_none() || self.holder != old.holder)
    }

    /// These, with `earlier` for what the network has left unsaid this time.
    #[must_use]
    pub fn or(self, earlier: &Self) -> Self {
        let rights = Rights {
            send: self.rights.send.or(earlier.rights.send),
            read: self.rights.read.or(earlier.rights.read),
            see_all_sessions: self.rights.see_all_sessions.or(earlier.rights.see_all_sessions),
        };
        Self {
            rights,
            lost_send: rights.send == Some(false) && (earlier.lost_send || earlier.rights.send == Some(true)),
            holder: self.holder.or(earlier.holder),
            expires_at: self.expires_at.or(earlier.expires_at),
        }
    }
}

words! {
    /// What a certificate is for.
    pub enum CertificatePurpose {
        Login = "login",
        /// Signing the QR codes of invoices that are issued offline.
        Offline = "offline",
    }
}

/// The document that a person signs elsewhere, to let Kwit log in once.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct LoginRequest {
    /// XML, to be signed as XAdES with the document inside the result.
    pub document: String,
    /// It must be signed and handed back by then.
    pub expires_at: Timestamp,
}

#[async_trait]
pub trait Logins: Send + Sync {
    /// Asks about the login that [`test_credential`](super::Connector::test_credential) has just made. What
    /// cannot be learnt is left unknown.
    async fn inspect(&self, account: Account<'_>) -> LoginDetails;

    /// With `by_fingerprint`, the signer is known to the network by its certificate's fingerprint.
    async fn login_request(&self, account: Account<'_>, by_fingerprint: bool) -> Result<LoginRequest, Halt>;

    /// Makes the signer's login the one that [`Logins::enroll`] uses. After an error the state is as it was.
    async fn log_in_with(&self, account: Account<'_>, signed_request: &str) -> Result<(), Halt>;

    /// Takes the request for one certificate as far as it goes now, and in the end gives the credential's new
    /// fields. It may be repeated at any point, and orders no second certificate, as long as the account's state
    /// is kept. [`Halt::Credential`] is a refusal.
    async fn enroll(&self, account: Account<'_>, purpose: CertificatePurpose) -> Result<Material, Halt>;

    /// When to renew the credential's certificate for `purpose`. `None` unless it came from [`Logins::enroll`].
    fn renew_at(&self, material: &Material, purpose: CertificatePurpose) -> Option<Timestamp>;

    /// What a person is told about a credential of this `kind`.
    fn advice(&self, kind: &str) -> &'static LoginAdvice;
}

/// Next steps, in whole sentences.
#[derive(Debug)]
pub struct LoginAdvice {
    /// When it expires.
    pub to_renew: &'static str,
    /// Why one with no date is not safe either, if it is not.
    pub if_undated: Option<&'static str>,
    pub to_send: &'static str,
    pub to_read: &'static str,
    pub to_see_all_sessions: &'static str,
}
