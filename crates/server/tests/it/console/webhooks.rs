//! A webhook's page.

use kwit_engine::{Audience, Decision, EventKind, Paging, Replay, TenantScope, Webhook, WebhookChanges};

use super::rig::{Answer, Rig, Visitor};

const ALL: &TenantScope = &TenantScope::Operator;
const URL: &str = "http://127.0.0.1:1/hook";

async fn stored(rig: &Rig) -> Webhook {
    rig.world.engine.webhooks(ALL).list(None, Paging::default()).await.unwrap().items.remove(0)
}

async fn change(rig: &Rig, changes: WebhookChanges) {
    rig.world.engine.webhooks(ALL).update(stored(rig).await.id, changes).await.unwrap();
}

/// Gives its page's path.
async fn create(rig: &Rig, visitor: &mut Visitor) -> String {
    visitor
        .post("/console/webhooks", &[("client", "*"), ("url", URL), ("events", "invoice.cancelled")])
        .await
        .has(200, "whsec_");
    format!("/console/webhooks/{}", stored(rig).await.id)
}

/// `typed`, with the hidden fields that a browser would post from the page.
fn posted<'a>(page: &'a Answer, typed: &[(&'a str, &'a str)]) -> Vec<(&'a str, &'a str)> {
    let inputs = page.text.split("type=\"hidden\" name=\"").skip(1);
    let hidden = inputs.filter_map(|rest| rest.split_once("\">")?.0.split_once("\" value=\""));
    hidden.filter(|(name, _)| *name != "csrf").chain(typed.iter().copied()).collect()
}

#[tokio::test]
async fn a_page_left_open_changes_only_what_was_changed_in_it() {
    let rig = Rig::sandbox().await;
    let mut visitor = rig.operator().await;
    let path = create(&rig, &mut visitor).await;
    let left_open = visitor.get(&path).await;
    let events = vec![EventKind::InvoiceCancelled, EventKind::AlertRaised];
    change(&rig, WebhookChanges { events: Some(events.clone()), disabled: Some(true), ..Default::default() })
        .await;

    let moved = "http://127.0.0.1:1/moved";
    let typed = [("url", moved), ("events", "invoice.cancelled")];
    let fresh = visitor.submit(&path, &posted(&left_open, &typed)).await;
    let it = stored(&rig).await;
    assert_eq!((it.client, &*it.url, it.events, it.disabled), (Audience::All, moved, events, true));

    visitor.submit(&path, &posted(&fresh, &[("url", moved)])).await.has(200, "Saved.");
    let it = stored(&rig).await;
    assert_eq!((it.events, it.disabled), (vec![], false));
}

#[tokio::test]
async fn send_again_says_whether_anything_is_sent() {
    let rig = Rig::sandbox().await;
    let (engine, mut visitor) = (&rig.world.engine, rig.operator().await);
    let replay = format!("{}/replay", create(&rig, &mut visitor).await);
    let decision = Decision { actor: "test".to_owned(), note: None };
    engine.invoices(ALL).cancel(rig.invoice("local", "FV/1").await, decision).await.unwrap();
    let (id, since) = (stored(&rig).await.id, Some(rig.world.setup.start));
    engine.webhooks(ALL).replay(id, Replay { since, delivery: None }).await.unwrap();
    let log = engine.webhooks(ALL).deliveries(id, None, Paging::default()).await.unwrap();
    let one = [("delivery", log.items[0].id.as_str())];

    visitor.submit(&replay, &[]).await.has(200, "nothing is sent again");
    visitor.submit(&replay, &one).await.has(200, "1 event will be sent again now.");
    change(&rig, WebhookChanges { disabled: Some(true), ..Default::default() }).await;
    visitor.submit(&replay, &one).await.has(200, "Nothing is sent while the webhook is disabled.");
}
