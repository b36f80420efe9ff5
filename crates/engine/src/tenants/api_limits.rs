//! How often a client may call the API. The count is in the store, so it holds across nodes.

use std::time::Duration;

use kwit_core::{
    ClientId,
    quota::Window,
    waits::{after, between},
    words,
};
use kwit_store::ConnectionShare;

use crate::{Engine, Result};

words! {
    /// What a call is counted against.
    pub enum ApiBudget {
        Submit = "submit",
        Read = "read",
        Admin = "admin",
        Care = "care",
        /// Exports and evidence.
        Export = "export",
        /// Questions to a directory whose answer is not stored.
        Lookup = "lookup",
    }
}

impl ApiBudget {
    fn windows(self) -> &'static [Window] {
        match self {
            Self::Submit | Self::Admin => const { &[Window::per_second(20), Window::per_minute(600)] },
            Self::Read => const { &[Window::per_second(50), Window::per_minute(3000)] },
            Self::Care => const { &[Window::per_minute(30)] },
            Self::Export => const { &[Window::per_minute(10)] },
            Self::Lookup => const { &[Window::per_minute(30), Window::per_hour(300)] },
        }
    }
}

/// The window that is full, and how long it stays so.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct BudgetSpent {
    pub window: Window,
    pub wait: Duration,
}

impl Engine {
    /// Counts a call, unless a window is full. A call that is refused costs nothing.
    pub async fn count_api_call(&self, client: ClientId, budget: ApiBudget) -> Result<Option<BudgetSpent>> {
        let share = ConnectionShare::Budget(client.clone());
        let counted = self.write_unsynced(move |tx| {
            let (log, mut full) = (tx.lock_call_log(&client, budget.as_str())?, Vec::new());
            for &window in budget.windows() {
                if let Some(oldest) = tx.nth_last_call(&log, window.calls)? {
                    let wait = between(tx.now(), after(oldest, window.length())).min(window.length());
                    full.extend((!wait.is_zero()).then_some(BudgetSpent { window, wait }));
                }
            }
            if full.is_empty() {
                tx.log_call(log, budget.windows().iter().map(|window| window.calls).max().unwrap_or(0))?;
            }
            Ok(full.into_iter().max_by_key(|spent| spent.wait))
        });
        share.apply(counted).await
    }
}
