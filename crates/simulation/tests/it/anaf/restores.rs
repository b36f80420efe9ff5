//! A restored backup, on a network that would file a second copy.

use kwit_engine::Resolution;

use super::*;

#[tokio::test(start_paused = true)]
async fn what_was_in_the_backup_waits_for_a_person_and_the_rest_goes() {
    let world = world([]).await;
    let old = submit(&world, "A-1").await;
    world.engine.note_restore(None).await.unwrap();
    let new = submit(&world, "A-2").await;
    let _node = world.start();
    assert_filed_once(&world, &world.verdict(new, DAY).await);
    assert_stopped(&world.verdict(old, DAY).await, State::Blocked, "restored-backup");

    assert!(world.engine.invoices(ALL).cancel(old, decision()).await.is_err());
    assert!(world.engine.invoices(ALL).retry(old, decision()).await.is_err());
    assert_stopped(&world.verdict(old, DAY).await, State::Blocked, "restored-backup");
    assert_eq!(uploads(&world).len(), 1);

    world.engine.invoices(ALL).resolve(old, Resolution::NotFiled, decision()).await.unwrap();
    assert_filed_once(&world, &world.verdict(old, DAY).await);
}
