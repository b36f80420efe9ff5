//! Reading a KSeF credential. Errors are shown to the user, and quote no secret.

mod context;

use jiff::{Timestamp, civil::Date};
use kwit_core::{
    Secret, TaxId,
    connector::{CredentialFacts, Material},
    spec::Field,
};
use serde_json::json;

pub use self::context::Context;
use crate::{
    credential_values::CredentialValues,
    ksef::spec::{
        CERTIFICATE, CONTEXT, NIP, OFFLINE_CERTIFICATE, OFFLINE_PASSWORD, OFFLINE_PRIVATE_KEY, PASSWORD,
        PKCS12, PRIVATE_KEY, TOKEN,
    },
    signer::{Signer, document_serials},
};

/// The `kind` of a stored credential that logs in with a certificate.
pub const CERTIFICATE_KIND: &str = "certificate";

pub const TOKEN_KIND: &str = "token";

const LOGIN: [Field; 5] = [TOKEN, CERTIFICATE, PRIVATE_KEY, PKCS12, PASSWORD];
const OFFLINE: [Field; 3] = [OFFLINE_CERTIFICATE, OFFLINE_PRIVATE_KEY, OFFLINE_PASSWORD];
/// What is left of an RSA-2048 block beside the OAEP padding and the challenge's time.
const MAX_TOKEN_BYTES: usize = 176;

/// What logging in takes.
pub struct Credential {
    pub context: Context,
    pub login: Login,
}

pub enum Login {
    Token(Secret<String>),
    Certificate(Box<Signer>),
}

impl Credential {
    pub fn read(material: &Material) -> Result<Self, String> {
        let values = CredentialValues(material);
        Ok(Self { context: Context::read(values)?, login: login(values)? })
    }
}

pub fn facts(material: &Material) -> Result<CredentialFacts, String> {
    let Credential { context, login } = Credential::read(material)?;
    let values = CredentialValues(material);
    let offline = offline(values)?;
    let (kind, expires_at) = match login {
        Login::Token(token) => (TOKEN_KIND, stated_expiry(&token)),
        Login::Certificate(signer) if is_of_offline_kind(&signer) => {
            return Err(
                "`certificate` is of the Offline kind, which signs QR codes and cannot log in; give it as \
                        `offline_certificate`, and the one of the Authentication kind here"
                    .to_owned(),
            );
        }
        Login::Certificate(signer) => (CERTIFICATE_KIND, signer.expires_at),
    };
    let expires_at =
        expires_at.into_iter().chain(offline.as_ref().and_then(|signer| signer.expires_at)).min();
    let context = values.text(&CONTEXT).map(|_| context.taxpayer);
    Ok(CredentialFacts {
        seller: seller(material)?,
        context,
        kind,
        expires_at,
        signs_offline: offline.is_some(),
    })
}

pub fn seller(material: &Material) -> Result<TaxId, String> {
    Context::of_seller(CredentialValues(material)).map(|context| context.taxpayer)
}

/// A newer token has its last day in its text, as `reference|context|exp-YYYYMMDD|secret`.
pub fn stated_expiry(token: &Secret<String>) -> Option<Timestamp> {
    let day: Date = token.expose().split('|').find_map(|part| part.strip_prefix("exp-")?.parse().ok())?;
    Some(day.tomorrow().ok()?.in_tz(crate::ksef::ZONE).ok()?.timestamp())
}

/// A qualified signature may have the same key usage and does log in, so the name must say it too.
fn is_of_offline_kind(signer: &Signer) -> bool {
    signer.is_for_documents
        && !signer.is_for_logins
        && signer.subject.common_name.to_lowercase().ends_with("(offline)")
}

/// KSeF's serial numbers have 16 hex digits. Those of qualified issuers are longer.
pub fn has_ksef_serial(serial_hex: &str) -> bool {
    serial_hex.len() == 16
}

/// A file with no certificate is refused later, together with its key.
pub fn check_offline_kind(pem: &str) -> Result<(), String> {
    let kinds = document_serials(pem);
    if kinds.is_empty() || kinds.iter().flatten().any(|serial| has_ksef_serial(serial)) {
        return Ok(());
    }
    Err("`offline_certificate` is not a KSeF certificate of the Offline kind, so its QR codes would never verify. A \
         qualified one does not do, nor does KSeF's Authentication kind: have the two files been swapped?"
        .to_owned())
}

/// The context and the certificate that sign QR code II, if the credential has one.
pub fn offline_signer(material: &Material) -> Option<(Context, Signer)> {
    let values = CredentialValues(material);
    Some((Context::read(values).ok()?, offline(values).ok()??))
}

/// `own` with the lender's certificate, and its offline certificate too unless `own` has one.
pub fn borrow(own: &Material, lender: &Material) -> Result<Material, String> {
    let (own, lender) = (CredentialValues(own), CredentialValues(lender));
    if let Some(name) = own.first_given(&LOGIN) {
        return Err(format!("a credential that uses another's certificate cannot have its own `{name}`"));
    }
    if lender.text(&TOKEN).is_some() {
        return Err("only a certificate can be shared: a KSeF token works for one taxpayer alone".to_owned());
    }
    let offline = if own.first_given(&OFFLINE).is_some() { &[][..] } else { &OFFLINE };
    Ok(own.with_fields_from(lender, &[&LOGIN, offline].concat()))
}

pub fn for_sandbox(seller: &TaxId) -> Material {
    Secret::new(json!({NIP.name: seller.national(), TOKEN.name: "sandbox"}))
}

/// The token without the byte-order mark and white space that a file may add.
pub fn token(text: &str) -> Result<Secret<String>, String> {
    let token = text.trim_start_matches('\u{feff}').trim();
    if token.len() > MAX_TOKEN_BYTES {
        return Err(format!("`token` is over {MAX_TOKEN_BYTES} bytes, so it is not a KSeF token"));
    }
    Ok(Secret::new(token.to_owned()))
}

fn login(values: CredentialValues<'_>) -> Result<Login, String> {
    let given = LOGIN.map(|field| values.untrimmed(&field));
    let signer = match given.each_ref().map(Option::as_deref) {
        [Some(text), None, None, None, None] => return token(text).map(Login::Token),
        [None, Some(certificate), key, None, password]
            if key.is_some() || certificate.contains("KEY-----") =>
        {
            Signer::from_pem(certificate, key.unwrap_or(certificate), password)?
        }
        [None, None, None, Some(pkcs12), password] => Signer::from_pkcs12(pkcs12, password.unwrap_or(""))?,
        _ => {
            return Err("give exactly one way to log in: `token`; `certificate` and `private_key` (and \
                        `password` if the key is encrypted); or `pkcs12` and `password`"
                .to_owned());
        }
    };
    Ok(Login::Certificate(Box::new(signer)))
}

fn offline(values: CredentialValues<'_>) -> Result<Option<Signer>, String> {
    match OFFLINE.map(|field| values.untrimmed(&field)) {
        [None, None, None] => Ok(None),
        [Some(certificate), Some(key), password] => {
            match Signer::from_pem(&certificate, &key, password.as_deref()) {
                Ok(signer) if signer.is_p384() => {
                    Err("an offline certificate's key is RSA or P-256".to_owned())
                }
                // Release 0.1 stored any kind, and that must not stand in the way of a new login.
                Ok(signer) if !(signer.is_for_documents && has_ksef_serial(&signer.serial_hex)) => Ok(None),
                Ok(signer) => Ok(Some(signer)),
                Err(why) => Err(format!("offline certificate: {why}")),
            }
        }
        _ => Err("`offline_certificate` and `offline_private_key` go together".to_owned()),
    }
}

#[cfg(test)]
mod tests;
