//! Outside production, mail goes only to those in `mail.allowed_recipients`.

use std::{
    io::{BufRead, BufReader, Write},
    net::TcpListener,
    sync::{Arc, Mutex},
};

use serde_json::{Value, json};

use crate::{
    routes::Peer,
    site::{KWIT, Process, Site, repository},
};

const SETTING: &str = "KWIT_MAIL__ALLOWED_RECIPIENTS";

/// A relay on this machine that is not the sandbox's, as a local Postfix would be.
struct Relay {
    port: u16,
    recipients: Arc<Mutex<Vec<String>>>,
}

impl Relay {
    fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let relay = Self { port: listener.local_addr().unwrap().port(), recipients: Arc::default() };
        let recipients = relay.recipients.clone();
        std::thread::spawn(move || {
            for mut stream in listener.incoming().flatten() {
                let mut in_message = false;
                _ = stream.write_all(b"220 relay.example\r\n");
                for line in BufReader::new(stream.try_clone().unwrap()).lines().map_while(Result::ok) {
                    if in_message && line != "." {
                        continue;
                    }
                    in_message = line == "DATA";
                    recipients.lock().unwrap().extend(line.strip_prefix("RCPT TO:").map(str::to_owned));
                    _ = stream.write_all(if in_message {
                        b"354 Go on\r\n"
                    } else {
                        b"250 relay.example\r\n"
                    });
                }
            }
        });
        relay
    }

    fn recipients(&self) -> Vec<String> {
        self.recipients.lock().unwrap().clone()
    }
}

/// With a credential for the relay on `port`, and an invoice to a mailbox and one to the federal
/// portal. The credential has no access point, and `networks` has the outage feed.
fn site(networks: &Process, environment: &str, port: impl std::fmt::Display) -> Site {
    let site = Site::bare().in_test(networks).with("KWIT_ENVIRONMENT", environment);
    let site = site.with("KWIT_XRECHNUNG__ALLOW_PRIVATE", "true");
    let example = |name| std::fs::read_to_string(repository(&format!("examples/de/{name}"))).unwrap();
    site.write("buyer.xml", example("by-mail.xml"));
    site.write("portal.json", example("public-buyer.json"));
    site.kwit(&format!(
        "credentials add --tax-id DE999999995 --smtp-host 127.0.0.1 --smtp-port {port} --smtp-tls off \
         --mail-from out@verkauf.example --portal-email in@portal.example"
    ))
    .exits(0);
    site
}

fn blocked(site: &Site, file: &str) -> Value {
    let run = site.kwit(&format!("send {file} --json")).exits(1).says("`mail.allowed_recipients`");
    assert!(!run.err.contains("einkauf.example"), "{}", run.err);
    let id = run.row()["id"].as_str().unwrap().to_owned();
    let invoice = site.kwit(&format!("status {id} --json")).row();
    let seen = json!([invoice["state"], invoice["problem"]["code"], invoice["attempts"]]);
    assert_eq!(seen, json!(["blocked", "recipient-not-allowed", []]));
    invoice
}

#[test]
fn a_trial_invoice_is_blocked_until_its_recipient_is_allowed() {
    let home = Site::new();
    let networks = home.sandbox();
    for environment in ["test", "demo", "sandbox"] {
        let relay = Relay::start();
        let site = site(&networks, environment, relay.port);
        let invoice = blocked(&site, "buyer.xml");
        assert_eq!(relay.recipients(), [""; 0], "{environment}");

        let site = site.with(SETTING, "kauf.example, EINKAUF.example");
        assert!(
            blocked(&site, "portal.json")["problem"]["message"].as_str().unwrap().contains("`portal_email`")
        );
        site.kwit(&format!("retry {}", invoice["id"].as_str().unwrap()));
        site.kwit("send buyer.xml").exits(0);
        assert_eq!(relay.recipients(), ["<rechnungen@einkauf.example>"], "{environment}");
    }
}

#[test]
fn production_mails_anyone_and_refuses_the_setting() {
    let relay = Relay::start();
    let home = Site::new();
    let networks = home.sandbox();
    let site = site(&networks, "production", relay.port);
    site.kwit("send buyer.xml").exits(0);
    assert_eq!(relay.recipients(), ["<rechnungen@einkauf.example>"]);
    site.with(SETTING, "me@example.com")
        .kwit("status")
        .exits(2)
        .says(SETTING)
        .says("production mails every buyer");
}

#[test]
fn the_sandboxs_own_relay_on_a_port_is_exempt_in_the_sandbox_alone() {
    let network = Site::new();
    let mut sandbox = network.command(KWIT);
    let mut sandbox =
        Peer::start(sandbox.args("sandbox --json --listen 127.0.0.1:0 --smtp 127.0.0.1:0".split(' ')));
    let port = sandbox.next()["smtp"].as_str().unwrap().rsplit(':').next().unwrap().to_owned();
    let home = Site::new();
    let networks = home.sandbox();
    site(&networks, "sandbox", &port).kwit("send buyer.xml").exits(0);
    blocked(&site(&networks, "test", &port), "buyer.xml");
}

#[test]
fn a_typo_in_the_setting_stops_kwit() {
    let site = Site::new();
    site.write("kwit.toml", "[mail]\nallowed_recipients = [\"me@example.com\", \"*.example.com\"]");
    site.kwit("status").exits(2).says("`mail.allowed_recipients` in kwit.toml: entry 2 is neither");
}

#[test]
fn the_doctor_says_who_may_get_mail_and_what_it_cannot_vouch_for() {
    let network = Site::new();
    let sandbox = network.sandbox();
    let site = Site::new().in_test(&sandbox);
    site.kwit("doctor").exits(0).says("It goes to nobody");
    let site = site.with(SETTING, "Me@Example.com,team.example");
    let site = site.with("KWIT_FR_PA__URL", &format!("{}/fr-pa/afnor-flow/v1", sandbox.url));
    site.kwit("doctor")
        .exits(0)
        .says(": me@example.com, team.example.")
        .says("whether `fr_pa.url` and its credentials are for a test system");
}
