//! The use of many quotas at once, read with a fixed number of queries.

use std::{
    collections::{BTreeMap, HashMap},
    sync::Arc,
};

use jiff::Timestamp;
use kwit_core::{Channel, connector::Limits, quota::Window, waits::before};
use serde::de::DeserializeOwned;

use crate::{
    Error, Result, Tx,
    db::{List, Row},
};

/// What one network counts for one context.
#[derive(Debug, Default)]
pub struct ContextUse {
    /// The limits that the network has reported, and when.
    pub reported: Option<(Arc<Limits>, Timestamp)>,
    pub quotas: Vec<QuotaUse>,
}

#[derive(Debug)]
pub struct QuotaUse {
    key: i64,
    pub egress: String,
    pub group: String,
    pub published: Arc<Vec<Window>>,
    pub paused_until: Option<Timestamp>,
    /// When the calls within its longest window were answered, in ascending order.
    pub answered: Vec<Timestamp>,
}

impl ContextUse {
    /// The limits in force, before headroom: the network's own, or else the published ones.
    pub fn limits<'a>(&'a self, group: &str, published: &'a [Window]) -> &'a [Window] {
        self.reported.as_ref().and_then(|(limits, _)| limits.get(group)).map_or(published, Vec::as_slice)
    }
}

/// Nearly all contexts have the same limits, so each distinct text is parsed once.
struct Parsed<T>(HashMap<String, Arc<T>>);

impl<T: DeserializeOwned> Parsed<T> {
    fn take(&mut self, row: &mut Row<'_>) -> Result<Arc<T>> {
        const CORRUPT: Error = Error::Corrupt("a quota's limits");
        let value = row.value()?;
        let text = value.as_text().ok_or(CORRUPT)?;
        if let Some(known) = self.0.get(text) {
            return Ok(Arc::clone(known));
        }
        let parsed = Arc::new(serde_json::from_str(text).map_err(|_| CORRUPT)?);
        self.0.insert(text.to_owned(), Arc::clone(&parsed));
        Ok(parsed)
    }
}

impl Tx<'_> {
    /// A network's contexts by name: those that are `named`, or else all.
    pub fn quota_use(
        &mut self,
        channel: Channel,
        named: Option<&[&str]>,
    ) -> Result<BTreeMap<String, ContextUse>> {
        let names = List(named.unwrap_or_default());
        let (among, params): (_, &[_]) = match named {
            Some(_) => ("channel = ?1 AND context {in ?2}", params![channel, names]),
            // Not those that are kept under a pseudonym after an erasure.
            None => ("channel = ?1 AND context NOT LIKE '#%'", params![channel]),
        };
        let mut contexts = BTreeMap::<String, ContextUse>::new();

        let mut parsed = Parsed(HashMap::new());
        let sql = format!("SELECT context, limits, read_at FROM network_limits WHERE {among}");
        self.rows(&sql, params, |row| {
            let context = contexts.entry(row.take()?).or_default();
            context.reported = Some((parsed.take(row)?, row.take()?));
            Ok(())
        })?;

        let (mut parsed, mut by_window) = (Parsed(HashMap::new()), BTreeMap::<_, Vec<i64>>::new());
        let sql = format!(
            "SELECT context, key, egress, name, published, paused_until FROM quotas WHERE {among}
             ORDER BY context, egress, name"
        );
        self.rows(&sql, params, |row| {
            let context = contexts.entry(row.take()?).or_default();
            let quota = QuotaUse {
                key: row.take()?,
                egress: row.take()?,
                group: row.take()?,
                published: parsed.take(row)?,
                paused_until: row.take()?,
                answered: Vec::new(),
            };
            let windows = context.limits(&quota.group, &quota.published);
            if let Some(longest) = windows.iter().map(|window| window.length()).max() {
                by_window.entry(longest).or_default().push(quota.key);
            }
            context.quotas.push(quota);
            Ok(())
        })?;

        let mut answered = HashMap::<i64, Vec<Timestamp>>::new();
        for (window, keys) in by_window {
            self.rows(
                "SELECT quota, answered_at FROM grants WHERE quota {in ?1} AND answered_at > ?2",
                params![List(&keys), before(self.now(), window)],
                |row| {
                    answered.entry(row.take()?).or_default().push(row.take()?);
                    Ok(())
                },
            )?;
        }
        for quota in contexts.values_mut().flat_map(|context| &mut context.quotas) {
            quota.answered = answered.remove(&quota.key).unwrap_or_default();
            quota.answered.sort_unstable();
        }
        Ok(contexts)
    }
}
