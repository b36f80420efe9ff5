use kwit_core::{Environment, State};
use kwit_engine::{Action, CareKind, CareRetried, Config, CredentialStatus, Resolution};
use kwit_sandbox::KsefRoute as Route;
use kwit_simulation::token_credential;

use super::*;

#[tokio::test(start_paused = true)]
async fn a_clash_says_why_what_next_and_how_long_is_left() {
    let world = world().await;
    let _node = world.start();
    script_for(&world, "A", Effect::AlreadyFiled { same_bytes: false });
    let (id, fine) = (world.submit("A", Mode::Online).await, world.submit("B", Mode::Online).await);
    world.verdict(fine, HOUR).await;
    let detail = world.verdict(id, HOUR).await;

    let [entry] = &care(&world).await[..] else { panic!("one entry") };
    assert_eq!((entry.kind, entry.code.as_str()), (CareKind::Blocked, "number-clash"));
    let problem = detail.invoice.problem.unwrap();
    assert_eq!((&entry.cause, &entry.next_step), (&problem.message, &problem.next_step));
    assert_eq!(entry.references.network_code.as_deref(), Some("440"));
    assert!(entry.references.session.is_some() && entry.references.session == detail.attempts[0].session);
    assert_eq!(entry.seconds_left.unwrap() / 3600, 38, "from 09:00 in Warsaw to the end of the next day");

    world.engine.invoices(ALL).resolve(id, Resolution::Elsewhere, decision()).await.unwrap();
    assert!(care(&world).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_mended_invoice_deals_with_the_rejected_one() {
    let world = world().await;
    let _node = world.start();
    script_for(&world, "A", KsefEffect::InvoiceStatus { code: 450 });
    world.verdict(world.submit("A", Mode::Online).await, HOUR).await;
    assert_eq!(care(&world).await[0].kind, CareKind::Rejected);
    let retried = world.engine.care(ALL).retry(CareFilter::default(), decision()).await.unwrap();
    assert_eq!(retried, CareRetried { retried: 0, skipped: 1 });

    submit(&world, "local", "A", days_ago(&world, 1)).await;
    assert!(care(&world).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn an_hour_without_a_verdict_needs_care_until_the_verdict() {
    let world = world().await;
    let (_node, _duties) = (world.start(), Attendant::alone(&world.engine));
    script_for(&world, "A", Effect::SlowProcessing { duration: (HOUR * 2).try_into().unwrap() });
    let id = world.submit("A", Mode::Online).await;
    sleep(MINUTE * 59).await;
    assert!(care(&world).await.is_empty());
    sleep(MINUTE * 2).await;
    assert_eq!(care(&world).await[0].kind, CareKind::Undecided);

    assert_eq!(world.verdict(id, HOUR * 2).await.invoice.state, State::Accepted);
    assert!(care(&world).await.is_empty());
    let [alert] = &alerts(&world, AlertKind::CareNeeded).await[..] else { panic!("one alert") };
    assert_eq!(alert.about.code.as_deref(), Some("undecided"));
}

#[tokio::test(start_paused = true)]
async fn a_refused_credential_leads_the_list_and_one_retry_frees_all() {
    let world = world().await;
    let credential = world.engine.credentials(ALL).put(None, token_credential(SELLER)).await.unwrap();
    let refusal = world.sandbox.script(Fault::new(Effect::LoginStatus { code: 450 })).unwrap();
    let (_node, _duties) = (world.start(), Attendant::alone(&world.engine));
    let (newer, older) = (
        submit(&world, "local", "A", world.today()).await,
        submit(&world, "local", "B", days_ago(&world, 1)).await,
    );
    sleep(MINUTE * 3).await;

    let entries = care(&world).await;
    assert_eq!(entries[0].credential.as_ref().unwrap().id, credential.id);
    assert_eq!(Vec::from_iter(entries[1..].iter().map(|it| it.invoice.as_ref().unwrap().id)), [older, newer]);
    let [alert] = &alerts(&world, AlertKind::CredentialRefused).await[..] else { panic!("one alert") };
    assert_eq!(alert.about.credential, Some(credential.id));

    world.sandbox.clear_fault(refusal).unwrap();
    let retried = world.engine.care(ALL).retry(CareFilter::default(), decision()).await.unwrap();
    assert_eq!(retried, CareRetried { retried: 3, skipped: 0 });
    let detail = world.verdict(older, MINUTE).await;
    assert_eq!(detail.invoice.state, State::Accepted);
    assert!(detail.history.iter().any(|it| it.action == Action::Retried && it.note == decision().note));
    assert!(care(&world).await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_credential_with_no_invoices_can_be_retried_too() {
    let world = world().await;
    let id = world.engine.credentials(ALL).put(None, token_credential(SELLER)).await.unwrap().id;
    world.sandbox.script(Fault::new(Effect::LoginStatus { code: 450 }).once()).unwrap();
    assert_eq!(world.engine.credentials(ALL).test(id).await.unwrap().status, CredentialStatus::Refused);
    let _node = world.start();
    world.engine.care(ALL).retry(CareFilter::default(), decision()).await.unwrap();
    sleep(SECOND * 10).await;
    assert_eq!(world.engine.credentials(ALL).get(id).await.unwrap().status, CredentialStatus::Working);
}

#[tokio::test(start_paused = true)]
async fn retrying_an_unknown_outcome_asks_and_never_resends() {
    let world = world().await;
    world.sandbox.script(Fault::new(Effect::LoseReply).on(Route::SendInvoice).once()).unwrap();
    let blind = Fault::new(Effect::HttpError { status: 500, html: false, after_effect: false });
    let id = submit(&world, "local", "A", days_ago(&world, 9)).await;
    let _node = world.start();
    while world.invoice(id).await.invoice.state != State::Reconciling {
        sleep(SECOND / 100).await;
    }
    let blind = world.sandbox.script(blind).unwrap();
    assert_eq!(care(&world).await[0].kind, CareKind::Late);
    assert_eq!(world.engine.care(ALL).retry(CareFilter::default(), decision()).await.unwrap().retried, 1);
    sleep(MINUTE).await;
    world.sandbox.clear_fault(blind).unwrap();

    assert_eq!(world.verdict(id, HOUR).await.invoice.state, State::Accepted);
    assert_eq!(world.sandbox.ledger().unwrap().copies.len(), 1);
}

#[tokio::test(start_paused = true)]
async fn a_missing_credential_is_not_mended_by_a_retry() {
    let world = World::new(Setup { config: Config::new(Environment::Test), ..Setup::default() }).await;
    world.submit("A", Mode::Auto).await;
    let filter = CareFilter { code: Some("no-credential".to_owned()), ..CareFilter::default() };
    let retried = world.engine.care(ALL).retry(filter, decision()).await.unwrap();
    assert_eq!(retried, CareRetried { retried: 0, skipped: 1 });
}
