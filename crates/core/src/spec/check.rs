//! Checking an uploaded credential against its channel's description. Rules that relate one field to another
//! are left to the connector. An error is shown to the user, and quotes no secret.

use serde_json::Value;

use super::{ChannelSpec, Field, FieldKind, LoginMethod, Numbers};
use crate::connector::Material;

impl ChannelSpec {
    /// Refuses unknown fields and values of the wrong type, in a whole credential or a change to one.
    pub fn check_names(&self, material: &Material) -> Result<(), String> {
        let given = material.expose().as_object().ok_or("A credential is a JSON object.")?;
        given.iter().try_for_each(|(name, value)| self.check_type(self.field_named(name, material)?, value))
    }

    /// Refuses wrong values and missing fields. A value that `stored` has already is not checked again.
    /// A credential that `borrows` another's login needs no login method of its own.
    pub fn check_changed(&self, stored: &Material, material: &Material, borrows: bool) -> Result<(), String> {
        for field in self.credential.differences(stored, material) {
            field.value(material).map_or(Ok(()), |value| field.check_value(&value))?;
        }
        self.check_seller(material)?;
        if borrows { Ok(()) } else { self.check_login(material) }
    }

    fn field_named(&self, name: &str, material: &Material) -> Result<&Field, String> {
        let (channel, fields) = (self.channel, self.credential.fields());
        if let Some(field) = fields.iter().find(|field| field.name == name) {
            return Ok(field);
        }
        if let Some(unsupported) = &self.credential.unsupported
            && let Some(field) = unsupported.fields.iter().find(|field| field.name == name)
        {
            return match field.value(material) {
                Some(_) => Err(format!("{} {channel} takes no `{name}`.", unsupported.reason)),
                None => Ok(field),
            };
        }
        let known: Vec<_> = fields.iter().map(|field| field.name).collect();
        // The name is cut short in case a secret was pasted in its place.
        Err(format!(
            "There is an unknown field `{name:.30}`. A credential for {channel} has: {}.",
            known.join(", ")
        ))
    }

    fn check_type(&self, field: &Field, value: &Value) -> Result<(), String> {
        let takes_number = match self.credential.numbers {
            Numbers::Never => false,
            Numbers::ForSeller => field.name == self.credential.seller.name,
            Numbers::ForAnyField => true,
        };
        if value.is_null() || value.is_string() || (takes_number && value.is_u64()) {
            return Ok(());
        }
        let expected = if field.kind == FieldKind::Port { "a whole number" } else { "a string" };
        Err(format!("`{}` must be {expected}.", field.name))
    }

    /// Refuses a credential that does not name its seller exactly once.
    pub fn check_seller(&self, material: &Material) -> Result<(), String> {
        let spec = &self.credential;
        if spec.seller_fields().filter(|field| field.value(material).is_some()).count() == 1 {
            return Ok(());
        }
        if spec.seller_alternatives.is_empty() {
            let Field { name, help, .. } = spec.seller;
            return Err(format!("A credential for {} needs `{name}`. {help}", self.channel));
        }
        let names = spec.seller_fields().map(|field| format!("`{}`", field.name));
        Err(format!("Name the seller with exactly one of {}.", list(names, "and")))
    }

    /// If no method is complete, the error says what is missing from those that come closest.
    fn check_login(&self, material: &Material) -> Result<(), String> {
        let is_given = |field: &&Field| field.value(material).is_some();
        let progress = |method: &LoginMethod| method.required_fields().filter(is_given).count();
        let mut methods: Vec<_> =
            self.credential.methods.iter().filter(|it| is_possible(it, material)).collect();
        if methods.iter().any(|method| method.required_fields().all(|field| is_given(&field))) {
            return Ok(());
        }
        let best = methods.iter().map(|method| progress(method)).max().unwrap_or_default();
        methods.retain(|method| progress(method) == best);

        let (mut choices, mut help) = (Vec::new(), Vec::new());
        for method in methods {
            let missing: Vec<_> = method.required_fields().filter(|field| !is_given(field)).collect();
            choices.push(list(missing.iter().map(|field| method.mention(field)), "and"));
            for sentence in missing.iter().map(|field| format!("`{}`: {}", field.name, field.help)) {
                if !help.contains(&sentence) {
                    help.push(sentence);
                }
            }
        }
        let (channel, ways, help) = (self.channel, choices.join("; or "), help.join(" "));
        Err(match choices.len() {
            1 => format!("A credential for {channel} needs {ways}. {help}"),
            _ => format!("A credential for {channel} needs one way to log in: {ways}. {help}"),
        })
    }
}

/// False if the method's selector has been given the value of another method.
fn is_possible(method: &LoginMethod, material: &Material) -> bool {
    method
        .selector
        .is_none_or(|(field, own)| field.value(material).is_none_or(|it| it.eq_ignore_ascii_case(own)))
}

impl Field {
    /// `value` is trimmed and not empty.
    pub fn check_value(&self, value: &str) -> Result<(), String> {
        if let FieldKind::Choice(words) = self.kind
            && !words.iter().any(|word| word.eq_ignore_ascii_case(value))
        {
            return Err(format!(
                "`{}` must be {}.",
                self.name,
                list(words.iter().map(|it| format!("`{it}`")), "or")
            ));
        }
        self.check.map_or(Ok(()), |check| check(value))
    }
}

/// Joins words as in "a, b and c".
fn list(words: impl Iterator<Item = String>, conjunction: &str) -> String {
    let mut words: Vec<_> = words.collect();
    let last = words.pop().unwrap_or_default();
    if words.is_empty() { last } else { format!("{} {conjunction} {last}", words.join(", ")) }
}
