//! A person's word, checked with ANAF.

use kwit_core::FilingCheck;
use kwit_engine::Resolution;

use super::*;

#[tokio::test(start_paused = true)]
async fn an_index_is_checked_and_brings_its_receipt() {
    let world = world([]).await;
    let by_hand = world.with_another_store().await;
    let (node, mut indexes) = (by_hand.start(), Vec::new());
    for number in ["A-1", "A-2"] {
        indexes.push(by_hand.verdict(submit(&by_hand, number).await, HOUR).await.invoice.network_id.unwrap());
    }
    node.stop().await;

    let id = submit(&world, "A-1").await;
    let resolve = async |index: &str| {
        world
            .engine
            .invoices(ALL)
            .resolve(id, Resolution::Filed { network_id: index.to_owned() }, decision())
            .await
    };
    for (index, words) in
        [("A-1", "not an upload index"), ("7", "no upload"), (&indexes[1], "its number is A-2")]
    {
        let message = resolve(index).await.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    let filed = resolve(&indexes[0]).await.unwrap();
    assert_eq!((filed.filing_check, filed.receipt_ready), (Some(FilingCheck::Confirmed), true));
}

#[tokio::test(start_paused = true)]
async fn an_upload_that_kwit_had_given_up_on_is_still_found_after_elsewhere() {
    let slow = Fault::new(Effect::SlowProcessing { duration: signed(9 * HOUR) });
    let world = world([on_upload(Effect::LoseReply), slow]).await;
    let detail = send_one(&world).await;
    assert_stopped(&detail, State::Blocked, "outcome-unprovable");
    let (id, _node) = (detail.invoice.id, world.start());
    world.engine.invoices(ALL).resolve(id, Resolution::Elsewhere, decision()).await.unwrap();
    sleep(DAY).await;
    assert_stopped(&world.invoice(id).await, State::Accepted, "accepted-after-decision");
    assert_eq!(uploads(&world).len(), 1);
}
