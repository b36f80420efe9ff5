//! Connecting to the server, and remembering for all of a store's connections that it has stopped answering.

use std::{
    net::IpAddr,
    sync::{Mutex, MutexGuard, PoisonError},
    time::{Duration, Instant},
};

use futures_util::{FutureExt, future::BoxFuture};
use tokio_postgres::{Client, Config, config::Host, error::SqlState};

use super::tls::{Tls, TlsParameters};
use crate::{Error, Result};

/// For each host of the URL, unless it has a `connect_timeout`.
const CONNECT_TIMEOUT: Duration = Duration::from_secs(4);

/// Once the server has been silent, every transaction fails at once for this long. That empties the
/// queue, so no request waits through several timeouts.
const REST: Duration = Duration::from_secs(1);

pub(super) const APPLICATION: &str = "kwit";

pub(crate) struct Server {
    config: Config,
    tls: Tls,
    health: Mutex<Health>,
}

#[derive(Default)]
struct Health {
    /// Connections that were opened before this are no longer used.
    last_stall: Option<Instant>,
    /// Set while the server is silent. One connection at a time then tries it.
    next_try: Option<Instant>,
    last_answer: Option<Instant>,
}

/// Has to be polled for as long as its client is in use.
pub(super) type Socket = BoxFuture<'static, ()>;

impl Server {
    pub fn new(url: &str) -> Result<Self> {
        let (tls, url) = TlsParameters::take_from(url);
        let mut config: Config = url.parse()?;
        if config.get_connect_timeout().is_none() {
            config.connect_timeout(CONNECT_TIMEOUT);
        }
        config.application_name(APPLICATION);
        let is_unix_socket = matches!(config.get_hosts(), [Host::Unix(_)]);
        let tls =
            tls.settle(is_unix_socket).map_err(|flaw| Error::Unusable("`database_url`".to_owned(), flaw))?;
        Ok(Self { config, tls, health: Mutex::default() })
    }

    /// Whether another machine could pose as the server, or listen in.
    pub fn is_exposed(&self) -> bool {
        let is_remote = |host: &Host| match host {
            Host::Tcp(name) => name != "localhost" && !name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()),
            Host::Unix(_) => false,
        };
        !self.tls.verifies && self.config.get_hosts().iter().any(is_remote)
    }

    /// The server and database of a URL, without its password.
    pub fn name(url: &str) -> String {
        let Ok(config) = TlsParameters::take_from(url).1.parse::<Config>() else {
            return "postgres://".to_owned();
        };
        let host = match config.get_hosts().first() {
            Some(Host::Tcp(host)) => host.clone(),
            Some(Host::Unix(folder)) => folder.display().to_string(),
            None => String::new(),
        };
        let port = config.get_ports().first().map(|port| format!(":{port}")).unwrap_or_default();
        format!("postgres://{host}{port}/{}", config.get_dbname().unwrap_or_default())
    }

    pub(super) async fn connect(&self) -> Result<(Client, Socket), tokio_postgres::Error> {
        let connect = async |&mode| {
            let connected = self.config.clone().ssl_mode(mode).connect(self.tls.connector.clone()).await;
            connected.map(|(client, socket)| (client, socket.map(drop).boxed()))
        };
        match (connect(&self.tls.first).await, &self.tls.fallback) {
            (Err(error), Some(mode)) if is_turned_down(&error) => connect(mode).await.map_err(|_| error),
            (first, _) => first,
        }
    }

    /// How long a new connection may take to answer its first statement.
    pub(super) fn connect_limit(&self) -> Duration {
        let hosts = self.config.get_hosts().len().max(1).try_into().unwrap_or(u32::MAX);
        self.config.get_connect_timeout().unwrap_or(&CONNECT_TIMEOUT).saturating_mul(hosts)
    }

    /// Fails while the server is silent, unless it is the caller's turn to try.
    pub(super) fn may_connect(&self) -> Result<()> {
        let (now, mut health) = (Instant::now(), self.health());
        match health.next_try {
            Some(at) if now < at => return Err(no_answer()),
            Some(_) => health.next_try = now.checked_add(self.connect_limit().saturating_add(REST)),
            None => {}
        }
        Ok(())
    }

    /// A refusal is an answer too, and costs nobody a wait.
    pub(super) fn note_answer(&self) {
        let mut health = self.health();
        (health.next_try, health.last_answer) = (None, Some(Instant::now()));
    }

    /// A connection that was tried at `tried_at` has had no answer. That is old news if the server has
    /// answered another one since.
    pub(super) fn note_silence(&self, tried_at: Instant) -> Error {
        let (now, mut health) = (Instant::now(), self.health());
        health.last_stall = Some(now);
        if health.last_answer < Some(tried_at) {
            health.next_try = health.next_try.max(Some(now + REST));
        }
        no_answer()
    }

    /// What has stalled one connection has most likely stalled them all, and each would take seconds to find out.
    pub(super) fn note_stalled_connection(&self) {
        self.health().last_stall = Some(Instant::now());
    }

    pub(super) fn has_stalled_since(&self, opened_at: Instant) -> bool {
        self.health().last_stall.is_some_and(|at| at > opened_at)
    }

    fn health(&self) -> MutexGuard<'_, Health> {
        self.health.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// Whether TLS failed, or `pg_hba.conf` has no line for this kind of connection.
fn is_turned_down(error: &tokio_postgres::Error) -> bool {
    let cause = std::error::Error::source(error).and_then(|it| it.downcast_ref::<std::io::Error>());
    cause.and_then(|it| it.get_ref()).is_some_and(|it| it.is::<rustls::Error>())
        || error.code() == Some(&SqlState::INVALID_AUTHORIZATION_SPECIFICATION)
}

fn no_answer() -> Error {
    Error::Database("the server did not answer".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_silence_from_before_the_last_answer_refuses_nobody() {
        let server = Server::new("postgres://127.0.0.1/none").unwrap();
        let during_the_hang = Instant::now();
        server.note_answer();
        server.note_silence(during_the_hang);
        assert!(server.may_connect().is_ok());

        server.note_silence(Instant::now() + Duration::from_millis(1));
        assert!(server.health().next_try.is_some());
    }
}
