//! Searches as platforms may answer them: empty in several ways, with ties, with cursors that lapse.

use bytes::Bytes;
use kwit_engine::{AlertFilter, AlertKind};
use kwit_sandbox::{Effect::*, FrPaEffect::*};
use serde_json::Value;

use super::*;

fn query(request: &http::Request<Bytes>) -> Value {
    serde_json::from_slice(request.body()).unwrap_or_default()
}

fn by_way_of(detour: Detour) -> Setup {
    Setup { detour: Some(detour), ..Setup::default() }
}

/// The one search that comes before the first upload.
fn first_search(status: u16, body: &'static str) -> Setup {
    by_way_of(Detour::answering(status, body, |request| query(request)["limit"] == 1))
}

#[tokio::test(start_paused = true)]
async fn each_way_of_saying_none_is_an_empty_search() {
    for (status, body) in [(204, ""), (200, r#"{"results": null}"#), (200, r#"{"limit": 100}"#)] {
        let none = Detour::answering(status, body, |request| query(request)["where"].is_object());
        let scene = Scene::with(by_way_of(none), [on_upload(LoseRequest)]).await;
        assert_eq!(state_and_code(&scene.outcome().await), (State::Blocked, "absence-unproven"), "{body}");
    }
}

#[tokio::test(start_paused = true)]
async fn nothing_is_uploaded_to_a_platform_whose_searches_cannot_be_read() {
    let scene = Scene::with(first_search(200, r#"{"message": "Welcome"}"#), []).await;
    assert_eq!(state_and_code(&scene.outcome().await), (State::Queued, "network-fault"));
    assert_eq!(scene.calls(Route::FlowUpload), 0);
}

/// Of 60 invoices with two statuses each, all heard in one sweep: the statuses, and the alerts.
async fn heard(setup: Setup, faults: impl IntoIterator<Item = Fault>) -> (usize, usize) {
    let scene = Scene::with(setup, faults).await;
    scene.script(Fault::new(CoarseStamps { step: minutes(60) }));
    let mut ids = Vec::new();
    for number in 0..60 {
        ids.push(scene.submit(&format!("FA-{number}")).await);
    }
    sleep(10 * MINUTE).await;
    scene.script(Fault::new(Refuse).lasting(minutes(150)));
    sleep(4 * HOUR).await;
    let mut heard = 0;
    for id in ids {
        heard += statuses(&scene.world.invoice(id).await).len();
    }
    let filter = AlertFilter { kind: Some(AlertKind::StatusesMissed), client: None };
    (heard, scene.world.engine.monitoring(ALL).alerts(filter, Paging::default()).await.unwrap().items.len())
}

#[tokio::test(start_paused = true)]
async fn ties_that_no_search_can_list_raise_one_alert() {
    assert_eq!(heard(Setup::default(), [status(205, minutes(0))]).await, (100, 1));
}

#[tokio::test(start_paused = true)]
async fn a_cursor_that_is_refused_gives_way_to_paging_by_time() {
    let refusal = r#"{"errorCode": "INVALID_CURSOR"}"#;
    let lapsed = Detour::answering(400, refusal, |request| query(request)["cursor"].is_string());
    assert_eq!(heard(by_way_of(lapsed), [status(205, minutes(60)), Fault::new(OfferCursor)]).await, (120, 0));
}
