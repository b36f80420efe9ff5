//! All that the other client can see of itself, and where the operator's `route=seller` sends its sellers.

use std::{
    collections::BTreeMap,
    io::{Cursor, Read, Write},
};

use futures_util::{StreamExt, stream};
use kwit_core::Sha256;
use kwit_store::Location;
use reqwest::Method;
use serde_json::{Value, json};

use super::scene::{OTHER, Scene};

const ROUTING: &str = "route=seller";

/// The fields that change although nothing of the client's has.
const NOT_ITS_OWN: [(&str, &[&str]); 3] = [
    // A countdown.
    ("/care", &["seconds_left"]),
    // All who file for a taxpayer share its quota, whose use moves with the clock, as forecasts do.
    ("/limits", &["used", "next_call_at", "drained_at", "drain_seconds", "seconds_per_invoice"]),
    // The end of the stream of everybody's events.
    ("/events", &["cursor"]),
];

/// By what was asked.
type View = BTreeMap<String, Value>;

pub struct Watch {
    last: View,
    store: rusqlite::Connection,
    store_version: i64,
    /// How many have been taken.
    pub views: usize,
}

impl Watch {
    pub async fn begin(scene: &Scene) -> Self {
        let Location::Sqlite(path) = &scene.rig.database.location else { panic!("the store is SQLite") };
        let store = rusqlite::Connection::open(path).unwrap();
        let mut watch = Self { last: view(scene).await, store, store_version: 0, views: 1 };
        assert_eq!(watch.changes(scene).await, [""; 0], "the view changes by itself");
        assert_eq!(watch.last[ROUTING][0], OTHER);
        watch
    }

    pub fn reads(&self) -> usize {
        self.last.len()
    }

    /// Most calls are refused and commit nothing, and a view takes far longer than a call.
    pub async fn changes_if_written(&mut self, scene: &Scene) -> Vec<String> {
        if self.version() == self.store_version { Vec::new() } else { self.changes(scene).await }
    }

    /// Since the last view.
    pub async fn changes(&mut self, scene: &Scene) -> Vec<String> {
        let before = std::mem::replace(&mut self.last, view(scene).await);
        (self.store_version, self.views) = (self.version(), self.views + 1);
        before.iter().filter_map(|(asked, was)| difference(asked, was, &self.last[asked])).collect()
    }

    /// It changes with every commit by another connection.
    fn version(&self) -> i64 {
        self.store.pragma_query_value(None, "data_version", |row| row.get(0)).unwrap()
    }
}

async fn view(scene: &Scene) -> View {
    let mut paths = Vec::new();
    for operation in scene.document.reads() {
        // A PDF is slow to draw, and is made from the invoice and its document, which are all read.
        let most = if operation.template.ends_with("/pdf") { 1 } else { usize::MAX };
        let filled = operation.paths(|kind| scene.other.ids(kind)).into_iter().take(most);
        paths.extend(filled.map(|path| scene.with_required_query(&operation, path)));
    }
    let reads = stream::iter(paths).map(async |path| (format!("GET {path}"), read(scene, &path).await));
    let mut view: View = reads.buffer_unordered(4).collect().await;
    view.insert(ROUTING.to_owned(), routing(scene).await);
    view
}

async fn read(scene: &Scene, path: &str) -> Value {
    let reply = scene.other.caller.request(Method::GET, path).send().await.unwrap();
    let (status, bytes) = (reply.status().as_u16(), reply.bytes().await.unwrap());
    assert!(![400, 422].contains(&status), "GET {path}: {bytes:?}");
    let mut body = serde_json::from_slice(&bytes).unwrap_or_else(|_| hashes(&bytes));
    for (_, fields) in NOT_ITS_OWN.iter().filter(|(of, _)| *of == path) {
        remove(&mut body, fields);
    }
    json!({"status": status, "body": body})
}

/// For each seller, the client that would get its invoice, or the problem that it would meet.
async fn routing(scene: &Scene) -> Value {
    let mut zip = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (place, invoice) in scene.invoices_to_route().iter().enumerate() {
        zip.start_file(format!("{place}.xml"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(invoice).unwrap();
    }
    let upload = zip.finish().unwrap().into_inner();
    let reply = scene.rig.operator.post("/invoices/bulk?dry_run=true&route=seller", upload).await.expect(200);
    assert!(!reply.text().contains("invalid-invoice"), "{}", reply.text());
    // A problem's text is for the operator, and names every client that has a credential of its own.
    let client = |item: &Value| item.pointer("/invoice/client").unwrap_or(&item["problem"]["type"]).clone();
    reply.json()["items"].as_array().unwrap().iter().map(client).collect()
}

/// A ZIP is taken file by file, since it also holds the time at which it was made.
fn hashes(bytes: &[u8]) -> Value {
    let Ok(mut zip) = zip::ZipArchive::new(Cursor::new(bytes)) else { return json!(Sha256::of(bytes)) };
    let file = |place| {
        let (mut file, mut bytes) = (zip.by_index(place).ok()?, Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        let name = file.name().unwrap().into_owned();
        let has_time = ["docProps/core.xml", "export.json", "SHA256SUMS"].contains(&name.as_str());
        Some((name, if has_time { Value::Null } else { hashes(&bytes) }))
    };
    Value::Object((0..).map_while(file).collect())
}

fn remove(value: &mut Value, names: &[&str]) {
    match value {
        Value::Object(fields) => {
            fields.retain(|name, _| !names.contains(&name.as_str()));
            fields.values_mut().for_each(|field| remove(field, names));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| remove(item, names)),
        _ => {}
    }
}

/// The first place at which the two differ.
fn difference(place: &str, was: &Value, is: &Value) -> Option<String> {
    let within = match was {
        _ if was == is => return None,
        Value::Object(fields) if is.is_object() => {
            fields.iter().find_map(|(name, was)| difference(&format!("{place} {name}"), was, &is[name]))
        }
        Value::Array(items) if is.is_array() => {
            items.iter().enumerate().find_map(|(at, was)| difference(&format!("{place} {at}"), was, &is[at]))
        }
        _ => None,
    };
    within.or_else(|| Some(format!("{place}: {:.200} became {:.200}", was.to_string(), is.to_string())))
}
