//! Buyer lookup and direct AS4 through the binary, and against an independent access point.

use std::process::Command;

use serde_json::{Value, json};

use crate::{
    routes::Peer,
    site::{Site, repository},
};

const EXAMPLE: &str = include_str!("../../../../examples/peppol/goods.xml");
const BUYER: &str = "0208:0888888895";

fn python(script: &str) -> Command {
    let python = std::env::var("KWIT_TEST_PYTHON312").expect("KWIT_TEST_PYTHON312 names a Python 3.12");
    let mut command = Command::new(python);
    command.arg("-B").arg(repository(&format!("peers/{script}")));
    command
}

#[tokio::test]
async fn a_script_can_tell_registered_from_not_registered_from_unknown() {
    let site = Site::new();
    let network = site.sandbox();
    let site = site.with("KWIT_PEPPOL__DNS", &format!("{}/peppol/dns-query", network.url));
    network.script(json!({"effect": {"peppol": "dns_failure"}, "count": 1})).await;
    site.kwit(&format!("lookup {BUYER}")).exits(3).says("dns-failed");
    let found = site.kwit(&format!("lookup {BUYER} --json")).exits(0).row();
    assert_eq!(found["document_types"][0]["url"], format!("{}/peppol/as4", network.url));

    network.script(json!({"effect": {"peppol": "not_registered"}})).await;
    site.kwit(&format!("lookup {BUYER}")).exits(0).says("Invoice-2::Invoice##").says("xrechnung:cvd_0.9");
    site.kwit(&format!("lookup {BUYER} --refresh")).exits(1).says("is not registered");
    site.kwit("lookup BE0888888895").exits(2).says("four digits");
}

#[tokio::test]
async fn outside_the_sandbox_it_takes_the_cas_and_calls_no_local_address() {
    let (network, site) = (Site::new(), Site::new().with("KWIT_ENVIRONMENT", "test"));
    let network = network.sandbox();
    let site = site.in_test(&network).with("KWIT_PEPPOL__DNS", &format!("{}/peppol/dns-query", network.url));
    for name in ["smp-ca.pem", "ap-ca.pem", "sender.pem"] {
        site.write(name, network.get(&format!("/peppol/{name}")).await.as_str().unwrap());
    }
    site.kwit(&format!("lookup {BUYER}")).exits(2).says("peppol.smp_ca");
    let site = site.with("KWIT_PEPPOL__SMP_CA", "smp-ca.pem").with("KWIT_PEPPOL__AP_CA", "sender.pem");
    site.kwit("status").exits(2).says("KWIT_PEPPOL__AP_CA");

    let add = "credentials add --tax-id BE0999999922 --access-point own";
    let site = site.with("KWIT_PEPPOL__AP_CA", "smp-ca.pem");
    site.kwit(add).exits(1).says("`pkcs12`");
    site.kwit(&format!("{add} --certificate sender.pem --private-key sender.pem"))
        .exits(1)
        .says("not from a trusted CA");
    let site = site.with("KWIT_PEPPOL__AP_CA", "ap-ca.pem");
    site.kwit(&format!("{add} --certificate sender.pem --private-key sender.pem")).exits(0).says("working");

    site.write("a.xml", EXAMPLE);
    assert_eq!(site.kwit("send a.xml --json").exits(1).row()["problem"]["code"], "address-refused");
    let calls = network.get("/sandbox/ledger").await["calls"].take();
    assert!(
        calls.as_array().unwrap().iter().all(|call| !call["route"].as_str().unwrap().starts_with("smp_"))
    );
}

#[tokio::test]
#[ignore = "needs ../shared, and as4 in the Python at $KWIT_TEST_PYTHON312"]
async fn pypis_as4_takes_the_valid_samples_and_kwit_verifies_its_receipts() {
    let site = Site::new();
    let network = site.sandbox();
    let mut receiver = python("as4_receiver.py");
    receiver.arg(site.path("")).arg(repository("../shared/contracts/peppol/xsd"));
    let mut peer = Peer::start(receiver.arg(format!("{}/peppol/smp", network.url)));
    let at = peer.next();
    let revoked = json!({"access_point_at": {"url": at["url"], "certificate": at["revoked"]}});
    network.script(json!({"effect": {"peppol": revoked}, "context": "9915:revoked"})).await;
    let endpoint = json!({"url": at["url"], "certificate": at["certificate"]});
    network.script(json!({"effect": {"peppol": {"access_point_at": endpoint}}})).await;
    let site =
        site.with("KWIT_PEPPOL__DNS", at["dns"].as_str().unwrap()).with("KWIT_PEPPOL__AP_CA", "ca.pem");

    site.kwit("lookup 9915:revoked").exits(3).says("is revoked");

    let folder = repository("../shared/samples/en16931/ubl");
    let verdicts = std::fs::read_to_string(format!("{folder}/expected.tsv")).unwrap();
    let valid = verdicts.lines().filter_map(|row| Some(row.split_once("\tpeppol-bis3\tvalid")?.0));
    let files: Vec<_> = valid.map(|file| format!("{folder}/{file}")).collect();
    assert!(!files.is_empty());
    let ours = ["peppol/goods.xml", "peppol/services.json", "de/public-buyer.json"];
    for (place, file) in
        files.into_iter().chain(ours.map(|name| repository(&format!("examples/{name}")))).enumerate()
    {
        // Some samples share a number, so each has a client of its own.
        let run = |arguments: &str| site.kwit(&format!("{arguments} --client c{place} --json"));
        site.kwit(&format!("clients create c{place}")).exits(0);
        let taken = run(&format!("send {file} --no-wait")).row();
        let (seller, channel) = (text(&taken["seller"]["tax_id"]), text(&taken["channel"]));
        let own = "--access-point own --certificate sender.pem --private-key sender.pem --participant-id 9915:seller";
        run(&format!("credentials add --channel {channel} --tax-id {seller} {own}")).exits(0);
        let sent = run(&format!("send {file} --receipts out{place}")).exits(0).row();

        let received = peer.next();
        assert_eq!(
            (&received["id"], &received["off_schema"]),
            (&sent["network_id"], &json!([])),
            "{received}"
        );
        if file.ends_with(".xml") {
            let invoice = std::fs::read_to_string(&file).unwrap();
            assert!(text(&received["payload"]).contains(invoice.split_once("?>").unwrap().1), "{file}");
        }
        let receipt = site.path(&format!("out{place}")).read_dir().unwrap().next().unwrap().unwrap().path();
        assert!(std::fs::read_to_string(receipt).unwrap().contains(text(&sent["network_id"])));
    }

    // The peer does check: a sender from another CA is refused, and Kwit reads why.
    let both = [
        std::fs::read_to_string(site.path("ca.pem")).unwrap(),
        text(&network.get("/peppol/ap-ca.pem").await).to_owned(),
    ];
    site.write("ca.pem", both.concat());
    site.write("a.xml", EXAMPLE.replace("2026-0517", "other"));
    let problem = site.kwit("send a.xml --json --client local").exits(1).row()["problem"].take();
    assert_eq!(
        json!([problem["code"], problem["network_code"]]),
        json!(["certificate-refused", "EBMS:0101"])
    );
}

#[tokio::test]
#[ignore = "needs ../shared, xmlsec1, and as4 in the Python at $KWIT_TEST_PYTHON312"]
async fn pypis_as4_sends_to_the_sandbox_whose_answers_fit_the_schemas() {
    let site = Site::new();
    let network = site.sandbox();
    let mut sender = python("as4_sender.py");
    sender
        .arg(&network.url)
        .args(["examples/peppol/goods.xml", "../shared/contracts/peppol/xsd"].map(repository));
    let output = sender.arg(site.path("")).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let taken = network.get("/sandbox/ledger").await["peppol"][0].take();
    assert_eq!(taken["message_id"], String::from_utf8_lossy(&output.stdout).trim());
    assert_eq!(json!([taken["number"], taken["delivered"]]), json!(["2026-0517", true]));
}

#[test]
fn a_providers_report_has_the_months_own_messages_and_no_others() {
    let site = Site::new();
    ["a", "b"].iter().for_each(|it| site.write(&format!("in/{it}.xml"), EXAMPLE.replace("2026-0517", it)));
    site.write("in/mail.xml", include_str!("../../../../examples/de/by-mail.xml"));
    let sent = site.kwit("send in --json").exits(0).rows();
    let by_as4 = sent.iter().find(|row| row["channel"] == "PEPPOL").unwrap();

    let month = &text(&by_as4["accepted_at"])[..7];
    let report = site.kwit(&format!("peppol-report --month {month}")).exits(0).says(": 2.");
    let row = report.out.lines().find(|line| line.contains(text(&by_as4["network_id"]))).unwrap();
    let process = "cenbii-procid-ubl,urn:fdc:peppol.eu:2017:poacc:billing:01:1.0,BE,BE0999999922,";
    assert!(
        row.contains(",peppol-transport-as4-v2_0,busdox-docid-qns,urn:") && row.contains(process),
        "{row}"
    );
    assert_eq!(site.kwit("peppol-report --month 2020-01").exits(0).out.lines().count(), 1);
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap()
}
