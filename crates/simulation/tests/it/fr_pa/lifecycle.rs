use kwit_core::Environment;
use kwit_engine::{ClientSettings, EventFilter};
use kwit_sandbox::{Effect::*, FrPaEffect::*};
use kwit_store::{EventKind, on_both_engines, testing::Database};

use super::*;

on_both_engines!(a_refusal_reaches_the_history_the_care_list_and_the_events);

async fn a_refusal_reaches_the_history_the_care_list_and_the_events(database: Database) {
    let mut setup =
        Setup { location: database.location.clone(), start: jiff::Timestamp::now(), ..Setup::default() };
    setup.config.idle_poll = Duration::from_millis(50);
    let moment = SignedDuration::from_millis(100);
    let scene =
        Scene::with(setup, [status(203, moment), status(210, moment * 2), status(212, moment * 3)]).await;
    let id = scene.submit("FA-1").await;
    let heard = async { while statuses(&scene.after(Duration::from_millis(100), id).await).len() < 4 {} };
    tokio::time::timeout(MINUTE, heard).await.unwrap();

    let detail = scene.world.invoice(id).await;
    assert_eq!(
        (state_and_code(&detail), statuses(&detail)),
        ((State::Rejected, "refused-by-buyer"), vec!["200", "203", "210", "212"])
    );
    assert_eq!(detail.invoice.problem.unwrap().network_message.unwrap(), "CALCUL_ERR: Motif simulé");
    assert_eq!(scene.care_codes().await, ["refused-by-buyer"]);
    let rejections = EventFilter { kind: Some(EventKind::InvoiceRejected), ..EventFilter::default() };
    assert_eq!(
        scene.world.engine.webhooks(ALL).events(rejections, Paging::default()).await.unwrap().items.len(),
        1
    );
}

#[tokio::test(start_paused = true)]
async fn every_status_joins_the_history_once_and_in_order() {
    let codes = || (201..=209).chain([211, 212]);
    let scene = Scene::new(codes().map(|code| status(code, minutes(i64::from(code - 200) * 7)))).await;
    let id = scene.submit("FA-1").await;
    let detail = scene.after(30 * HOUR, id).await;
    scene.assert_filed_as(&detail, 0, 1).await;
    assert_eq!(
        statuses(&detail),
        [200].into_iter().chain(codes()).map(|it| it.to_string()).collect::<Vec<_>>()
    );
    assert_eq!(scene.calls(Route::FlowDownload), 12);
}

#[tokio::test(start_paused = true)]
async fn a_213_after_ok_rejects_and_does_not_touch_the_mended_invoice() {
    let scene = Scene::new([status(213, minutes(1)).once(), status(202, minutes(2)).once()]).await;
    let id = scene.submit("FA-1").await;
    while scene.after(Duration::from_secs(1), id).await.invoice.state != State::Rejected {}
    let mended = scene.hand_in("local", SIREN, "FA-1", 1).await;
    scene.assert_filed_as(&scene.after(HOUR, mended).await, 1, 2).await;
    assert_eq!(state_and_code(&scene.world.invoice(id).await), (State::Rejected, "rejected-by-platform"));
    assert!(scene.care_codes().await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_rejection_that_is_heard_late_spares_a_later_invoice_under_its_number() {
    let scene = Scene::new([status(213, minutes(1)).once()]).await;
    scene
        .world
        .engine
        .clients(ALL)
        .create("second".parse().unwrap(), ClientSettings::default())
        .await
        .unwrap();
    let first = scene.submit("FA-1").await;
    sleep(10 * MINUTE).await;
    // This client's list starts ahead of the other's 213.
    let second = scene.hand_in("second", SIREN, "FA-1", 1).await;
    let detail = scene.after(HOUR, second).await;
    scene.assert_filed_as(&detail, 1, 2).await;
    assert_eq!(statuses(&detail), ["200"]);
    assert_eq!(statuses(&scene.world.invoice(first).await), ["200", "213"]);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_that_overtakes_the_acknowledgement_waits_for_it() {
    let unreadable = Fault::new(LoseReply).on(Route::FlowMetadata).times(4);
    let scene = Scene::new([status(210, SignedDuration::ZERO), unreadable]).await;
    let detail = scene.outcome().await;
    assert_eq!(
        (state_and_code(&detail), statuses(&detail)),
        ((State::Rejected, "refused-by-buyer"), vec!["200", "210"])
    );
}

#[tokio::test(start_paused = true)]
async fn ties_at_a_pages_edge_lose_nothing() {
    // Sixty statuses share each of two instants; with a cursor, all of them share one.
    for cursor in [false, true] {
        let later = minutes(if cursor { 0 } else { 60 });
        let faults = [Fault::new(CoarseStamps { step: minutes(60) }), status(205, later)];
        let scene = Scene::new(faults.into_iter().chain(cursor.then(|| Fault::new(OfferCursor)))).await;
        let mut ids = Vec::new();
        for number in 0..60 {
            ids.push(scene.submit(&format!("FA-{number}")).await);
        }
        sleep(10 * MINUTE).await;
        scene.script(Fault::new(Refuse).lasting(minutes(150)));
        sleep(5 * HOUR).await;
        for id in ids {
            assert_eq!(statuses(&scene.world.invoice(id).await), ["200", "205"]);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_crash_or_a_spoilt_download_neither_loses_nor_repeats_a_status() {
    let spoil = |effect| Fault::new(effect).on(Route::FlowDownload).once();
    let spoilt = [TruncateReply, FirewallPage { after_effect: true }].map(spoil);
    let mut scene =
        Scene::new(spoilt.into_iter().chain([status(205, minutes(1)), status(211, minutes(2))])).await;
    let id = scene.submit("FA-1").await;
    for _ in 0..3 {
        let hang = scene.script(spoil(Hang { duration: minutes(1), after_effect: true }));
        while scene.world.sandbox.fired(hang).unwrap() == 0 {
            sleep(Duration::from_secs(1)).await;
        }
        scene.node = Node::start(scene.world.another_engine());
    }
    let detail = scene.after(HOUR, id).await;
    let mut heard = statuses(&detail);
    heard.sort_unstable();
    assert_eq!(heard, ["200", "205", "211"]);
}

#[tokio::test(start_paused = true)]
async fn the_list_is_read_modestly_and_only_while_there_is_something_to_hear() {
    let mut setup = Setup::default();
    (setup.config.environment, setup.config.idle_poll) = (Environment::Test, 24 * HOUR);
    let scene = Scene::with(setup, []).await;
    scene.world.engine.credentials(ALL).put(None, french::credential(SIREN)).await.unwrap();
    let sandbox = scene.world.sandbox.clone();
    let searches =
        || sandbox.ledger().unwrap().calls.iter().filter(|it| it.route == Route::FlowSearch).count();
    let searches_in = async |wait| {
        let before = searches();
        sleep(wait).await;
        searches() - before
    };
    assert_eq!(searches_in(24 * HOUR).await, 0);
    scene.submit("FA-1").await;
    assert!((24..45).contains(&searches_in(24 * HOUR).await));

    // The node is away until the last of the ninety days.
    scene.node.stop().await;
    sleep(88 * 24 * HOUR).await;
    let _node = scene.world.start();
    assert!((12..27).contains(&searches_in(30 * HOUR).await));
    assert_eq!(searches_in(10 * 24 * HOUR).await, 0);
}

#[tokio::test(start_paused = true)]
async fn a_month_is_not_complete_while_a_rejection_lies_unread() {
    let scene = Scene::new([status(213, minutes(30))]).await;
    let month = kwit_core::Month::of(scene.world.today()).previous();
    let document = french::invoice(SIREN, "FA-1", month.last_day());
    let id = scene.world.hand_in(document, IntakeOptions::default()).await.unwrap().invoice.id;
    assert_eq!(scene.after(MINUTE, id).await.invoice.state, State::Accepted);
    let Scene { world, node } = scene;
    let books = world.engine.books(ALL);
    let reasons = async || {
        Vec::from_iter(
            books.known_month_end(None, month).await.unwrap().reasons.into_iter().map(|it| it.code),
        )
    };
    node.stop().await;
    assert!(reasons().await.is_empty());

    sleep(3 * HOUR).await;
    assert_eq!(reasons().await, ["not-checked"]);
    assert!(books.check_month(None, month).await.unwrap().waits_for_network());
    let _node = world.start();
    sleep(MINUTE).await;
    assert_eq!(reasons().await, ["undelivered"]);
}
