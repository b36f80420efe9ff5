//! A retry sends nothing in vain, and claims nothing that it has not done.

use jiff::ToSpan;
use kwit_engine::CareRetried;

use super::*;

impl Scene {
    async fn retry_all(&self) -> CareRetried {
        self.world.engine.care(ALL).retry(CareFilter::default(), decision()).await.unwrap()
    }
}

#[tokio::test(start_paused = true)]
async fn a_number_clash_is_not_sent_again() {
    let scene = Scene::running().await;
    let id = scene.clashing("FV/1", IntakeOptions::default()).await.id;
    assert_eq!(scene.retry_all().await, CareRetried { retried: 0, skipped: 1 });
    assert!(refusal(scene.invoices().retry(id, decision()).await, "not-retryable").contains("new number"));
    assert_eq!(
        (code(&scene.after(HOUR, id).await), scene.copies().len()),
        ((State::Blocked, "number-clash"), 1)
    );
}

#[tokio::test(start_paused = true)]
async fn a_late_invoice_that_waits_out_an_outage_is_not_counted() {
    let scene = Scene::running().await;
    scene.script(Fault::new(Effect::Refuse));
    let old = fa3(SELLER, "FV/1", scene.world.today() - 14.days());
    let id = scene.world.hand_in(old, IntakeOptions::default()).await.unwrap().invoice.id;
    let before = scene.after(MINUTE * 10, id).await;
    assert_eq!(scene.retry_all().await, CareRetried { retried: 0, skipped: 1 });
    assert_eq!(scene.invoices().retry(id, decision()).await.unwrap(), before);
}

#[tokio::test(start_paused = true)]
async fn a_correction_says_which_invoice_it_waits_for() {
    let scene = Scene::running().await;
    scene.pending("FV/1", Mode::Online).await;
    let waiting = scene.cancellation("FV/1", IntakeOptions::default()).await.id;
    assert!(refusal(scene.invoices().retry(waiting, decision()).await, "not-retryable").contains("FV/1"));

    scene.rejected("FV/2", IntakeOptions::default()).await;
    let orphan = scene.cancellation("FV/2", IntakeOptions::default()).await.id;
    let blocked = scene.after(MINUTE, orphan).await;
    assert_eq!(scene.retry_all().await, CareRetried { retried: 0, skipped: 2 });
    assert_eq!(scene.after(MINUTE, orphan).await, blocked);
}

#[tokio::test(start_paused = true)]
async fn another_clients_attempt_holds_a_number_only_for_a_while() {
    let scene = Scene::running().await;
    let client: kwit_core::ClientId = "second".parse().unwrap();
    scene.world.engine.clients(ALL).create(client.clone(), Default::default()).await.unwrap();
    scene.pending("FV/1", Mode::Online).await;
    let options = IntakeOptions { client: Some(client), ..IntakeOptions::default() };
    let id = scene.world.hand_in(scene.other_file("FV/1"), options).await.unwrap().invoice.id;
    assert_eq!(code(&scene.after(MINUTE / 6, id).await), (State::Queued, "number-in-use"));
    refusal(scene.invoices().retry(id, decision()).await, "not-retryable");
    sleep(MINUTE * 2).await;
    assert_eq!(scene.copies().len(), 2);
}

#[tokio::test(start_paused = true)]
async fn not_filed_does_not_send_a_clash_again_either() {
    let scene = Scene::running().await;
    let id = scene.clashing("FV/1", IntakeOptions::default()).await.id;
    refusal(scene.invoices().resolve(id, Resolution::NotFiled, decision()).await, "not-resolvable");
}
