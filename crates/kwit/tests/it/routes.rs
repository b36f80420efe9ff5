//! Peppol and XRechnung through the binary, and its mail against an independent relay.

use std::{
    io::{BufRead, BufReader, Lines},
    process::{Child, ChildStdout, Command, Stdio},
};

use kwit_core::Sha256;
use serde_json::{Value, json};

use crate::site::{Site, repository};

fn example(name: &str) -> String {
    std::fs::read_to_string(repository(&format!("examples/{name}"))).unwrap()
}

#[test]
fn the_examples_are_accepted_in_the_sandbox_each_with_its_proof() {
    let site = Site::bare();
    let examples = [
        ("peppol/goods.xml", "PEPPOL", "access_point"),
        ("peppol/services.json", "PEPPOL", "access_point"),
        ("de/by-mail.xml", "DE-XRECHNUNG", "mail_relay"),
        ("de/public-buyer.json", "DE-XRECHNUNG", "access_point"),
    ];
    examples.iter().for_each(|(name, ..)| site.write(&format!("in/{name}"), example(name)));
    let rows = site.kwit("send --sandbox in --json --receipts out").exits(0).rows();
    for (name, channel, proof) in examples {
        let row = rows.iter().find(|row| row["file"].as_str().unwrap().ends_with(name)).unwrap();
        let seen = json!([row["state"], row["channel"], row["proof"], row["warnings"]]);
        assert_eq!(seen, json!(["accepted", channel, proof, []]), "{name}");
    }
    let receipts = site.path("out").read_dir().unwrap().map(|it| it.unwrap().file_name());
    assert_eq!(receipts.filter(|name| !name.to_string_lossy().starts_with('-')).count(), examples.len());
}

#[test]
fn a_mistyped_leitweg_id_stops_an_invoice_only_where_it_is_the_address() {
    let (site, invoice) = (Site::bare(), example("de/public-buyer.json"));
    site.write("address.json", invoice.replace("0204:991-33333TEST-33", "0204:991-33333TEST-34"));
    site.write("reference.json", invoice.replace("\"991-33333TEST-33", "\"991-33333TEST-34"));
    site.kwit("send --sandbox address.json").exits(1).says("leitweg-id");
    let sent = site.kwit("send --sandbox reference.json --json").exits(0).row();
    assert_eq!(json!([sent["state"], sent["warnings"][0]["rule"]]), json!(["accepted", "leitweg-id"]));
}

#[tokio::test]
async fn each_access_point_takes_an_invoice_over_http_with_its_credential() {
    let (network, site) = (Site::new(), Site::new().with("KWIT_ENVIRONMENT", "test"));
    let points = network.sandbox();
    let site =
        site.in_test(&points).with("KWIT_PEPPOL__PEPPYRUS_URL", &format!("{}/peppyrus/v1", points.url));
    site.write("key", "hush\n");
    let add =
        |name| format!("credentials add --tax-id BE0999999922 --access-point {name} --api-key-file key");
    assert_ne!(site.kwit(&add("phoss")).says("peppol.phoss_url").code, 0);

    let site = site.with("KWIT_PEPPOL__PHOSS_URL", &format!("{}/phoss/api/outbound/", points.url));
    for (place, name) in ["phoss", "peppyrus"].into_iter().enumerate() {
        site.write("a.xml", example("peppol/goods.xml").replace("2026-0517", name));
        site.kwit(&add(name)).exits(0).says("working");
        let sent = site.kwit("send a.xml --json").exits(0).row();
        let taken = points.get("/sandbox/ledger").await["hand_offs"][place].take();
        assert_eq!(
            json!([taken["access_point"], taken["context"], taken["id"], taken["hash"]]),
            json!([name, "hush", sent["network_id"], sent["sha256"]])
        );
    }
}

#[test]
fn a_relay_must_be_allowed_and_offer_tls() {
    let network = Site::new();
    let mut sandbox = network.command(crate::site::KWIT);
    let mut sandbox =
        Peer::start(sandbox.args("sandbox --json --listen 127.0.0.1:0 --smtp 127.0.0.1:0".split(' ')));
    let port = sandbox.next()["smtp"].as_str().unwrap().rsplit(':').next().unwrap().to_owned();
    let add = format!(
        "credentials add --tax-id DE999999995 --smtp-host 127.0.0.1 --smtp-port {port} --mail-from a@verkauf.example"
    );
    let site = Site::new().with("KWIT_ENVIRONMENT", "test");
    assert_ne!(site.kwit(&add).says("xrechnung.allow_private").code, 0);
    let site = site.with("KWIT_XRECHNUNG__ALLOW_PRIVATE", "true");
    assert_ne!(site.kwit(&add).says("no STARTTLS").code, 0);
    site.kwit(&format!("{add} --smtp-tls off")).exits(0).says("working");
}

#[test]
fn the_doctor_tries_each_sellers_relay_though_one_is_down() {
    // Bound but not listening, so the port stays ours and refuses.
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let (site, port) = (Site::new(), socket.local_addr().unwrap().port());
    for (seller, host) in
        [("DE111111111", "127.0.0.1"), ("DE222222222", "sandbox.invalid"), ("DE333333333", "127.0.0.1")]
    {
        let relay =
            format!("--smtp-host {host} --smtp-port {port} --smtp-tls off --mail-from a@verkauf.example");
        site.kwit(&format!("credentials add --tax-id {seller} {relay}"));
    }
    let run =
        site.kwit("doctor --json").exits(1).says("DE222222222 (client local) works").says("`smtp_host`");
    assert_eq!(run.rows().iter().filter(|row| row["status"] == "failed").count(), 2);
}

#[test]
#[ignore = "needs ../shared"]
fn the_valid_peppol_and_xrechnung_samples_are_accepted() {
    let (site, mut samples) = (Site::bare(), 0);
    for folder in ["ubl", "cii"].map(|name| repository(&format!("../shared/samples/en16931/{name}"))) {
        for row in std::fs::read_to_string(format!("{folder}/expected.tsv")).unwrap().lines() {
            if let [file, "peppol-bis3" | "xrechnung", "valid", ..] = row.split('\t').collect::<Vec<_>>()[..]
            {
                // Some share a seller and a number, so each has a store of its own.
                let path = format!("{folder}/{file}");
                site.kwit_with(&["send", "--sandbox", "--data-dir", file, &path]).exits(0).says("1 accepted");
                samples += 1;
            }
        }
    }
    assert!(samples >= 12);
}

#[test]
#[ignore = "needs the Python peers"]
fn aiosmtpd_receives_an_identical_attachment_over_tls() {
    let number = "RÉ \"7\"/2027 =?x?= Bcc: x@y.example, für eine längere Betreffzeile";
    // What a mail system would be tempted to mend: a byte-order mark, mixed line ends, a lone dot.
    let invoice = example("de/by-mail.xml").replace("RE-2026-0931", number).replacen('\n', "\r\n", 9);
    let invoice = format!("\u{feff}{invoice}<!--\n.\n{} -->", "x".repeat(300_000));
    for (tls, login) in [("starttls", "PLAIN"), ("tls", "LOGIN")] {
        let site = Site::new().with("KWIT_MAIL__ALLOWED_RECIPIENTS", "einkauf.example");
        let mut python = Command::new("python3");
        python.arg("-B").arg(repository("peers/mail_relay.py")).arg(site.path("")).args([tls, login]);
        let mut relay = Peer::start(python.stderr(Stdio::null()));
        let port = relay.next();
        let add = |host: &str, password: &str| {
            format!(
                "credentials add --tax-id DE999999995 --smtp-host {host} --smtp-port {port} --smtp-tls {tls} \
                 --smtp-user acme --smtp-password-file {password} --mail-from out@verkauf.example"
            )
        };
        site.write("right", "gehéim wort\r\n");
        site.write("wrong", "geheim\n");
        assert_ne!(site.kwit(&add("localhost", "right")).says("TLS with the mail relay failed").code, 0);
        let site = site.with("SSL_CERT_FILE", "ca.pem");
        assert_ne!(site.kwit(&add("127.0.0.1", "right")).says("TLS with the mail relay failed").code, 0);
        assert_ne!(site.kwit(&add("localhost", "wrong")).says("refuses the login").code, 0);
        site.kwit(&add("localhost", "right")).exits(0).says("working");

        site.write("large.xml", format!("{}<!--{} -->", example("de/by-mail.xml"), "x".repeat(800_000)));
        site.kwit("send large.xml").exits(1).says("the relay allows 1000000");
        site.write("a.xml", &invoice);
        let (sent, mail) = (site.kwit("send a.xml --json").exits(0).row(), relay.next());
        let [attachment] = &mail["attachments"].as_array().unwrap()[..] else { panic!("{mail}") };
        assert_eq!(attachment[2], Sha256::of(invoice.as_bytes()).to_string());
        assert_eq!(
            json!([mail["from"], mail["to"], mail["defects"], attachment[1]]),
            json!(["out@verkauf.example", ["rechnungen@einkauf.example"], [], "application/xml"])
        );
        assert_eq!(mail["headers"]["Subject"], format!("Rechnung {number}"));
        assert_eq!(mail["headers"]["Message-ID"], sent["network_id"]);
    }
}

#[test]
#[ignore = "needs the Python peers"]
fn aiosmtpd_takes_a_login_by_xoauth2() {
    let site =
        Site::new().with("KWIT_MAIL__ALLOWED_RECIPIENTS", "einkauf.example").with("SSL_CERT_FILE", "ca.pem");
    let (tokens, mut python) = (site.sandbox(), Command::new("python3"));
    python.arg("-B").arg(repository("peers/mail_relay.py")).arg(site.path("")).args(["starttls", "XOAUTH2"]);
    let mut relay = Peer::start(python.stderr(Stdio::null()));
    let add = format!(
        "credentials add --tax-id DE999999995 --smtp-host localhost --smtp-port {} --mail-from out@verkauf.example \
         --smtp-token-url {}/smtp/token --smtp-client-id kwit --smtp-client-secret-file secret --smtp-user",
        relay.next(),
        tokens.url
    );
    site.write("secret", "hush\n");
    site.kwit(&format!("{add} other")).exits(1).says("refuses the OAuth token");
    site.kwit(&format!("{add} acme")).exits(0).says("working");
    site.write("a.xml", example("de/by-mail.xml"));
    assert_eq!(
        site.kwit("send a.xml --json").exits(0).row()["network_id"],
        relay.next()["headers"]["Message-ID"]
    );
}

/// A process that prints JSON lines, and is killed when this is dropped.
pub struct Peer(Child, Lines<BufReader<ChildStdout>>);

impl Peer {
    pub fn start(command: &mut Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).spawn().unwrap();
        let lines = BufReader::new(child.stdout.take().unwrap()).lines();
        Self(child, lines)
    }

    pub fn next(&mut self) -> Value {
        serde_json::from_str(&self.1.next().expect("the peer has stopped").unwrap()).unwrap()
    }
}

impl Drop for Peer {
    fn drop(&mut self) {
        _ = self.0.kill();
        _ = self.0.wait();
    }
}
