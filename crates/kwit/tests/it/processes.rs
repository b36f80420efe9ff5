//! Real processes that are killed, frozen and cut off from their database.

use std::{cell::RefCell, collections::BTreeSet, time::Duration};

use reqwest::Method;
use serde_json::json;
use tokio::time::sleep;

use crate::{
    postgres::Cluster,
    site::{KWIT, Process, SELLER, Site, eventually, fa3},
};

const SELLERS: [&str; 6] = [SELLER, "2222222222", "3333333333", "4444444444", "5555555555", "6666666666"];

/// Hands invoices in for `span`, and notes the numbers that were acknowledged.
async fn load(nodes: &[&Process], label: &str, span: Duration, acknowledged: &RefCell<BTreeSet<String>>) {
    let until = tokio::time::Instant::now() + span;
    // Bounded so that the online ones fit in an hour's quota.
    for at in (0..120).take_while(|_| tokio::time::Instant::now() < until) {
        let number = format!("{label}/{at}");
        let path = format!(
            "/invoices/xml?mode={}",
            if (at / SELLERS.len()).is_multiple_of(4) { "online" } else { "auto" }
        );
        let reply = nodes[at % nodes.len()]
            .try_call(Method::POST, &path, fa3(SELLERS[at % SELLERS.len()], &number))
            .await;
        if reply.is_ok_and(|(status, _)| status == 202) {
            acknowledged.borrow_mut().insert(number);
        }
        sleep(Duration::from_millis(40)).await;
    }
}

/// Waits for the store to hold nothing but accepted invoices, and gives how many.
async fn drained(node: &Process) -> u64 {
    eventually("every invoice accepted", async || {
        let states = node.get("/summary").await["states"].as_object().unwrap().clone();
        let all: u64 = states.values().map(|count| count.as_u64().unwrap()).sum();
        (states["accepted"] == all).then_some(all)
    })
    .await
}

/// Waits until a call that files an invoice has been made and not answered.
async fn mid_call(node: &Process) {
    eventually("a call under way", async || {
        (node.get("/summary").await["states"]["sending"] != 0).then_some(())
    })
    .await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL's server programs, found through pg_config"]
async fn three_nodes_outlive_a_kill_a_freeze_and_a_database_crash() {
    let (cluster, network) = (Cluster::new(), Site::new());
    let ksef = network.sandbox();
    // Slow replies keep calls under way, so that the blows land in the middle of them.
    for route in ["send_invoice", "close_batch"] {
        ksef.script(json!({"effect": {"slow_reply": {"by": "700ms"}}, "route": route})).await;
    }
    let site = Site::new()
        .with("KWIT_DATABASE_URL", &cluster.url())
        .with("KWIT_KSEF__URL", &format!("{}/v2", ksef.url))
        .with("KWIT_API__BUDGETS", "off")
        .with("KWIT_WORKER__LEASE", "2s")
        .with("KWIT_RETRY__WAITS", "1s,1s,1s,1s,1s");
    let acknowledged = RefCell::new(BTreeSet::new());
    let seconds = Duration::from_secs;

    // The first node starts alone, so the calls that it dies in are surely its own.
    let killed = site.serve();
    load(&[&killed], "start", seconds(1), &acknowledged).await;
    let (frozen, steady) = (site.serve(), site.serve());
    let all = [&killed, &frozen, &steady];
    tokio::join!(load(&all, "kill", seconds(3), &acknowledged), async {
        sleep(seconds(1)).await;
        mid_call(&steady).await;
        killed.signal("KILL");
    });

    let restarted = site.serve();
    load(&[&frozen], "freeze", seconds(1), &acknowledged).await;
    mid_call(&steady).await;
    frozen.signal("STOP");
    let awake = [&restarted, &steady];
    tokio::join!(load(&awake, "frozen", seconds(3), &acknowledged), sleep(seconds(6)));
    frozen.signal("CONT");

    let all = [&restarted, &frozen, &steady];
    tokio::join!(load(&all, "crash", seconds(3), &acknowledged), async {
        sleep(seconds(1)).await;
        assert!(cluster.crash());
        assert_eq!(steady.post("/invoices/xml", fa3(SELLER, "down")).await.0, 503);
        assert_eq!(steady.call(Method::GET, "/ready", "").await.0, 503);
    });
    cluster.start();
    load(&all, "after", seconds(1), &acknowledged).await;

    let stored = drained(&steady).await;
    let (filed, acknowledged) = (ksef.numbers_taken_once().await, acknowledged.into_inner());
    assert!(acknowledged.iter().any(|number| number.starts_with("after/")), "the nodes came back");
    assert_eq!(acknowledged.difference(&filed).next(), None, "acknowledged and lost");
    assert_eq!(filed.len() as u64, stored);
    let logs = [&restarted, &frozen, &steady].map(Process::log).concat();
    assert!(logs.contains("outcome-unknown"), "no call was cut off, so the test proved little");
}

#[tokio::test]
async fn send_and_serve_share_one_sqlite_file() {
    let site = Site::new().with("KWIT_API__BUDGETS", "off");
    let server = site.serve();
    for at in 0..200 {
        site.write(&format!("in/{at}.xml"), fa3(SELLERS[at % 2], &format!("file/{at}")));
    }
    let send =
        || site.command(KWIT).args(["send", "in"]).stdout(std::process::Stdio::null()).spawn().unwrap();
    let sends = [send(), send()];
    let acknowledged = RefCell::new(BTreeSet::new());
    load(&[&server], "api", Duration::from_secs(1), &acknowledged).await;
    for mut send in sends {
        assert!(send.wait().unwrap().success());
    }

    let handed_in = 200 + acknowledged.into_inner().len();
    assert_eq!(drained(&server).await, handed_in as u64);
    assert_eq!(site.sandbox().numbers_taken_once().await.len(), handed_in);
    site.write("late.xml", fa3(SELLER, "late"));
    assert!(!site.kwit("send --no-wait late.xml").err.contains("no `kwit serve`"));
}

#[tokio::test]
async fn a_full_disk_gives_503_and_loses_nothing_acknowledged() {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = Site::new().in_test(&ksef).with("KWIT_API__BUDGETS", "off");
    // A limit on file size fails writes as a full disk does, and needs no privilege.
    let mut cramped = site.command("sh");
    cramped.args(["-c", "trap '' XFSZ; ulimit -f 8000; exec \"$0\" \"$@\"", KWIT]);
    let server = site.serve_by(cramped);

    let mut statuses = Vec::new();
    while statuses.iter().filter(|&&status| status != 202).count() < 5 && statuses.len() < 5000 {
        statuses.push(server.post("/invoices/xml", fa3(SELLER, &format!("FV/{}", statuses.len()))).await.0);
    }
    assert_eq!(BTreeSet::from_iter(&statuses), BTreeSet::from([&202, &503]));
    drop(server);
    let acknowledged = statuses.iter().filter(|&&status| status == 202).count();
    assert_eq!(site.kwit("status --json").exits(0).row()["states"]["blocked"], acknowledged);
}

#[tokio::test]
async fn sigterm_finishes_the_call_under_way() {
    let site = Site::new();
    site.sandbox().script(json!({"effect": {"slow_reply": {"by": "3s"}}, "route": "send_invoice"})).await;
    let mut server = site.serve();
    let (_, invoice) = server.post("/invoices/xml", fa3(SELLER, "FV/1")).await;
    server.once(&invoice, "sending").await;
    server.signal("TERM");
    assert_eq!(server.wait(), Some(0));

    let after = site.kwit(&format!("status --json {}", invoice["id"].as_str().unwrap())).row();
    assert!(after["attempts"][0]["reference"].is_string(), "{after}");
}

#[tokio::test]
#[ignore = "needs strace"]
async fn a_read_waits_for_no_disk_and_an_invoice_does() {
    let site = Site::new();
    let mut traced = site.command("strace");
    traced.args([
        "--follow-forks",
        "--seccomp-bpf",
        "--trace=fsync,fdatasync",
        "--output=syncs",
        "setpriv",
        "--pdeathsig=KILL",
        KWIT,
    ]);
    let server = site.serve_by(traced);
    let syncs = || std::fs::read_to_string(site.path("syncs")).unwrap().matches("sync(").count();

    let before = syncs();
    for _ in 0..40 {
        server.get("/invoices").await;
    }
    // The background jobs renew their leases meanwhile.
    assert!(syncs() - before < 20, "{} syncs for 40 reads", syncs() - before);
    for number in 0..5 {
        server.get("/summary").await;
        let before = syncs();
        assert_eq!(server.post("/invoices/xml?mode=batch", fa3(SELLER, &number.to_string())).await.0, 202);
        assert!(syncs() > before, "an invoice was acknowledged with no sync");
    }
}
