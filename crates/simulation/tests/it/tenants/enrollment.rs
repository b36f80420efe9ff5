//! Certificates that Kwit obtains from KSeF and renews.

use jiff::SignedDuration;
use kwit_core::connector::CertificatePurpose;
use kwit_engine::{EnrollmentOptions, EnrollmentStatus, NewCredential};
use kwit_sandbox::KsefEffect;
use kwit_simulation::nip;

use super::*;

async fn enroll_for(
    world: &World,
    credential: &Credential,
    purposes: &[CertificatePurpose],
) -> Result<Credential> {
    let options = EnrollmentOptions { purposes: purposes.to_vec(), signed_request: None };
    world.engine.credentials(ALL).enroll(Some(credential.id), NewCredential::default(), options).await
}

async fn enroll(world: &World, credential: &Credential) -> Result<Credential> {
    enroll_for(world, credential, &[]).await
}

/// Each of them uses up one of the holder's twelve requests.
fn orders_taken(world: &World) -> usize {
    let calls = world.sandbox.ledger().unwrap().calls;
    calls.iter().filter(|it| it.route == Route::Enroll && it.true_status == Some(202)).count()
}

#[track_caller]
fn assert_enrolled(world: &World, credential: &Credential) {
    assert_eq!(
        (&credential.enrollment, credential.status, credential.signs_offline),
        (&None, CredentialStatus::Working, true)
    );
    let days_left = credential.expires_at.unwrap().duration_since(world.now()).as_hours() / 24;
    assert!((700..=730).contains(&days_left), "{days_left}");
}

async fn run_for(world: &World, time: Duration) {
    let (_node, _watching) = (world.start(), watch(world));
    sleep(time).await;
}

#[tokio::test(start_paused = true)]
async fn any_certificate_login_gets_both_kinds_once() {
    for login in [personal_certificate(), certificate(Some(SELLER), 2040), certificate(None, 2040)] {
        let world = world().await;
        let (_node, credential) = (world.start(), add(&world, login).await);
        assert_enrolled(&world, &enroll(&world, &credential).await.unwrap());
        assert_files(&world, "FV/1").await;
        assert_enrolled(&world, &enroll(&world, &credential).await.unwrap());
        assert_eq!(orders_taken(&world), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn a_token_is_told_to_sign_a_request_and_an_unsigned_one_leaves_nothing_behind() {
    let world = world().await;
    let credentials = world.engine.credentials(ALL);
    let seller: NewCredential = serde_json::from_value(json!({"channel": "PL-KSEF", "nip": SELLER})).unwrap();
    let signed_request = Some(credentials.login_request(None, seller.clone(), false).await.unwrap().document);
    refusal(
        credentials.enroll(None, seller, EnrollmentOptions { signed_request, purposes: Vec::new() }).await,
    );
    assert!(credentials.list(None, Paging::default()).await.unwrap().items.is_empty());

    let credential = add(&world, json!({"token": "t"})).await;
    assert!(refusal(enroll(&world, &credential).await).next_step.contains("login-request"));
    assert_eq!(now(&world, &credential).await, credential);
}

#[tokio::test(start_paused = true)]
async fn no_fault_costs_a_second_order() {
    let slow = || Fault::new(KsefEffect::SlowEnrollment { duration: SignedDuration::from_hours(2) }).once();
    let late = Effect::LateRequest { by: SignedDuration::from_mins(3) };
    let routes =
        [Route::CertificateLimits, Route::Enroll, Route::EnrollmentStatus, Route::RetrieveCertificates];
    let mut cases = vec![vec![slow()], vec![Fault::new(late).on(Route::Enroll).once()]];
    cases.push(vec![slow(), Fault::new(Effect::LoseReply).on(Route::Enroll).once()]);
    for effect in [
        Effect::LoseRequest,
        Effect::LoseReply,
        Effect::HttpError { status: 502, html: true, after_effect: true },
    ] {
        cases.extend(routes.map(|route| vec![Fault::new(effect.clone()).on(route).times(2)]));
    }
    for (index, faults) in cases.into_iter().enumerate() {
        let world = world().await;
        let credential = add(&world, personal_certificate()).await;
        for fault in faults {
            world.sandbox.script(fault).unwrap();
        }
        let mut enrolling = enroll(&world, &credential).await.unwrap();
        for _ in 0..60 {
            sleep(MINUTE * 3).await;
            enrolling = world.engine.credentials(ALL).resume_enrollment(enrolling.id).await.unwrap();
        }
        assert_enrolled(&world, &enrolling);
        assert_eq!(orders_taken(&world), 2, "case {index}");
    }
}

#[tokio::test(start_paused = true)]
async fn they_are_renewed_three_months_early_for_all_who_borrow_them() {
    let world = world().await;
    let lender = add(&world, personal_certificate()).await;
    let borrower = add(&world, json!({"client": "other", "nip": nip(0), "uses": lender.id})).await;
    enroll(&world, &lender).await.unwrap();
    assert!(enroll(&world, &borrower).await.unwrap_err().to_string().contains(&lender.id.to_string()));

    for round in 1..=2 {
        sleep(DAY * 630).await;
        run_for(&world, MINUTE * 5).await;
        assert_eq!(orders_taken(&world), round * 2);
        sleep(DAY * 11).await;
        run_for(&world, MINUTE * 5).await;
        assert_eq!(orders_taken(&world), round * 2 + 2);
        assert_enrolled(&world, &now(&world, &lender).await);
        assert_enrolled(&world, &now(&world, &borrower).await);
    }
    let _node = world.start();
    assert_files(&world, "FV/1").await;
    assert_eq!(alerts(&world, AlertKind::CredentialExpiring).await, []);
}

#[tokio::test(start_paused = true)]
async fn a_certificate_that_a_person_uploaded_is_not_replaced_unasked() {
    let world = world().await;
    add(&world, certificate(None, 2028)).await;
    sleep(DAY * 350).await;
    run_for(&world, MINUTE * 5).await;
    assert_eq!((orders_taken(&world), alerts(&world, AlertKind::CredentialExpiring).await.len()), (0, 1));
}

#[tokio::test(start_paused = true)]
async fn the_old_certificate_stays_until_the_new_one_has_worked() {
    let world = world().await;
    let (_node, credential) = (world.start(), add(&world, personal_certificate()).await);
    // The enrolment's own login comes first.
    world.sandbox.script(Fault::new(Effect::LoginStatus { code: 460 }).skip(1).once()).unwrap();
    assert!(refusal(enroll(&world, &credential).await).message.contains("issued, but not in use"));
    assert_eq!(now(&world, &credential).await.version, credential.version);
    assert_files(&world, "FV/1").await;

    assert_enrolled(&world, &enroll(&world, &credential).await.unwrap());
    assert_eq!(orders_taken(&world), 2);
}

#[tokio::test(start_paused = true)]
async fn a_renewal_that_finds_all_six_places_taken_raises_an_alert_and_goes_on_later() {
    let world = world().await;
    let other = add(&world, with(personal_certificate(), json!({"nip": nip(0)}))).await;
    for _ in 0..2 {
        enroll_for(&world, &other, CertificatePurpose::ALL).await.unwrap();
    }
    world.engine.credentials(ALL).remove(other.id).await.unwrap();
    sleep(DAY * 20).await;
    let credential = enroll(&world, &add(&world, personal_certificate()).await).await.unwrap();

    sleep(DAY * 641).await;
    run_for(&world, MINUTE * 5).await;
    let stuck = now(&world, &credential).await;
    assert_eq!(
        (stuck.status, stuck.enrollment.unwrap().status),
        (CredentialStatus::Working, EnrollmentStatus::Refused)
    );
    assert_eq!(alerts(&world, AlertKind::EnrollmentFailed).await.len(), 1);

    // The first four have expired by now.
    sleep(DAY * 70).await;
    run_for(&world, MINUTE * 5).await;
    assert_enrolled(&world, &now(&world, &credential).await);
}

#[tokio::test(start_paused = true)]
async fn a_login_that_a_person_gives_meanwhile_is_not_overwritten_and_can_be_enrolled() {
    for asks_again in [false, true] {
        let world = world().await;
        let credential = add(&world, personal_certificate()).await;
        let slow = KsefEffect::SlowEnrollment { duration: SignedDuration::from_mins(10) };
        world.sandbox.script(Fault::new(slow).once()).unwrap();
        assert!(enroll(&world, &credential).await.unwrap().enrollment.is_some());
        let given = change(&world, &credential, certificate(Some(SELLER), 2040)).await;
        if asks_again {
            assert_enrolled(&world, &enroll(&world, &credential).await.unwrap());
        } else {
            run_for(&world, MINUTE * 20).await;
            let kept = now(&world, &credential).await;
            assert_eq!((kept.expires_at, kept.enrollment), (given.expires_at, None));
        }
    }
}

#[tokio::test(start_paused = true)]
async fn an_offline_certificate_that_a_person_gives_meanwhile_stays_and_the_rest_can_be_given_up() {
    let world = world().await;
    let credential = add(&world, personal_certificate()).await;
    let slow = || Fault::new(KsefEffect::SlowEnrollment { duration: SignedDuration::from_mins(10) }).once();
    world.sandbox.script(slow()).unwrap();
    enroll(&world, &credential).await.unwrap();
    let given = change(&world, &credential, offline_certificate(2028)).await;
    run_for(&world, MINUTE * 30).await;
    let kept = now(&world, &credential).await;
    assert_eq!(
        (kept.expires_at, kept.version, orders_taken(&world)),
        (given.expires_at, given.version + 1, 1)
    );

    world.sandbox.script(slow()).unwrap();
    assert!(enroll(&world, &credential).await.unwrap().enrollment.is_some());
    assert_eq!(change(&world, &credential, json!({"enrollment": null})).await.enrollment, None);
    run_for(&world, MINUTE * 30).await;
    assert_eq!(now(&world, &credential).await.expires_at, given.expires_at);
}

#[tokio::test(start_paused = true)]
async fn a_client_cannot_spend_the_places_of_the_operators_certificate() {
    let world = world().await;
    let (credential, acme) =
        (add(&world, with(personal_certificate(), json!({"client": "acme"}))).await, key_of("acme"));
    let asked = world.engine.credentials(&acme).enroll(
        Some(credential.id),
        NewCredential::default(),
        EnrollmentOptions::default(),
    );
    assert_eq!((asked.await.unwrap_err().slug(), orders_taken(&world)), ("forbidden", 0));
}

#[tokio::test(start_paused = true)]
async fn a_certificate_whose_holder_has_no_id_is_presented_in_the_other_way_too() {
    let world = world().await;
    let credential = enroll(&world, &add(&world, certificate(None, 2040)).await).await.unwrap();
    world.sandbox.script(Fault::new(Effect::LoginStatus { code: 415 }).once()).unwrap();
    let before = calls(&world, Route::XadesLogin);
    let tested = world.engine.credentials(ALL).test(credential.id).await.unwrap();
    assert_eq!(calls(&world, Route::XadesLogin), before + 2, "{tested:?}");
}

#[tokio::test(start_paused = true)]
async fn no_renewal_is_tried_with_a_token() {
    let world = world().await;
    let credential = enroll(&world, &add(&world, personal_certificate()).await).await.unwrap();
    change(&world, &credential, json!({"token": "t"})).await;
    sleep(DAY * 710).await;
    run_for(&world, MINUTE * 5).await;
    assert_eq!(
        (
            now(&world, &credential).await.enrollment,
            alerts(&world, AlertKind::CredentialExpiring).await.len()
        ),
        (None, 1)
    );
}
