//! The texts in Kwit's source.

use std::{fs, path::PathBuf};

use proc_macro2::{Delimiter, TokenStream, TokenTree};
use walkdir::WalkDir;

/// What is given to these is for the log or for a programmer.
const UNSEEN: &[&str] = &["Internal", "Corrupt", "error", "warn", "info", "debug", "assert"];
/// The macros that look a phrase up.
const LOOKUPS: &[&str] = &["t", "rich"];

pub struct Literal {
    /// From `crates/`.
    pub file: String,
    /// As a catalogue has it.
    pub text: String,
    pub is_phrase: bool,
}

pub fn crates() -> PathBuf {
    PathBuf::from(env!("CARGO_MANIFEST_DIR")).parent().unwrap().to_owned()
}

/// Every string in the Rust files at or under `path`, apart from tests.
pub fn literals(path: &str) -> Vec<Literal> {
    let mut found = Vec::new();
    for entry in WalkDir::new(crates().join(path)).sort_by_file_name() {
        let path = entry.unwrap().into_path();
        let file = path.strip_prefix(crates()).unwrap().to_str().unwrap();
        if file.ends_with(".rs") && !file.contains("/tests") && !file.ends_with("fixtures.rs") {
            collect(fs::read_to_string(&path).unwrap().parse().unwrap(), file, false, &mut found);
        }
    }
    found
}

fn collect(tokens: TokenStream, file: &str, mut is_lookup: bool, found: &mut Vec<Literal>) {
    // The name before a bracket, with a `!` for a macro. `#` stands for an attribute.
    let (mut before, mut is_test) = (String::new(), false);
    for token in tokens {
        match &token {
            TokenTree::Group(group) if before == "#" || before == "#!" => {
                let attribute = group.stream().to_string();
                is_test |= attribute.replace(' ', "") == "cfg(test)";
                if attribute.starts_with("error") {
                    collect(group.stream().into_iter().skip(1).collect(), file, false, found);
                }
            }
            TokenTree::Group(group) if is_test => is_test = group.delimiter() != Delimiter::Brace,
            TokenTree::Punct(mark) if mark.as_char() == ';' => is_test = false,
            TokenTree::Group(group) => {
                let (name, is_macro) = (before.trim_end_matches('!'), before.ends_with('!'));
                // `Finding::error` is no log line, and the checks' `expect` is no panic.
                let is_panic = name == "expect" && group.stream().into_iter().count() == 1;
                if !is_panic && (!UNSEEN.contains(&name) || name == "error" && !is_macro) {
                    collect(group.stream(), file, is_macro && LOOKUPS.contains(&name), found);
                }
            }
            TokenTree::Literal(literal) => {
                if let syn::Lit::Str(text) = syn::Lit::new(literal.clone()) {
                    let text = if is_lookup { text.value() } else { with_named_holes(text.value().trim()) };
                    found.push(Literal { file: file.to_owned(), text, is_phrase: is_lookup });
                    is_lookup = false;
                }
            }
            _ => {}
        }
        match token {
            TokenTree::Punct(mark) if mark.as_char() == '!' => before.push('!'),
            TokenTree::Group(_) => before.clear(),
            token => before = token.to_string(),
        }
    }
}

/// A text for `format!`, with its nameless holes numbered and their options left out.
fn with_named_holes(format: &str) -> String {
    let (mut text, mut nameless, mut rest) = (String::new(), 0.., format);
    while let Some((before, after)) = rest.split_once('{') {
        text += &before.replace("}}", "}");
        text.push('{');
        rest = match (after.strip_prefix('{'), after.split_once('}')) {
            (Some(after), _) => after,
            (None, Some((hole, after))) if !hole.starts_with('"') => {
                text += &match hole.split(':').next().unwrap() {
                    "" => format!("{}}}", nameless.next().unwrap()),
                    name => format!("{name}}}"),
                };
                after
            }
            (None, _) => after,
        };
    }
    text + &rest.replace("}}", "}")
}
