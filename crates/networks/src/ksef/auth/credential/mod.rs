//! A credential's fields, as the user gives them. Errors are for the user and quote no secret.

use kwit_core::{
    Secret, TaxId,
    connector::{CredentialFacts, Material},
};
use serde_json::{Map, Value};

use crate::signer::Signer;

const CONTEXTS: [&str; 3] = ["nip", "internal_id", "nip_vat_ue"];
const LOGIN: [&str; 5] = ["token", "certificate", "private_key", "pkcs12", "password"];
const OFFLINE: [&str; 3] = ["offline_certificate", "offline_private_key", "offline_password"];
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
        let fields = Fields::of(material)?;
        Ok(Self { context: fields.context()?, login: fields.login()? })
    }
}

pub fn facts(material: &Material) -> Result<CredentialFacts, String> {
    let Credential { context, login } = Credential::read(material)?;
    let offline = Fields::of(material)?.offline()?;
    let (kind, expires_at) = match login {
        Login::Token(_) => ("token", None),
        Login::Certificate(signer) => ("certificate", signer.expires_at),
    };
    let expires_at =
        expires_at.into_iter().chain(offline.as_ref().and_then(|signer| signer.expires_at)).min();
    Ok(CredentialFacts { seller: context.seller, kind, expires_at, signs_offline: offline.is_some() })
}

/// The context and the certificate that sign QR code II, if the credential has one.
pub fn offline_signer(material: &Material) -> Option<(Context, Signer)> {
    let fields = Fields::of(material).ok()?;
    Some((fields.context().ok()?, fields.offline().ok()??))
}

/// `own` with the lender's certificate, and its offline certificate too unless `own` has one.
pub fn borrow(own: &Material, lender: &Material) -> Result<Material, String> {
    let (own, lender) = (Fields::of(own)?, Fields::of(lender)?);
    if let Some(name) = LOGIN.iter().find(|name| own.get(name).is_some()) {
        return Err(format!("a credential that uses another's certificate cannot have its own `{name}`"));
    }
    if lender.get("token").is_some() {
        return Err("only a certificate can be shared: a KSeF token works for one taxpayer alone".to_owned());
    }
    let offline = if OFFLINE.iter().any(|name| own.get(name).is_some()) { &[][..] } else { &OFFLINE };
    let mut merged = own.0.clone();
    for &name in LOGIN.iter().chain(offline) {
        merged.extend(lender.get(name).map(|value| (name.to_owned(), value.into())));
    }
    Ok(Secret::new(merged.into()))
}

struct Fields<'a>(&'a Map<String, Value>);

impl<'a> Fields<'a> {
    fn of(material: &'a Material) -> Result<Self, String> {
        let fields = material.expose().as_object().ok_or("a credential is a JSON object")?;
        let known = [&CONTEXTS[..], &LOGIN, &OFFLINE].concat();
        for (name, value) in fields {
            if !known.contains(&name.as_str()) {
                let name: String = name.chars().take(30).collect();
                return Err(format!("unknown field `{name}`; a KSeF credential has: {}", known.join(", ")));
            }
            if !value.is_string() && !value.is_null() {
                return Err(format!("`{name}` must be a string"));
            }
        }
        Ok(Self(fields))
    }

    /// A blank field, as a form sends it, is an absent one.
    fn get(&self, name: &str) -> Option<&'a str> {
        self.0.get(name)?.as_str().filter(|text| !text.trim().is_empty())
    }

    fn context(&self) -> Result<Context, String> {
        let mut given = CONTEXTS.into_iter().filter_map(|name| Some((name, TaxId::new(self.get(name)?))));
        let (Some((name, id)), None) = (given.next(), given.next()) else {
            return Err(
                "name the taxpayer with exactly one of `nip`, `internal_id` and `nip_vat_ue`".to_owned()
            );
        };
        let id = id.as_str().strip_prefix("PL").unwrap_or(id.as_str());
        let (nip, rest) = id.split_at_checked(10).unwrap_or((id, ""));
        let (kind, fits, shape) = match name {
            "nip" => ("Nip", rest.is_empty(), "10 digits"),
            "internal_id" => ("InternalId", is_digits(rest, 5), "a NIP, a hyphen and 5 digits"),
            _ => {
                ("NipVatUe", is_eu_vat_number(rest), "a NIP, a hyphen and an EU VAT number with its country")
            }
        };
        if !fits || !is_digits(nip, 10) {
            return Err(format!("`{name}` must be {shape}"));
        }
        if !has_nip_checksum(nip) {
            return Err(format!("{nip} is not a valid NIP: its last digit does not fit the others"));
        }
        let value = if rest.is_empty() { nip.to_owned() } else { format!("{nip}-{rest}") };
        Ok(Context { kind, value, seller: TaxId::new(&format!("PL{nip}")) })
    }

    fn login(&self) -> Result<Login, String> {
        let signer = match LOGIN.map(|name| self.get(name)) {
            [Some(token), None, None, None, None] => {
                let token = token.trim_start_matches('\u{feff}').trim();
                if token.len() > MAX_TOKEN_BYTES {
                    return Err(format!(
                        "`token` is over {MAX_TOKEN_BYTES} bytes, so it is not a KSeF token"
                    ));
                }
                return Ok(Login::Token(Secret::new(token.to_owned())));
            }
            [None, Some(certificate), key, None, password]
                if key.is_some() || certificate.contains("KEY-----") =>
            {
                Signer::from_pem(certificate, key.unwrap_or(certificate), password)?
            }
            [None, None, None, Some(pkcs12), password] => {
                Signer::from_pkcs12(pkcs12, password.unwrap_or(""))?
            }
            _ => {
                return Err("give exactly one way to log in: `token`; `certificate` and `private_key` (and \
                            `password` if the key is encrypted); or `pkcs12` and `password`"
                    .to_owned());
            }
        };
        Ok(Login::Certificate(Box::new(signer)))
    }

    fn offline(&self) -> Result<Option<Signer>, String> {
        match OFFLINE.map(|name| self.get(name)) {
            [None, None, None] => Ok(None),
            [Some(certificate), Some(key), password] => match Signer::from_pem(certificate, key, password) {
                Ok(signer) if signer.is_p384() => {
                    Err("an offline certificate's key is RSA or P-256".to_owned())
                }
                Ok(signer) => Ok(Some(signer)),
                Err(why) => Err(format!("offline certificate: {why}")),
            },
            _ => Err("`offline_certificate` and `offline_private_key` go together".to_owned()),
        }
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
