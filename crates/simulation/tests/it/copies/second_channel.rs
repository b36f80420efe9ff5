//! One sale, filed in KSeF and delivered on Peppol or as XRechnung.

use kwit_core::{Month, Sha256};
use kwit_engine::{CareKind, EventFilter, InvoiceFilter, RegisterQuery, Resolution};
use kwit_sandbox::{HandOffEffect, HandOffRoute};
use kwit_simulation::{fa3, peppol};

use super::*;

impl Scene {
    async fn delivered_xml(&self, copy: &InvoiceCopy) -> String {
        let document = self.world.engine.invoices(ALL).document(copy.delivery.unwrap()).await.unwrap().1;
        String::from_utf8(document.into()).unwrap()
    }
}

#[tokio::test(start_paused = true)]
async fn it_reaches_the_buyer_after_ksef_and_bears_the_number() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    let (belgian, german) =
        (scene.sell(Belgian, "BE/1", json!({})).await, scene.sell(German, "DE/1", json!({})).await);
    let (belgian, german) = (scene.after(HOUR, belgian).await, scene.after(MINUTE, german).await);
    for invoice in [&belgian, &german] {
        let (copy, xml) = (&invoice.copies[0], scene.delivered_xml(&invoice.copies[0]).await);
        assert_eq!((standing(copy), &invoice.warnings[..]), (SENT, &[][..]));
        assert!(xml.contains(&format!(">{}<", invoice.network_id.as_ref().unwrap())), "{xml}");
        assert!(xml.contains(invoice.qr.invoice.as_ref().unwrap()), "{xml}");
        let delivery = scene.world.invoice(copy.delivery.unwrap()).await.invoice;
        assert_eq!(
            (delivery.copy_of, delivery.total, &delivery.network_id),
            (Some(invoice.id), invoice.total, &copy.network_id)
        );
    }
    let ledger = scene.world.sandbox.ledger().unwrap();
    let [message] = &ledger.peppol[..] else { panic!("{ledger:?}") };
    assert!(message.receiver.ends_with("0208:0888888895") && message.taken_at > belgian.accepted_at.unwrap());
    let attached = Sha256::of(&scene.mails()[0].attachments[0].1);
    assert_eq!(attached, Sha256::of(scene.delivered_xml(&german.copies[0]).await.as_bytes()));
}

#[tokio::test(start_paused = true)]
async fn its_cancellation_follows_it_and_the_books_have_one_sale_that_sums_to_nothing() {
    let scene = Scene::new().await;
    let sold = scene.sell(Belgian, "BE/1", json!({"exchange_rate": "4.25"})).await;
    // It names neither channel, and comes before its original has a number.
    let cancelling = with(cancellation("BE/1", "K/1", scene.world.today()), json!({"channel": null}));
    let cancelled = scene.hand_in(cancelling).await.unwrap().id;
    let _node = scene.world.start();
    let (copy, engine) = (scene.copy_after(HOUR, cancelled).await, &scene.world.engine);
    assert!(standing(&copy) == SENT && scene.delivered_xml(&copy).await.contains("<CreditNote "));
    let numbers = scene.world.sandbox.ledger().unwrap().peppol.into_iter().map(|it| it.number.unwrap());
    assert_eq!(Vec::from_iter(numbers), ["BE/1", "K/1"]);

    let listed = async |filter| {
        Vec::from_iter(
            engine.invoices(ALL).list(filter, Paging::default()).await.unwrap().items.iter().map(|it| it.id),
        )
    };
    assert_eq!(listed(InvoiceFilter::default()).await, [cancelled, sold]);
    assert_eq!(listed(InvoiceFilter { text: Some("BE/1".into()), ..Default::default() }).await, [sold]);
    assert_eq!(
        listed(InvoiceFilter { text: copy.network_id.clone(), ..Default::default() }).await,
        [copy.delivery.unwrap()]
    );
    assert_eq!(engine.monitoring(ALL).summary(None, false).await.unwrap().states[&State::Accepted], 2);
    let events = engine.webhooks(ALL).events(EventFilter::default(), Paging::default()).await.unwrap().items;
    let count = |kind| events.iter().filter(|it| it.kind.as_str() == kind).count();
    assert_eq!([count("invoice.accepted"), count("copy.updated")], [2, 2]);

    let query = RegisterQuery {
        client: None,
        month: Month::of(scene.world.today()),
        side: kwit_engine::Side::Sales,
        taxpayer: None,
        numbered_after: None,
        apart: false,
    };
    let register = json!(engine.books(ALL).register(query, Paging::default()).await.unwrap());
    assert_eq!(
        (register["items"].as_array().unwrap().len(), &register["totals"]["net"]),
        (2, &json!("0.00")),
        "{register}"
    );
}

#[tokio::test(start_paused = true)]
async fn it_is_checked_for_both_before_anything_is_filed() {
    let scene = Scene::new().await;
    let mut invoice = sale(Belgian, "BE/1", scene.world.today());
    invoice["buyer"]["endpoint"] = json!("0208:0888888896");
    assert!(scene.hand_in(invoice.clone()).await.is_err());
    scene.hand_in(with(invoice, json!({"copy_to_channel": null}))).await.unwrap();

    let as_xml = IntakeOptions { copy_to_channel: "PEPPOL".parse().ok(), ..IntakeOptions::default() };
    let refused = scene.world.hand_in(fa3("9999999999", "X", scene.world.today()), as_xml).await;
    assert_eq!(rules(refused.map(|it| it.invoice)), ["error intake-option"]);
}

#[tokio::test(start_paused = true)]
async fn a_polish_sellers_invoice_that_goes_only_by_peppol_gets_a_warning() {
    let scene = Scene::new().await;
    let on = |channel, number| {
        with(sale(Belgian, number, scene.world.today()), json!({"channel": channel, "copy_to_channel": null}))
    };
    assert_eq!(rules(scene.hand_in(on("PEPPOL", "1")).await), ["warning not-in-ksef"]);
    scene.hand_in(on("PL-KSEF", "2")).await.unwrap();
    assert_eq!(rules(scene.hand_in(on("PEPPOL", "2")).await), [""; 0]);
    // The buyer would get it twice.
    assert_eq!(
        rules(scene.hand_in(sale(Belgian, "1", scene.world.today())).await),
        ["error duplicate-number"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_correction_that_cannot_follow_is_a_doubt() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    scene.sell(Belgian, "BE/1", json!({})).await;
    sleep(HOUR).await;
    // Kwit's own XML for a correction, as another program might hand it in.
    let written = scene.cancel("BE/1", "K/1").await;
    let xml = scene.world.engine.invoices(ALL).document(written).await.unwrap().1;
    scene.world.engine.invoices(ALL).cancel(written, decision()).await.unwrap();
    let hand_in = async |allow: &str| {
        let options =
            IntakeOptions { allow: Some([allow].into_iter().collect()), ..IntakeOptions::default() };
        scene.world.hand_in(xml.to_vec(), options).await.map(|it| it.invoice)
    };
    assert_eq!(rules(hand_in("").await), ["error copy-left-out"]);
    assert_eq!(hand_in("copy-left-out").await.unwrap().copies, []);
}

#[tokio::test(start_paused = true)]
async fn a_failure_on_the_second_channel_is_on_the_care_list_and_leaves_the_sale_filed() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    scene.script(refusal(SmtpRecipient, 550).once());
    scene.reject("rejected");
    let rejected = scene.sell(Belgian, "rejected", json!({})).await;
    let invoice = scene.after(HOUR, scene.sell(German, "DE/1", json!({})).await).await;
    let (copy, engine) = (&invoice.copies[0], &scene.world.engine);
    assert_eq!(
        (invoice.state, &invoice.problem, standing(copy)),
        (State::Accepted, &None, (CopyState::Blocked, "refused-by-relay"))
    );
    let care = scene.care().await;
    let entry = care.iter().find(|it| it.kind == CareKind::Blocked).unwrap();
    assert_eq!((care.len(), entry.invoice.as_ref().unwrap().copy_of), (2, Some(invoice.id)));
    assert_eq!(scene.copy_after(Duration::ZERO, rejected).await.state, CopyState::Cancelled);

    assert_eq!(
        engine.copies(ALL).retry((copy.id, None), None, decision()).await.unwrap_err().slug(),
        "not-retryable"
    );
    engine.invoices(ALL).retry(copy.delivery.unwrap(), decision()).await.unwrap();
    assert_eq!(standing(&scene.copy_after(HOUR, invoice.id).await), SENT);
    assert!(scene.world.sandbox.ledger().unwrap().peppol.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_mail_does_not_promise_a_channel_that_has_failed() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    let mut invoice = with(sale(Belgian, "BE/1", scene.world.today()), json!({"copy_to_email": BUYER}));
    invoice["buyer"]["endpoint"] = json!("0088:0000000000000");
    scene.hand_in(invoice).await.unwrap();
    sleep(HOUR).await;

    let ([mail], [entry]) = (&scene.mails()[..], &scene.care().await[..]) else {
        panic!("{:?}", scene.mails())
    };
    assert!(mail.attachments.len() == 2 && !mail.text.contains("Peppol"), "{}", mail.text);
    assert!(entry.next_step.contains("leave the sale as it is filed"), "{}", entry.next_step);

    scene.after(HOUR, scene.cancel("BE/1", "K/1").await).await;
    let mail = &scene.mails()[1];
    assert!(mail.attachments.len() == 2 && !mail.text.contains("Peppol"), "{}", mail.text);
}

#[tokio::test(start_paused = true)]
async fn a_correction_that_goes_where_its_original_did_not_has_a_warning() {
    let scene = Scene::new().await;
    scene.sell(German, "DE/1", json!({"copy_to_channel": null})).await;
    let alone =
        with(cancellation("DE/1", "K/1", scene.world.today()), json!({"copy_to_channel": "DE-XRECHNUNG"}));
    assert_eq!(rules(scene.hand_in(alone).await), ["warning copy-alone"]);
}

#[tokio::test(start_paused = true)]
async fn a_rejected_copy_stays_on_the_care_list_until_a_person_lets_its_corrections_go() {
    let scene = Scene::new().await;
    let (_node, engine) = (scene.world.start(), &scene.world.engine);
    engine
        .credentials(ALL)
        .put(None, peppol::credential("PEPPOL", "PL9999999999", &["peppyrus"]))
        .await
        .unwrap();
    scene.script(Fault::new(HandOffEffect::Invalid).on(HandOffRoute::PeppyrusSend).once());
    let rejected =
        scene.copy_after(HOUR, scene.sell(Belgian, "BE/1", json!({})).await).await.delivery.unwrap();
    let by_hand = scene.sell(Belgian, "BE/1", json!({"channel": "PEPPOL", "copy_to_channel": null})).await;
    assert_eq!(scene.after(HOUR, by_hand).await.state, State::Accepted);
    let correction = scene.cancel("BE/1", "K/1").await;
    assert_eq!(standing(&scene.copy_after(HOUR, correction).await), (CopyState::Waiting, "awaits-original"));

    let [entry] = &scene.care().await[..] else { panic!("nobody would learn why the correction waits") };
    assert!(entry.next_step.contains("dealt with elsewhere"), "{}", entry.next_step);
    engine.invoices(ALL).resolve(rejected, Resolution::Elsewhere, decision()).await.unwrap();
    assert_eq!(standing(&scene.copy_after(HOUR, correction).await), SENT);
}
