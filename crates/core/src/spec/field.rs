//! One field of a credential.

use serde_json::Value;

use crate::connector::Material;

/// Checks a field's value, which is trimmed and not empty. The error is shown to the user, so it
/// names the field and never quotes a secret.
pub type Check = fn(&str) -> Result<(), String>;

/// A field of a credential: a property in the API, an input in the console and a flag of
/// `kwit credentials add`.
#[derive(Debug, Clone, Copy)]
pub struct Field {
    /// The key in the API's JSON and in the stored credential.
    pub name: &'static str,
    /// The label of its input in the console.
    pub label: &'static str,
    /// Whole sentences that can be understood without the label.
    pub help: &'static str,
    pub kind: FieldKind,
    /// A secret is never shown again, not even in a form that was refused, and the command line
    /// reads it from a file.
    pub secret: bool,
    /// Whether the [`LoginMethod`](super::LoginMethod) that lists the field needs it.
    pub required: bool,
    pub check: Option<Check>,
    /// An environment variable that the command line reads if the field's flag is not given.
    pub variable: Option<Variable>,
    /// The field whose flag must be given together with this one's.
    pub flag_requires: Option<&'static str>,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum FieldKind {
    Text,
    /// A TCP port.
    Port,
    /// One of these words, in upper or lower case.
    Choice(&'static [&'static str]),
    /// The text of a PEM file.
    PemFile,
    /// The bytes of a file, in Base64.
    BinaryFile,
}

/// An environment variable that holds a secret.
#[derive(Debug, Clone, Copy)]
pub struct Variable {
    pub name: &'static str,
    pub read_if: ReadIf,
}

/// When a [`Variable`] is read. It may have been set for another credential, so it is used only if
/// the flags show that this one needs it.
#[derive(Debug, Clone, Copy)]
pub enum ReadIf {
    /// The flag of one of these fields is given.
    AnyFlag(&'static [&'static str]),
    /// The flag of `field` is given, with another value than `value`.
    FlagIsNot { field: &'static str, value: &'static str },
    /// There is no other way to log in: no `--uses`, no `--file`, and no flag of a login method.
    NoOtherLogin,
}

impl Field {
    pub const fn new(name: &'static str, kind: FieldKind, label: &'static str, help: &'static str) -> Self {
        Self {
            name,
            label,
            help,
            kind,
            secret: false,
            required: false,
            check: None,
            variable: None,
            flag_requires: None,
        }
    }

    pub const fn text(name: &'static str, label: &'static str, help: &'static str) -> Self {
        Self::new(name, FieldKind::Text, label, help)
    }

    pub const fn secret(self) -> Self {
        Self { secret: true, ..self }
    }

    pub const fn required(self) -> Self {
        Self { required: true, ..self }
    }

    pub const fn labelled(self, label: &'static str) -> Self {
        Self { label, ..self }
    }

    pub const fn checked_by(self, check: Check) -> Self {
        Self { check: Some(check), ..self }
    }

    pub const fn or_variable(self, name: &'static str, read_if: ReadIf) -> Self {
        Self { variable: Some(Variable { name, read_if }), ..self }
    }

    pub const fn flag_requires(self, field: &'static str) -> Self {
        Self { flag_requires: Some(field), ..self }
    }

    /// The value exactly as it was given. A JSON number is read as its digits.
    pub fn exact_value(&self, material: &Material) -> Option<String> {
        match material.expose().get(self.name)? {
            Value::String(text) => Some(text.clone()),
            Value::Number(number) => Some(number.to_string()),
            _ => None,
        }
    }

    /// The value without the white space that pasting adds. A blank field counts as absent, because
    /// that is how a form sends one.
    pub fn value(&self, material: &Material) -> Option<String> {
        self.exact_value(material).map(|text| text.trim().to_owned()).filter(|text| !text.is_empty())
    }
}
