//! Follows a document through its description, and carries on after every fault.

use std::{borrow::Cow, fmt::Write};

use super::{
    attributes,
    describe::{Content, Element, Places, Requirement},
    listed,
    order::{self, Belongs, Run},
    presence::{self, PresenceFault},
};
use crate::{
    report::{Shown, ShownAgainst, ShownStart, XmlReport},
    xml::{self, Reader},
};

pub(crate) struct Checker<'a> {
    root: &'static Element,
    namespace: &'static str,
    open: Vec<Frame>,
    /// The names in `open`, for callers to match on.
    names: Vec<&'static str>,
    /// How many levels deep we are in an element that the description lacks.
    lost: usize,
    /// For each open element in turn, how many it has of each possible child.
    counts: Vec<u32>,
    /// For each open element in turn, its children so far.
    runs: Vec<Run>,
    value: Cow<'a, str>,
}

struct Frame {
    element: &'static Element,
    nth: u32,
    at: usize,
    /// Where this element's share of `counts` and of `runs` begins.
    counts: usize,
    runs: usize,
    present: Places,
    /// The place of the latest child.
    last: usize,
    disordered: bool,
    /// It has text where elements belong, or the reverse, which has been reported.
    mixed: bool,
    /// It is in the wrong namespace, which is not said again of each descendant.
    foreign: bool,
}

impl<'a> Checker<'a> {
    /// The caller has made sure that the document's root is `root`.
    pub fn new(root: &'static Element, namespace: &'static str) -> Self {
        Self {
            root,
            namespace,
            open: Vec::with_capacity(8),
            names: Vec::with_capacity(8),
            lost: 0,
            counts: Vec::with_capacity(128),
            runs: Vec::with_capacity(40),
            value: Cow::Borrowed(""),
        }
    }

    /// The names of the open elements below the root.
    pub fn names(&self) -> &[&'static str] {
        self.names.get(1..).unwrap_or_default()
    }

    /// The path of the innermost known element, such as `/Faktura/Fa/FaWiersz[2]/P_7`.
    pub fn path(&self) -> String {
        self.open.iter().fold(String::new(), |path, frame| step(path, frame.element, frame.nth))
    }

    /// Where the innermost known element begins.
    pub fn start(&self) -> usize {
        self.open.last().map_or(0, |frame| frame.at)
    }

    /// Enters the element that `reader` has just opened.
    pub fn enter(&mut self, reader: &Reader<'a>, report: &mut XmlReport) {
        let (tag, at) = (reader.tag(), reader.span().start);
        let in_foreign = self.open.last().is_some_and(|parent| parent.foreign);
        let Some((element, nth)) = self.admit(tag.name, at, report) else {
            self.lost += 1;
            return;
        };
        let expected = element.namespace.unwrap_or(self.namespace);
        let foreign = tag.namespace != expected;
        self.open.push(Frame {
            element,
            nth,
            at,
            counts: self.counts.len(),
            runs: self.runs.len(),
            present: 0,
            last: 0,
            disordered: false,
            mixed: false,
            foreign,
        });
        self.names.push(element.name);
        self.counts.resize(self.counts.len() + element.children().len(), 0);
        self.value = Cow::Borrowed("");

        if foreign && !in_foreign {
            report.error("wrong-namespace", at, || {
                let found = match tag.namespace {
                    "" => "no namespace".to_owned(),
                    namespace => format!("the namespace {}", ShownAgainst(namespace, expected)),
                };
                (self.path(), format!("found `{}` in {found}; expected {expected}", element.name))
            });
        }
        if nth - 1 == element.most {
            report.error("too-many-elements", at, || {
                let Element { name, most, .. } = element;
                (self.path(), format!("found `{name}` number {nth}; expected at most {most}"))
            });
        }
        if !(tag.attributes.is_empty() && element.attributes.is_empty()) {
            attributes::check(element, reader, || self.path(), report);
        }
    }

    /// Counts a child of the open element, and gives its description and number.
    fn admit(&mut self, name: &str, at: usize, report: &mut XmlReport) -> Option<(&'static Element, u32)> {
        if self.lost > 0 {
            return None;
        }
        let Some(parent) = self.open.last_mut() else {
            return Some((self.root, 1));
        };
        let (holder, last) = (parent.element, parent.last);
        if matches!(holder.content, Content::Unchecked) {
            return None;
        }
        let children = holder.children();
        let Some(place) = (last..children.len()).chain(0..last).find(|place| children[*place].name == name)
        else {
            parent.mixed |= children.is_empty();
            let ahead = &children[(last + usize::from(parent.present != 0)).min(children.len())..];
            report.error("unknown-element", at, || {
                (format!("{}/{}", self.path(), ShownStart(name)), unknown(name, holder, ahead))
            });
            return None;
        };
        let count = &mut self.counts[parent.counts + place];
        *count += 1;
        // One too many is reported as that, wherever it stands.
        if *count <= children[place].most && (place != last || parent.present == 0) {
            self.runs.push(Run { place, nth: *count, at });
            parent.disordered |= place < last;
            parent.present |= 1 << place;
            parent.last = place;
        }
        Some((&children[place], *count))
    }

    /// Takes character data as it is written in the file.
    pub fn text(&mut self, text: &'a str, at: usize, report: &mut XmlReport) {
        if !self.is_in_value() {
            if !xml::is_blank(text) {
                let found = text.trim_start_matches(xml::is_space);
                self.stray(found.trim_end_matches(xml::is_space), at + text.len() - found.len(), report);
            }
        } else if text.as_bytes().contains(&b'\r') {
            self.value.to_mut().push_str(&text.replace("\r\n", "\n").replace('\r', "\n"));
        } else {
            self.value += text;
        }
    }

    /// Takes the character that a reference stands for.
    pub fn escaped(&mut self, c: char, at: usize, report: &mut XmlReport) {
        if self.is_in_value() {
            self.value.to_mut().push(c);
        } else if !xml::is_space(c) {
            self.stray(c.encode_utf8(&mut [0; 4]), at, report);
        }
    }

    fn is_in_value(&self) -> bool {
        self.lost == 0
            && self.open.last().is_some_and(|frame| matches!(frame.element.content, Content::Value(_)))
    }

    fn stray(&mut self, text: &str, at: usize, report: &mut XmlReport) {
        let Some(frame) = self.open.last_mut().filter(|frame| self.lost == 0 && !frame.mixed) else {
            return;
        };
        frame.mixed = true;
        let name = frame.element.name;
        report.error("stray-text", at, || {
            (self.path(), format!("found the text `{}` in `{name}`; expected only elements", Shown(text)))
        });
    }

    /// Checks the element that ends at `at` and leaves it. If it holds a valid value, `take` sees
    /// that first, while the element is still the open one.
    pub fn leave(
        &mut self,
        at: usize,
        report: &mut XmlReport,
        take: impl FnOnce(&Self, &str, &mut XmlReport),
    ) {
        if self.lost > 0 {
            self.lost -= 1;
            return;
        }
        let text = std::mem::take(&mut self.value);
        let Some(frame) = self.open.last() else { return };
        match &frame.element.content {
            Content::Unchecked => {}
            Content::Value(_) if frame.mixed => {}
            Content::Value(value) => {
                let text = value.normalise(text);
                match value.check(&text) {
                    Ok(()) => take(self, &text, report),
                    Err(rule) => report.error(rule, frame.at, || (self.path(), value.complaint(&text))),
                }
            }
            Content::Children(_, requirement) => {
                self.check_presence(frame, requirement, at, report);
                if frame.disordered {
                    self.blame_order(frame, report);
                }
            }
        }
        self.counts.truncate(frame.counts);
        self.runs.truncate(frame.runs);
        self.names.pop();
        self.open.pop();
    }

    fn check_presence(&self, frame: &Frame, requirement: &Requirement, end: usize, report: &mut XmlReport) {
        if requirement.optional && frame.present == 0 {
            return;
        }
        let (children, runs) = (frame.element.children(), &self.runs[frame.runs..]);
        requirement.check(frame.present, None, &mut |fault| match fault {
            PresenceFault::Missing { one_of, because } => {
                let place = presence::first(one_of);
                let next = runs.iter().find(|run| run.place > place);
                report.error("missing-element", next.map_or(end, |run| run.at), || {
                    let names = children.iter().enumerate().filter(|(place, _)| one_of >> place & 1 == 1);
                    let (path, which) = match one_of.count_ones() {
                        1 => (step(self.path(), &children[place], 1), "it"),
                        _ => (self.path(), "one"),
                    };
                    let names = listed(names.map(|(_, child)| child.name));
                    let spot = next.map_or("at the end".to_owned(), |run| {
                        format!("before `{}`", children[run.place].name)
                    });
                    let reason = because.map(|place| format!(", since `{}` is there", children[place].name));
                    let (parent, reason) = (frame.element.name, reason.unwrap_or_default());
                    (path, format!("found no {names} in `{parent}`; expected {which} {spot}{reason}"))
                });
            }
            PresenceFault::Conflict { place, rival } => {
                let at = runs.iter().find(|run| run.place == place).map_or(end, |run| run.at);
                report.error("conflicting-elements", at, || {
                    let (rival, child) = (children[rival].name, &children[place]);
                    let message =
                        format!("found both `{rival}` and `{}`; expected only one of them", child.name);
                    (step(self.path(), child, 1), message)
                });
            }
        });
    }

    fn blame_order(&self, frame: &Frame, report: &mut XmlReport) {
        let children = frame.element.children();
        for (run, belongs) in order::misplaced(&self.runs[frame.runs..]) {
            report.error("element-order", run.at, || {
                let (found, expected, other) = match belongs {
                    Belongs::Before(other) => ("after", "before", children[other].name),
                    Belongs::After(other) => ("before", "after", children[other].name),
                };
                let child = &children[run.place];
                let message = format!("found `{}` {found} `{other}`; expected it {expected}", child.name);
                (step(self.path(), child, run.nth), message)
            });
        }
    }
}

/// Adds an element to a path, with its number if there can be, or there is, more than one.
fn step(mut path: String, element: &Element, nth: u32) -> String {
    path.push('/');
    path.push_str(element.name);
    if element.most > 1 || nth > 1 {
        let _ = write!(path, "[{nth}]");
    }
    path
}

/// Says what could stand in place of an unknown element. `ahead` are the children yet to come.
fn unknown(name: &str, parent: &Element, ahead: &[Element]) -> String {
    const NAMED: usize = 6;
    let children = parent.children();
    let has_it = |child: &&Element| child.children().iter().any(|inner| inner.name == name);
    let expected = if children.is_empty() {
        "only text there".to_owned()
    } else if let Some(meant) = children.iter().find(|child| child.name.eq_ignore_ascii_case(name)) {
        format!("it to be spelled `{}`", meant.name)
    } else if children.iter().any(|child| has_it(&child)) {
        format!("it inside {}", listed(children.iter().filter(has_it).map(|child| child.name)))
    } else if ahead.is_empty() {
        format!("the end of `{}`", parent.name)
    } else {
        let names = listed(ahead.iter().take(NAMED).map(|child| child.name));
        if ahead.len() > NAMED { format!("an element such as {names}") } else { names }
    };
    format!("found `{}`, which `{}` cannot hold; expected {expected}", Shown(name), parent.name)
}
