//! Alerts about quota and the breaker, raised in the limiter's own transactions.

use std::time::Duration;

use kwit_core::{ClientId, TaxId, connector::Meter, quota::Outlook, waits::before};
use kwit_store::{AccountName, AlertKind, AlertSubject, Tx};

use super::NewAlert;
use crate::{Result, quota::Limiter, runtime::DEFAULT_EGRESS};

const HOUR: Duration = Duration::from_secs(3600);

const LONG_RETRY_AFTER: Duration = Duration::from_secs(60);
const REPEATED_429S: u64 = 3;
const REPEATED_WITHIN: Duration = Duration::from_secs(900);

/// A breaker that opens again within this is the same outage.
const SAME_OUTAGE: Duration = Duration::from_secs(600);

impl Limiter {
    /// `outlook` is as it was before the grant that has just been given.
    pub(crate) fn alert_on_grant(&self, tx: &mut Tx<'_>, meter: &Meter, outlook: &Outlook) -> Result<()> {
        let Some((used, usable)) = filling(outlook) else { return Ok(()) };
        let (name, about) = self.subject(tx, meter)?;
        let message = format!("{used} of the {usable} `{}` calls that an hour allows are used.", meter.group);
        let alert = NewAlert { kind: AlertKind::QuotaFilling, message, about };
        self.engine.raise_once(tx, &format!("filling {name}"), HOUR, alert)
    }

    pub(crate) fn alert_on_429(&self, tx: &mut Tx<'_>, meter: &Meter, retry_after: Duration) -> Result<()> {
        let (name, about) = self.subject(tx, meter)?;
        let (seen, seconds) =
            (tx.count_occurrence(&format!("429 {name}"), REPEATED_WITHIN)?, retry_after.as_secs());
        let message = if retry_after >= LONG_RETRY_AFTER {
            format!("The network has stopped `{}` calls for {seconds} s.", meter.group)
        } else if seen >= REPEATED_429S {
            format!(
                "The network has answered {seen} `{}` calls with 429, the last for {seconds} s.",
                meter.group
            )
        } else {
            return Ok(());
        };
        let alert = NewAlert { kind: AlertKind::Throttled, message, about };
        self.engine.raise_once(tx, &format!("throttled {name}"), HOUR, alert)
    }

    pub(crate) fn alert_on_open_breaker(&self, tx: &mut Tx<'_>, host: &str, cause: &str) -> Result<()> {
        let (channel, egress) = (self.channel, &self.engine.config.egress);
        let called = if host.is_empty() { channel.to_string() } else { format!("{host} ({channel})") };
        let message = match egress == DEFAULT_EGRESS {
            true => format!("Calls to {called} are suspended: {cause}."),
            false => format!("Calls to {called} from the address `{egress}` are suspended: {cause}."),
        };
        // A relay may be one client's own, and is then that client's to mend.
        let account = self.account.filter(|_| !host.is_empty());
        let caller = account.map(|account| tx.account_name(account)).transpose()?.map(|name| name.client);
        let caller = caller.filter(|client| *client != ClientId::local());
        for client in [None].into_iter().chain(caller.map(Some)) {
            let name = format!("breaker {called} {egress} {}", client.as_ref().map_or("", ClientId::as_str));
            let about = AlertSubject { client, channel: Some(channel), ..Default::default() };
            let alert = NewAlert { kind: AlertKind::BreakerOpen, message: message.clone(), about };
            self.engine.raise_once(tx, &name, SAME_OUTAGE, alert)?;
        }
        Ok(())
    }

    pub(crate) fn alert_on_failing_seller(&self, tx: &mut Tx<'_>) -> Result<()> {
        let Some(account) = self.account else { return Ok(()) };
        let AccountName { client, channel, seller } = tx.account_name(account)?;
        let message =
            format!("Calls to {channel} for the seller {seller} keep failing, so its invoices wait.");
        let name = format!("breaker {channel} {client} {seller}");
        let about = AlertSubject {
            client: Some(client),
            channel: Some(channel),
            seller: Some(seller),
            ..Default::default()
        };
        self.engine.raise_once(tx, &name, HOUR, NewAlert { kind: AlertKind::BreakerOpen, message, about })
    }

    /// A taxpayer's quota concerns the client whose call it was; an address's, the installation.
    fn subject(&self, tx: &mut Tx<'_>, meter: &Meter) -> Result<(String, AlertSubject)> {
        let account = self.account.filter(|_| !meter.context.is_empty());
        let client = account.map(|account| tx.account_name(account)).transpose()?.map(|name| name.client);
        let owner = client.as_ref().map_or("", |client| client.as_str());
        let name = format!("{} {} {} {owner}", self.channel, meter.context, meter.group);
        // A context may also be a host's name, which is not in a tax id's spelling.
        let seller =
            client.as_ref().map(|_| TaxId::new(&meter.context)).filter(|id| id.as_str() == meter.context);
        let code = Some(meter.group.to_owned());
        Ok((name, AlertSubject { client, channel: Some(self.channel), seller, code, ..Default::default() }))
    }
}

/// The calls used and usable, if an hourly window is nine tenths full, or half full at a pace
/// that would fill it.
fn filling(outlook: &Outlook) -> Option<(u64, u64)> {
    let hourly = outlook.usage().find(|usage| usage.window.length() == HOUR)?;
    let (used, usable) = (u64::from(hourly.used) + 1, u64::from(hourly.window.calls));
    let earlier = outlook.answered.partition_point(|&at| at <= before(outlook.now, HOUR / 4));
    let pace = (outlook.answered.len() - earlier + 1) as u64 * 4;
    (used * 10 >= usable * 9 || used * 2 >= usable && pace >= usable).then_some((used, usable))
}
