//! Noticing that a store has been copied or restored, when nobody has said so.

use crate::{Result, Tx};

/// The name of the setting that says where the store was last opened.
pub(super) const PLACE: &str = "place";

impl Tx<'_> {
    /// Records where the store is, and says whether it has turned out to be a copy. A store with no such
    /// record is new, upgraded or moved.
    pub(crate) fn notice_copy(&mut self) -> Result<bool> {
        let Some(place) = self.connection.place()? else { return Ok(false) };
        let recorded = self.setting(PLACE)?;
        if recorded.as_ref() == Some(&place) {
            return Ok(false);
        }
        let sql = "INSERT INTO settings VALUES (?1, ?2) ON CONFLICT (name) DO UPDATE SET value = ?2";
        self.run(sql, params![PLACE, place])?;
        let is_copy = recorded.is_some() && self.unused_backup()?.is_none();
        if is_copy {
            self.mark_copied()?;
        }
        Ok(is_copy)
    }
}
