use std::{
    collections::BTreeMap,
    io::{Cursor, Read},
    process::Command,
};

use futures_util::{StreamExt, TryStreamExt};
use kwit_core::Sha256;
use kwit_engine::{ExportFormat, InvoiceFilter};
use serde_json::Value;

use super::*;

fn unzip(bytes: &[u8]) -> BTreeMap<String, Vec<u8>> {
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).unwrap();
    let read = |place| {
        let (mut file, mut bytes) = (archive.by_index(place).unwrap(), Vec::new());
        file.read_to_end(&mut bytes).unwrap();
        (file.name().unwrap().into_owned(), bytes)
    };
    (0..zip::ZipArchive::new(Cursor::new(bytes)).unwrap().len()).map(read).collect()
}

async fn export(world: &World, tenant: &TenantScope, filter: InvoiceFilter, format: ExportFormat) -> Vec<u8> {
    let export = world.engine.invoices(tenant).export(filter, format).await.unwrap();
    export.into_stream().try_collect::<Vec<_>>().await.unwrap().concat()
}

#[tokio::test(start_paused = true)]
async fn evidence_holds_the_papers_every_attempt_and_their_hashes() {
    let world = world().await;
    let _node = world.start();
    script_for(&world, "FV/1", KsefEffect::InvoiceStatus { code: 550 });
    let id = world.submit("FV/1", Mode::Online).await;
    sleep(HOUR).await;

    let evidence = world.engine.invoices(ALL).evidence(id).await.unwrap();
    assert_eq!(evidence.file_name, format!("evidence_FV-1_{id}.zip"));
    let mut files = unzip(&evidence.bytes);
    let sums = String::from_utf8(files.remove("SHA256SUMS").unwrap()).unwrap();
    let mut sums = Vec::from_iter(sums.lines());
    sums.sort_by_key(|line| &line[66..]);
    assert_eq!(
        sums,
        Vec::from_iter(files.iter().map(|(name, bytes)| format!("{}  {name}", Sha256::of(bytes))))
    );
    assert_eq!(files["document.xml"], fa3(SELLER, "FV/1", world.today()));
    assert_eq!(files["receipt.xml"], world.engine.invoices(ALL).receipt(id).await.unwrap().bytes);
    assert!(files.contains_key("session-receipt.xml") && files.contains_key("history.json"));
    let attempts: Vec<Value> = serde_json::from_slice(&files["attempts.json"]).unwrap();
    assert_eq!(Vec::from_iter(attempts.iter().map(|it| &it["reason"])), ["first", "proven_dead"]);

    let stranger = TenantScope::Client(new_client(&world, "acme").await);
    assert_eq!(world.engine.invoices(&stranger).evidence(id).await.unwrap_err().slug(), "not-found");
}

#[tokio::test(start_paused = true)]
async fn evidence_of_a_json_invoice_holds_its_source() {
    let world = world().await;
    let party = |tax_id| {
        let address = serde_json::json!({"street": "Prosta 1", "postal_code": "00-001", "city": "Warszawa", "country": "PL"});
        serde_json::json!({"name": "Przykład", "tax_id": tax_id, "address": address})
    };
    let invoice = serde_json::json!({
        "channel": "PL-KSEF", "number": "J/1", "issue_date": world.today(), "currency": "PLN",
        "seller": party("PL9999999999"), "buyer": party("PL1111111111"),
        "lines": [{"name": "Usługa", "quantity": "2", "unit_price": "100.00", "vat_rate": "23"}],
    });
    let id = world.hand_in(invoice.to_string().into(), IntakeOptions::default()).await.unwrap().invoice.id;
    let files = unzip(&world.engine.invoices(ALL).evidence(id).await.unwrap().bytes);
    assert_eq!(serde_json::from_slice::<Value>(&files["source.json"]).unwrap()["invoice"]["number"], "J/1");
}

#[tokio::test(start_paused = true)]
async fn an_export_keeps_to_its_client_and_names_files_safely() {
    let world = world().await;
    let _node = world.start();
    let acme = TenantScope::Client(new_client(&world, "acme").await);
    let numbers = ["../../etc", "A/1", "A\\1", "=1+1"];
    for number in numbers {
        submit(&world, "acme", number, world.today()).await;
    }
    submit(&world, "acme", "January", days_ago(&world, 9)).await;
    submit(&world, "local", "another's", world.today()).await;
    sleep(HOUR).await;
    let february = InvoiceFilter { issued_from: "2027-02-01".parse().ok(), ..InvoiceFilter::default() };

    let files = unzip(&export(&world, &acme, february.clone(), ExportFormat::Zip).await);
    assert_eq!(files.len(), 8, "a document and a receipt each");
    for name in files.keys() {
        let name = name.strip_prefix("acme/accepted/2027-02-02_").unwrap();
        assert!(name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c)) && !name.contains(".."));
    }
    assert!(numbers.iter().all(|number| files.values().any(|it| *it == fa3(SELLER, number, world.today()))));

    let table = export(&world, &acme, february, ExportFormat::Csv).await;
    assert!(table.starts_with("\u{feff}id,client,channel,state,number,".as_bytes()));
    let shown = csv::Reader::from_reader(&table[..]).into_records().map(|row| row.unwrap()[4].to_owned());
    assert_eq!(Vec::from_iter(shown), ["'=1+1", "A\\1", "A/1", "../../etc"]);
}

#[tokio::test(start_paused = true)]
async fn an_export_comes_in_pieces_and_lists_each_invoice_once_while_they_change() {
    let world = world().await;
    let ids = upload(&world, 510, world.today(), Mode::Auto).await;
    sleep(SECOND).await;
    let filter = InvoiceFilter { updated_since: Some(world.setup.start), ..InvoiceFilter::default() };
    let stream = world.engine.invoices(ALL).export(filter, ExportFormat::Csv).await.unwrap().into_stream();
    world.engine.invoices(ALL).cancel(ids[0], decision()).await.unwrap();
    let pieces: Vec<_> = stream.map(Result::unwrap).collect().await;
    assert_eq!((pieces.len(), csv::Reader::from_reader(&pieces.concat()[..]).records().count()), (3, 510));
    let mut files = unzip(&export(&world, ALL, InvoiceFilter::default(), ExportFormat::Zip).await);
    let notes = String::from_utf8(files.remove("LEFT-OUT.txt").unwrap()).unwrap();
    assert!(notes.contains("no receipt in this export: 509."), "{notes}");
    assert_eq!(files.len(), 510);
}

#[tokio::test(start_paused = true)]
async fn an_empty_export_is_a_valid_file() {
    let world = world().await;
    let files = unzip(&export(&world, ALL, InvoiceFilter::default(), ExportFormat::Zip).await);
    assert_eq!(Vec::from_iter(files.keys()), ["LEFT-OUT.txt"]);
    assert!(
        export(&world, ALL, InvoiceFilter::default(), ExportFormat::Csv)
            .await
            .ends_with(b"created_at,net,vat,gross,due,due_date,exchange_rate,vat_currency,converted_vat\r\n")
    );
}

#[tokio::test(start_paused = true)]
#[ignore = "needs Python and sha256sum"]
async fn other_programs_unpack_the_evidence_and_agree_with_its_hashes() {
    let (world, folder) = (world().await, tempfile::tempdir().unwrap());
    let evidence = world.engine.invoices(ALL).evidence(world.submit("A", Mode::Auto).await).await.unwrap();
    std::fs::write(folder.path().join("e.zip"), evidence.bytes).unwrap();
    let script = r#"cd "$0" && python3 -m zipfile -e e.zip . && sha256sum --strict -c SHA256SUMS"#;
    assert_eq!(run(Command::new("sh").args(["-c", script]).arg(folder.path())).matches(": OK").count(), 4);
}
