//! The store's queries, driven through the engine on SQLite and on PostgreSQL, in real time.

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{Mode, State};
use kwit_engine::TenantScope;
use kwit_simulation::{Setup, World};
use kwit_store::{on_both_engines, testing::Database};

const PATIENCE: Duration = Duration::from_secs(60);

async fn world(database: &Database) -> World {
    let mut setup =
        Setup { location: database.location.clone(), start: Timestamp::now(), ..Setup::default() };
    setup.config.idle_poll = Duration::from_millis(50);
    World::new(setup).await
}

on_both_engines!(an_invoice_gets_its_number_and_receipt);

async fn an_invoice_gets_its_number_and_receipt(database: Database) {
    let world = world(&database).await;
    let _node = world.start();
    for mode in [Mode::Online, Mode::Batch] {
        let id = world.submit(mode.as_str(), mode).await;
        let detail = world.verdict(id, PATIENCE).await;
        assert_eq!(detail.invoice.state, State::Accepted, "{detail:#?}");
        assert_eq!(detail.attempts[0].method, mode.as_str());

        let mut watch = world.engine.watch(&[id], true).await.unwrap();
        while watch.left() > 0 {
            watch.advance().await.unwrap();
        }
        let receipt = world.engine.invoices(&TenantScope::Operator).receipt(id).await.unwrap();
        assert!(String::from_utf8_lossy(&receipt.bytes).contains(&detail.invoice.network_id.unwrap()));
    }
}
