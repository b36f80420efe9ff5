//! An office on a busy day, with something of every kind on its pages.

use std::time::Duration;

use kwit_core::{BuyerAnswer, ClientId, CopyRecipient, Environment, InvoiceId};
use kwit_engine::{
    ClientSettings, Decision, IntakeOptions, NewAnswer, NewCopy, NewCredential, NewPayment, SyncOptions,
    TenantScope, WebhookSettings,
};
use kwit_sandbox::{Effect, Fault, KsefEffect, SmtpRoute, Supply};
use kwit_simulation::{Node, SELLER, Setup, Trade, Way, World, fa3, peppol, romanian, token_credential};
use serde_json::{Value, json};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

use super::rig::{Rig, setup};
use crate::watched_folders::troubled_folder;

pub const ALL: &TenantScope = &TenantScope::Operator;
pub const BAKERY: &str = "piekarnia";
const MINUTES: Duration = Duration::from_secs(20 * 60);

pub struct Office {
    pub rig: Rig,
    pub accepted: InvoiceId,
    /// Rejected, and then replaced by `mended`.
    pub replaced: InvoiceId,
    pub mended: InvoiceId,
    pub romanian: InvoiceId,
    pub french_disputed: InvoiceId,
    pub mailed: InvoiceId,
    pub mail_in_doubt: InvoiceId,
    _node: Node,
}

/// Its hours pass in virtual time, so the runtime must have one thread.
pub async fn office() -> Office {
    tokio::time::pause();
    let start = "2027-02-03T09:00:00Z".parse().unwrap();
    let rig = Rig::new(Setup { start, ..setup(Environment::Sandbox) }).await;
    let (world, engine, today) = (&rig.world, &rig.world.engine, rig.world.today());
    let (node, jobs) = (world.start(), engine.clone());
    tokio::spawn(async move { jobs.run_background_jobs(&CancellationToken::new()).await });

    let settings = ClientSettings { tax_ids: Some(vec![format!("PL{SELLER}").into()]), ..Default::default() };
    let bakery = engine.clients(ALL).create(BAKERY.parse().unwrap(), settings).await.unwrap().name;
    for nip in [SELLER, "1111111111"] {
        let credential =
            NewCredential { client: Some(bakery.clone()), sync: Some(true), ..token_credential(nip) };
        engine.credentials(ALL).put(None, credential).await.unwrap();
    }
    let hook = WebhookSettings {
        client: None,
        url: "http://127.0.0.1:1/kwit".to_owned(),
        events: Vec::new(),
        disabled: false,
    };
    engine.webhooks(ALL).create(hook).await.unwrap();
    troubled_folder(engine, BAKERY, &[("FV-9.xml", Some("2027-02-03"))]).await;
    world
        .sandbox
        .supply(&Supply::of(String::from_utf8(fa3("5555555555", "ZAK/77/2027", today)).unwrap()))
        .unwrap();

    for (number, code) in [("FV/2/02/2027", 450), ("FV/3/02/2027", 450), ("PRZ-0001", 450)] {
        world
            .sandbox
            .script(Fault::new(KsefEffect::InvoiceStatus { code }).for_invoice(number).once())
            .unwrap();
    }
    let (accepted, replaced) =
        (rig.invoice(BAKERY, "FV/1/02/2027").await, rig.invoice(BAKERY, "FV/2/02/2027").await);
    rig.invoice(BAKERY, "FV/3/02/2027").await;
    let romanian = sell(world, BAKERY, romanian::invoice("9999999994", "RO-2027-1", today)).await;
    let mailed = sell(world, BAKERY, peppol::xrechnung("DE999999995", "RE-2027-1", today)).await;
    let trade = Trade::open(world, Way::FrPa).await;
    let french_disputed = trade.sell("FR-2027-1").await;
    sell_on_stripe(world).await;
    sleep(MINUTES).await;

    let mended =
        String::from_utf8(fa3(SELLER, "FV/2/02/2027", today)).unwrap().replace("<Nazwa>", "<Nazwa>Nowa ");
    let mended = sell(world, BAKERY, mended).await;
    let decision = Decision { actor: "Office".to_owned(), note: None };
    let copy = NewCopy {
        email: "biuro@nabywca.example".parse::<CopyRecipient>().unwrap(),
        lang: None,
        again: false,
    };
    engine.copies(ALL).request(accepted, copy, decision).await.unwrap();
    let payment = NewPayment {
        reference: "bank-1".to_owned(),
        amount: "100".parse().unwrap(),
        date: today,
        note: None,
    };
    engine.responses(ALL).add_payment(accepted, payment, "Office").await.unwrap();
    engine.inbox(ALL).sync_now(None, SyncOptions::default()).await.unwrap();
    sleep(MINUTES).await;

    world.sandbox.script(Fault::new(Effect::LoseReply).on(SmtpRoute::SmtpDot).once()).unwrap();
    let mail_in_doubt = sell(world, BAKERY, peppol::xrechnung("DE999999995", "RE-2027-2", today)).await;
    let reason_code = Way::FrPa.reason_code().map(str::to_owned);
    let dispute =
        NewAnswer {
            status: BuyerAnswer::Disputed, reason_code, reason: Some("Prix trop élevé".to_owned())
        };
    engine.responses(ALL).answer(trade.received().await[0].id, dispute, "Office").await.unwrap();
    sleep(2 * MINUTES).await;
    tokio::time::resume();
    Office { accepted, replaced, mended, romanian, french_disputed, mailed, mail_in_doubt, _node: node, rig }
}

async fn sell(world: &World, client: &str, document: String) -> InvoiceId {
    let options = IntakeOptions { client: Some(client.parse().unwrap()), ..IntakeOptions::default() };
    world.hand_in(document.into(), options).await.unwrap().invoice.id
}

/// KSeF rejects `PRZ-0001`. `PRZ-0002` is held up, and its deadline has passed.
async fn sell_on_stripe(world: &World) {
    let example = |json: &str| serde_json::from_str::<Value>(json).unwrap();
    let (client, settings): (ClientId, _) =
        (BAKERY.parse().unwrap(), example(include_str!("../../../../../examples/stripe/settings.json")));
    world.engine.sources(ALL).connect(client.clone(), "stripe", settings).await.unwrap();
    world
        .sandbox
        .put_in_stripe(example(include_str!("../../../../../examples/stripe/tax-rate.json")))
        .unwrap();
    let first = example(include_str!("../../../../../examples/stripe/invoice.json"));
    let (mut held, issued) = (first.clone(), world.now().as_second() - 5 * 86_400);
    (held["id"], held["number"]) = (json!("in_held"), json!("PRZ-0002"));
    (held["created"], held["effective_at"], held["total"]) = (json!(issued), json!(issued), json!(11_000));
    for object in [first, held] {
        let event = world.sandbox.put_in_stripe(object).unwrap().unwrap();
        let signature = event.signature(world.now());
        world
            .engine
            .receive_event(client.clone(), "stripe", &signature, event.body.as_bytes())
            .await
            .unwrap();
    }
}
