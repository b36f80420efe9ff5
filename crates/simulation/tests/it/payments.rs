//! Paying purchases: what the list says is due, and collective identifiers, judged by the sandbox's ledger.

mod contract;
mod identifiers;
mod list;
mod marks;

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{BuyerAnswer, Id};
use kwit_engine::{
    BulkMarks, InboxFilter, Marked, NewAnswer, NewCredential, Paging, Payment, PaymentFilter, PaymentState,
    ReceivedInvoice, SyncOptions, SyncState, TenantScope,
};
use kwit_sandbox::Supply;
use kwit_simulation::{SELLER, Setup, World, fa3, token_credential};
use kwit_store::testing::Database;

const ALL: &TenantScope = &TenantScope::Operator;
const BUYER: &str = "1111111111";
const ACCOUNT: &str = "61109010140000071219812874";
const OTHER_ACCOUNT: &str = "27114020040000300201355387";

/// An FA(3) document of [`SELLER`]'s for [`BUYER`], at 23%.
#[derive(Clone)]
struct Fa(String);

fn money(grosze: i64) -> String {
    format!("{}{}.{:02}", if grosze < 0 { "-" } else { "" }, grosze.abs() / 100, grosze.abs() % 100)
}

/// `net` is in whole złoty.
fn invoice(number: &str, net: i64) -> Fa {
    Fa(String::from_utf8(fa3(SELLER, number, jiff::civil::date(2026, 12, 21))).unwrap())
        .with(">800.00<", &format!(">{}<", money(net * 100)))
        .with(">184.00<", &format!(">{}<", money(net * 23)))
        .with(">984.00<", &format!(">{}<", money(net * 123)))
        .with("</Platnosc>", &format!("<RachunekBankowy><NrRB>{ACCOUNT}</NrRB></RachunekBankowy></Platnosc>"))
}

fn correction(number: &str, net: i64, originals: &[&str]) -> Fa {
    let named = originals.iter().map(|original| {
        format!(
            "<DaneFaKorygowanej><DataWystFaKorygowanej>2026-12-21</DataWystFaKorygowanej>\
             <NrFaKorygowanej>{original}</NrFaKorygowanej><NrKSeFN>1</NrKSeFN></DaneFaKorygowanej>"
        )
    });
    invoice(number, net)
        .with("VAT</RodzajFaktury>", &format!("KOR</RodzajFaktury>{}", named.collect::<String>()))
}

impl Fa {
    fn with(self, old: &str, new: &str) -> Self {
        assert!(self.0.contains(old), "{old}");
        Self(self.0.replace(old, new))
    }

    fn due(self, day: &str) -> Self {
        self.with("2027-01-04", day)
    }

    fn split(self) -> Self {
        self.with("<P_18A>2", "<P_18A>1")
    }

    /// With `vat` in złoty.
    fn in_euro(self, vat: &str) -> Self {
        self.with(">PLN<", ">EUR<").with("</P_14_1>", &format!("</P_14_1><P_14_1W>{vat}</P_14_1W>"))
    }

    fn partly_paid(self, amount: &str) -> Self {
        let part = format!(
            "<Platnosc><ZnacznikZaplatyCzesciowej>1</ZnacznikZaplatyCzesciowej><ZaplataCzesciowa><KwotaZaplatyCzesciowej>\
             {amount}</KwotaZaplatyCzesciowej><DataZaplatyCzesciowej>2026-12-21</DataZaplatyCzesciowej></ZaplataCzesciowa>"
        );
        self.with("<Platnosc>", &part)
    }
}

/// A buyer's inbox.
struct Office {
    world: World,
}

impl Office {
    async fn new() -> Self {
        Self::of(Setup::default()).await
    }

    async fn on(database: &Database) -> Self {
        let mut setup =
            Setup { location: database.location.clone(), start: Timestamp::now(), ..Setup::default() };
        setup.config.idle_poll = Duration::from_millis(50);
        Self::of(setup).await
    }

    async fn of(setup: Setup) -> Self {
        let world = World::new(setup).await;
        let credential = NewCredential { sync: Some(true), ..token_credential(BUYER) };
        world.engine.credentials(ALL).put(None, credential).await.unwrap();
        Self { world }
    }

    /// By hand.
    async fn add(&self, document: Fa) -> Id {
        self.world.engine.inbox(ALL).add(None, document.0.into()).await.unwrap().item.id
    }

    /// Through KSeF. Gives all that has come that way, by number.
    async fn fetch(&self, documents: impl IntoIterator<Item = Fa>) -> Vec<ReceivedInvoice> {
        for document in documents {
            self.world.sandbox.supply(&Supply::of(document.0)).unwrap();
        }
        let (inbox, node) = (self.world.engine.inbox(ALL), self.world.start());
        inbox.sync_now(None, SyncOptions::default()).await.unwrap();
        let is_running = async || {
            let statuses = inbox.sync_statuses(None, Paging::default()).await.unwrap().items;
            statuses.iter().any(|it| it.state == SyncState::Running)
        };
        let started = tokio::time::Instant::now();
        while is_running().await {
            assert!(started.elapsed() < Duration::from_secs(300), "the sync does not end");
            tokio::time::sleep(Duration::from_millis(100)).await;
        }
        node.stop().await;
        let mut all = inbox.list(InboxFilter::default(), Paging::first(1000)).await.unwrap().items;
        all.retain(|it| it.channel.is_some());
        all.sort_by_key(|it| it.particulars.number.clone());
        all
    }

    async fn list(&self, state: PaymentState) -> Vec<Payment> {
        let filter = PaymentFilter { state, ..PaymentFilter::default() };
        self.world.engine.payments(ALL).list(filter, Paging::first(1000)).await.unwrap().items
    }

    async fn everything(&self) -> Vec<Payment> {
        let mut all = Vec::new();
        for &state in PaymentState::ALL {
            all.extend(self.list(state).await);
        }
        all.sort_by_key(|it| it.number.clone());
        all
    }

    /// Each as its number, its state and what is due.
    async fn summary(&self) -> Vec<String> {
        let line = |it: Payment| format!("{} {} {}", it.number.unwrap(), it.state, it.transfer.due.unwrap());
        self.everything().await.into_iter().map(line).collect()
    }

    async fn only(&self) -> Payment {
        let mut all = self.everything().await;
        assert_eq!(all.len(), 1, "{all:#?}");
        all.remove(0)
    }

    async fn mark(&self, marks: BulkMarks) -> Marked {
        self.world.engine.payments(ALL).mark(marks, InboxFilter::default()).await.unwrap()
    }

    async fn pay(&self, id: Id, paid: bool) -> Vec<Id> {
        self.mark(BulkMarks { ids: vec![id], paid: Some(paid), ..BulkMarks::default() }).await.also_marked
    }

    async fn answer(&self, id: Id, status: BuyerAnswer) {
        let answer = NewAnswer { status, reason_code: None, reason: None };
        self.world.engine.responses(ALL).answer(id, answer, "test").await.unwrap();
    }
}

fn warns(payment: &Payment, rule: &str) -> bool {
    payment.warnings.iter().any(|it| it.rule == rule)
}

fn text(value: Option<impl ToString>) -> String {
    value.map(|it| it.to_string()).unwrap_or_default()
}
