//! Corrections through the command line and the API: their order, their races and what they wait for.

use kwit_store::{on_both_engines, testing::Database};
use serde_json::{Value, json};

use crate::{
    cases::{case, findings},
    site::{SELLER, Site, fa3, repository},
};

on_both_engines!(
    a_correction_s_place_in_an_upload_does_not_matter,
    of_two_that_arrive_at_once_only_one_undoes_the_sale,
    a_correction_that_builds_on_a_rejected_one_is_not_filed,
    every_channel_s_invoice_is_cancelled_by_its_number_alone,
    a_correction_of_several_invoices_counts_against_them_together,
    a_settlement_is_held_against_its_advances,
    an_advance_is_deducted_once_in_ubl_too,
);

fn read(path: String) -> Value {
    serde_json::from_slice(&std::fs::read(path).unwrap()).unwrap()
}

/// Ten at 100.00, for 1,230.00.
fn sale(number: &str) -> Value {
    let mut sale = read(case("original-net.json"));
    sale["number"] = number.into();
    sale
}

/// Changes the price of the ten.
fn reprice(number: &str, of: &str, from: u32, to: u32) -> Value {
    let mut correction = read(case("correction-first.json"));
    (correction["number"], correction["corrects"][0]["number"]) = (number.into(), of.into());
    correction["correction"]["before"]["lines"][0]["unit_price"] = from.into();
    correction["lines"][0]["unit_price"] = to.into();
    correction
}

fn take_back(number: &str, of: &[&str], quantity: i32) -> Value {
    let mut correction = sale(number);
    correction["type"] = "correction".into();
    correction["corrects"] = of.iter().map(|number| json!({"number": number})).collect();
    correction["lines"][0]["quantity"] = json!(-quantity);
    correction
}

fn cancel(number: &str, of: &str) -> Value {
    json!({"number": number, "issue_date": "2026-12-30", "corrects": [{"number": of}], "correction": {"cancel": true}})
}

/// A correction as other software would write it, for `quantity` of the ten sacks that [`fa3`] sells.
fn xml_correction(number: &str, of: &str, quantity: u32) -> String {
    let corrects = format!(
        "KOR</RodzajFaktury><DaneFaKorygowanej><DataWystFaKorygowanej>2026-12-21</DataWystFaKorygowanej>\
         <NrFaKorygowanej>{of}</NrFaKorygowanej><NrKSeFN>1</NrKSeFN></DaneFaKorygowanej>"
    );
    let cents = |each: u32| format!("-{}.{:02}", each * quantity / 100, each * quantity % 100);
    fa3(SELLER, number)
        .replace("VAT</RodzajFaktury>", &corrects)
        .replace("<P_8B>10", &format!("<P_8B>-{quantity}"))
        .replace("800.00", &cents(8000))
        .replace("184.00", &cents(1840))
        .replace("984.00", &cents(9840))
}

fn lines(invoices: &[Value]) -> String {
    invoices.iter().map(|invoice| format!("{invoice}\n")).collect()
}

fn outcome(row: &Value) -> String {
    row["total"].as_str().map_or_else(|| findings(row).join(", "), str::to_owned)
}

async fn a_correction_s_place_in_an_upload_does_not_matter(database: Database) {
    let site = Site::on(&database);
    // The numbers do not tell the order either, and the original is in another chunk.
    let mut invoices = vec![
        cancel("A", "B"),
        reprice("B", "C", 80, 70),
        reprice("C", "D", 90, 80),
        reprice("D", "FV", 100, 90),
    ];
    invoices.extend((0..510).map(|at| sale(&format!("other/{at}"))));
    invoices.push(sale("FV"));
    site.write("in/1.jsonl", lines(&invoices));
    site.write("in/0.xml", xml_correction("X/2", "X", 6));
    site.write("in/2.xml", xml_correction("X/1", "X", 5));
    site.write("in/3.xml", fa3(SELLER, "X"));
    for flag in ["--dry-run", "--timeout=4m"] {
        let rows = site.kwit(&format!("send --json in {flag}")).exits(1).rows();
        let first: Vec<_> = rows[..5].iter().map(outcome).collect();
        assert_eq!(
            first,
            ["doubt correction-below-zero", "-861.00", "-123.00", "-123.00", "-123.00"],
            "{flag}"
        );
        assert!(rows[1..5].iter().all(|row| row["corrects"][0]["number"] == "FV"));
        assert_eq!((rows.len(), outcome(&rows[516])), (518, "-492.00".to_owned()));
        assert!(flag == "--dry-run" || rows[1..].iter().all(|row| row["state"] == "accepted"));
    }

    let server = site.serve();
    let upload = [cancel("K/2", "G"), json!({"number": "bad"}), reprice("K/1", "G", 100, 50), sale("G")];
    let items = server.post("/invoices/bulk", lines(&upload)).await.1["items"].take();
    let told: Vec<_> = items
        .as_array()
        .unwrap()
        .iter()
        .map(|it| (it["name"].clone(), it["invoice"]["total"].clone()))
        .collect();
    assert_eq!(
        json!(told),
        json!([["line 1", "-615.00"], ["line 2", null], ["line 3", "-615.00"], ["line 4", "1230.00"]])
    );
    // Held against the corrections so far, a repeat would meet itself.
    assert_eq!(server.post("/validate", &upload[2]).await.1["valid"], true);
    assert_eq!(findings(&server.post("/validate", cancel("K/3", "G")).await.1), ["doubt correction-empty"]);
}

async fn of_two_that_arrive_at_once_only_one_undoes_the_sale(database: Database) {
    let site = Site::on(&database).with("KWIT_API__BUDGETS", "off");
    let (one, other) = (site.serve(), site.serve());
    for round in 0..10 {
        let of = format!("FV/{round}");
        assert_eq!(one.post("/invoices", sale(&of)).await.0, 202);
        let number = |letter| format!("K/{round}{letter}");
        let replies = tokio::join!(
            one.post("/invoices", cancel(&number('a'), &of)),
            other.post("/invoices", take_back(&number('b'), &[&of], 10)),
            one.post("/invoices", reprice(&number('c'), &of, 100, 0)),
            other.post("/invoices", cancel(&number('d'), &of)),
        );
        let mut statuses = [replies.0.0, replies.1.0, replies.2.0, replies.3.0];
        statuses.sort_unstable();
        assert_eq!(statuses, [202, 422, 422, 422], "{replies:?}");
    }
}

async fn a_correction_that_builds_on_a_rejected_one_is_not_filed(database: Database) {
    let site = Site::on(&database);
    let sandbox = site.sandbox();
    sandbox.script(json!({"effect": {"invoice_status": {"code": 450}}, "invoice_number": "K/1"})).await;
    site.write("in.jsonl", lines(&[sale("FV"), reprice("K/1", "FV", 100, 90), cancel("K/2", "FV")]));
    let rows = site.kwit("send --json in.jsonl").exits(1).says("now comes to -1230.00").rows();
    assert_eq!(
        (&rows[1]["state"], &rows[2]["state"], &rows[2]["sha256"]),
        (&json!("rejected"), &json!("blocked"), &Value::Null)
    );

    site.kwit(&format!("cancel {}", rows[2]["id"].as_str().unwrap())).exits(0);
    site.write("again.json", cancel("K/2", "FV").to_string());
    assert_eq!(site.kwit("send --json --again again.json").exits(0).row()["total"], "-1230.00");
}

async fn every_channel_s_invoice_is_cancelled_by_its_number_alone(database: Database) {
    let site = Site::on(&database);
    let mut originals = Vec::new();
    for (folder, channel) in [
        ("fa3", "PL-KSEF"),
        ("ro", "RO-EFACTURA"),
        ("fr", "FR-PA"),
        ("peppol", "PEPPOL"),
        ("de", "DE-XRECHNUNG"),
    ] {
        let folder = repository(&format!("examples/{folder}"));
        originals.extend(site.kwit_with(&["send", "--json", "--channel", channel, &folder]).exits(0).rows());
    }
    let cancellations: Vec<_> = originals
        .iter()
        .zip(1..)
        .map(|(it, at)| cancel(&format!("K-{at}"), it["number"].as_str().unwrap()))
        .collect();
    site.write("in.jsonl", lines(&cancellations));
    let rows = site.kwit("send --json in.jsonl").exits(0).rows();
    assert_eq!(rows.len(), 11);
    for (row, original) in rows.iter().zip(&originals) {
        let (kind, sign) = if row["channel"] == "PL-KSEF" { ("KOR", "-") } else { ("381", "") };
        assert_eq!((&row["type"], outcome(row)), (&json!(kind), format!("{sign}{}", outcome(original))));
        for field in ["channel", "seller", "buyer", "currency"] {
            assert_eq!(row[field], original[field]);
        }
    }
    let again = cancellations.iter().map(|it| {
        cancel(
            &format!("{}-again", it["number"].as_str().unwrap()),
            it["corrects"][0]["number"].as_str().unwrap(),
        )
    });
    site.write("again.jsonl", lines(&again.collect::<Vec<_>>()));
    for row in site.kwit("send --json again.jsonl").exits(1).rows() {
        assert!(outcome(&row).ends_with(" correction-empty"), "{row}");
    }
    site.write("unknown.json", cancel("K", "none").to_string());
    site.kwit("send unknown.json").exits(1).says("unknown-original");
    site.kwit("validate unknown.json").exits(0).says("original-not-checked");
}

async fn a_correction_of_several_invoices_counts_against_them_together(database: Database) {
    let site = Site::on(&database);
    let server = site.serve();
    let post = async |invoice: Value| outcome(&server.post("/invoices", invoice).await.1);
    assert_eq!([post(sale("A")).await, post(sale("B")).await], ["1230.00"; 2]);
    assert_eq!(post(take_back("K/1", &["A", "B"], 21)).await, "doubt correction-below-zero");
    assert_eq!(post(take_back("K/1", &["A", "B"], 15)).await, "-1845.00");
    assert_eq!(post(take_back("K/2", &["A"], 6)).await, "doubt correction-below-zero");
    assert_eq!(post(cancel("K/2", "A")).await, "doubt cancel-incomplete");
    assert_eq!(post(take_back("K/2", &["A"], 5)).await, "-615.00");
}

/// The store of 0.1 has no corrections, so three of its invoices are made into a sale and two of them.
#[tokio::test]
async fn corrections_from_before_an_upgrade_count() {
    let site = crate::stores::of_first_release(None, 3);
    let store = rusqlite::Connection::open(site.path("data/kwit.db")).unwrap();
    for (key, number, original) in [(1000, "X", None), (1001, "X/1", Some("X")), (1002, "X/2", Some("X/1"))] {
        let xml =
            original.map_or_else(|| fa3(SELLER, number), |original| xml_correction(number, original, 4));
        site.write("file.xml", &xml);
        let it = Site::new()
            .kwit_with(&["send", "--json", "--dry-run", site.path("file.xml").to_str().unwrap()])
            .row();
        let details = json!({
            "seller_name": it["seller"]["name"], "buyer": it["buyer"], "currency": "PLN", "total": it["total"],
            "corrects": it["corrects"], "qr": it["qr"],
        });
        let set = "UPDATE invoices SET number = ?2, kind = ?3, details = ?4, issue_date = ?5,
                network_id = (SELECT network_id FROM invoices WHERE key = ?1 - 999) WHERE key = ?1";
        let values = (key, number, it["type"].as_str(), details.to_string(), it["issue_date"].as_str());
        store.execute(set, values).unwrap();
        store.execute("UPDATE documents SET bytes = ?2 WHERE invoice = ?1", (key, xml.as_bytes())).unwrap();
    }
    drop(store);

    site.write("d.xml", xml_correction("X/3", "X", 3));
    site.kwit("send --client acme d.xml").exits(1).says("correction-below-zero");
    site.write("e.json", cancel("X/3", "X").to_string());
    assert_eq!(site.kwit("send --client acme --json e.json").exits(0).row()["total"], "-196.80");
}

/// Peppol and mail give their verdict in the very call that sends.
#[test]
fn a_correction_follows_its_original_in_one_run_on_every_channel() {
    let site = Site::new();
    let examples =
        ["json/01-domestic.json", "peppol/services.json"].map(|name| repository(&format!("examples/{name}")));
    let folders =
        ["ro", "fr", "de"].map(|name| std::fs::read_dir(repository(&format!("examples/{name}"))).unwrap());
    let others = folders.into_iter().flatten().map(|entry| entry.unwrap().path().display().to_string());
    let mut invoices = Vec::new();
    for (path, at) in others.chain(examples).filter(|path| path.ends_with(".json")).zip(1..) {
        let mut original = read(path);
        original["number"] = format!("F-{at}").into();
        invoices.extend([cancel(&format!("K-{at}"), &format!("F-{at}")), original]);
    }
    site.write("in.jsonl", lines(&invoices));
    let rows = site.kwit("send --json in.jsonl --timeout 3m").exits(0).rows();
    let channels: std::collections::BTreeSet<_> = rows.iter().map(|row| row["channel"].to_string()).collect();
    assert_eq!((rows.len(), channels.len()), (invoices.len(), 5));
}

#[test]
fn xml_that_does_not_fit_its_original_s_fate_or_date_is_held_back() {
    let site = Site::new();
    site.write("in/1.xml", xml_correction("X/1", "X", 1));
    site.write("in/2.xml", fa3(SELLER, "X").replace("984.00", "948.00"));
    let rows = site.kwit("send --json in").exits(1).rows();
    assert_eq!([outcome(&rows[0]), outcome(&rows[1])], ["doubt original-refused", "doubt total-gross"]);

    site.write("in/2.xml", fa3(SELLER, "X"));
    site.write("in/3.xml", xml_correction("X/2", "X", 1).replace("<P_1>2026-12-21", "<P_1>2026-12-20"));
    let rows = site.kwit("send --json in").exits(1).rows();
    assert_eq!([outcome(&rows[0]), outcome(&rows[2])], ["-98.40", "doubt correction-date"]);
}

#[test]
fn an_early_correction_in_another_currency_is_not_added_up() {
    let site = Site::new();
    site.write("early.xml", xml_correction("X/1", "X", 1));
    site.kwit("send early.xml").exits(0);
    let mut original = sale("X");
    (original["currency"], original["exchange_rate"]) = ("EUR".into(), "4.3".into());
    site.write("in.jsonl", lines(&[original, cancel("X/2", "X")]));
    assert_eq!(outcome(&site.kwit("send --json in.jsonl").exits(1).rows()[1]), "doubt cancel-incomplete");
}

async fn a_settlement_is_held_against_its_advances(database: Database) {
    let site = Site::on(&database).with("KWIT_API__BUDGETS", "off");
    let server = site.serve();
    let post = async |invoice: Value| {
        let (status, reply) = server.post("/invoices", invoice).await;
        outcome(&if status == 202 { server.once(&reply, "accepted").await } else { reply })
    };
    let mut advance = sale("Z");
    (advance["type"], advance["advance_payments"]) =
        ("advance".into(), json!([{"amount": "500", "date": "2026-12-01"}]));
    let settlement = |number, amount: u32, changes: Value| {
        let mut settlement = sale(number);
        (settlement["type"], settlement["advance_invoices"]) =
            ("settlement".into(), json!([{"number": "Z", "amount": amount}]));
        settlement.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        settlement
    };
    let stranger =
        json!({"name": "Inna", "tax_id": "2222222222", "address": {"street": "A", "country": "PL"}});
    assert_eq!(post(advance).await, "500.00");
    for (amount, changes) in [
        (501, json!({})),
        (500, json!({"currency": "EUR", "exchange_rate": "4.3"})),
        (500, json!({"buyer": stranger})),
    ] {
        assert_eq!(post(settlement("R/1", amount, changes)).await, "doubt advance-mismatch");
    }
    assert_eq!(post(settlement("R/1", 500, json!({}))).await, "730.00");
    assert_eq!(post(settlement("R/2", 500, json!({}))).await, "doubt advance-mismatch");
    assert_eq!(post(cancel("K/2", "Z")).await, "doubt cancel-incomplete");
    assert_eq!([post(cancel("K/1", "R/1")).await, post(cancel("K/2", "Z")).await], ["-730.00", "-500.00"]);
    assert_eq!(post(settlement("R/2", 500, json!({}))).await, "doubt advance-mismatch");
}

async fn an_advance_is_deducted_once_in_ubl_too(database: Database) {
    let site = Site::on(&database).with("KWIT_API__BUDGETS", "off");
    let server = site.serve();
    let post = async |number: &str, changes: Value| {
        let mut invoice = read(repository("examples/peppol/services.json"));
        invoice["number"] = number.into();
        invoice.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        server.post("/invoices", invoice).await
    };
    let advance = json!({"type": "advance", "advance_payments": [{"amount": "500", "date": "2026-12-01"}]});
    let settlement = json!({"type": "settlement", "advance_invoices": [{"number": "Z", "amount": "500"}]});
    server.once(&post("Z", advance).await.1, "accepted").await;
    server.once(&post("R/1", settlement.clone()).await.1, "accepted").await;
    assert_eq!(outcome(&post("R/2", settlement.clone()).await.1), "doubt advance-mismatch");
    server.once(&server.post("/invoices", cancel("K/1", "R/1")).await.1, "accepted").await;
    assert_eq!(post("R/2", settlement).await.0, 202);
}
