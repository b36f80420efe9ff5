//! Buyer lookup and direct AS4 under each of their faults, judged by the sandbox's ledger.

mod lookup;
mod sending;

use std::time::Duration;

use kwit_core::{InvoiceId, State};
use kwit_engine::{Decision, IntakeOptions, InvoiceDetail, TenantScope};
use kwit_sandbox::{Effect, Fault, PeppolEffect, PeppolMessage, PeppolRoute as Route};
use kwit_simulation::{Node, Setup, World, peppol};
use tokio::time::sleep;

const ALL: &TenantScope = &TenantScope::Operator;
const BUYER: &str = "0208:0888888895";
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const ACCEPTED: (State, &str) = (State::Accepted, "");

struct Scene {
    world: World,
    node: Node,
}

fn peppol(effect: PeppolEffect) -> Fault {
    Fault::new(effect)
}

fn decision() -> Decision {
    Decision { actor: "operator".to_owned(), note: None }
}

fn state_and_code(detail: &InvoiceDetail) -> (State, &str) {
    (detail.invoice.state, detail.invoice.problem.as_ref().map_or("", |problem| &problem.code))
}

impl Scene {
    async fn new(faults: impl IntoIterator<Item = Fault>) -> Self {
        Self::with(Setup::default(), faults).await
    }

    async fn with(setup: Setup, faults: impl IntoIterator<Item = Fault>) -> Self {
        let world = World::new(setup).await;
        faults.into_iter().for_each(|fault| _ = world.sandbox.script(fault).unwrap());
        Self { node: world.start(), world }
    }

    async fn submit(&self, number: &str, buyer: &str) -> InvoiceId {
        let address = |id: &str| format!("\"{}<", id.replace(':', "\">"));
        let invoice = peppol::bis("BE0999999922", number, self.world.today());
        let bytes = invoice.replace(&address(BUYER), &address(buyer)).into_bytes();
        self.world.hand_in(bytes, IntakeOptions::default()).await.unwrap().invoice.id
    }

    async fn after(&self, wait: Duration, id: InvoiceId) -> InvoiceDetail {
        sleep(wait).await;
        self.world.invoice(id).await
    }

    /// One invoice, an hour later. Every fault must have played its part.
    async fn outcome(&self) -> InvoiceDetail {
        let detail = self.after(HOUR, self.submit("1", BUYER).await).await;
        let idle: Vec<_> =
            self.world.sandbox.faults().unwrap().into_iter().filter(|it| it.fired == 0).collect();
        assert!(idle.is_empty(), "{idle:?}");
        detail
    }

    async fn retry(&self, id: InvoiceId) -> InvoiceDetail {
        self.world.engine.invoices(ALL).retry(id, decision()).await.unwrap();
        self.after(MINUTE, id).await
    }

    fn messages(&self) -> Vec<PeppolMessage> {
        self.world.sandbox.ledger().unwrap().peppol
    }

    fn delivered(&self) -> usize {
        self.messages().iter().filter(|message| message.delivered).count()
    }

    fn calls(&self, route: Route) -> usize {
        self.world.sandbox.ledger().unwrap().calls.iter().filter(|call| call.route == route).count()
    }
}
