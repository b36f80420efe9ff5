use super::*;

/// One at a time, they would take a minute or more.
#[tokio::test(start_paused = true)]
async fn a_backlog_goes_side_by_side_in_its_order_and_each_invoice_once() {
    for way in Way::ALL {
        let scene = Scene::new(way, []).await;
        let ids = scene.queue("buyer", 150).await;
        let _node = scene.world.start();
        let took = scene.time_to_accept(&ids).await;
        assert!(took < 16 * SECOND, "{way:?}: {took:?}");
        assert_eq!(scene.calls(way.dispatch()), ids.len(), "{way:?}");

        let mut started = Vec::new();
        for id in ids {
            started.push(scene.world.invoice(id).await.attempts[0].started_at);
        }
        assert!(started.iter().zip(&started[40..]).all(|(one, later)| one <= later), "{way:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_network_that_hangs_from_the_start_gets_one_invoice() {
    for way in Way::ALL {
        let scene = Scene::new(way, [hang(way.dispatch())]).await;
        scene.queue("buyer", 10).await;
        let _node = scene.world.start();
        sleep(25 * SECOND).await;
        // Peppyrus never waits for a buyer, so nothing keeps its invoices from the three spare places.
        let expected = if way == Way::Peppyrus { 4 } else { 1 };
        assert_eq!(scene.count(State::Sending).await, expected, "{way:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn after_a_failure_one_goes_at_a_time() {
    let send = Way::Peppyrus.dispatch();
    let refusal = Fault::new(Exception { code: 401, after_effect: false }).on(send).skip(40);
    let scene = Scene::new(Way::Peppyrus, [refusal]).await;
    scene.queue("buyer", 100).await;
    let _node = scene.world.start();
    sleep(40 * SECOND).await;
    let calls = scene.world.sandbox.ledger().unwrap().calls;
    let sent_at: Vec<_> = calls.iter().filter(|call| call.route == send).map(|call| call.at).collect();
    // Up to 20 were under way when the first failed.
    let later = &sent_at[40 + 20..];
    assert!(later.len() > 10 && later.windows(2).all(|it| it[1] >= it[0] + CALL), "{later:?}");
}

#[tokio::test(start_paused = true)]
async fn a_crash_leaves_no_more_in_doubt_than_were_in_flight_and_resends_none() {
    let scene = Scene::new(Way::Mail, []).await;
    scene.queue("buyer", 100).await;
    let node = scene.world.start();
    while scene.count(State::Sending).await < 8 {
        sleep(SECOND / 10).await;
    }
    drop(node);
    let in_flight = scene.count(State::Sending).await;
    let _node = Node::start(scene.world.another_engine());
    sleep(600 * SECOND).await;
    assert_eq!(
        [scene.count(State::Blocked).await, scene.count(State::Accepted).await],
        [in_flight, 100 - in_flight]
    );
    assert!(in_flight <= 16 && scene.calls(SmtpRoute::SmtpDot) <= 100);
}

#[tokio::test(start_paused = true)]
async fn one_login_serves_all_that_are_in_flight() {
    let expiry = Fault::new(ExpireAccessToken).on(FrPaRoute::FlowUpload).skip(50).once();
    let scene = Scene::new(Way::France, [expiry]).await;
    let (ids, logins) = (scene.queue("buyer", 100).await, scene.calls(FrPaRoute::FlowToken));
    let _node = scene.world.start();
    scene.time_to_accept(&ids).await;
    assert_eq!(scene.calls(FrPaRoute::FlowToken) - logins, 2);
    assert_eq!(scene.world.sandbox.ledger().unwrap().fr_pa.len(), 100);
}

#[tokio::test(start_paused = true)]
async fn a_429_halves_the_calls_in_flight() {
    for route in [FrPaRoute::FlowUpload, FrPaRoute::FlowMetadata] {
        let throttle = Fault::new(Throttle { retry_after: 20 }).on(route).skip(30).once();
        let scene = Scene::new(Way::France, [throttle]).await;
        let ids = scene.queue("buyer", 150).await;
        let _node = scene.world.start();
        sleep(15 * SECOND).await;
        let resumed = scene.world.sandbox.ledger().unwrap().calls.len();
        scene.time_to_accept(&ids).await;

        // Each call takes as long as the next, so those in flight together begin within that time.
        let calls = scene.world.sandbox.ledger().unwrap().calls.split_off(resumed);
        assert!(calls.iter().zip(&calls[16..]).all(|(one, later)| later.at >= one.at + CALL), "{route:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_backlog_on_a_slow_network_gives_its_worker_up_after_each_round() {
    let mut setup = Setup::default();
    setup.config.concurrency = 1;
    let slow = Fault::new(SlowReply { by: SignedDuration::from_secs(5) }).on(FrPaRoute::FlowUpload);
    let scene = Scene::with(setup, Way::France, [slow]).await;
    scene.queue("buyer", 50).await;
    let _node = scene.world.start();
    sleep(SECOND).await;
    let neighbour = french::invoice(&french::siren(1), "1", scene.world.today());
    let id = scene.world.hand_in(neighbour, IntakeOptions::default()).await.unwrap().invoice.id;
    sleep(7 * SECOND).await;
    assert_ne!(scene.world.invoice(id).await.invoice.state, State::Queued);
}

#[tokio::test(start_paused = true)]
async fn statuses_are_read_side_by_side() {
    let scene = Scene::new(Way::France, []).await;
    let ids = scene.queue("buyer", 100).await;
    let _node = scene.world.start();
    scene.time_to_accept(&ids).await;
    sleep(8 * SECOND).await;
    for id in ids {
        assert_eq!(scene.world.invoice(id).await.history.iter().filter(|it| it.status.is_some()).count(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn only_ten_megabytes_of_a_clients_large_invoices_are_in_flight() {
    let slow = Fault::new(SlowReply { by: SignedDuration::from_secs(1) }).on(Way::France.dispatch());
    let scene = Scene::new(Way::France, [slow]).await;
    let mut ids = scene.queue("small", 20).await;
    let padding = format!("<!--{}-->", " ".repeat(4_000_000));
    for at in 0..6 {
        let bytes =
            [french::invoice(SIREN, &format!("large-{at}"), scene.world.today()), padding.clone().into()];
        ids.push(scene.world.hand_in(bytes.concat(), IntakeOptions::default()).await.unwrap().invoice.id);
    }
    let _node = scene.world.start();
    scene.time_to_accept(&ids).await;

    let mut started = Vec::new();
    for &id in &ids[20..] {
        started.push(scene.world.invoice(id).await.attempts[0].started_at);
    }
    started.sort_unstable();
    assert!(started.iter().zip(&started[2..]).all(|(&one, &third)| third >= one + SECOND), "{started:?}");
}
