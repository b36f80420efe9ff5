//! The copies of what corrects or mends an invoice.

use kwit_engine::{CopyOutcome, NewCopy};

use super::*;

/// A correction that takes a little off a consumer's invoice `A`.
fn rebate(scene: &Scene, number: &str, more: Value) -> Value {
    let changes = json!({
        "type": "correction",
        "corrects": [{"number": "A"}],
        "correction": {"reason": "Rabat"},
        "lines": [{"name": "Rabat", "quantity": "-1", "unit_price": "1.00", "vat_rate": "23"}],
    });
    with(with(sale(Consumer, number, scene.world.today()), changes), more)
}

#[tokio::test(start_paused = true)]
async fn a_correction_follows_its_originals_copy_and_never_to_an_address_that_was_given_up() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    scene.script(refusal(SmtpRecipient, 550).times(2));
    let (first, second) = (scene.mailed("A").await, scene.mailed("B").await);
    let (of_first, of_second) = (scene.cancel("A", "KA").await, scene.cancel("B", "KB").await);
    assert_eq!(standing(&scene.copy_after(HOUR, of_first).await), (CopyState::Waiting, "awaits-original"));
    assert!(scene.mails().is_empty());

    let copies = scene.world.engine.copies(ALL);
    let seen = async |id| (scene.copy_after(Duration::ZERO, id).await.id, None);
    copies.retry(seen(first).await, None, decision()).await.unwrap();
    copies.resolve(seen(second).await, CopyOutcome::Cancelled, decision()).await.unwrap();
    assert_eq!(
        standing(&scene.copy_after(HOUR, of_second).await),
        (CopyState::Blocked, "original-copy-cancelled")
    );
    let retried = scene.world.engine.care(ALL).retry(CareFilter::default(), decision()).await.unwrap();
    sleep(HOUR).await;
    let [original, correction] = &scene.mails()[..] else { panic!("{retried:?}") };
    assert_eq!([original.names(), correction.names()], [["Faktura_A.pdf"], ["Faktura_korygujaca_KA.pdf"]]);
    assert!(
        correction.text.contains("Dotyczy faktury: A\n") && correction.text.contains("-238,96 PLN"),
        "{}",
        correction.text
    );
}

#[tokio::test(start_paused = true)]
async fn an_address_that_comes_late_gets_one_mail_and_the_correction_is_not_forgotten() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    let id = scene.sell(Consumer, "A", json!({"copy_to_email": "buyer"})).await;
    let correction = scene.cancel("A", "KA").await;
    let (copies, stuck) = (scene.world.engine.copies(ALL), scene.copy_after(HOUR, id).await);
    let new = NewCopy { email: BUYER.parse().unwrap(), lang: None, again: false };
    let asked = copies.request(id, new, decision()).await.unwrap().item;

    let refusal = copies.retry((stuck.id, None), BUYER.parse().ok(), decision()).await.unwrap_err();
    assert_eq!((asked.state, refusal.slug()), (CopyState::Queued, "not-retryable"));
    assert_eq!(standing(&scene.copy_after(HOUR, correction).await), SENT);
    assert_eq!((scene.mails().len(), scene.care().await.len()), (2, 0));
}

#[tokio::test(start_paused = true)]
async fn a_mended_address_is_mended_for_the_corrections_too() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    scene.script(refusal(SmtpRecipient, 550).once());
    let id = scene.sell(Consumer, "A", json!({"copy_to_email": "typo@buyer.example"})).await;
    scene.cancel("A", "KA").await;
    let stuck = scene.copy_after(HOUR, id).await;
    scene.world.engine.copies(ALL).retry((stuck.id, None), BUYER.parse().ok(), decision()).await.unwrap();
    sleep(HOUR).await;

    assert_eq!(
        scene.mailed_files(),
        [format!("{BUYER} Faktura_A.pdf"), format!("{BUYER} Faktura_korygujaca_KA.pdf")]
    );
    assert!(scene.care().await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn the_mended_form_of_a_rejected_invoice_loses_no_copy_in_silence() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    scene.script(Fault::new(KsefEffect::InvoiceStatus { code: 450 }).once());
    scene.sell(Belgian, "A", json!({"copy_to_email": BUYER})).await;
    sleep(HOUR).await;
    let mended = with(sale(Belgian, "A", scene.world.today()), json!({"notes": ["Mended"]}));

    assert_eq!(
        rules(scene.hand_in(with(mended.clone(), json!({"copy_to_channel": null}))).await),
        ["error copy-left-out"]
    );
    let copies = scene.after(HOUR, scene.hand_in(mended).await.unwrap().id).await.copies;
    assert_eq!((Vec::from_iter(copies.iter().map(standing)), scene.mails().len()), (vec![SENT; 2], 1));
}

#[tokio::test(start_paused = true)]
async fn a_correction_for_another_consumer_does_not_go_to_the_first() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    scene.mailed("A").await;
    let changes = json!({"type": "correction", "corrects": [{"number": "A"}], "correction": {"reason": "Rabat"}, "allow": ["correction-buyer"]});
    let mut other = with(sale(Consumer, "KA", scene.world.today()), changes);
    other["buyer"]["name"] = json!("Inny Klient");
    let other = scene.hand_in(other).await.unwrap().id;

    assert_eq!(standing(&scene.copy_after(HOUR, other).await), (CopyState::Blocked, "no-address"));
    assert_eq!(scene.mails().len(), 1);
}

#[tokio::test(start_paused = true)]
async fn an_address_that_is_given_for_a_correction_brings_the_original_first() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    scene.sell(Consumer, "A", json!({"copy_to_email": "buyer"})).await;
    let stuck = scene.copy_after(HOUR, scene.cancel("A", "KA").await).await;
    scene.world.engine.copies(ALL).retry((stuck.id, None), BUYER.parse().ok(), decision()).await.unwrap();
    sleep(HOUR).await;

    assert_eq!(
        scene.mailed_files(),
        [format!("{BUYER} Faktura_A.pdf"), format!("{BUYER} Faktura_korygujaca_KA.pdf")]
    );
    assert!(scene.care().await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_correction_waits_for_the_copy_of_the_one_before_it() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    scene.after(HOUR, scene.mailed("A").await).await;
    scene.script(refusal(SmtpRecipient, 550).once());
    let first =
        scene.copy_after(HOUR, scene.hand_in(rebate(&scene, "K1", json!({}))).await.unwrap().id).await;
    let second = scene.hand_in(rebate(&scene, "K2", json!({}))).await.unwrap().id;
    assert_eq!(standing(&scene.copy_after(HOUR, second).await), (CopyState::Waiting, "awaits-original"));

    scene.world.engine.copies(ALL).retry((first.id, None), None, decision()).await.unwrap();
    sleep(HOUR).await;
    assert_eq!(
        scene.mailed_files()[1..],
        ["K1", "K2"].map(|it| format!("{BUYER} Faktura_korygujaca_{it}.pdf"))
    );
}

#[tokio::test(start_paused = true)]
async fn asking_for_the_original_again_does_not_undo_a_decision_about_its_correction() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    let id = scene.after(HOUR, scene.mailed("A").await).await.id;
    scene.script(refusal(SmtpRecipient, 550).once());
    let stuck = scene.copy_after(HOUR, scene.cancel("A", "KA").await).await;
    let copies = scene.world.engine.copies(ALL);
    copies.resolve((stuck.id, None), CopyOutcome::Elsewhere, decision()).await.unwrap();
    for again in [false, true] {
        copies
            .request(id, NewCopy { email: BUYER.parse().unwrap(), lang: None, again }, decision())
            .await
            .unwrap();
    }
    sleep(HOUR).await;

    assert_eq!(scene.mailed_files(), vec![format!("{BUYER} Faktura_A.pdf"); 2]);
}

#[tokio::test(start_paused = true)]
async fn a_correction_with_its_own_address_keeps_it_however_often_it_is_mended() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    scene.after(HOUR, scene.mailed("A").await).await;
    scene.script(Fault::new(KsefEffect::InvoiceStatus { code: 450 }).times(2));
    for more in
        [json!({"copy_to_email": "other@buyer.example"}), json!({"notes": ["1"]}), json!({"notes": ["2"]})]
    {
        scene.after(HOUR, scene.hand_in(rebate(&scene, "K1", more)).await.unwrap().id).await;
    }

    assert_eq!(scene.mailed_files()[1..], ["other@buyer.example Faktura_korygujaca_K1.pdf"]);
}

#[tokio::test(start_paused = true)]
async fn a_technical_correction_under_a_new_number_takes_over_the_copies() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    scene.script(Fault::new(Effect::AlreadyFiled { same_bytes: false }).for_invoice("A").once());
    let clashed = scene.sell(Belgian, "A", json!({"issued_offline": true, "copy_to_email": BUYER})).await;
    assert!(scene.after(HOUR, clashed).await.has_number_clash());
    let before = scene.mails().len();
    let mended = with(sale(Belgian, "B", scene.world.today()), json!({"technical_correction_of": clashed}));

    assert_eq!(
        rules(scene.hand_in(with(mended.clone(), json!({"copy_to_channel": null}))).await),
        ["error copy-left-out"]
    );
    let copies = scene.after(HOUR, scene.hand_in(mended).await.unwrap().id).await.copies;
    assert_eq!(Vec::from_iter(copies.iter().map(standing)), [SENT; 2]);
    let [mail] = &scene.mails()[before..] else { panic!("{copies:?}") };
    assert!(mail.text.contains("may have had another number"), "{}", mail.text);
}

#[tokio::test(start_paused = true)]
async fn a_stranger_who_was_mailed_by_mistake_gets_no_later_correction() {
    let scene = Scene::new().await;
    let (_node, copies) = (scene.world.start(), scene.world.engine.copies(ALL));
    let id = scene.sell(Consumer, "A", json!({"copy_to_email": "stranger@buyer.example"})).await;
    let sent = scene.copy_after(HOUR, scene.hand_in(rebate(&scene, "K1", json!({}))).await.unwrap().id).await;
    assert_eq!(copies.retry((sent.id, None), None, decision()).await.unwrap_err().slug(), "not-retryable");
    copies.retry((sent.id, None), BUYER.parse().ok(), decision()).await.unwrap();
    scene.after(HOUR, scene.hand_in(rebate(&scene, "K2", json!({}))).await.unwrap().id).await;

    let files = ["Faktura_A", "Faktura_korygujaca_K1", "Faktura_korygujaca_K2"];
    assert_eq!(scene.mailed_files()[2..], files.map(|it| format!("{BUYER} {it}.pdf")));
    let of_original = scene.after(MINUTE, id).await.copies;
    assert_eq!(Vec::from_iter(of_original.iter().map(standing)), [(CopyState::Sent, "wrong-address"), SENT]);
    assert!(scene.care().await.is_empty());
}
