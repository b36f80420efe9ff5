//! Copies for buyers and alerts by mail, judged by what the sandbox's relay and access point have taken.

mod alerts;
mod both_engines;
mod corrections;
mod faults;
mod hybrids;
mod mail;
mod offline;
mod second_channel;
mod senders;

use std::time::Duration;

use kwit_core::{CopyState, Invoice, InvoiceCopy, InvoiceId, Secret, State};
use kwit_engine::{
    CareEntry, CareFilter, ClientSettings, Decision, Error, IntakeOptions, Paging, Role, TenantScope,
};
use kwit_sandbox::{Effect, Fault, KsefEffect, Network, Route, SmtpRoute::*};
use kwit_simulation::{
    Setup, World,
    sales::{Buyer::*, cancellation, sale},
};
use mailparse::MailHeaderMap;
use serde_json::{Value, json};
use tokio::{task::JoinSet, time::sleep};
use tokio_util::sync::CancellationToken;

const ALL: &TenantScope = &TenantScope::Operator;
const MINUTE: Duration = Duration::from_secs(60);
const HOUR: Duration = Duration::from_secs(3600);
const BUYER: &str = "buyer@buyer.example";
const SENT: (CopyState, &str) = (CopyState::Sent, "");

struct Scene {
    world: World,
}

/// A mail as a library that Kwit does not write with reads it.
#[derive(Debug)]
struct Read {
    to: String,
    from: String,
    subject: String,
    text: String,
    attachments: Vec<(String, Vec<u8>)>,
}

fn decision() -> Decision {
    Decision { actor: "operator".to_owned(), note: None }
}

fn with(mut object: Value, changes: Value) -> Value {
    object.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    object
}

fn standing(copy: &InvoiceCopy) -> (CopyState, &str) {
    (copy.state, copy.problem.as_ref().map_or("", |problem| &problem.code))
}

fn refusal(route: impl Into<Route>, code: u32) -> Fault {
    Fault::new(Effect::Exception { code, after_effect: false }).on(route)
}

fn rules(result: Result<Invoice, Error>) -> Vec<String> {
    let findings = match result {
        Ok(invoice) => invoice.warnings,
        Err(Error::InvalidInvoice(findings)) => findings,
        Err(error) => panic!("{error}"),
    };
    findings.iter().map(|it| format!("{} {}", it.severity, it.rule)).collect()
}

impl Read {
    fn names(&self) -> Vec<&str> {
        self.attachments.iter().map(|(name, _)| name.as_str()).collect()
    }
}

impl Scene {
    async fn new() -> Self {
        Self::with(Setup::default()).await
    }

    async fn with(setup: Setup) -> Self {
        Self { world: World::new(setup).await }
    }

    /// A whole server. Dropping it is a crash.
    fn serve(&self) -> JoinSet<()> {
        let (mut node, engine) = (JoinSet::new(), self.world.engine.clone());
        node.spawn(async move {
            let never = CancellationToken::new();
            tokio::join!(biased; engine.deliver(Role::Server, &never), engine.run_background_jobs(&never));
        });
        node
    }

    fn script(&self, fault: Fault) {
        self.world.sandbox.script(fault).unwrap();
    }

    fn reject(&self, number: &str) {
        self.script(Fault::new(KsefEffect::InvoiceStatus { code: 450 }).for_invoice(number));
    }

    async fn hand_in(&self, invoice: Value) -> Result<Invoice, Error> {
        Ok(self.world.hand_in(invoice.to_string().into(), IntakeOptions::default()).await?.invoice)
    }

    async fn sell(&self, buyer: kwit_simulation::sales::Buyer, number: &str, more: Value) -> InvoiceId {
        self.hand_in(with(sale(buyer, number, self.world.today()), more)).await.unwrap().id
    }

    /// A consumer's invoice that asks for a mail.
    async fn mailed(&self, number: &str) -> InvoiceId {
        self.sell(Consumer, number, json!({"copy_to_email": BUYER})).await
    }

    async fn cancel(&self, original: &str, number: &str) -> InvoiceId {
        self.hand_in(cancellation(original, number, self.world.today())).await.unwrap().id
    }

    async fn after(&self, wait: Duration, id: InvoiceId) -> Invoice {
        sleep(wait).await;
        self.world.invoice(id).await.invoice
    }

    /// The invoice's latest.
    async fn copy_after(&self, wait: Duration, id: InvoiceId) -> InvoiceCopy {
        self.after(wait, id).await.copies.pop().unwrap()
    }

    async fn care(&self) -> Vec<CareEntry> {
        self.world.engine.care(ALL).list(CareFilter::default(), Paging::first(1000)).await.unwrap().items
    }

    async fn set_mail(
        &self,
        tenant: &TenantScope,
        client: &str,
        mail: Value,
    ) -> Result<kwit_engine::Client, Error> {
        let settings = ClientSettings { mail: Some(Secret::new(mail)), ..ClientSettings::default() };
        self.world.engine.clients(tenant).update(client.parse().unwrap(), settings).await
    }

    async fn add_client(&self, name: &str) -> TenantScope {
        let client =
            self.world.engine.clients(ALL).create(name.parse().unwrap(), ClientSettings::default()).await;
        TenantScope::Client(client.unwrap().name)
    }

    /// Each mail's recipient and first attachment.
    fn mailed_files(&self) -> Vec<String> {
        self.mails().iter().map(|it| format!("{} {}", it.to, it.names()[0])).collect()
    }

    fn mails(&self) -> Vec<Read> {
        let read = |(to, message): (String, String)| {
            let mail = mailparse::parse_mail(message.as_bytes()).unwrap();
            let header = |name| mail.headers.get_first_value(name).unwrap();
            let file = |part: &mailparse::ParsedMail<'_>| {
                Some((
                    part.get_content_disposition().params.remove("filename")?,
                    part.get_body_raw().unwrap(),
                ))
            };
            let text = mail.subparts.first().unwrap_or(&mail).get_body().unwrap().replace("\r\n", "\n");
            let attachments = mail.subparts.iter().filter_map(file).collect();
            Read { to, from: header("From"), subject: header("Subject"), text, attachments }
        };
        self.world.sandbox.delivered_mails().unwrap().into_iter().map(read).collect()
    }
}
