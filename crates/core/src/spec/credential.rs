//! What a channel's credential consists of.

use super::Field;
use crate::{TaxId, connector::Material};

/// A credential names its seller, and has either one login method or `uses`, with which it borrows
/// the login of another credential.
#[derive(Debug)]
pub struct CredentialSpec {
    /// The field that names the seller.
    pub seller: Field,
    /// Fields that name the seller in place of `seller`. Exactly one of them all must be given.
    pub seller_alternatives: &'static [Field],
    /// The seller that a credential names, read as leniently as a stored one is.
    pub read_seller: fn(&Material) -> Result<TaxId, String>,
    /// Whether `seller` begins with the country's code. It does on a channel for several countries.
    pub seller_has_country: bool,
    /// The console offers them in this order.
    pub methods: &'static [LoginMethod],
    /// Optional fields that go with any login method.
    pub options: &'static [Field],
    pub unsupported: Option<UnsupportedFields>,
    pub numbers: Numbers,
    /// The field by which `kwit credentials add` recognises this channel when none is named. If the
    /// fields of several channels are given, the channel that was registered last is chosen.
    pub recognised_by: &'static str,
    /// The kinds of stored credential that the console offers to borrow from.
    pub lender_kinds: &'static [&'static str],
    pub own_server: Option<OwnServer>,
    /// The names and values of a credential that the sandbox accepts, for the API's documentation.
    pub example: &'static [(&'static str, &'static str)],
}

/// One way to log in to a network.
#[derive(Debug)]
pub struct LoginMethod {
    /// Identifies the method in the console's form.
    pub id: &'static str,
    pub title: &'static str,
    /// A field that chooses between the methods, and the value that chooses this one.
    pub selector: Option<(Field, &'static str)>,
    pub fields: &'static [Field],
}

/// Fields of a related channel. They are ignored if they are blank, and otherwise refused.
#[derive(Debug)]
pub struct UnsupportedFields {
    pub fields: &'static [Field],
    /// A sentence that tells the user where they belong.
    pub reason: &'static str,
}

/// Which fields may be given as a whole number in JSON. All may be given as a string.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Numbers {
    Never,
    ForSeller,
    ForAnyField,
}

/// Describes credentials that each name their own server, such as a mail relay. When one of those
/// servers does not answer, the channel's other credentials may still work.
#[derive(Debug)]
pub struct OwnServer {
    /// The kinds of stored credential that do.
    pub kinds: &'static [&'static str],
    /// What the user should check when the server does not answer.
    pub advice: &'static str,
}

impl CredentialSpec {
    /// Every field once, in the order in which they are declared.
    pub fn fields(&self) -> Vec<&Field> {
        let logins = self.methods.iter().flat_map(LoginMethod::all_fields);
        let mut fields: Vec<&Field> = Vec::new();
        for field in self.seller_fields().chain(logins).chain(self.options) {
            if fields.iter().all(|earlier| earlier.name != field.name) {
                fields.push(field);
            }
        }
        fields
    }

    /// The fields that can name the seller.
    pub fn seller_fields(&self) -> impl Iterator<Item = &Field> {
        [&self.seller].into_iter().chain(self.seller_alternatives)
    }

    /// The value of the field `seller` for this tax id.
    pub fn seller_value<'a>(&self, seller: &'a TaxId) -> &'a str {
        if self.seller_has_country { seller.as_str() } else { seller.national() }
    }
}

impl LoginMethod {
    /// The selector, if there is one, and then the other fields.
    pub fn all_fields(&self) -> impl Iterator<Item = &Field> {
        self.selector.iter().map(|(field, _)| field).chain(self.fields)
    }

    /// The selector, if there is one, and then the other fields that the method needs.
    pub fn required_fields(&self) -> impl Iterator<Item = &Field> {
        self.selector.iter().map(|(field, _)| field).chain(self.fields.iter().filter(|field| field.required))
    }

    /// A field as a message names it: `api_key`, or for the selector, `access_point` = `phoss`.
    pub fn mention(&self, field: &Field) -> String {
        match self.selector {
            Some((selector, value)) if selector.name == field.name => {
                format!("`{}` = `{value}`", field.name)
            }
            _ => format!("`{}`", field.name),
        }
    }
}
