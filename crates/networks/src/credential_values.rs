//! How a connector reads the fields of a credential.

use kwit_core::{Secret, connector::Material, spec::Field};
use serde_json::{Map, Value};

/// The values in a credential. They are asked for by the fields of the channel's description, so a
/// connector spells no field's name.
///
/// Unknown fields and wrong types were refused when the credential was uploaded, and are not
/// looked for again. So a stored credential keeps working if those checks become stricter.
#[derive(Clone, Copy)]
pub struct CredentialValues<'a>(pub &'a Material);

#[cfg(test)]
thread_local! {
    /// The names of the fields that have been asked for on this thread.
    pub static FIELDS_READ: std::cell::RefCell<std::collections::BTreeSet<&'static str>> = Default::default();
}

impl CredentialValues<'_> {
    /// Exactly as it was given, even if it is blank.
    pub fn exact(self, field: &Field) -> Option<String> {
        #[cfg(test)]
        FIELDS_READ.with_borrow_mut(|names| names.insert(field.name));
        field.exact_value(self.0)
    }

    /// Exactly as it was given, or `None` if it is blank.
    pub fn untrimmed(self, field: &Field) -> Option<String> {
        self.exact(field).filter(|text| !text.trim().is_empty())
    }

    /// Without surrounding white space, or `None` if it is blank.
    pub fn text(self, field: &Field) -> Option<String> {
        self.untrimmed(field).map(|text| text.trim().to_owned())
    }

    pub fn required(self, field: &Field) -> Result<String, String> {
        self.text(field).ok_or_else(|| format!("The credential needs `{}`.", field.name))
    }

    /// The name of the first of `fields` that is not blank.
    pub fn first_given(self, fields: &[Field]) -> Option<&'static str> {
        fields.iter().find(|field| self.untrimmed(field).is_some()).map(|field| field.name)
    }

    /// A copy of this credential in which `fields` have the values that they have in `other`.
    pub fn with_fields_from(self, other: Self, fields: &[Field]) -> Material {
        let mut merged: Map<String, Value> = self.0.expose().as_object().cloned().unwrap_or_default();
        for field in fields {
            let value = other.exact(field).filter(|text| !text.is_empty());
            merged.extend(value.map(|text| (field.name.to_owned(), text.into())));
        }
        Secret::new(merged.into())
    }
}

/// Checks a value that is sent in an HTTP header.
pub fn check_header_value(name: &str, value: &str) -> Result<(), String> {
    if value.bytes().all(|byte| matches!(byte, b' '..=b'~')) {
        return Ok(());
    }
    Err(format!("`{name}` is sent as a header, so it must be plain ASCII on one line."))
}
