//! The limiter's log for limits on one subject. Only the calls have rows, and not the limit itself, so
//! nothing is left of a limit that is no longer used.

use jiff::Timestamp;

use crate::{Result, Tx};

impl Tx<'_> {
    /// When the calls under this limit were made, in ascending order, and the end of its pause. Other
    /// writers for the limit now wait for this transaction.
    pub fn lock_subject_limit(&mut self, limit: &str) -> Result<(Vec<Timestamp>, Option<Timestamp>)> {
        self.connection.exclude(limit)?;
        let rows: Vec<(Option<Timestamp>, Timestamp)> = self.rows(
            "SELECT at, ends_at FROM capped_calls WHERE cap IN (?1, ?3) AND ends_at > ?2 ORDER BY at",
            params![limit, self.now(), self.pseudonym(limit)?],
            |row| Ok((row.take()?, row.take()?)),
        )?;
        let pause = rows.iter().filter(|(at, _)| at.is_none()).map(|&(_, ends_at)| ends_at).max();
        Ok((rows.into_iter().filter_map(|(at, _)| at).collect(), pause))
    }

    /// Logs a call or, with no `at`, a pause. It also deletes some expired rows of any limit.
    pub fn add_subject_call(
        &mut self,
        limit: &str,
        at: Option<Timestamp>,
        ends_at: Timestamp,
    ) -> Result<i64> {
        let sql = "SELECT key FROM capped_calls WHERE ends_at <= ?1 LIMIT 100 {skip_locked}";
        for ended in self.column(sql, params![self.now()])? {
            self.drop_subject_call(ended)?;
        }
        self.sure_value(
            "INSERT INTO capped_calls (cap, at, ends_at) VALUES (?1, ?2, ?3) RETURNING key",
            params![limit, at, ends_at],
        )
    }

    pub fn drop_subject_call(&mut self, call: i64) -> Result<()> {
        self.run("DELETE FROM capped_calls WHERE key = ?1", params![call])
    }
}

#[cfg(test)]
mod tests {
    use std::{sync::Arc, time::Duration};

    use kwit_core::{Clock, Environment};

    use super::*;
    use crate::{Location, SecretKey, Store};

    struct Still;

    impl Clock for Still {
        fn now(&self) -> Timestamp {
            Timestamp::UNIX_EPOCH
        }
    }

    #[tokio::test]
    async fn a_limit_that_is_no_longer_used_leaves_no_row() {
        let key = SecretKey::generate().unwrap();
        let store = Store::open(
            &Location::Memory,
            Environment::Sandbox,
            &key,
            Arc::new(Still),
            crate::testing::NO_UPGRADE,
        )
        .await
        .unwrap();
        let left = store.write(|tx| {
            let now = tx.now();
            tx.add_subject_call("running", Some(now), now + Duration::from_secs(1))?;
            tx.add_subject_call("ended", Some(now), now)?;
            tx.add_subject_call("new", Some(now), now + Duration::from_secs(1))?;
            tx.column::<String>("SELECT cap FROM capped_calls ORDER BY cap", &[])
        });
        assert_eq!(left.await.unwrap(), ["new", "running"]);
    }
}
