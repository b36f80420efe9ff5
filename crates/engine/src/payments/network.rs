//! Calls about collective identifiers, which are made while the caller waits.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{
    Channel, ClientId, TaxId,
    connector::{CollectiveIdentifiers, Halt},
};
use kwit_store::AccountName;

use crate::{Engine, Error, Result, delivery::AccountPorts, tenants::disabled_client};

/// For how long a request sits out waits. After that the caller is told to come back.
pub(super) const PATIENCE: Duration = Duration::from_secs(10);
const SHORTEST_WAIT: Duration = Duration::from_millis(100);

impl Engine {
    pub(super) fn identifier_network(&self) -> Result<(Channel, &dyn CollectiveIdentifiers)> {
        let mut all = self.networks.connectors.iter();
        let found = all.find_map(|it| Some((it.channel(), it.collective_identifiers()?)));
        found.ok_or_else(|| {
            Error::invalid("unsupported-channel", "No network here has collective identifiers.")
        })
    }

    /// The calls are metered with the workers', and use a login of their own.
    pub(super) async fn identifier_ports(&self, client: &ClientId, taxpayer: &TaxId) -> Result<AccountPorts> {
        let channel = self.identifier_network()?.0;
        let name = AccountName { client: client.clone(), channel, seller: taxpayer.clone() };
        let ports = self.read(move |engine, tx| {
            let AccountName { client, seller, .. } = &name;
            if tx.client(client)?.ok_or_else(|| Error::UnknownClient(client.clone()))?.disabled {
                return Err(disabled_client(client));
            }
            let Some(login) = engine.login(tx, &name)? else {
                let message = format!("Client `{client}` has no {channel} credential for {seller}. Add one.");
                return Err(Error::conflict("no-credential", message));
            };
            // Logins that keep failing can get an address blocked.
            match login.credential.as_ref().and_then(|it| it.problem.clone()).filter(|_| login.is_refused()) {
                Some(problem) => Err(Error::CredentialRefused(Box::new(problem))),
                None => Ok(AccountPorts::for_test_login(engine, &name, login)),
            }
        });
        ports.await
    }

    pub(super) async fn ask_network<T, F: Future<Output = Result<T, Halt>>>(
        &self,
        deadline: Timestamp,
        call: impl Fn() -> F,
    ) -> Result<T> {
        self.sit_out_waits(deadline, SHORTEST_WAIT, call).await.map_err(halted)
    }
}

pub(super) fn halted(halt: Halt) -> Error {
    match halt {
        Halt::WaitUntil(at) | Halt::Throttled(at) => {
            come_back("The network's limits allow no call now.", Some(at))
        }
        Halt::Unavailable(problem) => come_back(&problem.message, None),
        Halt::Credential { problem, .. } => Error::CredentialRefused(problem),
        Halt::Deferred(_) | Halt::Interrupted => Error::Busy,
    }
}

pub(super) fn come_back(cause: &str, at: Option<Timestamp>) -> Error {
    let when = at.map_or("later".to_owned(), |at| format!("after {at:.0}"));
    Error::conflict("network-unavailable", format!("{cause} Make the same request again {when}."))
}
