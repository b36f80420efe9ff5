use kwit_sandbox::{HandOffEffect::*, ThrottleCause};

use super::*;

const BOTH: [(&str, HandOffRoute); 2] =
    [("phoss", HandOffRoute::PhossSubmit), ("peppyrus", HandOffRoute::PeppyrusSend)];

impl Scene {
    /// It is accepted under the last of `copies` messages, with that message's receipt.
    async fn assert_handed_off(&self, detail: &InvoiceDetail, copies: usize) {
        assert_eq!((state_and_code(detail), self.copies()), (ACCEPTED, (copies, 0)), "{detail:#?}");
        let (invoice, last) = (&detail.invoice, self.ledger().hand_offs.pop().unwrap());
        assert_eq!((invoice.proof, invoice.network_id.as_ref()), (Some(Proof::AccessPoint), Some(&last.id)));
        assert_eq!(last.hash, invoice.sha256.unwrap().to_string());
        let receipt = self.world.engine.invoices(ALL).receipt(invoice.id).await.unwrap();
        assert!(String::from_utf8_lossy(&receipt.bytes).contains(&last.id));
    }
}

#[tokio::test(start_paused = true)]
async fn a_peppol_invoice_is_labelled_as_its_receiver_is_registered() {
    for (way, _) in BOTH {
        let scene = Scene::new(&["mail"], []).await;
        let credential = peppol::credential("PEPPOL", "BE0999999922", &[way]);
        scene.world.engine.credentials(ALL).put(None, credential).await.unwrap();
        let id = scene.hand_in(peppol::bis("BE0999999922", "1", scene.world.today())).await;
        scene.assert_handed_off(&scene.after(Duration::from_secs(2), id).await, 1).await;
        let message = &scene.ledger().hand_offs[0];
        assert_eq!((&*message.sender, &*message.receiver), ("0208:0999999922", "0208:0888888895"));
        assert_eq!(message.process, "urn:fdc:peppol.eu:2017:poacc:billing:01:1.0");
        assert_eq!(
            message.document_type,
            "urn:oasis:names:specification:ubl:schema:xsd:Invoice-2::Invoice##\
             urn:cen.eu:en16931:2017#compliant#urn:fdc:peppol.eu:2017:poacc:billing:3.0::2.1"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn a_message_whose_answer_was_lost_is_found_and_not_sent_again() {
    for (way, send) in BOTH {
        for effect in [
            LoseReply,
            TruncateReply,
            Hang { duration: minutes(6), after_effect: true },
            LateRequest { by: minutes(10) },
            HttpError { status: 502, html: true, after_effect: true },
            FirewallPage { after_effect: true },
        ] {
            let scene = Scene::new(&[way], [once(send, effect)]).await;
            let detail = scene.outcome(scene.to_peppol("RE-1").await).await;
            scene.assert_handed_off(&detail, 1).await;
            assert!(detail.history.iter().any(|step| step.state == State::Reconciling));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn what_cannot_be_found_waits_for_a_person() {
    for (way, send) in BOTH {
        let scene = Scene::new(&[way], [once(send, LoseRequest)]).await;
        let id = scene.to_peppol("RE-1").await;
        assert_eq!(state_and_code(&scene.outcome(id).await), (State::Blocked, "absence-unproven"));
        assert!(!scene.can_cancel(id).await);
        assert_eq!(state_and_code(&scene.retried(id).await), (State::Blocked, "absence-unproven"));
        scene.assert_handed_off(&scene.sent_again(id).await, 1).await;
    }
}

#[tokio::test(start_paused = true)]
async fn even_a_persons_resend_is_preceded_by_asking() {
    for (way, send) in BOTH {
        let scene = Scene::new(&[way], [once(send, LateRequest { by: minutes(100) })]).await;
        let id = scene.to_peppol("RE-1").await;
        assert_eq!(state_and_code(&scene.outcome(id).await), (State::Blocked, "absence-unproven"));
        scene.assert_handed_off(&scene.sent_again(id).await, 1).await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_access_point_that_is_still_trying_is_left_to_it() {
    for (way, _) in BOTH {
        let scene = Scene::new(&[way], [Fault::new(SlowProcessing { duration: minutes(90) })]).await;
        let id = scene.to_peppol("RE-1").await;
        let (cause, remark) =
            if way == "phoss" { ("access-point-retrying", Some("sent-twice")) } else { ("", None) };
        assert_eq!(state_and_code(&scene.after(HOUR, id).await), (State::Submitted, cause));
        let detail = scene.outcome(id).await;
        scene.assert_handed_off(&detail, 1).await;
        assert_eq!(detail.invoice.warnings.last().map(|it| &*it.rule), remark);
    }
}

#[tokio::test(start_paused = true)]
async fn phoss_may_have_delivered_despite_its_422_and_archived_it_since() {
    let scene = Scene::new(&["phoss"], [ReportingFails, Archived].map(Fault::new)).await;
    scene.assert_handed_off(&scene.outcome(scene.to_peppol("RE-1").await).await, 1).await;
    assert!(scene.ledger().calls.iter().any(|call| call.status == Some(422)));
}

#[tokio::test(start_paused = true)]
async fn giving_up_proves_nothing_and_a_resend_can_be_asked_for_in_its_turn() {
    for (way, send) in BOTH {
        let scene = Scene::new(&[way], [once(send, GiveUp { delivered: false })]).await;
        let id = scene.to_peppol("RE-1").await;
        assert_eq!(state_and_code(&scene.outcome(id).await), (State::Blocked, "delivery-unconfirmed"));
        assert!(!scene.can_cancel(id).await);
        scene.world.sandbox.script(once(send, LateRequest { by: minutes(2) })).unwrap();
        scene.assert_handed_off(&scene.sent_again(id).await, 2).await;
    }
}

#[tokio::test(start_paused = true)]
async fn an_unregistered_buyer_is_a_clear_block() {
    for (way, _) in BOTH {
        let scene = Scene::new(&[way], []).await;
        let document = peppol::xrechnung(SELLER, "RE-1", scene.world.today());
        let id = scene
            .hand_in(document.replace(r#""EM">rechnungen@einkauf.example"#, r#""0088">0000000000000"#))
            .await;
        assert_eq!(state_and_code(&scene.after(MINUTE, id).await), (State::Blocked, "buyer-not-registered"));
        assert_eq!(state_and_code(&scene.retried(id).await), (State::Blocked, "buyer-not-registered"));
        assert!(scene.can_cancel(id).await);
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_keeps_its_class() {
    let (blocked, rejected) =
        ((State::Blocked, "refused-by-access-point"), (State::Rejected, "rejected-by-access-point"));
    let (phoss, peppyrus) = (BOTH[0], BOTH[1]);
    for ((way, send), effects, expected) in [
        (phoss, vec![refusal(400)], blocked),
        (phoss, vec![refusal(404)], blocked),
        (phoss, vec![Invalid.into()], blocked),
        (phoss, vec![ReceiverRejects.into(), LoseReply], rejected),
        (
            phoss,
            vec![HttpError { status: 413, html: true, after_effect: false }],
            (State::Blocked, "too-large"),
        ),
        (peppyrus, vec![FirewallBlock], blocked),
        (peppyrus, vec![refusal(422)], blocked),
        (peppyrus, vec![Invalid.into()], rejected),
        (peppyrus, vec![Invalid.into(), LoseReply], rejected),
    ] {
        let scene = Scene::new(&[way], effects.iter().map(|it| once(send, it.clone()))).await;
        let detail = scene.outcome(scene.to_peppol("RE-1").await).await;
        assert_eq!((state_and_code(&detail), detail.attempts.len()), (expected, 1), "{way} {effects:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_pause_and_an_outage_cost_no_try() {
    for (way, send) in BOTH {
        let faults = [Fault::new(Refuse).lasting(minutes(360)), once(send, Throttle { retry_after: 900 })];
        let scene = Scene::new(&[way], faults).await;
        let detail = scene.after(8 * HOUR, scene.to_peppol("RE-1").await).await;
        scene.assert_handed_off(&detail, 1).await;
        let causes: Vec<_> = scene.ledger().calls.iter().filter_map(|it| Some(it.throttle?.cause)).collect();
        assert_eq!((causes, detail.attempts.len()), (vec![ThrottleCause::Scripted], 2));
    }
}

#[tokio::test(start_paused = true)]
async fn peppyrus_is_searched_by_bytes_among_a_buyers_other_invoices() {
    let faults = [("lost", LoseRequest), ("stored", LoseReply)];
    let faults = faults.map(|(number, effect)| once(HandOffRoute::PeppyrusSend, effect).for_invoice(number));
    let scene = Scene::new(&["peppyrus"], faults).await;
    for number in 0..22 {
        scene.to_peppol(&format!("RE-{number}")).await;
    }
    let (lost, stored) = (scene.to_peppol("lost").await, scene.to_peppol("stored").await);
    scene.assert_handed_off(&scene.after(HOUR, stored).await, 23).await;
    assert_eq!(state_and_code(&scene.world.invoice(lost).await), (State::Blocked, "absence-unproven"));
}

#[tokio::test(start_paused = true)]
async fn after_a_restore_peppyrus_is_asked_before_a_persons_resend() {
    let original = Scene::new(&["peppyrus"], []).await;
    let filed = original.after(MINUTE, original.to_peppol("RE-1").await).await;
    let world = original.world.with_another_store().await;
    drop(original);

    let document = peppol::xrechnung_by_peppol(SELLER, "RE-1", world.today());
    let id = world.hand_in(document.into(), IntakeOptions::default()).await.unwrap().invoice.id;
    world.engine.note_restore(None).await.unwrap();
    let restored = Scene { node: world.start(), world };
    restored.enrol(&["peppyrus"]).await;
    assert_eq!(state_and_code(&restored.after(MINUTE, id).await), (State::Blocked, "restored-backup"));
    let detail = restored.sent_again(id).await;
    restored.assert_handed_off(&detail, 1).await;
    assert_eq!(detail.invoice.network_id, filed.invoice.network_id);
}

#[tokio::test(start_paused = true)]
async fn a_list_that_cannot_be_read_holds_up_only_the_invoice_that_needs_it() {
    let broken = HttpError { status: 500, html: true, after_effect: false };
    let faults = [
        once(HandOffRoute::PeppyrusSend, Throttle { retry_after: 1 }),
        Fault::new(broken).on(HandOffRoute::PeppyrusList).lasting(minutes(60)),
    ];
    let scene = Scene::new(&["peppyrus"], faults).await;
    let held = scene.to_peppol("RE-1").await;
    assert_eq!(scene.after(MINUTE, held).await.invoice.state, State::Queued);
    assert_eq!(state_and_code(&scene.after(MINUTE, scene.to_peppol("RE-2").await).await), ACCEPTED);
    scene.assert_handed_off(&scene.outcome(held).await, 2).await;
}

#[tokio::test(start_paused = true)]
async fn phoss_may_take_minutes_to_answer() {
    let scene = Scene::new(&["phoss"], [once(BOTH[0].1, SlowReply { by: minutes(4) })]).await;
    let detail = scene.outcome(scene.to_peppol("RE-1").await).await;
    scene.assert_handed_off(&detail, 1).await;
    assert!(detail.history.iter().all(|step| step.state != State::Reconciling));
}

#[tokio::test(start_paused = true)]
async fn a_lookup_that_phoss_repeats_without_end_is_named_on_the_care_list() {
    let scene = Scene::new(&["phoss"], [Fault::new(LookupFails)]).await;
    let detail = scene.outcome(scene.to_peppol("RE-1").await).await;
    assert_eq!(state_and_code(&detail), (State::Submitted, "buyer-lookup-failing"));
    assert!(detail.history.len() < 6, "{:#?}", detail.history);
    let care = scene.world.engine.care(ALL).list(Default::default(), Default::default()).await.unwrap();
    let entry = serde_json::to_string(&care.items[0]).unwrap();
    assert!(entry.contains("no endpoint") && entry.contains("kwit lookup"), "{entry}");
}

#[tokio::test(start_paused = true)]
async fn a_live_phoss_gets_no_trial_invoice_or_only_one_if_it_hides_its_stage() {
    for (effects, copies) in [(vec![LiveStage], 0), (vec![LiveStage, StatusHidden], 1)] {
        let scene = Scene::new(&["phoss"], effects.into_iter().map(Fault::new)).await;
        sleep(HOUR).await;
        let first = scene.after(HOUR, scene.to_peppol("RE-1").await).await;
        let second = scene.after(HOUR, scene.to_peppol("RE-2").await).await;
        assert_eq!((state_and_code(&second), scene.copies().0), ((State::Blocked, "wrong-stage"), copies));
        assert!(copies == 0 || first.invoice.warnings.iter().any(|it| it.message.contains("real buyer has")));
        scene.world.sandbox.clear_faults().unwrap();
        assert_eq!(state_and_code(&scene.after(24 * HOUR, second.invoice.id).await), ACCEPTED);
    }
}

#[tokio::test(start_paused = true)]
async fn in_production_what_goes_into_the_test_network_is_never_accepted() {
    let mut setup = Setup::default();
    setup.config.environment = kwit_core::Environment::Production;
    let world = World::new(setup).await;
    let credential = || peppol::credential("DE-XRECHNUNG", SELLER, &["phoss"]);
    let refusal = world.engine.credentials(ALL).put(None, credential()).await.unwrap_err();
    assert!(refusal.to_string().contains("test network"), "{refusal}");

    world.sandbox.script(Fault::new(StatusHidden)).unwrap();
    world.engine.credentials(ALL).put(None, credential()).await.unwrap();
    let scene = Scene { node: world.start(), world };
    let lost = scene.after(HOUR, scene.to_peppol("RE-1").await).await;
    assert_eq!(state_and_code(&lost), (State::Blocked, "wrong-stage"));

    scene.world.sandbox.clear_faults().unwrap();
    scene.world.sandbox.script(Fault::new(LiveStage)).unwrap();
    scene.assert_handed_off(&scene.retried(lost.invoice.id).await, 2).await;
}

#[tokio::test(start_paused = true)]
async fn a_message_that_somebody_has_confirmed_at_peppyrus_is_still_found() {
    let scene = Scene::new(&["peppyrus"], [once(BOTH[1].1, LoseReply), Fault::new(Confirmed)]).await;
    scene.assert_handed_off(&scene.outcome(scene.to_peppol("RE-1").await).await, 1).await;
}

#[tokio::test(start_paused = true)]
async fn in_production_a_lost_answer_is_no_acceptance_until_the_stage_has_been_seen() {
    let mut setup = Setup::default();
    setup.config.environment = kwit_core::Environment::Production;
    let world = World::new(setup).await;
    world.sandbox.script(Fault::new(StatusHidden)).unwrap();
    world.sandbox.script(once(BOTH[0].1, LoseReply)).unwrap();
    world
        .engine
        .credentials(ALL)
        .put(None, peppol::credential("DE-XRECHNUNG", SELLER, &["phoss"]))
        .await
        .unwrap();
    let scene = Scene { node: world.start(), world };
    let lost = scene.after(HOUR, scene.to_peppol("RE-1").await).await;
    assert_eq!(state_and_code(&lost), (State::Blocked, "stage-unknown"));

    scene.world.sandbox.script(Fault::new(LiveStage)).unwrap();
    scene.assert_handed_off(&scene.sent_again(lost.invoice.id).await, 2).await;
    scene.world.sandbox.script(once(BOTH[0].1, LoseReply)).unwrap();
    assert_eq!(state_and_code(&scene.after(HOUR, scene.to_peppol("RE-2").await).await), ACCEPTED);
}
