//! Laying a change over a stored credential. What is left out or blank stays, `null` clears, and a new
//! way to log in replaces only the old login.

use serde_json::{Map, Value};

use super::{Borrowing, CredentialSpec, Field, LoginMethod};
use crate::{Secret, TaxId, connector::Material};

impl CredentialSpec {
    /// The fields of a credential for `seller` once `given` is laid over `stored`. One that `borrows`
    /// keeps none of its own login. The error is shown to the user.
    pub fn merge(
        &self,
        seller: &TaxId,
        stored: &Material,
        given: &Material,
        borrows: bool,
    ) -> Result<Material, String> {
        let merge = Merge { spec: self, stored, given, borrows };
        let method = merge.new_method();
        let mut merged = Map::new();
        for field in self.login_and_option_fields() {
            if field.is_in(given) {
                copy(field, given, &mut merged);
            } else if merge.keeps(field, method) {
                merge.check_destination(field)?;
                copy(field, stored, &mut merged);
            }
        }
        match merge.seller_field() {
            Some((field, source)) => copy(field, source, &mut merged),
            None => merged.extend([(self.seller.name.to_owned(), self.seller_value(seller).into())]),
        }
        Ok(Secret::new(merged.into()))
    }

    /// Whether `given` has any part of a login of its own, be it new or repeated.
    pub fn gives_login(&self, given: &Material) -> bool {
        self.login_and_option_fields().any(|field| field.borrowing == Borrowing::Lent && field.is_in(given))
    }

    /// The fields in which the two differ.
    pub fn differences(&self, one: &Material, other: &Material) -> Vec<&Field> {
        self.fields().into_iter().filter(|field| !field.is_same_in(one, other)).collect()
    }

    /// Whether the two differ only in options that a test login says nothing about.
    pub fn is_same_login(&self, one: &Material, other: &Material) -> bool {
        self.differences(one, other).into_iter().all(|field| self.is_plain_option(field.name))
    }

    /// Only the options that a test login says nothing about, with any `null` among them.
    pub fn plain_options(&self, material: &Material) -> Material {
        filtered(material, |name| self.is_plain_option(name))
    }

    pub fn without_plain_options(&self, material: &Material) -> Material {
        filtered(material, |name| !self.is_plain_option(name))
    }

    pub fn without_seller(&self, material: &Material) -> Material {
        filtered(material, |name| !self.names_seller(name))
    }

    fn is_plain_option(&self, name: &str) -> bool {
        self.options.iter().any(|option| option.name == name && !option.affects_login)
    }

    fn names_seller(&self, name: &str) -> bool {
        self.seller_fields().any(|field| field.name == name)
    }

    fn login_and_option_fields(&self) -> impl Iterator<Item = &Field> {
        self.fields().into_iter().filter(|field| !self.names_seller(field.name))
    }
}

struct Merge<'a> {
    spec: &'a CredentialSpec,
    stored: &'a Material,
    given: &'a Material,
    borrows: bool,
}

impl<'a> Merge<'a> {
    /// The field that names the seller from now on, and where its value is. The seller's plain id only
    /// says which credential is meant, so it does not push a branch's id out.
    fn seller_field(&self) -> Option<(&'a Field, &'a Material)> {
        let (spec, stored, given) = (self.spec, self.stored, self.given);
        let given_alternative = spec.seller_alternatives.iter().find(|field| field.is_in(given));
        let kept = spec.seller_fields().find(|field| field.is_in(stored) && !self.is_cleared(field));
        let given_seller = Some(&spec.seller).filter(|field| field.is_in(given));
        (given_alternative.map(|field| (field, given)))
            .or(kept.map(|field| (field, stored)))
            .or(given_seller.map(|field| (field, given)))
    }

    /// The method that the change leads to, if it changes any method's field.
    fn new_method(&self) -> Option<&'a LoginMethod> {
        let methods = self.spec.methods;
        if !methods.iter().flat_map(LoginMethod::all_fields).any(|field| self.changes(field)) {
            return None;
        }
        let is_selected = |method: &&LoginMethod| match method.selector {
            Some((field, own)) => self.value(&field).is_some_and(|it| it.eq_ignore_ascii_case(own)),
            None => {
                methods.iter().filter_map(|it| it.selector).all(|(field, _)| self.value(&field).is_none())
            }
        };
        methods.iter().filter(is_selected).max_by_key(|method| {
            (
                method.required_fields().all(|field| field.is_in(self.given)),
                method.all_fields().filter(|field| field.is_in(self.given)).count(),
                method.required_fields().all(|field| self.value(field).is_some()),
            )
        })
    }

    /// Whether a field that is not given keeps its stored value.
    fn keeps(&self, field: &Field, method: Option<&LoginMethod>) -> bool {
        let has_field = |method: &LoginMethod| method.all_fields().any(|it| it.name == field.name);
        let is_of_old_login = if self.borrows {
            field.borrowing == Borrowing::Lent
        } else {
            method.is_some_and(|new| !has_field(new) && self.spec.methods.iter().any(has_field))
        };
        field.is_in(self.stored)
            && !is_of_old_login
            && !self.is_removed(field)
            && !self.is_given_inside_another(field)
            && !self.named(field.stale_after).any(|other| self.changes(other))
    }

    /// Cleared itself, or together with what it is part of.
    fn is_removed(&self, field: &Field) -> bool {
        // A borrower has the whole from its lender.
        let is_lent = |whole: &Field| self.borrows && whole.borrowing == Borrowing::Lent;
        self.is_cleared(field)
            || self.named(field.part_of.as_slice()).any(|whole| !is_lent(whole) && self.is_removed(whole))
    }

    /// A stored secret goes only to the server that it was given for.
    fn check_destination(&self, secret: &Field) -> Result<(), String> {
        match self.named(secret.sent_to).find(|address| self.changes(address)) {
            None => Ok(()),
            Some(address) => Err(format!(
                "`{}` has changed, so give `{}` again. Kwit never sends a stored secret to another server.",
                address.name, secret.name
            )),
        }
    }

    fn changes(&self, field: &Field) -> bool {
        self.is_cleared(field)
            || self.is_given_inside_another(field)
            || (field.is_in(self.given) && !field.is_same_in(self.given, self.stored))
    }

    /// Whether a new PEM file holds this private key beside its certificate.
    fn is_given_inside_another(&self, key: &Field) -> bool {
        self.named(key.may_be_inside.as_slice()).any(|file| {
            !file.is_same_in(self.given, self.stored)
                && file.value(self.given).is_some_and(|text| text.contains("PRIVATE KEY-----"))
        })
    }

    fn is_cleared(&self, field: &Field) -> bool {
        field.is_in(self.stored) && self.given.expose().get(field.name).is_some_and(Value::is_null)
    }

    fn value(&self, field: &Field) -> Option<String> {
        field.value(self.given).or_else(|| field.value(self.stored).filter(|_| !self.is_cleared(field)))
    }

    fn named(&self, names: &[&str]) -> impl Iterator<Item = &'a Field> {
        self.spec.fields().into_iter().filter(move |field| names.contains(&field.name))
    }
}

fn copy(field: &Field, from: &Material, to: &mut Map<String, Value>) {
    to.extend(from.expose().get(field.name).map(|value| (field.name.to_owned(), value.clone())));
}

fn filtered(material: &Material, keep: impl Fn(&str) -> bool) -> Material {
    let mut fields = material.expose().as_object().cloned().unwrap_or_default();
    fields.retain(|name, _| keep(name));
    Secret::new(fields.into())
}
