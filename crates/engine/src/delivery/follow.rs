//! Following shipments to their verdicts: polling the known, reconciling the unknown.

use futures_util::{StreamExt, stream};
use kwit_core::{
    connector::{Halt, STEP_TIME, ShipmentReport},
    waits::{after, after_fault, between, poll},
};
use kwit_store::ShipmentRecord;
use tokio::sync::Mutex;

use super::{outcomes::Followed, send::add_unknowns, turn::Turn};

const SHIPMENTS_A_TURN: u32 = 16;

/// A shipment whose reads keep failing is looked at no more often than one that is pending, so
/// that it cannot eat the quota of the rest.
const FAULTS_BEFORE_SLOWING: u32 = 10;

impl Turn<'_> {
    pub async fn follow(&mut self) -> Result<(), Halt> {
        // Such a connector's shipments are followed beside the sending.
        if self.connector.sends_at_once() > 1 {
            return Ok(());
        }
        let account = self.lease().account;
        let due =
            self.engine.read(move |_, tx| Ok(tx.due_shipments(account, tx.now(), SHIPMENTS_A_TURN)?)).await?;
        let (turn, reconciling, halted) = (&*self, &Mutex::new(()), self.stop.child_token());
        let start_by = after(self.engine.now(), STEP_TIME);
        let mut looks = stream::iter(due)
            .take_while(|_| std::future::ready(!halted.is_cancelled() && turn.engine.now() < start_by))
            .map(|record| turn.follow_one(record, reconciling))
            .buffer_unordered(self.connector.polls_at_once().max(1));
        // After a halt, the calls under way are allowed to finish, since one may be renewing a login.
        let mut followed = Ok(());
        while let Some(look) = looks.next().await {
            if look.is_err() {
                halted.cancel();
            }
            followed = followed.and(look.map(drop));
        }
        followed
    }

    /// Says whether it was told to wait.
    pub(super) async fn follow_one(
        &self,
        record: ShipmentRecord,
        reconciling: &Mutex<()>,
    ) -> Result<bool, Halt> {
        let (key, in_flight, faults) = (record.key, record.in_flight, record.faults);
        let (members, unknown) =
            self.engine.read(move |_, tx| Ok((tx.members(key)?, tx.has_unknown_outcome(key)?))).await?;
        let followed = Followed::new(record, members);
        let (account, shipment) = (self.ports.account(), &followed.shipment);

        let report = if in_flight {
            // Its worker died, or is frozen and may still make the call.
            let mut report = ShipmentReport::default();
            add_unknowns(&mut report, shipment);
            Ok(report)
        } else if shipment.unsettled().next().is_none() {
            Ok(ShipmentReport::default())
        } else if unknown {
            let _alone = reconciling.lock().await;
            self.connector.reconcile(account, shipment).await
        } else {
            self.connector.poll(account, shipment).await
        };

        let is_throttled = matches!(report, Err(Halt::Throttled(_)));
        match report {
            Ok(report) => self.record(followed, report).await?,
            // A failed read gives no verdict. It only decides when to ask again.
            Err(halt) => {
                let faults = faults + u32::from(matches!(halt, Halt::Unavailable(_)));
                let jitter = self.engine.jitter();
                let by_age = poll(between(shipment.dispatched_at, self.engine.now()), jitter);
                let wait = if faults > FAULTS_BEFORE_SLOWING { by_age } else { std::time::Duration::ZERO };
                let again_at = self.wait_after(halt, wait.max(after_fault(faults, jitter)))?;
                self.commit(move |_, tx| Ok(tx.schedule_shipment(key, again_at, faults)?)).await?;
            }
        }
        Ok(is_throttled)
    }
}
