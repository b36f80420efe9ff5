//! `buyer` and `q`, alone and with every other filter.

use kwit_core::{State, TaxId};
use kwit_engine::{ClientSettings, Decision, InvoiceFilter, Paging};
use kwit_store::{on_both_engines, testing::Database};

use super::*;

/// The numbers found, read a page of one at a time.
async fn numbers(world: &World, tenant: &TenantScope, filter: InvoiceFilter) -> Vec<String> {
    let (mut numbers, mut cursor) = (Vec::new(), None);
    loop {
        let page = world
            .engine
            .invoices(tenant)
            .list(filter.clone(), Paging { cursor, limit: Some(1) })
            .await
            .unwrap();
        numbers.extend(page.items.into_iter().map(|invoice| invoice.number));
        cursor = page.next;
        if cursor.is_none() {
            return numbers;
        }
    }
}

on_both_engines!(an_invoice_is_found_by_what_a_person_knows_of_it);

async fn an_invoice_is_found_by_what_a_person_knows_of_it(database: Database) {
    let world = world_at(&database.location).await;
    world.engine.clients(ALL).create("other".parse().unwrap(), ClientSettings::default()).await.unwrap();
    let other = &TenantScope::Client("other".parse().unwrap());
    let (second_buyer, second_seller) = (kwit_simulation::nip(1), kwit_simulation::nip(2));
    let hand_in = async |tenant, seller: &str, number, buyer: (&str, &str), external_id: &str| {
        let xml = String::from_utf8(fa3(seller, number, world.today())).unwrap();
        let xml = xml.replace("1111111111", buyer.0).replace("Fikcyjna Kawiarnia sp. z o.o.", buyer.1);
        let options = IntakeOptions { external_id: Some(external_id.to_owned()), ..IntakeOptions::default() };
        world.engine.intake(tenant).submit(submission(xml.into(), options), None).await.unwrap().invoice.id
    };
    let filed =
        hand_in(ALL, SELLER, "FV/Łódź/1", ("1111111111", "Żółta Łąka sp. z o.o."), "Wrzesień.XML").await;
    let node = world.start();
    finish(&world, &[filed], true).await;
    node.stop().await;
    let cancelled = hand_in(ALL, SELLER, "FV/100%_2", (&second_buyer, "Müller &amp; Söhne"), "b").await;
    let decision = Decision { actor: "accountant".to_owned(), note: None };
    world.engine.invoices(ALL).cancel(cancelled, decision).await.unwrap();
    hand_in(other, &second_seller, "K/3", ("1111111111", "Zolta Laka"), "c").await;

    let network_id = world.invoice(filed).await.invoice.network_id.unwrap();
    let (first, second, third) = ("FV/Łódź/1", "FV/100%_2", "K/3");
    let q = |text: &str| InvoiceFilter { text: Some(text.to_owned()), ..InvoiceFilter::default() };
    for (text, expected) in [
        ("zolta  LAKA", &[third, first][..]),
        ("ŻÓŁTA", &[third, first]),
        ("lodz/1", &[first]),
        ("fv/", &[second, first]),
        ("muller & s", &[second]),
        ("%", &[second]),
        ("0_", &[]),
        ("1 zolta", &[]),
        ("'; --\0", &[]),
        (" ", &[third, second, first]),
        (&filed.to_string().to_uppercase(), &[first]),
        (&format!(" {} ", network_id.to_lowercase()), &[first]),
        (&network_id[..20], &[]),
        ("wrzesien.xml", &[first]),
        ("wrzesien", &[]),
        ("111-111-11-11", &[third, first]),
        ("pl 1111111111", &[third, first]),
        ("DE1111111111", &[]),
        (&second_seller, &[third]),
    ] {
        assert_eq!(numbers(&world, ALL, q(text)).await, expected, "{text}");
    }

    let (buyer, today) = (|id: &str| Some(TaxId::new(id)), Some(world.today()));
    let all = InvoiceFilter::default;
    for (tenant, filter, expected) in [
        (ALL, InvoiceFilter { buyer: buyer("1111111111"), ..all() }, &[third, first][..]),
        (ALL, InvoiceFilter { buyer: buyer(&format!("PL{second_buyer}")), ..all() }, &[second]),
        (ALL, InvoiceFilter { buyer: buyer("RO1111111111"), ..all() }, &[]),
        (ALL, InvoiceFilter { buyer: buyer("1111111111"), ..q("fv") }, &[first]),
        (ALL, InvoiceFilter { state: Some(State::Queued), ..q("laka") }, &[third]),
        (ALL, InvoiceFilter { state: Some(State::Cancelled), ..q("fv") }, &[second]),
        (ALL, InvoiceFilter { state: Some(State::Accepted), ..q("1111111111") }, &[first]),
        (ALL, InvoiceFilter { issued_from: today, ..q("laka") }, &[third, first]),
        (
            ALL,
            InvoiceFilter { updated_since: Some(Timestamp::UNIX_EPOCH), ..q("/") },
            &[first, second, third],
        ),
        (ALL, InvoiceFilter { external_id: Some("wrzesien.xml".to_owned()), ..all() }, &[]),
        (ALL, InvoiceFilter { network_id: Some(network_id.to_lowercase()), ..all() }, &[]),
        (other, q("laka"), &[third]),
        (other, q(&network_id), &[]),
        (other, q(&filed.to_string()), &[]),
        (other, q(SELLER), &[]),
    ] {
        assert_eq!(numbers(&world, tenant, filter.clone()).await, expected, "{filter:?}");
    }
}
