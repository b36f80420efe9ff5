//! Whether a client's month is complete.
//!
//! `open_items` finds what stands in the way, and `verdict` says why the month is not complete. A person can
//! `accept` a filing from elsewhere or a gap in the numbers.

mod accept;
mod follow_ups;
mod open_items;
mod table;
mod verdict;

use std::time::Duration;

use jiff::Timestamp;
use kwit_core::{Channel, ClientId, Month, Problem, TaxId, billing::Source};
use kwit_store::{AccountName, CareFilter, ClientMonth, LinkName, Page, Paging, Tx};
use serde::Serialize;
use utoipa::ToSchema;

pub use self::{
    accept::Acceptance,
    open_items::{FiledElsewhere, NumberGap, Undelivered, UndeliveredKind},
};
use super::{Books, Omissions};
use crate::{
    Engine, Result, SyncStatus, TenantScope,
    inbox::sync::filings::{AskAgain, filings_known},
};

/// Reading a report has the network asked again once its answer is this old.
const ASK_AGAIN: Duration = Duration::from_secs(15 * 60);

/// The state of one client's month.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct MonthEnd {
    pub client: ClientId,
    pub month: Month,
    /// True only if there are no `reasons`.
    pub complete: bool,
    /// Why it is not complete, each with its next step.
    pub reasons: Vec<Problem>,
    /// What its registers lack even if it is complete.
    pub cautions: Vec<Problem>,
    pub counts: MonthEndCounts,
    /// The first 100, like the next two.
    pub undelivered: Vec<Undelivered>,
    /// What the network holds under the client's sellers that Kwit did not send.
    pub filed_elsewhere: Vec<FiledElsewhere>,
    pub number_gaps: Vec<NumberGap>,
    /// All that the network stored before this instant has been compared. Null if that is not known for some
    /// seller, or if none is on a network that can be asked.
    pub checked_until: Option<Timestamp>,
    /// A network is being asked, so the report may change in a moment.
    pub checking: bool,
    /// One for each seller on a network that can be asked.
    pub checks: Vec<FilingsCheck>,
    /// All purchases that the networks stored before this instant are in the inbox. Null if none are fetched.
    pub purchases_until: Option<Timestamp>,
}

/// How many there are in all.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Serialize, ToSchema)]
pub struct MonthEndCounts {
    pub delivered: u64,
    /// Those of them of which Kwit knows only that the mail relay took them.
    pub only_relayed: u64,
    pub undelivered: u64,
    pub filed_elsewhere: u64,
    /// Those of them that no person has accepted. It is 0 for a client with `other_software`.
    pub filed_elsewhere_open: u64,
    pub number_gaps: u64,
    pub number_gaps_open: u64,
    /// Sales in a billing system that were skipped or resolved, and so are in no register.
    pub skipped: u64,
}

/// How far one seller's invoices at a network have been compared with Kwit's.
#[derive(Debug, Clone, Serialize, ToSchema)]
pub struct FilingsCheck {
    pub taxpayer: TaxId,
    pub channel: Channel,
    pub checked_until: Option<Timestamp>,
    pub running: bool,
    /// The network has more after `checked_until`, which has yet to be read.
    pub has_more: bool,
    /// When the network is next asked, if that is planned.
    pub next_run_at: Option<Timestamp>,
    pub problem: Option<Problem>,
}

impl Books<'_> {
    /// Reads the store, and has the network asked in the background if what is known has grown old.
    pub async fn month_end(self, client: Option<ClientId>, month: Month) -> Result<MonthEnd> {
        self.ask_networks(client.clone(), month, false).await?;
        self.known_month_end(client, month).await
    }

    /// The same, from the store alone.
    pub async fn known_month_end(self, client: Option<ClientId>, month: Month) -> Result<MonthEnd> {
        self.report(self.month_of(client, month).await?).await
    }

    /// The same, and has the networks asked however recent their last answer is.
    pub async fn check_month(self, client: Option<ClientId>, month: Month) -> Result<MonthEnd> {
        self.ask_networks(client.clone(), month, true).await?;
        self.known_month_end(client, month).await
    }

    /// The clients that have a month to close: all but those that are disabled, or are the unused `local`,
    /// and have no sales or refused files in it.
    pub async fn clients_to_close(self, month: Month, paging: Paging) -> Result<Page<ClientId>> {
        let only = self.tenant.narrow(None)?;
        let listed = self.engine.read(move |_, tx| {
            let (Page { items: clients, next }, mut items) =
                (tx.clients(only.as_ref(), &paging)?, Vec::new());
            let is_alone = clients.len() == 1 && paging.cursor.is_none() && next.is_none();
            for client in clients.into_iter().filter(|it| !it.erasing) {
                let is_unused = client.name == ClientId::local() && tx.taxpayers_of(&client.name)?.is_empty();
                let of = ClientMonth { client: client.name, month };
                if is_alone
                    || !(client.disabled || is_unused)
                    || !tx.selling_taxpayers(&of)?.is_empty()
                    || tx.open_files(&of, 0)?.0 > 0
                {
                    items.push(of.client);
                }
            }
            Ok(Page { items, next })
        });
        listed.await
    }

    /// One report for each client of an office.
    pub async fn month_ends(self, month: Month, paging: Paging) -> Result<Page<MonthEnd>> {
        let (Page { items: clients, next }, mut items) =
            (self.clients_to_close(month, paging).await?, Vec::new());
        for client in clients {
            items.push(self.month_end(Some(client), month).await?);
        }
        Ok(Page { items, next })
    }

    /// The named client's report, or else every client's.
    pub async fn all_month_ends(self, client: Option<ClientId>, month: Month) -> Result<Vec<MonthEnd>> {
        if client.is_some() {
            return Ok(vec![self.month_end(client, month).await?]);
        }
        let (mut reports, mut paging) = (Vec::new(), Some(Paging::default()));
        while let Some(wanted) = paging {
            let Page { items, next } = self.month_ends(month, wanted).await?;
            reports.extend(items);
            paging = next.map(|cursor| Paging { cursor: Some(cursor), limit: None });
        }
        Ok(reports)
    }

    /// Whether a network is being asked about the client, and will be before `limit`. It is much cheaper
    /// than a report.
    pub async fn is_checking(self, client: ClientId, month: Month, limit: Timestamp) -> Result<bool> {
        let of = self.month_of(Some(client), month).await?;
        let syncs = self.purchase_syncs(&of).await?;
        let checking = self.engine.read(move |engine, tx| {
            let accounts = engine.accounts_of(tx, &of)?;
            let end = engine.end_of(of.month, &accounts);
            let checks = engine.filings_checks(tx, &of, &accounts)?;
            Ok(checks.iter().any(|it| it.running && it.next_run_at < Some(limit))
                || engine.follow_ups(tx, &of, &accounts)?.iter().any(|it| it.is_running)
                || syncs.iter().any(|it| verdict::is_catching_up(it, end) && it.next_run_at < Some(limit)))
        });
        checking.await
    }

    /// Has them asked as soon as quota allows. Unless it is `at_once`, a recent answer will do.
    pub async fn ask_networks(self, client: Option<ClientId>, month: Month, at_once: bool) -> Result<()> {
        let of = self.month_of(client, month).await?;
        let when = if at_once { AskAgain::Now } else { AskAgain::After(ASK_AGAIN) };
        let seen = self.engine.read(move |engine, tx| {
            let accounts = engine.accounts_of(tx, &of)?;
            Ok((engine.follow_ups(tx, &of, &accounts)?, accounts))
        });
        let (follow_ups, accounts) = seen.await?;
        for it in &follow_ups {
            self.engine.ask_for_statuses(it, at_once).await?;
        }
        for name in accounts {
            if self.engine.lists_filings(name.channel) {
                self.engine.ask_for_filings(name, month, when).await?;
            }
        }
        Ok(())
    }

    pub(super) async fn purchase_syncs(self, of: &ClientMonth) -> Result<Vec<SyncStatus>> {
        let (mut syncs, mut paging) = (Vec::new(), Some(Paging::first(Paging::MAX_LIMIT)));
        while let Some(wanted) = paging {
            let page = self.engine.inbox(self.tenant).sync_statuses(Some(of.client.clone()), wanted).await?;
            syncs.extend(
                page.items.into_iter().filter(|it| it.role == kwit_core::connector::InboxRole::Buyer),
            );
            paging = page.next.map(|cursor| Paging { cursor: Some(cursor), limit: Some(Paging::MAX_LIMIT) });
        }
        Ok(syncs)
    }

    async fn report(self, of: ClientMonth) -> Result<MonthEnd> {
        let syncs = self.purchase_syncs(&of).await?;
        // One snapshot, so that an invoice which is moving is neither counted twice nor missed.
        let report = self.engine.long_read(TenantScope::Client(of.client.clone()), move |engine, tx| {
            let accounts = engine.accounts_of(tx, &of)?;
            let (end, checks) =
                (engine.end_of(of.month, &accounts), engine.filings_checks(tx, &of, &accounts)?);
            let follow_ups = engine.follow_ups(tx, &of, &accounts)?;
            let mut report = MonthEnd {
                client: of.client.clone(),
                month: of.month,
                complete: false,
                reasons: Vec::new(),
                cautions: Vec::new(),
                counts: MonthEndCounts::default(),
                undelivered: Vec::new(),
                filed_elsewhere: Vec::new(),
                number_gaps: Vec::new(),
                checked_until: checks.iter().map(|it| it.checked_until).min().flatten(),
                checking: checks.iter().any(|it| it.running)
                    || follow_ups.iter().any(|it| it.is_running)
                    || syncs.iter().any(|it| verdict::is_catching_up(it, end)),
                checks,
                purchases_until: syncs.iter().map(|it| it.complete_until).min().flatten(),
            };
            open_items::fill(tx, &of, &mut report)?;
            // What else the registers lack is among the reasons.
            let (skipped, unfetched) =
                (engine.skipped_sales(tx, &of)?, engine.missing_sync(&accounts, &syncs));
            (report.counts.skipped, report.cautions) =
                (skipped, Omissions { skipped, held_up: 0, unfetched }.cautions());
            let own = CareFilter { client: Some(of.client.clone()), ..CareFilter::default() };
            let known = verdict::Known {
                now: tx.now(),
                end,
                has_taxpayers: !accounts.is_empty(),
                broken_folders: tx.folders_in_care(&own)?.len(),
                syncs: &syncs,
                follow_ups: &follow_ups,
                sources_behind: engine.sources_behind(tx, &of.client, end)?,
            };
            report.reasons = engine.reasons_against(&report, &known)?;
            report.complete = report.reasons.is_empty();
            Ok(report)
        });
        report.await
    }
}

impl Engine {
    /// When the month has ended for every one of these accounts.
    pub(super) fn end_of(&self, month: Month, accounts: &[AccountName]) -> Timestamp {
        let end = |channel| self.time_zone(channel).to_timestamp(month.next().first_day().into()).ok();
        accounts
            .iter()
            .filter_map(|it| end(Some(it.channel)))
            .max()
            .or_else(|| end(None))
            .unwrap_or(Timestamp::MAX)
    }

    /// The client's billing systems that no catch-up has read up to `end`.
    pub(super) fn sources_behind(
        &self,
        tx: &mut Tx<'_>,
        client: &ClientId,
        end: Timestamp,
    ) -> Result<Vec<&dyn Source>> {
        let mut behind = Vec::new();
        for source in &self.networks.sources {
            let link = tx.link(&LinkName { client: client.clone(), source: source.name().to_owned() })?;
            behind.extend(link.filter(|it| it.caught_up_at < Some(end)).map(|_| source.as_ref()));
        }
        Ok(behind)
    }

    fn filings_checks(
        &self,
        tx: &mut Tx<'_>,
        of: &ClientMonth,
        accounts: &[AccountName],
    ) -> Result<Vec<FilingsCheck>> {
        let check = |name: &AccountName| {
            let known = filings_known(self, tx, name, self.filings_needed_from(name.channel, of.month)?)?;
            Ok(FilingsCheck {
                taxpayer: name.seller.clone(),
                channel: name.channel,
                checked_until: known.until,
                running: known.is_running,
                has_more: known.has_more,
                next_run_at: known.next_run_at,
                problem: known.problem,
            })
        };
        accounts.iter().filter(|name| self.lists_filings(name.channel)).map(check).collect()
    }

    /// Those that can log in, or have sales in the month.
    pub(super) fn accounts_of(&self, tx: &mut Tx<'_>, of: &ClientMonth) -> Result<Vec<AccountName>> {
        let (mut accounts, mut without_login) = (Vec::new(), Vec::new());
        for key in tx.client_accounts(&of.client)? {
            let name = tx.account_name(key)?;
            if self.login(tx, &name)?.is_some() { accounts.push(name) } else { without_login.push(name) }
        }
        if !without_login.is_empty() {
            let selling = tx.selling_taxpayers(of)?;
            accounts.extend(
                without_login.into_iter().filter(|it| selling.contains(&(it.channel, it.seller.clone()))),
            );
        }
        Ok(accounts)
    }
}
