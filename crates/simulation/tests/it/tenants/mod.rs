//! Changing credentials and clients while invoices and networks go on.

mod disabled;
mod enrollment;
mod lending;
mod replacements;
mod rights;

use std::time::Duration;

use kwit_core::{Environment, Id, Mode, State};
use kwit_engine::{
    Alert, AlertFilter, AlertKind, Credential, CredentialStatus, Paging, ReplacementStatus, Result,
    TenantScope,
};
use kwit_sandbox::{Effect, Fault, Grant, KsefRoute as Route, Permission};
use kwit_simulation::{SELLER, Setup, World, offline_pem};
use serde_json::{Value, json};
use tokio::time::sleep;
use tokio_util::sync::{CancellationToken, DropGuard};

const ALL: &TenantScope = &TenantScope::Operator;
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const DAY: Duration = Duration::from_secs(24 * 3600);
const PESEL: &str = "90010112349";

/// No seller has a stand-in here.
async fn world() -> World {
    let mut setup = Setup::default();
    setup.config.environment = Environment::Test;
    World::new(setup).await
}

fn key_of(client: &str) -> TenantScope {
    TenantScope::Client(client.parse().unwrap())
}

async fn put(world: &World, tenant: &TenantScope, id: Option<Id>, fields: Value) -> Result<Credential> {
    world.engine.credentials(tenant).put(id, serde_json::from_value(fields).unwrap()).await
}

/// Adds a KSeF credential, for [`SELLER`] unless `fields` name another.
async fn add(world: &World, fields: Value) -> Credential {
    put(world, ALL, None, with(json!({"channel": "PL-KSEF", "nip": SELLER}), fields)).await.unwrap()
}

async fn change(world: &World, credential: &Credential, fields: Value) -> Credential {
    put(world, ALL, Some(credential.id), fields).await.unwrap()
}

async fn now(world: &World, credential: &Credential) -> Credential {
    world.engine.credentials(ALL).get(credential.id).await.unwrap()
}

fn with(mut fields: Value, more: Value) -> Value {
    fields.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    fields
}

/// A certificate and its key. The sandbox takes one with a NIP for that taxpayer alone, and any other for all.
fn pem(nip: Option<&str>, last_year: i32) -> (String, String) {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let mut params = rcgen::CertificateParams::default();
    params.not_after = rcgen::date_time_ymd(last_year, 2, 3);
    if let Some(nip) = nip {
        params
            .distinguished_name
            .push(rcgen::DnType::CustomDnType(vec![2, 5, 4, 97]), format!("VATPL-{nip}"));
    }
    (params.self_signed(&key).unwrap().pem(), key.serialize_pem())
}

fn certificate(nip: Option<&str>, last_year: i32) -> Value {
    let (certificate, key) = pem(nip, last_year);
    json!({"certificate": certificate, "private_key": key})
}

fn offline_certificate(last_year: i32) -> Value {
    let (certificate, key) = offline_pem(last_year);
    json!({"offline_certificate": certificate, "offline_private_key": key})
}

/// A certificate whose subject has `value` in the attribute `2.5.4.{arc}`.
fn certificate_of(arc: u64, value: &str) -> Value {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let mut params = rcgen::CertificateParams::default();
    params.distinguished_name.push(rcgen::DnType::CustomDnType(vec![2, 5, 4, arc]), value);
    json!({"certificate": params.self_signed(&key).unwrap().pem(), "private_key": key.serialize_pem()})
}

fn personal_certificate() -> Value {
    certificate_of(5, &format!("PNOPL-{PESEL}"))
}

fn grant(world: &World, context: &str, holder: &str, permissions: &[Permission]) {
    let (context, holder, permissions) = (context.to_owned(), holder.to_owned(), permissions.to_vec());
    world.sandbox.grant(Grant { context, holder, permissions, valid_to: None }).unwrap();
}

fn refusal(result: Result<Credential>) -> kwit_core::Problem {
    match result {
        Err(kwit_engine::Error::CredentialRefused(problem)) => *problem,
        other => panic!("{other:?}"),
    }
}

fn begin_outage(world: &World) {
    world.sandbox.script(Fault::new(Effect::Refuse)).unwrap();
}

fn replacement_status(credential: &Credential) -> Option<ReplacementStatus> {
    credential.replacement.as_ref().map(|it| it.status)
}

fn calls(world: &World, route: Route) -> usize {
    world.sandbox.ledger().unwrap().calls.iter().filter(|call| call.route == route).count()
}

async fn assert_files(world: &World, number: &str) {
    let id = world.submit(number, Mode::Online).await;
    assert_eq!(world.verdict(id, HOUR).await.invoice.state, State::Accepted);
}

/// Raises alerts until the result is dropped.
fn watch(world: &World) -> DropGuard {
    let (engine, stop) = (world.engine.clone(), CancellationToken::new());
    let guard = stop.clone().drop_guard();
    tokio::spawn(async move { engine.run_background_jobs(&stop).await });
    guard
}

async fn alerts(world: &World, kind: AlertKind) -> Vec<Alert> {
    let filter = AlertFilter { kind: Some(kind), ..AlertFilter::default() };
    world.engine.monitoring(ALL).alerts(filter, Paging::default()).await.unwrap().items
}
