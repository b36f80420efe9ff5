//! A person's word that a filing from elsewhere, or a gap in the numbers, is in order.

use std::collections::BTreeMap;

use kwit_core::{ClientId, Month};
use kwit_store::MonthEndNote;

use super::{MonthEnd, open_items};
use crate::{Books, Decision, Error, Result, TenantScope, responses::checked_text};

const MOST_ITEMS: usize = 1000;
const LONGEST_NOTE: usize = 500;
const QUOTED: usize = 60;

/// What a person says of some open items.
#[derive(Debug, Clone)]
pub struct Acceptance {
    /// Each is the network's number of a filing from elsewhere, or the first number of a gap.
    pub items: Vec<String>,
    /// `false` takes an earlier word back.
    pub accepted: bool,
    pub decision: Decision,
}

impl Books<'_> {
    /// It takes all of the items or none.
    pub async fn accept(self, client: Option<ClientId>, month: Month, it: Acceptance) -> Result<MonthEnd> {
        let (of, Acceptance { items, accepted, decision }) = (self.month_of(client, month).await?, it);
        if !(1..=MOST_ITEMS).contains(&items.len()) {
            return Err(Error::invalid("invalid-items", format!("Name from 1 to {MOST_ITEMS} `items`.")));
        }
        let note = checked_text("note", decision.note, LONGEST_NOTE)?;
        if accepted && note.is_none() {
            return Err(Error::invalid("note-required", "Say in a `note` why this is in order."));
        }
        let looked_at = of.clone();
        let subjects = self.engine.long_read(TenantScope::Client(of.client.clone()), move |_, tx| {
            let mut gaps = BTreeMap::<String, Vec<(String, String)>>::new();
            for gap in open_items::gaps(tx, &looked_at)? {
                let in_words = format!("{} to {} of {}", gap.first, gap.last, gap.taxpayer);
                gaps.entry(gap.first.clone()).or_default().push((gap.subject(), in_words));
            }
            let mut subjects = Vec::new();
            for item in items.iter().map(|item| item.trim().to_uppercase().replace('\0', "")) {
                match gaps.get(&item) {
                    Some(named) => subjects.extend(named.iter().cloned()),
                    None if tx.has_foreign_filing(&looked_at, &item)? => subjects.push((item.clone(), item)),
                    None => {
                        let message = format!(
                            "`{item:.QUOTED$}` is neither the first number of a gap in {month}, nor the network's \
                             number of an invoice of that month that was filed elsewhere. Nothing was changed."
                        );
                        return Err(Error::invalid("invalid-items", message));
                    }
                }
            }
            Ok(subjects)
        });
        let (subjects, noted) = (subjects.await?, of.clone());
        let saved = self.engine.write(move |_, tx| {
            tx.lock_client(&noted.client)?;
            tx.client(&noted.client)?.ok_or_else(|| Error::UnknownClient(noted.client.clone()))?;
            let note =
                note.filter(|_| accepted).map(|note| MonthEndNote { note, by: decision.actor, at: tx.now() });
            Ok(subjects.iter().try_for_each(|(subject, item)| match &note {
                Some(note) => tx.save_month_end_note(&noted, subject, item, note),
                None => tx.remove_month_end_note(&noted, subject),
            })?)
        });
        saved.await?;
        self.report(of).await
    }
}
