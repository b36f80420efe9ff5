//! "It is filed": the number is checked, and the word can be taken back.

use kwit_core::{CopyState, FilingCheck, Proof, Sha256};
use kwit_engine::SeenInvoice;
use kwit_simulation::{
    Detour, invented_ksef_number, nip,
    sales::{Buyer, cancellation, sale},
};

use super::*;

/// From so many days after the scene's first.
fn invented(days: i64) -> String {
    invented_ksef_number(SELLER, jiff::civil::date(2027, 2, 2) + jiff::Span::new().days(days))
}

#[tokio::test(start_paused = true)]
async fn a_number_that_is_not_this_invoices_is_refused_and_changes_nothing() {
    let scene = Scene::stopped().await;
    let id = scene.submit("FV/1").await;
    let of_other_invoice = scene.filed_by_hand(scene.xml("FV/2")).await;
    let other_buyer =
        String::from_utf8(scene.xml("FV/1")).unwrap().replace("<NIP>1111111111", "<NIP>5265877635");
    let of_namesake = scene.filed_by_hand(other_buyer.into()).await;
    let of_other_seller = scene.filed_by_hand(fa3(&nip(0), "FV/1", scene.world.today())).await;
    let mistyped = invented(0).replace("0123", "0132");

    for (number, words) in [
        ("yes", "not a KSeF number"),
        ("FV/1", "not a KSeF number"),
        (&mistyped, "typing mistake"),
        (&of_other_seller, &nip(0)),
        (&invented(-1), "before this invoice was issued"),
        (&invented(1), "in the future"),
        (&invented(0), "has no invoice under that number"),
        (&of_other_invoice, "its number is FV/2"),
        (&of_namesake, "its buyer is 5265877635"),
    ] {
        let message = refusal(scene.resolve_filed(id, number).await, "wrong-network-id");
        assert!(message.contains(words), "{number}: {message}");
    }
    let invoice = scene.world.invoice(id).await.invoice;
    assert_eq!((invoice.state, invoice.version), (State::Queued, 1));
}

#[tokio::test(start_paused = true)]
async fn the_right_number_is_confirmed_however_it_is_pasted_and_then_stands() {
    let scene = Scene::stopped().await;
    let (id, other) = (scene.submit("FV/1").await, scene.submit("FV/2").await);
    let number = scene.filed_by_hand(scene.xml("FV/1")).await;
    sleep(HOUR * 24 * 7).await;

    let filed = scene.resolve_filed(id, &format!(" {}\n", number.to_lowercase())).await.unwrap();
    assert_eq!(
        (filed.network_id.as_ref(), filed.proof, filed.filing_check),
        (Some(&number), Some(Proof::Operator), Some(FilingCheck::Confirmed))
    );
    assert!(!filed.late, "it was filed on its issue day");
    assert!(filed.codes_lead_somewhere());
    refusal(scene.invoices().reopen(id, decision()).await, "not-reopenable");
    refusal(scene.invoices().resolve(id, Resolution::NotFiled, decision()).await, "not-resolvable");
    assert!(refusal(scene.resolve_filed(other, &number).await, "wrong-network-id").contains("FV/1"));
}

#[tokio::test(start_paused = true)]
async fn the_same_invoice_as_another_file_gets_that_files_code() {
    let scene = Scene::running().await;
    let number = scene.filed_by_hand(scene.other_file("FV/1")).await;
    let clashing = scene.after(MINUTE, scene.submit("FV/1").await).await;
    assert_eq!(code(&clashing), (State::Blocked, "number-clash"));

    let filed = scene.resolve_filed(clashing.id, &number).await.unwrap();
    assert_eq!(filed.filing_check, Some(FilingCheck::Equivalent));
    let linked = filed.qr.invoice.unwrap().parse();
    assert_eq!(linked, Ok(kwit_core::Replaced::File(Sha256::of(&scene.other_file("FV/1")))));

    let reopened = scene.invoices().reopen(clashing.id, decision()).await.unwrap();
    assert_eq!((code(&reopened), &reopened.qr), (code(&clashing), &clashing.qr));
    assert_eq!((reopened.network_id, reopened.proof, reopened.accepted_at), (None, None, None));
}

#[tokio::test(start_paused = true)]
async fn a_wrong_number_given_in_an_outage_is_taken_back_before_a_correction_names_it() {
    let mut scene = Scene::stopped().await;
    let (id, wrong) = (scene.submit("FV/1").await, scene.filed_by_hand(scene.xml("FV/2")).await);
    scene.script(Fault::new(Effect::Refuse));
    let filed = scene.resolve_filed(id, &wrong).await.unwrap();
    assert_eq!((filed.state, filed.filing_check), (State::Accepted, Some(FilingCheck::Pending)));
    assert!(!filed.codes_lead_somewhere());
    let correction = scene.cancellation("FV/1", IntakeOptions::default()).await;
    assert_eq!((&correction.corrects[0].network_id, correction.sha256), (&None, None));
    scene.start();
    sleep(HOUR * 3).await;
    scene.mend();

    let original = scene.after(HOUR * 2, id).await;
    assert_eq!((code(&original), &original.network_id), ((State::Blocked, "reopened"), &None));
    assert!(original.problem.unwrap().message.contains("its number is FV/2"));
    assert_eq!(scene.copies().len(), 1, "only the one that was filed by hand");

    scene.invoices().retry(id, decision()).await.unwrap();
    let correction = scene.after(MINUTE, correction.id).await;
    let original = scene.world.invoice(id).await.invoice;
    assert_eq!(
        (correction.state, &correction.corrects[0].network_id),
        (State::Accepted, &original.network_id)
    );
}

#[tokio::test(start_paused = true)]
async fn a_right_number_given_in_an_outage_is_confirmed_afterwards() {
    let mut scene = Scene::stopped().await;
    let (id, number) = (scene.submit("FV/1").await, scene.filed_by_hand(scene.xml("FV/1")).await);
    scene.script(Fault::new(Effect::Refuse).lasting(SignedDuration::from_mins(30)));
    assert_eq!(scene.resolve_filed(id, &number).await.unwrap().filing_check, Some(FilingCheck::Pending));
    let correction = scene.cancellation("FV/1", IntakeOptions::default()).await;
    scene.start();
    assert_eq!(scene.after(HOUR * 2, id).await.filing_check, Some(FilingCheck::Confirmed));
    let correction = scene.world.invoice(correction.id).await.invoice;
    assert_eq!((correction.state, &correction.corrects[0].network_id), (State::Accepted, &Some(number)));
}

/// A stopped node, and a KSeF that takes invoices but will not show them.
async fn with_no_right_to_read() -> Scene {
    let detour = Detour::new(|request| {
        let refusal =
            http::Response::builder().status(403).body(r#"{"reasonCode":"missing-permissions"}"#.into());
        request.uri().path().starts_with("/v2/invoices/ksef/").then(|| refusal.unwrap())
    });
    Scene { world: World::new(Setup { detour: Some(detour), ..Setup::default() }).await, node: None }
}

#[tokio::test(start_paused = true)]
async fn an_unsent_correction_is_stopped_when_the_number_that_it_quotes_is_taken_back() {
    let mut scene = with_no_right_to_read().await;
    let (id, wrong) = (scene.submit("FV/1").await, invented(0));
    scene.resolve_filed(id, &wrong).await.unwrap();
    let correction = scene.cancellation("FV/1", IntakeOptions::default()).await;
    assert_eq!(correction.corrects[0].network_id, Some(wrong));
    scene.invoices().reopen(id, decision()).await.unwrap();
    scene.start();
    assert_eq!(code(&scene.after(HOUR, correction.id).await), (State::Blocked, "original-renumbered"));
    refusal(scene.invoices().retry(correction.id, decision()).await, "not-retryable");

    scene.invoices().retry(id, decision()).await.unwrap();
    scene.invoices().cancel(correction.id, decision()).await.unwrap();
    let again = scene.cancellation("FV/1", IntakeOptions::default()).await;
    let (again, original) = (scene.after(MINUTE, again.id).await, scene.world.invoice(id).await.invoice);
    assert_eq!((again.state, &again.corrects[0].network_id), (State::Accepted, &original.network_id));
}

#[tokio::test(start_paused = true)]
async fn a_word_that_cannot_be_checked_can_be_changed_and_its_filed_correction_is_reported() {
    let mut scene = with_no_right_to_read().await;
    let (id, wrong) = (scene.submit("FV/1").await, invented(0));
    assert_eq!(scene.resolve_filed(id, &wrong).await.unwrap().filing_check, Some(FilingCheck::Impossible));
    scene.start();
    let correction = scene.cancellation("FV/1", IntakeOptions::default()).await;
    assert_eq!(code(&scene.after(MINUTE, correction.id).await), (State::Accepted, ""));

    scene.invoices().resolve(id, Resolution::NotFiled, decision()).await.unwrap();
    let original = scene.after(MINUTE, id).await;
    assert_eq!(
        (original.state, original.proof, original.filing_check),
        (State::Accepted, Some(Proof::Clearance), None)
    );
    assert_eq!(scene.care_codes().await, ["original-renumbered"]);
    let told: Vec<_> = scene.events().await.into_iter().filter(|(_, it)| it["number"] == "FV/1").collect();
    let told: Vec<_> = told.iter().map(|(kind, it)| (*kind, it["network_id"].as_str())).take(3).collect();
    assert_eq!(
        told,
        [
            ("invoice.accepted", Some(&*wrong)),
            ("invoice.reopened", None),
            ("invoice.accepted", original.network_id.as_deref())
        ]
    );

    assert_eq!(code(&scene.resolve_elsewhere(correction.id).await), (State::Accepted, ""));
    assert_eq!(scene.care_codes().await, [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn filing_a_rejected_original_by_hand_frees_its_correction() {
    let scene = Scene::running().await;
    let original = scene.rejected("FV/1", IntakeOptions::default()).await;
    let correction = scene.cancellation("FV/1", IntakeOptions::default()).await;
    assert_eq!(code(&scene.after(MINUTE, correction.id).await), (State::Blocked, "original-not-accepted"));
    let number = scene.filed_by_hand(scene.other_file("FV/1")).await;
    scene.resolve_filed(original.id, &number).await.unwrap();
    let correction = scene.after(MINUTE, correction.id).await;
    assert_eq!(
        (correction.state, correction.corrects[0].network_id.as_ref()),
        (State::Accepted, Some(&number))
    );
}

#[tokio::test(start_paused = true)]
async fn every_decision_applies_only_to_the_version_that_was_seen() {
    let scene = Scene::stopped().await;
    let id = scene.submit("FV/1").await;
    let version = scene.invoices().issue_offline(id, decision()).await.unwrap().version;
    let (stale, invoices) = (SeenInvoice { id, version: Some(version - 1) }, scene.invoices());
    let filed = Resolution::Filed { network_id: invented(0) };
    for result in [
        invoices.cancel(stale, decision()).await,
        invoices.retry(stale, decision()).await,
        invoices.reopen(stale, decision()).await,
        invoices.issue_offline(stale, decision()).await,
        invoices.resolve(stale, filed, decision()).await,
        invoices.resolve(stale, Resolution::NotFiled, decision()).await,
        invoices.resolve(stale, Resolution::Elsewhere, decision()).await,
    ] {
        refusal(result, "changed-meanwhile");
    }
    let current = SeenInvoice { id, version: Some(version) };
    assert_eq!(invoices.cancel(current, decision()).await.unwrap().state, State::Cancelled);
}

#[tokio::test(start_paused = true)]
async fn a_copy_does_not_go_with_a_number_that_was_taken_back_or_with_no_document() {
    let mut scene = with_no_right_to_read().await;
    let day = scene.world.today().yesterday().unwrap();
    let hand_in = async |scene: &Scene, invoice: serde_json::Value| {
        let options =
            IntakeOptions { copy_to_email: "buyer@buyer.example".parse().ok(), ..IntakeOptions::default() };
        scene.world.hand_in(invoice.to_string().into(), options).await.unwrap().invoice.id
    };
    let belgian = hand_in(&scene, sale(Buyer::Belgian, "BE/1", day)).await;
    let original = hand_in(&scene, sale(Buyer::Consumer, "FV/1", day)).await;
    let unwritten = hand_in(&scene, cancellation("FV/1", "K/1", day)).await;
    scene.resolve_filed(belgian, &invented(0)).await.unwrap();
    scene.resolve_filed(unwritten, &invented(-1)).await.unwrap();
    let outage = Fault::new(kwit_sandbox::Effect::Refuse).at(kwit_sandbox::Network::PEPPOL);
    scene.script(outage.lasting(SignedDuration::from_mins(10)));
    scene.start();

    assert!(scene.after(MINUTE, belgian).await.copies[1].delivery.is_some());
    scene.invoices().resolve(belgian, Resolution::NotFiled, decision()).await.unwrap();
    for (id, expected) in [
        (belgian, (CopyState::Blocked, "invoice-not-filed")),
        (unwritten, (CopyState::Blocked, "document-pending")),
        (original, (CopyState::Sent, "")),
    ] {
        let copy = scene.after(60 * MINUTE, id).await.copies.pop().unwrap();
        assert_eq!((copy.state, copy.problem.as_ref().map_or("", |it| &it.code)), expected);
    }
    assert!(scene.world.sandbox.ledger().unwrap().peppol.is_empty());
}
