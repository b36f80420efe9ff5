//! A server that is killed loses and repeats nothing.

use super::*;

#[tokio::test]
async fn a_claim_that_a_kill_left_behind_does_not_bring_back_a_cancelled_invoice() {
    let network = Site::new();
    let ksef = network.sandbox();
    // With no credential, the invoice stays where it can be cancelled.
    let site = watching(Site::new(), "").in_test(&ksef);
    let claim = "in/.kwit/taking/019b0000-0000-7000-8000-000000000000/a.json";
    site.write(claim, json_invoice("a").to_string());
    let server = site.serve();
    let id = result(&site, "a.json", "blocked", "a").await["id"].as_str().unwrap().to_owned();

    // As if it was killed between storing the invoice and recording the file.
    drop(server);
    site.write(claim, json_invoice("a").to_string());
    let store = rusqlite::Connection::open(site.path("data/kwit.db")).unwrap();
    assert_eq!(store.execute("DELETE FROM watched_files", []).unwrap(), 1);
    site.kwit(&format!("cancel {id}")).exits(0);
    let server = site.serve();
    assert_eq!(result(&site, "a.json", "cancelled", "a").await["id"], id);
    assert_eq!(numbers(&server).await, ["a"]);
}

/// Files keep coming and results are collected, while `nodes` servers are killed at random.
async fn kills_lose_and_repeat_nothing(site: Site, nodes: usize) {
    let network = Site::new();
    let ksef = network.sandbox();
    let site = with_network(watching(site, "mode = \"batch\""), &ksef);
    let mut servers: Vec<_> = (0..nodes).map(|_| site.serve()).collect();
    let (mut random, mut dropped, mut collected) =
        (fastrand::Rng::with_seed(1), BTreeSet::new(), BTreeSet::new());
    let mut collect = || {
        for name in names(&site, "in/results") {
            fs::remove_file(site.path("in/results").join(&name)).unwrap();
            assert!(collected.insert(name.clone()), "{name} came back");
        }
        collected.len()
    };
    for round in 0..12 {
        for at in 0..5 {
            let number = format!("{round}-{at}");
            match at % 2 {
                0 => site.write(&format!("in/{number}.json"), json_invoice(&number).to_string()),
                _ => site.write(&format!("in/{number}.xml"), invoice(&number)),
            }
            dropped.insert(number);
        }
        // The kill falls soon after the first of them has been claimed.
        while site.path(&format!("in/{round}-0.json")).exists() {
            collect();
            sleep(Duration::from_millis(2)).await;
        }
        sleep(Duration::from_millis(random.u64(0..20 << (round % 6)))).await;
        drop(servers.remove(0));
        collect();
        servers.push(site.serve());
    }
    eventually("four results for each", async || (collect() == dropped.len() * 4).then_some(())).await;
    assert_eq!(ksef.numbers_taken_once().await, dropped);
    assert_eq!(numbers(&servers[0]).await, Vec::from_iter(dropped.clone()));
    assert_eq!(names(&site, "in/taken").len(), dropped.len());
    assert_eq!(names(&site, "in/refused"), [""; 0]);
}

#[tokio::test]
async fn kills_lose_and_repeat_nothing_on_one_node() {
    kills_lose_and_repeat_nothing(Site::new(), 1).await;
}

#[tokio::test]
#[ignore = "needs PostgreSQL, named by KWIT_TEST_POSTGRES"]
async fn kills_lose_and_repeat_nothing_on_two_nodes() {
    let database = Database::postgres();
    kills_lose_and_repeat_nothing(Site::on(&database), 2).await;
}
