//! Peppol and XRechnung by hand-off and by e-mail, under each fault, judged by the sandbox's ledger.

mod choice;
mod decisions;
mod hand_off;
mod mail;
mod oauth;

use std::time::Duration;

use jiff::SignedDuration;
use kwit_core::{InvoiceId, Proof, State};
use kwit_engine::{Decision, IntakeOptions, InvoiceDetail, Resolution, TenantScope};
use kwit_sandbox::{Effect, Effect::*, Fault, HandOffRoute, Ledger, Route};
use kwit_simulation::{Node, Setup, World, peppol};
use tokio::time::sleep;

const SELLER: &str = "DE999999995";
const ALL: &TenantScope = &TenantScope::Operator;
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const ACCEPTED: (State, &str) = (State::Accepted, "");

struct Scene {
    world: World,
    node: Node,
}

fn minutes(count: i64) -> SignedDuration {
    SignedDuration::from_mins(count)
}

fn once(route: impl Into<Route>, effect: impl Into<Effect>) -> Fault {
    Fault::new(effect).on(route).once()
}

fn refusal(code: u32) -> Effect {
    Exception { code, after_effect: false }
}

fn decision() -> Decision {
    Decision { actor: "operator".to_owned(), note: None }
}

fn state_and_code(detail: &InvoiceDetail) -> (State, &str) {
    (detail.invoice.state, detail.invoice.problem.as_ref().map_or("", |problem| &problem.code))
}

impl Scene {
    /// The faults begin once the credential, which has these `ways`, is stored.
    async fn new(ways: &[&str], faults: impl IntoIterator<Item = Fault>) -> Self {
        Self::with(Setup::default(), ways, faults).await
    }

    async fn with(setup: Setup, ways: &[&str], faults: impl IntoIterator<Item = Fault>) -> Self {
        let world = World::new(setup).await;
        let scene = Self { node: world.start(), world };
        scene.enrol(ways).await;
        faults.into_iter().for_each(|fault| _ = scene.world.sandbox.script(fault).unwrap());
        scene
    }

    async fn enrol(&self, ways: &[&str]) {
        let mut credential = peppol::credential("DE-XRECHNUNG", SELLER, ways);
        // A way that is merely left out would stay.
        for name in ["access_point", "smtp_host"] {
            credential.fields.entry(name).or_insert(serde_json::Value::Null);
        }
        self.world.engine.credentials(ALL).put(None, credential).await.unwrap();
    }

    async fn hand_in(&self, document: String) -> InvoiceId {
        self.world.hand_in(document.into(), IntakeOptions::default()).await.unwrap().invoice.id
    }

    async fn to_mailbox(&self, number: &str) -> InvoiceId {
        self.hand_in(peppol::xrechnung(SELLER, number, self.world.today())).await
    }

    async fn to_peppol(&self, number: &str) -> InvoiceId {
        self.hand_in(peppol::xrechnung_by_peppol(SELLER, number, self.world.today())).await
    }

    async fn after(&self, wait: Duration, id: InvoiceId) -> InvoiceDetail {
        sleep(wait).await;
        self.world.invoice(id).await
    }

    /// The invoice, hours later. Every fault must have played its part.
    async fn outcome(&self, id: InvoiceId) -> InvoiceDetail {
        let detail = self.after(3 * HOUR, id).await;
        let faults = self.world.sandbox.faults().unwrap();
        assert!(faults.iter().all(|it| it.fired > 0), "{faults:?}");
        detail
    }

    async fn retried(&self, id: InvoiceId) -> InvoiceDetail {
        self.world.engine.invoices(ALL).retry(id, decision()).await.unwrap();
        self.after(10 * MINUTE, id).await
    }

    async fn sent_again(&self, id: InvoiceId) -> InvoiceDetail {
        self.world.engine.invoices(ALL).resolve(id, Resolution::NotFiled, decision()).await.unwrap();
        self.after(10 * MINUTE, id).await
    }

    async fn can_cancel(&self, id: InvoiceId) -> bool {
        self.world.engine.invoices(ALL).cancel(id, decision()).await.is_ok()
    }

    fn ledger(&self) -> Ledger {
        self.world.sandbox.ledger().unwrap()
    }

    /// Those handed to an access point, and those mailed.
    fn copies(&self) -> (usize, usize) {
        let ledger = self.ledger();
        (ledger.hand_offs.len(), ledger.mails.len())
    }
}
