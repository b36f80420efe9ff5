use std::collections::BTreeSet;

use kwit_core::Id;
use kwit_engine::{DeliveryState, EventFilter, EventKind, Replay, WebhookChanges, WebhookDelivery};

use super::*;

async fn log(world: &World, id: Id, state: DeliveryState) -> Vec<WebhookDelivery> {
    world.engine.webhooks(ALL).deliveries(id, Some(state), Paging::first(1000)).await.unwrap().items
}

async fn hooked(world: &World) -> (Receivers, Attendant, Id) {
    let receivers = Receivers::default();
    let duties = Attendant::start(&world.engine, &receivers);
    (receivers, duties, hook(world, "a", "local").await.about.id)
}

#[tokio::test(start_paused = true)]
async fn webhooks_and_the_event_list_tell_the_same_within_the_walls() {
    let world = world().await;
    let receivers = Receivers::default();
    let _nodes =
        (world.start(), [&world.engine, &world.another_engine()].map(|it| Attendant::start(it, &receivers)));
    let acme = TenantScope::Client(new_client(&world, "acme").await);
    cancelled(&world, "acme", "before its time").await;
    hook(&world, "acme", "acme").await;
    hook(&world, "all", "*").await;
    let picky = WebhookSettings { events: vec![EventKind::AlertRaised], ..settings("picky", "local") };
    world.engine.webhooks(ALL).create(picky).await.unwrap();
    script_for(&world, "B", KsefEffect::InvoiceStatus { code: 450 });
    submit(&world, "acme", "A", world.today()).await;
    submit(&world, "local", "B", world.today()).await;
    // A node learns of another's changes only when it polls.
    sleep(world.setup.config.idle_poll * 3).await;

    let types = |name| {
        Vec::from_iter(receivers.bodies(name).iter().map(|it| it["type"].as_str().unwrap().to_owned()))
    };
    assert_eq!(types("acme"), ["invoice.accepted", "invoice.receipt_ready"]);
    assert_eq!(types("picky"), ["alert.raised"]);
    for (tenant, name) in [(&acme, "acme"), (ALL, "all")] {
        let listed =
            world.engine.webhooks(tenant).events(EventFilter::default(), Paging::default()).await.unwrap();
        assert_eq!(
            serde_json::to_value(&listed.items[1..]).unwrap(),
            serde_json::json!(receivers.bodies(name))
        );
    }
    assert_eq!(types("all").len(), 4);
}

#[tokio::test(start_paused = true)]
async fn a_client_cannot_make_or_touch_a_wider_webhook() {
    let world = world().await;
    let (engine, acme) = (&world.engine, &TenantScope::Client(new_client(&world, "acme").await));
    for client in ["*", "local"] {
        assert_eq!(
            engine.webhooks(acme).create(settings("x", client)).await.unwrap_err().slug(),
            "forbidden"
        );
        let id = hook(&world, "x", client).await.about.id;
        let refusals = [
            engine.webhooks(acme).get(id).await.err(),
            engine.webhooks(acme).update(id, WebhookChanges::default()).await.err(),
            engine.webhooks(acme).rotate_secret(id).await.err(),
            engine.webhooks(acme).deliveries(id, None, Paging::default()).await.err(),
            engine.webhooks(acme).replay(id, Replay::default()).await.err(),
            engine.webhooks(acme).remove(id).await.err(),
        ];
        assert_eq!(refusals.map(|error| error.unwrap().slug()), ["not-found"; 6]);
    }
    assert!(engine.webhooks(acme).list(None, Paging::default()).await.unwrap().items.is_empty());
    let own = engine.webhooks(acme).create(settings("x", "acme")).await.unwrap().about.id;
    let wider = WebhookChanges { client: Some(Audience::All), ..WebhookChanges::default() };
    assert_eq!(engine.webhooks(acme).update(own, wider).await.unwrap_err().slug(), "invalid-webhook");
    assert_eq!(
        engine.webhooks(ALL).create(settings("x", "typo")).await.unwrap_err().slug(),
        "unknown-client"
    );
}

#[tokio::test(start_paused = true)]
async fn a_refused_event_follows_the_schedule_holds_up_no_other_and_can_be_replayed() {
    let mut setup = Setup::default();
    setup.config.webhook_waits = vec![SECOND * 5, MINUTE];
    let world = World::new(setup).await;
    let (receivers, _duties, id) = hooked(&world).await;
    receivers.answer(|request| status(if request.body.contains("poison") { 500 } else { 200 }));
    cancelled(&world, "local", "poison").await;
    sleep(SECOND).await;
    cancelled(&world, "local", "fine").await;
    sleep(SECOND).await;
    assert_eq!(log(&world, id, DeliveryState::Delivered).await.len(), 1);

    sleep(HOUR).await;
    let [failed] = &log(&world, id, DeliveryState::Failed).await[..] else { panic!("one failure") };
    let waits =
        Vec::from_iter(failed.tries.windows(2).map(|two| two[1].at.duration_since(two[0].at).as_secs()));
    assert!(matches!(waits[..], [5, 60..=66]), "{waits:?}");

    receivers.answer(|_| status(200));
    assert_eq!(world.engine.webhooks(ALL).replay(id, Replay::default()).await.unwrap().queued, 1);
    sleep(SECOND).await;
    assert_eq!(log(&world, id, DeliveryState::Delivered).await.len(), 2);
    assert_eq!(receivers.heard_by("a").iter().filter(|(_, request)| request.id == failed.event).count(), 4);
}

#[tokio::test(start_paused = true)]
async fn a_silent_receiver_is_only_probed_slows_no_other_and_catches_up() {
    let world = world().await;
    let (receivers, _duties, id) = hooked(&world).await;
    hook(&world, "healthy", "local").await;
    receivers.answer(|request| status(200).filter(|_| request.url == url("healthy")));
    for invoice in upload(&world, 300, world.today(), Mode::Auto).await {
        world.engine.invoices(ALL).cancel(invoice, decision()).await.unwrap();
    }
    sleep(SECOND).await;
    assert_eq!(receivers.heard_by("healthy").len(), 300);
    sleep(HOUR).await;
    assert!((10..=28).contains(&receivers.heard_by("a").len()), "{}", receivers.heard_by("a").len());

    receivers.answer(|_| status(200));
    sleep(MINUTE * 6).await;
    assert_eq!(log(&world, id, DeliveryState::Delivered).await.len(), 300);
    assert_eq!(world.engine.webhooks(ALL).get(id).await.unwrap().last_error, None);
}

#[tokio::test(start_paused = true)]
async fn retry_after_holds_the_whole_webhook() {
    let world = world().await;
    let (receivers, _duties, _) = hooked(&world).await;
    receivers.answer(|_| Some(WebhookResponse { status: 429, retry_after: Some("600".to_owned()) }));
    cancelled(&world, "local", "A").await;
    sleep(SECOND).await;
    receivers.answer(|_| status(200));
    cancelled(&world, "local", "B").await;
    sleep(HOUR).await;
    let heard = receivers.heard_by("a");
    assert_eq!(Vec::from_iter(heard.iter().map(|(at, _)| (*at - heard[0].0).as_secs())), [0, 600, 600]);
}

#[tokio::test(start_paused = true)]
async fn a_410_disables_it_and_enabling_sends_what_was_missed() {
    let world = world().await;
    let (receivers, _duties, id) = hooked(&world).await;
    receivers.answer(|_| status(410));
    cancelled(&world, "local", "A").await;
    sleep(MINUTE).await;
    cancelled(&world, "local", "B").await;
    sleep(HOUR).await;
    assert_eq!(receivers.heard_by("a").len(), 1);
    assert!(world.engine.webhooks(ALL).get(id).await.unwrap().disabled);
    assert_eq!(alerts(&world, AlertKind::WebhookDisabled).await.len(), 1);

    receivers.answer(|_| status(200));
    let mended =
        WebhookChanges { url: Some(url("moved")), disabled: Some(false), ..WebhookChanges::default() };
    world.engine.webhooks(ALL).update(id, mended).await.unwrap();
    sleep(SECOND).await;
    assert_eq!(receivers.heard_by("moved").len(), 3, "both invoices and the alert");
}

#[tokio::test(start_paused = true)]
async fn a_crash_in_the_middle_of_a_post_sends_it_again_under_its_id() {
    let world = world().await;
    let (receivers, duties, id) = hooked(&world).await;
    receivers.answer(|_| None);
    cancelled(&world, "local", "A").await;
    sleep(SECOND).await;
    drop(duties);
    receivers.answer(|_| status(200));
    let _successor = Attendant::start(&world.another_engine(), &receivers);
    sleep(SECOND * 10).await;
    assert_eq!(receivers.heard_by("a").len(), 1, "the lease still runs");
    sleep(SECOND * 16).await;

    let heard = receivers.heard_by("a");
    assert_eq!((heard.len(), BTreeSet::from_iter(heard.iter().map(|(_, it)| &it.id)).len()), (2, 1));
    assert_eq!(log(&world, id, DeliveryState::Delivered).await.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn the_previous_secret_signs_too_for_a_day() {
    let world = drowsy_world().await;
    let (receivers, _duties, id) = hooked(&world).await;
    world.engine.webhooks(ALL).rotate_secret(id).await.unwrap();
    for number in ["A", "B"] {
        cancelled(&world, "local", number).await;
        sleep(HOUR * 25).await;
    }
    let signatures = receivers.heard_by("a").into_iter().map(|(_, it)| it.signature.split(' ').count());
    assert_eq!(Vec::from_iter(signatures), [2, 1]);
}

#[tokio::test(start_paused = true)]
async fn a_backlog_for_a_dead_receiver_is_given_up_and_later_forgotten() {
    let mut setup = Setup::default();
    setup.config.idle_poll = HOUR * 24;
    setup.config.webhook_waits = vec![SECOND; 10_000];
    let world = World::new(setup).await;
    let (receivers, _duties, id) = hooked(&world).await;
    receivers.answer(|_| status(503));
    cancelled(&world, "local", "old").await;
    sleep(HOUR * 97).await;
    assert_eq!(log(&world, id, DeliveryState::Failed).await.len(), 1);

    sleep(HOUR * 24 * 25).await;
    receivers.answer(|_| status(200));
    let recent = cancelled(&world, "local", "recent").await;
    let events = async || {
        world.engine.webhooks(ALL).events(EventFilter::default(), Paging::default()).await.unwrap().items
    };
    assert_eq!(events().await.len(), 2);
    sleep(HOUR * 24 * 2).await;
    assert!(matches!(&events().await[..], [event] if event.id.starts_with(&recent.to_string())));
    assert_eq!(log(&world, id, DeliveryState::Failed).await, []);
}

#[tokio::test(start_paused = true)]
async fn silent_receivers_hold_up_no_other_clients_webhook() {
    let (world, receivers) = (world().await, Receivers::default());
    receivers.answer(|request| status(204).filter(|_| request.url == url("prompt")));
    let _attendant = Attendant::start(&world.engine, &receivers);
    for client in ["a", "b", "c", "d"] {
        new_client(&world, client).await;
        for _ in 0..20 {
            hook(&world, "silent", client).await;
        }
        cancelled(&world, client, "FV/1").await;
    }
    sleep(SECOND).await;
    hook(&world, "prompt", "local").await;
    cancelled(&world, "local", "FV/1").await;
    sleep(SECOND).await;
    assert_eq!((receivers.heard_by("prompt").len(), receivers.heard_by("silent").len()), (1, 16));
}
