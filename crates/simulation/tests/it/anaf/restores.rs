//! A restored backup, on a network that would file a second copy.

use kwit_engine::Resolution;

use super::*;

#[tokio::test(start_paused = true)]
async fn what_was_in_the_backup_waits_for_a_person_and_the_rest_goes() {
    let world = world([]).await;
    let old = submit(&world, "A-1").await;
    world.engine.note_restore(None).await.unwrap();
    let _node = world.start();
    sleep(DAY).await;
    let new = submit(&world, "A-2").await;
    assert_filed_once(&world, &world.verdict(new, DAY).await);
    assert_stopped(&world.verdict(old, DAY).await, State::Blocked, "restored-backup");

    assert!(world.engine.invoices(ALL).cancel(old, decision()).await.is_err());
    assert!(world.engine.invoices(ALL).retry(old, decision()).await.is_err());
    assert_stopped(&world.verdict(old, DAY).await, State::Blocked, "restored-backup");
    assert_eq!(uploads(&world).len(), 1);

    world.engine.invoices(ALL).resolve(old, Resolution::NotFiled, decision()).await.unwrap();
    assert_filed_once(&world, &world.verdict(old, DAY).await);
}

#[tokio::test(start_paused = true)]
async fn what_the_lost_store_may_have_sent_is_not_sent_when_it_is_handed_in_again() {
    let lost = world([]).await;
    let world = lost.with_another_store().await;
    let (document, filed) = (xml(&lost, "A-1"), send_one(&lost).await);
    let unsent = xml(&lost, "A-2");
    world.engine.note_restore(None).await.unwrap();
    let _node = world.start();
    sleep(3 * DAY).await;

    let (again, unsent) = (hand_in(&world, document).await, hand_in(&world, unsent).await);
    for id in [again, unsent] {
        assert_stopped(&world.verdict(id, DAY).await, State::Blocked, "restored-backup");
        assert!(world.engine.invoices(ALL).retry(id, decision()).await.is_err());
    }
    assert_filed_once(&world, &filed);
    assert_eq!(uploads(&world).len(), 1);

    world.engine.invoices(ALL).resolve(unsent, Resolution::NotFiled, decision()).await.unwrap();
    assert_filed_once(&world, &world.verdict(unsent, DAY).await);
}
