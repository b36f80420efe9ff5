//! "Dealt with elsewhere" hides nothing that the network does afterwards.

use kwit_core::Proof;
use kwit_engine::{AlertFilter, AttemptOutcome};
use tokio_util::sync::CancellationToken;

use super::*;

#[tokio::test(start_paused = true)]
async fn a_later_acceptance_is_recorded_and_told() {
    for mode in [Mode::Online, Mode::Batch] {
        let scene = Scene::running().await;
        let engine = scene.world.engine.clone();
        let alerting =
            tokio::spawn(async move { engine.run_background_jobs(&CancellationToken::new()).await });
        let id = scene.pending("FV/1", mode).await;
        let resolved = scene.resolve_elsewhere(id).await;
        assert_eq!((code(&resolved), warnings(&resolved)), ((State::Resolved, ""), vec!["may-be-filed"]));

        let accepted = scene.after(HOUR * 24 * 5, id).await;
        assert_eq!(
            (code(&accepted), warnings(&accepted)),
            ((State::Accepted, "accepted-after-decision"), vec![])
        );
        assert_eq!((&accepted.network_id, accepted.receipt_ready), (&scene.copies()[0].ksef_number, true));
        assert_eq!(scene.care_codes().await, ["accepted-after-decision"]);
        let alerts =
            scene.world.engine.monitoring(ALL).alerts(AlertFilter::default(), Paging::default()).await;
        let alerts: Vec<_> =
            alerts.unwrap().items.into_iter().map(|it| (it.kind.as_str(), it.about.code)).collect();
        assert_eq!(alerts, [("care_needed", Some("accepted-after-decision".to_owned()))]);
        assert!(scene.events().await.iter().any(|(kind, _)| *kind == "invoice.accepted"));

        let seen_to = scene.resolve_elsewhere(id).await;
        assert_eq!((code(&seen_to), seen_to.proof), ((State::Accepted, ""), Some(Proof::Clearance)));
        assert_eq!((scene.care_codes().await.len(), scene.copies().len()), (0, 1));
        alerting.abort();
    }
}

#[tokio::test(start_paused = true)]
async fn a_later_failure_sends_nothing_and_ends_the_warning() {
    for (status, outcome, reopens_as) in
        [(450, AttemptOutcome::Rejected, State::Rejected), (550, AttemptOutcome::Failed, State::Blocked)]
    {
        let scene = Scene::running().await;
        scene.script(Fault::new(KsefEffect::InvoiceStatus { code: status }).once());
        let id = scene.pending("FV/1", Mode::Online).await;
        scene.resolve_elsewhere(id).await;
        let ended = scene.after(HOUR * 6, id).await;
        assert_eq!((code(&ended), warnings(&ended)), ((State::Resolved, ""), vec![]));
        assert_eq!(scene.world.invoice(id).await.attempts[0].outcome, outcome);

        scene.invoices().reopen(id, decision()).await.unwrap();
        assert_eq!((scene.after(HOUR, id).await.state, scene.copies().len()), (reopens_as, 1));
        assert_eq!(scene.care_codes().await.len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_batch_whose_close_was_lost_is_not_closed_for_it() {
    let scene = Scene::running().await;
    scene.script(Fault::new(Effect::LoseRequest).on(Route::CloseBatch));
    let id = scene.world.submit("FV/1", Mode::Batch).await;
    assert_eq!(scene.after(MINUTE, id).await.state, State::Reconciling);
    scene.resolve_elsewhere(id).await;
    sleep(MINUTE).await;
    scene.mend();
    let ended = scene.after(HOUR * 24, id).await;
    assert_eq!((ended.state, warnings(&ended), scene.copies().len()), (State::Resolved, vec![], 0));
}

#[tokio::test(start_paused = true)]
async fn taking_it_back_resumes_asking_and_never_sends() {
    let scene = Scene::running().await;
    let id = scene.pending("FV/1", Mode::Online).await;
    scene.resolve_elsewhere(id).await;
    let reopened = scene.invoices().reopen(id, decision()).await.unwrap();
    assert_eq!((reopened.state, warnings(&reopened)), (State::Reconciling, vec![]));
    assert_eq!((code(&scene.after(HOUR * 3, id).await), scene.copies().len()), ((State::Accepted, ""), 1));
    refusal(scene.invoices().reopen(id, decision()).await, "not-reopenable");
}

#[tokio::test(start_paused = true)]
async fn a_rejected_invoice_is_never_sent_again_by_way_of_another_decision() {
    let scene = Scene::running().await;
    let id = scene.rejected("FV/1", IntakeOptions::default()).await.id;
    scene.resolve_elsewhere(id).await;
    refusal(scene.invoices().resolve(id, Resolution::NotFiled, decision()).await, "not-resolvable");
    assert_eq!(
        code(&scene.invoices().reopen(id, decision()).await.unwrap()),
        (State::Rejected, "invoice-rejected")
    );
}

#[tokio::test(start_paused = true)]
async fn a_waiting_correction_that_is_taken_back_waits_again() {
    let scene = Scene::running().await;
    scene.pending("FV/1", Mode::Online).await;
    let id = scene.cancellation("FV/1", IntakeOptions::default()).await.id;
    scene.resolve_elsewhere(id).await;
    scene.invoices().reopen(id, decision()).await.unwrap();
    assert_eq!(scene.invoices().retry(id, decision()).await.unwrap().state, State::Queued);
    assert_eq!(scene.after(MINUTE, scene.submit("FV/2").await).await.state, State::Accepted);
    let correction = scene.after(HOUR * 3, id).await;
    assert_eq!(
        (correction.state, &correction.corrects[0].network_id),
        (State::Accepted, &scene.copies()[0].ksef_number)
    );
}

#[tokio::test(start_paused = true)]
async fn a_reopened_invoice_whose_attempt_fails_waits_for_the_next_decision() {
    let scene = Scene::running().await;
    scene.script(Fault::new(Effect::LoseRequest).on(Route::SendInvoice).once());
    scene.script(Fault::new(Effect::Refuse).on(Route::SessionInvoices));
    let id = scene.submit("FV/1").await;
    assert_eq!(scene.after(MINUTE, id).await.state, State::Reconciling);
    scene.resolve_elsewhere(id).await;
    scene.invoices().reopen(id, decision()).await.unwrap();
    scene.mend();
    assert_eq!((code(&scene.after(HOUR, id).await), scene.copies().len()), ((State::Blocked, "reopened"), 0));
    scene.invoices().retry(id, decision()).await.unwrap();
    assert_eq!(scene.after(MINUTE, id).await.state, State::Accepted);
}

#[tokio::test(start_paused = true)]
async fn the_correction_of_a_resolved_original_has_a_next_step_that_works() {
    let mut scene = Scene::stopped().await;
    let id = scene.submit("FV/1").await;
    let correction = scene.cancellation("FV/1", IntakeOptions::default()).await.id;
    scene.resolve_elsewhere(id).await;
    scene.start();
    assert!(scene.after(MINUTE, correction).await.problem.unwrap().next_step.contains("or reopen it"));
    scene.invoices().reopen(id, decision()).await.unwrap();
    scene.invoices().retry(id, decision()).await.unwrap();
    assert_eq!(scene.after(MINUTE, correction).await.state, State::Accepted);
}
