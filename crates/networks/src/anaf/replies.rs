//! Reading ANAF's answers. It has no error codes: a refusal is a text, mostly with status 200.
//! Each reader gives `None` for what is not ANAF's own answer.

use bytes::Bytes;
use jiff::{Timestamp, civil::DateTime};
use quick_xml::{Reader, events::Event};
use serde::Deserialize;

pub const TECHNICAL_ERROR: &str = "A aparut o eroare tehnica";
pub const CAP_REACHED: &str = "S-au facut deja";
pub const LIST_TOO_LONG: &str = "Lista de mesaje este mai mare";
pub const FILE_EXPIRED: &str = "Fisierul nu mai poate fi descarcat";
const NO_MESSAGES: &str = "Nu exista mesaje in";

/// What was asked for, or ANAF's words on why not.
pub type Said<T> = Result<T, String>;

/// The login may not act for the seller at all.
pub fn denies_rights(words: &str) -> bool {
    words.starts_with("Nu aveti drept in SPV") || words.starts_with("Nu exista niciun CIF")
}

/// Asking about this message again will bring the same answer.
pub fn withholds(words: &str) -> bool {
    ["Nu aveti dreptul", FILE_EXPIRED].iter().any(|start| words.starts_with(start))
        || lacks_upload(words)
        || lacks_file(words)
}

/// No upload has the index.
pub fn lacks_upload(words: &str) -> bool {
    words.starts_with("Nu exista factura")
}

/// Nothing is on record under a download id that ANAF itself has given out.
pub fn lacks_file(words: &str) -> bool {
    words.starts_with("Pentru id=") && words.contains("nu exista inregistrata")
}

#[derive(Debug, PartialEq, Eq)]
pub enum Status {
    Processing,
    Filed { download: String },
    Failed { download: String },
    NotTakenIn,
}

#[derive(Default, Deserialize)]
pub struct Page {
    #[serde(rename = "mesaje")]
    pub entries: Vec<Entry>,
    #[serde(rename = "numar_total_pagini", default)]
    pub pages: u32,
}

#[derive(Deserialize)]
pub struct Entry {
    #[serde(rename = "id")]
    pub download: String,
    #[serde(rename = "id_solicitare")]
    pub index: String,
    /// `yyyyMMddHHmm`.
    #[serde(rename = "data_creare", default)]
    pub created: String,
    #[serde(rename = "detalii", default)]
    details: String,
}

impl Entry {
    pub fn created_at(&self) -> Option<Timestamp> {
        super::zone().to_timestamp(DateTime::strptime("%Y%m%d%H%M", &self.created).ok()?).ok()
    }

    pub fn buyer(&self) -> Option<&str> {
        digits_after(&self.details, "cif_beneficiar=")
    }
}

/// The one element that all of ANAF's XML answers consist of.
pub struct Header {
    attributes: Vec<(String, String)>,
    pub errors: Vec<String>,
}

impl Header {
    /// `None` unless it is whole.
    pub fn parse(bytes: &[u8]) -> Option<Self> {
        let text = String::from_utf8_lossy(bytes);
        let mut reader = Reader::from_str(&text);
        reader.config_mut().expand_empty_elements = true;
        let mut header: Option<Self> = None;
        loop {
            match (reader.read_event().ok()?, &mut header) {
                (Event::Start(start), None) if start.local_name().into_inner() == "header" => {
                    header = Some(Self { attributes: attributes(&start)?, errors: Vec::new() });
                }
                (Event::Start(start), Some(header)) => {
                    let messages = attributes(&start)?.into_iter().filter(|(name, _)| name == "errorMessage");
                    header.errors.extend(messages.map(|(_, text)| text.trim().to_owned()));
                }
                (Event::End(end), _) if end.local_name().into_inner() == "header" => return header,
                (Event::Start(_) | Event::Eof, _) => return None,
                _ => {}
            }
        }
    }

    fn get(&self, name: &str) -> Option<&str> {
        self.attributes
            .iter()
            .find(|(key, value)| key == name && !value.is_empty())
            .map(|(_, value)| value.as_str())
    }

    fn refusal<T>(&self) -> Option<Said<T>> {
        (!self.errors.is_empty()).then(|| Err(self.errors.join("\n")))
    }
}

/// By local name, without namespace declarations.
pub fn attributes(start: &quick_xml::events::BytesStart<'_>) -> Option<Vec<(String, String)>> {
    let mut all = Vec::new();
    for attribute in start.attributes() {
        let attribute = attribute.ok()?;
        if attribute.key.as_namespace_binding().is_none() {
            let value = quick_xml::escape::unescape(&attribute.value).ok()?;
            all.push((attribute.key.local_name().into_inner().to_owned(), value.into_owned()));
        }
    }
    Some(all)
}

/// The upload's index.
pub fn upload(body: &Bytes) -> Option<Said<String>> {
    let header = Header::parse(body)?;
    header.get("index_incarcare").map(|index| Ok(index.to_owned())).or_else(|| header.refusal())
}

pub fn status(body: &Bytes) -> Option<Said<Status>> {
    let header = Header::parse(body)?;
    let download = || header.get("id_descarcare").map(str::to_owned);
    Some(Ok(match header.get("stare") {
        None => return header.refusal(),
        Some("in prelucrare") => Status::Processing,
        Some("ok") => Status::Filed { download: download()? },
        Some("nok") => Status::Failed { download: download()? },
        Some("XML cu erori nepreluat de sistem") => Status::NotTakenIn,
        Some(other) => return Some(Err(format!("stare={other}"))),
    }))
}

pub fn download(body: &Bytes) -> Option<Said<Bytes>> {
    if body.starts_with(b"PK") { Some(Ok(body.clone())) } else { error(body).map(Err) }
}

pub fn page(body: &Bytes) -> Option<Said<Page>> {
    match error(body) {
        Some(words) if words.starts_with(NO_MESSAGES) => Some(Ok(Page::default())),
        Some(words) => Some(Err(words)),
        None => serde_json::from_slice(body).ok().map(Ok),
    }
}

/// Of an answer with status 400.
pub fn message(body: &[u8]) -> String {
    first_object_text(body, "message").unwrap_or_default()
}

fn error(body: &[u8]) -> Option<String> {
    first_object_text(body, "eroare")
}

/// What follows the object is ignored, since the contract's daily-cap answer has a brace too many.
fn first_object_text(body: &[u8], field: &str) -> Option<String> {
    let value = serde_json::Deserializer::from_slice(body).into_iter::<serde_json::Value>().next()?.ok()?;
    Some(value.get(field)?.as_str()?.trim().to_owned())
}

pub fn digits_after<'a>(text: &'a str, label: &str) -> Option<&'a str> {
    let rest = text.split_once(label)?.1.trim_start();
    rest.split(|c: char| !c.is_ascii_digit()).next().filter(|digits| !digits.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cut_or_foreign_answer_says_nothing() {
        for body in [
            "",
            "<html><header index_incarcare='1'/></html>",
            "<header/>",
            "<header><Errors errorMessage='x'/>",
        ] {
            assert_eq!(upload(&body.into()), None, "{body}");
        }
        assert_eq!(status(&"<header stare='ok'/>".into()), None);
        assert!(page(&"{}".into()).is_none());
    }

    /// Every example answer of ANAF's contract, against what its text or attributes mean.
    #[test]
    #[ignore = "needs ../shared"]
    fn the_contracts_examples_are_understood() {
        let examples = |file: &str| {
            let path =
                format!("{}/../../../shared/contracts/anaf/{file}.openapi.json", env!("CARGO_MANIFEST_DIR"));
            let contract: serde_json::Value = serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap();
            let inside =
                |value: &serde_json::Value| value.as_object().unwrap().values().cloned().collect::<Vec<_>>();
            let operations = inside(&contract["paths"]).into_iter().flat_map(|path| inside(&path));
            let media = operations.flat_map(|operation| inside(&operation["responses"]["200"]["content"]));
            let values =
                media.flat_map(|media| inside(&media["examples"])).map(|example| example["value"].clone());
            values
                .map(|value| Bytes::from(value.as_str().map_or(value.to_string(), str::to_owned)))
                .collect::<Vec<_>>()
        };
        fn tally<T>(bodies: Vec<Bytes>, read: fn(&Bytes) -> Option<Said<T>>) -> [usize; 4] {
            let said: Vec<_> = bodies.iter().map(read).collect();
            let refused = |test: fn(&str) -> bool| {
                said.iter().flatten().filter(|it| it.as_ref().is_err_and(|words| test(words))).count()
            };
            let values = said.iter().flatten().flatten().count();
            [
                values,
                refused(denies_rights),
                refused(|words| words.starts_with(CAP_REACHED)),
                said.iter().filter(|it| it.is_none()).count(),
            ]
        }
        // Values, lack of rights, daily caps, not understood.
        assert_eq!(tally(examples("upload"), upload), [2, 4, 0, 0]);
        assert_eq!(tally(examples("staremesaj"), status), [4, 1, 1, 0]);
        assert_eq!(tally(examples("listamesaje"), page), [4, 4, 2, 0]);
        // Its example of success is a sentence in place of a ZIP.
        assert_eq!(tally(examples("descarcare"), download), [0, 0, 1, 1]);
        let refusals = examples("descarcare").into_iter().filter_map(|body| error(&body));
        assert_eq!(refusals.filter(|words| withholds(words)).count(), 2);
    }
}
