//! Describes the structure of an XML format, and checks a stream of events against it.
//!
//! Nothing here knows a particular format. Two things that invoice formats have in common keep it
//! small: a name occurs once among an element's possible children, and only elements repeat, never
//! groups. Order, counts and presence are then three separate questions, so one fault hides no other.

mod attributes;
mod checker;
mod describe;
mod order;
mod presence;
mod value;

pub(crate) use checker::Checker;
pub(crate) use describe::{Element, Part, all, any, element, leaf, unchecked};
pub(crate) use value::{Kind, Value, is_digits};

/// `a`, `b` or `c`
fn listed<T: std::fmt::Display>(items: impl IntoIterator<Item = T>) -> String {
    let mut items: Vec<String> = items.into_iter().map(|item| format!("`{item}`")).collect();
    let last = items.pop().unwrap_or_default();
    if items.is_empty() { last } else { format!("{} or {last}", items.join(", ")) }
}
