//! Peppol and XRechnung: one connector for two channels that share their ways out.
//!
//! No receiver can be asked whether it has an invoice, and none need detect it in a new message. So
//! an invoice keeps the `route` of its first attempt, and what its `carrier` cannot settle goes to a person.

mod addressed;
mod as4;
mod carrier;
mod credential;
mod hand_off;
mod held;
mod inbox;
mod lookup;
mod mail;
mod mailbox;
mod problems;
mod reporting;
mod responses;
mod route;
mod seats;
mod settings;
mod signed;
mod spec;

use std::sync::Arc;

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    TaxId,
    connector::{
        Account, Backlog, Connector, CredentialFacts, Halt, Inbox, Load, Lot, Material, Member, Outcome,
        Permit, Plan, Prepared, Proves, Quota, ReceiptFind, Responses, Shipment, ShipmentReport,
        WantedReceipt,
    },
    spec::ChannelSpec,
};

pub(crate) use self::settings::NETWORK;
use self::{
    addressed::AddressedInvoice,
    as4::As4,
    carrier::{Carrier, Session, Via, document, report},
    credential::Credential,
    hand_off::{Peppyrus, Phoss},
    held::Held,
    mail::Mail,
    mailbox::Mailboxes,
    seats::Seat,
};
pub use self::{
    reporting::ReportingItem,
    settings::{PeppolSandboxKeys, PeppolSettings},
};
use crate::offload::offload;

/// More than one destination may have, so that one which hangs leaves room for the others.
const SENDS_AT_ONCE: usize = seats::MOST + 4;
const POLLS_AT_ONCE: usize = 16;

/// The connector for `PEPPOL` or `DE-XRECHNUNG`.
pub struct Peppol {
    spec: &'static ChannelSpec,
    carriers: Arc<Carriers>,
    /// The seats of prepared shipments, by their sessions.
    seated: Held<Seat>,
}

struct Carriers {
    as4: As4,
    phoss: Phoss,
    peppyrus: Peppyrus,
    mail: Mail,
    mailboxes: Mailboxes,
}

impl Peppol {
    fn carrier(&self, via: Via) -> &dyn Carrier {
        match via {
            Via::As4 => &self.carriers.as4,
            Via::Phoss => &self.carriers.phoss,
            Via::Peppyrus => &self.carriers.peppyrus,
            Via::Mail => &self.carriers.mail,
        }
    }

    async fn prepare_via(
        &self,
        via: Via,
        account: Account<'_>,
        member: &Member,
        addressed: &AddressedInvoice,
    ) -> Result<Prepared, Halt> {
        if member.maybe_filed {
            return Err(Halt::blocked(problems::maybe_delivered()));
        }
        let ready = self.carrier(via).prepare(account, member, addressed).await?;
        let session = Session { via, id: &ready.id }.to_string();
        if let Some(seat) = ready.seat {
            self.seated.keep(session.clone(), seat);
        }
        Ok(Prepared { session: Some(session), progress: ready.progress, meter: ready.meter })
    }
}

#[async_trait]
impl Connector for Peppol {
    fn spec(&self) -> &'static ChannelSpec {
        self.spec
    }

    fn proves(&self) -> Proves {
        Proves { absence: false, duplicates: false }
    }

    async fn plan(&self, _: Account<'_>, backlog: &Backlog) -> Result<Plan, Halt> {
        let lots = backlog.piles.iter().map(|pile| pile.lot).collect();
        Ok(Plan::Ship(Load { method: "message", lots, max_invoices: 1, max_bytes: u64::MAX }))
    }

    async fn prepare(&self, account: Account<'_>, _: &str, members: &[Member]) -> Result<Prepared, Halt> {
        let member = members.first().ok_or(Halt::Interrupted)?;
        let (credential, document) = (Credential::of(account)?, document(account, member).await?);
        let read = document.clone();
        let routing = offload(move || kwit_documents::routing(&read)).await?;
        let routing = routing.map_err(|_| Halt::blocked(problems::unreadable()))?;

        let earlier = member.last_session().and_then(Session::read);
        let choice = route::choose(self.spec.channel, &routing, &credential, earlier.map(|it| it.via));
        let choice = choice.map_err(|problem| Halt::blocked(*problem))?;
        let via = choice.via;
        match self.prepare_via(via, account, member, &AddressedInvoice::new(choice, &routing, document)).await
        {
            // One route's outage must not hold up the invoices that take the other.
            Err(Halt::Unavailable(problem)) if credential.carriers().count() > 1 => {
                Err(Halt::later(*problem))
            }
            prepared => prepared,
        }
    }

    fn abandon(&self, prepared: &Prepared) {
        drop(prepared.session.as_deref().and_then(|session| self.seated.take(session)));
        self.carriers.mail.abandon(&prepared.progress);
    }

    fn sends_at_once(&self) -> usize {
        SENDS_AT_ONCE
    }

    fn waits_for_buyers(&self) -> bool {
        true
    }

    async fn dispatch(&self, account: Account<'_>, shipment: &Shipment, permit: Permit) -> ShipmentReport {
        let seat = shipment.session.as_deref().and_then(|session| self.seated.take(session));
        let Some((session, member)) = Session::of(shipment).zip(shipment.members.first()) else {
            return ShipmentReport::default();
        };
        let report = self.carrier(session.via).dispatch(account, shipment, member, permit).await;
        if let Some(seat) = seat {
            seat.leave(matches!(&report.outcomes[..], [(_, outcome)] if outcome.is_taken()));
        }
        report
    }

    fn polls_at_once(&self) -> usize {
        POLLS_AT_ONCE
    }

    async fn poll(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        self.reconcile(account, shipment).await
    }

    async fn reconcile(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        let Some((session, member)) = Session::of(shipment).zip(shipment.unsettled().next()) else {
            return Ok(ShipmentReport::default());
        };
        // Another access point would know nothing of it, and must not be shown this one's key.
        let askable = Credential::of(account)?.carriers().any(|via| via == session.via);
        if !askable && session.via.is_hand_off() {
            return Ok(report(member, Outcome::Unsettleable(problems::carrier_gone(session))));
        }
        self.carrier(session.via).follow(account, shipment, member).await
    }

    fn can_ask(&self, session: Option<&str>, dispatched_at: Timestamp, now: Timestamp) -> bool {
        match session.and_then(Session::read).map(|session| session.via) {
            Some(Via::Mail) => false,
            Some(Via::As4) => now < self.carriers.as4.repeats_until(dispatched_at),
            Some(Via::Phoss | Via::Peppyrus) | None => true,
        }
    }

    /// An acceptance brings its proof along, so none is ever left to fetch.
    async fn fetch_receipts(&self, _: Account<'_>, _: &[WantedReceipt]) -> Result<Vec<ReceiptFind>, Halt> {
        Ok(Vec::new())
    }

    async fn upkeep(&self, account: Account<'_>) -> Result<Option<Timestamp>, Halt> {
        self.seated.drop_abandoned();
        Ok(self.carriers.mail.hang_up_idle(account).await)
    }

    fn inbox(&self) -> &dyn Inbox {
        self
    }

    fn responses(&self) -> Option<&dyn Responses> {
        Some(self)
    }

    async fn forecast(&self, seller: &TaxId, quota: &dyn Quota, _: &[(Lot, u64)]) -> Result<Timestamp, Halt> {
        let mut last = Timestamp::MIN;
        for via in Via::ALL {
            last = last.max(quota.outlook(&via.meter(seller)).await?.next_call());
        }
        Ok(last)
    }

    fn read_credential(&self, material: &Material) -> Result<CredentialFacts, String> {
        let credential = Credential::read(material)?;
        let kind = credential.kind();
        let is_own = credential.access_point == Some(Via::As4);
        let expires_at = if is_own { self.carriers.as4.expiry(material)? } else { None };
        Ok(CredentialFacts {
            seller: credential.seller,
            context: None,
            kind,
            expires_at,
            signs_offline: false,
        })
    }

    fn borrow_credential(&self, own: &Material, lender: &Material) -> Result<Material, String> {
        credential::borrow(own, lender)
    }

    fn sandbox_credential(&self, seller: &TaxId) -> Material {
        credential::for_sandbox(self.spec.channel, seller)
    }

    /// A refusal by either carrier counts for more than the other's silence.
    async fn test_credential(&self, account: Account<'_>) -> Result<(), Halt> {
        let mut verdict = Ok(());
        for via in Credential::of(account)?.carriers() {
            match self.carrier(via).test(account).await {
                Err(halt @ (Halt::Credential { .. } | Halt::Interrupted)) => return Err(halt),
                tested => verdict = verdict.and(tested),
            }
        }
        verdict
    }
}
