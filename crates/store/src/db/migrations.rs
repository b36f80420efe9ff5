//! The store's format, and whose store it is.

use base64::{Engine, engine::general_purpose::STANDARD};
use kwit_core::Environment;

use super::upgrade::Readers;
use crate::{Error, Result, Tx};

/// In order. A released migration is never edited; a change is a new file.
const MIGRATIONS: &[&str] = &[
    include_str!("../../migrations/0001_delivery.sql"),
    include_str!("../../migrations/0002_operations.sql"),
    include_str!("../../migrations/0003_budgets.sql"),
    include_str!("../../migrations/0004_console.sql"),
    include_str!("../../migrations/0005_keychains_and_caps.sql"),
    include_str!("../../migrations/0006_lifecycle.sql"),
    include_str!("../../migrations/0007_answers.sql"),
    include_str!("../../migrations/0008_inbox.sql"),
    include_str!("../../migrations/0009_sources.sql"),
    include_str!("../../migrations/0010_corrections.sql"),
    include_str!("../../migrations/0011_replacements.sql"),
    include_str!("../../migrations/0012_filing_checks.sql"),
    include_str!("../../migrations/0013_outbox.sql"),
    include_str!("../../migrations/0014_old_tables.sql"),
    include_str!("../../migrations/0015_shares.sql"),
    include_str!("../../migrations/0016_upkeep.sql"),
    include_str!("../../migrations/0017_receiving.sql"),
    include_str!("../../migrations/0018_books.sql"),
    include_str!("../../migrations/0019_payments.sql"),
    include_str!("../../migrations/0020_folders.sql"),
    include_str!("../../migrations/0021_leaving.sql"),
    include_str!("../../migrations/0022_mail.sql"),
];

/// After this migration, `upgrade.rs` moves the rows of the old tables, which SQL alone cannot do.
pub(super) const SETS_OLD_TABLES_ASIDE: i64 = 13;

pub(super) const KEY_CHECK: &str = "secret_key_check";

/// What one transaction of an upgrade has done.
pub(crate) enum MigrationStep {
    /// It has converted this many invoices, and there is more to do.
    Converted(u64),
    Done,
}

/// The tables that a store of the latest format has, each after those that it refers to.
pub(crate) fn tables() -> Vec<&'static str> {
    let mut tables = Vec::new();
    for line in MIGRATIONS.iter().flat_map(|migration| migration.lines()) {
        match line.trim_end_matches(';').split(' ').collect::<Vec<_>>()[..] {
            ["CREATE", "TABLE", name, ..] if !tables.contains(&name) => tables.push(name),
            ["DROP", "TABLE", name] => tables.retain(|&table| table != name),
            _ => {}
        }
    }
    tables
}

impl Tx<'_> {
    /// The number of the last migration that has been applied, or 0 in an empty database.
    pub(super) fn format(&mut self) -> Result<i64> {
        if self.connection.columns("migrations")?.is_empty() {
            return Ok(0);
        }
        let applied = self.value("SELECT MAX(version) FROM migrations", &[])?.unwrap_or(0);
        if applied > MIGRATIONS.len() as i64 { Err(Error::TooNew(applied)) } else { Ok(applied) }
    }

    /// Takes the format one step towards the latest. Any number of nodes may do so together.
    pub(crate) fn migrate(&mut self, readers: Readers) -> Result<MigrationStep> {
        self.connection.exclude("migrations")?;
        self.connection.script(
            "CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY, applied_at BIGINT NOT NULL)",
        )?;
        let applied = self.format()?;
        if (1..MIGRATIONS.len() as i64).contains(&applied) {
            self.check_no_node_is_running()?;
        }
        if applied == SETS_OLD_TABLES_ASIDE
            && let Some(invoices) = self.convert_some(readers)?
        {
            return Ok(MigrationStep::Converted(invoices));
        }
        for (version, migration) in (1_i64..).zip(MIGRATIONS).filter(|&(version, _)| version > applied) {
            self.connection.script(migration)?;
            self.run("INSERT INTO migrations VALUES (?1, ?2)", params![version, self.now()])?;
            if version == SETS_OLD_TABLES_ASIDE && applied > 0 {
                return Ok(MigrationStep::Converted(0));
            }
        }
        Ok(MigrationStep::Done)
    }

    pub fn environment(&mut self) -> Result<Environment> {
        let stored: String = self.sure_value("SELECT value FROM settings WHERE name = 'environment'", &[])?;
        stored.parse().map_err(|_| Error::Corrupt("the store's environment"))
    }

    /// A new store takes on the environment and key; any other must match them.
    pub(crate) fn check_identity(&mut self, environment: Environment) -> Result<()> {
        let stored = self.setting_or("environment", environment.as_str())?;
        if stored != environment.as_str() {
            return Err(Error::WrongEnvironment { stored, asked: environment });
        }
        let check = self.setting_or(KEY_CHECK, &STANDARD.encode(self.vault.seal(KEY_CHECK, b"kwit")?))?;
        let sealed = STANDARD.decode(check).map_err(|_| Error::Corrupt("the secret key's check"))?;
        self.vault.open(KEY_CHECK, sealed).map(drop)
    }

    fn setting_or(&mut self, name: &str, first: &str) -> Result<String> {
        self.run("INSERT INTO settings VALUES (?1, ?2) ON CONFLICT DO NOTHING", params![name, first])?;
        self.sure_value("SELECT value FROM settings WHERE name = ?1", params![name])
    }

    /// Deletes all that a sandbox's store holds. Any other environment's is refused.
    pub fn empty_sandbox(&mut self) -> Result<()> {
        self.check_identity(Environment::Sandbox)?;
        for table in tables().into_iter().rev().filter(|&table| table != "settings") {
            self.connection.script(&format!("DELETE FROM {table}"))?;
        }
        self.run("INSERT INTO clients (name, disabled, created_at) VALUES ('local', 0, 0)", &[])
    }
}

#[cfg(test)]
mod tests {
    use super::MIGRATIONS;

    /// For each release, how many migrations it had and the SHA-256 of them all.
    const RELEASED: &[(usize, &str)] = &[
        (9, "4437659320f89b13e22addde0f06bd5ef161c94a0ca22c723337da99e6b59335"),
        (22, "74389094b9dab738d50fdf37e93f247a8d283665f66c82bf7c1c11b84e489335"),
    ];

    #[test]
    fn released_migrations_are_unchanged() {
        for &(count, checksum) in RELEASED {
            assert_eq!(kwit_core::Sha256::of(MIGRATIONS[..count].concat().as_bytes()).to_string(), checksum);
        }
    }
}
