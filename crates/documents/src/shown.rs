//! A user's text made fit for a message: bounded, on one line, with invisible characters shown, and
//! with the part that is at fault kept.

use std::{
    fmt::{self, Write},
    ops::Range,
};

/// A text of up to this many characters is shown whole. The longest official identifiers have 130.
const WHOLE: usize = 240;
/// How many characters of a longer text are shown from its start, and from its end.
const START: usize = 60;
const END: usize = 40;
/// How many characters are shown on each side of a suspect place.
const AROUND: usize = 15;
/// Base64 alone uses up four of these: digits, `+`, `/` and the line break.
const MAX_SUSPECTS: usize = 8;

/// A value whose fault may be anywhere. A long one keeps its start, its end, and each place where a
/// new kind of character first appears, such as a letter among digits.
pub(crate) struct Shown<'a>(pub &'a str);

/// A value, and the one that it should equal. A long one keeps the place where they first differ.
pub(crate) struct ShownAgainst<'a>(pub &'a str, pub &'a str);

/// A text whose start is all that matters, such as the rest of a file from a fault on.
pub(crate) struct ShownStart<'a>(pub &'a str);

impl fmt::Display for Shown<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_excerpts(f, self.0, new_kinds(self.0))
    }
}

impl fmt::Display for ShownAgainst<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self(text, other) = *self;
        let shared = text.chars().zip(other.chars()).take_while(|(own, other)| own == other);
        write_excerpts(f, text, [shared.map(|(c, _)| c.len_utf8()).sum()])
    }
}

impl fmt::Display for ShownStart<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write_parts(f, self.0, std::iter::once(0..after(self.0, 0, START)))
    }
}

/// The offsets past the start at which a kind of character is first seen. The ASCII letters are one
/// kind, the digits another, and every other character is a kind of its own.
fn new_kinds(text: &str) -> impl Iterator<Item = usize> {
    let (start, mut seen) = (after(text, 0, START), Vec::new());
    let is_new = move |&(_, c): &(usize, char)| {
        let kind = match c {
            'a'..='z' | 'A'..='Z' => 'a',
            '0'..='9' => '0',
            other => other,
        };
        let is_new = !seen.contains(&kind);
        seen.extend(is_new.then_some(kind));
        is_new
    };
    text.char_indices().filter(is_new).map(|(at, _)| at).filter(move |at| *at >= start).take(MAX_SUSPECTS)
}

/// `suspects` are byte offsets, in rising order.
fn write_excerpts(
    f: &mut fmt::Formatter<'_>,
    text: &str,
    suspects: impl IntoIterator<Item = usize>,
) -> fmt::Result {
    if after(text, 0, WHOLE) == text.len() {
        return write_escaped(f, text);
    }
    let end = before(text, text.len(), END);
    let middle =
        suspects.into_iter().map(|at| before(text, at, AROUND).min(end)..after(text, at, AROUND + 1));
    let parts =
        std::iter::once(0..after(text, 0, START)).chain(middle).chain(std::iter::once(end..text.len()));
    write_parts(f, text, parts)
}

/// Writes `…` for what lies between the parts, which may overlap.
fn write_parts(
    f: &mut fmt::Formatter<'_>,
    text: &str,
    parts: impl Iterator<Item = Range<usize>>,
) -> fmt::Result {
    let mut written = 0;
    for part in parts {
        if part.start > written {
            f.write_char('…')?;
        }
        write_escaped(f, text.get(part.start.max(written)..part.end).unwrap_or_default())?;
        written = written.max(part.end);
    }
    if written < text.len() { f.write_char('…') } else { Ok(()) }
}

fn write_escaped(f: &mut fmt::Formatter<'_>, text: &str) -> fmt::Result {
    text.chars().try_for_each(|c| match c {
        '"' | '\'' | '\\' => f.write_char(c),
        _ => write!(f, "{}", c.escape_debug()),
    })
}

/// The offset that is `count` characters after `at`, or else the end.
fn after(text: &str, at: usize, count: usize) -> usize {
    text[at..].char_indices().nth(count).map_or(text.len(), |(more, _)| at + more)
}

fn before(text: &str, at: usize, count: usize) -> usize {
    text[..at].char_indices().rev().take(count).last().map_or(at, |(earlier, _)| earlier)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stray_character_is_shown_wherever_it_stands() {
        for (usual, stray) in [("7", "x"), ("ż", ","), ("7", "😀")] {
            for place in 0..600 {
                let text = format!("{}{stray}{}", usual.repeat(place), usual.repeat(599 - place));
                let shown = Shown(&text).to_string();
                assert_eq!(shown.matches(stray).count(), 1, "{place}: {shown}");
                assert!(shown.chars().count() <= WHOLE, "{place}: {shown}");
            }
        }
    }

    #[test]
    fn the_first_difference_is_shown_wherever_it_stands() {
        let right = "ż".repeat(600);
        for place in 0..=600 {
            let text = format!("{}ź{}", "ż".repeat(place), "ż".repeat(600 - place));
            assert_eq!(ShownAgainst(&text, &right).to_string().matches('ź').count(), 1, "{place}");
        }
        assert!(ShownAgainst(&right, &right.repeat(2)).to_string().ends_with('ż'));
    }

    #[test]
    fn any_text_gives_one_bounded_line() {
        let text: String = ('\0'..'\u{3000}').flat_map(|c| [c; 40]).collect();
        let shown = Shown(&text).to_string();
        assert!(shown.len() < 2500 && !shown.contains(char::is_control), "{shown}");
        assert_eq!(ShownStart(&"a".repeat(61)).to_string(), format!("{}…", "a".repeat(60)));
        assert_eq!(Shown("a\u{a0}b\n").to_string(), r"a\u{a0}b\n");
    }
}
