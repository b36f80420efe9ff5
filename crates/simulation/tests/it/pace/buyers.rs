use kwit_sandbox::PeppolEffect::AccessPointAt;

use super::*;

fn at_own_host(buyer: &str) -> Fault {
    let url = format!("https://{buyer}.example/peppol/as4");
    Fault::new(AccessPointAt { url, certificate: None }).for_context(format!("9915:{buyer}"))
}

/// Neither the invoices that are queued behind those to the buyer `bad`, nor those that come later,
/// wait for it.
async fn assert_others_pass(scene: &Scene, bad_invoices: usize) {
    scene.queue("bad", bad_invoices).await;
    let behind = scene.queue("good", 20).await;
    let _node = scene.world.start();
    let took = scene.time_to_accept(&behind).await;
    assert!(took < 10 * SECOND, "{:?}: {took:?}", scene.way);
    for round in 0..12 {
        sleep(13 * SECOND).await;
        let took = scene.time_to_accept(&scene.queue(&format!("later{round}"), 1).await).await;
        assert!(took < 5 * SECOND, "{:?}, round {round}: {took:?}", scene.way);
    }
}

#[tokio::test(start_paused = true)]
async fn an_access_point_that_hangs_holds_up_no_other_buyer() {
    let faults = [at_own_host("bad"), hang(PeppolRoute::As4Message).for_context("9915:bad")];
    assert_others_pass(&Scene::new(Way::As4, faults).await, 30).await;
}

#[tokio::test(start_paused = true)]
async fn nor_does_a_slow_one_whose_invoices_all_arrive() {
    let slow = Fault::new(SlowReply { by: SignedDuration::from_secs(20) });
    let faults = [at_own_host("bad"), slow.on(PeppolRoute::As4Message).for_context("9915:bad")];
    let scene = Scene::new(Way::As4, faults).await;
    assert_others_pass(&scene, 30).await;
    let _node = Node::start(scene.world.another_engine());
    sleep(400 * SECOND).await;
    assert_eq!(scene.count(State::Accepted).await, 30 + 20 + 12);
}

#[tokio::test(start_paused = true)]
async fn nor_does_an_smp_that_hangs() {
    let url = "https://bad.example/peppol/smp".to_owned();
    let elsewhere = Fault::new(kwit_sandbox::PeppolEffect::SmpAt { url }).once();
    let scene =
        Scene::new(Way::As4, [elsewhere, hang(PeppolRoute::SmpService).for_context("9915:bad")]).await;
    scene.queue("bad", 30).await;
    let behind = scene.queue("good", 20).await;
    let _node = scene.world.start();
    assert!(scene.time_to_accept(&behind).await < 10 * SECOND);
}

#[tokio::test(start_paused = true)]
async fn nor_does_a_buyer_that_the_relay_or_phoss_waits_for() {
    for way in [Way::Mail, Way::Phoss] {
        let slow = Fault::new(SlowReply { by: SignedDuration::from_secs(25) }).on(way.dispatch());
        let faults = (0..10).map(|at| slow.clone().for_invoice(format!("bad-{at}")));
        assert_others_pass(&Scene::new(way, faults).await, 10).await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_invoice_that_lets_others_pass_says_so_and_spends_no_budget() {
    let mut setup = Setup::default();
    setup.config.retry_budget = 20 * SECOND;
    let slow = Fault::new(SlowReply { by: SignedDuration::from_secs(25) }).on(SmtpRoute::SmtpRecipient);
    let scene = Scene::with(setup, Way::Mail, [slow]).await;
    let ids = scene.queue("bad", 6).await;
    let _node = scene.world.start();
    sleep(10 * SECOND).await;
    assert_eq!(scene.world.invoice(ids[1]).await.invoice.problem.unwrap().code, "buyer-slow");
    scene.time_to_accept(&ids).await;
}

#[tokio::test(start_paused = true)]
async fn where_every_call_is_slow_they_still_go_side_by_side() {
    for way in [Way::Phoss, Way::As4, Way::Mail] {
        let slow = Fault::new(SlowReply { by: SignedDuration::from_secs(3) }).on(way.dispatch());
        let scene = Scene::new(way, [slow]).await;
        let ids = scene.queue("buyer", 100).await;
        let _node = scene.world.start();
        let took = scene.time_to_accept(&ids).await;
        assert!(took < 100 * SECOND, "{way:?}: {took:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn invoices_to_one_buyer_share_one_lookup() {
    let scene = Scene::new(Way::As4, []).await;
    let mut ids = scene.queue("first", 30).await;
    ids.extend(scene.queue("second", 30).await);
    let _node = scene.world.start();
    scene.time_to_accept(&ids).await;
    assert_eq!([scene.calls(PeppolRoute::Sml), scene.calls(PeppolRoute::SmpService)], [2, 2]);
}
