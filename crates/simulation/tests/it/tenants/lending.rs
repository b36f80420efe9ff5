//! A certificate that other clients borrow.

use kwit_engine::Error;
use kwit_simulation::{french, nip, peppol};

use super::*;

/// The client `office` lends its certificate to this many others.
async fn office(world: &World, borrowers: usize) -> (Credential, Vec<Credential>) {
    let lender = add(world, with(certificate(None, 2030), json!({"client": "office"}))).await;
    let mut all = Vec::new();
    for index in 0..borrowers {
        all.push(
            add(world, json!({"client": format!("shop-{index}"), "nip": nip(index), "uses": lender.id}))
                .await,
        );
    }
    (lender, all)
}

#[track_caller]
fn assert_forbidden(result: Result<Credential>) {
    assert!(matches!(&result, Err(Error::Forbidden(why)) if why.contains("operator")), "{result:?}");
}

#[tokio::test(start_paused = true)]
async fn only_the_operator_changes_what_other_clients_borrow() {
    let world = world().await;
    let ((lender, borrowers), own) = (office(&world, 1).await, key_of("office"));
    for fields in [certificate(None, 2031), json!({"token": "mine"}), offline_certificate(2031)] {
        assert_forbidden(put(&world, &own, Some(lender.id), fields.clone()).await);
        assert_forbidden(
            put(&world, &own, None, with(fields, json!({"channel": "PL-KSEF", "nip": SELLER}))).await,
        );
    }
    assert_eq!(
        world.engine.credentials(&own).remove(lender.id).await.unwrap_err().slug(),
        "credential-in-use"
    );
    assert!(put(&world, &own, Some(lender.id), json!({"sync": true})).await.unwrap().sync);
    assert_eq!(now(&world, &borrowers[0]).await, borrowers[0]);

    change(&world, &lender, offline_certificate(2031)).await;
    let borrower = now(&world, &borrowers[0]).await;
    assert_eq!(
        (borrower.signs_offline, borrower.version, borrower.status),
        (true, 1, CredentialStatus::Working)
    );

    begin_outage(&world);
    change(&world, &lender, certificate(None, 2031)).await;
    assert_forbidden(put(&world, &own, Some(lender.id), json!({"replacement": null})).await);
}

#[tokio::test(start_paused = true)]
async fn a_certificate_that_fails_a_borrower_is_not_stored() {
    let world = world().await;
    let (lender, borrowers) = office(&world, 1).await;
    let refused = put(&world, ALL, Some(lender.id), certificate(Some(SELLER), 2031)).await.unwrap_err();
    assert!(refused.slug() == "credential-refused" && refused.to_string().contains("`shop-0`"), "{refused}");
    assert_eq!(
        (now(&world, &lender).await, now(&world, &borrowers[0]).await),
        (lender.clone(), borrowers[0].clone())
    );

    let renewed = change(&world, &lender, certificate(None, 2031)).await;
    let borrower = now(&world, &borrowers[0]).await;
    assert_eq!(
        (borrower.version, borrower.status, borrower.expires_at),
        (2, CredentialStatus::Working, renewed.expires_at)
    );
}

#[tokio::test(start_paused = true)]
async fn a_borrower_whom_the_old_certificate_fails_too_holds_nothing_up() {
    let world = world().await;
    let (lender, _) = office(&world, 2).await;
    world.sandbox.script(Fault::new(Effect::LoginStatus { code: 415 }).for_context(nip(1))).unwrap();
    assert_eq!(change(&world, &lender, certificate(None, 2031)).await.version, 2);
}

#[tokio::test(start_paused = true)]
async fn a_later_refusal_for_a_borrower_names_no_other_client() {
    let world = world().await;
    let ((lender, borrowers), _node) = (office(&world, 1).await, world.start());
    world.sandbox.script(Fault::new(Effect::Refuse).once()).unwrap();
    change(&world, &lender, certificate(Some(SELLER), 2031)).await;
    sleep(HOUR).await;
    let seen = world.engine.credentials(&key_of("office")).get(lender.id).await.unwrap();
    assert_eq!((seen.version, replacement_status(&seen)), (1, Some(ReplacementStatus::Refused)));
    let text = json!(seen).to_string();
    assert!(
        text.contains(&borrowers[0].id.to_string()) && !text.contains("shop-0") && !text.contains(&nip(0))
    );
}

#[tokio::test(start_paused = true)]
async fn a_clients_pending_login_does_not_take_over_once_others_borrow() {
    let world = world().await;
    let (lender, _) = office(&world, 0).await;
    world.sandbox.script(Fault::new(Effect::Refuse).once()).unwrap();
    put(&world, &key_of("office"), Some(lender.id), certificate(None, 2031)).await.unwrap();
    add(&world, json!({"client": "shop", "nip": nip(0), "uses": lender.id})).await;
    let tested = world.engine.credentials(ALL).test(lender.id).await.unwrap();
    assert_eq!((tested.version, replacement_status(&tested)), (1, Some(ReplacementStatus::Refused)));
}

#[tokio::test(start_paused = true)]
async fn five_hundred_borrowers_are_all_tested_and_the_request_does_not_wait_for_them() {
    let world = world().await;
    let ((lender, borrowers), _node) = (office(&world, 500).await, world.start());
    let slow = Effect::SlowReply { by: "2s".parse().unwrap() };
    world.sandbox.script(Fault::new(slow).on(Route::XadesLogin)).unwrap();
    let began = tokio::time::Instant::now();
    let given = change(&world, &lender, certificate(None, 2031)).await;
    assert!(began.elapsed() < MINUTE);
    assert_eq!((given.version, &*given.replacement.unwrap().problem.code), (1, "borrowers-untested"));

    sleep(20 * MINUTE).await;
    for borrower in borrowers.iter().chain([&lender]) {
        let renewed = now(&world, borrower).await;
        assert_eq!((renewed.version, renewed.status), (2, CredentialStatus::Working));
    }
    assert!(world.sandbox.ledger().unwrap().calls.iter().all(|call| call.throttle.is_none()));
}

#[tokio::test(start_paused = true)]
async fn a_borrowers_client_cannot_point_the_login_elsewhere() {
    let world = world().await;
    let ((lender, borrowers), own) = (office(&world, 1).await, key_of("shop-0"));
    let id = Some(borrowers[0].id);
    let allowed =
        put(&world, &own, id, with(offline_certificate(2030), json!({"sync": true}))).await.unwrap();
    assert_eq!((allowed.uses, allowed.sync, allowed.signs_offline), (Some(lender.id), true, true));
    assert_eq!(put(&world, &own, id, json!({"nip": nip(7)})).await.unwrap_err().slug(), "invalid-credential");
    assert_forbidden(put(&world, &own, id, json!({"nip_vat_ue": format!("{}-DE123456789", nip(0))})).await);
    assert_forbidden(
        put(&world, &own, None, json!({"channel": "PL-KSEF", "nip": nip(7), "uses": lender.id})).await,
    );

    let credentials = world.engine.credentials(ALL);
    let platform = credentials.put(None, french::credential("999999998")).await.unwrap();
    let relay =
        credentials.put(None, peppol::credential("DE-XRECHNUNG", "DE999999995", &["mail"])).await.unwrap();
    let french =
        json!({"client": "shop-0", "channel": "FR-PA", "siren": french::siren(0), "uses": platform.id});
    let german =
        json!({"client": "shop-0", "channel": "DE-XRECHNUNG", "tax_id": "DE888888888", "uses": relay.id});
    let (french, german) =
        (put(&world, ALL, None, french).await.unwrap(), put(&world, ALL, None, german).await.unwrap());
    assert_forbidden(put(&world, &own, Some(french.id), json!({"organization_id": "org-7"})).await);
    for name in ["mail_from", "portal_email"] {
        assert_forbidden(put(&world, &own, Some(german.id), json!({name: "x@other.example"})).await);
    }
    // A server of its own ends the borrowing, so the lender's password stays behind.
    let server = json!({"smtp_host": "other.example", "smtp_tls": "off", "mail_from": "x@other.example"});
    let apart = put(&world, &own, Some(german.id), server).await.unwrap();
    assert_eq!((apart.uses, apart.secrets), (None, Some(Vec::new())));
}
