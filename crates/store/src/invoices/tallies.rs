//! Running counts of invoices by account, state and lot.

use kwit_core::{ClientId, State, connector::Lot};

use super::record::{COPY_BIT, lot_code};
use crate::{AccountKey, AccountName, Result, Tx};

/// How many of an account's invoices of one lot are in one state.
#[derive(Debug, Clone)]
pub struct Tally {
    pub account: AccountName,
    pub state: State,
    pub lot: Lot,
    pub invoices: u64,
}

impl Tx<'_> {
    pub(crate) fn tally(&mut self, account: AccountKey, lot: Lot, state: State, change: i64) {
        *self.tallies.entry((account, state, lot_code(lot))).or_default() += change;
    }

    pub(crate) fn write_tallies(&mut self) -> Result<()> {
        for ((account, state, lot), change) in std::mem::take(&mut self.tallies) {
            if change != 0 {
                self.run(
                    "INSERT INTO tallies VALUES (?1, ?2, ?3, ?4)
                     ON CONFLICT (account, state, lot) DO UPDATE SET invoices = tallies.invoices + ?4",
                    params![account, state, lot, change],
                )?;
            }
            if state == State::Accepted && change > 0 && lot & COPY_BIT == 0 {
                self.add_throughput(account, change)?;
            }
        }
        Ok(())
    }

    /// Those that are not zero, by account.
    pub fn tallies(&mut self, only: Option<&ClientId>) -> Result<Vec<Tally>> {
        self.rows(
            "SELECT client, channel, seller, tallies.state, lot, invoices FROM accounts JOIN tallies ON account = key
             WHERE client = COALESCE(?1, client) AND invoices > 0 ORDER BY client, channel, seller",
            params![only],
            |row| {
                let account = AccountName { client: row.take()?, channel: row.take()?, seller: row.take()? };
                Ok(Tally { account, state: row.take()?, lot: row.take()?, invoices: row.take()? })
            },
        )
    }

    pub(crate) fn queued_lots(&mut self, account: AccountKey) -> Result<Vec<Lot>> {
        self.write_tallies()?;
        self.column(
            "SELECT lot FROM tallies WHERE account = ?1 AND state = 'queued' AND invoices > 0 ORDER BY lot",
            params![account],
        )
    }
}
