use kwit_engine::Resolution;
use kwit_sandbox::{Effect::*, FrPaEffect::*};

use super::*;

fn by_status(reason: &str) -> Fault {
    Fault::new(DuplicateByStatus { reason: Some(reason.to_owned()) })
}

/// The first copy is stored, and stays out of the search until long after the second is sent.
fn own_copy() -> [Fault; 2] {
    [on_upload(LoseReply), Fault::new(ListLags { by: minutes(20) })]
}

#[tokio::test(start_paused = true)]
async fn an_error_on_our_own_copy_leads_to_the_first_flow() {
    let scene = Scene::resending(own_copy()).await;
    scene.assert_filed_as(&scene.outcome().await, 0, 2).await;
}

#[tokio::test(start_paused = true)]
async fn a_213_on_our_own_copy_never_rejects_the_first() {
    for reason in ["DOUBLON", "REJ_UNI"] {
        let scene = Scene::resending(own_copy().into_iter().chain([by_status(reason)])).await;
        let detail = scene.outcome().await;
        scene.assert_filed_as(&detail, 0, 2).await;
        assert_eq!(statuses(&detail).iter().filter(|code| **code == "213").count(), 1);
        assert!(detail.history.iter().all(|step| step.state != State::Rejected));
        assert!(scene.care_codes().await.is_empty());
    }
}

#[tokio::test(start_paused = true)]
async fn the_same_bytes_filed_by_other_software_are_ours_in_either_style() {
    for style in [None, Some(by_status("DOUBLON"))] {
        let scene = Scene::new(style.into_iter().chain([on_upload(AlreadyFiled { same_bytes: true })])).await;
        scene.assert_filed_as(&scene.outcome().await, 0, 2).await;
    }
}

#[tokio::test(start_paused = true)]
async fn other_bytes_under_the_number_are_a_clash_in_either_style() {
    for (style, state) in [(None, State::Blocked), (Some(by_status("DOUBLON")), State::Rejected)] {
        let scene =
            Scene::new(style.into_iter().chain([on_upload(AlreadyFiled { same_bytes: false })])).await;
        let detail = scene.outcome().await;
        assert_eq!(state_and_code(&detail), (state, "number-clash"));
        assert!(detail.invoice.problem.unwrap().message.contains(&scene.copies()[0].flow_id));
    }
}

#[tokio::test(start_paused = true)]
async fn the_first_flow_is_found_behind_pages_of_others_without_downloading_them() {
    let scene = Scene::new([on_upload(AlreadyFiled { same_bytes: true }).for_invoice("last")]).await;
    for number in 0..105 {
        scene.submit(&format!("FA-{number}")).await;
    }
    let id = scene.submit("last").await;
    scene.assert_filed_as(&scene.after(HOUR, id).await, 105, 107).await;
    // One status for each of the others, and the first flow.
    assert_eq!(scene.calls(Route::FlowDownload), 106);
}

#[tokio::test(start_paused = true)]
async fn a_first_flow_that_is_out_of_sight_is_left_to_a_person() {
    let scene = Scene::new([on_upload(FlowError { reason: "AlreadyExistingFlow".into() })]).await;
    assert_eq!(state_and_code(&scene.outcome().await), (State::Blocked, "duplicate-unverified"));

    for (confirmed, state) in [(true, State::Accepted), (false, State::Resolved)] {
        let doublon = LifecycleStatus { code: 213, reason: Some("DOUBLON".into()), after: minutes(1) };
        let scene = Scene::new([on_upload(doublon)]).await;
        let detail = scene.outcome().await;
        assert_eq!(state_and_code(&detail), (State::Accepted, "duplicate-unverified"));
        assert_eq!(scene.care_codes().await, ["duplicate-unverified"]);

        let network_id = detail.invoice.network_id.unwrap();
        let resolution = if confirmed { Resolution::Filed { network_id } } else { Resolution::Elsewhere };
        let resolved = scene
            .world
            .engine
            .invoices(ALL)
            .resolve(detail.invoice.id, resolution, decision())
            .await
            .unwrap();
        assert_eq!((resolved.state, scene.care_codes().await.len()), (state, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn a_refusal_from_before_our_second_copy_still_counts() {
    let scene =
        Scene::resending(own_copy().into_iter().chain([by_status("DOUBLON"), status(210, minutes(1))])).await;
    let detail = scene.outcome().await;
    assert_eq!(state_and_code(&detail), (State::Rejected, "refused-by-buyer"));
    assert_eq!(statuses(&detail), ["213", "200", "210"]);
}

#[tokio::test(start_paused = true)]
async fn a_flow_id_that_a_person_gives_is_checked() {
    let world = World::new(Setup::default()).await;
    let by_hand = Scene::on(world.with_another_store().await);
    let mut flows = Vec::new();
    for number in ["FA-1", "FA-2"] {
        flows.push(by_hand.after(MINUTE, by_hand.submit(number).await).await.invoice.network_id.unwrap());
    }
    let document = french::invoice(SIREN, "FA-1", world.today());
    let id = world.hand_in(document, IntakeOptions::default()).await.unwrap().invoice.id;
    let resolve = async |flow: &str| {
        world
            .engine
            .invoices(ALL)
            .resolve(id, Resolution::Filed { network_id: flow.to_owned() }, decision())
            .await
    };
    for (flow, words) in
        [("it is there", "not an id"), ("none", "no flow"), (&flows[1], "its number is FA-2")]
    {
        let message = resolve(flow).await.unwrap_err().to_string();
        assert!(message.contains(words), "{message}");
    }
    assert_eq!(resolve(&flows[0]).await.unwrap().filing_check, Some(kwit_core::FilingCheck::Confirmed));
}

#[tokio::test(start_paused = true)]
async fn giving_up_a_doubted_acceptance_can_be_taken_back() {
    let doublon = LifecycleStatus { code: 213, reason: Some("DOUBLON".into()), after: minutes(1) };
    let scene = Scene::new([on_upload(doublon)]).await;
    let (doubted, invoices) = (scene.outcome().await.invoice, scene.world.engine.invoices(ALL));
    invoices.resolve(doubted.id, Resolution::Elsewhere, decision()).await.unwrap();
    let reopened = invoices.reopen(doubted.id, decision()).await.unwrap();
    assert_eq!(
        (reopened.state, reopened.network_id, reopened.proof, reopened.problem),
        (doubted.state, doubted.network_id, doubted.proof, doubted.problem)
    );
}

#[tokio::test(start_paused = true)]
async fn a_flow_that_was_turned_down_later_cannot_be_recorded_as_filed() {
    for code in [210, 213] {
        let scene = Scene::new([status(code, minutes(1))]).await;
        let rejected = scene.after(Duration::from_secs(7200), scene.submit("F-1").await).await.invoice;
        assert_eq!(rejected.state, State::Rejected);
        let filed = Resolution::Filed { network_id: rejected.network_id.unwrap() };
        let refused = scene.world.engine.invoices(ALL).resolve(rejected.id, filed, decision()).await;
        assert_eq!(refused.unwrap_err().slug(), "wrong-network-id");
    }
}

#[tokio::test(start_paused = true)]
async fn a_400_that_says_the_invoice_exists_is_a_duplicate_and_no_rejection() {
    for message in [None, Some("La facture existe déjà (id 7)".to_owned())] {
        let by_error = || Fault::new(DuplicateByError { message: message.clone() });
        let scene = Scene::new([by_error(), on_upload(AlreadyFiled { same_bytes: true })]).await;
        scene.assert_filed_as(&scene.outcome().await, 0, 1).await;
        let scene = Scene::new([by_error(), on_upload(AlreadyFiled { same_bytes: false })]).await;
        assert_eq!(state_and_code(&scene.outcome().await), (State::Blocked, "number-clash"));
    }
}

#[tokio::test(start_paused = true)]
async fn after_a_mistaken_not_filed_any_refusal_is_checked_against_the_first_flow() {
    let in_other_words = Fault::new(DuplicateByError { message: Some("Non.".to_owned()) });
    let lag = Fault::new(ListLags { by: minutes(100) });
    let scene = Scene::new([on_upload(LoseReply), lag, in_other_words]).await;
    let id = scene.submit("FA-1").await;
    assert_eq!(state_and_code(&scene.after(3 * HOUR, id).await), (State::Blocked, "absence-unproven"));
    scene.world.engine.invoices(ALL).resolve(id, Resolution::NotFiled, decision()).await.unwrap();
    scene.assert_filed_as(&scene.after(HOUR, id).await, 0, 1).await;
}

#[tokio::test(start_paused = true)]
async fn a_refusal_of_a_second_try_stands_when_no_flow_is_found() {
    let refusal = on_upload(Exception { code: 422, after_effect: false });
    let scene = Scene::new([on_upload(Refuse), refusal]).await;
    assert_eq!(state_and_code(&scene.outcome().await), (State::Rejected, "rejected-by-platform"));
}

#[tokio::test(start_paused = true)]
async fn a_self_billed_invoice_is_found_again_and_hears_its_statuses() {
    let scene = Scene::new([on_upload(LoseReply), status(205, minutes(1))]).await;
    let invoice = String::from_utf8(french::invoice(SIREN, "FA-1", scene.world.today())).unwrap();
    let self_billed = invoice.replace("InvoiceTypeCode>380<", "InvoiceTypeCode>389<");
    assert_ne!(invoice, self_billed);
    let id = scene.world.hand_in(self_billed.into(), IntakeOptions::default()).await.unwrap().invoice.id;
    let detail = scene.after(HOUR, id).await;
    scene.assert_filed_as(&detail, 0, 1).await;
    assert_eq!(statuses(&detail), ["200", "205"]);
}
