//! The French channel under each of its faults, judged by the sandbox's ledger.

mod credentials;
mod duplicates;
mod lifecycle;
mod searches;
mod sending;

use std::time::Duration;

use jiff::SignedDuration;
use kwit_core::{InvoiceId, State};
use kwit_engine::{CareFilter, Decision, IntakeOptions, InvoiceDetail, Paging, TenantScope};
use kwit_networks::FrPaSettings;
use kwit_sandbox::{Effect, Fault, FaultId, FlowCopy, FrPaEffect, FrPaRoute as Route};
use kwit_simulation::{Detour, Node, Setup, World, french};
use tokio::time::sleep;

const SIREN: &str = "999999998";
const ALL: &TenantScope = &TenantScope::Operator;
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);

struct Scene {
    world: World,
    node: Node,
}

fn minutes(count: i64) -> SignedDuration {
    SignedDuration::from_mins(count)
}

fn on_upload(effect: impl Into<Effect>) -> Fault {
    Fault::new(effect).on(Route::FlowUpload).once()
}

fn status(code: u16, after: SignedDuration) -> Fault {
    Fault::new(FrPaEffect::LifecycleStatus { code, reason: None, after })
}

fn decision() -> Decision {
    Decision { actor: "operator".to_owned(), note: None }
}

fn state_and_code(detail: &InvoiceDetail) -> (State, &str) {
    (detail.invoice.state, detail.invoice.problem.as_ref().map_or("", |problem| &problem.code))
}

fn statuses(detail: &InvoiceDetail) -> Vec<&str> {
    detail.history.iter().filter_map(|step| Some(step.status.as_ref()?.code.as_str())).collect()
}

impl Scene {
    async fn new(faults: impl IntoIterator<Item = Fault>) -> Self {
        Self::with(Setup::default(), faults).await
    }

    /// With `fr_pa.resend_after` at five minutes.
    async fn resending(faults: impl IntoIterator<Item = Fault>) -> Self {
        let mut setup = Setup::default();
        setup.networks.get_mut::<FrPaSettings>().resend_after = Some(5 * MINUTE);
        Self::with(setup, faults).await
    }

    async fn with(setup: Setup, faults: impl IntoIterator<Item = Fault>) -> Self {
        let scene = Self::on(World::new(setup).await);
        faults.into_iter().for_each(|fault| _ = scene.script(fault));
        scene
    }

    fn on(world: World) -> Self {
        Self { node: world.start(), world }
    }

    fn script(&self, fault: Fault) -> FaultId {
        self.world.sandbox.script(fault).unwrap()
    }

    /// Each `variant` of a number has other bytes.
    async fn hand_in(&self, client: &str, siren: &str, number: &str, variant: usize) -> InvoiceId {
        let bytes = [french::invoice(siren, number, self.world.today()), vec![b' '; variant]].concat();
        let options = IntakeOptions { client: client.parse().ok(), ..IntakeOptions::default() };
        self.world.hand_in(bytes, options).await.unwrap().invoice.id
    }

    async fn submit(&self, number: &str) -> InvoiceId {
        self.hand_in("local", SIREN, number, 0).await
    }

    async fn after(&self, wait: Duration, id: InvoiceId) -> InvoiceDetail {
        sleep(wait).await;
        self.world.invoice(id).await
    }

    /// One invoice, hours later. Every fault must have played its part.
    async fn outcome(&self) -> InvoiceDetail {
        let detail = self.after(3 * HOUR, self.submit("FA-1").await).await;
        let idle: Vec<_> =
            self.world.sandbox.faults().unwrap().into_iter().filter(|it| it.fired == 0).collect();
        assert!(idle.is_empty(), "{idle:?}");
        detail
    }

    fn copies(&self) -> Vec<FlowCopy> {
        self.world.sandbox.ledger().unwrap().fr_pa
    }

    fn calls(&self, route: Route) -> usize {
        self.world.sandbox.ledger().unwrap().calls.iter().filter(|call| call.route == route).count()
    }

    async fn care_codes(&self) -> Vec<String> {
        let care = self.world.engine.care(ALL).list(CareFilter::default(), Paging::default()).await.unwrap();
        care.items.into_iter().map(|entry| entry.code).collect()
    }

    /// It is accepted under the flow that the ledger lists at `place`, with that flow's receipt.
    async fn assert_filed_as(&self, detail: &InvoiceDetail, place: usize, copies: usize) {
        assert_eq!(state_and_code(detail), (State::Accepted, ""), "{detail:#?}");
        let all = self.copies();
        assert_eq!(all.len(), copies);
        assert_eq!(all[place].outcome, kwit_sandbox::FlowOutcome::Accepted);
        assert_eq!(all[place].hash, detail.invoice.sha256.unwrap().to_string());
        assert_eq!(detail.invoice.network_id.as_ref(), Some(&all[place].flow_id));
        let receipt = self.world.engine.invoices(ALL).receipt(detail.invoice.id).await.unwrap();
        let receipt: serde_json::Value = serde_json::from_slice(&receipt.bytes).unwrap();
        assert_eq!(receipt["flowId"], all[place].flow_id);
        assert_eq!(receipt["acknowledgement"]["status"], "Ok");
    }
}
