//! The minute's limit and the daily caps.

use kwit_sandbox::AnafEffect::*;

use super::*;

#[tokio::test(start_paused = true)]
async fn a_thousand_invoices_flow_at_close_to_the_limit_on_a_slow_wire() {
    let world = world_with(Setup { latency: Duration::from_millis(60), ..Setup::default() }, []).await;
    for number in 0..1000 {
        submit(&world, &format!("A-{number}")).await;
    }
    let _nodes = [world.start(), kwit_simulation::Node::start(world.another_engine())];
    sleep(10 * MINUTE).await;
    let calls = world.sandbox.ledger().unwrap().calls;
    assert_no_limit_broken(&calls);
    assert_eq!(
        world.engine.monitoring(ALL).summary(None, false).await.unwrap().states[&State::Accepted],
        1000
    );
    assert_eq!(calls.len(), 3001);
    // 3,000 calls at 900 a minute are 200 s, by the sandbox's virtual clock.
    let took = calls[3000].at.duration_since(calls[0].at);
    println!("{took:#}");
    assert!(took < SignedDuration::from_secs(225), "{took:#}");

    let metrics = world.engine.monitoring(ALL).metrics().await.unwrap();
    assert!(!metrics.contains("500000") && metrics.lines().count() < 300, "{metrics}");
    let limits = serde_json::to_string(&world.engine.monitoring(ALL).status(None).await.unwrap()).unwrap();
    assert!(limits.len() < 2000, "{limits}");
}

#[tokio::test(start_paused = true)]
async fn days_of_processing_stay_within_the_daily_reads() {
    let world = world([Fault::new(Effect::SlowProcessing { duration: signed(2 * DAY) })]).await;
    let detail = send_one(&world).await;
    assert_filed_once(&world, &detail);
    assert!(detail.history.iter().all(|entry| !matches!(entry.state, State::Blocked | State::Reconciling)));
}

#[tokio::test(start_paused = true)]
async fn answers_that_keep_getting_lost_do_not_break_a_cap() {
    for (route, cap) in [(Route::AnafStatus, 100), (Route::AnafDownload, 10)] {
        let world = world([Fault::new(Effect::LoseReply).on(route).lasting(signed(DAY))]).await;
        let (_node, id) = (world.start(), submit(&world, "A-1").await);
        for _ in 0..140 {
            sleep(10 * MINUTE).await;
            // An impatient person hastens both.
            world.engine.invoices(ALL).retry(id, decision()).await.ok();
            world.engine.invoices(ALL).receipt(id).await.ok();
        }
        assert_eq!(calls(&world, route).len(), cap * 9 / 10);
        sleep(DAY).await;
        let detail = world.invoice(id).await;
        assert_filed_once(&world, &detail);
        assert!(detail.invoice.receipt_ready);
    }
}

#[tokio::test(start_paused = true)]
async fn a_cap_that_anaf_reports_holds_that_message_alone() {
    for route in [Route::AnafStatus, Route::AnafDownload] {
        let world = world([own(DailyCap).on(route).for_invoice("A-1").once()]).await;
        let _node = world.start();
        let (held, free) = (submit(&world, "A-1").await, submit(&world, "A-2").await);
        sleep(MINUTE).await;
        world.engine.invoices(ALL).retry(held, decision()).await.ok();
        world.engine.invoices(ALL).receipt(held).await.ok();
        sleep(HOUR).await;
        assert!(world.invoice(free).await.invoice.receipt_ready);
        assert!(!world.invoice(held).await.invoice.receipt_ready);
        assert_eq!(calls(&world, route).len(), 2);
        sleep(14 * HOUR).await;
        assert!(world.invoice(held).await.invoice.receipt_ready);
        assert_eq!(calls(&world, route).iter().filter(|call| call.throttle.is_some()).count(), 3);
    }
}

#[tokio::test(start_paused = true)]
async fn a_429_with_no_retry_after_is_waited_out() {
    let world = world([on_upload(Effect::OthersTraffic { calls: 1000 })]).await;
    assert_filed_once(&world, &send_one(&world).await);
    let statuses: Vec<_> = calls(&world, Route::AnafUpload).iter().map(|call| call.status).collect();
    assert_eq!(statuses, [Some(429), Some(200)]);
}

#[tokio::test(start_paused = true)]
async fn a_step_back_of_the_clock_does_not_lengthen_the_rest_after_lost_answers() {
    let lost = |number: &str| Fault::new(Effect::LoseReply).on(Route::AnafUpload).for_invoice(number);
    let world = world([lost("1"), lost("2")]).await;
    let ids = [submit(&world, "1").await, submit(&world, "2").await, submit(&world, "3").await];
    let _node = world.start();
    sleep(Duration::from_secs(3)).await;
    assert_eq!(uploads(&world).len(), 2, "the third upload rests");
    world.set_clock(-signed(DAY));
    assert_eq!(world.verdict(ids[2], 5 * MINUTE).await.invoice.state, State::Accepted);
}

#[tokio::test(start_paused = true)]
async fn a_204_is_waited_out_as_a_limit_and_leaves_one_invoice_in_doubt_at_most() {
    let no_content = |route| own(AnafEffect::NoContent).on(route).lasting(signed(HOUR));
    let reads = world([no_content(Route::AnafStatus)]).await;
    assert_filed_once(&reads, &send_one(&reads).await);
    assert!(calls(&reads, Route::AnafStatus).len() <= 8);

    let world = world([no_content(Route::AnafUpload)]).await;
    let _node = world.start();
    let (first, second) = (submit(&world, "A-1").await, submit(&world, "A-2").await);
    sleep(MINUTE).await;
    assert_eq!(world.invoice(first).await.invoice.problem.unwrap().network_code.unwrap(), "HTTP 204");
    assert_filed_once(&world, &world.verdict(second, DAY).await);
    assert!(calls(&world, Route::AnafUpload).len() <= 9);
}
