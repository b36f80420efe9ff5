//! Two clients with some of everything. Once they are set up nothing runs, so only a call can change them.

use std::collections::BTreeMap;

use kwit_core::{Environment, Month};
use kwit_engine::{Config, Scope};
use kwit_sandbox::{Fault, KsefEffect, PeppolCa, StripeEvent};
use kwit_simulation::{SELLER, fa3, nip, peppol};
use kwit_store::testing::Database;
use reqwest::Method;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::document::{Document, Operation};
use crate::rig::{Caller, Rig, send};

/// The client that the document's examples name. They also have its sellers and one of its numbers.
pub const OTHER: &str = "roastery";
pub const IDEMPOTENCY_KEY: &str = "order-1";
/// The seller in the document's Peppol credential. Here it is the writer's, and lends its certificate.
const LENDER: &str = "BE0999999922";
pub const BORROWER: &str = "BE0888888895";
/// The seller in the document's XRechnung credential. The other client adds its credential itself.
pub const GERMAN_SELLER: &str = "DE999999995";
/// The buyer on every invoice. Both clients fetch its inbox.
const BUYER: &str = "1111111111";

pub struct Scene {
    pub rig: Rig,
    pub document: Document,
    pub writer: Client,
    pub other: Client,
}

pub struct Client {
    name: &'static str,
    nip: String,
    /// With every scope.
    pub caller: Caller,
    /// By the path segment that comes before them, such as `keys`.
    ids: BTreeMap<&'static str, Vec<String>>,
}

impl Scene {
    pub async fn new() -> Self {
        let config = Config { retry_waits: Vec::new(), ..Config::new(Environment::Sandbox) };
        let rig = Rig::with(Database::sqlite(), config, false).await;
        let document = Document::fetch(&rig.operator).await;
        let (writer, other) = (
            Client::new(&rig, &document, "acme", nip(0)),
            Client::new(&rig, &document, OTHER, SELLER.to_owned()),
        );
        let (writer, other) = (writer.await, other.await);
        let mut scene = Self { rig, document, writer, other };
        scene.add_what_only_the_other_has().await;
        scene.deliver().await;
        for client in [&mut scene.writer, &mut scene.other] {
            client.add_undelivered_invoices(&scene.rig).await;
            let files = [("a.xml", None), ("b.xml", None)];
            crate::watched_folders::troubled_folder(&scene.rig.world.engine, client.name, &files).await;
            client.collect_ids().await;
        }
        // They leave the gap that the document's example accepts.
        for number in ["FS/16/12/2026", "FS/18/12/2026"] {
            let xml = fa3(SELLER, number, "2026-12-22".parse().unwrap());
            scene.other.caller.post("/invoices/xml", xml).await.expect(202);
        }
        let mut states = scene.other.caller.list("/invoices", "state").await;
        states.dedup();
        assert_eq!(
            states,
            ["queued", "cancelled", "resolved", "accepted", "blocked", "dead_letter", "rejected"]
        );
        scene
    }

    async fn add_what_only_the_other_has(&self) {
        let (operator, other) = (&self.rig.operator, &self.other.caller);
        let lender = json!({"client": self.writer.name, "channel": "PEPPOL", "tax_id": LENDER,
            "access_point": "own", "certificate": PeppolCa::sender_pem().unwrap()});
        let lender = operator.post_json("/credentials", &lender).await.expect(201).field("id");
        let borrower = json!({"client": OTHER, "channel": "PEPPOL", "tax_id": BORROWER, "uses": lender});
        operator.post_json("/credentials", &borrower).await.expect(201);
        let own = json!({"channel": "DE-XRECHNUNG", "tax_id": GERMAN_SELLER, "access_point": "peppyrus", "api_key": "k"});
        other.post_json("/credentials", &own).await.expect(201);
        // The calls are signed with the sandbox's secret, which from here on is the writer's alone.
        let secret = json!({"signing_secret": "whsec_other"});
        other.put(&format!("/clients/{OTHER}/stripe"), &secret).await.expect(200);
    }

    /// Runs a node until both clients have verdicts, alerts, an inbox and a webhook's log.
    async fn deliver(&self) {
        let (engine, stop) = (self.rig.world.engine.clone(), CancellationToken::new());
        let node = self.rig.world.start();
        let fill = async {
            let _stop = stop.drop_guard_ref();
            tokio::join!(self.writer.add_delivered_invoices(self), self.other.add_delivered_invoices(self));
        };
        tokio::join!(engine.run_background_jobs(&stop), fill);
        node.stop().await;
    }

    pub fn with_required_query(&self, operation: &Operation<'_>, path: String) -> String {
        let month = format!("month={}", Month::of(self.rig.world.today()));
        let pairs = operation.required_in_query().map(|name| match name {
            "month" => &month,
            "channel" => "channel=PL-KSEF",
            "issue_date" => "issue_date=2027-02-02",
            "title" => "title=5265877635-20250826-0100001AF629-AF",
            _ => panic!("give a value for `{name}`, for {operation}"),
        });
        let query = pairs.collect::<Vec<_>>().join("&");
        if query.is_empty() { path } else { format!("{path}?{query}") }
    }

    /// An invoice of each of the other client's sellers.
    pub fn invoices_to_route(&self) -> [Vec<u8>; 3] {
        let today = self.rig.world.today();
        [
            fa3(SELLER, "ROUTED", today),
            peppol::bis(BORROWER, "ROUTED", today).into(),
            peppol::xrechnung(GERMAN_SELLER, "ROUTED", today).into(),
        ]
    }
}

impl Client {
    async fn new(rig: &Rig, document: &Document, name: &'static str, nip: String) -> Self {
        rig.operator
            .post_json("/clients", &json!({"name": name, "tax_ids": [format!("PL{nip}")]}))
            .await
            .expect(201);
        let login = json!({"client": name, "channel": "PL-KSEF", "nip": nip, "token": "t"});
        rig.operator.post_json("/credentials", &login).await.expect(201);

        let caller = rig.caller(Some(name), Scope::ALL).await;
        // Not the caller's own key, whose removal would end its calls.
        let key = caller.post_json("/keys", &json!({"scopes": ["read"]})).await.expect(201).field("id");
        // It answers a post with 405, so the log has failures to replay.
        let webhook = json!({"url": format!("http://{}/health", rig.server.address)});
        caller.post_json("/webhooks", &webhook).await.expect(201);
        let mut stripe = document.example("connect_stripe").clone();
        stripe["start_date"] = json!("2026-01-01");
        caller.put(&format!("/clients/{name}/stripe"), &stripe).await.expect(200);
        // Two, since one that is resolved cannot be retried.
        for number in 1..=2 {
            let example = document.example("receive_stripe_event").to_string();
            let event = StripeEvent { body: example.replace("_example", &format!("_{name}{number}")) };
            let request = caller.request(Method::POST, &format!("/stripe/{name}"));
            let request = request.header("stripe-signature", event.signature(rig.world.now()));
            send(request.body(event.body)).await.expect(200);
        }

        let ids = [
            ("clients", name.to_owned()),
            ("stripe", name.to_owned()),
            ("keys", key),
            ("attachments", "1".to_owned()),
            ("participants", "0088:1234567890128".to_owned()),
        ];
        Self { name, nip, caller, ids: ids.into_iter().map(|(kind, id)| (kind, vec![id])).collect() }
    }

    pub fn ids(&self, kind: &str) -> Vec<String> {
        self.ids.get(kind).cloned().unwrap_or_default()
    }

    async fn submit(&self, rig: &Rig, label: &str) -> String {
        let xml = fa3(&self.nip, &format!("{}/{label}", self.name), rig.world.today());
        // Only an offline invoice can be named in `technical_correction_of`.
        self.caller
            .post("/invoices/xml?mode=online&issued_offline=true", xml)
            .await
            .expect(202)
            .header("location")
            .to_owned()
    }

    async fn add_delivered_invoices(&self, scene: &Scene) {
        let (rig, api) = (&scene.rig, &self.caller);
        for code in [450, 550, 410] {
            let fault = Fault::new(KsefEffect::InvoiceStatus { code });
            rig.world.sandbox.script(fault.for_invoice(format!("{}/{code}", self.name))).unwrap();
            self.submit(rig, &code.to_string()).await;
        }
        let example = scene.document.example("submit_json").to_string().replace(SELLER, &self.nip);
        let request = api.request(Method::POST, "/invoices").header("idempotency-key", IDEMPOTENCY_KEY);
        let accepted = send(request.body(example)).await.expect(202).header("location").to_owned();
        api.until(&accepted, |it| it.json()["receipt_ready"] == true).await;
        api.until("/invoices", |it| it.each("state") == ["accepted", "blocked", "dead_letter", "rejected"])
            .await;

        let login = json!({"channel": "PL-KSEF", "nip": BUYER, "token": "t", "sync": true});
        api.post_json("/credentials", &login).await.expect(201);
        api.post("/inbox/sync", "").await.expect(202);
        api.until("/inbox/sync", |it| it.each("state") == ["idle"]).await;
        let log = format!("/webhooks/{}/deliveries", api.list("/webhooks", "id").await[0].as_str().unwrap());
        for list in ["/inbox", "/alerts", "/care", &log] {
            api.until(list, |it| !it.each("id").is_empty()).await;
        }
    }

    async fn add_undelivered_invoices(&self, rig: &Rig) {
        let resolved = self.submit(rig, "resolved").await;
        self.caller
            .post_json(&format!("{resolved}/resolve"), &json!({"outcome": "elsewhere"}))
            .await
            .expect(200);
        let cancelled = self.submit(rig, "cancelled").await;
        self.caller.post(&format!("{cancelled}/cancel"), "").await.expect(200);
        self.submit(rig, "queued").await;
    }

    async fn collect_ids(&mut self) {
        let received = self.caller.list("/inbox", "id").await.remove(0);
        let answers = format!("/inbox/{}/responses", received.as_str().unwrap());
        self.caller.post_json(&answers, &json!({"status": "accepted"})).await.expect(201);
        let copies = format!(
            "/invoices/{}/copies",
            self.caller.list("/invoices?state=accepted", "id").await[0].as_str().unwrap()
        );
        self.caller.post_json(&copies, &json!({"email": "first@buyer.example"})).await.expect(201);
        for kind in ["invoices", "copies", "inbox", "responses", "credentials", "webhooks", "folders"] {
            self.collect(kind, &format!("/{kind}")).await;
        }
        self.collect("files", "/folders/files").await;
        self.collect("documents", &format!("/clients/{}/stripe/documents", self.name)).await;
        self.collect("deliveries", &format!("/webhooks/{}/deliveries?limit=1", self.ids["webhooks"][0]))
            .await;
    }

    async fn collect(&mut self, kind: &'static str, list: &str) {
        let ids = self.caller.list(list, "id").await;
        self.ids.insert(kind, ids.iter().filter_map(Value::as_str).map(str::to_owned).collect());
    }
}
