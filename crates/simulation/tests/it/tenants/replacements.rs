//! A new login takes over only once it has worked, and options take effect at once.

use kwit_core::connector::InboxRole;
use kwit_engine::{ClientSettings, IntakeOptions};
use kwit_networks::AnafSettings;
use kwit_sandbox::AnafRoute;
use kwit_simulation::{fa3, romanian};
use kwit_store::{on_both_engines, testing::Database};

use super::*;

#[tokio::test(start_paused = true)]
async fn a_renewal_keeps_the_inbox_the_offline_certificate_and_the_branch() {
    let world = world().await;
    let options =
        json!({"nip": null, "internal_id": "9999999999-00013", "sync": true, "sync_roles": ["seller"]});
    let first = add(&world, with(with(options, offline_certificate(2030)), json!({"token": "first"}))).await;
    for (login, kind) in [(json!({"token": "second"}), "token"), (certificate(None, 2031), "certificate")] {
        let renewed = add(&world, login).await;
        assert_eq!((renewed.id, &*renewed.kind, renewed.signs_offline), (first.id, kind, true));
        assert_eq!((renewed.sync_roles, renewed.settings), (vec![InboxRole::Seller], first.settings.clone()));
    }
    let bare =
        change(&world, &first, json!({"offline_certificate": null, "sync": null, "token": "third"})).await;
    assert_eq!((bare.version, bare.sync, bare.signs_offline), (4, false, false));
    assert_eq!(bare.secrets.unwrap(), ["token"]);
}

#[tokio::test(start_paused = true)]
async fn a_login_given_in_an_outage_takes_over_once_it_has_worked() {
    let world = world().await;
    let (old, _node) = (add(&world, json!({"token": "old"})).await, world.start());
    begin_outage(&world);
    let given = change(&world, &old, with(certificate(None, 2031), json!({"sync": true}))).await;
    assert_eq!((&*given.kind, given.version, given.status), ("token", 1, CredentialStatus::Working));
    assert_eq!((replacement_status(&given), given.sync), (Some(ReplacementStatus::Pending), true));

    // What is added while it waits must outlive its taking over.
    assert!(change(&world, &old, offline_certificate(2030)).await.signs_offline);
    sleep(6 * HOUR).await;
    assert_eq!(now(&world, &old).await.replacement.unwrap().since, given.replacement.unwrap().since);
    world.sandbox.clear_faults().unwrap();
    sleep(20 * MINUTE).await;
    let new = now(&world, &old).await;
    assert_eq!((&*new.kind, new.version, new.status), ("certificate", 2, CredentialStatus::Working));
    assert_eq!((new.replacement, new.sync, new.signs_offline), (None, true, true));
}

#[tokio::test(start_paused = true)]
async fn a_bad_login_given_in_an_outage_harms_nothing_and_is_told_of() {
    let world = world().await;
    let (old, _node, _alerts) = (add(&world, json!({"token": "old"})).await, world.start(), watch(&world));
    begin_outage(&world);
    let given = change(&world, &old, with(offline_certificate(2030), json!({"token": "bad"}))).await;
    assert!(given.signs_offline);
    world.sandbox.clear_faults().unwrap();
    sleep(HOUR).await;
    assert_files(&world, "FV/1").await;

    let kept = now(&world, &old).await;
    assert_eq!((kept.version, replacement_status(&kept)), (1, Some(ReplacementStatus::Refused)));
    let told = alerts(&world, AlertKind::ReplacementFailed).await;
    assert_eq!(told.iter().map(|it| it.about.credential).collect::<Vec<_>>(), [Some(old.id)]);
    assert_eq!(change(&world, &old, json!({"replacement": null})).await.replacement, None);
}

#[tokio::test(start_paused = true)]
async fn a_login_that_stays_untested_for_a_day_is_told_of() {
    let world = world().await;
    let (old, _node, _alerts) = (add(&world, json!({"token": "old"})).await, world.start(), watch(&world));
    begin_outage(&world);
    change(&world, &old, json!({"token": "new"})).await;
    sleep(23 * HOUR).await;
    assert_eq!(alerts(&world, AlertKind::ReplacementFailed).await.len(), 0);
    sleep(2 * HOUR).await;
    assert_eq!(alerts(&world, AlertKind::ReplacementFailed).await.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_test_tries_the_replacement_now() {
    let world = world().await;
    let old = add(&world, json!({"token": "old"})).await;
    world.sandbox.script(Fault::new(Effect::Refuse).once()).unwrap();
    assert_eq!(change(&world, &old, json!({"token": "new"})).await.version, 1);
    let tested = world.engine.credentials(ALL).test(old.id).await.unwrap();
    assert_eq!((tested.version, tested.status, tested.replacement), (2, CredentialStatus::Working, None));
}

#[tokio::test(start_paused = true)]
async fn a_login_that_is_refused_or_has_expired_is_replaced_at_once() {
    let world = world().await;
    let refused = add(&world, json!({"client": "refused", "token": "old"})).await;
    let expired = add(&world, with(certificate(None, 2027), json!({"client": "expired"}))).await;
    let sound =
        add(&world, with(offline_certificate(2027), json!({"client": "sound", "token": "old"}))).await;
    world.sandbox.script(Fault::new(Effect::LoginStatus { code: 450 }).once()).unwrap();
    world.engine.credentials(ALL).test(refused.id).await.unwrap();
    sleep(48 * HOUR).await;
    begin_outage(&world);
    for old in [refused, expired] {
        let new = change(&world, &old, json!({"token": "new"})).await;
        assert_eq!((new.version, new.status, new.replacement), (2, CredentialStatus::Untested, None));
    }
    // Only its offline certificate has expired.
    assert_eq!(change(&world, &sound, json!({"token": "new"})).await.version, 1);
}

#[tokio::test(start_paused = true)]
async fn a_pending_login_takes_over_as_soon_as_the_old_one_is_refused() {
    let world = world().await;
    let (old, _node) = (add(&world, json!({"token": "old"})).await, world.start());
    world.sandbox.script(Fault::new(Effect::Refuse).on(Route::XadesLogin)).unwrap();
    assert_eq!(change(&world, &old, certificate(None, 2031)).await.kind, "token");
    sleep(HOUR).await;
    world.sandbox.script(Fault::new(Effect::LoginStatus { code: 450 }).on(Route::TokenLogin)).unwrap();
    world.submit("FV/1", Mode::Online).await;
    sleep(MINUTE).await;
    assert_eq!(now(&world, &old).await.kind, "certificate");
}

#[tokio::test(start_paused = true)]
async fn options_and_a_repeated_login_cost_no_status_and_no_tokens() {
    let world = world().await;
    let (credential, _node) = (add(&world, json!({"token": "same"})).await, world.start());
    assert_files(&world, "FV/1").await;
    let logins = calls(&world, Route::TokenLogin);
    for fields in [json!({}), offline_certificate(2030), json!({"token": "same"})] {
        let changed = change(&world, &credential, fields).await;
        assert_eq!((changed.version, changed.status), (1, CredentialStatus::Working));
    }
    assert_files(&world, "FV/2").await;
    assert_eq!(calls(&world, Route::TokenLogin), logins + 1, "only the repeated login is tested");
    begin_outage(&world);
    let repeated = change(&world, &credential, json!({"token": "same", "offline_certificate": null})).await;
    assert_eq!(
        (repeated.status, repeated.replacement, repeated.signs_offline),
        (CredentialStatus::Working, None, false)
    );
}

#[tokio::test(start_paused = true)]
async fn two_changes_at_once_both_count() {
    let world = world().await;
    let credential = add(&world, json!({"token": "old"})).await;
    let slow = Effect::SlowReply { by: "10s".parse().unwrap() };
    world.sandbox.script(Fault::new(slow).on(Route::TokenLogin).once()).unwrap();
    let meanwhile = async {
        sleep(MINUTE / 20).await;
        change(&world, &credential, with(offline_certificate(2030), json!({"sync": true}))).await
    };
    let (renewed, other) = tokio::join!(change(&world, &credential, json!({"token": "new"})), meanwhile);
    assert_eq!((other.version, renewed.version, renewed.sync, renewed.signs_offline), (1, 2, true, true));
}

#[tokio::test(start_paused = true)]
async fn the_tokens_that_a_pending_login_has_earned_are_not_swept() {
    let world = world().await;
    let credentials = world.engine.credentials(ALL);
    let old = credentials.put(None, romanian::credential("9999999994", "sandbox")).await.unwrap();
    let url = world.setup.networks.get::<AnafSettings>().authorize_url("app", "https://localhost/back");
    let reply = world.sandbox.call(http::Request::get(url).body(Default::default()).unwrap()).await.unwrap();
    let code = json!({"redirect_uri": "https://localhost/back", "code": reply.headers()["location"].to_str().unwrap()});

    // The code is spent, and then the check of its rights gets no answer.
    world.sandbox.script(Fault::new(Effect::Refuse).on(AnafRoute::AnafList)).unwrap();
    assert_eq!(replacement_status(&change(&world, &old, code).await), Some(ReplacementStatus::Pending));
    sleep(40 * 24 * HOUR).await;
    world.sandbox.clear_faults().unwrap();
    // Storing any credential sweeps old keychains.
    add(&world, json!({"token": "other"})).await;
    let tested = credentials.test(old.id).await.unwrap();
    assert_eq!((tested.version, tested.status, tested.replacement), (2, CredentialStatus::Working, None));
}

on_both_engines!(a_lenders_replacement_is_stored_and_takes_over);

async fn a_lenders_replacement_is_stored_and_takes_over(database: Database) {
    let mut setup =
        Setup { location: database.location.clone(), start: jiff::Timestamp::now(), ..Setup::default() };
    setup.config.environment = Environment::Test;
    let world = World::new(setup).await;
    let lender = add(&world, certificate(None, 2090)).await;
    let borrower = add(&world, json!({"client": "shop", "nip": "1111111111", "uses": lender.id})).await;
    world.sandbox.script(Fault::new(Effect::Refuse).once()).unwrap();
    let given = change(&world, &lender, with(certificate(None, 2091), json!({"sync": true}))).await;
    let waiting = world.store().read(|tx| tx.credentials_with_replacement()).await.unwrap();
    assert_eq!((waiting.len(), &waiting[0].replacement, waiting[0].sync), (1, &given.replacement, true));

    let tested = world.engine.credentials(ALL).test(lender.id).await.unwrap();
    assert_eq!((tested.version, tested.replacement, now(&world, &borrower).await.version), (2, None, 2));
    let routed = IntakeOptions { route: Some(kwit_engine::Route::Seller), ..IntakeOptions::default() };
    let taken = world.hand_in(fa3("1111111111", "FV/1", world.today()), routed).await.unwrap();
    assert_eq!(taken.invoice.client, borrower.client);
    for disabled in [true, false] {
        let settings = ClientSettings { disabled: Some(disabled), ..ClientSettings::default() };
        assert_eq!(
            world.engine.clients(ALL).update(borrower.client.clone(), settings).await.unwrap().disabled,
            disabled
        );
    }
}
