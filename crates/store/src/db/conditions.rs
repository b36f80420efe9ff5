//! A `WHERE` clause that is put together from a list's filters.

use super::Value;

#[derive(Default)]
pub(crate) struct Conditions<'a> {
    terms: Vec<String>,
    pub params: Vec<Value<'a>>,
}

impl<'a> Conditions<'a> {
    /// `term` has one `?` for each value.
    pub fn add(&mut self, term: &str, values: impl IntoIterator<Item = Value<'a>>) {
        let mut values = values.into_iter();
        let numbered = term.split_inclusive('?').map(|part| {
            match part.ends_with('?').then(|| values.next()).flatten() {
                Some(value) => {
                    self.params.push(value);
                    format!("{part}{}", self.params.len())
                }
                None => part.to_owned(),
            }
        });
        let term = numbered.collect();
        self.terms.push(term);
    }

    pub fn sql(&self) -> String {
        if self.terms.is_empty() { "1 = 1".to_owned() } else { self.terms.join(" AND ") }
    }
}
