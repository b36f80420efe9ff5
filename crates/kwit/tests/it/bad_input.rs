//! Oversized, deeply nested, bloated and truncated input, with little memory to take it in.

use std::{io::Write, process::Command};

use futures_util::future::join_all;
use serde_json::Value;

use crate::site::{KWIT, Process, SELLER, Site, fa3};

const UBL: &str = include_str!("../../../../examples/ro/domestic.xml");
const JSON: &str = include_str!("../../../../examples/json/01-domestic.json");
/// Just within the limit on a body.
const FULL: usize = 4_990_000;
const MOST_KILOBYTES: u64 = 500_000;

/// Kwit, which aborts if it reserves more than this. Threads' stacks count, so they are few.
fn capped(site: &Site, kilobytes: u64) -> Command {
    let (mut command, script) = (site.command("sh"), format!("ulimit -d {kilobytes}; exec \"$0\" \"$@\""));
    command.env("TOKIO_WORKER_THREADS", "2").args(["-c", &script, KWIT]);
    command
}

fn filled(document: &str, before: &str, filler: impl Fn(usize) -> String) -> Vec<u8> {
    let mut filling = String::new();
    for at in 0.. {
        match filler(at) {
            more if document.len() + filling.len() + more.len() < FULL => filling.push_str(&more),
            _ => break,
        }
    }
    assert!(document.contains(before));
    document.replacen(before, &format!("{filling}{before}"), 1).into_bytes()
}

/// Each is cheap to refuse, so every route gets them all.
fn broken() -> Vec<(&'static str, Vec<u8>)> {
    let xml = fa3(SELLER, "FV/1");
    let entities = "<!DOCTYPE a [<!ENTITY b \"bb\"><!ENTITY c \"&b;&b;\">]><a>&c;</a>";
    vec![
        ("nested arrays", "[".repeat(200_000).into()),
        ("nested objects", "{\"metadata\":".repeat(50_000).into()),
        ("nested FA(3)", xml.replace("<Fa>", &"<Fa>".repeat(100_000)).into()),
        ("nested UBL", UBL.replacen("<cac:Party>", &"<cac:Party>".repeat(50_000), 1).into()),
        ("entities", entities.into()),
        ("half an FA(3)", xml.as_bytes()[..xml.len() / 2].into()),
        ("half a UBL", UBL.as_bytes()[..UBL.len() / 2].into()),
        ("half a JSON", JSON.as_bytes()[..JSON.len() / 2].into()),
        ("half a ZIP", bomb(1)[..500].into()),
        ("half a PDF", b"%PDF-1.7\n1 0 obj\n<< /Type /Catalog".into()),
    ]
}

/// Within the limits, and made to cost as much memory as so many bytes can.
fn bloated() -> Vec<(&'static str, Vec<u8>)> {
    let xml = fa3(SELLER, "FV/1");
    vec![
        ("empty elements in FA(3)", filled(&xml, "</Fa>", |_| "<FaWiersz/>".into())),
        ("empty elements in UBL", filled(UBL, "</cac:InvoiceLine>", |_| "<a/>".into())),
        ("empty lines in UBL", filled(UBL, "</Invoice>", |_| "<cac:InvoiceLine/>".into())),
        (
            "attributes",
            filled(&UBL.replacen("<cac:Party>", "<cac:Party />", 1), "/>", |at| format!("a{at}='' ")),
        ),
        ("prefixes", filled(&xml.replace("<Fa>", "<Fa \t>"), "\t>", |at| format!("xmlns:a{at}='b' "))),
        ("empty lines in JSON", filled("{\"lines\":[{}]}", "{}]", |_| "{},".into())),
        ("numbers in JSON", filled("{\"metadata\":[0]}", "0]", |_| "0,".into())),
    ]
}

/// A ZIP with one entry of this many megabytes.
fn bomb(megabytes: usize) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    zip.start_file("big.xml", zip::write::SimpleFileOptions::default().compression_level(Some(1))).unwrap();
    let megabyte = vec![b' '; 1_000_000];
    (0..megabytes).for_each(|_| zip.write_all(&megabyte).unwrap());
    zip.finish().unwrap().into_inner()
}

/// An upload answers 200 and refuses each entry, and a dry run says that it is not valid.
async fn assert_refused(server: &Process, (method, path): &(String, String), (name, body): &(&str, Vec<u8>)) {
    let reply = server.try_call(method.to_uppercase().parse().unwrap(), path, body.clone()).await;
    let (status, text) = reply.unwrap_or_else(|error| panic!("{name} to {path}: {error}"));
    assert!(text.len() < 1_000_000, "{name} to {path}: a reply of {} bytes", text.len());
    let reply: Value = serde_json::from_str(&text).unwrap();
    let entries = reply["items"].as_array();
    let refused =
        reply["valid"] == false || entries.is_some_and(|all| all.iter().all(|it| it["invoice"].is_null()));
    assert!((400..500).contains(&status) || refused, "{name} to {path}: {status} {text:.300}");
}

#[tokio::test]
async fn the_api_refuses_it_all_and_stays_up() {
    let site = Site::new().with("KWIT_API__BUDGETS", "off");
    // What the allocator reserves for calls that overlap depends on timing. So the cap only stops a
    // runaway, and the limit is checked on the memory that was really used.
    let server = site.serve_by(capped(&site, 4 * MOST_KILOBYTES));
    let (_, invoice) = server.post("/invoices/xml", fa3(SELLER, "FV/0")).await;
    let id = invoice["id"].as_str().unwrap();

    let mut routes = Vec::new();
    for (path, methods) in server.get("/openapi.json").await["paths"].as_object().unwrap() {
        let path = path.replace("{id}", if path.starts_with("/clients") { "local" } else { id });
        let with_body = methods.as_object().unwrap().iter().filter(|(_, it)| it["requestBody"].is_object());
        routes.extend(with_body.map(|(method, _)| (method.clone(), path.replace("{client}", "local"))));
    }
    assert!(routes.len() > 10);
    let broken = broken();
    for (route, input) in routes.iter().flat_map(|route| broken.iter().map(move |input| (route, input))) {
        assert_refused(&server, route, input).await;
    }

    let post = |path: &str| ("post".to_owned(), path.to_owned());
    assert_refused(&server, &post("/invoices/bulk"), &("a bomb", bomb(600))).await;
    for input in &bloated() {
        let paths = if input.1.starts_with(b"{") { ["/invoices", "/clients"] } else { ["/invoices/xml"; 2] };
        join_all(paths.map(post).iter().map(|route| assert_refused(&server, route, input))).await;
    }
    server.once(&invoice, "accepted").await;
    assert_eq!(server.get("/invoices").await["items"].as_array().unwrap().len(), 1);
    assert!(server.peak_kilobytes() < MOST_KILOBYTES, "{} kB", server.peak_kilobytes());
}

#[test]
fn the_command_line_refuses_it_all_and_sends_the_rest() {
    let site = Site::new();
    let mut inputs = broken();
    inputs.push(("too large", vec![b' '; 11_000_000]));
    inputs.iter().for_each(|(name, bytes)| site.write(&format!("in/{name}.xml"), bytes));
    site.write("in/bomb.zip", bomb(20));
    std::fs::File::create(site.path("in/huge.json")).unwrap().set_len(50_000_000_000).unwrap();
    site.write("in/z.xml", fa3(SELLER, "FV/1"));

    let output = capped(&site, MOST_KILOBYTES).args(["send", "--json", "in"]).output().unwrap();
    assert_eq!(output.status.code(), Some(1), "{}", String::from_utf8_lossy(&output.stderr));
    let rows = output.stdout.split_inclusive(|&byte| byte == b'\n');
    let rows: Vec<Value> = rows.map(|row| serde_json::from_slice(row).unwrap()).collect();
    let (sent, refused): (Vec<_>, Vec<_>) = rows.iter().partition(|row| row["state"] == "accepted");
    assert_eq!((sent.len(), refused.len()), (1, inputs.len() + 2));
    assert!(refused.iter().all(|row| row["problem"]["message"].is_string()));
}
