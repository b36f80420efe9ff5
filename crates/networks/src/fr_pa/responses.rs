//! Giving a status. It is uploaded and followed as an invoice is, and is never sent again unasked.

use async_trait::async_trait;
use kwit_core::{
    BuyerAnswer,
    connector::{
        Account, Halt, Member, Prepared, ResponseDraft, ResponseRefusal, Responses, Shipment, ShipmentReport,
        WrittenResponse,
    },
    waits::before,
};

use super::{
    FrPa,
    client::UPLOAD,
    flows::{Flow, Kind},
    follow::{self, SKEW},
    namesakes,
    send::Progress,
    status_message,
};
use crate::saved::encode;

#[async_trait]
impl Responses for FrPa {
    fn reasons(&self, answer: BuyerAnswer) -> Vec<(&'static str, &'static str)> {
        status_message::reasons(answer).to_vec()
    }

    fn write(&self, draft: &ResponseDraft) -> Result<Option<WrittenResponse>, ResponseRefusal> {
        status_message::write(draft)
    }

    async fn prepare(&self, account: Account<'_>, member: &Member) -> Result<Prepared, Halt> {
        let mut client = self.client(account)?;
        client.get_ready().await?;
        let again = member.last_session().is_some() || member.restored;
        // A person who said "not sent" may have looked too early.
        let earlier = match again {
            true => client.tracked(Kind::Responses, member.id, before(account.now(), 24 * SKEW)).await?,
            false => Vec::new(),
        };
        let found = earlier.into_iter().find(Flow::is_live).map(|flow| flow.flow_id);
        let progress =
            Progress::of_status(namesakes::file_name("status", "xml", account.random), again, found);
        Ok(Prepared {
            session: Some(member.id.to_string()),
            progress: encode(&progress),
            meter: UPLOAD.meter(account.seller),
        })
    }

    async fn follow(&self, account: Account<'_>, shipment: &Shipment) -> Result<ShipmentReport, Halt> {
        let Some(member) = shipment.unsettled().next() else { return Ok(ShipmentReport::default()) };
        follow::follow(self.client(account)?, shipment, member, None).await
    }
}
