//! Who goes first.

use jiff::ToSpan;
use kwit_simulation::{SELLER, nip};
use tokio::time::sleep;

use super::*;

#[tokio::test(start_paused = true)]
async fn the_earliest_deadline_goes_first_whatever_its_lot() {
    let world = world().await;
    for (number, days, mode) in
        [("TODAY", 0, Mode::Online), ("OLDEST", 14, Mode::Online), ("OLD", 7, Mode::Auto)]
    {
        let bytes = fa3(SELLER, number, world.today() - days.days());
        world.hand_in(bytes, IntakeOptions { mode: Some(mode), ..online() }).await.unwrap();
    }
    let _node = world.start();
    sleep(SECOND * 5).await;
    assert_eq!(taken_in(&world), ["OLDEST", "OLD", "TODAY"]);
}

#[tokio::test(start_paused = true)]
async fn taxpayers_take_turns_even_with_one_worker() {
    let mut setup = Setup::default();
    setup.config.concurrency = 1;
    let world = World::new(setup).await;
    for serial in 0..25 {
        world.submit(&format!("FV/{serial}"), Mode::Online).await;
    }
    submit_for(&world, &nip(0), "LONE").await;
    let _node = world.start();
    sleep(SECOND * 20).await;
    let order = taken_in(&world);
    assert_eq!((order.len(), order.iter().position(|number| number == "LONE")), (26, Some(8)));
}

#[tokio::test(start_paused = true)]
async fn receipts_that_hang_hold_up_no_invoice_for_long() {
    let world = world().await;
    let hang = Effect::Hang { duration: HOUR.try_into().unwrap(), after_effect: false };
    script(&world, hang, Route::UpoLink);
    for serial in 0..60 {
        world.submit(&format!("FV/{serial}"), Mode::Batch).await;
    }
    let _node = world.start();
    sleep(SECOND * 45).await;
    let id = world.submit("NEXT", Mode::Online).await;
    accepted_within(&world, id, SECOND * 90).await;
}
