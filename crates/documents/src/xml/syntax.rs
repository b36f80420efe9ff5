//! The small productions of XML 1.0 that the tokenizer leaves to its caller.

use std::borrow::Cow;

pub(crate) fn is_space(c: char) -> bool {
    matches!(c, ' ' | '\t' | '\n' | '\r')
}

pub(crate) fn is_blank(text: &str) -> bool {
    text.bytes().all(|b| is_space(b.into()))
}

/// Whether XML 1.0 can carry this character at all.
pub(crate) fn is_char(c: char) -> bool {
    is_space(c) || (c >= ' ' && !matches!(c, '\u{FFFE}' | '\u{FFFF}'))
}

/// Trims white space and turns each run of it into one space.
pub(crate) fn collapse(text: &str) -> Cow<'_, str> {
    let mut previous = b' ';
    let tidy = text.bytes().all(|b| {
        let fine = b > b' ' || (b == b' ' && previous != b' ');
        previous = b;
        fine
    });
    if tidy && previous != b' ' {
        return Cow::Borrowed(text);
    }
    Cow::Owned(text.split(is_space).filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" "))
}

/// Splits `prefix:name`; the prefix is empty when there is none. `None` if it is no XML name.
pub(super) fn split_name(name: &str) -> Option<(&str, &str)> {
    let Some(colon) = name.bytes().position(|b| b == b':') else {
        return is_name(name).then_some(("", name));
    };
    let (prefix, local) = (&name[..colon], &name[colon + 1..]);
    (is_name(prefix) && is_name(local)).then_some((prefix, local))
}

fn is_name(name: &str) -> bool {
    let continues =
        |c| starts_name(c) || matches!(c, '0'..='9' | '-' | '.' | '·' | '\u{300}'..='\u{36F}' | '‿' | '⁀');
    name.starts_with(starts_name) && name.chars().all(continues)
}

fn starts_name(c: char) -> bool {
    if c.is_ascii() {
        return c.is_ascii_alphabetic() || c == '_';
    }
    matches!(u32::from(c),
        0xC0..=0xD6 | 0xD8..=0xF6 | 0xF8..=0x2FF | 0x370..=0x37D | 0x37F..=0x1FFF | 0x200C..=0x200D
        | 0x2070..=0x218F | 0x2C00..=0x2FEF | 0x3001..=0xD7FF | 0xF900..=0xFDCF | 0xFDF0..=0xFFFD
        | 0x1_0000..=0xE_FFFF)
}

/// Takes ` name="value"` off the front of `text`, and gives name, raw value and what is left.
pub(super) fn take_attribute(text: &str) -> Option<(&str, &str, &str)> {
    let (name, rest) = text.strip_prefix(is_space)?.split_once('=')?;
    let rest = rest.trim_start_matches(is_space);
    let quote = rest.chars().next().filter(|c| matches!(c, '"' | '\''))?;
    let (value, rest) = rest[1..].split_once(quote)?;
    Some((name.trim_matches(is_space), value, rest))
}

/// The character that `&name;` stands for.
pub(super) fn referenced(name: &str) -> Option<char> {
    let (digits, radix) = match name {
        "amp" => return Some('&'),
        "lt" => return Some('<'),
        "gt" => return Some('>'),
        "quot" => return Some('"'),
        "apos" => return Some('\''),
        _ => name.strip_prefix("#x").map(|hex| (hex, 16)).or_else(|| Some((name.strip_prefix('#')?, 10)))?,
    };
    char::from_u32(u32::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))?)
}

/// An attribute's value with its references resolved and its line breaks turned into spaces.
pub(super) fn attribute_value(raw: &str) -> Option<Cow<'_, str>> {
    if !raw.bytes().any(|b| matches!(b, b'&' | b'<' | b'\t' | b'\n' | b'\r')) {
        return Some(Cow::Borrowed(raw));
    }
    if raw.contains('<') {
        return None;
    }
    let spaced = raw.replace("\r\n", " ").replace(is_space, " ");
    let mut pieces = spaced.split('&');
    let mut value = pieces.next()?.to_owned();
    for piece in pieces {
        let (name, rest) = piece.split_once(';')?;
        value.push(referenced(name).filter(|c| is_char(*c))?);
        value.push_str(rest);
    }
    Some(Cow::Owned(value))
}
