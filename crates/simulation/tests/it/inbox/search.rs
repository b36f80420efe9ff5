//! What is stored and found, on SQLite and on PostgreSQL, in real time.

use futures_util::TryStreamExt;
use kwit_core::{TaxId, connector::InboxRole};
use kwit_store::{on_both_engines, testing::Database};

use super::*;

on_both_engines!(odd_invoices_are_kept_and_found_by_date_seller_number_and_amount);

async fn odd_invoices_are_kept_and_found_by_date_seller_number_and_amount(database: Database) {
    let mut setup =
        Setup { location: database.location.clone(), start: Timestamp::now(), ..Setup::default() };
    setup.config.idle_poll = Duration::from_millis(50);
    let world = world_of(setup).await;
    let dated =
        |seller, number, day: &str| String::from_utf8(fa3(seller, number, day.parse().unwrap())).unwrap();
    let documents = [
        dated(SELLER, "FV/1", "2026-03-01"),
        dated(SELLER, "=Żółć  100%", "2026-03-02")
            .replace("2025/06/25/13775", "2023/06/29/12648")
            .replace("FA (3)", "FA (2)"),
        dated("2222222222", "K/3", "2026-03-03")
            .replace("<P_15>984.00", "<Unheard>of</Unheard><P_15>-5.5")
            .replace("Przykładowa Palarnia", "Inna"),
    ];
    documents.iter().for_each(|document| world.sandbox.supply(&Supply::of(document)).unwrap());
    let _node = world.start();
    assert_eq!(sync_now(&world).await.state, SyncState::Idle);
    assert_complete(&world).await;
    let all = received(&world).await;
    assert_eq!(all[1].particulars.form.as_deref(), Some("FA (2)"));
    for invoice in &all {
        assert!(world.engine.inbox(ALL).pdf(invoice.id, None).await.unwrap().1.starts_with(b"%PDF"));
    }

    let (any, text) = (InboxFilter::default, |text: &str| Some(text.to_owned()));
    let odd = "=Żółć 100%";
    let cases: [(_, &[&str]); 11] = [
        (InboxFilter { issued_from: "2026-03-02".parse().ok(), ..any() }, &["K/3", odd]),
        (InboxFilter { issued_to: "2026-03-01".parse().ok(), ..any() }, &["FV/1"]),
        (InboxFilter { seller: Some(TaxId::new("222-222-22-22")), ..any() }, &["K/3"]),
        (InboxFilter { number: text("fv/1"), ..any() }, &["FV/1"]),
        (InboxFilter { text: text("ŻÓŁĆ"), ..any() }, &[odd]),
        (InboxFilter { text: text("%"), ..any() }, &[odd]),
        (InboxFilter { text: text("palarnia"), ..any() }, &[odd, "FV/1"]),
        (InboxFilter { text: text(&all[0].network_id.as_ref().unwrap().to_lowercase()), ..any() }, &["K/3"]),
        (
            InboxFilter { total_from: "-5.50".parse().ok(), total_to: "983.99".parse().ok(), ..any() },
            &["K/3"],
        ),
        (InboxFilter { role: Some(InboxRole::Seller), ..any() }, &[]),
        (InboxFilter { received_since: Some(world.now() + HOUR), ..any() }, &[]),
    ];
    for (filter, expected) in cases {
        let found = world.engine.inbox(ALL).list(filter.clone(), Paging::default()).await.unwrap().items;
        let numbers: Vec<_> = found.into_iter().filter_map(|it| it.particulars.number).collect();
        assert_eq!(numbers, expected, "{filter:?}");
    }

    let pieces: Vec<_> = world
        .engine
        .inbox(ALL)
        .table(any(), kwit_engine::TableFormat::Csv)
        .await
        .unwrap()
        .pieces
        .try_collect()
        .await
        .unwrap();
    let table = pieces.concat();
    let rows: Vec<_> = csv::Reader::from_reader(&table[..]).into_records().map(Result::unwrap).collect();
    assert_eq!((rows.len(), &rows[0][12], &rows[1][4]), (3, "-5.50", "'=Żółć 100%"));
}
