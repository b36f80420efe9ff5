//! Stands between the engine and a connector, changing nothing. It aims blows at the irreversible
//! call, and notes what the limiter allows.

use std::{
    future::poll_fn,
    sync::{Arc, Mutex},
    task::Poll,
};

use async_trait::async_trait;
use jiff::Timestamp;
use kwit_core::{
    BuyerAnswer, Sha256, TaxId,
    connector::{
        Account, Answer, Backlog, Codes, Connector, CredentialFacts, Filings, Grant, Halt, Inbox, Lifecycle,
        Limits, Lot, Material, Member, Meter, Permit, Plan, Prepared, Proves, Quota, ReceiptFind,
        ResponseDraft, ResponseRefusal, Responses, Shipment, ShipmentReport, SubjectLimit, WantedReceipt,
        WrittenResponse,
    },
    quota::Outlook,
    spec::ChannelSpec,
};

use super::{
    nodes::{Cluster, Life, Point},
    record::Pause,
};

pub struct Witness {
    pub inner: Arc<dyn Connector>,
    pub life: Arc<Life>,
}

struct WatchedQuota<'a> {
    inner: &'a dyn Quota,
    cluster: &'a Cluster,
    /// How far a dispatch has got.
    point: Mutex<Point>,
}

impl Witness {
    fn watch<'a>(&'a self, account: Account<'a>) -> WatchedQuota<'a> {
        WatchedQuota { inner: account.quota, cluster: &self.life.cluster, point: Mutex::new(Point::Recorded) }
    }

    fn responder(&self) -> &dyn Responses {
        self.inner.responses().unwrap()
    }
}

#[async_trait]
impl Responses for Witness {
    async fn prepare(&self, account: Account<'_>, member: &Member) -> Result<Prepared, Halt> {
        self.responder().prepare(Account { quota: &self.watch(account), ..account }, member).await
    }

    async fn follow(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        self.responder().follow(Account { quota: &self.watch(account), ..account }, shipment).await
    }

    fn reasons(&self, answer: BuyerAnswer) -> Vec<(&'static str, &'static str)> {
        self.responder().reasons(answer)
    }

    fn write(&self, draft: &ResponseDraft) -> Result<Option<WrittenResponse>, ResponseRefusal> {
        self.responder().write(draft)
    }
}

#[async_trait]
impl Connector for Witness {
    async fn dispatch(&self, account: Account<'_>, shipment: &Shipment, permit: Permit) -> ShipmentReport {
        let quota = self.watch(account);
        let mut call = self.inner.dispatch(Account { quota: &quota, ..account }, shipment, permit);
        let report = poll_fn(|context| {
            let point = *quota.point.lock().unwrap();
            if self.life.is_struck(point) {
                context.waker().wake_by_ref();
                return Poll::Pending;
            }
            // The wire waits once before it writes, so this is the poll that does.
            if point == Point::Cleared {
                *quota.point.lock().unwrap() = Point::Written;
            }
            call.as_mut().poll(context)
        });
        let report = report.await;
        if self.life.is_struck(Point::Reported) {
            tokio::task::yield_now().await;
        }
        report
    }

    async fn plan(&self, account: Account<'_>, backlog: &Backlog) -> Result<Plan, Halt> {
        self.inner.plan(Account { quota: &self.watch(account), ..account }, backlog).await
    }

    async fn prepare(
        &self,
        account: Account<'_>,
        method: &str,
        members: &[Member],
    ) -> Result<Prepared, Halt> {
        self.inner.prepare(Account { quota: &self.watch(account), ..account }, method, members).await
    }

    async fn poll(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        self.inner.poll(Account { quota: &self.watch(account), ..account }, shipment).await
    }

    async fn reconcile(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        self.inner.reconcile(Account { quota: &self.watch(account), ..account }, shipment).await
    }

    async fn fetch_receipts(
        &self,
        account: Account<'_>,
        wanted: &[WantedReceipt],
    ) -> Result<Vec<ReceiptFind>, Halt> {
        self.inner.fetch_receipts(Account { quota: &self.watch(account), ..account }, wanted).await
    }

    async fn upkeep(&self, account: Account<'_>) -> Result<Option<Timestamp>, Halt> {
        self.inner.upkeep(Account { quota: &self.watch(account), ..account }).await
    }

    async fn test_credential(&self, account: Account<'_>) -> Result<(), Halt> {
        self.inner.test_credential(Account { quota: &self.watch(account), ..account }).await
    }

    async fn forecast(
        &self,
        seller: &TaxId,
        quota: &dyn Quota,
        waiting: &[(Lot, u64)],
    ) -> Result<Timestamp, Halt> {
        self.inner.forecast(seller, quota, waiting).await
    }

    fn spec(&self) -> &'static ChannelSpec {
        self.inner.spec()
    }

    fn logins(&self) -> Option<&dyn kwit_core::connector::Logins> {
        self.inner.logins()
    }

    fn lifecycle(&self) -> Option<&dyn Lifecycle> {
        self.inner.lifecycle()
    }

    fn inbox(&self) -> &dyn Inbox {
        self.inner.inbox()
    }

    fn responses(&self) -> Option<&dyn Responses> {
        self.inner.responses().map(|_| self as &dyn Responses)
    }

    fn proves(&self) -> Proves {
        self.inner.proves()
    }

    fn read_credential(&self, material: &Material) -> Result<CredentialFacts, String> {
        self.inner.read_credential(material)
    }

    fn keychain_name(&self, material: &Material) -> Option<Sha256> {
        self.inner.keychain_name(material)
    }

    fn abandon(&self, prepared: &Prepared) {
        self.inner.abandon(prepared);
    }

    fn sends_at_once(&self) -> usize {
        self.inner.sends_at_once()
    }

    fn waits_for_buyers(&self) -> bool {
        self.inner.waits_for_buyers()
    }

    fn travels_alone(&self, lot: Lot) -> bool {
        self.inner.travels_alone(lot)
    }

    fn polls_at_once(&self) -> usize {
        self.inner.polls_at_once()
    }

    fn borrow_credential(&self, own: &Material, lender: &Material) -> Result<Material, String> {
        self.inner.borrow_credential(own, lender)
    }

    fn sandbox_credential(&self, seller: &TaxId) -> Material {
        self.inner.sandbox_credential(seller)
    }

    fn can_ask(&self, session: Option<&str>, dispatched_at: Timestamp, now: Timestamp) -> bool {
        self.inner.can_ask(session, dispatched_at, now)
    }

    fn filings(&self) -> Option<&dyn Filings> {
        self.inner.filings()
    }

    fn codes(&self) -> Option<&dyn Codes> {
        self.inner.codes()
    }
}

#[async_trait]
impl Quota for WatchedQuota<'_> {
    async fn take(&self, meter: Meter) -> Result<Grant, Halt> {
        self.inner.take(meter).await
    }

    async fn take_for_subject(&self, meter: Meter, limit: SubjectLimit) -> Result<Grant, Halt> {
        self.inner.take_for_subject(meter, limit).await
    }

    async fn pause_subject(&self, limit: &SubjectLimit, until: Timestamp) -> Result<(), Halt> {
        self.inner.pause_subject(limit, until).await
    }

    /// Every grant comes by here, also the one that the engine takes as it records the attempts.
    async fn confirm(&self, grant: &Grant) -> Result<(), Halt> {
        self.cluster.log().grants.push((grant.meter.clone(), grant.granted_at));
        self.inner.confirm(grant).await?;
        *self.point.lock().unwrap() = Point::Cleared;
        Ok(())
    }

    async fn settle(&self, grant: Grant, answer: Answer) -> Option<Timestamp> {
        *self.point.lock().unwrap() = Point::Answered;
        let (meter, heard_at) = (grant.meter.clone(), self.cluster.world.now());
        let paused_until = self.inner.settle(grant, answer).await;
        if let Answer::Throttled(wait) = answer {
            let pause = Pause { meter, stored_at: self.cluster.world.now(), until: heard_at + wait };
            self.cluster.log().pauses.push(pause);
        }
        paused_until
    }

    async fn outlook(&self, meter: &Meter) -> Result<Outlook, Halt> {
        self.inner.outlook(meter).await
    }

    async fn set_limits(&self, context: &str, limits: Limits) -> Result<(), Halt> {
        self.inner.set_limits(context, limits).await
    }

    async fn limits_read_at(&self, context: &str) -> Result<Option<Timestamp>, Halt> {
        self.inner.limits_read_at(context).await
    }
}
