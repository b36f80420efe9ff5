//! A person's everyday decisions on KSeF, mistakes included. The other networks' are in their own folders.

mod elsewhere;
mod filed;
mod offline;
mod renumbering;
mod retry;
mod slow_work;
mod technical_corrections;

use std::time::Duration;

use jiff::SignedDuration;
use kwit_core::{Invoice, InvoiceId, Mode, State};
use kwit_engine::{
    CareFilter, Decision, EventFilter, IntakeOptions, Invoices, Paging, Resolution, Result, TenantScope,
};
use kwit_sandbox::{DocumentCopy, Effect, Fault, KsefEffect, KsefRoute as Route};
use kwit_simulation::{Node, SELLER, Setup, World, fa3};
use serde_json::{Value, json};
use tokio::time::sleep;

const ALL: &TenantScope = &TenantScope::Operator;
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

struct Scene {
    world: World,
    node: Option<Node>,
}

fn decision() -> Decision {
    Decision { actor: "accountant".to_owned(), note: None }
}

fn offline() -> IntakeOptions {
    IntakeOptions { issued_offline: Some(true), ..IntakeOptions::default() }
}

fn code(invoice: &Invoice) -> (State, &str) {
    (invoice.state, invoice.problem.as_ref().map_or("", |problem| &problem.code))
}

fn warnings(invoice: &Invoice) -> Vec<&str> {
    invoice.warnings.iter().map(|warning| warning.rule.as_str()).collect()
}

#[track_caller]
fn refusal<T: std::fmt::Debug>(result: Result<T>, slug: &str) -> String {
    let error = result.unwrap_err();
    assert_eq!(error.slug(), slug, "{error}");
    error.to_string()
}

impl Scene {
    /// Nothing is delivered until it is started.
    async fn stopped() -> Self {
        Self { world: World::new(Setup::default()).await, node: None }
    }

    async fn running() -> Self {
        let mut scene = Self::stopped().await;
        scene.start();
        scene
    }

    fn start(&mut self) {
        self.node = Some(self.world.start());
    }

    fn invoices(&self) -> Invoices<'_> {
        self.world.engine.invoices(ALL)
    }

    fn script(&self, fault: Fault) {
        self.world.sandbox.script(fault).unwrap();
    }

    fn mend(&self) {
        self.world.sandbox.clear_faults().unwrap();
    }

    fn xml(&self, number: &str) -> Vec<u8> {
        fa3(SELLER, number, self.world.today())
    }

    /// The same invoice as other software would write it.
    fn other_file(&self, number: &str) -> Vec<u8> {
        [self.xml(number), b"<!-- other software -->".to_vec()].concat()
    }

    async fn submit(&self, number: &str) -> InvoiceId {
        self.world.submit(number, Mode::Auto).await
    }

    /// A JSON correction that takes the invoice to zero, and has to quote its KSeF number.
    async fn cancellation(&self, of: &str, options: IntakeOptions) -> Invoice {
        let correction = json!({
            "number": format!("K/{of}"), "issue_date": self.world.today(),
            "corrects": [{"number": of}], "correction": {"cancel": true},
        });
        self.world.hand_in(correction.to_string().into(), options).await.unwrap().invoice
    }

    /// Files a document through other software, and gives its KSeF number.
    async fn filed_by_hand(&self, document: Vec<u8>) -> String {
        let other = self.world.with_another_store().await;
        let (node, id) =
            (other.start(), other.hand_in(document, IntakeOptions::default()).await.unwrap().invoice.id);
        let number = other.verdict(id, MINUTE).await.invoice.network_id.unwrap();
        node.stop().await;
        number
    }

    async fn resolve_filed(&self, id: InvoiceId, number: &str) -> Result<Invoice> {
        self.invoices().resolve(id, Resolution::Filed { network_id: number.to_owned() }, decision()).await
    }

    async fn resolve_elsewhere(&self, id: InvoiceId) -> Invoice {
        self.invoices().resolve(id, Resolution::Elsewhere, decision()).await.unwrap()
    }

    async fn after(&self, wait: Duration, id: InvoiceId) -> Invoice {
        sleep(wait).await;
        self.world.invoice(id).await.invoice
    }

    fn copies(&self) -> Vec<DocumentCopy> {
        self.world.sandbox.ledger().unwrap().copies.into_iter().filter(|copy| !copy.planted).collect()
    }

    async fn care_codes(&self) -> Vec<String> {
        let care = self.world.engine.care(ALL).list(CareFilter::default(), Paging::default()).await.unwrap();
        care.items.into_iter().map(|entry| entry.code).collect()
    }

    /// Each event's type and data.
    async fn events(&self) -> Vec<(&'static str, Value)> {
        let page =
            self.world.engine.webhooks(ALL).events(EventFilter::default(), Paging::default()).await.unwrap();
        page.items.iter().map(|it| (it.kind.as_str(), serde_json::from_str(it.data.get()).unwrap())).collect()
    }

    /// An invoice that KSeF has refused because other bytes have its number.
    async fn clashing(&self, number: &str, options: IntakeOptions) -> Invoice {
        self.script(Fault::new(Effect::AlreadyFiled { same_bytes: false }).for_invoice(number).once());
        let id = self.world.hand_in(self.xml(number), options).await.unwrap().invoice.id;
        let invoice = self.after(MINUTE, id).await;
        assert_eq!(code(&invoice), (State::Blocked, "number-clash"));
        invoice
    }

    async fn rejected(&self, number: &str, options: IntakeOptions) -> Invoice {
        self.script(Fault::new(KsefEffect::InvoiceStatus { code: 450 }).for_invoice(number).once());
        let id = self.world.hand_in(self.xml(number), options).await.unwrap().invoice.id;
        let invoice = self.after(MINUTE, id).await;
        assert_eq!(invoice.state, State::Rejected);
        invoice
    }

    /// An invoice that KSeF has, and decides on after two hours.
    async fn pending(&self, number: &str, mode: Mode) -> InvoiceId {
        let slow = Effect::SlowProcessing { duration: SignedDuration::from_hours(2) };
        self.script(Fault::new(slow).for_invoice(number).once());
        let id = self.world.submit(number, mode).await;
        assert_eq!(self.after(MINUTE, id).await.state, State::Submitted);
        id
    }
}
