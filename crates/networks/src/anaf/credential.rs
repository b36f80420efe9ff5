//! A credential's fields: an OAuth application, and a way into one person's login.

use base64::{Engine, engine::general_purpose::URL_SAFE_NO_PAD};
use jiff::Timestamp;
use kwit_core::{
    Secret, Sha256, TaxId,
    connector::{CredentialFacts, Material},
};
use serde_json::{Map, Value, json};

const FIELDS: [&str; 7] =
    ["cif", "client_id", "client_secret", "code", "redirect_uri", "refresh_token", "access_token"];

pub struct Credential {
    cif: String,
    pub client_id: String,
    pub client_secret: Secret<String>,
    pub entry: Entry,
}

/// What the first tokens are got with. Using it spends it.
pub enum Entry {
    Code { code: Secret<String>, redirect_uri: String },
    Tokens { refresh: Secret<String>, access: Option<Secret<String>> },
}

impl Credential {
    pub fn read(material: &Material) -> Result<Self, String> {
        let fields = object(material)?;
        if let Some(name) = fields.keys().find(|name| !FIELDS.contains(&name.as_str())) {
            return Err(format!(
                "`{name}` is no field of an RO-EFACTURA credential. It has `{}`.",
                FIELDS.join("`, `")
            ));
        }
        let optional = |name: &str| match fields.get(name) {
            None | Some(Value::Null) => Ok(None),
            Some(Value::String(text)) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
            Some(Value::Number(number)) if name == "cif" => Ok(Some(number.to_string())),
            Some(_) => Err(format!("`{name}` must be a string.")),
        };
        let required = |name| optional(name)?.ok_or_else(|| format!("`{name}` is missing."));
        let cif =
            cif(&required("cif")?).ok_or("`cif` must be 2 to 13 digits, with or without RO in front.")?;
        let (client_id, client_secret) = (required("client_id")?, Secret::new(required("client_secret")?));
        let entry = match (optional("code")?, optional("refresh_token")?) {
            (Some(pasted), None) => Entry::Code { code: code(&pasted)?, redirect_uri: required("redirect_uri")? },
            (None, Some(refresh)) => {
                Entry::Tokens { refresh: Secret::new(refresh), access: optional("access_token")?.map(Secret::new) }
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
    let (own, mut fields) = (object(own)?, object(lender)?.clone());
    if let Some((name, _)) = own.iter().find(|(name, value)| *name != "cif" && !value.is_null()) {
        return Err(format!("A credential that `uses` another names only its own `cif`, and no `{name}`."));
    }
    fields.insert("cif".to_owned(), own.get("cif").cloned().unwrap_or_default());
    Ok(Secret::new(fields.into()))
}

pub fn for_sandbox(seller: &TaxId) -> Material {
    Secret::new(
        json!({"cif": seller, "client_id": "sandbox", "client_secret": "sandbox", "refresh_token": "sandbox"}),
    )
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

fn object(material: &Material) -> Result<&Map<String, Value>, String> {
    material.expose().as_object().ok_or_else(|| "A credential is a JSON object.".to_owned())
}

/// Takes the code alone, or the address that the browser ended on.
fn code(pasted: &str) -> Result<Secret<String>, String> {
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
            Credential::read(&Secret::new(fields)).err().unwrap(),
            "`client_secret` must be a string."
        );
    }
}
