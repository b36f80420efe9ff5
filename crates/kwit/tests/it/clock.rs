//! The clock of a running server, or of its PostgreSQL, is set with libfaketime. The sandbox's is not.

use serde_json::{Value, json};

use crate::{
    postgres::Cluster,
    site::{Process, SELLER, Site, eventually, fa3},
};

/// A wall clock for other processes. Their monotonic clock stays true.
struct FakeClock(tempfile::TempDir);

impl FakeClock {
    fn new() -> Self {
        use std::os::unix::fs::PermissionsExt;
        let folder = tempfile::Builder::new().permissions(PermissionsExt::from_mode(0o755)).tempdir();
        let clock = Self(folder.unwrap());
        clock.set("+3600");
        clock
    }

    /// To so many seconds ahead of the true time. Never behind it, since libfaketime shows the true time to
    /// PostgreSQL's signal handlers, and its timeouts would then fire.
    fn set(&self, offset: &str) {
        std::fs::write(self.0.path().join("new"), offset).unwrap();
        std::fs::rename(self.0.path().join("new"), self.0.path().join("offset")).unwrap();
    }

    fn variables(&self) -> Vec<String> {
        vec![
            "LD_PRELOAD=/usr/$LIB/faketime/libfaketimeMT.so.1".to_owned(),
            format!("FAKETIME_TIMESTAMP_FILE={}/offset", self.0.path().display()),
            "FAKETIME_NO_CACHE=1".to_owned(),
            "FAKETIME_DONT_FAKE_MONOTONIC=1".to_owned(),
        ]
    }
}

async fn hand_in(server: &Process, seller: &str, number: &str) -> Value {
    let (status, invoice) = server.post("/invoices/xml?mode=online", fa3(seller, number)).await;
    assert_eq!(status, 202, "{invoice}");
    invoice
}

/// `serve` starts another node each time.
async fn steps_earn_no_429_and_strand_nothing(
    clock: &FakeClock,
    ksef: &Process,
    serve: impl Fn() -> Process,
) {
    let nodes = [serve(), serve()];
    let steps = |nodes: &[Process]| {
        nodes.iter().map(|it| it.log().matches("clock has been set").count()).sum::<usize>()
    };

    ksef.script(json!({"effect": {"throttle": {"retry_after": 8}}, "route": "send_invoice", "count": 1}))
        .await;
    let paused = hand_in(&nodes[0], "1111111111", "paused").await;
    eventually("a pause", async || nodes[0].get("/limits").await.to_string().find("paused_until\":\"")).await;
    clock.set("+0");
    nodes[1].once(&paused, "accepted").await;
    assert_eq!(steps(&nodes), 1);

    // The last four have to wait for the minute's quota.
    let mut invoices = Vec::new();
    for number in 0..31 {
        invoices.push(hand_in(&nodes[0], SELLER, &number.to_string()).await);
    }
    nodes[0].once(&invoices[26], "accepted").await;
    clock.set("+60");
    eventually("the second step", async || (steps(&nodes) == 2).then_some(())).await;

    for mut node in nodes {
        node.signal("TERM");
        assert_eq!(node.wait(), Some(0));
    }
    clock.set("+3660");
    let restarted = serve();
    restarted.once(&invoices[30], "accepted").await;
    assert_eq!(ksef.numbers_taken_once().await.len(), 32);
}

fn site(ksef: &Process) -> Site {
    let site = Site::new().with("KWIT_KSEF__URL", &format!("{}/v2", ksef.url));
    site.with("KWIT_API__BUDGETS", "off")
}

#[tokio::test]
#[ignore = "needs libfaketime"]
async fn on_sqlite() {
    let (clock, network) = (FakeClock::new(), Site::new());
    let ksef = network.sandbox();
    let faked = clock.variables();
    let site = faked
        .iter()
        .filter_map(|it| it.split_once('='))
        .fold(site(&ksef), |site, (name, value)| site.with(name, value));
    steps_earn_no_429_and_strand_nothing(&clock, &ksef, || site.serve()).await;
}

#[tokio::test]
#[ignore = "needs libfaketime, and PostgreSQL's server programs"]
async fn on_postgresql() {
    let (clock, network) = (FakeClock::new(), Site::new());
    let (ksef, cluster) = (network.sandbox(), Cluster::with_variables(clock.variables()));
    let site = site(&ksef).with("KWIT_DATABASE_URL", &cluster.url());
    steps_earn_no_429_and_strand_nothing(&clock, &ksef, || site.serve()).await;
}
