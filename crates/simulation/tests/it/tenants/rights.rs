//! What a KSeF login may do, under whose name, and for how long.

use Permission::{Introspection, InvoiceRead, InvoiceWrite};
use jiff::SignedDuration;
use kwit_engine::{Decision, IntakeOptions};
use kwit_simulation::{fa3, nip};

use super::*;

/// Of every invoice that [`fa3`] makes.
const BUYER: &str = "1111111111";

fn warnings(credential: &Credential) -> Vec<&str> {
    credential.warnings.iter().map(|it| it.code.as_str()).collect()
}

async fn try_to_add(world: &World, fields: Value) -> Result<Credential> {
    put(world, ALL, None, with(json!({"channel": "PL-KSEF", "nip": SELLER}), fields)).await
}

#[tokio::test(start_paused = true)]
async fn a_tokens_end_is_read_told_of_ahead_and_named_when_it_comes() {
    let world = world().await;
    let ends_at = world.now() + DAY * 40;
    let (context, holder) = (SELLER.to_owned(), "dated".to_owned());
    world
        .sandbox
        .grant(Grant { context, holder, permissions: vec![InvoiceWrite], valid_to: Some(ends_at) })
        .unwrap();
    let credential = add(&world, json!({"token": "dated"})).await;
    assert_eq!((credential.expires_at, warnings(&credential)), (Some(ends_at), vec![]));

    sleep(DAY * 11).await;
    let watching = watch(&world);
    sleep(MINUTE * 5).await;
    drop(watching);
    let raised = alerts(&world, AlertKind::CredentialExpiring).await;
    assert!(raised.len() == 1 && raised[0].message.contains("kwit credentials enroll"), "{raised:?}");
    assert_eq!(warnings(&now(&world, &credential).await), ["credential-expiring"]);

    sleep(DAY * 30).await;
    let problem = world.engine.credentials(ALL).test(credential.id).await.unwrap().problem.unwrap();
    assert!(problem.message.contains("expired"), "{problem:?}");
}

#[tokio::test(start_paused = true)]
async fn a_token_with_no_date_is_warned_of_until_ksef_gives_it_one() {
    let world = world().await;
    let credential = add(&world, json!({"token": "old"})).await;
    assert_eq!((credential.expires_at, warnings(&credential)), (None, vec!["expiry-unknown"]));

    let (context, holder, ends_at) = (SELLER.to_owned(), "old".to_owned(), world.now() + DAY * 300);
    world
        .sandbox
        .grant(Grant { context, holder, permissions: vec![InvoiceWrite], valid_to: Some(ends_at) })
        .unwrap();
    sleep(DAY * 7).await;
    let _watching = watch(&world);
    sleep(MINUTE * 5).await;
    let credential = now(&world, &credential).await;
    assert_eq!((credential.expires_at, warnings(&credential)), (Some(ends_at), vec![]));
}

#[tokio::test(start_paused = true)]
async fn a_tokens_own_text_gives_its_end_if_ksefs_list_does_not() {
    let world = world().await;
    let missing = Effect::HttpError { status: 404, html: false, after_effect: false };
    world.sandbox.script(Fault::new(missing).on(Route::TokensRev2)).unwrap();
    let token = format!("20270201-EC-0123456789-ABCDEF0123-45|nip-{SELLER}|exp-20270502|0f0f");
    assert_eq!(
        add(&world, json!({"token": token})).await.expires_at.unwrap().to_string(),
        "2027-05-02T22:00:00Z"
    );
}

#[tokio::test(start_paused = true)]
async fn a_login_must_be_allowed_its_job() {
    let world = world().await;
    grant(&world, SELLER, "reader", &[InvoiceRead]);
    grant(&world, SELLER, "writer", &[InvoiceWrite]);
    let problem = refusal(try_to_add(&world, json!({"token": "reader"})).await);
    assert!(problem.code == "no-permission" && problem.next_step.contains("InvoiceWrite"), "{problem:?}");
    let problem = refusal(try_to_add(&world, json!({"token": "writer", "sync": true})).await);
    assert!(problem.code == "no-permission" && problem.next_step.contains("InvoiceRead"), "{problem:?}");

    // A client that only fetches needs no right to send, but one that has been sending must not lose it.
    let fetching = add(&world, json!({"token": "reader", "sync": true})).await;
    assert_eq!((fetching.details.rights.send, fetching.details.rights.read), (Some(false), Some(true)));
    change(&world, &fetching, json!({"token": "both"})).await;
    assert_eq!(
        refusal(put(&world, ALL, Some(fetching.id), json!({"token": "reader"})).await).code,
        "no-permission"
    );
    assert!(world.sandbox.ledger().unwrap().copies.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_right_that_is_withdrawn_shows_in_a_test_and_one_that_is_not_listed_does_no_harm() {
    let world = world().await;
    world.sandbox.script(Fault::new(Effect::ListEmpty).on(Route::OwnPermissions).once()).unwrap();
    let credential = add(&world, with(personal_certificate(), json!({"sync": true}))).await;
    assert_eq!((credential.details.rights.send, warnings(&credential)), (Some(true), vec![]));

    grant(&world, SELLER, PESEL, &[InvoiceRead]);
    assert_eq!(
        warnings(&world.engine.credentials(ALL).test(credential.id).await.unwrap()),
        ["no-permission"]
    );
}

#[tokio::test(start_paused = true)]
async fn a_login_whose_rights_cannot_be_learnt_does_not_push_a_working_one_out() {
    let world = world().await;
    let credential = add(&world, json!({"token": "working"})).await;
    grant(&world, SELLER, PESEL, &[InvoiceRead]);
    world.sandbox.script(Fault::new(Effect::LoseReply).on(Route::OwnPermissions)).unwrap();
    assert_eq!(
        refusal(put(&world, ALL, Some(credential.id), personal_certificate()).await).code,
        "no-permission"
    );

    world.sandbox.script(Fault::new(Effect::LoseRequest).on(Route::OpenOnline)).unwrap();
    let held = change(&world, &credential, personal_certificate()).await;
    assert_eq!((held.kind.as_str(), replacement_status(&held)), ("token", Some(ReplacementStatus::Pending)));
}

#[tokio::test(start_paused = true)]
async fn a_representative_a_groups_member_and_a_local_unit_file_under_their_own_names() {
    let (issuer, address) =
        (nip(5), "<Adres><KodKraju>PL</KodKraju><AdresL1>ul. Zmyślona 1</AdresL1></Adres>");
    let party = format!(
        "<DaneIdentyfikacyjne><NIP>{issuer}</NIP><Nazwa>Wystawca</Nazwa></DaneIdentyfikacyjne>{address}"
    );
    for named in [
        format!("<PodmiotUpowazniony>{party}<RolaPU>3</RolaPU></PodmiotUpowazniony>"),
        format!("<Podmiot3>{party}<Rola>7</Rola></Podmiot3>"),
        format!("<Podmiot3>{party}<Rola>9</Rola></Podmiot3>"),
    ] {
        let mut setup = Setup { record_exchanges: true, ..Setup::default() };
        setup.config.environment = Environment::Test;
        let world = World::new(setup).await;
        let _node = world.start();
        add(&world, with(certificate(Some(&issuer), 2040), json!({"context": issuer}))).await;
        let xml = String::from_utf8(fa3(SELLER, "FV/1", world.today()))
            .unwrap()
            .replace("</Podmiot2>", &format!("</Podmiot2>{named}"));
        let id = world.hand_in(xml.into_bytes(), IntakeOptions::default()).await.unwrap().invoice.id;
        assert_eq!(world.verdict(id, HOUR).await.invoice.state, State::Accepted, "{named}");
        // Without this, the test system would not check ids as production does.
        let opened = world
            .sandbox
            .exchanges()
            .unwrap()
            .into_iter()
            .find(|it| it.path == "/v2/sessions/online")
            .unwrap();
        assert!(opened.request_headers["x-ksef-feature"].contains("subject-identifier-validation"));
    }
}

fn self_billed(world: &World, seller: &str, number: &str) -> Vec<u8> {
    String::from_utf8(fa3(seller, number, world.today())).unwrap().replace("<P_17>2", "<P_17>1").into_bytes()
}

#[tokio::test(start_paused = true)]
async fn a_buyer_bills_itself_under_its_own_name() {
    let world = world().await;
    let (_node, seal) = (world.start(), certificate(Some(BUYER), 2040));
    assert_eq!(refusal(try_to_add(&world, seal.clone()).await).code, "no-permission");
    let credential = add(&world, json!({"token": "sellers"})).await;
    let id = world
        .hand_in(self_billed(&world, SELLER, "SB/1"), IntakeOptions::default())
        .await
        .unwrap()
        .invoice
        .id;
    let problem = world.verdict(id, HOUR).await.invoice.problem.unwrap();
    assert!(problem.next_step.contains("`context`"), "{problem:?}");

    change(&world, &credential, with(seal, json!({"context": BUYER, "force": true}))).await;
    sleep(MINUTE).await;
    let invoice = world.invoice(id).await.invoice;
    assert_eq!((invoice.state, invoice.seller.tax_id.unwrap().national()), (State::Accepted, SELLER));
    let calls = world.sandbox.ledger().unwrap().calls;
    assert_eq!(
        calls.iter().rfind(|it| it.route == Route::SendInvoice).unwrap().context.as_deref(),
        Some(BUYER)
    );
}

#[tokio::test(start_paused = true)]
async fn sellers_under_one_context_share_its_quota() {
    let world = world().await;
    let mut ids = Vec::new();
    for seller in (0..3).map(nip) {
        add(&world, json!({"nip": seller, "token": "buyers", "context": BUYER})).await;
        for number in 0..70 {
            let options = IntakeOptions { mode: Some(Mode::Online), ..IntakeOptions::default() };
            ids.push(
                world
                    .hand_in(self_billed(&world, &seller, &format!("SB/{number}")), options)
                    .await
                    .unwrap()
                    .invoice
                    .id,
            );
        }
    }
    let _node = world.start();
    for id in ids {
        assert_eq!(world.verdict(id, HOUR * 3).await.invoice.state, State::Accepted);
    }
    assert!(world.sandbox.ledger().unwrap().calls.iter().all(|it| it.throttle.is_none()));
}

#[tokio::test(start_paused = true)]
async fn a_context_gives_no_way_into_another_taxpayers_invoices() {
    let world = world().await;
    let credential = add(&world, with(certificate(None, 2040), json!({"client": "acme"}))).await;
    let moved = put(&world, &key_of("acme"), Some(credential.id), json!({"context": BUYER})).await;
    assert_eq!(moved.unwrap_err().slug(), "forbidden");
    let fetching = put(&world, ALL, Some(credential.id), json!({"context": BUYER, "sync": true})).await;
    assert_eq!(fetching.unwrap_err().slug(), "invalid-credential");
}

/// A credential whose invoice is at KSeF for an hour, and a person who cannot see its session.
async fn with_an_invoice_under_way(world: &World) -> (Credential, kwit_core::InvoiceId) {
    let credential = add(world, json!({"token": "first"})).await;
    world
        .sandbox
        .script(Fault::new(Effect::SlowProcessing { duration: SignedDuration::from_hours(1) }).once())
        .unwrap();
    let id = world.submit("FV/1", Mode::Online).await;
    sleep(MINUTE).await;
    grant(world, SELLER, PESEL, &[InvoiceWrite]);
    (credential, id)
}

#[tokio::test(start_paused = true)]
async fn a_login_that_could_not_see_the_old_ones_sessions_waits_for_them() {
    let world = world().await;
    let _node = world.start();
    let (credential, id) = with_an_invoice_under_way(&world).await;
    let held = change(&world, &credential, personal_certificate()).await;
    let problem = held.replacement.unwrap().problem;
    assert!(
        problem.code == "sessions-out-of-sight" && problem.next_step.contains("Introspection"),
        "{problem:?}"
    );
    assert_eq!(held.kind, "token");

    sleep(HOUR * 3).await;
    let invoice = world.invoice(id).await.invoice;
    assert_eq!((invoice.state, invoice.receipt_ready), (State::Accepted, true));
    assert_eq!(now(&world, &credential).await.kind, "certificate");
}

#[tokio::test(start_paused = true)]
async fn a_borrower_that_begins_to_send_while_the_switch_waits_is_waited_for_too() {
    let world = world().await;
    let (_node, lender) = (world.start(), add(&world, json!({"nip": nip(0), "token": "t"})).await);
    let lender = change(&world, &lender, certificate(None, 2040)).await;
    let mut ids = Vec::new();
    for seller in [SELLER, &nip(1)] {
        add(&world, json!({"nip": seller, "uses": lender.id})).await;
        grant(&world, seller, PESEL, &[InvoiceWrite]);
    }
    for (seller, hours) in [(SELLER, 1), (&nip(1), 3)] {
        let slow = Effect::SlowProcessing { duration: SignedDuration::from_hours(hours) };
        world.sandbox.script(Fault::new(slow).once()).unwrap();
        ids.push(
            world
                .hand_in(fa3(seller, "FV/1", world.today()), IntakeOptions::default())
                .await
                .unwrap()
                .invoice
                .id,
        );
        sleep(MINUTE).await;
        if seller == SELLER {
            assert!(change(&world, &lender, personal_certificate()).await.replacement.is_some());
        }
    }
    sleep(HOUR * 5).await;
    for id in ids {
        assert_eq!(world.invoice(id).await.invoice.state, State::Accepted);
    }
    assert_eq!(now(&world, &lender).await.version, lender.version + 1);
}

#[tokio::test(start_paused = true)]
async fn a_forced_switch_names_the_right_that_finds_the_invoice_again() {
    let world = world().await;
    let _node = world.start();
    let (credential, id) = with_an_invoice_under_way(&world).await;
    change(&world, &credential, personal_certificate()).await;
    assert_eq!(change(&world, &credential, json!({"force": true})).await.kind, "certificate");
    let problem = world.verdict(id, MINUTE * 30).await.invoice.problem.unwrap();
    assert!(problem.code == "session-lost" && problem.next_step.contains("Introspection"), "{problem:?}");

    // This leaves a token from before the grant.
    assert_files(&world, "FV/2").await;
    sleep(MINUTE * 2).await;
    grant(&world, SELLER, PESEL, &[InvoiceWrite, Introspection]);
    world
        .engine
        .invoices(ALL)
        .retry(id, Decision { actor: "accountant".to_owned(), note: None })
        .await
        .unwrap();
    assert_eq!(world.verdict(id, HOUR * 2).await.invoice.state, State::Accepted);
    assert_eq!(world.sandbox.ledger().unwrap().copies.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_seal_may_list_several_ids() {
    let world = world().await;
    let _node = world.start();
    for (index, ids) in
        [format!("VATPL-{SELLER} NTRPL-0000123456"), format!("NTRPL-0000123456 VATPL-{SELLER}")]
            .iter()
            .enumerate()
    {
        add(&world, certificate_of(97, ids)).await;
        assert_files(&world, &format!("FV/{index}")).await;
    }
}

#[tokio::test(start_paused = true)]
async fn only_an_offline_certificate_signs_codes_and_only_within_its_dates() {
    let world = world().await;
    let (certificate, key) = pem(None, 2040);
    let login_kind = json!({"token": "t", "offline_certificate": certificate, "offline_private_key": key});
    assert!(try_to_add(&world, login_kind).await.unwrap_err().to_string().contains("Offline kind"));

    add(&world, with(json!({"token": "t"}), offline_certificate(2027))).await;
    for (number, is_signed) in [("FV/1", true), ("FV/2", false)] {
        let options = IntakeOptions { issued_offline: Some(true), ..IntakeOptions::default() };
        let invoice = world.hand_in(fa3(SELLER, number, world.today()), options).await.unwrap().invoice;
        assert_eq!((invoice.qr.certificate.is_some(), invoice.warnings.is_empty()), (is_signed, is_signed));
        sleep(DAY * 2).await;
    }
}
