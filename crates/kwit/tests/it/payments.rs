//! `kwit payments`, and `kwit inbox mark` for many.

use serde_json::{Value, json};

use crate::{
    site::{KWIT, SELLER, Site, eventually, fa3},
    stores::of_first_release,
};

const ADD: &str = "credentials add --nip 1111111111 --sync";

fn ids(rows: &[Value]) -> String {
    rows.iter().map(|it| it["id"].as_str().unwrap()).collect::<Vec<_>>().join(" ")
}

#[test]
fn a_buyer_pays_two_invoices_at_once_and_the_seller_finds_them() {
    let site = Site::new().with("KWIT_TOKEN", "any");
    site.write("one.xml", fa3(SELLER, "FV/1"));
    site.write("two.xml", fa3(SELLER, "FV/2"));
    site.kwit("send one.xml two.xml").exits(0);
    site.kwit("clients create buyer").exits(0);
    site.kwit(&format!("{ADD} --client buyer")).exits(0);
    site.kwit("payments").exits(0).says("kwit inbox");
    site.kwit("inbox --client buyer").exits(0);

    site.kwit("payments --client byer").exits(1).says("no client");
    site.kwit("payments --client buyer").exits(0).says("Amount: 984.00 PLN").says("FV/2");
    assert_eq!(site.kwit("payments --format csv -o -").exits(0).out.lines().count(), 3);
    let both = ids(&site.kwit("payments --json").exits(0).rows());
    let made = site.kwit(&format!("payments identifier {both} --json")).exits(0).row();
    assert_eq!(made["amount"], "1968.00");
    let identifier = made["identifier"].as_str().unwrap();
    site.kwit(&format!("payments identifier {both}"))
        .exits(0)
        .says(&format!("/VAT/368,00/IDC/{SELLER}/INV/{identifier}"));
    site.kwit(&format!("payments lookup /INV/{identifier}/TXT/thanks")).exits(0).says("FV/1").says("FV/2");

    site.kwit("inbox mark --all --paid").exits(2).says("--client");
    site.kwit(&format!("inbox --number FV/1 mark {both} --paid")).exits(2).says("--all");
    site.kwit("inbox --number FV/1 mark --all --client buyer --paid").exits(0).says("1 marked");
    assert_eq!(site.kwit("payments --json").exits(0).row()["number"], "FV/2");
    site.kwit(&format!("inbox mark {both} 019b4a52-7c00-7000-8000-000000000001 --paid"))
        .exits(1)
        .says("no such invoice");
    assert_eq!(site.kwit("payments").exits(0).out, "");
}

#[test]
fn what_release_0_1_received_is_on_hold_until_it_is_accepted_or_marked() {
    let site = of_first_release(None, 0);
    assert_eq!(site.kwit("payments").exits(0).out, "");
    let listed = site.kwit("payments --state on_hold --json").exits(0).rows();
    let it = listed.iter().find(|it| it["number"] == "FV/101/12/2026").unwrap();
    let (client, number) = (it["client"].as_str().unwrap(), it["network_id"].as_str().unwrap());
    assert_eq!([&it["amount"], &it["due_date"]], ["984.00", "2027-01-04"]);
    assert_eq!(it["split_title"], format!("/VAT/184,00/IDC/{SELLER}/INV/{number}/TXT/FV/101/12/2026"));
    let received = site.kwit("inbox --no-sync --json --number FV/101/12/2026").exits(0).row();
    assert_eq!(received["payment"]["method"], "transfer");
    assert_eq!(it["warnings"][0]["rule"], "may-be-paid");
    site.kwit(&format!("inbox answer {} accepted", it["id"].as_str().unwrap())).exits(0);
    assert_eq!(site.kwit("payments --json").exits(0).row()["id"], it["id"]);
    site.kwit(&format!("inbox --issued-to 2027-12-31 mark --all --client {client} --paid")).exits(0);
    assert_eq!(site.kwit("payments").exits(0).out, "");
}

#[tokio::test]
async fn an_identifier_whose_maker_was_killed_is_found_again() {
    let network = Site::new();
    let ksef = network.sandbox();
    assert_eq!(ksef.post("/sandbox/invoices?count=2&ago=1h", fa3(SELLER, "FV/{n}")).await.0, 204);
    ksef.script(
        json!({"effect": {"hang": {"duration": "10m", "after_effect": true}}, "route": "make_identifier"}),
    )
    .await;
    let site = Site::new().in_test(&ksef).with("KWIT_TOKEN", "any");
    site.kwit(ADD).exits(0);
    let command = format!("payments identifier {}", ids(&site.kwit("inbox --json").exits(0).rows()));

    let mut maker = site.command(KWIT).args(command.split(' ')).spawn().unwrap();
    let fired = async || ksef.get("/sandbox/faults").await[0]["fired"].clone();
    eventually("the call", async || (fired().await == 1).then_some(())).await;
    maker.kill().unwrap();
    maker.wait().unwrap();
    site.kwit(&command).exits(0).says("1968.00 PLN");
    assert_eq!(fired().await, 1);
}
