//! Closing a month through the binary, and registers against an independent calculation.

use std::process::Command;

use serde_json::{Value, json};

use crate::site::{SELLER, Site, fa3, repository};

const BUYER: &str = "1111111111";

#[test]
fn the_manuals_page_closes_a_month_for_three_clients() {
    let site = Site::new();
    site.follows(include_str!("../../../../docs/tasks/month-end.md"));

    let rows = site.kwit("month-end --month 2026-12 --no-check --json").exits(0).rows();
    let counts = |it: &Value| {
        json!([
            it["client"],
            it["counts"]["delivered"],
            it["counts"]["filed_elsewhere"],
            it["counts"]["number_gaps"]
        ])
    };
    assert_eq!(
        json!(rows.iter().map(counts).collect::<Vec<_>>()),
        json!([["cafe", 0, 0, 0], ["studio", 3, 1, 1], ["trader", 22, 0, 0]])
    );
    assert_eq!(site.path("december").read_dir().unwrap().count(), 8);
}

#[test]
fn mistakes_in_asking_for_a_register_name_their_flag() {
    let site = Site::new();
    site.kwit("clients create acme").exits(0);
    site.kwit("register --month 12/2026").exits(2).says("like 2026-12");
    site.kwit("register").exits(2).says("Name one as --client");
    site.kwit("register --client acme -o report.pdf").exits(2).says("end in .xlsx or .csv");
    site.kwit("register --client acme --format csv -o report.xlsx").exits(2).says("names a xlsx file");
    site.kwit("register --client acme -o missing/report.xlsx").exits(1).says("cannot be written");
    site.kwit("register --client acme -o REPORT.XLSX").exits(0);
    assert!(std::fs::read(site.path("REPORT.XLSX")).unwrap().starts_with(b"PK"));
    site.kwit("month-end --client acme").exits(1).says("nothing-known");
    site.kwit("month-end --client acme --accept FV/1").exits(2).says("--note");
}

#[test]
fn a_check_that_is_cut_short_is_still_under_way() {
    let site = Site::new();
    site.write("a.xml", fa3(SELLER, "A"));
    site.kwit("send a.xml").exits(0);
    site.kwit("month-end --month 2026-12 --no-check").exits(1).says("not-checked");
    site.kwit("month-end --month 2026-12 --timeout 0s").exits(3).says("Kwit is asking");
    site.kwit("month-end --month 2026-12").exits(0).says("is complete").says("[no-sync]");
    site.kwit("register --month 2026-12 --side purchases").exits(0).says("the purchase register lacks");
}

/// Has the peer work both registers of a month out from the files that the sandbox's buyer received.
fn agreed(site: &Site, month: &str, sides: &[(&str, &str, &str)]) -> Vec<Value> {
    let agreed = sides.iter().map(|(side, client, folder)| {
        let register = format!("register --client {client} --side {side} --month {month}");
        site.write("register.jsonl", site.kwit(&format!("{register} --json")).exits(0).out);
        site.kwit(&format!("{register} -o register.xlsx")).exits(0);
        let files = [*folder, "register.jsonl", "register.xlsx"].map(|name| site.path(name));
        let output = Command::new("python3")
            .args([&repository("peers/check_register.py"), *side])
            .args(files)
            .output()
            .unwrap();
        assert!(output.status.success(), "{month} {side}: {}", String::from_utf8_lossy(&output.stderr));
        serde_json::from_slice(&output.stdout).unwrap()
    });
    agreed.collect()
}

#[test]
#[ignore = "needs ../shared and the Python peers"]
fn the_registers_of_the_ministrys_examples_agree_with_an_independent_calculation() {
    let site = Site::new();
    crate::ministry::examples("M")
        .iter()
        .enumerate()
        .for_each(|(at, text)| site.write(&format!("in/{at}.xml"), text));
    site.kwit("send in").exits(0).says("26 accepted");
    site.kwit("clients create buyer").exits(0);
    site.kwit("inbox --client buyer add in").exits(0);
    let months = (1..=12).map(|month| format!("2026-{month:02}"));
    let totals: Vec<_> = months
        .map(|it| agreed(&site, &it, &[("sales", "local", "in"), ("purchases", "buyer", "in")]))
        .collect();
    let sum = |field: &str| totals.iter().map(|it| it[0][field].as_u64().unwrap()).sum::<u64>();
    // Two are in a foreign currency and name no rate.
    assert_eq!((sum("invoices"), sum("incomplete")), (26, 2));
}

#[test]
#[ignore = "needs the Python peers"]
fn the_registers_of_500_seeded_invoices_agree_with_an_independent_calculation() {
    let site = Site::new();
    let invoices = seeded(500);
    invoices.iter().enumerate().for_each(|(at, it)| site.write(&format!("in/{at:03}.json"), it.to_string()));
    site.kwit("send in").exits(0).says("500 accepted");
    site.write("token", "any");
    site.kwit("clients create buyer").exits(0);
    site.kwit(&format!("credentials add --client buyer --nip {BUYER} --token-file token --sync")).exits(0);
    site.kwit("inbox --client buyer received").exits(0);
    site.kwit("export --client local -o sent.zip").exits(0);
    zip::ZipArchive::new(std::fs::File::open(site.path("sent.zip")).unwrap())
        .unwrap()
        .extract(site.path("sent"))
        .unwrap();

    let totals = agreed(&site, "2026-12", &[("sales", "local", "sent"), ("purchases", "buyer", "received")]);
    let count = |it: &Value, field: &str| it[field].as_u64().unwrap();
    assert_eq!(count(&totals[0], "invoices"), 500);
    assert!(count(&totals[0], "incomplete") > 0 && count(&totals[1], "invoices") > 300, "{totals:?}");
    let corrections = invoices.iter().filter(|it| it.get("corrects").is_some()).count();
    let foreign = invoices.iter().filter(|it| it.get("exchange_rate").is_some()).count();
    assert!(corrections > 100 && foreign > 100, "{corrections} {foreign}");
    println!("{totals:?}, {corrections} corrections, {foreign} with an exchange rate");
}

/// Invoices of December 2026 in four currencies, and corrections of some: by a line, by the rate, or to zero.
fn seeded(count: usize) -> Vec<Value> {
    let mut dice = fastrand::Rng::with_seed(20);
    let party = |name: &str, id: &str| json!({"name": name, "tax_id": id, "address": {"street": "Próbna 2", "postal_code": "30001", "city": "Miasto", "country": id[..2]}});
    let (mut invoices, mut uncorrected): (Vec<Value>, Vec<usize>) = Default::default();
    while invoices.len() < count {
        let place = invoices.len();
        let day = json!(format!("2026-12-{:02}", 1 + place * 28 / count));
        if !uncorrected.is_empty() && dice.u8(..10) < 3 {
            let mut it = invoices[uncorrected.swap_remove(dice.usize(..uncorrected.len()))].clone();
            it["corrects"] = json!([{"number": it["number"]}]);
            it["correction"] = json!({"reason": "Korekta", "before": {"lines": it["lines"]}});
            (it["type"], it["number"], it["issue_date"]) =
                (json!("correction"), json!(format!("K/{place}")), day);
            match (dice.u8(..3), it["exchange_rate"].as_str().map(str::to_owned)) {
                (0, _) => {
                    it = json!({"number": it["number"], "issue_date": it["issue_date"], "corrects": it["corrects"], "correction": {"cancel": true}});
                }
                (1, Some(rate)) if it["prices"] == "net" => {
                    (it["correction"]["before"]["exchange_rate"], it["exchange_rate"]) =
                        (json!(rate), json!(format!("{rate}7")));
                }
                _ => it["lines"][0]["quantity"] = json!(dice.u32(41..90).to_string()),
            }
            invoices.push(it);
            continue;
        }
        let (buyer, rates): (_, &[&str]) = match dice.u8(..10) {
            0 => (party("Beispiel GmbH", "DE888888884"), &["0 WDT", "np II"]),
            1 => (party("Example Inc.", "US123456789"), &["0 EX", "np I"]),
            _ => (party("=Nabywca; \"Żółć\"", &format!("PL{BUYER}")), &["23", "23", "8", "5", "0 KR", "zw"]),
        };
        let lines: Vec<_> = (0..dice.usize(1..6))
            .map(|_| {
                let mut line = json!({"name": "Towar", "quantity": format!("{}.{}", dice.u32(1..40), dice.u32(..10)),
                    "unit_price": format!("{}.{:02}", dice.u32(1..3000), dice.u32(..100)), "vat_rate": dice.choice(rates)});
                if dice.u8(..5) == 0 {
                    line["poland"] = json!({"gtu": format!("GTU_{:02}", dice.u8(1..14))});
                }
                line
            })
            .collect();
        let mut it = json!({"channel": "PL-KSEF", "number": format!("{place:04}"), "issue_date": day, "currency": "PLN",
            "prices": if dice.u8(..4) == 0 { "gross" } else { "net" }, "buyer": buyer, "lines": lines,
            "seller": party("Sprzedawca", &format!("PL{SELLER}")), "poland": {"for_receipt": dice.u8(..20) == 0}});
        if lines.iter().any(|line| line["vat_rate"] == "zw") {
            it["vat_exemption"] = json!({"reason": "art. 43 ust. 1 pkt 19"});
        }
        if let Some((currency, start)) = dice
            .choice([None, None, None, Some(("EUR", "4.2")), Some(("USD", "3.6")), Some(("CZK", "0.1"))])
            .unwrap()
        {
            it["currency"] = json!(currency);
            if rates.len() > 2 || dice.bool() {
                it["exchange_rate"] = json!(format!("{start}{}", dice.u32(500..900)));
            }
        }
        uncorrected.push(place);
        invoices.push(it);
    }
    invoices
}

#[test]
fn a_mail_that_only_the_relay_has_taken_is_counted_apart() {
    let site = Site::new();
    let files = ["de/by-mail.xml", "peppol/goods.xml"]
        .map(|name| crate::site::repository(&format!("examples/{name}")));
    site.kwit_with(&["send", &files[0], &files[1]]).exits(0);
    site.kwit("month-end --month 2026-12 --no-check").says("Delivered: 2.").says("your mail relay: 1.");
}
