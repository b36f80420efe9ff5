//! Saved state that this release cannot read stops the work, and is never taken for a fresh start.

use kwit_core::{Channel, Secret};
use kwit_simulation::{SELLER, french, romanian};
use kwit_store::AccountKey;
use tokio::time::sleep;

use super::*;

async fn account_of(world: &World, id: InvoiceId) -> AccountKey {
    world.store().read(move |tx| tx.invoice(id)).await.unwrap().unwrap().account
}

async fn save_state(world: &World, account: AccountKey, state: &'static [u8]) {
    world
        .store()
        .write(move |tx| tx.save_account_state(account, &Secret::new(state.to_vec())))
        .await
        .unwrap();
}

#[tokio::test(start_paused = true)]
async fn an_account_whose_state_is_unreadable_sends_nothing_until_it_can_be_read() {
    for channel in [Channel::PlKsef, Channel::RoEfactura, Channel::FrPa] {
        let world = world().await;
        let bytes = match channel {
            Channel::PlKsef => fa3(SELLER, "F-1", world.today()),
            Channel::RoEfactura => romanian::invoice(&romanian::cif(0), "F-1", world.today()).into_bytes(),
            _ => french::invoice(&french::siren(0), "F-1", world.today()),
        };
        let options = IntakeOptions { channel: Some(channel), ..IntakeOptions::default() };
        let id = world.hand_in(bytes, options).await.unwrap().invoice.id;
        let account = account_of(&world, id).await;
        save_state(&world, account, br#""from another release""#).await;

        let _node = world.start();
        sleep(HOUR + MINUTE).await;
        assert_eq!(
            state_and_code(&world, id).await,
            (State::Blocked, "state-unreadable".into()),
            "{channel}"
        );
        assert_eq!(world.invoice(id).await.attempts, [], "{channel}");

        save_state(&world, account, b"").await;
        sleep(HOUR).await;
        assert_eq!(state(&world, id).await, State::Accepted, "{channel}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_shipment_whose_progress_is_unreadable_is_left_to_a_person() {
    let world = world().await;
    let (node, id) = (world.start(), submit_for(&world, SELLER, "FV/1").await);
    while state(&world, id).await != State::Submitted {
        sleep(Duration::from_millis(5)).await;
    }
    node.stop().await;
    let spoilt = world.store().write(move |tx| {
        let shipment = tx.invoice(id)?.unwrap().delivery.shipment.unwrap();
        tx.save_progress(shipment, &Secret::new(br#"{"earlier_sessions": 7}"#.to_vec()))
    });
    spoilt.await.unwrap();

    let _node = world.start();
    sleep(HOUR).await;
    assert_eq!(state_and_code(&world, id).await, (State::Blocked, "state-unreadable".into()));
    assert_eq!(taken_in(&world), ["FV/1"]);
}
