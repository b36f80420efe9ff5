//! Receiving and answering through the binary, and against independent programs.

use std::process::{Command, Stdio};

use serde_json::{Value, json};

use crate::{
    routes::Peer,
    site::{KWIT, Site, eventually, repository},
};

fn example(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("examples/{name}"))).unwrap()
}

/// A site on which the manual's round trip has been run, with what that printed.
fn after_round_trip() -> (Site, String) {
    let site = Site::new();
    std::os::unix::fs::symlink(repository("examples"), site.path("examples")).unwrap();
    let manual = std::fs::read_to_string(repository("docs/tasks/inbox.md")).unwrap();
    let steps: String =
        manual.split("```sh\n").skip(1).map(|block| block.split("```").next().unwrap()).collect();
    let script =
        format!("kwit() {{ '{KWIT}' \"$@\"; }}\n{}", steps.replace("kwit care", "kwit care --json || true"));
    let output = site.command("sh").args(["-ec", &script]).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    (site, String::from_utf8(output.stdout).unwrap())
}

#[tokio::test]
async fn the_manuals_round_trip_works_on_every_channel() {
    let (site, printed) = after_round_trip();
    let saved: Vec<_> = site
        .path("received")
        .read_dir()
        .unwrap()
        .map(|it| std::fs::read(it.unwrap().path()).unwrap())
        .collect();
    for name in
        ["fa3/domestic.xml", "ro/domestic.xml", "fr/services.xml", "peppol/goods.xml", "de/by-mail.xml"]
    {
        assert!(saved.contains(&example(name).into()), "{name}");
    }
    let count = |start: &[u8]| saved.iter().filter(|it| it.starts_with(start)).count();
    assert_eq!((count(b"%PDF"), count(b"PK"), saved.len()), (5, 1, 11));
    for words in ["sent as 207", "sent as RE", "recorded, and not sent", "refused-by-buyer"] {
        assert!(printed.contains(words), "no `{words}` in {printed}");
    }
    site.kwit("care --code refused-by-buyer").says("The network said: RE");
    let server = site.serve();
    eventually("the dispute", async || {
        server.get("/care?code=disputed-by-buyer").await["items"].get(0).cloned()
    })
    .await;
}

#[test]
fn files_are_added_marked_and_found() {
    let site = Site::new();
    site.write("in/a.xml", example("peppol/goods.xml"));
    site.write("in/again.xml", example("peppol/goods.xml"));
    site.write("in/scan.pdf", "%PDF-1.4");
    let added =
        site.kwit("inbox add in --json").exits(1).says("1 added, 1 there already, 1 not added").rows();
    let id = added[0]["invoice"]["id"].as_str().unwrap();
    site.kwit(&format!("inbox mark {id} --booked")).exits(0);
    site.kwit("inbox --no-sync --booked --paid=false").exits(0).says("2026-0517");
    site.kwit(&format!("inbox show {id}")).exits(0).says("20 x Training manual").says("to BE68539007547034");
    site.kwit(&format!("inbox --client nobody mark {id} --paid")).exits(1);
}

#[test]
fn a_payment_finds_its_invoice_by_a_number_that_only_one_has() {
    let site = Site::new().with("KWIT_ENVIRONMENT", "sandbox");
    let pay = |number: &str| site.kwit(&format!("paid {number} --amount 10 --date 2026-12-28 --reference a"));
    site.write("a.xml", example("fr/services.xml"));
    site.kwit("send a.xml").exits(0);
    pay("FA-2026-041").exits(2).says("No sent invoice has");
    pay("FA-2026-0412").exits(0).says("sent as 212");

    site.write("b.xml", example("peppol/goods.xml").replace("2026-0517", "FA-2026-0412"));
    site.kwit("send b.xml").exits(0);
    pay("FA-2026-0412").exits(2).says("Several invoices");
}

#[tokio::test]
async fn a_restored_store_repeats_no_payment_and_knows_that_it_lacks_forwards() {
    let (network, site) = (Site::new(), Site::new().with("KWIT_ENVIRONMENT", "test"));
    let sandbox = network.sandbox();
    let site = site
        .in_test(&sandbox)
        .with("KWIT_FR_PA__TOKEN_URL", &format!("{}/fr-pa/oauth2/token", sandbox.url))
        .with("KWIT_FR_PA__URL", &format!("{}/fr-pa/afnor-flow/v1", sandbox.url))
        .with("KWIT_PEPPOL__PHOSS_URL", &format!("{}/phoss", sandbox.url));
    site.write("secret", "hush");
    site.write("a.xml", example("fr/services.xml"));
    site.kwit("credentials add --siren 999999998 --client-id acme --client-secret-file secret").exits(0);
    site.kwit("credentials add --sync --channel PEPPOL --tax-id BE0888888895 --access-point phoss --api-key-file secret").exits(0);
    let id = site.kwit("send a.xml --json").exits(0).row()["id"].take();
    site.kwit("inbox").exits(0);
    site.kwit("backup copy").exits(0);

    let pay = format!("paid {} --amount 100 --date 2026-12-28 --reference bank-1", id.as_str().unwrap());
    site.kwit(&pay).exits(0).says("sent as 212");
    let site = site.with("KWIT_DATA_DIR", "copy");

    site.kwit(&pay).exits(0).says("sent as 212");
    assert_eq!(sandbox.get("/sandbox/ledger").await["fr_pa"][0]["given"].as_array().unwrap().len(), 1);
    site.kwit("inbox").exits(1).says("restored-backup");
    site.kwit("inbox --accept-gaps").exits(0).says("Gaps accepted for");
}

#[tokio::test]
#[ignore = "needs ../shared and the Python peers"]
async fn statuses_pass_the_official_schemas_and_rules() {
    let (site, _) = after_round_trip();
    let services = example("fr/services.xml");
    let server = site.serve();
    let mut sold = Vec::new();
    for number in ["B", "C"] {
        let invoice = server.post("/invoices/xml", services.replace("FA-2026-0412", number)).await.1;
        sold.push(server.once(&invoice, "accepted").await["id"].as_str().unwrap().to_owned());
        let goods = example("peppol/goods.xml").replace("2026-0517", number);
        server.once(&server.post("/invoices/xml", goods).await.1, "accepted").await;
    }
    server.post("/inbox/sync", "").await;
    let all_in = async || {
        Some(server.get("/inbox?client=buyer").await["items"].take())
            .filter(|it| it.as_array().unwrap().len() == 9)
    };
    for invoice in eventually("the invoices", all_in).await.as_array().unwrap() {
        let code = if invoice["channel"] == "FR-PA" { "DOUBLON" } else { "OTH" };
        let answers = match invoice["number"].as_str().unwrap() {
            "B" => {
                json!([{"status": "disputed", "reason_code": code, "reason": "a < b"}, {"status": "accepted", "reason": "Fine"}, {"status": "paid"}])
            }
            "C" => json!([{"status": "refused", "reason_code": code, "reason": "Déjà reçue"}]),
            _ => continue,
        };
        for answer in answers.as_array().unwrap() {
            let path = format!("/inbox/{}/responses", invoice["id"].as_str().unwrap());
            assert_eq!(server.post(&path, answer).await.0, 201);
        }
    }
    for (amount, note) in [("100.00", None), ("-40.00", Some("Paid back"))] {
        let payment = json!({"reference": amount, "amount": amount, "date": "2026-12-28", "note": note});
        assert_eq!(server.post(&format!("/invoices/{}/payments", sold[0]), payment).await.0, 201);
    }

    let (mut files, mut codes) = (Vec::new(), std::collections::BTreeSet::new());
    for response in server.get("/responses").await["items"].as_array().unwrap() {
        let Some(code) = response["code"].as_str() else { continue };
        let document = server.get(&format!("/responses/{}/document", response["id"].as_str().unwrap())).await;
        let document = document.as_str().unwrap();
        // The checker must find fault with these.
        let broken = document.replace("IssueDate>", "IssueDay>").replace(">23<", ">24<");
        for content in [document, &broken] {
            files.push(site.path(&format!("{}.xml", files.len())));
            std::fs::write(files.last().unwrap(), content).unwrap();
        }
        codes.insert(code.to_owned());
    }
    assert_eq!(Vec::from_iter(codes), ["205", "207", "210", "211", "212", "AP", "PD", "RE", "UQ"]);
    let arguments = ["peers/check_statuses.py", "../shared/contracts/fr-pa/cdar-xsd"].map(repository);
    let output = Command::new("python3").arg("-B").args(arguments).args(files).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    let faults: Vec<Vec<String>> = serde_json::from_slice(&output.stdout).unwrap();
    assert!(faults.chunks(2).all(|pair| pair[0].is_empty() && !pair[1].is_empty()), "{faults:#?}");
}

#[test]
#[ignore = "needs ../shared, and pymap in the Python at $KWIT_TEST_PYTHON312"]
fn invoices_are_fetched_from_pymap_over_tls_and_left_unread() {
    let python = std::env::var("KWIT_TEST_PYTHON312").expect("KWIT_TEST_PYTHON312 names a Python 3.12");
    let files =
        ["examples/de/by-mail.xml", "../shared/cases/zugferd-german-seller-en16931.pdf"].map(repository);
    for tls in ["tls", "starttls"] {
        let site = Site::new();
        let mut command = site.command(&python);
        command.arg("-B").arg(repository("peers/imap_server.py")).args([".", tls]).args(&files);
        let mut server = Peer::start(command.stderr(Stdio::null()));
        let port = server.next();
        let add = |host: &str, password: &str, folder: &str| {
            format!(
                "credentials add --sync --tax-id DE888888884 --imap-host {host} --imap-port {port} --imap-tls {tls} \
                 --imap-user acme --imap-password-file {password} --imap-folder {folder}"
            )
        };
        site.write("right", "ge\"heim\\ wort\r\n");
        site.write("wrong", "geheim\n");
        site.kwit(&add("localhost", "right", "Entwürfe"))
            .exits(1)
            .says("TLS with the mailbox's server failed");
        let site = site.with("SSL_CERT_FILE", "ca.pem");
        site.kwit(&add("127.0.0.1", "right", "Entwürfe"))
            .exits(1)
            .says("TLS with the mailbox's server failed");
        site.kwit(&add("localhost", "wrong", "Entwürfe")).exits(1).says("refuses the login");
        site.kwit(&add("localhost", "right", "Drafts")).exits(1).says("does not open the folder");
        site.kwit(&add("localhost", "right", "Entwürfe")).exits(0).says("working");

        let saved: Vec<Value> = site.kwit("inbox in --json").exits(0).says("2 new").rows();
        for (row, file) in saved.iter().rev().zip(&files) {
            assert!(
                std::fs::read(site.path(row["file"].as_str().unwrap())).unwrap()
                    == std::fs::read(file).unwrap()
            );
            assert_eq!(row["sent_from"], "ar@verkauf.example");
        }
        site.kwit("inbox in").exits(0).says("0 saved, 2 there already");
        site.write("done", "");
        assert!(!server.next().to_string().contains("Seen"));
        site.kwit("inbox in").exits(1).says("mail-removed");
        site.kwit("inbox in --accept-gaps").exits(0);
    }
}
