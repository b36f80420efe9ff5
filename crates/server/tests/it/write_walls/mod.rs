//! No write by one client's key changes anything of another's.
//!
//! The `calls` are made from the OpenAPI document that the server serves, and so is the `view` that
//! must not change. A new route is therefore covered as soon as it exists. The `scene` has the two
//! clients: `acme`, whose key writes, and `roastery`, which the document's examples are about.

mod calls;
mod document;
mod scene;
mod view;

use std::collections::{BTreeMap, BTreeSet};

use self::{calls::calls, scene::Scene, view::Watch};

#[tokio::test(flavor = "multi_thread")]
async fn no_write_by_one_clients_key_changes_anything_of_anothers() {
    let scene = Scene::new().await;
    let mut watch = Watch::begin(&scene).await;
    let (mut breaches, mut statuses) = (Vec::new(), BTreeMap::<_, Vec<u16>>::new());
    for operation in scene.document.writes() {
        for call in calls(&scene, &operation) {
            let status = call.make(&scene, &scene.writer.caller).await;
            assert!(status < 500 && status != 401, "{call} answered {status}");
            statuses.entry(operation.to_string()).or_default().push(status);
            let changes = watch.changes_if_written(&scene).await;
            if !changes.is_empty() {
                breaches.push(format!("{call} answered {status} and changed:\n  {}", changes.join("\n  ")));
            }
        }
    }
    let unwritten = watch.changes(&scene).await;
    assert!(unwritten.is_empty(), "these changed with no write to the store: {unwritten:#?}");

    let made: usize = statuses.values().map(Vec::len).sum();
    println!("{} operations, {made} calls, {} views of {} reads", statuses.len(), watch.views, watch.reads());
    let never = |wanted: fn(&u16) -> bool| {
        Vec::from_iter(statuses.iter().filter(|(_, all)| !all.iter().any(wanted)).map(|(name, _)| name))
    };
    let unparsed = never(|status| ![400, 422].contains(status));
    assert!(unparsed.is_empty(), "no call of these got past parsing: {unparsed:?}");
    let refused = never(|status| (200..300).contains(status));
    println!("these never succeeded: {refused:?}");
    assert!(refused.len() * 4 <= statuses.len(), "too many never succeeded: {refused:?}");
    assert!(breaches.is_empty(), "{}", breaches.join("\n"));
}

/// Without this, the test above might pass because its calls do nothing or its view shows nothing.
#[tokio::test(flavor = "multi_thread")]
async fn the_same_calls_by_the_operators_key_are_seen_to_change_it() {
    let scene = Scene::new().await;
    let mut watch = Watch::begin(&scene).await;
    let writes = scene.document.writes();
    let mut unseen = BTreeSet::from_iter(writes.iter().map(ToString::to_string));
    for operation in &writes {
        for call in calls(&scene, operation) {
            call.make(&scene, &scene.rig.operator).await;
            if !watch.changes_if_written(&scene).await.is_empty() {
                unseen.remove(&operation.to_string());
                break;
            }
        }
    }
    println!("of {} operations, these changed nothing: {unseen:?}", writes.len());
    assert!(unseen.len() * 4 <= writes.len(), "too many changed nothing: {unseen:?}");
}
