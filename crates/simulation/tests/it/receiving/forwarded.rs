//! What phoss AP posts: invoices, and statuses that anybody may have written.

use super::*;

const BUYER: &str = "0208:0888888895";
const SELLER: &str = "0208:0999999922";

fn envelope(id: &str, from: &str, to: &str, specification: &str, code: &str, about: &str) -> Bytes {
    format!(
        r#"<StandardBusinessDocument xmlns="http://www.unece.org/cefact/namespaces/StandardBusinessDocumentHeader">
        <StandardBusinessDocumentHeader><Sender><Identifier>{from}</Identifier></Sender>
        <Receiver><Identifier>{to}</Identifier></Receiver>
        <DocumentIdentification><InstanceIdentifier>{id}</InstanceIdentifier></DocumentIdentification>
        </StandardBusinessDocumentHeader>
        <ApplicationResponse xmlns="urn:oasis:names:specification:ubl:schema:xsd:ApplicationResponse-2">
        <CustomizationID>{specification}</CustomizationID>
        <DocumentResponse><Response><ResponseCode>{code}</ResponseCode><Description>Why</Description></Response>
        <DocumentReference><ID>{about}</ID></DocumentReference></DocumentResponse>
        </ApplicationResponse></StandardBusinessDocument>"#
    )
    .into()
}

#[tokio::test(start_paused = true)]
async fn a_repeated_forward_is_stored_once_and_a_stray_one_is_refused_with_an_alert() {
    let world = world().await;
    let (trade, inbox) = (Trade::open(&world, Way::Phoss).await, world.engine.inbox(ALL));
    trade.supply(trade.document("A-1"), 1, Duration::ZERO);
    let envelope = next_forward(&world).await.unwrap();
    for _ in 0..2 {
        assert_eq!(
            inbox.take_forwarded(None, envelope.clone()).await.unwrap().country.as_deref(),
            Some("BE")
        );
    }
    let [received] = &trade.received().await[..] else { panic!("not one") };
    assert_eq!(Sha256::of(&inbox.envelope(received.id).await.unwrap().1.bytes), Sha256::of(&envelope));

    trade.supply(trade.document("A-2").replace("0888888895", "0777777749"), 1, Duration::ZERO);
    let refusal = inbox.take_forwarded(None, next_forward(&world).await.unwrap()).await.unwrap_err();
    assert_eq!((refusal.slug(), gap_alerts(&world).await.len()), ("unknown-client", 1));
}

#[tokio::test(start_paused = true)]
async fn only_its_buyer_can_answer_an_invoice() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::Phoss).await, world.start());
    let (sold, _) = traded(trade, "A-1").await;
    let refusal =
        |id, from| envelope(id, from, SELLER, "urn:fdc:peppol.eu:poacc:trns:invoice_response:3", "RE", "A-1");

    world.engine.inbox(ALL).take_forwarded(None, refusal("1", "0208:0777777749")).await.unwrap();
    assert_eq!((heard(&world, sold).await, care_codes(&world).await), (vec![], vec![]));
    for _ in 0..2 {
        world.engine.inbox(ALL).take_forwarded(None, refusal("2", BUYER)).await.unwrap();
    }
    assert_eq!(heard(&world, sold).await, ["RE"]);
}

#[tokio::test(start_paused = true)]
async fn a_message_level_status_joins_the_history_and_a_rejection_needs_care() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::Phoss).await, world.start());
    for (number, code, state) in [("A-1", "AP", State::Accepted), ("A-2", "RE", State::Rejected)] {
        let (sold, _) = traded(trade, number).await;
        let message = world.invoice(sold).await.invoice.network_id.unwrap();
        let status =
            envelope(number, "0242:000001", "0242:000002", "urn:peppol:edec:mls:1.0", code, &message);
        world.engine.inbox(ALL).take_forwarded(None, status).await.unwrap();
        assert_eq!(
            (heard(&world, sold).await, world.invoice(sold).await.invoice.state),
            (vec![code.to_owned()], state)
        );
    }
    assert_eq!(care_codes(&world).await.len(), 1);
}
