use kwit_core::Proof;
use kwit_engine::{AttemptReason, Resolution};
use kwit_sandbox::{Effect::*, FrPaEffect::*, ThrottleCause};

use super::*;

#[tokio::test(start_paused = true)]
async fn an_invoice_is_acknowledged_within_a_second() {
    let scene = Scene::new([]).await;
    let detail = scene.after(Duration::from_secs(1), scene.submit("FA-1").await).await;
    scene.assert_filed_as(&detail, 0, 1).await;
    assert_eq!((detail.invoice.proof, detail.invoice.deadline_at), (Some(Proof::Platform), None));
    assert_eq!(scene.copies()[0].tracking_id, Some(detail.invoice.id.to_string()));
}

#[tokio::test(start_paused = true)]
async fn a_flow_that_was_stored_and_then_dropped_is_found_and_not_sent_again() {
    for effect in [
        LoseReply,
        TruncateReply,
        Hang { duration: minutes(2), after_effect: true },
        LateRequest { by: minutes(10) },
        HttpError { status: 502, html: true, after_effect: true },
        Exception { code: 500, after_effect: true },
        FirewallPage { after_effect: true },
    ] {
        let scene = Scene::new([on_upload(effect)]).await;
        let detail = scene.outcome().await;
        scene.assert_filed_as(&detail, 0, 1).await;
        assert!(detail.history.iter().any(|step| step.state == State::Reconciling));
    }
}

#[tokio::test(start_paused = true)]
async fn a_search_that_lags_is_outwaited() {
    let scene = Scene::new([on_upload(LoseReply), Fault::new(ListLags { by: minutes(20) })]).await;
    scene.assert_filed_as(&scene.outcome().await, 0, 1).await;
}

#[tokio::test(start_paused = true)]
async fn a_search_that_ignores_the_tracking_id_lends_no_other_flow() {
    let lost = [on_upload(LoseRequest).for_invoice("lost"), on_upload(LoseReply).for_invoice("stored")];
    let scene = Scene::new(lost.into_iter().chain([Fault::new(IgnoreTrackingId)])).await;
    for number in 0..105 {
        scene.submit(&format!("FA-{number}")).await;
    }
    let (lost, stored) = (scene.submit("lost").await, scene.submit("stored").await);
    scene.assert_filed_as(&scene.after(HOUR, stored).await, 105, 106).await;
    assert_eq!(state_and_code(&scene.world.invoice(lost).await), (State::Blocked, "absence-unproven"));
}

#[tokio::test(start_paused = true)]
async fn what_cannot_be_found_waits_for_a_person() {
    let scene = Scene::new([on_upload(LoseRequest)]).await;
    let (engine, detail) = (&scene.world.engine, scene.outcome().await);
    let id = detail.invoice.id;
    assert_eq!(state_and_code(&detail), (State::Blocked, "absence-unproven"));
    assert_eq!(scene.care_codes().await, ["absence-unproven"]);
    assert!(engine.invoices(ALL).cancel(id, decision()).await.is_err());

    engine.invoices(ALL).retry(id, decision()).await.unwrap();
    assert_eq!(state_and_code(&scene.after(HOUR, id).await), (State::Blocked, "absence-unproven"));
    assert_eq!(scene.calls(Route::FlowUpload), 1);

    engine.invoices(ALL).resolve(id, Resolution::NotFiled, decision()).await.unwrap();
    scene.assert_filed_as(&scene.after(MINUTE, id).await, 0, 1).await;
}

#[tokio::test(start_paused = true)]
async fn the_setting_allows_one_resend_and_no_more() {
    let scene = Scene::resending([on_upload(LoseRequest)]).await;
    let detail = scene.outcome().await;
    scene.assert_filed_as(&detail, 0, 1).await;
    assert_eq!(detail.attempts[1].reason, AttemptReason::CopyDetectable);
    assert!(detail.attempts[1].started_at >= detail.attempts[0].started_at + 5 * MINUTE);

    let scene = Scene::resending([on_upload(LoseRequest).times(9)]).await;
    assert_eq!(state_and_code(&scene.outcome().await), (State::Blocked, "absence-unproven"));
    assert_eq!(scene.calls(Route::FlowUpload), 2);
}

#[tokio::test(start_paused = true)]
async fn a_search_that_fails_never_leads_to_a_resend() {
    let scene = Scene::resending([on_upload(LoseReply)]).await;
    scene.script(
        Fault::new(Exception { code: 503, after_effect: false })
            .on(Route::FlowSearch)
            .skip(1)
            .lasting(minutes(90)),
    );
    scene.assert_filed_as(&scene.outcome().await, 0, 1).await;
}

#[tokio::test(start_paused = true)]
async fn a_long_pending_stays_submitted() {
    let scene = Scene::new([on_upload(SlowProcessing { duration: minutes(30 * 60) })]).await;
    let id = scene.submit("FA-1").await;
    assert_eq!(state_and_code(&scene.after(29 * HOUR, id).await), (State::Submitted, ""));
    let detail = scene.after(3 * HOUR, id).await;
    scene.assert_filed_as(&detail, 0, 1).await;
    assert_eq!(statuses(&detail), ["200"]);
    assert!(scene.calls(Route::FlowMetadata) < 160);
}

#[tokio::test(start_paused = true)]
async fn a_refusal_keeps_the_platforms_words() {
    for (effect, code) in [
        (FlowError { reason: "InvalidSchema".into() }.into(), "InvalidSchema"),
        (FlowError { reason: "NeverHeardOf".into() }.into(), "NeverHeardOf"),
        (Exception { code: 422, after_effect: false }, "UNPROCESSABLE_ENTITY"),
    ] {
        let detail = Scene::new([on_upload(effect)]).await.outcome().await;
        assert_eq!(state_and_code(&detail), (State::Rejected, "rejected-by-platform"));
        assert_eq!(
            (detail.attempts.len(), detail.invoice.problem.unwrap().network_code),
            (1, Some(code.into()))
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_technical_error_is_tried_again_and_is_no_verdict_on_the_next_attempt() {
    let error = || on_upload(FlowError { reason: "OtherTechnicalError".into() });
    let scene = Scene::new([error()]).await;
    scene.assert_filed_as(&scene.outcome().await, 1, 2).await;

    // For a while the search shows the first attempt's failed flow, and not the second's.
    let scene =
        Scene::new([error(), on_upload(LoseReply).skip(1), Fault::new(ListLags { by: minutes(10) })]).await;
    scene.assert_filed_as(&scene.outcome().await, 1, 2).await;
}

#[tokio::test(start_paused = true)]
async fn a_refused_copy_does_not_reject_an_attempt_that_may_have_arrived() {
    let refusal = on_upload(Exception { code: 422, after_effect: false });
    let scene =
        Scene::resending([on_upload(LoseReply), refusal, Fault::new(ListLags { by: minutes(20) })]).await;
    scene.assert_filed_as(&scene.outcome().await, 0, 1).await;
}

#[tokio::test(start_paused = true)]
async fn a_429_is_waited_out_and_so_is_an_outage() {
    let scene = Scene::new([on_upload(Throttle { retry_after: 600 })]).await;
    scene.assert_filed_as(&scene.outcome().await, 0, 1).await;
    let calls = scene.world.sandbox.ledger().unwrap().calls;
    let causes: Vec<_> = calls.iter().filter_map(|call| Some(call.throttle?.cause)).collect();
    assert_eq!(causes, [ThrottleCause::Scripted]);

    let scene = Scene::new([Fault::new(Refuse).on_writes().lasting(minutes(60))]).await;
    scene.assert_filed_as(&scene.outcome().await, 0, 1).await;
}

#[tokio::test(start_paused = true)]
async fn cii_and_a_factur_x_pdf_go_as_they_came() {
    const CII: &str = include_str!("../../../../documents/tests/it/en16931/samples/cii.xml");
    let head = b"%PDF-1.7\n1 0 obj\n<</Type/EmbeddedFile/Filter/FlateDecode>>\nstream\n".to_vec();
    let mut packer = flate2::write::ZlibEncoder::new(head, flate2::Compression::fast());
    std::io::Write::write_all(&mut packer, CII.as_bytes()).unwrap();
    let pdf = [&packer.finish().unwrap()[..], b"\nendstream\nendobj\n"].concat();

    for (file, syntax) in [(CII.as_bytes().to_vec(), "CII"), (pdf, "Factur-X")] {
        let scene = Scene::new([]).await;
        let options = IntakeOptions { channel: Some(kwit_core::Channel::FrPa), ..IntakeOptions::default() };
        let id = scene.world.hand_in(file.clone(), options).await.unwrap().invoice.id;
        let detail = scene.after(MINUTE, id).await;
        scene.assert_filed_as(&detail, 0, 1).await;
        assert_eq!((scene.copies()[0].syntax.as_str(), statuses(&detail)), (syntax, vec!["200"]));
        if syntax == "Factur-X" {
            assert_eq!(scene.world.engine.invoices(ALL).pdf(id, Default::default()).await.unwrap().1, file);
            let evidence = scene.world.engine.invoices(ALL).evidence(id).await.unwrap().bytes;
            assert!(
                ["document.pdf", "receipt.json"]
                    .iter()
                    .all(|it| String::from_utf8_lossy(&evidence).contains(it))
            );
        }
    }
}
