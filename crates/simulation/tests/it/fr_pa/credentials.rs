use kwit_core::Environment;
use kwit_engine::Error;
use kwit_sandbox::Effect::*;
use serde_json::json;

use super::*;

#[tokio::test(start_paused = true)]
async fn a_token_that_expires_early_is_renewed_on_any_call() {
    for route in [Route::FlowUpload, Route::FlowMetadata, Route::FlowSearch, Route::FlowDownload] {
        let scene = Scene::new([Fault::new(ExpireAccessToken).on(route).once()]).await;
        let detail = scene.outcome().await;
        scene.assert_filed_as(&detail, 0, 1).await;
        assert_eq!(statuses(&detail), ["200"]);
        // Tokens that run out later are renewed in time.
        let calls = scene.world.sandbox.ledger().unwrap().calls;
        assert_eq!(calls.iter().filter(|call| call.status == Some(401)).count(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_refused_login_blocks_until_it_works_again() {
    let scene = Scene::new([Fault::new(LoginStatus { code: 401 }).lasting(minutes(20))]).await;
    let id = scene.submit("FA-1").await;
    assert_eq!(state_and_code(&scene.after(MINUTE, id).await), (State::Blocked, "credential-refused"));
    scene.assert_filed_as(&scene.after(HOUR, id).await, 0, 1).await;
}

#[tokio::test(start_paused = true)]
async fn a_platform_that_refuses_basic_authentication_gets_the_form() {
    let scene = Scene::new([Fault::new(LoginStatus { code: 401 }).once()]).await;
    let detail = scene.after(MINUTE, scene.submit("FA-1").await).await;
    scene.assert_filed_as(&detail, 0, 1).await;
    assert_eq!(scene.calls(Route::FlowToken), 2);
}

#[tokio::test(start_paused = true)]
async fn a_forbidden_upload_is_blocked() {
    let scene = Scene::new([on_upload(Exception { code: 403, after_effect: false })]).await;
    assert_eq!(state_and_code(&scene.outcome().await), (State::Blocked, "no-permission"));
}

#[tokio::test(start_paused = true)]
async fn without_a_platform_nothing_is_called_and_the_settings_are_named() {
    let mut setup = Setup::default();
    *setup.networks.get_mut() = FrPaSettings { token_url: None, url: None, resend_after: None };
    let scene = Scene::with(setup, []).await;
    assert_eq!(state_and_code(&scene.outcome().await), (State::Blocked, "platform-not-set"));
    let refusal = scene.world.engine.credentials(ALL).put(None, french::credential(SIREN)).await;
    assert!(matches!(refusal, Err(Error::CredentialRefused(it)) if it.next_step.contains("`fr_pa.url`")));
    assert_eq!(scene.world.sandbox.totals().unwrap().calls, 0);
}

#[tokio::test(start_paused = true)]
async fn sellers_that_share_a_login_hear_only_of_their_own_invoices() {
    let mut setup = Setup::default();
    setup.config.environment = Environment::Test;
    let scene = Scene::with(setup, []).await;
    let engine = &scene.world.engine;
    let lender = engine.credentials(ALL).put(None, french::credential(SIREN)).await.unwrap().id;
    let mut ids = vec![scene.submit("FA-1").await];
    for (index, company) in [None, Some("org-7")].into_iter().enumerate() {
        let (client, siren) = (format!("client-{index}"), french::siren(index));
        let fields = json!({"client": client, "channel": "FR-PA", "uses": lender, "siren": siren, "organization_id": company});
        engine.credentials(ALL).put(None, serde_json::from_value(fields).unwrap()).await.unwrap();
        sleep(MINUTE).await;
        scene.script(status(210, minutes(5)).once());
        ids.push(scene.hand_in(&client, &siren, "FA-1", 0).await);
    }
    sleep(HOUR).await;
    for (id, heard) in ids.into_iter().zip([&["200"][..], &["200", "210"], &["200", "210"]]) {
        assert_eq!(statuses(&scene.world.invoice(id).await), heard);
    }
    let companies: Vec<_> = scene.copies().into_iter().map(|copy| copy.company).collect();
    assert_eq!(companies, [SIREN, SIREN, "org-7"]);
}

#[tokio::test(start_paused = true)]
async fn a_gateways_403_has_filed_nothing() {
    let scene = Scene::new([on_upload(FirewallBlock)]).await;
    scene.assert_filed_as(&scene.outcome().await, 0, 1).await;
}

#[tokio::test(start_paused = true)]
async fn a_login_server_that_falters_refuses_nothing() {
    let answer = r#"{"error": "temporarily_unavailable"}"#;
    let faltering = Detour::answering(400, answer, |request| request.uri().path().ends_with("/token"));
    let scene = Scene::with(Setup { detour: Some(faltering), ..Setup::default() }, []).await;
    assert_eq!(state_and_code(&scene.outcome().await), (State::Queued, "network-fault"));
}

#[tokio::test(start_paused = true)]
async fn a_platform_that_wants_a_key_of_its_own_gets_it_on_every_call() {
    let header = FrPaEffect::RequireHeader { name: "hubtimize-api-key".into(), value: "hush".into() };
    let scene = Scene::new([Fault::new(header)]).await;
    let add = async |name: &str, value: &str| {
        let mut credential = french::credential(SIREN);
        credential
            .fields
            .extend([("header_name".into(), name.into()), ("header_value".into(), value.into())]);
        scene.world.engine.credentials(ALL).put(None, credential).await.map_err(|error| error.to_string())
    };
    for (name, value, words) in [
        ("", "", "refuses"),
        ("Hubtimize-Api-Key", "", "go together"),
        ("Authorization", "hush", "sets itself"),
    ] {
        assert!(add(name, value).await.unwrap_err().contains(words), "{words}");
    }
    let stored = add("Hubtimize-Api-Key:", "hush").await.unwrap();
    assert!(!serde_json::to_string(&stored).unwrap().contains("hush"));
    scene.assert_filed_as(&scene.outcome().await, 0, 1).await;
}
