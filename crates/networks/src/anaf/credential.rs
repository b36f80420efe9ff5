//! Reading an ANAF credential: an OAuth application, and the code or tokens of one person's login.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::Timestamp;
use kwit_core::{
    Secret, Sha256, TaxId,
    connector::{CredentialFacts, Material},
    spec::Field,
};
use serde_json::{Value, json};

use super::spec::{ACCESS_TOKEN, CIF, CLIENT_ID, CLIENT_SECRET, CODE, REDIRECT_URI, REFRESH_TOKEN};
use crate::credential_values::CredentialValues;

const LOGIN: [Field; 6] = [CLIENT_ID, CLIENT_SECRET, CODE, REDIRECT_URI, REFRESH_TOKEN, ACCESS_TOKEN];

pub struct Credential {
    cif: String,
    pub client_id: String,
    pub client_secret: Secret<String>,
    pub entry: Entry,
}

/// What Kwit exchanges for its first tokens. It works only once.
pub enum Entry {
    Code { code: Secret<String>, redirect_uri: String },
    Tokens { refresh: Secret<String>, access: Option<Secret<String>> },
}

impl Credential {
    pub fn read(material: &Material) -> Result<Self, String> {
        let values = CredentialValues(material);
        let cif = seller_cif(&values.required(&CIF)?)?;
        let (client_id, client_secret) =
            (values.required(&CLIENT_ID)?, Secret::new(values.required(&CLIENT_SECRET)?));
        let entry = match (values.text(&CODE), values.text(&REFRESH_TOKEN)) {
            (Some(pasted), None) => Entry::Code { code: code(&pasted)?, redirect_uri: values.required(&REDIRECT_URI)? },
            (None, Some(refresh)) => {
                Entry::Tokens { refresh: Secret::new(refresh), access: values.text(&ACCESS_TOKEN).map(Secret::new) }
            }
            _ => return Err("Give either `code` and `redirect_uri`, or `refresh_token`. `kwit credentials login` gets a code.".to_owned()),
        };
        Ok(Self { cif, client_id, client_secret, entry })
    }

    pub fn facts(&self) -> CredentialFacts {
        let expires_at = match &self.entry {
            Entry::Code { .. } => None,
            Entry::Tokens { refresh, .. } => expiry(refresh),
        };
        CredentialFacts {
            seller: TaxId::new(&format!("RO{}", self.cif)),
            context: None,
            kind: "oauth",
            expires_at,
            signs_offline: false,
        }
    }

    /// The CIF is left out, so one token that is uploaded for two sellers is still renewed once.
    pub fn keychain_name(&self) -> Sha256 {
        let (Entry::Code { code: secret, .. } | Entry::Tokens { refresh: secret, .. }) = &self.entry;
        Sha256::of(json!(["anaf", self.client_id, self.client_secret, secret]).to_string().as_bytes())
    }
}

pub fn borrow(own: &Material, lender: &Material) -> Result<Material, String> {
    let own = CredentialValues(own);
    if let Some(name) = own.first_given(&LOGIN) {
        return Err(format!("A credential that `uses` another names only its own `cif`, and no `{name}`."));
    }
    Ok(own.with_fields_from(CredentialValues(lender), &LOGIN))
}

pub fn for_sandbox(seller: &TaxId) -> Material {
    Secret::new(json!({
        CIF.name: seller, CLIENT_ID.name: "sandbox", CLIENT_SECRET.name: "sandbox", REFRESH_TOKEN.name: "sandbox",
    }))
}

pub fn seller(material: &Material) -> Result<TaxId, String> {
    Ok(TaxId::new(&format!("RO{}", seller_cif(&CredentialValues(material).required(&CIF)?)?)))
}

/// The digits of the credential's `cif`.
pub fn seller_cif(text: &str) -> Result<String, String> {
    cif(text).ok_or_else(|| "`cif` must be 2 to 13 digits, with or without RO in front.".to_owned())
}

/// The digits of a Romanian tax id.
pub fn cif(text: &str) -> Option<String> {
    let id = TaxId::new(text);
    let digits = id.as_str().strip_prefix("RO").unwrap_or(id.as_str());
    ((2..=13).contains(&digits.len()) && digits.bytes().all(|byte| byte.is_ascii_digit()))
        .then(|| digits.to_owned())
}

/// A JWT's `exp`. The signature is ANAF's to check.
pub fn expiry(token: &Secret<String>) -> Option<Timestamp> {
    let claims = URL_SAFE_NO_PAD.decode(token.expose().split('.').nth(1)?.trim_end_matches('=')).ok()?;
    Timestamp::from_second(serde_json::from_slice::<Value>(&claims).ok()?.get("exp")?.as_i64()?).ok()
}

/// Takes the code alone, or the address that the browser ended on.
pub fn code(pasted: &str) -> Result<Secret<String>, String> {
    let pasted = pasted.trim_matches(['"', '\'', '<', '>']);
    let query = match pasted.split_once('?') {
        Some((_, query)) => query,
        None if pasted.starts_with("code=") || pasted.contains("://") => pasted,
        None => return Ok(Secret::new(pasted.to_owned())),
    };
    let query = query.split('#').next().unwrap_or_default();
    let value =
        |name| form_urlencoded::parse(query.as_bytes()).find(|(key, value)| key == name && !value.is_empty());
    match (value("code"), value("error")) {
        (Some((_, code)), _) => Ok(Secret::new(code.into_owned())),
        (None, Some((_, error))) => Err(format!(
            "ANAF did not let the login through ({}). The browser must present a certificate that is enrolled in SPV.",
            error.escape_debug()
        )),
        (None, None) => {
            Err("That address has no `code` in it. Paste the one that the browser ends on after the login."
                .to_owned())
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tests::CheckCredential;

    #[test]
    fn a_code_is_found_in_whatever_is_pasted() {
        let url = "https://localhost/back?state=&code=a%2Bb#_";
        for pasted in ["a+b", "code=a%2Bb", url, &format!("\"{url}\""), "localhost/back?code=a%2Bb"] {
            assert_eq!(code(pasted).unwrap().expose(), "a+b", "{pasted}");
        }
        assert!(code("https://localhost/back?error=access_denied").unwrap_err().contains("access_denied"));
        assert!(code("https://localhost/back").unwrap_err().contains("no `code`"));
    }

    #[test]
    fn a_keychain_follows_the_secrets_and_not_the_seller() {
        let name = |cif: Value, secret, token| {
            let fields =
                json!({"cif": cif, "client_id": "app", "client_secret": secret, "refresh_token": token});
            Credential::read(&Secret::new(fields)).unwrap().keychain_name()
        };
        assert_eq!(name("ro 123".into(), "s", "t"), name(456.into(), "s", " t\n"));
        assert_ne!(name(123.into(), "s", "t"), name(123.into(), "s", "u"));
        assert_ne!(name(123.into(), "s", "t"), name(123.into(), "x", "t"));
    }

    #[test]
    fn an_error_quotes_no_secret() {
        let fields = json!({"cif": "123", "client_id": "app", "client_secret": 987_654});
        assert_eq!(
            crate::anaf::spec::SPEC.check_credential(&Secret::new(fields), false).unwrap_err(),
            "`client_secret` must be a string."
        );
    }
}
