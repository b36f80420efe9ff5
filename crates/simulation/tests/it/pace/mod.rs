//! Several shipments in flight, on the routes that send one invoice in each. The time is virtual.

mod buyers;
mod connections;
mod forecast;
mod width;

use std::time::Duration;

use jiff::SignedDuration;
use kwit_core::{InvoiceId, Mode, State};
use kwit_engine::{IntakeOptions, TenantScope};
use kwit_sandbox::{Effect::*, Fault, FrPaRoute, HandOffRoute, Network, PeppolRoute, Route, SmtpRoute};
use kwit_simulation::{Node, Setup, World, french, peppol};
use tokio::time::{Instant, sleep};

const ALL: &TenantScope = &TenantScope::Operator;
const SIREN: &str = "999999998";
const SELLER: &str = "DE999999995";
const SECOND: Duration = Duration::from_secs(1);
const CALL: SignedDuration = SignedDuration::from_millis(200);

#[derive(Debug, Clone, Copy, PartialEq)]
enum Way {
    France,
    Peppyrus,
    Phoss,
    As4,
    Mail,
}

impl Way {
    const ALL: [Self; 5] = [Self::France, Self::Peppyrus, Self::Phoss, Self::As4, Self::Mail];

    /// The irreversible call.
    fn dispatch(self) -> Route {
        match self {
            Self::France => FrPaRoute::FlowUpload.into(),
            Self::Peppyrus => HandOffRoute::PeppyrusSend.into(),
            Self::Phoss => HandOffRoute::PhossSubmit.into(),
            Self::As4 => PeppolRoute::As4Message.into(),
            Self::Mail => SmtpRoute::SmtpDot.into(),
        }
    }
}

/// One seller, whose every call takes [`CALL`].
struct Scene {
    world: World,
    way: Way,
}

impl Scene {
    async fn new(way: Way, faults: impl IntoIterator<Item = Fault>) -> Self {
        Self::with(Setup::default(), way, faults).await
    }

    async fn with(setup: Setup, way: Way, faults: impl IntoIterator<Item = Fault>) -> Self {
        let world = World::new(Setup { latency: CALL.unsigned_abs() / 2, ..setup }).await;
        let german = |way| peppol::credential("DE-XRECHNUNG", SELLER, &[way]);
        let credential = match way {
            Way::France => french::credential(SIREN),
            Way::Peppyrus => german("peppyrus"),
            Way::Phoss => german("phoss"),
            Way::As4 => german("own"),
            Way::Mail => german("mail"),
        };
        world.engine.credentials(ALL).put(None, credential).await.unwrap();
        // The latency is that of HTTP alone.
        for fault in faults.into_iter().chain([Fault::new(SlowReply { by: CALL }).at(Network::SMTP)]) {
            world.sandbox.script(fault).unwrap();
        }
        Self { world, way }
    }

    /// Invoices numbered `buyer-0` and on. France has one buyer, whatever its name.
    async fn queue(&self, buyer: &str, count: usize) -> Vec<InvoiceId> {
        let mut ids = Vec::new();
        for at in 0..count {
            let (number, today) = (format!("{buyer}-{at}"), self.world.today());
            let address = match self.way {
                Way::Mail => format!("\"EM\">in@{buyer}.example"),
                _ => format!("\"9915\">{buyer}"),
            };
            let bytes = match self.way {
                Way::France => french::invoice(SIREN, &number, today),
                _ => peppol::xrechnung(SELLER, &number, today)
                    .replace("\"EM\">rechnungen@einkauf.example", &address)
                    .into(),
            };
            ids.push(self.world.hand_in(bytes, IntakeOptions::default()).await.unwrap().invoice.id);
        }
        ids
    }

    /// How long it takes from now until all of `ids` are accepted.
    async fn time_to_accept(&self, ids: &[InvoiceId]) -> Duration {
        let start = Instant::now();
        for &id in ids {
            let detail = self.world.verdict(id, 3600 * SECOND).await;
            assert_eq!(detail.invoice.state, State::Accepted, "{:?}: {detail:#?}", self.way);
        }
        start.elapsed()
    }

    async fn count(&self, state: State) -> u64 {
        self.world.engine.monitoring(ALL).summary(None, false).await.unwrap().states[&state]
    }

    fn calls(&self, route: impl Into<Route>) -> usize {
        let route = route.into();
        self.world.sandbox.ledger().unwrap().calls.iter().filter(|call| call.route == route).count()
    }
}

fn hang(route: impl Into<Route>) -> Fault {
    Fault::new(Hang { duration: SignedDuration::from_mins(20), after_effect: false }).on(route)
}
