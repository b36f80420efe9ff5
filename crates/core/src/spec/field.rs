//! One field of a credential.

use serde_json::Value;

use crate::connector::Material;

/// Checks a field's value, which is trimmed and not empty. The error is shown to the user, so it
/// names the field and never quotes a secret.
pub type Check = fn(&str) -> Result<(), String>;

/// Checks an id that a person has just typed, and gives it as invoices carry it.
pub type ReadId = fn(&str) -> Result<String, String>;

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
    /// For a field that names the seller. It is not applied to an id that is stored already.
    pub read_id: Option<ReadId>,
    /// Whether an option can make the network refuse the login, so that a new value must be tested.
    pub affects_login: bool,
    pub borrowing: Borrowing,
    /// Clearing that field clears this one too.
    pub part_of: Option<&'static str>,
    /// When one of these fields changes, the stored value of this one is dropped.
    pub stale_after: &'static [&'static str],
    /// The fields that say which server gets this secret. When one changes, the secret must be given again.
    pub sent_to: &'static [&'static str],
    /// The PEM file that may hold this private key beside its certificate.
    pub may_be_inside: Option<&'static str>,
    /// The page on which a person gets its value, and the fields whose values complete that page's query.
    pub obtained_at: Option<(&'static str, &'static [&'static str])>,
}

/// What becomes of a field in a credential that borrows another's login.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Borrowing {
    /// It comes from the lender, so giving it ends the borrowing.
    Lent,
    /// The borrower may have its own. It says whom the lent login acts for, so only the operator sets it.
    OperatorSets,
    /// The borrower may have its own, and its client may set it.
    ClientSets,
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
            read_id: None,
            affects_login: false,
            borrowing: Borrowing::Lent,
            part_of: None,
            stale_after: &[],
            sent_to: &[],
            may_be_inside: None,
            obtained_at: None,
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

    pub const fn id_read_by(self, read_id: ReadId) -> Self {
        Self { read_id: Some(read_id), borrowing: Borrowing::OperatorSets, ..self }
    }

    pub const fn affects_login(self) -> Self {
        Self { affects_login: true, ..self }
    }

    pub const fn when_borrowing(self, borrowing: Borrowing) -> Self {
        Self { borrowing, ..self }
    }

    pub const fn part_of(self, field: &'static str) -> Self {
        Self { part_of: Some(field), ..self }
    }

    pub const fn stale_after(self, stale_after: &'static [&'static str]) -> Self {
        Self { stale_after, ..self }
    }

    pub const fn sent_to(self, sent_to: &'static [&'static str]) -> Self {
        Self { sent_to, ..self }
    }

    pub const fn may_be_inside(self, field: &'static str) -> Self {
        Self { may_be_inside: Some(field), ..self }
    }

    pub const fn obtained_at(self, page: &'static str, query: &'static [&'static str]) -> Self {
        Self { obtained_at: Some((page, query)), ..self }
    }

    /// Whether its value may be shown again. A secret's may not, and a file's is too long.
    pub fn is_shown(&self) -> bool {
        !self.secret && !matches!(self.kind, FieldKind::PemFile | FieldKind::BinaryFile)
    }

    pub fn is_in(&self, material: &Material) -> bool {
        self.value(material).is_some()
    }

    /// Whether the two have the same value, or both have none.
    pub fn is_same_in(&self, one: &Material, other: &Material) -> bool {
        let compared = |material| match self.kind {
            // A password may begin or end with a space.
            FieldKind::Text if self.secret => self.value(material).and(self.exact_value(material)),
            FieldKind::Choice(_) => self.value(material).map(|word| word.to_ascii_lowercase()),
            _ => self.value(material),
        };
        compared(one) == compared(other)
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
