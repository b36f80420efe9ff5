//! Telling what a person edited from what a form merely showed.
//!
//! A form carries its first values in hidden inputs. Only what differs from those is saved, so a page that
//! was left open does not undo what others have changed since.

use maud::{Markup, html};

use crate::console::form::Form;

/// The stored values, marked as the ones that the person starts from.
pub(in crate::console) fn as_shown<'a>(stored: Form, names: impl IntoIterator<Item = &'a str>) -> Form {
    let marks: Vec<_> = names.into_iter().map(|name| (hidden_name(name), mark(&stored, name))).collect();
    marks.iter().fold(stored, |form, (name, mark)| form.with(name, Some(mark)))
}

/// The hidden inputs. A form that was refused passes on those that it came with.
pub(in crate::console) fn remember<'a>(form: &Form, names: impl IntoIterator<Item = &'a str>) -> Markup {
    html! {
        @for name in names.into_iter().map(hidden_name) {
            @if let Some(mark) = form.get(&name) { input type="hidden" name=(name) value=(mark); }
        }
    }
}

pub(in crate::console) fn is_edited(form: &Form, name: &str) -> bool {
    match form.get(&hidden_name(name)) {
        Some(shown) => shown != mark(form, name),
        None => form.has(name),
    }
}

/// Whether it is edited in a form that showed a stored value. A form for adding shows none.
pub(in crate::console) fn replaces_shown(form: &Form, name: &str) -> bool {
    form.has(&hidden_name(name)) && is_edited(form, name)
}

fn hidden_name(name: &str) -> String {
    format!("shown.{name}")
}

/// All the values under the name. It is never blank, since a blank field counts as absent.
fn mark(form: &Form, name: &str) -> String {
    let mut values: Vec<_> = form.all(name).map(str::trim).collect();
    values.sort_unstable();
    format!("[{}]", values.join(","))
}
