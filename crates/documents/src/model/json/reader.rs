//! The walk through a JSON text, which notes each fault and carries on.

use std::{
    borrow::Cow,
    fmt::{self, Display, Write},
};

use serde::{
    Deserialize, Deserializer,
    de::{MapAccess, Visitor},
};
use serde_json::value::RawValue;

use super::Field;
use crate::model::report::{JsonReport, quoted};

const HALF_CHARACTER: &str = "has a \\u escape that is only half of a character";

/// Where the walk is, and what it has found.
#[derive(Default)]
pub(crate) struct Reader {
    path: String,
    pub(crate) report: JsonReport,
}

impl Reader {
    /// Reports a fault of the current value. `fault` continues a sentence that starts with its name.
    pub(crate) fn fault(&mut self, rule: &str, fault: impl Display) {
        self.report.field_error(rule, &self.path, fault);
    }

    pub(crate) fn within<T>(&mut self, step: impl Display, read: impl FnOnce(&mut Self) -> T) -> T {
        let outer = self.path.len();
        let _ = write!(self.path, "/{step}");
        let value = read(self);
        self.path.truncate(outer);
        value
    }

    pub(crate) fn wrong_type<T>(&mut self, raw: &RawValue, expected: &str) -> Option<T> {
        let found = match raw.get().as_bytes().first() {
            Some(b'{') => "an object".to_owned(),
            Some(b'[') => "a list".to_owned(),
            _ => quoted(raw.get()),
        };
        self.fault("json-type", format_args!("must be {expected}, not {found}"));
        None
    }

    /// A string's content, or a number's digits exactly as they were written.
    pub(crate) fn scalar<'a>(&mut self, raw: &'a RawValue, expected: &str) -> Option<Cow<'a, str>> {
        match raw.get().as_bytes().first() {
            Some(b'-' | b'0'..=b'9') => Some(raw.get().into()),
            Some(b'"') => serde_json::from_str::<String>(raw.get())
                .map(Cow::Owned)
                .map_err(|_| self.fault("json-value", HALF_CHARACTER))
                .ok(),
            _ => self.wrong_type(raw, expected),
        }
    }

    /// Reads an object with `take`, and reports the members that it leaves.
    pub(crate) fn object<T>(
        &mut self,
        raw: &RawValue,
        take: impl FnOnce(&mut Members<'_>, &mut Self) -> Option<T>,
    ) -> Option<T> {
        let Some(entries) = entries(raw) else {
            if raw.get().starts_with('{') {
                self.fault("json-value", HALF_CHARACTER);
                return None;
            }
            return self.wrong_type(raw, "an object in curly braces");
        };
        let mut members = Members { entries, known: Vec::new() };
        let value = take(&mut members, self);
        for (name, _) in &members.entries {
            if self.report.is_full() {
                break;
            }
            let message = format!("{} is not a known field; {}", quoted(name), hint(name, &members.known));
            self.report.error("json-unknown-field", &format!("{}/{}", self.path, step(name)), message);
        }
        value
    }
}

/// The members of an object that no field has claimed yet.
pub(crate) struct Members<'a> {
    entries: Vec<(String, &'a RawValue)>,
    known: Vec<&'static str>,
}

impl Members<'_> {
    pub(crate) fn take<T: Field>(&mut self, name: &'static str, reader: &mut Reader) -> Option<T> {
        self.known.push(name);
        let mut found = self.entries.extract_if(.., |(key, _)| key == name);
        let first = found.next();
        let repeats = found.count();
        reader.within(name, |reader| {
            if repeats > 0 {
                reader.fault("json-repeated-field", "is given more than once; keep one");
                return None;
            }
            match first {
                Some((_, raw)) if !is_blank(raw) => T::read(raw, reader),
                _ => T::when_absent().or_else(|| {
                    reader.fault("json-required", if first.is_some() { "is empty" } else { "is missing" });
                    None
                }),
            }
        })
    }

    /// Whether `name` has a value or, with `inner`, has a member of that name that does.
    pub(crate) fn has(&self, name: &str, inner: Option<&str>) -> bool {
        let is_given = |members: &[(String, &RawValue)], name| {
            members.iter().any(|(key, raw)| key == name && !is_blank(raw))
        };
        let Some(inner) = inner else { return is_given(&self.entries, name) };
        let objects = self.entries.iter().filter(|(key, _)| key == name);
        objects.filter_map(|(_, raw)| entries(raw)).any(|members| is_given(&members, inner))
    }

    /// Claims every member, for an object whose names are the caller's own.
    pub(crate) fn take_all(
        &mut self,
        mut each: impl FnMut(String, &RawValue, &mut Reader),
        reader: &mut Reader,
    ) {
        for (name, raw) in self.entries.drain(..) {
            reader.within(step(&name), |reader| each(name, raw, reader));
        }
    }
}

/// Exports write null or an empty string for what they do not have.
fn is_blank(raw: &RawValue) -> bool {
    raw.get() == "null" || raw.get().trim_matches('"').trim().is_empty()
}

/// An object's members in their order, repeats included.
pub(super) fn entries(raw: &RawValue) -> Option<Vec<(String, &RawValue)>> {
    struct Entries<'a>(Vec<(String, &'a RawValue)>);

    impl<'de> Deserialize<'de> for Entries<'de> {
        fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
            deserializer.deserialize_map(Self(Vec::new()))
        }
    }

    impl<'de> Visitor<'de> for Entries<'de> {
        type Value = Self;

        fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
            f.write_str("an object")
        }

        fn visit_map<A: MapAccess<'de>>(mut self, mut map: A) -> Result<Self, A::Error> {
            while let Some(entry) = map.next_entry()? {
                self.0.push(entry);
            }
            Ok(self)
        }
    }

    serde_json::from_str::<Entries<'_>>(raw.get()).ok().map(|entries| entries.0)
}

/// A member's name as one step of a JSON Pointer. No known name comes near the length it is cut at.
pub(super) fn step(name: &str) -> String {
    name.chars().take(64).collect::<String>().replace('~', "~0").replace('/', "~1")
}

/// Names the fields that a mistyped or guessed name may stand for, or else all of them.
fn hint(name: &str, known: &[&str]) -> String {
    let letters = |name: &str| step(name).replace(['_', '-', ' '], "").to_lowercase();
    let wanted = letters(name);
    let matching = |fits: &dyn Fn(&str) -> bool| -> Vec<&str> {
        known.iter().copied().filter(|field| fits(&letters(field))).collect()
    };
    let mut near = matching(&|field| strsim::osa_distance(field, &wanted) <= wanted.len() / 5 + 1);
    if near.is_empty() && wanted.len() > 2 {
        near = matching(&|field| field.contains(&wanted) || wanted.contains(field));
    }
    if near.is_empty() {
        format!("the fields here are: {}", known.join(", "))
    } else {
        format!("did you mean `{}`?", near.join("` or `"))
    }
}
