//! A French seller's 212s.

use kwit_core::Amount;
use kwit_engine::{NewPayment, ResponseOutcome};
use kwit_sandbox::FrPaRoute;

use super::*;

async fn pay(world: &World, id: InvoiceId, reference: &str, amount: &str) -> Result<InvoiceResponse, Error> {
    let new = NewPayment {
        reference: reference.to_owned(),
        amount: amount.parse().unwrap(),
        date: world.today(),
        note: None,
    };
    world.engine.responses(ALL).add_payment(id, new, "seller").await.map(|it| it.item)
}

/// The sum of each 212 that the platform has.
fn reported(world: &World) -> Vec<String> {
    let given = world.sandbox.ledger().unwrap().fr_pa.into_iter().flat_map(|it| it.given);
    let sum = |amounts: Vec<(String, String)>| {
        amounts.iter().map(|it| it.1.parse::<Amount>().unwrap()).sum::<Amount>()
    };
    given.filter(|it| it.code == 212).map(|it| sum(it.amounts).to_string()).collect()
}

#[tokio::test(start_paused = true)]
async fn each_payment_is_reported_once_and_together_they_stay_within_the_total() {
    let world = world().await;
    let trade = Trade::open(&world, Way::FrPa).await;
    let sold = trade.sell("A-1").await;
    world.sandbox.script(Fault::new(Effect::LoseReply).on(FrPaRoute::FlowUpload).times(2)).unwrap();

    // It waits for its invoice.
    let first = pay(&world, sold, "bank-1", "100.00").await.unwrap();
    let _node = world.start();
    assert_eq!(pay(&world, sold, "bank-1", "100").await.unwrap().id, first.id);
    assert_eq!(pay(&world, sold, "bank-1", "100.01").await.unwrap_err().slug(), "duplicate-reference");
    let rest = world.invoice(sold).await.invoice.total - first.amount.unwrap();
    let too_much = rest + "0.01".parse().unwrap();
    assert_eq!(
        pay(&world, sold, "bank-2", &too_much.to_string()).await.unwrap_err().slug(),
        "payment-exceeds-total"
    );
    assert_eq!(pay(&world, sold, "bank-2", "-5").await.unwrap_err().slug(), "invalid-request");
    sleep(HOUR).await;
    pay(&world, sold, "bank-2", &rest.to_string()).await.unwrap();
    sleep(DAY).await;
    assert_eq!(
        (reported(&world), care_codes(&world).await),
        (vec!["100.00".to_owned(), rest.to_string()], vec![])
    );
}

#[tokio::test(start_paused = true)]
async fn a_payment_on_another_channel_is_only_recorded() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::Peppyrus).await, world.start());
    let sold = trade.sell("A-1").await;
    assert_eq!(pay(&world, sold, "bank-1", "10").await.unwrap().state, ResponseState::Recorded);
    sleep(HOUR).await;
    assert_eq!(world.sandbox.ledger().unwrap().hand_offs.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_refund_does_not_go_without_its_payment_and_a_cancelled_one_can_be_given_anew() {
    let world = world().await;
    let sold = Trade::open(&world, Way::FrPa).await.sell("A-1").await;
    let (first, responses) = (pay(&world, sold, "bank-1", "100").await.unwrap(), world.engine.responses(ALL));
    let (amount, note) = ("-100".parse().unwrap(), Some("Paid back".to_owned()));
    let refund = NewPayment { reference: "bank-2".to_owned(), amount, date: world.today(), note };
    responses.add_payment(sold, refund, "seller").await.unwrap();
    responses.resolve(first.id, None, ResponseOutcome::Cancelled, decision()).await.unwrap();
    let _node = world.start();
    sleep(HOUR).await;
    assert_eq!(
        (reported(&world), care_codes(&world).await),
        (vec![], vec!["payment-exceeds-total".to_owned()])
    );

    let refund = responses.payments(sold).await.unwrap().remove(1);
    responses.resolve(refund.id, None, ResponseOutcome::Cancelled, decision()).await.unwrap();
    pay(&world, sold, "bank-1", "90").await.unwrap();
    sleep(HOUR).await;
    assert_eq!(reported(&world), ["90.00"]);
}

#[tokio::test(start_paused = true)]
async fn an_advance_that_has_been_reported_is_not_reported_again_with_its_final_invoice() {
    let world = world().await;
    let trade = Trade::open(&world, Way::FrPa).await;
    pay(&world, trade.sell("A-1").await, "bank-1", "100.00").await.unwrap();
    let reference = "<cac:BillingReference><cac:InvoiceDocumentReference><cbc:ID>A-1</cbc:ID>\
        </cac:InvoiceDocumentReference></cac:BillingReference><cac:AccountingSupplierParty>";
    let document = trade.document("A-2").replace("<cac:AccountingSupplierParty>", reference).replace(
        r#"<cbc:PayableAmount currencyID="EUR">306.00"#,
        r#"<cbc:PrepaidAmount currencyID="EUR">100.00</cbc:PrepaidAmount><cbc:PayableAmount currencyID="EUR">206.00"#,
    );
    let options = kwit_engine::IntakeOptions { client: Some(Trade::seller()), ..Default::default() };
    let last = world.hand_in(document.into(), options).await.unwrap().invoice.id;
    assert_eq!(pay(&world, last, "bank-2", "206.01").await.unwrap_err().slug(), "payment-exceeds-total");
    pay(&world, last, "bank-2", "206.00").await.unwrap();
}
