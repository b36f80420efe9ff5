//! What buyers were sent, by the ledgers of the relay and of the access point, against what Kwit says.

use jiff::Timestamp;
use kwit_core::{CopyState, Invoice, InvoiceCopy, State};
use kwit_engine::{CareFilter, InvoiceFilter, Paging};
use kwit_sandbox::FaultId;

use super::{ALL, Run, faults::KINDS};
use crate::sales::Buyer;

impl Run<'_> {
    /// When the copy reached its buyer's side, and under which id.
    pub(super) fn arrivals(&self, copy: &InvoiceCopy) -> Vec<(Timestamp, String)> {
        let ledger = self.cluster.world.sandbox.ledger().unwrap();
        if copy.channel.is_some() {
            let own = ledger
                .peppol
                .into_iter()
                .filter(|it| it.delivered && it.number.as_ref() == Some(&copy.number));
            return own.map(|it| (it.taken_at, it.message_id)).collect();
        }
        let mails = ledger.mails.into_iter().filter_map(|it| Some((it.taken_at, it.message_id?)));
        mails.filter(|(_, id)| id.contains(&copy.id.to_string())).collect()
    }

    pub(super) async fn judge_blocked(&mut self, copy: &InvoiceCopy) {
        let care = self
            .cluster
            .world
            .engine
            .care(ALL)
            .list(CareFilter::default(), Paging::first(1000))
            .await
            .unwrap();
        let is_listed = care.items.iter().any(|it| {
            it.copy.as_ref().is_some_and(|it| it.id == copy.id)
                || it.invoice.as_ref().is_some_and(|it| Some(it.id) == copy.delivery)
        });
        self.findings.require(is_listed, || {
            format!("copy: that of {} is blocked, and not on the care list", copy.number)
        });
        let is_admitted = copy.is_in_doubt() || copy.delivery.is_some() || self.arrivals(copy).is_empty();
        self.findings.require(is_admitted, || {
            format!("copy: that of {} has gone, and is said not to have", copy.number)
        });
        self.findings.count("copy: in doubt", copy.is_in_doubt().then_some(()).into_iter());
    }

    pub(super) async fn judge(&mut self, faults: &[(&'static str, FaultId)]) {
        let (world, invoices) = (&self.cluster.world, self.invoices().await);
        for (invoice, (_, buyer)) in invoices.iter().zip(self.sold.clone()) {
            let original =
                invoices.iter().find(|it| invoice.corrects.iter().any(|named| named.number == it.number));
            self.findings
                .require(!invoice.copies.is_empty(), || format!("copy: {} has none", invoice.number));
            invoice.copies.iter().for_each(|copy| self.judge_copy(copy, (invoice, buyer), original));
        }
        let copies = || invoices.iter().flat_map(|it| &it.copies);
        let (mails, mailed) =
            (world.sandbox.ledger().unwrap().mails.len(), copies().filter(|it| it.channel.is_none()));
        let accounted: usize = mailed.map(|it| self.arrivals(it).len()).sum();
        self.findings
            .require(mails == accounted, || format!("copy: {mails} mails, and {accounted} of copies"));

        let listed = world
            .engine
            .invoices(ALL)
            .list(InvoiceFilter::default(), Paging::first(1000))
            .await
            .unwrap()
            .items
            .len();
        let counted: u64 =
            world.engine.monitoring(ALL).summary(None, false).await.unwrap().states.values().sum();
        let sales = invoices.len();
        self.findings.require((listed, counted) == (sales, sales as u64), || {
            format!("copy: {sales} sales are listed as {listed} and counted as {counted}")
        });

        self.findings.count("copy: sent offline", copies().filter(|it| it.sent_offline));
        self.findings.count("copy: withheld", copies().filter(|it| it.state == CopyState::Cancelled));
        self.findings.count("copy: on a second channel", copies().filter(|it| it.delivery.is_some()));
        for (name, _) in KINDS {
            let fired =
                faults.iter().filter(|(each, id)| each == name && world.sandbox.fired(*id).unwrap() > 0);
            self.findings.count(format!("copy fault: {name}"), fired);
        }
    }

    fn judge_copy(
        &mut self,
        copy: &InvoiceCopy,
        (invoice, buyer): (&Invoice, Buyer),
        original: Option<&Invoice>,
    ) {
        let arrivals = self.arrivals(copy);
        let earlier = original
            .and_then(|it| it.copies.iter().find(|it| it.has_recipient_of(copy)))
            .map(|it| self.arrivals(it));
        let mut require = |holds, what: &str| {
            self.findings.require(holds, || format!("copy: that of {} {what}", invoice.number))
        };
        require(arrivals.len() <= 1, "has gone twice");
        require((copy.state == CopyState::Sent) != arrivals.is_empty(), "is not where Kwit says");
        require(invoice.state != State::Accepted || copy.state == CopyState::Sent, "has never gone");
        let is_unfiled = matches!(invoice.state, State::Rejected | State::Cancelled);
        require(!is_unfiled || matches!(copy.state, CopyState::Cancelled | CopyState::Sent), "is left open");
        let Some(&(at, _)) = arrivals.first() else { return };
        // No failure is announced in this run.
        let may_go_early = invoice.issued_offline && buyer != Buyer::Domestic && copy.channel.is_none();
        require(
            invoice.accepted_at.is_some_and(|it| it <= at) || may_go_early && copy.sent_offline,
            "went before its verdict",
        );
        require(invoice.state != State::Cancelled, "went, and the invoice was cancelled");
        require(
            earlier.is_none_or(|it| it.first().is_some_and(|&(first, _)| first <= at)),
            "overtook its original's",
        );
    }
}
