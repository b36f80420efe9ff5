//! The circuit breaker's state.

use jiff::Timestamp;
use kwit_core::{
    Channel, ClientId,
    breaker::{Access, Blame, Circuits, HostCircuit, SellerCircuit},
};

use crate::{AccountKey, AccountName, Result, Tx, db::Row};

stored_as_text!(Blame);

/// One circuit of a host, as seen from one address.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct CircuitName {
    pub channel: Channel,
    pub egress: String,
    /// Empty for a network that has only one.
    pub host: String,
    pub access: Access,
}

const HOST: &str = "faults, new_faults, probe_at, probing, worked_at, closed_at";
const NAMED: &str = "channel = ?1 AND egress = ?2 AND host = ?3 AND access = ?4";

fn read_name(row: &mut Row<'_>) -> Result<CircuitName> {
    Ok(CircuitName { channel: row.take()?, egress: row.take()?, host: row.take()?, access: row.take()? })
}

fn read_host(row: &mut Row<'_>) -> Result<HostCircuit> {
    Ok(HostCircuit {
        faults: row.take()?,
        new_faults: row.take()?,
        probe_at: row.take()?,
        is_probing: row.take()?,
        worked_at: row.take()?,
        closed_at: row.take()?,
    })
}

fn read_seller(row: &mut Row<'_>) -> Result<SellerCircuit> {
    Ok(SellerCircuit { faults: row.take()?, blame: row.take()?, tried_at: row.take()? })
}

impl Tx<'_> {
    /// The circuits that a call passes. Without an account it passes only its host's.
    pub fn circuits(&mut self, name: &CircuitName, account: Option<AccountKey>) -> Result<Circuits> {
        self.read_circuits(name, account, "")
    }

    fn read_circuits(
        &mut self,
        name: &CircuitName,
        account: Option<AccountKey>,
        lock: &str,
    ) -> Result<Circuits> {
        let sql = format!("SELECT {HOST} FROM host_circuits WHERE {NAMED} {lock}");
        let host = self.row(&sql, params![name.channel, name.egress, name.host, name.access], read_host)?;
        // A seller's fault is its host's too, so where the host has never failed there is no need to look.
        let Some((host, account)) = host.zip(account) else {
            return Ok(Circuits { host: host.unwrap_or_default(), seller: None });
        };
        let seller = self.row(
            "SELECT faults, blame, tried_at FROM seller_circuits
             WHERE account = ?1 AND host = ?2 AND access = ?3 AND faults > 0",
            params![account, name.host, name.access],
            read_seller,
        )?;
        Ok(Circuits { host, seller: seller.filter(|it| !it.is_forgotten(self.now())) })
    }

    /// Changes them under a lock, and gives them as they were and as they are.
    pub fn change_circuits(
        &mut self,
        name: &CircuitName,
        account: Option<AccountKey>,
        change: impl FnOnce(Circuits) -> Circuits,
    ) -> Result<(Circuits, Circuits)> {
        self.run(
            "INSERT INTO host_circuits (channel, egress, host, access) VALUES (?1, ?2, ?3, ?4) ON CONFLICT DO NOTHING",
            params![name.channel, name.egress, name.host, name.access],
        )?;
        let before = self.read_circuits(name, account, "{lock}")?;
        let after = change(before);
        let HostCircuit { faults, new_faults, probe_at, is_probing, worked_at, closed_at } = after.host;
        self.run(
            &format!("UPDATE host_circuits SET ({HOST}) = (?5, ?6, ?7, ?8, ?9, ?10) WHERE {NAMED}"),
            params![
                name.channel,
                name.egress,
                name.host,
                name.access,
                faults,
                new_faults,
                probe_at,
                is_probing,
                worked_at,
                closed_at
            ],
        )?;
        if let Some(account) = account.filter(|_| before.seller != after.seller) {
            // The row stays after a reply, since it is how the account's hosts are known.
            let none = SellerCircuit { faults: 0, blame: Blame::Host, tried_at: self.now() };
            let SellerCircuit { faults, blame, tried_at } = after.seller.unwrap_or(none);
            self.run(
                "INSERT INTO seller_circuits VALUES (?1, ?2, ?3, (SELECT client FROM accounts WHERE key = ?1), ?4, ?5, ?6)
                 ON CONFLICT (account, host, access) DO UPDATE SET faults = ?4, blame = ?5, tried_at = ?6",
                params![account, name.host, name.access, faults, blame, tried_at],
            )?;
        }
        Ok((before, after))
    }

    /// The circuits that can matter to an account: its network's own, and those of the hosts where it has met a fault.
    pub fn circuits_of(
        &mut self,
        channel: Channel,
        egress: &str,
        account: Option<AccountKey>,
    ) -> Result<Vec<(CircuitName, Circuits)>> {
        let names = self.rows(
            "SELECT channel, egress, host, access FROM host_circuits WHERE channel = ?1 AND egress = ?2
                 AND (host = '' OR host IN (SELECT host FROM seller_circuits WHERE account = ?3))
             ORDER BY host, access",
            params![channel, egress, account],
            read_name,
        )?;
        names.into_iter().map(|name| self.circuits(&name, account).map(|circuits| (name, circuits))).collect()
    }

    /// Whether `most` of the sellers of the account's client have failed at the host since `since`.
    pub fn has_failing_sellers(
        &mut self,
        name: &CircuitName,
        account: AccountKey,
        since: Timestamp,
        most: u32,
    ) -> Result<bool> {
        self.any(
            "SELECT 1 FROM seller_circuits WHERE client = (SELECT client FROM accounts WHERE key = ?1)
                 AND host = ?2 AND access = ?3 AND faults > 0 AND tried_at >= ?4 LIMIT 1 OFFSET ?5",
            params![account, name.host, name.access, since, most - 1],
        )
    }

    /// The hosts' circuits that are open. A client learns of one if it has met a fault there itself, and of a whole
    /// network's also if two other clients have.
    pub fn open_host_circuits(
        &mut self,
        client: Option<&ClientId>,
    ) -> Result<Vec<(CircuitName, HostCircuit)>> {
        const FAILING: &str = "FROM seller_circuits s JOIN accounts a ON a.key = s.account
            WHERE a.channel = h.channel AND s.host = h.host AND s.access = h.access AND s.faults > 0
                AND tried_at >= COALESCE(worked_at, 0)";
        self.rows(
            &format!(
                "SELECT channel, egress, host, access, {HOST} FROM host_circuits h WHERE probe_at IS NOT NULL
                     AND (CAST(?1 AS TEXT) IS NULL OR EXISTS (SELECT 1 {FAILING} AND s.client = ?1)
                         OR host = '' AND (SELECT COUNT(DISTINCT s.client) {FAILING}) > 1)
                 ORDER BY 1, 2, 3, 4"
            ),
            params![client],
            |row| Ok((read_name(row)?, read_host(row)?)),
        )
    }

    /// The sellers' own circuits that are open.
    pub fn open_seller_circuits(
        &mut self,
        client: Option<&ClientId>,
    ) -> Result<Vec<(AccountName, CircuitName, SellerCircuit)>> {
        let mut circuits = self.rows(
            "SELECT a.client, seller, channel, COALESCE(egress, ''), host, access, c.faults, blame, tried_at
             FROM seller_circuits c JOIN accounts a ON a.key = c.account
             WHERE c.faults > 0 AND blame <> 'host' AND c.client = COALESCE(?1, c.client) ORDER BY 1, 2, 3, 5, 6",
            params![client],
            |row| {
                let (client, seller, name) = (row.take()?, row.take()?, read_name(row)?);
                Ok((AccountName { client, channel: name.channel, seller }, name, read_seller(row)?))
            },
        )?;
        circuits.retain(|(_, _, it)| it.probe_at().is_some() && !it.is_forgotten(self.now()));
        Ok(circuits)
    }
}
