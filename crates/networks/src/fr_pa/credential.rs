//! Reading a French platform's credential. Errors are shown to the user, and quote no secret.

use http::{HeaderName, HeaderValue};
use kwit_core::{Secret, TaxId, connector::Material, spec::Field};
use serde_json::json;

use super::spec::{CLIENT_ID, CLIENT_SECRET, HEADER_NAME, HEADER_VALUE, ORGANIZATION_ID, SIREN};
use crate::{credential_values::CredentialValues, oauth::OAuthClient};

const LOGIN: [Field; 4] = [CLIENT_ID, CLIENT_SECRET, HEADER_NAME, HEADER_VALUE];

/// How the headers begin that Kwit or HTTP itself sets.
const TAKEN_HEADERS: [&str; 8] = [
    "authorization",
    "connection",
    "content-",
    "host",
    "organization-id",
    "proxy-",
    "request-id",
    "transfer-",
];

pub struct Credential {
    pub seller: TaxId,
    pub client: OAuthClient,
    /// A key that the platform wants on every call, beside the token.
    pub header: Option<(HeaderName, HeaderValue)>,
    /// The company acted for, where one login serves several.
    pub organization_id: Option<String>,
}

impl Credential {
    pub fn read(material: &Material) -> Result<Self, String> {
        let values = CredentialValues(material);
        Ok(Self {
            seller: named_seller(material)?,
            client: OAuthClient {
                id: values.required(&CLIENT_ID)?,
                secret: Secret::new(values.required(&CLIENT_SECRET)?),
                scope: None,
            },
            header: header(values)?,
            organization_id: values.text(&ORGANIZATION_ID),
        })
    }
}

fn header(values: CredentialValues<'_>) -> Result<Option<(HeaderName, HeaderValue)>, String> {
    match (values.text(&HEADER_NAME), values.text(&HEADER_VALUE)) {
        (None, None) => Ok(None),
        (Some(name), Some(value)) => {
            let mut value =
                HeaderValue::try_from(value).map_err(|_| "`header_value` must be on one line.")?;
            value.set_sensitive(true);
            Ok(Some((header_name(&name)?, value)))
        }
        _ => Err("`header_name` and `header_value` go together.".to_owned()),
    }
}

pub fn header_name(text: &str) -> Result<HeaderName, String> {
    let name = HeaderName::try_from(text.trim_end_matches(':'))
        .map_err(|_| "`header_name` is the header's name alone, such as x-api-key.")?;
    match TAKEN_HEADERS.iter().any(|start| name.as_str().starts_with(start)) {
        true => Err("`header_name` names a header that Kwit sets itself.".to_owned()),
        false => Ok(name),
    }
}

pub fn named_seller(material: &Material) -> Result<TaxId, String> {
    seller(&CredentialValues(material).required(&SIREN)?)
}

/// The tax id of the company with this SIREN.
pub fn seller(text: &str) -> Result<TaxId, String> {
    let id = TaxId::new(text);
    let siren = id.as_str().trim_start_matches("FR");
    if siren.len() != 9 || !siren.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(
            "`siren` is nine digits: the first nine of a SIRET, or the last nine of a VAT number.".into()
        );
    }
    Ok(TaxId::new(&format!("FR{siren}")))
}

/// `own` with the lender's login. The lender's `organization_id` names its own company, so it is not lent.
pub fn borrow(own: &Material, lender: &Material) -> Result<Material, String> {
    let own = CredentialValues(own);
    if let Some(name) = own.first_given(&LOGIN) {
        return Err(format!("A credential with `uses` borrows `{name}`, so it cannot have its own."));
    }
    Ok(own.with_fields_from(CredentialValues(lender), &LOGIN))
}

pub fn for_sandbox(seller: &TaxId) -> Material {
    let siren = seller.national();
    Secret::new(json!({SIREN.name: siren, CLIENT_ID.name: siren, CLIENT_SECRET.name: "sandbox"}))
}

#[cfg(test)]
mod tests {
    use serde_json::Value;

    use super::*;

    fn read(siren: Value) -> Result<String, String> {
        let material = Secret::new(json!({"siren": siren, "client_id": "id", "client_secret": "hush\n"}));
        Credential::read(&material).map(|it| format!("{} {}", it.seller, it.client.secret.expose()))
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
