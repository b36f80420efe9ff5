//! What KSeF says of a login, and getting certificates from it.

mod csr;
mod inspection;
mod order;

use std::time::Duration;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    Secret,
    connector::{
        Account, CertificatePurpose, Halt, LoginAdvice, LoginDetails, LoginRequest, Logins, Material,
    },
    spec::Field,
    waits::{before, between},
};
use serde_json::json;

pub use self::order::Order;
use super::{
    Ksef,
    api::Client,
    auth::{
        credential::{Login, TOKEN_KIND},
        start,
    },
    problems,
    spec::{CERTIFICATE, OFFLINE_CERTIFICATE, OFFLINE_PRIVATE_KEY, PRIVATE_KEY},
};
use crate::{credential_values::CredentialValues, signer::validity};

/// Stands before the PEM of a certificate that Kwit obtained, and so may renew unasked.
const OWN_MARK: &str = "Obtained by Kwit\n";
/// Time enough for a person to free one of the holder's six places, or to sign a login.
const RENEW_BEFORE: Duration = Duration::from_secs(90 * 86_400);

const FOR_CERTIFICATE: LoginAdvice = LoginAdvice {
    to_renew: "Let Kwit obtain its own certificates, which it then renews: `kwit credentials enroll`. Or upload new ones.",
    if_undated: None,
    to_send: "In KSeF's taxpayer application, grant its holder the right to issue invoices (InvoiceWrite).",
    to_read: "In KSeF's taxpayer application, grant its holder the right to read invoices (InvoiceRead).",
    to_see_all_sessions: "In KSeF's taxpayer application, grant its holder the right to view all sessions (Introspection).",
};

const FOR_TOKEN: LoginAdvice = LoginAdvice {
    to_renew: "Switch to a certificate that Kwit renews by itself: get a request with `kwit credentials login-request`, \
               sign it, and hand it back with `kwit credentials enroll`. Or upload a new token.",
    if_undated: Some(
        "KSeF gives this token no end date, but it may stop working. The regulation of 2025 set 2026-12-31 as the last \
         day for tokens, and a draft that Kwit cannot confirm moves that to 2027-11-30.",
    ),
    to_send: "Make a token with the right to issue invoices (InvoiceWrite), which its author must have too.",
    to_read: "Make a token with the right to read invoices (InvoiceRead), which its author must have too.",
    to_see_all_sessions: "Make a token with the right to view all sessions (Introspection).",
};

#[async_trait]
impl Logins for Ksef {
    async fn inspect(&self, account: Account<'_>) -> LoginDetails {
        let Ok(mut client) = self.client(account) else { return LoginDetails::default() };
        inspection::run(&mut client).await.unwrap_or_default()
    }

    async fn login_request(&self, account: Account<'_>, by_fingerprint: bool) -> Result<LoginRequest, Halt> {
        start::request_to_sign(&mut self.client(account)?, by_fingerprint).await
    }

    async fn log_in_with(&self, account: Account<'_>, signed_request: &str) -> Result<(), Halt> {
        start::with_signed(&mut self.client(account)?, signed_request).await
    }

    async fn enroll(&self, account: Account<'_>, purpose: CertificatePurpose) -> Result<Material, Halt> {
        let mut client = self.client(account)?;
        let obtained = async {
            choose_login(&mut client).await?;
            order::obtain(&mut client, purpose).await
        };
        let obtained = obtained.await;
        // The tokens stay even after a refusal, since a login that a person signed cannot be made again.
        client.save().await?;
        let ((certificate, key), [certificate_field, key_field]) = (obtained?, fields(purpose));
        Ok(Secret::new(
            json!({certificate_field.name: OWN_MARK.to_owned() + &certificate, key_field.name: key.expose()}),
        ))
    }

    fn renew_at(&self, material: &Material, purpose: CertificatePurpose) -> Option<Timestamp> {
        let [field, _] = fields(purpose);
        let (start, end) = validity(CredentialValues(material).text(&field)?.strip_prefix(OWN_MARK)?)?;
        Some(before(end, RENEW_BEFORE.min(between(start, end) / 3)))
    }

    fn advice(&self, kind: &str) -> &'static LoginAdvice {
        if kind == TOKEN_KIND { &FOR_TOKEN } else { &FOR_CERTIFICATE }
    }
}

fn fields(purpose: CertificatePurpose) -> [Field; 2] {
    match purpose {
        CertificatePurpose::Login => [CERTIFICATE, PRIVATE_KEY],
        CertificatePurpose::Offline => [OFFLINE_CERTIFICATE, OFFLINE_PRIVATE_KEY],
    }
}

async fn choose_login(client: &mut Client<'_>) -> Result<(), Halt> {
    // Once the credential has the signer's certificate, that does as well, and does not end after a week.
    let present = CredentialValues(client.account.credential).text(&CERTIFICATE).unwrap_or_default();
    if client.state.knows_holder && client.state.orders.iter().any(|it| it.has_yielded(&present)) {
        client.state.signed_request = None;
    }
    if client.state.signed_request.is_some() {
        return Ok(());
    }
    match start::credential(client).await.map(|it| it.login) {
        Ok(Login::Certificate(_)) => Ok(()),
        Ok(Login::Token(_)) | Err(Halt::Credential { .. }) => {
            Err(problems::credential_refused(problems::needs_certificate_login(), false))
        }
        Err(halt) => Err(halt),
    }
}
