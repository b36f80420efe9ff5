//! A streaming reader that lets only well-formed XML through, with namespaces resolved.
//!
//! `quick-xml` cuts the text into pieces and forgives much. A network will not, so the rest of
//! well-formedness is checked here. Only the set of allowed characters is left to the caller.

use std::{borrow::Cow, ops::Range};

use quick_xml::events::Event as Piece;

use super::syntax::{attribute_value, is_blank, is_space, referenced, split_name, take_attribute};
use crate::report::{Shown, ShownStart, line_of};

const MAX_DEPTH: usize = 100;
/// Bounds both the attributes of one element and the namespace declarations in force, which are
/// searched one by one.
pub(crate) const MAX_ATTRIBUTES: usize = 100;

const XML_NAMESPACE: &str = "http://www.w3.org/XML/1998/namespace";
const XMLNS_NAMESPACE: &str = "http://www.w3.org/2000/xmlns/";

pub(crate) enum Event<'a> {
    /// An element begins; [`Reader::tag`] describes it.
    Open,
    Close,
    /// Character data or a CDATA section as written, so its line breaks may still be CR LF.
    Text(&'a str),
    /// What a reference such as `&amp;` or `&#321;` stands for.
    Escaped(char),
    /// An `&` that begins no known reference. Not well-formed, but reading can go on.
    BadReference(&'a str),
    Comment,
    /// A processing instruction, by its target.
    Instruction(&'a str),
}

/// A fault that makes the rest of the text unreadable.
pub(crate) struct Fault {
    pub rule: &'static str,
    pub at: usize,
    pub message: String,
}

/// The element that was opened last.
pub(crate) struct Tag<'r, 'a> {
    /// Empty for none.
    pub namespace: &'r str,
    pub name: &'a str,
    /// Without namespace declarations.
    pub attributes: &'r [Attribute<'a>],
}

pub(crate) struct Attribute<'a> {
    pub prefix: &'a str,
    pub name: &'a str,
    pub value: Cow<'a, str>,
    binding: Option<usize>,
}

struct Binding<'a> {
    prefix: &'a str,
    namespace: Cow<'a, str>,
    /// The first binding to the same namespace, so that a long one is compared once, not at each use.
    first: usize,
}

struct Opened<'a> {
    written: &'a str,
    at: usize,
    outer_bindings: usize,
}

pub(crate) struct Reader<'a> {
    text: &'a str,
    body: usize,
    pieces: quick_xml::Reader<&'a [u8]>,
    span: Range<usize>,
    open: Vec<Opened<'a>>,
    /// The innermost last.
    bindings: Vec<Binding<'a>>,
    name: (usize, &'a str),
    attributes: Vec<Attribute<'a>>,
    self_closed: bool,
    root_seen: bool,
}

impl<'a> Reader<'a> {
    /// Reads `text` from the offset `body`, which lies past any XML declaration.
    pub fn new(text: &'a str, body: usize) -> Self {
        let mut pieces = quick_xml::Reader::from_str(&text[body..]);
        let config = pieces.config_mut();
        config.allow_dangling_amp = true;
        config.allow_unmatched_ends = true;
        config.check_comments = true;
        config.check_end_names = false;
        Self {
            text,
            body,
            pieces,
            span: body..body,
            open: Vec::with_capacity(8),
            bindings: vec![
                Binding { prefix: "xml", namespace: XML_NAMESPACE.into(), first: 0 },
                Binding { prefix: "", namespace: "".into(), first: 1 },
            ],
            name: (0, ""),
            attributes: Vec::new(),
            self_closed: false,
            root_seen: false,
        }
    }

    /// Where the last event stands in the text.
    pub fn span(&self) -> Range<usize> {
        self.span.clone()
    }

    pub fn depth(&self) -> usize {
        self.open.len()
    }

    pub fn tag(&self) -> Tag<'_, 'a> {
        let (binding, name) = self.name;
        Tag { namespace: &self.bindings[binding].namespace, name, attributes: &self.attributes }
    }

    /// Empty for an attribute without a prefix.
    pub fn namespace_of(&self, attribute: &Attribute<'_>) -> &str {
        attribute.binding.map_or("", |binding| &self.bindings[binding].namespace)
    }

    /// The next event, or `None` after the end of a complete document.
    pub fn next(&mut self) -> Result<Option<Event<'a>>, Fault> {
        if std::mem::take(&mut self.self_closed) {
            return Ok(Some(self.close()));
        }
        // The tokenizer would skip this mark without counting it.
        if self.span.end == self.body && self.text[self.body..].starts_with('\u{FEFF}') {
            return Err(self.syntax("found a byte-order mark after the start of the file".to_owned()));
        }
        let piece = self.pieces.read_event();
        self.span = self.span.end..self.body + self.pieces.buffer_position() as usize;
        let raw = self.text.get(self.span()).unwrap_or_default();
        let inner = |before: usize, after: usize| {
            raw.get(before..raw.len().saturating_sub(after)).unwrap_or_default()
        };
        Ok(Some(match piece {
            Ok(Piece::Start(_)) => self.start(inner(1, 1))?,
            Ok(Piece::Empty(_)) => {
                self.self_closed = true;
                self.start(inner(1, 2))?
            }
            Ok(Piece::End(_)) => self.end(inner(2, 1).trim_end_matches(is_space))?,
            Ok(Piece::Text(_)) if is_blank(raw) => Event::Text(raw),
            Ok(Piece::Text(_) | Piece::CData(_) | Piece::GeneralRef(_)) if self.open.is_empty() => {
                let found = raw.trim_start_matches(is_space);
                self.span.start += raw.len() - found.len();
                return Err(self.syntax(format!("found `{}` outside the root element", ShownStart(found))));
            }
            Ok(Piece::Text(_)) if raw.starts_with('&') => Event::BadReference(raw),
            Ok(Piece::Text(_)) if raw.as_bytes().contains(&b'>') && raw.contains("]]>") => {
                return Err(self.syntax("found `]]>` in text; expected `]]&gt;`".to_owned()));
            }
            Ok(Piece::Text(_)) => Event::Text(raw),
            Ok(Piece::CData(_)) => Event::Text(inner("<![CDATA[".len(), "]]>".len())),
            Ok(Piece::GeneralRef(_)) => {
                referenced(inner(1, 1)).map_or(Event::BadReference(raw), Event::Escaped)
            }
            Ok(Piece::Comment(_)) => Event::Comment,
            Ok(Piece::PI(_)) => Event::Instruction(inner(2, 2).split(is_space).next().unwrap_or_default()),
            Ok(Piece::Decl(_)) => {
                let message = "found an XML declaration that is not first in the file; \
                               expected one document, with nothing before its declaration";
                return Err(self.syntax(message.to_owned()));
            }
            Ok(Piece::DocType(_)) => {
                let message = "found a DTD (`<!DOCTYPE`); an invoice may not have one";
                return Err(self.fault("xml-dtd", message.to_owned()));
            }
            Ok(Piece::Eof) => return self.finish().map(|()| None),
            Err(error) => {
                let found = ShownStart(self.text.get(self.span.start..).unwrap_or_default());
                return Err(self.syntax(format!("found broken or unfinished markup at `{found}` ({error})")));
            }
        }))
    }

    fn start(&mut self, inside: &'a str) -> Result<Event<'a>, Fault> {
        let (written, rest) = inside.split_at(inside.bytes().position(|b| b <= b' ').unwrap_or(inside.len()));
        let Some((prefix, name)) = split_name(written) else {
            let found = ShownStart(inside);
            return Err(
                self.syntax(format!("found `<{found}`, which is no tag; in text, write `<` as `&lt;`"))
            );
        };
        if self.open.is_empty() && std::mem::replace(&mut self.root_seen, true) {
            let message = format!("found `{}` after the root element; expected one document", Shown(written));
            return Err(self.syntax(message));
        }
        if self.open.len() == MAX_DEPTH {
            return Err(
                self.fault("xml-limit", format!("elements are nested more than {MAX_DEPTH} levels deep"))
            );
        }
        self.open.push(Opened { written, at: self.span.start, outer_bindings: self.bindings.len() });
        self.attributes.clear();
        if !rest.is_empty() {
            self.read_attributes(rest)?;
        }
        self.name = (self.binding_of(prefix)?, name);
        Ok(Event::Open)
    }

    fn read_attributes(&mut self, mut rest: &'a str) -> Result<(), Fault> {
        let outer_bindings = self.bindings.len();
        while !is_blank(rest) {
            let read = take_attribute(rest)
                .and_then(|(name, value, after)| Some((split_name(name)?, attribute_value(value)?, after)));
            let Some((name, value, after)) = read else {
                return Err(self.syntax(format!(
                    "found `{}` in a tag; expected a space and name=\"value\", with `&` and `<` escaped",
                    Shown(rest.trim_start())
                )));
            };
            match name {
                ("", "xmlns") => self.bind("", value, outer_bindings)?,
                ("xmlns", prefix) => self.bind(prefix, value, outer_bindings)?,
                (prefix, name) => self.attributes.push(Attribute { prefix, name, value, binding: None }),
            }
            // Two bindings are built in.
            if self.attributes.len().max(self.bindings.len() - 2) > MAX_ATTRIBUTES {
                let message =
                    format!("found more than {MAX_ATTRIBUTES} attributes or namespace declarations");
                return Err(self.fault("xml-limit", message));
            }
            rest = after;
        }
        for index in 0..self.attributes.len() {
            let Attribute { prefix, name, .. } = self.attributes[index];
            if !prefix.is_empty() {
                self.attributes[index].binding = Some(self.binding_of(prefix)?);
            }
            let binding = self.attributes[index].binding;
            let same = |other: &Attribute<'_>| other.binding == binding && other.name == name;
            if self.attributes[..index].iter().any(same) {
                return Err(self.syntax(format!("found the attribute `{}` twice", Shown(name))));
            }
        }
        Ok(())
    }

    fn bind(&mut self, prefix: &'a str, namespace: Cow<'a, str>, outer_bindings: usize) -> Result<(), Fault> {
        let repeated = self.bindings[outer_bindings..].iter().any(|bound| bound.prefix == prefix);
        let reserved = prefix == "xmlns"
            || namespace == XMLNS_NAMESPACE
            || (prefix == "xml") != (namespace == XML_NAMESPACE);
        if repeated || reserved || (namespace.is_empty() && !prefix.is_empty()) {
            let colon = if prefix.is_empty() { "" } else { ":" };
            let found = format!("xmlns{colon}{}=\"{}\"", Shown(prefix), Shown(&namespace));
            return Err(self.syntax(format!("the declaration `{found}` is repeated, empty or reserved")));
        }
        let first = self.bindings.iter().position(|bound| bound.namespace == namespace);
        self.bindings.push(Binding { prefix, namespace, first: first.unwrap_or(self.bindings.len()) });
        Ok(())
    }

    fn binding_of(&self, prefix: &str) -> Result<usize, Fault> {
        // Not `==`: on some processors `memcmp` of two empty strings takes a quarter of the whole check.
        self.bindings
            .iter()
            .rposition(|bound| bound.prefix.bytes().eq(prefix.bytes()))
            .map(|index| self.bindings[index].first)
            .ok_or_else(|| {
                self.syntax(format!("found the prefix `{0}`, but no `xmlns:{0}` declares it", Shown(prefix)))
            })
    }

    fn end(&mut self, written: &str) -> Result<Event<'a>, Fault> {
        match self.open.last() {
            Some(opened) if opened.written == written => Ok(self.close()),
            _ => Err(self.syntax(format!("found `</{}>`; expected {}", Shown(written), self.awaited()))),
        }
    }

    fn close(&mut self) -> Event<'a> {
        if let Some(opened) = self.open.pop() {
            self.bindings.truncate(opened.outer_bindings);
        }
        Event::Close
    }

    fn finish(&self) -> Result<(), Fault> {
        if self.root_seen && self.open.is_empty() {
            return Ok(());
        }
        Err(self.syntax(format!("the file ends too early; expected {}", self.awaited())))
    }

    fn awaited(&self) -> String {
        match self.open.last() {
            Some(Opened { written, at, .. }) => {
                let line = line_of(self.text.as_bytes(), *at);
                format!("`</{}>` for the element opened on line {line}", Shown(written))
            }
            None if self.root_seen => "the end of the file".to_owned(),
            None => "a root element".to_owned(),
        }
    }

    fn syntax(&self, message: String) -> Fault {
        self.fault("xml-syntax", message)
    }

    fn fault(&self, rule: &'static str, message: String) -> Fault {
        Fault { rule, at: self.span.start, message }
    }
}
