//! The files that the repository publishes. `KWIT_UPDATE=1` writes the generated ones anew.

use std::fs;

use kwit_documents::{KsefNumber, Original, SellerDefaults, json_schema};
use utoipa::{PartialSchema, ToSchema};

use super::*;

pub(super) struct Example {
    pub(super) name: String,
    pub(super) json: Vec<u8>,
    pub(super) document: Document,
}

/// Renders the folder in order, as sending it would: each may refer to those before it.
pub(super) fn rendered() -> Vec<Example> {
    let mut paths: Vec<_> =
        fs::read_dir(repository("examples/json")).unwrap().map(|e| e.unwrap().path()).collect();
    paths.sort();
    let mut examples: Vec<Example> = Vec::new();
    for path in paths {
        let json = fs::read(&path).unwrap();
        let draft = Draft::parse(&json).unwrap();
        let find = |number: &str| {
            let (index, earlier) =
                examples.iter().enumerate().find(|(_, e)| e.document.facts.number == number)?;
            let mut endings = (0..=u8::MAX).map(|sum| format!("9999999999-20261222-{index:012X}-{sum:02X}"));
            let network_id = endings.find(|number| KsefNumber::read(number).is_ok());
            Some(Original {
                number: number.to_owned(),
                issue_date: earlier.document.facts.issue_date,
                network_id,
                leads_to: Vec::new(),
            })
        };
        let originals: Vec<_> =
            draft.originals().iter().map(|wanted| find(wanted.number.as_deref()?)).collect();
        let reading = draft.render(&RenderContext { originals: &originals, ..context() });
        assert_eq!(reading.findings, [], "{path:?}");
        let document = reading.document.unwrap();
        assert_eq!(find(&document.facts.number), None, "{path:?} repeats a number");
        examples.push(Example {
            name: path.file_stem().unwrap().to_str().unwrap().to_owned(),
            json,
            document,
        });
    }
    examples
}

#[track_caller]
fn assert_fresh(path: &str, content: &str) {
    if std::env::var_os("KWIT_UPDATE").is_some() {
        fs::write(repository(path), content).unwrap();
    }
    let stored = fs::read_to_string(repository(path)).unwrap().replace("\r\n", "\n");
    assert!(stored == content, "{path} is stale: run this test with KWIT_UPDATE=1 and read the diff");
}

#[test]
fn each_example_gives_its_golden_xml() {
    let examples = rendered();
    for Example { name, document, .. } in &examples {
        let path = format!("crates/documents/tests/golden/{name}.xml");
        assert_fresh(&path, std::str::from_utf8(&document.bytes).unwrap());
        // Totals that do not add up would be warnings here.
        assert_eq!(kwit_documents::read_xml(document.bytes.clone(), None, now()).findings, [], "{name}");
    }
    for kind in ["VAT", "UPR", "ZAL", "ROZ", "KOR", "KOR_ZAL", "KOR_ROZ"] {
        assert!(examples.iter().any(|example| example.document.facts.kind == kind), "no example of {kind}");
    }
}

#[test]
fn the_published_schema_is_fresh() {
    assert_fresh("docs/invoice.schema.json", &format!("{:#}\n", json_schema()));
}

#[test]
fn openapi_gets_the_same_schema() {
    let published = json_schema().to_string().replace("#/$defs/", "#/components/schemas/");
    let published: Value = serde_json::from_str(&published).unwrap();
    let mut components = Vec::new();
    Draft::schemas(&mut components);
    let components: serde_json::Map<_, _> =
        components.into_iter().map(|(name, schema)| (name, json!(schema))).collect();
    assert_eq!(Value::from(components), published["$defs"]);
    for part in ["properties", "required", "additionalProperties"] {
        assert_eq!(json!(Draft::schema())[part], published[part], "{part}");
    }
    assert_eq!(json!(SellerDefaults::schema())["required"], json!(["tax_id"]));
}

#[test]
fn the_manual_names_every_field_and_word() {
    let manual = fs::read_to_string(repository("docs/reference/json-invoice.md")).unwrap();
    let schema = json_schema();
    let objects = schema["$defs"].as_object().unwrap().values().chain([&schema]);
    let mut absent = Vec::new();
    for (name, field) in objects.flat_map(|object| object["properties"].as_object().unwrap()) {
        // Channels have a page of their own, and the GTU codes are given as a range.
        let words = field["enum"].as_array().filter(|_| name != "channel" && name != "gtu");
        let words = words.into_iter().flatten().map(|word| word.as_str().unwrap());
        absent.extend(words.chain([name.as_str()]).filter(|word| !manual.contains(&format!("{word}`"))));
    }
    assert_eq!(absent, [""; 0]);
}
