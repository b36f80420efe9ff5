//! The store's format, and whose store it is.

use base64::{Engine, engine::general_purpose::STANDARD};
use kwit_core::Environment;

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
];

/// The migration whose table is filled from JSON, which the two engines have no common SQL for.
const ADDS_REFERENCES: i64 = 10;

const KEY_CHECK: &str = "secret_key_check";

impl Tx<'_> {
    pub(crate) fn migrate(&mut self) -> Result<()> {
        self.connection.exclude("migrations")?;
        self.connection.script(
            "CREATE TABLE IF NOT EXISTS migrations (version BIGINT PRIMARY KEY, applied_at BIGINT NOT NULL)",
        )?;
        let applied: i64 = self.value("SELECT MAX(version) FROM migrations", &[])?.unwrap_or(0);
        if applied > MIGRATIONS.len() as i64 {
            return Err(Error::TooNew(applied));
        }
        for (version, migration) in (1_i64..).zip(MIGRATIONS).filter(|&(version, _)| version > applied) {
            self.connection.script(migration)?;
            if version == ADDS_REFERENCES {
                self.index_references()?;
            }
            self.run("INSERT INTO migrations VALUES (?1, ?2)", params![version, self.now()])?;
        }
        Ok(())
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
}

impl Tx<'_> {
    /// Deletes all that a sandbox's store holds. Any other environment's is refused.
    pub fn empty_sandbox(&mut self) -> Result<()> {
        self.check_identity(Environment::Sandbox)?;
        let lines = MIGRATIONS.iter().flat_map(|migration| migration.lines());
        let tables = lines.filter_map(|line| line.strip_prefix("CREATE TABLE ")?.split(' ').next());
        // The latest first, since a table refers only to earlier ones.
        for table in tables.rev().filter(|&table| table != "settings") {
            self.connection.script(&format!("DELETE FROM {table}"))?;
        }
        self.run("INSERT INTO clients (name, disabled, created_at) VALUES ('local', 0, 0)", &[])
    }
}

#[cfg(test)]
mod tests {
    use super::MIGRATIONS;

    /// For each release, how many migrations it had and the SHA-256 of them all.
    const RELEASED: &[(usize, &str)] =
        &[(9, "4437659320f89b13e22addde0f06bd5ef161c94a0ca22c723337da99e6b59335")];

    #[test]
    fn released_migrations_are_unchanged() {
        for &(count, checksum) in RELEASED {
            assert_eq!(kwit_core::Sha256::of(MIGRATIONS[..count].concat().as_bytes()).to_string(), checksum);
        }
    }
}
