//! A credential's fields, as the user gives them. Errors are for the user and quote no secret.

use kwit_core::{Secret, TaxId, connector::Material};
use serde_json::{Map, Value};

const FIELDS: [&str; 4] = ["siren", "client_id", "client_secret", "organization_id"];
const LOGIN: [&str; 2] = ["client_id", "client_secret"];

pub struct Credential {
    pub seller: TaxId,
    pub client_id: String,
    pub client_secret: Secret<String>,
    /// The company acted for, where one login serves several.
    pub organization_id: Option<String>,
}

impl Credential {
    pub fn read(material: &Material) -> Result<Self, String> {
        let fields = fields(material)?;
        let required =
            |name| text(fields, name)?.ok_or_else(|| format!("An FR-PA credential needs `{name}`."));
        let seller = TaxId::new(&required("siren")?);
        let siren = seller.as_str().trim_start_matches("FR");
        if siren.len() != 9 || !siren.bytes().all(|byte| byte.is_ascii_digit()) {
            return Err(
                "`siren` is nine digits: the first nine of a SIRET, or the last nine of a VAT number.".into(),
            );
        }
        let organization_id = text(fields, "organization_id")?;
        if organization_id.as_ref().is_some_and(|id| !id.bytes().all(|byte| matches!(byte, b' '..=b'~'))) {
            return Err(
                "`organization_id` is sent as a header, so it must be plain ASCII on one line.".into()
            );
        }
        Ok(Self {
            seller: TaxId::new(&format!("FR{siren}")),
            client_id: required("client_id")?,
            client_secret: Secret::new(required("client_secret")?),
            organization_id,
        })
    }
}

/// The lender's login. Its `organization_id` names its own company, so that is not lent.
pub fn borrow(own: &Material, lender: &Material) -> Result<Material, String> {
    let mut borrowed = fields(own)?.clone();
    for name in LOGIN {
        if text(&borrowed, name)?.is_some() {
            return Err(format!("A credential with `uses` borrows `{name}`, so it cannot have its own."));
        }
        borrowed.insert(name.to_owned(), lender.expose()[name].clone());
    }
    Ok(Secret::new(borrowed.into()))
}

fn fields(material: &Material) -> Result<&Map<String, Value>, String> {
    let fields = material.expose().as_object().ok_or("A credential is a JSON object.")?;
    match fields.keys().find(|name| !FIELDS.contains(&name.as_str())) {
        Some(name) => {
            Err(format!("An FR-PA credential has no `{name:.40}`. Its fields are {}.", FIELDS.join(", ")))
        }
        None => Ok(fields),
    }
}

/// Without the white space that pasting brings.
fn text(fields: &Map<String, Value>, name: &str) -> Result<Option<String>, String> {
    match fields.get(name) {
        None | Some(Value::Null) => Ok(None),
        Some(Value::String(text)) => Ok(Some(text.trim().to_owned()).filter(|text| !text.is_empty())),
        Some(Value::Number(number)) if number.is_u64() => Ok(Some(number.to_string())),
        Some(_) => Err(format!("`{name}` must be text.")),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(siren: Value) -> Result<String, String> {
        let material = Secret::new(json!({"siren": siren, "client_id": "id", "client_secret": "hush\n"}));
        Credential::read(&material).map(|it| format!("{} {}", it.seller, it.client_secret.expose()))
    }

    #[test]
    fn a_siren_is_read_as_people_type_it() {
        for siren in [json!("999 999 998"), json!("FR999999998"), json!(999_999_998)] {
            assert_eq!(read(siren).unwrap(), "FR999999998 hush");
        }
        assert!(read(json!("99999999800012")).unwrap_err().contains("first nine of a SIRET"));
        assert!(read(Value::Null).unwrap_err().contains("needs `siren`"));
    }

    #[test]
    fn a_borrower_gets_the_login_and_not_the_company() {
        let lender =
            json!({"siren": "999999998", "client_id": "a", "client_secret": "b", "organization_id": "c"});
        let lender = Secret::new(lender);
        let borrowed = borrow(&Secret::new(json!({"siren": "888888880"})), &lender).unwrap();
        assert_eq!(*borrowed.expose(), json!({"siren": "888888880", "client_id": "a", "client_secret": "b"}));
        assert!(borrow(&lender, &lender).is_err());
    }
}
