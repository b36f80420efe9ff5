//! What a register sums, and what it lists apart.

use kwit_core::TaxId;
use kwit_engine::{Apart, InboxFilter, NewAnswer, TableFormat, Unfetched};
use kwit_sandbox::{Announcement, Fault, KsefEffect, Outage};
use kwit_simulation::{peppol, romanian};
use kwit_store::on_both_engines;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::*;

const BUYER: &str = "1111111111";

async fn apart(world: &World, side: Side) -> RegisterPage {
    page(world, RegisterQuery { apart: true, ..query(world, side) }).await
}

fn jpk(page: &RegisterPage, place: usize) -> Value {
    serde_json::to_value(&page.items[place]).unwrap()["jpk"].take()
}

#[tokio::test(start_paused = true)]
async fn only_what_is_delivered_is_summed_and_a_correction_is_signed() {
    let world = office(Setup::default()).await;
    let cancelled = hand_in(&world, invoice(&world, "C")).await;
    world.engine.invoices(ALL).cancel(cancelled, decision("Withdrawn")).await.unwrap();
    let node = world.start();
    world
        .sandbox
        .script(Fault::new(KsefEffect::InvoiceStatus { code: 450 }).for_invoice("R").once())
        .unwrap();
    world.verdict(hand_in(&world, invoice(&world, "R")).await, HOUR).await;
    deliver(&world, invoice(&world, "A")).await;
    deliver(&world, invoice(&world, "B")).await;
    deliver(&world, fa3(SELLER, "next month", world.today())).await;
    let undo = json!({"number": "K", "issue_date": day(&world), "corrects": [{"number": "A"}], "correction": {"cancel": true}});
    deliver(&world, undo.to_string()).await;
    node.stop().await;
    hand_in(&world, invoice(&world, "Q")).await;

    let register = sales(&world).await;
    assert_eq!(numbers(&register), ["A", "B", "K"]);
    let totals = json!({"currency": "PLN", "net": "800.00", "vat": "184.00", "gross": "984.00", "invoices": 3,
        "incomplete": 0, "apart": 3, "replacements": 0,
        "left_out": {"skipped": 0, "held_up": 0, "unfetched": null}});
    assert_eq!(serde_json::to_value(&register.totals).unwrap(), totals);
    let (original, correction) = (&register.items[0], &register.items[2]);
    assert_eq!(
        (&*correction.corrects[0].number, &correction.corrects[0].network_id),
        ("A", &original.network_id)
    );
    assert_eq!(
        (&jpk(&register, 2)["K_19"], &jpk(&register, 2)["K_20"]),
        (&json!("-800.00"), &json!("-184.00"))
    );
    let columns = json!({"NrKontrahenta": BUYER, "NazwaKontrahenta": "Fikcyjna Kawiarnia sp. z o.o.",
        "DowodSprzedazy": "A", "DataWystawienia": "2027-01-31",
        "NrKSeF": original.network_id, "K_19": "800.00", "K_20": "184.00"});
    assert_eq!(jpk(&register, 0), columns);

    let rest = apart(&world, Side::Sales).await;
    let why: Vec<_> = rest.items.iter().map(|it| it.apart.unwrap()).collect();
    assert_eq!(
        (numbers(&rest), why),
        (vec!["C", "R", "Q"], vec![Apart::Cancelled, Apart::Rejected, Apart::Undelivered])
    );
    assert_eq!([0, 1, 2].map(|place| jpk(&rest, place)["DI"].take()), [Value::Null, Value::Null, json!("1")]);
}

#[tokio::test(start_paused = true)]
async fn an_invoice_of_a_failure_is_marked_off_until_it_is_listed_as_numbered_late() {
    let world = office(Setup::default()).await;
    let node = world.start();
    deliver(&world, invoice(&world, "early")).await;
    node.stop().await;
    let (start, end) = ("2027-01-31T08:00:00Z".parse().ok(), "2027-02-01T08:00:00Z".parse().ok());
    world.sandbox.announce(Announcement { category: Outage::Failure, start, end, event_id: None }).unwrap();
    let stop = CancellationToken::new();
    let _ = tokio::time::timeout(MINUTE * 5, world.engine.run_background_jobs(&stop)).await;
    hand_in(&world, fa3(SELLER, "before", "2027-01-29".parse().unwrap())).await;
    let during = hand_in(&world, invoice(&world, "during")).await;
    let waiting = apart(&world, Side::Sales).await;
    assert_eq!([0, 1].map(|place| jpk(&waiting, place)["OFF"].take()), [Value::Null, json!("1")]);
    assert_eq!([0, 1].map(|place| jpk(&waiting, place)["DI"].take()), [json!("1"), Value::Null]);

    // It is past midnight in Warsaw, and not yet in UTC.
    sleep(HOUR * 15).await;
    let _node = world.start();
    world.verdict(during, HOUR).await;
    sleep(MINUTE).await;
    let numbered_after = "2027-02-02".parse().ok();
    let late = page(&world, RegisterQuery { numbered_after, ..query(&world, Side::Sales) }).await;
    assert_eq!((numbers(&late), late.totals.invoices), (vec!["before", "during"], 2));
}

on_both_engines!(what_goes_or_comes_two_ways_is_summed_once);

async fn what_goes_or_comes_two_ways_is_summed_once(database: Database) {
    let world = office(in_real_time(&database)).await;
    let _node = world.start();
    let by_peppol = |number| peppol::bis(&format!("PL{SELLER}"), number, day(&world));
    deliver(&world, by_peppol("A")).await;
    let cleared = deliver(&world, invoice(&world, "A")).await;
    deliver(&world, by_peppol("B")).await;
    deliver(&world, by_peppol("C")).await;
    file_elsewhere(&world, invoice(&world, "C"));
    checked(&world).await;
    let (register, rest) = (sales(&world).await, apart(&world, Side::Sales).await);
    assert_eq!((numbers(&register), numbers(&rest)), (vec!["A", "B", "C"], vec!["A", "C"]));
    assert_eq!(
        (rest.items[0].apart, &rest.items[0].same_as),
        (Some(Apart::Duplicate), &Some(cleared.to_string()))
    );
    assert_eq!(
        (jpk(&register, 1)["BFK"].take(), &*register.items[1].remarks[0]),
        (json!("1"), "not-converted")
    );
    assert_eq!((register.totals.sums.net.to_string().as_str(), register.totals.incomplete), ("1600.00", 1));
    let rates = register.breakdown.iter().flat_map(|it| &it.by_rate);
    let cautions: String = rates.map(|it| it.caution()).collect();
    assert_eq!(cautions, " (1 invoice is missing)");

    let (buyer, inbox) = ("buyer".parse::<ClientId>().unwrap(), world.engine.inbox(ALL));
    let settings =
        ClientSettings { tax_ids: Some(vec![TaxId::new(&format!("PL{BUYER}"))]), ..Default::default() };
    world.engine.clients(ALL).create(buyer.clone(), settings).await.unwrap();
    let by_hand = [
        invoice(&world, "A"),
        invoice(&world, "refused"),
        invoice(&world, "theirs").replace(BUYER, "2222222222"),
    ];
    let mut added = Vec::new();
    for document in by_hand {
        added.push(inbox.add(Some(buyer.clone()), document.into()).await.unwrap().item.id);
    }
    let refusal: NewAnswer =
        serde_json::from_value(json!({"status": "refused", "reason": "Not ordered"})).unwrap();
    world.engine.responses(ALL).answer(added[1], refusal, "test").await.unwrap();
    let syncing = NewCredential { client: Some(buyer.clone()), sync: Some(true), ..token_credential(BUYER) };
    world.engine.credentials(ALL).put(None, syncing).await.unwrap();
    while inbox.list(InboxFilter::default(), Paging::default()).await.unwrap().items.len() < 5 {
        sleep(Duration::from_millis(50)).await;
    }
    let wanted = RegisterQuery { client: Some(buyer), ..query(&world, Side::Purchases) };
    let (purchases, rest) =
        (page(&world, wanted.clone()).await, page(&world, RegisterQuery { apart: true, ..wanted }).await);
    assert_eq!(
        (numbers(&purchases), purchases.totals.sums.vat.to_string().as_str()),
        (vec!["A", "C"], "368.00")
    );
    assert_eq!(
        (&jpk(&purchases, 0)["NrDostawcy"], &jpk(&purchases, 0)["DataWplywu"]),
        (&json!(SELLER), &json!(world.today()))
    );
    let why: Vec<_> = rest.items.iter().map(|it| it.apart.unwrap()).collect();
    assert_eq!(why, [Apart::Duplicate, Apart::Refused, Apart::OtherBuyer]);
}

#[tokio::test(start_paused = true)]
async fn taxpayers_of_two_countries_are_never_summed_together() {
    let world = office(Setup::default()).await;
    let _node = world.start();
    deliver(&world, invoice(&world, "A")).await;
    let romanian = hand_in(&world, romanian::invoice("9999999994", "R1", day(&world))).await;
    world.verdict(romanian, HOUR).await;
    let of = |id: &str| RegisterQuery { taxpayer: Some(TaxId::new(id)), ..query(&world, Side::Sales) };
    let refusal =
        async |query| world.engine.books(ALL).register(query, Paging::default()).await.unwrap_err().slug();
    assert_eq!(refusal(query(&world, Side::Sales)).await, "several-currencies");
    assert_eq!(refusal(of("PL2222222222")).await, "unknown-taxpayer");
    assert_eq!(refusal(RegisterQuery { client: None, ..of(SELLER) }).await, "client-required");
    let (polish, romanian) = (page(&world, of(SELLER)).await, page(&world, of("RO 9999999994")).await);
    assert_eq!((numbers(&polish), &*polish.totals.currency), (vec!["A"], "PLN"));
    assert_eq!(
        (numbers(&romanian), &*romanian.totals.currency, jpk(&romanian, 0)),
        (vec!["R1"], "RON", Value::Null)
    );
}

#[tokio::test(start_paused = true)]
async fn two_polish_taxpayers_have_a_register_each() {
    const SECOND: &str = "7770000005";
    let world = office(Setup::default()).await;
    let second = NewCredential { client: Some(acme()), ..token_credential(SECOND) };
    world.engine.credentials(ALL).put(None, second).await.unwrap();
    let (_node, books) = (world.start(), world.engine.books(ALL));
    let buy = async |number, buyer: &str| {
        let document = invoice(&world, number).replace(SELLER, "2222222222");
        let document = document.replace(&format!("<NIP>{BUYER}</NIP>"), buyer);
        world.engine.inbox(ALL).add(Some(acme()), document.into()).await.unwrap();
    };
    deliver(&world, invoice(&world, "A")).await;
    assert_eq!(numbers(&sales(&world).await), ["A"]);
    deliver(&world, fa3(SECOND, "B", day(&world))).await;
    buy("A", &format!("<NIP>{SELLER}</NIP>")).await;
    buy("B", &format!("<NIP>{SECOND}</NIP>")).await;
    buy("nobody's", "<BrakID>1</BrakID>").await;

    let of = |side| RegisterQuery { taxpayer: Some(TaxId::new(SECOND)), ..query(&world, side) };
    for side in [Side::Sales, Side::Purchases] {
        let refused = books.register(query(&world, side), Paging::default()).await;
        assert_eq!(refused.unwrap_err().slug(), "several-taxpayers");
        assert!(books.register_table(query(&world, side), TableFormat::Csv).await.is_err());
        assert_eq!(numbers(&page(&world, of(side)).await), ["B"]);
    }
    let rest = page(&world, RegisterQuery { apart: true, ..of(Side::Purchases) }).await;
    assert_eq!((numbers(&rest), rest.items[0].apart), (vec!["nobody's"], Some(Apart::NoTaxpayer)));
}

#[tokio::test(start_paused = true)]
async fn pages_list_each_invoice_once_and_all_have_the_months_totals() {
    let world = office(Setup::default()).await;
    let _node = world.start();
    let dated =
        |number: &str, day: &str| String::from_utf8(fa3(SELLER, number, day.parse().unwrap())).unwrap();
    for day in ["2027-01-31", "2027-01-01", "2027-01-15"] {
        deliver(&world, dated(&format!("own/{day}"), day)).await;
        world
            .sandbox
            .supply(&Supply { count: 400, ..Supply::of(dated(&format!("{day}/{{n}}"), day)) })
            .unwrap();
    }
    checked(&world).await;
    let (mut listed, mut cursor) = (Vec::new(), None);
    loop {
        let paging = Paging { cursor, limit: Some(401) };
        let page = world.engine.books(ALL).register(query(&world, Side::Sales), paging).await.unwrap();
        assert_eq!((page.totals.invoices, page.totals.sums.net.to_string().as_str()), (1203, "962400.00"));
        listed.extend(page.items.into_iter().map(|it| (it.issue_date, it.number.unwrap())));
        cursor = page.next;
        if cursor.is_none() {
            break;
        }
        let other = Paging { cursor: cursor.clone(), limit: None };
        assert_eq!(
            world.engine.books(ALL).register(query(&world, Side::Purchases), other).await.unwrap_err().slug(),
            "bad-cursor"
        );
    }
    assert!(listed.is_sorted_by_key(|(day, _)| *day));
    assert_eq!((listed.len(), std::collections::BTreeSet::from_iter(listed).len()), (1203, 1203));
}

#[tokio::test(start_paused = true)]
async fn the_purchase_register_says_when_purchases_are_not_fetched() {
    let world = office(Setup::default()).await;
    let told = async || {
        let register = page(&world, query(&world, Side::Purchases)).await;
        (register.totals.left_out.unfetched, register.cautions.len(), report(&world).await.cautions.len())
    };
    assert_eq!(told().await, (Some(Unfetched::NoSync), 1, 1));
    turn_sync_on(&world).await;
    assert_eq!(told().await, (Some(Unfetched::SyncBehind), 1, 0));
    let _node = world.start();
    checked(&world).await;
    assert_eq!(told().await, (None, 0, 0));
    let second = NewCredential { client: Some(acme()), ..token_credential("7770000005") };
    world.engine.credentials(ALL).put(None, second).await.unwrap();
    assert_eq!(told().await, (Some(Unfetched::NoSync), 1, 1));
}
