//! What an operator can tune.

use std::{collections::BTreeMap, time::Duration};

use jiff::civil::Date;
use kwit_core::{Channel, EmailAddress, Environment, Locale};

/// The name of this server's outgoing address, where there is only one.
pub(crate) const DEFAULT_EGRESS: &str = "default";

/// The engine's settings. [`Config::new`] gives the defaults.
#[derive(Debug, Clone)]
pub struct Config {
    pub environment: Environment,
    /// The transport's timeout. A call with no reply is charged to its quota for this long.
    pub network_timeout: Duration,
    /// How long after a worker's death its account is taken over. A live worker renews it, and a
    /// frozen one is fenced off, so a short lease costs reconciling but never a duplicate.
    pub lease: Duration,
    /// The wait after each failure. The failure after the last one is `dead_letter`.
    pub retry_waits: Vec<Duration>,
    /// How long an invoice may meet 429s and unknown outcomes before it is `blocked`.
    pub retry_budget: Duration,
    /// The part of each limit that is left unused, from 0 up to but not including 1.
    pub headroom: f64,
    /// A label for the outgoing address. Nodes with one label share their quotas.
    pub egress: String,
    /// How many accounts this node works on at once.
    pub concurrency: usize,
    /// How often an idle node looks for work that another process has queued.
    pub idle_poll: Duration,
    /// Public holidays that were introduced after this release. They move their channel's deadlines.
    pub extra_holidays: BTreeMap<Channel, Vec<Date>>,
    /// Whether webhooks may call private and local addresses. Whoever can make a webhook can then
    /// send requests into this host's own network.
    pub webhooks_allow_private: bool,
    /// The wait after each failed post of an event. After the last one, Kwit gives up on it.
    pub webhook_waits: Vec<Duration>,
    /// Who is mailed every client's alerts, and those about the whole installation.
    pub alert_emails: Vec<EmailAddress>,
    /// The language of alerts by mail, unless a client has chosen its own.
    pub alert_language: Locale,
    /// Where people reach this installation, without a slash at the end. Links in mails begin with it.
    pub public_url: String,
}

impl Config {
    pub fn new(environment: Environment) -> Self {
        Self {
            environment,
            network_timeout: Duration::from_secs(30),
            lease: Duration::from_secs(60),
            retry_waits: [30, 120, 600, 1800, 3600].map(Duration::from_secs).to_vec(),
            retry_budget: Duration::from_secs(24 * 3600),
            headroom: 0.1,
            egress: DEFAULT_EGRESS.to_owned(),
            concurrency: 32,
            idle_poll: Duration::from_millis(250),
            extra_holidays: BTreeMap::new(),
            webhooks_allow_private: environment == Environment::Sandbox,
            webhook_waits: [5, 30, 120, 600, 1800, 7200, 18_000, 36_000, 50_400, 72_000, 86_400]
                .map(Duration::from_secs)
                .to_vec(),
            alert_emails: Vec::new(),
            alert_language: Locale::default(),
            public_url: "http://127.0.0.1:8080".to_owned(),
        }
    }
}
