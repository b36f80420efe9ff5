//! What several nodes share, and what outlives one.

use kwit_core::waits::between;
use kwit_engine::{Config, Engine};
use kwit_simulation::{Node, SELLER, nip};
use tokio::time::sleep;

use super::*;

#[tokio::test(start_paused = true)]
async fn a_pause_binds_other_nodes_and_outlives_a_restart() {
    let world = world().await;
    script_once(&world, Effect::Throttle { retry_after: 3000 }, Route::SendInvoice);
    let (first, id) = (world.start(), world.submit("FV/1", Mode::Online).await);
    sleep(SECOND * 5).await;
    drop(first);

    let (later, unrelated) =
        (world.submit("FV/2", Mode::Online).await, submit_for(&world, &nip(0), "FV/3").await);
    let _others = [(); 2].map(|()| Node::start(world.another_engine()));
    accepted_within(&world, unrelated, SECOND * 5).await;
    accepted_within(&world, id, HOUR).await;
    accepted_within(&world, later, HOUR).await;
    let sends = calls(&world, Route::SendInvoice);
    assert_eq!((sends.len(), world.sandbox.totals().unwrap().throttled), (4, 1));
    assert!(between(sends[0], sends[2]) >= SECOND * 3000);
}

#[tokio::test(start_paused = true)]
async fn a_restart_forgets_no_call_of_the_window() {
    let world = world().await;
    for round in 0..2 {
        for serial in 0..20 {
            world.submit(&format!("FV/{round}/{serial}"), Mode::Online).await;
        }
        let node = Node::start(world.another_engine());
        sleep(SECOND * 20).await;
        node.stop().await;
    }
    let totals = world.sandbox.totals().unwrap();
    assert_eq!((totals.copies, totals.throttled), (27, 0));
}

fn behind(world: &World, egress: &str) -> Engine {
    world.engine_with(Config { egress: egress.to_owned(), idle_poll: SECOND, ..world.setup.config.clone() })
}

async fn egresses(world: &World) -> Vec<String> {
    let quotas = world.engine.monitoring(ALL).status(None).await.unwrap().quotas.into_iter();
    quotas.filter(|quota| quota.group == "invoiceSend").map(|quota| quota.egress).collect()
}

#[tokio::test(start_paused = true)]
async fn a_taxpayer_keeps_its_address_until_every_node_there_has_been_gone_five_minutes() {
    let world = world().await;
    let east = Node::start(behind(&world, "east"));
    accepted_within(&world, world.submit("FV/1", Mode::Online).await, MINUTE).await;
    let _west = Node::start(behind(&world, "west"));
    drop(east);

    let ids = [world.submit("FV/2", Mode::Online).await, for_second_client(&world, "FV/3", b"").await];
    sleep(MINUTE * 3).await;
    assert_eq!((taken_in(&world).len(), egresses(&world).await), (1, vec!["east".to_owned()]));
    for id in ids {
        accepted_within(&world, id, MINUTE * 3).await;
    }
    assert_eq!(egresses(&world).await, ["east", "west"]);
}

async fn for_second_client(world: &World, number: &str, suffix: &[u8]) -> InvoiceId {
    let client = "second".parse::<kwit_core::ClientId>().unwrap();
    world.engine.clients(ALL).create(client.clone(), Default::default()).await.unwrap();
    let bytes = [&fa3(SELLER, number, world.today()), suffix].concat();
    world.hand_in(bytes, IntakeOptions { client: Some(client), ..online() }).await.unwrap().invoice.id
}

#[tokio::test(start_paused = true)]
async fn under_one_number_a_second_client_waits_for_the_firsts_verdict() {
    for (suffix, ends) in [(&b""[..], State::Accepted), (b"<!-- other bytes -->", State::Blocked)] {
        let world = world().await;
        script_once(
            &world,
            Effect::SlowProcessing { duration: MINUTE.try_into().unwrap() },
            Route::SendInvoice,
        );
        let ids = [world.submit("FV/1", Mode::Online).await, for_second_client(&world, "FV/1", suffix).await];
        let _nodes = [world.start(), Node::start(world.another_engine())];
        sleep(SECOND * 50).await;
        assert_eq!(taken_in(&world).len(), 1);

        sleep(MINUTE * 3).await;
        let mut both = [world.invoice(ids[0]).await, world.invoice(ids[1]).await];
        both.sort_by_key(|detail| detail.attempts[0].started_at);
        let [first, second] = both.map(|detail| detail.invoice);
        assert_eq!((first.state, second.state), (State::Accepted, ends));
        match second.problem {
            Some(problem) => assert_eq!((&*problem.code, second.network_id), ("number-clash", None)),
            None => assert_eq!(second.network_id, first.network_id),
        }
    }
}
