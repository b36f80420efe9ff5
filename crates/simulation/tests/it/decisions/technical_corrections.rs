//! A technical correction reaches the cases that it exists for.

use base64::{Engine, prelude::BASE64_STANDARD};
use kwit_core::{Replaced, Sha256};
use kwit_engine::Intake;

use super::*;

impl Scene {
    async fn correct(&self, document: Vec<u8>, replaced: Replaced) -> Intake {
        let options = IntakeOptions { technical_correction_of: Some(replaced), ..IntakeOptions::default() };
        self.world.hand_in(document, options).await
    }

    fn assert_filed_in_place_of(&self, hash: Sha256) {
        let copy = self.copies().pop().unwrap();
        assert_eq!(
            (copy.corrects, copy.offline, copy.shown_status),
            (Some(BASE64_STANDARD.encode(hash.0)), true, 200)
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_file_that_kwit_refused_is_replaced_by_its_hash_once() {
    let scene = Scene::running().await;
    let broken = String::from_utf8(scene.xml("FV/1")).unwrap().replace("<P_2>", "<Extra/><P_2>").into_bytes();
    let hash = Sha256::of(&broken);
    refusal(scene.world.hand_in(broken, offline()).await, "invalid-invoice");

    let mended = scene.correct(scene.xml("FV/1"), Replaced::File(hash)).await.unwrap().invoice;
    let mended = scene.after(MINUTE, mended.id).await;
    assert_eq!((mended.replaces_sha256, mended.technical_correction_of), (Some(hash), None));
    scene.assert_filed_in_place_of(hash);
    let message = refusal(scene.correct(scene.xml("FV/2"), Replaced::File(hash)).await, "not-correctable");
    assert!(message.contains("FV/1"), "{message}");
}

#[tokio::test(start_paused = true)]
async fn after_a_number_clash_it_goes_under_a_new_number() {
    for by_hash in [false, true] {
        let scene = Scene::running().await;
        let clashing = scene.clashing("FV/1", offline()).await;
        assert!(clashing.problem.as_ref().unwrap().next_step.contains("technical correction"));
        assert!(!clashing.codes_lead_somewhere());
        let hash = clashing.sha256.unwrap();
        let named = if by_hash { Replaced::File(hash) } else { Replaced::Invoice(clashing.id) };
        let message = refusal(scene.correct(scene.other_file("FV/1"), named).await, "not-correctable");
        assert!(message.contains("needs a new one"), "{message}");

        let mended = scene.correct(scene.xml("FV/1A"), named).await.unwrap().invoice;
        assert_eq!(scene.after(MINUTE, mended.id).await.technical_correction_of, Some(clashing.id));
        scene.assert_filed_in_place_of(hash);
        assert_eq!(scene.world.invoice(clashing.id).await.invoice.state, State::Rejected);
        assert_eq!(scene.care_codes().await, [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn it_replaces_no_file_that_may_still_be_filed() {
    let scene = Scene::running().await;
    scene.pending("FV/1", Mode::Online).await;
    let (pending, own) = (Sha256::of(&scene.xml("FV/1")), Sha256::of(&scene.xml("FV/2")));
    let online = scene.rejected("FV/3", IntakeOptions::default()).await.id;
    for (named, words) in [
        (Replaced::File(pending), "FV/1 is submitted"),
        (Replaced::File(own), "own hash"),
        (Replaced::Invoice(online), "not issued offline"),
    ] {
        let message = refusal(scene.correct(scene.xml("FV/2"), named).await, "not-correctable");
        assert!(message.contains(words), "{message}");
    }
}

#[tokio::test(start_paused = true)]
async fn cancelling_a_replacement_puts_the_rejected_invoice_back_on_the_care_list() {
    for is_technical in [false, true] {
        let mut scene = Scene::running().await;
        let rejected = scene.rejected("FV/1", offline()).await.id;
        scene.node.take().unwrap().stop().await;
        let replacement = match is_technical {
            true => scene.correct(scene.xml("FV/1A"), Replaced::Invoice(rejected)).await,
            false => scene.world.hand_in(scene.other_file("FV/1"), IntakeOptions::default()).await,
        };
        assert_eq!(scene.care_codes().await, [""; 0]);
        scene.invoices().cancel(replacement.unwrap().invoice.id, decision()).await.unwrap();
        assert_eq!(scene.care_codes().await, ["invoice-rejected"]);
    }
}

#[tokio::test(start_paused = true)]
async fn the_replaced_file_is_not_filed_when_its_folder_is_sent_again() {
    let scene = Scene::stopped().await;
    let json = include_str!("../../../../../examples/json/01-domestic.json");
    for (first, number) in [(scene.xml("FV/1"), "FV/1a"), (json.into(), "FV/2a")] {
        let cancelled = scene.world.hand_in(first.clone(), offline()).await.unwrap().invoice.id;
        scene.invoices().cancel(cancelled, decision()).await.unwrap();
        let mended = scene.correct(scene.xml(number), Replaced::Invoice(cancelled)).await.unwrap().invoice;
        sleep(MINUTE).await;
        assert!(
            refusal(scene.world.hand_in(first.clone(), offline()).await, "already-replaced").contains(number)
        );
        scene.invoices().cancel(mended.id, decision()).await.unwrap();
        scene.world.hand_in(first, offline()).await.unwrap();
    }
    scene.correct(scene.xml("FV/3a"), Replaced::File(Sha256::of(&scene.xml("FV/3")))).await.unwrap();
    refusal(scene.world.hand_in(scene.xml("FV/3"), IntakeOptions::default()).await, "already-replaced");
}

#[tokio::test(start_paused = true)]
async fn an_accepted_file_is_not_replaced_by_its_hash() {
    let scene = Scene::running().await;
    let accepted = scene.after(MINUTE, scene.submit("FV/1").await).await;
    let refused = scene.correct(scene.xml("FV/1a"), Replaced::File(accepted.sha256.unwrap())).await;
    assert!(refusal(refused, "not-correctable").contains("is accepted"));
}
