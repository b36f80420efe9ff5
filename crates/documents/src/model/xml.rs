//! Writes XML one element a line, and remembers which JSON value each line came from.

use std::fmt::{Display, Write};

use jiff::Timestamp;
use kwit_core::{Amount, Channel, Doubt, Finding};
use quick_xml::escape::{escape, partial_escape};
use rust_decimal::Decimal;

use super::{JsonReport, field_name};
use crate::{Document, Reading, rates::UNUSUAL_RATE, read_xml};

/// The JSON value behind one line of XML.
struct Origin {
    path: String,
    /// Whether the line repeats that value. If not, the writer made it up from the object at `path`.
    is_copy: bool,
}

pub(crate) struct Xml {
    text: String,
    origins: Vec<Origin>,
    /// The path of the JSON object that the open element stands for.
    at: String,
    depth: usize,
    max_bytes: usize,
}

impl Xml {
    /// `root` is the start tag's content. Writing stops once there are more than `max_bytes`.
    pub(crate) fn document(root: &str, max_bytes: usize, content: impl FnOnce(&mut Self)) -> Self {
        let mut xml =
            Self { text: String::new(), origins: Vec::new(), at: String::new(), depth: 0, max_bytes };
        xml.markup(r#"<?xml version="1.0" encoding="UTF-8"?>"#);
        xml.markup(format_args!("<{root}>"));
        xml.depth = 1;
        content(&mut xml);
        xml.depth = 0;
        xml.markup(format_args!("</{}>", root.split(' ').next().unwrap_or_default()));
        xml
    }

    /// Puts it through the checks that every XML invoice gets, and reports their findings at the
    /// JSON values that they stem from. It is fit to send only if `report` then holds no error.
    pub(crate) fn checked(
        self,
        channel: Channel,
        now: Timestamp,
        report: &mut JsonReport,
    ) -> Option<Document> {
        self.checked_by(channel, report, |xml| read_xml(xml, Some(channel), now))
    }

    /// The same, with other checks.
    pub(crate) fn checked_by(
        self,
        channel: Channel,
        report: &mut JsonReport,
        check: impl FnOnce(Vec<u8>) -> Reading,
    ) -> Option<Document> {
        if self.is_full() {
            let message = format!(
                "as XML this invoice has more than the {} bytes that Kwit writes for {channel}; split it",
                self.max_bytes
            );
            report.error("too-large", "", message);
            return None;
        }
        let mut reading = check(self.text.into_bytes());
        // Only the standard's own examples excuse such a rate, and they are XML.
        for odd in reading.findings.iter_mut().filter(|it| it.rule == UNUSUAL_RATE) {
            *odd = Finding::doubt(Doubt::ExchangeRate, &odd.message).at(&odd.path, odd.line);
        }
        trace(reading.findings, &self.origins, report);
        reading.document
    }

    /// An element that stands for the JSON object at `at`. It is left out if nothing goes into it.
    pub(crate) fn group_at(&mut self, name: &str, at: impl Display, content: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.at, at.to_string());
        let (length, lines) = (self.text.len(), self.origins.len());
        self.markup(format_args!("<{name}>"));
        self.depth += 1;
        content(self);
        self.depth -= 1;
        if self.origins.len() == lines + 1 && !self.is_full() {
            self.text.truncate(length);
            self.origins.truncate(lines);
        } else {
            self.markup(format_args!("</{name}>"));
        }
        self.at = outer;
    }

    pub(crate) fn group(&mut self, name: &str, content: impl FnOnce(&mut Self)) {
        self.group_at(name, self.at.clone(), content);
    }

    /// An element that must be there even if nothing goes into it.
    pub(crate) fn required_group(&mut self, name: &str, content: impl FnOnce(&mut Self)) {
        let lines = self.origins.len();
        self.group(name, content);
        if self.origins.len() == lines {
            self.markup(format_args!("<{name}/>"));
        }
    }

    /// Elements that stand for the JSON value at `path`, with no element around them.
    pub(crate) fn at(&mut self, path: &str, content: impl FnOnce(&mut Self)) {
        let outer = std::mem::replace(&mut self.at, path.to_owned());
        content(self);
        self.at = outer;
    }

    /// One element for each entry of the list `field` of the current object.
    pub(crate) fn each<T>(
        &mut self,
        name: &str,
        field: &str,
        list: &[T],
        mut content: impl FnMut(&mut Self, &T),
    ) {
        for (index, entry) in list.iter().enumerate() {
            self.group_at(name, format!("{}/{field}/{index}", self.at), |xml| content(xml, entry));
        }
    }

    /// An element that repeats `field` of the current object, if that was given.
    pub(crate) fn copy(&mut self, name: &str, field: &str, value: Option<impl Display>) {
        self.copy_with(name, None, field, value);
    }

    /// The same, with an attribute.
    pub(crate) fn copy_with(
        &mut self,
        name: &str,
        attribute: Option<(&str, &str)>,
        field: &str,
        value: Option<impl Display>,
    ) {
        let Some(value) = value else { return };
        let attribute =
            attribute.map(|(name, value)| format!(r#" {name}="{}""#, escape(value))).unwrap_or_default();
        let path = if field.is_empty() { self.at.clone() } else { format!("{}/{field}", self.at) };
        let text = partial_escape(value.to_string()).replace('\n', "&#10;");
        self.line(format_args!("<{name}{attribute}>{text}</{name}>"), Origin { path, is_copy: true });
    }

    /// An element that repeats the value at `path`, wherever that is.
    pub(crate) fn copy_at(&mut self, name: &str, path: &str, value: Option<impl Display>) {
        self.at(path, |xml| xml.copy(name, "", value));
    }

    /// An element whose value is the writer's own, and so needs no escaping.
    pub(crate) fn fixed(&mut self, name: &str, value: impl OwnValue) {
        self.markup(format_args!("<{name}>{value}</{name}>"));
    }

    pub(crate) fn number(&mut self, name: &str, value: Option<Decimal>) {
        if let Some(value) = value {
            self.fixed(name, value.normalize());
        }
    }

    /// With at least two decimals, and never as a negative zero.
    pub(crate) fn amount(&mut self, name: &str, value: impl Into<Option<Decimal>>) {
        if let Some(value) = value.into() {
            self.fixed(name, Amount::new(value.normalize()).value());
        }
    }

    /// An amount that names its currency, which is three letters and so needs no escaping.
    pub(crate) fn money(&mut self, name: &str, currency: &str, value: impl Into<Option<Decimal>>) {
        if let Some(amount) = value.into().map(|value| Amount::new(value.normalize())) {
            self.markup(format_args!(r#"<{name} currencyID="{currency}">{amount}</{name}>"#));
        }
    }

    /// A mark that is `1` or absent.
    pub(crate) fn mark(&mut self, name: &str, is_set: bool) {
        if is_set {
            self.fixed(name, "1");
        }
    }

    pub(crate) fn yes_or_no(&mut self, name: &str, is_set: bool) {
        self.fixed(name, if is_set { "1" } else { "2" });
    }

    pub(crate) fn markup(&mut self, markup: impl Display) {
        self.line(markup, Origin { path: self.at.clone(), is_copy: false });
    }

    fn line(&mut self, markup: impl Display, origin: Origin) {
        if !self.is_full() {
            let _ = writeln!(self.text, "{:\t<depth$}{markup}", "", depth = self.depth);
            self.origins.push(origin);
        }
    }

    fn is_full(&self) -> bool {
        self.text.len() > self.max_bytes
    }
}

/// A value that cannot hold a user's text.
pub(crate) trait OwnValue: Display {}

impl OwnValue for &'static str {}
impl OwnValue for usize {}
impl OwnValue for Decimal {}

/// Moves findings about the XML to the JSON values that they stem from.
fn trace(findings: Vec<Finding>, origins: &[Origin], report: &mut JsonReport) {
    let was_faulty = report.error_count() > 0;
    // These were checked in the JSON, with more to go on than the XML shows.
    let is_checked = |rule: &str| {
        rule.starts_with("total-")
            || matches!(
                rule.parse(),
                Ok(Doubt::SplitPayment | Doubt::AccountCheckDigits | Doubt::KsefNumberChecksum)
            )
    };
    for finding in findings.into_iter().filter(|finding| !is_checked(&finding.rule)) {
        let origin = finding.line.and_then(|line| origins.get(usize::try_from(line).ok()?.checked_sub(1)?));
        let path = origin.map_or("", |origin| &origin.path);
        // A gap that an earlier error left in the XML is no news to the user.
        let is_own_value = origin.is_some_and(|origin| origin.is_copy) && !finding.rule.contains("element");
        if was_faulty && (!is_own_value || report.has_error_at(path)) {
            continue;
        }
        let message = if path.is_empty() {
            finding.message
        } else {
            format!("in {}, {}", field_name(path), finding.message)
        };
        report.add(Finding { message, path: path.to_owned(), line: None, ..finding });
    }
}
