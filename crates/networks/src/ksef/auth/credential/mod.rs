//! Reading a KSeF credential. Errors are shown to the user, and quote no secret.

use kwit_core::{
    Secret, TaxId,
    connector::{CredentialFacts, Material},
    spec::Field,
};
use serde_json::json;

use crate::{
    credential_values::CredentialValues,
    ksef::spec::{
        CERTIFICATE, INTERNAL_ID, NIP, NIP_VAT_UE, OFFLINE_CERTIFICATE, OFFLINE_PASSWORD,
        OFFLINE_PRIVATE_KEY, PASSWORD, PKCS12, PRIVATE_KEY, TOKEN,
    },
    signer::Signer,
};

/// The `kind` of a stored credential that logs in with a certificate.
pub const CERTIFICATE_KIND: &str = "certificate";

const LOGIN: [Field; 5] = [TOKEN, CERTIFICATE, PRIVATE_KEY, PKCS12, PASSWORD];
const OFFLINE: [Field; 3] = [OFFLINE_CERTIFICATE, OFFLINE_PRIVATE_KEY, OFFLINE_PASSWORD];
/// What is left of an RSA-2048 block beside the OAEP padding and the challenge's time.
const MAX_TOKEN_BYTES: usize = 176;

/// What logging in takes.
pub struct Credential {
    pub context: Context,
    pub login: Login,
}

/// Whom a login acts for.
pub struct Context {
    /// KSeF's word, such as `Nip`.
    pub kind: &'static str,
    pub value: String,
    seller: TaxId,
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
    let offline = offline(CredentialValues(material))?;
    let (kind, expires_at) = match login {
        Login::Token(_) => ("token", None),
        Login::Certificate(signer) => (CERTIFICATE_KIND, signer.expires_at),
    };
    let expires_at =
        expires_at.into_iter().chain(offline.as_ref().and_then(|signer| signer.expires_at)).min();
    Ok(CredentialFacts { seller: context.seller, kind, expires_at, signs_offline: offline.is_some() })
}

pub fn seller(material: &Material) -> Result<TaxId, String> {
    Context::read(CredentialValues(material)).map(|context| context.seller)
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

impl Context {
    fn read(values: CredentialValues<'_>) -> Result<Self, String> {
        match (values.text(&INTERNAL_ID), values.text(&NIP_VAT_UE)) {
            (Some(id), _) => Self::internal_id(&id),
            (_, Some(id)) => Self::nip_vat_ue(&id),
            _ => Self::nip(&values.required(&NIP)?),
        }
    }

    pub fn nip(text: &str) -> Result<Self, String> {
        Self::parse(text, "Nip", str::is_empty, "`nip` must be 10 digits")
    }

    pub fn internal_id(text: &str) -> Result<Self, String> {
        let expected = "`internal_id` must be a NIP, a hyphen and 5 digits";
        Self::parse(text, "InternalId", |rest| is_digits(rest, 5), expected)
    }

    pub fn nip_vat_ue(text: &str) -> Result<Self, String> {
        let expected = "`nip_vat_ue` must be a NIP, a hyphen and an EU VAT number with its country";
        Self::parse(text, "NipVatUe", is_eu_vat_number, expected)
    }

    /// Every kind of context begins with a NIP. `fits` checks what follows it.
    fn parse(text: &str, kind: &'static str, fits: fn(&str) -> bool, expected: &str) -> Result<Self, String> {
        let id = TaxId::new(text);
        let id = id.as_str().strip_prefix("PL").unwrap_or(id.as_str());
        let (nip, rest) = id.split_at_checked(10).unwrap_or((id, ""));
        if !fits(rest) || !is_digits(nip, 10) {
            return Err(expected.to_owned());
        }
        if !has_nip_checksum(nip) {
            return Err(format!("{nip} is not a valid NIP: its last digit does not fit the others"));
        }
        let value = if rest.is_empty() { nip.to_owned() } else { format!("{nip}-{rest}") };
        Ok(Self { kind, value, seller: TaxId::new(&format!("PL{nip}")) })
    }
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
                Ok(signer) => Ok(Some(signer)),
                Err(why) => Err(format!("offline certificate: {why}")),
            }
        }
        _ => Err("`offline_certificate` and `offline_private_key` go together".to_owned()),
    }
}

fn is_digits(text: &str, length: usize) -> bool {
    text.len() == length && text.bytes().all(|b| b.is_ascii_digit())
}

fn is_eu_vat_number(text: &str) -> bool {
    (4..=14).contains(&text.len())
        && text.bytes().take(2).all(|b| b.is_ascii_uppercase())
        && text.bytes().all(|b| b.is_ascii_alphanumeric() || b"+*".contains(&b))
}

fn has_nip_checksum(nip: &str) -> bool {
    let mut digits = nip.chars().filter_map(|c| c.to_digit(10));
    let sum: u32 =
        [6, 5, 7, 2, 3, 4, 5, 6, 7].iter().zip(&mut digits).map(|(weight, digit)| weight * digit).sum();
    digits.next() == Some(sum % 11)
}

#[cfg(test)]
mod tests;
