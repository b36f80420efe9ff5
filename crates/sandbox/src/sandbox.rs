use std::net::{IpAddr, Ipv4Addr};
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use bytes::Bytes;
use http::{Request, Response};
use jiff::Timestamp;
use tokio::runtime::{Handle, RuntimeFlavor};

use crate::dispatch::{self, CallResult};
use crate::error::Result;
use crate::moment::Moment;
use crate::simulator::Simulator;
use crate::store::{Store, Tx};
use crate::wire::{self, Dropped, Incoming};
use crate::{Exchange, Fault, FaultId, FaultRecord, Ledger, Totals, control, faults, ledger, networks};

pub type Clock = Arc<dyn Fn() -> Timestamp + Send + Sync>;

/// The default is the wall clock, seed 0 and no file.
#[derive(Clone)]
pub struct Options {
    pub clock: Clock,
    /// Every reference, token and link follows from it. A state file keeps its first seed.
    pub seed: u64,
    /// Shared by all sandboxes that name it, in any process. Without it, nothing is kept.
    pub state_file: Option<PathBuf>,
    /// Keep every request and reply, for [`Sandbox::exchanges`].
    pub record_exchanges: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self { clock: Arc::new(Timestamp::now), seed: 0, state_file: None, record_exchanges: false }
    }
}

/// A handle on the simulated networks. Clones share one state.
#[derive(Clone)]
pub struct Sandbox {
    shared: Arc<Shared>,
    address: IpAddr,
}

struct Shared {
    clock: Clock,
    store: Mutex<Store>,
    simulators: Vec<Box<dyn Simulator>>,
}

impl Sandbox {
    pub fn new(options: Options) -> Result<Self> {
        let simulators = networks::simulators();
        let schemas: Vec<_> = simulators.iter().map(|simulator| simulator.schema()).collect();
        let mut store = Store::open(options.state_file.as_deref(), options.seed, &schemas)?;
        if options.record_exchanges {
            store.transact(|tx| tx.record_exchanges(true))?;
        }
        let shared = Shared { clock: options.clock, store: Mutex::new(store), simulators };
        Ok(Self { shared: Arc::new(shared), address: Ipv4Addr::LOCALHOST.into() })
    }

    /// A handle whose calls come from `address` instead of 127.0.0.1. Limits count by address.
    pub fn calling_from(&self, address: IpAddr) -> Self {
        Self { shared: self.shared.clone(), address }
    }

    /// Answers a request in-process. Links in the reply have the scheme and host of its URI.
    ///
    /// Whatever the request causes is stored on the first poll; a hang only sleeps afterwards.
    pub async fn call(&self, request: Request<Bytes>) -> Result<Response<Bytes>, Dropped> {
        let request = Incoming::new(request, self.address);
        let outcome = self.transact(|tx, now| match request.path.strip_prefix("/sandbox/") {
            Some(path) => {
                control::answer(tx, &self.shared.simulators, now, path, &request).map(CallResult::from)
            }
            None => dispatch::dispatch(tx, &self.shared.simulators, now, &request),
        });
        let outcome = outcome.unwrap_or_else(|error| match error {
            crate::Error::Script(reason) => wire::problem(400, &reason).into(),
            error => {
                tracing::error!(%error, "the sandbox failed");
                wire::problem(500, &error.to_string()).into()
            }
        });
        if !outcome.wait.is_zero() {
            tokio::time::sleep(outcome.wait).await;
        }
        outcome.result
    }

    pub fn script(&self, fault: Fault) -> Result<FaultId> {
        self.transact(|tx, now| faults::script(tx, now, fault)).map(|record| record.id)
    }

    /// Sends invoices as their seller's own software would have, for their buyer to fetch.
    pub fn supply(&self, supply: &crate::Supply) -> Result<()> {
        self.transact(|tx, now| supply.deliver(tx, &self.shared.simulators, now))
    }

    /// Every fault scripted since the last reset, ended or not.
    pub fn faults(&self) -> Result<Vec<FaultRecord>> {
        self.transact(|tx, _| faults::list(tx))
    }

    /// How often a fault has fired.
    pub fn fired(&self, id: FaultId) -> Result<u32> {
        Ok(self.faults()?.iter().find(|record| record.id == id).map_or(0, |record| record.fired))
    }

    /// Ends a fault. What it has already done, such as a slow verdict or a pause, stands.
    pub fn clear_fault(&self, id: FaultId) -> Result<()> {
        self.transact(|tx, _| faults::clear(tx, Some(id))).map(drop)
    }

    pub fn clear_faults(&self) -> Result<()> {
        self.transact(|tx, _| faults::clear(tx, None)).map(drop)
    }

    pub fn ledger(&self) -> Result<Ledger> {
        self.transact(|tx, _| Ledger::read(tx))
    }

    pub fn totals(&self) -> Result<Totals> {
        self.transact(|tx, _| ledger::totals(tx))
    }

    pub fn exchanges(&self) -> Result<Vec<Exchange>> {
        self.transact(|tx, _| ledger::exchanges(tx))
    }

    /// Forgets the state of every network, the faults and the ledger.
    pub fn reset(&self) -> Result<()> {
        self.transact(|tx, _| tx.reset())
    }

    /// Writes the whole state to a new file, which works as [`Options::state_file`].
    pub fn copy_to(&self, file: &std::path::Path) -> Result<()> {
        self.shared.store.lock().unwrap_or_else(PoisonError::into_inner).copy_to(file)
    }

    pub(crate) fn transact<T>(&self, work: impl FnOnce(&Tx, Moment) -> Result<T>) -> Result<T> {
        let run = || {
            // A panic rolls its transaction back, so a poisoned store is still sound.
            let mut store = self.shared.store.lock().unwrap_or_else(PoisonError::into_inner);
            store.transact(|tx| {
                // Read under the lock, so that time never runs backwards between transactions.
                let now = (self.shared.clock)().into();
                dispatch::deliver_late_requests(tx, &self.shared.simulators, now)?;
                work(tx, now)
            })
        };
        match Handle::try_current().map(|runtime| runtime.runtime_flavor()) {
            Ok(RuntimeFlavor::MultiThread) => tokio::task::block_in_place(run),
            _ => run(),
        }
    }
}
