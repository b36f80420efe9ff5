//! Storing what has arrived, each document once.

use jiff::tz::TimeZone;
use kwit_core::{
    Channel, ClientId, Id, Sha256, TaxId,
    connector::{Arrival, InboxRole, MediaType, Particulars, Receipt},
};

use super::{Marks, ReceivedInvoice, ReceivedKey, bit, search, supplier_of};
use crate::{
    EventKind, Result, Tx,
    db::{Json, SearchedId, folded},
};

/// That are kept for one invoice.
const MOST_MAILS: usize = 5;
const ENVELOPES_OF: &str =
    "SELECT envelope FROM inbox WHERE key = ?1 UNION SELECT envelope FROM inbox_repeats WHERE invoice = ?1";

/// Whom something came for, and by which way.
#[derive(Debug, Clone)]
pub struct Recipient {
    pub client: ClientId,
    /// `None` if it is added by hand.
    pub channel: Option<Channel>,
    pub taxpayer: Option<TaxId>,
}

/// The documents of one message, each with the client's role in it.
pub struct Delivered {
    pub documents: Vec<(InboxRole, Arrival)>,
    pub envelope: Option<Receipt>,
}

impl Tx<'_> {
    /// Stores those that the client does not have yet, each with its event, and counts them. The
    /// client's inbox must be locked, since two of its taxpayers can be parties to one invoice.
    pub fn receive(&mut self, to: &Recipient, delivered: Delivered, new_id: impl Fn() -> Id) -> Result<u64> {
        let Delivered { documents, envelope: came_in } = delivered;
        let (mut new, mut envelope) = (0, None);
        for (role, mut arrival) in documents {
            let known = self.already_there(to, role, &mut arrival)?;
            if let Some(key) = known
                && !self.lacks_mail(key, came_in.as_ref())?
            {
                continue;
            }
            if let Some(Receipt { media_type, bytes }) = came_in.as_ref().filter(|_| envelope.is_none()) {
                let sql = "INSERT INTO inbox_envelopes (media_type, bytes) VALUES (?1, ?2)";
                envelope = Some(self.connection.insert(sql, params![media_type, &bytes[..]])?);
            }
            if let Some(key) = known {
                self.run("INSERT INTO inbox_repeats VALUES (?1, ?2)", params![key, envelope])?;
                continue;
            }
            self.add_received(new_id(), to, role, arrival, envelope)?;
            new += 1;
        }
        Ok(new)
    }

    /// Whether this is another mail with a known invoice, which is how a forgotten attachment comes.
    fn lacks_mail(&mut self, invoice: ReceivedKey, came_in: Option<&Receipt>) -> Result<bool> {
        let Some(mail) = came_in.filter(|it| it.media_type == MediaType::Mail.as_str()) else {
            return Ok(false);
        };
        let sql = format!(
            "SELECT CASE WHEN bytes = ?2 THEN 1 ELSE 0 END FROM inbox_envelopes WHERE key IN ({ENVELOPES_OF})"
        );
        let are_same: Vec<i64> = self.column(&sql, params![invoice, &mail.bytes[..]])?;
        Ok(are_same.len() < MOST_MAILS && !are_same.contains(&1))
    }

    /// All that it has come in, the first one first.
    pub fn received_envelopes(&mut self, id: Id) -> Result<Vec<Receipt>> {
        let key: Option<ReceivedKey> = self.value("SELECT MIN(key) FROM inbox WHERE id = ?1", params![id])?;
        let sql = format!(
            "SELECT media_type, bytes FROM inbox_envelopes WHERE key IN ({ENVELOPES_OF}) ORDER BY key"
        );
        self.rows(&sql, params![key], |row| {
            Ok(Receipt { media_type: row.take()?, bytes: row.take::<Vec<u8>>()?.into() })
        })
    }

    /// A sender chooses a Peppol message's id, so other bytes under an id that is taken get one of their own.
    fn already_there(
        &mut self,
        to: &Recipient,
        role: InboxRole,
        arrival: &mut Arrival,
    ) -> Result<Option<ReceivedKey>> {
        loop {
            let known: Option<(ReceivedKey, i64, Sha256)> = self.row(
                "SELECT key, roles, sha256 FROM inbox WHERE network_id = ?1 AND channel = ?2 AND client = ?3",
                params![arrival.network_id, stored_channel(to.channel), to.client],
                |row| Ok((row.take()?, row.take()?, row.take()?)),
            )?;
            match known {
                None => return Ok(None),
                Some((.., sha256)) if sha256 != arrival.sha256 => {
                    arrival.network_id += &format!("~{:.8}", arrival.sha256.to_string());
                }
                Some((key, roles, _)) if roles & bit(role) != 0 => return Ok(Some(key)),
                Some((key, roles, _)) => {
                    self.run("UPDATE inbox SET roles = ?2 WHERE key = ?1", params![key, roles | bit(role)])?;
                    return Ok(Some(key));
                }
            }
        }
    }

    fn add_received(
        &mut self,
        id: Id,
        to: &Recipient,
        role: InboxRole,
        arrival: Arrival,
        envelope: Option<i64>,
    ) -> Result<()> {
        let Arrival { network_id, bytes, sha256, mut particulars } = arrival;
        // Nobody pays for their own sale.
        if role != InboxRole::Seller
            && let Some(history) = self.supplier_history(&to.client, &particulars)?
        {
            particulars.warnings.splice(0..0, history.warnings(&particulars));
            if !history.is_known {
                self.trust_accounts(&to.client, &particulars, None)?;
            }
        }
        let Particulars { number, issue_date, seller, buyer, total, .. } = &particulars;
        // One with no date of its own must still be in some month's export.
        let day = issue_date.unwrap_or_else(|| {
            TimeZone::UTC.to_datetime(particulars.accepted_at.unwrap_or(self.now())).date()
        });
        let buyer = SearchedId::of(buyer.tax_id.as_ref());
        let key = ReceivedKey(self.connection.insert(
            "INSERT INTO inbox (id, client, channel, network_id, roles, particulars, sha256, received_at, number,
                 issue_date, seller, seller_name, hundredths, buyer, buyer_country, supplier, taxpayer, envelope, booking)
             VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16, ?17, ?18, ?19)",
            params![
                id, to.client, stored_channel(to.channel), network_id, bit(role), Json(&particulars), sha256, self.now(),
                number.as_deref().map(folded), day, seller.tax_id.as_ref().map(|id| id.national()),
                seller.name.as_deref().map(folded), total.map(search::hundredths), buyer.national, buyer.country,
                supplier_of(&particulars), to.taxpayer, envelope, Json(&particulars.booking),
            ],
        )?);
        self.run("INSERT INTO inbox_documents VALUES (?1, ?2)", params![key, bytes])?;
        let has_links = self.link_corrections(key, &to.client, &particulars)?;
        let invoice = ReceivedInvoice {
            id,
            client: to.client.clone(),
            channel: to.channel,
            network_id: to.channel.map(|_| network_id),
            taxpayer: to.taxpayer.clone(),
            roles: vec![role],
            particulars,
            corrected_by: Vec::new(),
            marks: Marks::default(),
            answer: None,
            has_envelope: envelope.is_some(),
            sha256,
            received_at: self.now(),
        };
        let mut added = [(key, invoice)];
        if has_links {
            self.read_links(&mut added)?;
        }
        self.publish(id.to_string(), Some(&to.client), EventKind::InboxReceived, &added[0].1)
    }
}

fn stored_channel(channel: Option<Channel>) -> &'static str {
    channel.map_or("", Channel::as_str)
}
