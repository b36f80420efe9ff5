//! What a mark of `paid` settles.

use kwit_core::{Amount, BuyerAnswer, ClientId};
use kwit_engine::{BulkMarks, InboxFilter, NewAnswer, NewMarks};
use kwit_store::{on_both_engines, testing::Database};

use super::{ACCOUNT, ALL, OTHER_ACCOUNT, Office, correction, invoice, money, warns};

on_both_engines!(a_mark_settles_what_was_netted_and_later_corrections_stay_open);

async fn a_mark_settles_what_was_netted_and_later_corrections_stay_open(database: Database) {
    let office = Office::on(&database).await;
    let (id, netted) = (office.add(invoice("A", 100)).await, office.add(correction("K1", -10, &["A"])).await);
    assert_eq!(office.summary().await, ["A to_pay 110.70"]);
    // It comes between the transfer and the mark.
    office.add(correction("K2", -20, &["A"])).await;
    let paying = |ids| BulkMarks { ids, paid: Some(true), ..BulkMarks::default() };
    office.mark(paying(vec![id, netted])).await;
    assert_eq!(office.summary().await, ["K2 owed_back -24.60"]);

    let raise = office.add(correction("K3", 50, &["A"])).await;
    assert_eq!(office.summary().await, ["K3 to_pay 36.90"]);
    office.mark(paying(office.only().await.settles)).await;
    office.answer(raise, BuyerAnswer::Paid).await;
    assert!(office.summary().await.is_empty());
    assert_eq!(office.pay(id, false).await, [netted]);
    assert_eq!(office.summary().await, ["A to_pay 110.70"]);
}

#[tokio::test(start_paused = true)]
async fn no_mark_settles_a_correction_that_it_does_not_name() {
    let office = Office::new().await;
    let (engine, id) = (&office.world.engine, office.add(invoice("A", 100)).await);
    assert_eq!(office.summary().await, ["A to_pay 123.00"]);
    // It comes after the transfer, and somebody else reads the list.
    let late = office.add(correction("K", 1, &["A"])).await;
    assert_eq!(office.summary().await, ["A to_pay 124.23"]);

    let marks = BulkMarks { ids: vec![id], paid: Some(true), booked: Some(true), ..BulkMarks::default() };
    let answer = NewAnswer { status: BuyerAnswer::Paid, reason_code: None, reason: None };
    for refusal in [
        engine.payments(ALL).mark(marks.clone(), InboxFilter::default()).await.unwrap_err(),
        engine.inbox(ALL).mark(id, NewMarks { paid: Some(true), ..NewMarks::default() }).await.unwrap_err(),
        engine.responses(ALL).answer(id, answer, "test").await.unwrap_err(),
    ] {
        assert!(refusal.slug() == "settles-more" && refusal.to_string().contains(&late.to_string()));
    }
    assert_eq!(engine.inbox(ALL).get(id).await.unwrap().marks, Default::default());
    office.mark(BulkMarks { exact: true, ..marks }).await;
    assert_eq!(office.summary().await, ["K to_pay 1.23"]);
}

#[tokio::test(start_paused = true)]
async fn a_mark_never_hides_money_that_is_owed_either_way() {
    let office = Office::new().await;
    let (cancelled, open) = (office.add(invoice("A", 100)).await, office.add(invoice("B", 100)).await);
    office.add(correction("KA", -100, &["A"])).await;
    let refunded = office.add(correction("KB", -10, &["B"])).await;
    assert_eq!(office.summary().await, ["B to_pay 110.70"]);
    assert!(office.pay(cancelled, true).await.is_empty() && office.pay(refunded, true).await.is_empty());
    assert_eq!(office.summary().await, ["B to_pay 123.00", "KA owed_back -123.00"]);

    office.add(correction("KC", 5, &["B"])).await;
    assert_eq!(office.summary().await[0], "B to_pay 129.15");
    office.mark(BulkMarks { ids: vec![open], exact: true, paid: Some(true), ..BulkMarks::default() }).await;
    assert_eq!(office.summary().await, ["KA owed_back -123.00", "KC to_pay 6.15"]);
}

#[tokio::test(start_paused = true)]
async fn a_transfer_vouches_only_for_the_account_that_it_went_to() {
    let office = Office::new().await;
    let id = office.fetch([invoice("A", 100)]).await[0].id;
    office.add(invoice("A", 100).with(ACCOUNT, OTHER_ACCOUNT)).await;
    office.add(correction("K", 0, &["A"]).with(ACCOUNT, OTHER_ACCOUNT)).await;
    let ids = office.only().await.settles;
    assert_eq!((ids.len(), ids[0]), (3, id));
    office
        .mark(BulkMarks { ids, exact: true, paid: Some(true), booked: Some(true), ..BulkMarks::default() })
        .await;

    let changed = office.add(invoice("B", 100).with(ACCOUNT, OTHER_ACCOUNT)).await;
    assert!(warns(&office.only().await, "account-changed"));
    office.pay(changed, true).await;
    office.add(invoice("C", 100).with(ACCOUNT, OTHER_ACCOUNT)).await;
    assert!(!warns(&office.only().await, "account-changed"));
}

#[tokio::test(start_paused = true)]
async fn all_that_match_are_marked_however_many_pages_they_fill() {
    let office = Office::new().await;
    let old = (0..250).map(|n| invoice(&format!("old {n}"), 1).with("<P_1>2026-12-21", "<P_1>2026-11-30"));
    office.fetch(old.chain([invoice("new", 100)])).await;
    let payments = office.world.engine.payments(ALL);
    let marks = BulkMarks { all: true, paid: Some(true), ..BulkMarks::default() };
    let filter =
        InboxFilter { issued_to: "2026-11-30".parse().ok(), paid: Some(false), ..InboxFilter::default() };
    assert!(
        payments
            .mark(marks.clone(), filter.clone())
            .await
            .unwrap_err()
            .to_string()
            .contains("Name the client")
    );
    let filter = InboxFilter { client: Some(ClientId::local()), ..filter };
    assert_eq!(payments.mark(marks, filter).await.unwrap().marked, 250);
    assert_eq!(office.summary().await, ["new to_pay 123.00"]);
}

/// The judge knows nothing of netting: whatever was moved and whatever is listed add up to all that was billed.
#[tokio::test(start_paused = true)]
async fn whoever_pays_from_the_list_pays_exactly_what_was_billed() {
    for seed in 1..=12_u64 {
        let mut state = seed.wrapping_mul(0x9E37_79B9_7F4A_7C15);
        let mut roll = |sides: usize| {
            state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (state >> 33) as usize % sides
        };
        let mut coming = Vec::new();
        for n in 0..24 {
            let (number, mut net) = (format!("N{n}"), 10 * (1 + roll(6) as i64));
            let originals: Vec<_> = (0..roll(4).min(n)).map(|_| format!("N{}", roll(n))).collect();
            let document = if originals.is_empty() || n < 6 {
                invoice(&number, net)
            } else {
                net *= [-1, -1, 0, 1][roll(4)];
                correction(&number, net, &originals.iter().map(String::as_str).collect::<Vec<_>>())
            };
            coming.extend((roll(5) == 0).then(|| (n, net, document.clone().with("Kawa", "Herbata"))));
            coming.push((n, net, document));
        }
        let (office, mut billed, mut moved) = (Office::new().await, [0; 24], Amount::default());
        while !coming.is_empty() {
            let (n, net, document) = coming.swap_remove(roll(coming.len()));
            office.add(document).await;
            billed[n] = net * 123;
            if roll(2) == 0 {
                continue;
            }
            let listed = office.everything().await;
            let open: Amount = listed.iter().filter_map(|it| it.transfer.due).sum();
            assert_eq!((moved + open).to_string(), money(billed.iter().sum()), "seed {seed}");
            if let Some(it) = listed.get(roll(listed.len() + 1)) {
                moved = moved + it.transfer.amount.unwrap();
                let (exact, ids) = (roll(2) == 0, it.settles.clone());
                office.mark(BulkMarks { ids, exact, paid: Some(true), ..BulkMarks::default() }).await;
            }
        }
    }
}
