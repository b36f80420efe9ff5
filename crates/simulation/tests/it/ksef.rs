//! What the connector does on a good day, beyond plain sending.

use std::time::Duration;

use base64::{Engine, prelude::BASE64_STANDARD};

use kwit_core::{Invoice, Mode, State};
use kwit_engine::{CredentialStatus, IntakeOptions, TenantScope};
use kwit_sandbox::{Effect, Fault, KsefEffect, KsefRoute as Route, SessionKind};
use kwit_simulation::{SELLER, Setup, World, fa3};
use serde_json::{Value, json};

const PATIENCE: Duration = Duration::from_secs(3600);

async fn deliver(world: &World, bytes: Vec<u8>, options: IntakeOptions) -> Invoice {
    let id = world.hand_in(bytes, options).await.unwrap().invoice.id;
    world.verdict(id, PATIENCE).await.invoice
}

fn offline(mode: Mode) -> IntakeOptions {
    IntakeOptions { mode: Some(mode), issued_offline: Some(true), ..IntakeOptions::default() }
}

/// A self-signed seal for the taxpayer `nip`, as a credential of [`SELLER`]'s.
fn seal(nip: &str, algorithm: &'static rcgen::SignatureAlgorithm) -> Value {
    let key = rcgen::KeyPair::generate_for(algorithm).unwrap();
    let mut params = rcgen::CertificateParams::default();
    params.distinguished_name.push(rcgen::DnType::CustomDnType(vec![2, 5, 4, 97]), format!("VATPL-{nip}"));
    let certificate = params.self_signed(&key).unwrap().pem();
    json!({"channel": "PL-KSEF", "nip": SELLER, "certificate": certificate, "private_key": key.serialize_pem()})
}

async fn put(world: &World, credential: Value) -> kwit_engine::Result<CredentialStatus> {
    let new = serde_json::from_value(credential).unwrap();
    Ok(world.engine.credentials(&TenantScope::Operator).put(None, new).await?.status)
}

async fn reject_offline_and_correct(world: &World) -> (Invoice, Invoice) {
    world.sandbox.script(Fault::new(KsefEffect::InvoiceStatus { code: 450 }).once()).unwrap();
    let mut bytes = fa3(SELLER, "OFF/1", world.today());
    let rejected = deliver(world, bytes.clone(), offline(Mode::Auto)).await;
    bytes.push(b'\n');
    let options = IntakeOptions {
        technical_correction_of: Some(kwit_core::Replaced::Invoice(rejected.id)),
        ..offline(Mode::Auto)
    };
    (rejected, deliver(world, bytes, options).await)
}

#[tokio::test(start_paused = true)]
async fn a_certificate_of_any_kind_logs_in_and_a_strangers_does_not() {
    let world = World::new(Setup::default()).await;
    let _node = world.start();
    assert!(put(&world, seal("1111111111", &rcgen::PKCS_ECDSA_P256_SHA256)).await.is_err());
    let kinds = [&rcgen::PKCS_RSA_SHA256, &rcgen::PKCS_ECDSA_P256_SHA256, &rcgen::PKCS_ECDSA_P384_SHA384];
    for (n, algorithm) in kinds.into_iter().enumerate() {
        assert_eq!(put(&world, seal(SELLER, algorithm)).await.unwrap(), CredentialStatus::Working);
        let id = world.submit(&format!("FV/{n}"), Mode::Online).await;
        assert_eq!(world.verdict(id, PATIENCE).await.invoice.state, State::Accepted);
    }
    assert!(world.sandbox.ledger().unwrap().calls.iter().all(|call| call.route != Route::TokenLogin));
}

#[tokio::test(start_paused = true)]
async fn offline_is_flagged_by_the_sender_or_marked_by_ksef() {
    let world = World::new(Setup::default()).await;
    let _node = world.start();
    let (today, yesterday) = (world.today(), world.today().yesterday().unwrap());
    for mode in [Mode::Online, Mode::Batch] {
        for (flag, issued, marked) in [(false, today, false), (true, today, true), (false, yesterday, true)] {
            let options = IntakeOptions { issued_offline: Some(flag), ..offline(mode) };
            let invoice =
                deliver(&world, fa3(SELLER, &format!("{mode}/{flag}/{issued}"), issued), options).await;
            assert_eq!(
                (invoice.state, invoice.marked_offline),
                (State::Accepted, marked),
                "{}",
                invoice.number
            );
            assert_eq!(invoice.qr.certificate.is_some(), flag);
            assert_eq!(world.sandbox.ledger().unwrap().copies.last().unwrap().offline, flag);
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_technical_correction_names_the_rejected_bytes() {
    let world = World::new(Setup::default()).await;
    let _node = world.start();
    let (rejected, correction) = reject_offline_and_correct(&world).await;
    assert_eq!((rejected.state, correction.state), (State::Rejected, State::Accepted));
    let copy = world.sandbox.ledger().unwrap().copies.pop().unwrap();
    assert_eq!((copy.kind, copy.offline), (SessionKind::Online, true));
    assert_eq!(copy.corrects, Some(BASE64_STANDARD.encode(rejected.sha256.unwrap().0)));
}

#[tokio::test(start_paused = true)]
async fn an_attachment_goes_by_batch() {
    let world = World::new(Setup::default()).await;
    let _node = world.start();
    let bytes = include_bytes!("../../../../examples/attachment/metered.xml").to_vec();
    assert_eq!(deliver(&world, bytes, IntakeOptions::default()).await.state, State::Accepted);
    assert_eq!(world.sandbox.ledger().unwrap().copies[0].kind, SessionKind::Batch);
}

#[tokio::test(start_paused = true)]
async fn a_large_batch_goes_in_parts_which_can_be_made_again() {
    let world = World::new(Setup::default()).await;
    let missing = Effect::Exception { code: 21205, after_effect: false };
    world.sandbox.script(Fault::new(missing).on(Route::CloseBatch).times(2)).unwrap();
    let (mut random, mut ids) = (fastrand::Rng::with_seed(1), Vec::new());
    for n in 0..12 {
        let mut noise = vec![0; 700_000];
        random.fill(&mut noise);
        let mut bytes = fa3(SELLER, &format!("FV/{n}"), world.today());
        bytes.extend(format!("<!--{}-->", BASE64_STANDARD.encode(noise)).bytes());
        ids.push(world.hand_in(bytes, IntakeOptions::default()).await.unwrap().invoice.id);
    }
    let _node = world.start();
    for id in ids {
        assert_eq!(world.verdict(id, PATIENCE).await.invoice.state, State::Accepted);
    }
    let calls = world.sandbox.ledger().unwrap().calls;
    let count = |route| calls.iter().filter(|call| call.route == route).count();
    assert_eq!((count(Route::OpenBatch), count(Route::UploadPart)), (1, 4));
}

#[tokio::test(start_paused = true)]
async fn a_batch_keeps_to_the_taxpayers_cap() {
    let world = World::new(Setup { record_exchanges: true, ..Setup::default() }).await;
    // The test system's route for caps needs a login, so the credential's own is borrowed.
    put(&world, json!({"channel": "PL-KSEF", "nip": SELLER, "token": "t"})).await.unwrap();
    let redeemed = world
        .sandbox
        .exchanges()
        .unwrap()
        .into_iter()
        .find(|it| it.path.ends_with("/redeem"))
        .unwrap()
        .reply_body
        .unwrap();
    let redeemed: Value = serde_json::from_str(&redeemed).unwrap();
    let cap = json!({"maxInvoiceSizeInMB": 1, "maxInvoiceWithAttachmentSizeInMB": 3, "maxInvoices": 4});
    let caps =
        json!({"onlineSession": cap, "batchSession": cap, "collectiveIdentifier": {"maxInvoices": 500}});
    let request = http::Request::post("http://127.0.0.1:9090/v2/testdata/limits/context/session")
        .header("authorization", format!("Bearer {}", redeemed["accessToken"]["token"].as_str().unwrap()))
        .header("content-type", "application/json");
    let reply = world.sandbox.call(request.body(caps.to_string().into()).unwrap()).await.unwrap();
    assert!(reply.status().is_success(), "{reply:?}");

    let mut ids = Vec::new();
    for n in 0..20 {
        ids.push(world.submit(&format!("FV/{n}"), [Mode::Online, Mode::Batch][n % 2]).await);
    }
    let _node = world.start();
    let mut sessions = std::collections::BTreeSet::new();
    for id in ids {
        let detail = world.verdict(id, PATIENCE).await;
        assert_eq!((detail.invoice.state, detail.attempts.len()), (State::Accepted, 1));
        sessions.insert(detail.attempts[0].session.clone());
    }
    assert_eq!(sessions.len(), 6);
}

#[tokio::test(start_paused = true)]
async fn an_online_sessions_receipt_is_archived_once_it_has_idled() {
    let world = World::new(Setup::default()).await;
    let _node = world.start();
    let invoice = deliver(&world, fa3(SELLER, "FV/1", world.today()), IntakeOptions::default()).await;
    assert!(world.engine.invoices(&TenantScope::Operator).session_receipt(invoice.id).await.is_err());
    tokio::time::sleep(Duration::from_secs(310)).await;
    let receipt = world.engine.invoices(&TenantScope::Operator).session_receipt(invoice.id).await.unwrap();
    assert!(String::from_utf8_lossy(&receipt.bytes).contains(&invoice.network_id.unwrap()));
}

#[tokio::test(start_paused = true)]
async fn a_session_that_expired_while_no_node_ran_is_not_used_and_still_gets_its_receipt() {
    let world = World::new(Setup::default()).await;
    let node = world.start();
    let first = deliver(&world, fa3(SELLER, "FV/1", world.today()), IntakeOptions::default()).await;
    node.stop().await;
    tokio::time::sleep(Duration::from_secs(8 * 24 * 3600)).await;

    let second = world.submit("FV/2", Mode::Online).await;
    let _node = world.start();
    let second = world.verdict(second, PATIENCE).await;
    assert_eq!((second.invoice.state, second.attempts.len()), (State::Accepted, 1));
    assert!(world.engine.invoices(&TenantScope::Operator).session_receipt(first.id).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_thousand_handed_in_one_by_one_are_accepted_within_five_seconds() {
    let world = World::new(Setup::default()).await;
    let _node = world.start();
    let (started, mut ids) = (world.now(), Vec::new());
    for n in 0..1000 {
        ids.push(world.submit(&format!("FV/{n}"), Mode::Auto).await);
        tokio::time::sleep(Duration::from_millis(3)).await;
    }
    for id in ids {
        assert_eq!(world.verdict(id, PATIENCE).await.invoice.state, State::Accepted);
    }
    assert!(world.now() < started + Duration::from_secs(5), "{}", world.now());
    let calls = world.sandbox.ledger().unwrap().calls;
    assert!(calls.iter().filter(|call| call.route == Route::OpenBatch).count() <= 2);
}

#[tokio::test(start_paused = true)]
async fn a_duplicate_that_could_not_be_checked_is_checked_again_on_retry() {
    let world = World::new(Setup::default()).await;
    let _node = world.start();
    for mode in [Mode::Online, Mode::Batch] {
        for fault in [
            Fault::new(Effect::AlreadyFiled { same_bytes: true }),
            Fault::new(KsefEffect::WrongOriginalSession { names: kwit_sandbox::OriginalSession::Missing }),
            Fault::new(Effect::Exception { code: 21164, after_effect: false }).on(Route::DownloadInvoice),
        ] {
            world.sandbox.script(fault).unwrap();
        }
        let id = world.submit(mode.as_str(), mode).await;
        assert_eq!(world.verdict(id, PATIENCE).await.invoice.state, State::Blocked);
        world.sandbox.clear_faults().unwrap();
        let decision = kwit_engine::Decision { actor: "accountant".to_owned(), note: None };
        world.engine.invoices(&TenantScope::Operator).retry(id, decision).await.unwrap();
        let detail = world.verdict(id, PATIENCE).await;
        assert_eq!((detail.invoice.state, detail.attempts.len()), (State::Accepted, 1));
    }
}

#[tokio::test(start_paused = true)]
#[ignore = "needs ../shared and the Python peers"]
async fn every_request_fits_the_official_contract() {
    use Route::*;
    let world = World::new(Setup { record_exchanges: true, ..Setup::default() }).await;
    let _node = world.start();
    reject_offline_and_correct(&world).await;
    world
        .sandbox
        .script(
            Fault::new(Effect::HttpError { status: 404, html: false, after_effect: false }).on(TokensRev2),
        )
        .unwrap();
    put(&world, json!({"channel": "PL-KSEF", "nip": SELLER, "token": "t"})).await.unwrap();
    put(&world, seal(SELLER, &rcgen::PKCS_ECDSA_P256_SHA256)).await.unwrap();
    let seller = serde_json::from_value(json!({"channel": "PL-KSEF", "nip": SELLER})).unwrap();
    world.engine.credentials(&TenantScope::Operator).enroll(None, seller, Default::default()).await.unwrap();
    for fault in [
        Fault::new(Effect::LoseReply).on(SendInvoice).once(),
        Fault::new(Effect::ExpireAccessToken).on(OpenBatch).once(),
        Fault::new(KsefEffect::ExpireLink).on(UpoLink),
        Fault::new(Effect::AlreadyFiled { same_bytes: false }).for_invoice("FV/3"),
        Fault::new(KsefEffect::WrongOriginalSession { names: kwit_sandbox::OriginalSession::Own }),
    ] {
        world.sandbox.script(fault).unwrap();
    }
    for (number, mode) in [("FV/1", Mode::Online), ("FV/2", Mode::Batch), ("FV/3", Mode::Batch)] {
        world.verdict(world.submit(number, mode).await, PATIENCE).await;
    }
    tokio::time::sleep(Duration::from_secs(400)).await;

    let calls = world.sandbox.ledger().unwrap().calls;
    let logins = [PublicKeys, Challenge, TokenLogin, XadesLogin, LoginStatus, Redeem, Refresh];
    let writes = [OpenOnline, SendInvoice, CloseOnline, OpenBatch, UploadPart, CloseBatch];
    let reads = [RateLimits, ContextLimits, InvoiceStatus, SessionStatus, SessionInvoices, FailedInvoices];
    let upkeep = [
        OwnPermissions,
        Tokens,
        CertificateLimits,
        EnrollmentData,
        Enroll,
        EnrollmentStatus,
        QueryCertificates,
        RetrieveCertificates,
    ];
    for route in
        [&logins[..], &writes, &reads, &upkeep, &[SessionUpo, InvoiceUpoByNumber, DownloadInvoice]].concat()
    {
        assert!(calls.iter().any(|call| call.route == route), "{route:?} was never called");
    }
    let file = tempfile::NamedTempFile::new().unwrap();
    serde_json::to_writer(&file, &world.sandbox.exchanges().unwrap()).unwrap();
    let mut check = std::process::Command::new("python3");
    check.current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../.."));
    check.args(["peers/check_openapi.py", "../shared/contracts/ksef"]).arg(file.path());
    assert!(check.status().unwrap().success());
}
