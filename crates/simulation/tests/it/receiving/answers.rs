//! A buyer's answers, and how the seller hears them.

use BuyerAnswer::*;
use kwit_engine::ResponseOutcome;
use kwit_sandbox::{FrPaRoute, HandOffRoute, Route};

use super::*;

#[tokio::test(start_paused = true)]
async fn answers_come_back_in_order_and_a_dispute_needs_care_until_it_is_settled() {
    let peppol = ["UQ", "AP", "PD"];
    for (way, codes) in [(Way::FrPa, ["207", "205", "211"]), (Way::Peppyrus, peppol), (Way::Phoss, peppol)] {
        let world = world().await;
        let (trade, _node) = (Trade::open(&world, way).await, world.start());
        let (sold, received) = traded(trade, "A-1").await;

        let dispute = answer(trade, received.id, Disputed).await.unwrap();
        assert_eq!(answer(trade, received.id, Disputed).await.unwrap().id, dispute.id);
        exchange(trade).await;
        assert_eq!(response(&world, &dispute).await.state, ResponseState::Accepted, "{way:?}");
        let seen = world.invoice(sold).await;
        let status = seen.history.last().unwrap().status.as_ref().unwrap();
        assert_eq!(status.reason_code.as_deref(), way.reason_code());
        assert!(status.reason.as_ref().unwrap().contains("<wrong> & too dear"), "{status:?}");
        assert_eq!(
            (seen.invoice.state, care_codes(&world).await),
            (State::Accepted, vec!["disputed-by-buyer".to_owned()])
        );

        answer(trade, received.id, Accepted).await.unwrap();
        answer(trade, received.id, Paid).await.unwrap();
        exchange(trade).await;
        assert_eq!(
            (heard(&world, sold).await, care_codes(&world).await),
            (codes.map(String::from).into(), vec![])
        );
        assert_eq!(events(&world, EventKind::InvoiceStatus).await, if way == Way::FrPa { 4 } else { 3 });
        assert_eq!(answer(trade, received.id, Refused).await.unwrap_err().slug(), "already-answered");
        let received = trade.received().await.remove(0);
        assert_eq!((received.answer, received.marks.paid), (Some(Paid), true));
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_is_on_the_sellers_care_list() {
    for way in [Way::FrPa, Way::Peppyrus] {
        let world = world().await;
        let (trade, _node) = (Trade::open(&world, way).await, world.start());
        let (_, received) = traded(trade, "A-1").await;
        let bare = NewAnswer { status: Refused, reason_code: None, reason: None };
        let refusal = world.engine.responses(ALL).answer(received.id, bare, "buyer").await.unwrap_err();
        assert!(refusal.to_string().contains(way.reason_code().unwrap()), "{refusal}");

        answer(trade, received.id, Refused).await.unwrap();
        exchange(trade).await;
        assert_eq!(care_codes(&world).await, ["refused-by-buyer"], "{way:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_is_only_recorded_where_the_network_has_none() {
    for way in [Way::Ksef, Way::Anaf, Way::Mailbox] {
        let world = world().await;
        let (trade, _node) = (Trade::open(&world, way).await, world.start());
        let (sold, received) = traded(trade, "A-1").await;
        let recorded = answer(trade, received.id, Refused).await.unwrap();
        exchange(trade).await;
        assert_eq!(
            (recorded.state, recorded.code, heard(&world, sold).await),
            (ResponseState::Recorded, None, vec![])
        );
        assert_eq!(trade.received().await[0].answer, Some(Refused));
    }
}

#[tokio::test(start_paused = true)]
async fn an_answer_whose_fate_is_unknown_is_asked_about_and_never_repeated_unasked() {
    let ways: [(_, Route); 2] =
        [(Way::FrPa, FrPaRoute::FlowUpload.into()), (Way::Peppyrus, HandOffRoute::PeppyrusSend.into())];
    for (way, route) in ways {
        let world = world().await;
        let (trade, _node) = (Trade::open(&world, way).await, world.start());
        let (sold, received) = traded(trade, "A-1").await;

        world.sandbox.script(Fault::new(Effect::LoseReply).on(route).times(1)).unwrap();
        let found = answer(trade, received.id, Disputed).await.unwrap();
        exchange(trade).await;
        let found = response(&world, &found).await;
        assert_eq!((found.state, found.attempts.len()), (ResponseState::Accepted, 1), "{way:?}");

        world.sandbox.script(Fault::new(Effect::LoseRequest).on(route).times(1)).unwrap();
        let lost = answer(trade, received.id, Accepted).await.unwrap();
        let behind = answer(trade, received.id, Paid).await.unwrap();
        sleep(DAY).await;
        let lost = response(&world, &lost).await;
        assert_eq!((lost.state, lost.attempts.len()), (ResponseState::Blocked, 1), "{way:?}");
        assert_eq!(
            (response(&world, &behind).await.state, heard(&world, sold).await.len()),
            (ResponseState::Queued, 1)
        );
        assert!(care_codes(&world).await.contains(&"absence-unproven".to_owned()));

        let responses = world.engine.responses(ALL);
        let withdrawn = responses.resolve(lost.id, None, ResponseOutcome::Cancelled, decision()).await;
        assert_eq!(withdrawn.unwrap_err().slug(), "not-resolvable");
        responses.resolve(lost.id, Some(lost.version), ResponseOutcome::NotSent, decision()).await.unwrap();
        sleep(HOUR * 2).await;
        assert_eq!((heard(&world, sold).await.len(), care_codes(&world).await), (3, vec![]));
    }
}
