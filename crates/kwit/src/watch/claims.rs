//! Claiming a file: moving it into a subfolder of its own under `.kwit`, which is named by a new id.
//!
//! From then on, a program that writes to the same name makes another file. A claim that is still there after a
//! crash is taken up again, and its id leads to whatever was recorded of it.

use std::{
    collections::{BTreeMap, BTreeSet},
    io,
    time::{Duration, Instant},
};

use kwit_core::Id;
use kwit_engine::{Area, DroppedFile, Engine, FileState, Slot, SystemRandom};

use super::{
    layout::Folder,
    names::{self, NameKind},
    trouble::Result,
};

#[derive(Clone)]
pub struct Claim {
    pub file: DroppedFile,
    /// The places of its invoices that have been dealt with.
    pub settled: BTreeSet<usize>,
}

/// How long the files that Kwit has moved have been as they are. A program may still have one open.
pub struct Steadiness {
    settle: Duration,
    /// By file: its stamp, when that was first seen, and whether it has been asked about lately.
    seen: BTreeMap<Id, (Option<String>, Instant, bool)>,
}

impl Steadiness {
    pub fn new(settle: Duration) -> Self {
        Self { settle, seen: BTreeMap::new() }
    }

    /// `stamp` is `None` for a file that is gone, as it is for a moment while an editor saves it.
    pub fn has_settled(&mut self, file: Id, stamp: Option<&str>) -> bool {
        let was = self.seen.get(&file).filter(|was| was.0.as_deref() == stamp);
        let since = was.map_or_else(Instant::now, |was| was.1);
        self.seen.insert(file, (stamp.map(str::to_owned), since, true));
        since.elapsed() >= self.settle
    }

    /// Forgets the files that nobody has asked about since the last call.
    pub fn forget_the_rest(&mut self) {
        self.seen.retain(|_, it| std::mem::take(&mut it.2));
    }
}

/// `None` if the file has gone or changed since it was found ready.
pub fn claim(engine: &Engine, folder: &Folder, name: &[u8], stamp: String) -> io::Result<Option<Claim>> {
    if folder.root.meta(name)?.is_none_or(|it| it.stamp != stamp) {
        return Ok(None);
    }
    let file = folder.ledger.new_file(new_id(engine), name, stamp, Area::Taking);
    let moved = folder.root.rename(name, &folder.root.make(&file.subfolder())?, name);
    if !matches!(moved, Ok(true)) {
        folder.tidy_after(&file);
    }
    Ok(moved?.then(|| Claim { file, settled: BTreeSet::new() }))
}

/// The claims from earlier rounds that can be taken up, oldest first, and whether others have yet to settle.
pub async fn left_over(
    engine: &Engine,
    folder: &Folder,
    steadiness: &mut Steadiness,
) -> Result<(Vec<Claim>, bool)> {
    let Some(taking) = folder.root.find(Area::Taking.path())? else { return Ok((Vec::new(), false)) };
    let mut ids: Vec<Id> =
        taking.list()?.iter().filter_map(|name| str::from_utf8(name).ok()?.parse().ok()).collect();
    ids.sort();
    let (mut files, mut is_more_coming) = (Vec::new(), false);
    for id in ids {
        let Some(dir) = taking.find(&[id.to_string()])? else { continue };
        // A share may add hidden files of its own.
        let name = dir.list()?.into_iter().find(|name| names::kind(name) == NameKind::Invoice);
        let Some((meta, name)) = name.as_ref().map(|name| dir.meta(name)).transpose()?.flatten().zip(name)
        else {
            taking.remove_if_empty(id.to_string().as_bytes());
            continue;
        };
        if steadiness.has_settled(id, Some(&meta.stamp)) {
            files.push(folder.ledger.new_file(id, &name, meta.stamp, Area::Taking));
        } else {
            is_more_coming = true;
        }
    }

    let progress = folder.ledger.progress(&files.iter().map(|it| it.id).collect::<Vec<_>>()).await?;
    let mut claims = Vec::new();
    for (mut file, progress) in files.into_iter().zip(progress) {
        let mut settled = progress.settled;
        match progress.recorded {
            // What was recorded is of other content, so from here on it is another file.
            Some(was) if was.stamp != file.stamp => {
                file.id = new_id(engine);
                taking.rename(was.id.to_string().as_bytes(), &taking, file.id.to_string().as_bytes())?;
                folder.ledger.close(&[was.id], FileState::Replaced).await?;
                file.slot = if was.slot == Slot::Earlier { Slot::Earlier } else { Slot::Pending };
                settled.clear();
            }
            Some(_) if progress.is_held_up => continue,
            Some(was) => file.slot = was.slot,
            None => {}
        }
        claims.push(Claim { file, settled });
    }
    Ok((claims, is_more_coming))
}

fn new_id(engine: &Engine) -> Id {
    Id::new(engine.now(), &SystemRandom)
}
