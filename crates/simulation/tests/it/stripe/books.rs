//! What the books say of Stripe's documents that Kwit has not filed.

use kwit_core::{ClientId, Mode, Month};
use kwit_engine::{Omissions, Paging, RegisterQuery, Side, Unfetched};
use kwit_simulation::Setup;
use kwit_store::{on_both_engines, testing::Database};
use serde_json::json;

use super::{ALL, STRIPE, Shop, decision, objects::*, with};

on_both_engines!(sales_that_are_in_no_register_are_counted);

async fn sales_that_are_in_no_register_are_counted(database: Database) {
    let mut setup =
        Setup { location: database.location.clone(), start: jiff::Timestamp::now(), ..Setup::default() };
    setup.config.idle_poll = std::time::Duration::from_millis(50);
    let shop = Shop::on(setup, json!({})).await;
    let (_node, engine, month) = (shop.serve(), &shop.world.engine, Month::of(shop.world.today()));
    shop.file(plain("filed")).await;
    shop.world.submit("handed_in", Mode::Auto).await;
    for object in [
        to(plain("consumer"), "PL", None),
        with(plain("out"), json!({"metadata": {"kwit_skip": "1"}})),
        with(plain("on_paper"), json!({"total": 1})),
        with(plain("blocked"), json!({"total": 1})),
        with(plain("void"), json!({"status": "void"})),
        with(plain("theirs"), json!({"issuer": {"type": "account"}})),
        plain("handed_in"),
    ] {
        shop.issue(object).await;
    }
    for id in ["on_paper", "handed_in"] {
        engine.sources(ALL).resolve(ClientId::local(), STRIPE, id.to_owned(), decision()).await.unwrap();
    }

    let query = RegisterQuery {
        client: None,
        month,
        side: Side::Sales,
        taxpayer: None,
        numbered_after: None,
        apart: false,
    };
    let register = engine.books(ALL).register(query, Paging::default()).await.unwrap();
    assert_eq!(
        register.totals.left_out,
        Omissions { skipped: 3, held_up: 1, unfetched: Some(Unfetched::SourceBehind) }
    );
    let report = engine.books(ALL).known_month_end(None, month).await.unwrap();
    assert_eq!((report.counts.skipped, &*report.cautions[0].code), (3, "sales-skipped"));
    assert!(register.cautions.iter().any(|it| it.starts_with(&report.cautions[0].message)));
}
