//! When a refused file counts as mended. In doubt it does not, since its deadline would pass unseen.

use std::collections::{BTreeMap, BTreeSet};

use kwit_core::Id;
use kwit_store::{FileRecord, FileState, Successor, Tx};

use super::FolderLedger;
use crate::Result;

const AT_ONCE: usize = 200;
const DUPLICATE_NUMBER: &str = "duplicate-number";

impl FolderLedger {
    /// Takes the files off the care list whose place a later file or invoice has taken.
    pub async fn close_mended(&self) -> Result<()> {
        let folder = self.folder;
        let mended = self.engine.read(move |_, tx| mended(tx, folder)).await?;
        for ids in mended.chunks(AT_ONCE).map(<[Id]>::to_vec) {
            self.write(move |_, tx| {
                for mut record in tx.watched_files_with_ids(&ids)? {
                    if record.file.state == FileState::Refused {
                        (record.file.state, record.is_followed) = (FileState::Replaced, false);
                        tx.save_file(&record)?;
                    }
                }
                Ok(())
            })
            .await?;
        }
        Ok(())
    }
}

fn mended(tx: &mut Tx<'_>, folder: Id) -> Result<Vec<Id>> {
    let (successors, mut mended) = (tx.successors_of_refused(folder)?, BTreeSet::new());
    for pairs in successors.chunks(AT_ONCE) {
        let refused = tx.watched_files_with_ids(&pairs.iter().map(|pair| pair.0).collect::<Vec<_>>())?;
        let refused: BTreeMap<_, _> = refused.iter().map(|it| (it.file.id, it)).collect();
        for (id, later) in pairs {
            if let Some(record) = refused.get(id)
                && takes_place_of(tx, record, later)?
            {
                mended.insert(*id);
            }
        }
    }
    Ok(mended.into_iter().collect())
}

fn takes_place_of(tx: &mut Tx<'_>, refused: &FileRecord, later: &Successor) -> Result<bool> {
    let it = &refused.file;
    let is_duplicate = it.problem.as_ref().is_some_and(|problem| problem.code == DUPLICATE_NUMBER);
    if it.number.is_none() || it.number != later.number {
        // Only the name connects them. A duplicate is mended by giving it another number.
        let may_differ = it.number.is_none() || is_duplicate;
        return Ok(later.has_name && may_differ && !tx.name_is_reused(refused)?);
    }
    // Many sellers have an invoice with the same number.
    let is_same_client = it.client == later.client;
    let is_same_seller = match (&it.seller, &later.seller) {
        (Some(one), Some(other)) => one.is_same_taxpayer(other),
        _ => is_same_client,
    };
    Ok(if later.has_name {
        // The seller's id may be what was mended.
        is_same_seller || is_same_client && it.issue_date == later.issue_date
    } else {
        is_same_seller && (later.is_new_invoice || !is_duplicate)
    })
}
