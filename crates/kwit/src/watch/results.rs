//! Handing results over, each whole and each once.
//!
//! They are written to a hidden folder, noted in the store, and only then moved to `results`. After a crash, a staged
//! file that the store knows of is moved, and any other is written anew. So none is lost, and none comes back after
//! the program has collected it.

use std::{
    collections::BTreeMap,
    io,
    time::{Duration, Instant},
};

use kwit_core::Id;
use kwit_engine::{Area, FileRecord, ResultKind, Slot};

use super::{
    dir::Dir,
    layout::{Folder, RESULTS},
    names,
    trouble::{FirstTrouble, Result},
};

/// After this, new files have their turn.
const TIME_SLICE: Duration = Duration::from_secs(2);
const AT_ONCE: usize = 200;

/// Goes on after the key `after`, and leaves there where the next round is to go on, or 0 at the end.
pub async fn write(folder: &Folder, after: &mut i64) -> Result<()> {
    let (staging, started, mut trouble) = (folder.staging()?, Instant::now(), FirstTrouble::default());
    hand_over(folder, &staging, &mut trouble).await?;
    while started.elapsed() < TIME_SLICE {
        let mut owed = folder.ledger.owed_results(*after).await?;
        let Some(last) = owed.last().map(|it| it.record.key) else {
            *after = 0;
            break;
        };
        for it in &mut owed {
            if it.withdraws_proofs() {
                trouble.note(withdraw_proofs(folder, &it.record));
            }
            for (kind, bytes) in folder.ledger.make_results(it).await? {
                let name = format!("{} {} {}", it.record.file.id, it.record.written.turn, kind.suffix());
                staging.write(name.as_bytes(), &bytes)?;
            }
        }
        staging.sync();
        folder.ledger.note_results(owed).await?;
        *after = last;
        hand_over(folder, &staging, &mut trouble).await?;
    }
    trouble.finish()
}

/// A result that cannot be moved stays staged, and holds up only the later ones of its own invoice.
async fn hand_over(folder: &Folder, staging: &Dir, trouble: &mut FirstTrouble) -> Result<()> {
    let mut staged = BTreeMap::<Id, Vec<_>>::new();
    for name in staging.list()? {
        if let Some((id, turn, kind)) = parse(&name) {
            staged.entry(id).or_default().push((turn, kind, name));
        }
    }
    let ids: Vec<_> = staged.keys().copied().collect();
    for ids in ids.chunks(AT_ONCE) {
        let records = folder.ledger.records(ids.to_vec()).await?;
        for id in ids {
            let (record, mut files) =
                (records.iter().find(|it| it.file.id == *id), staged.remove(id).unwrap_or_default());
            files.sort();
            trouble.note(files.iter().try_for_each(|(turn, kind, name)| match record {
                Some(record) if *turn <= record.written.turn => {
                    let (subfolder, stem) = place_of(record);
                    let to = folder.root.make(&subfolder)?;
                    staging.rename(name, &to, &names::with_suffix(stem, &kind.suffix())).map(drop)
                }
                _ => staging.remove(name),
            }));
        }
    }
    Ok(())
}

fn parse(name: &[u8]) -> Option<(Id, u32, ResultKind)> {
    let [id, turn, suffix] = str::from_utf8(name).ok()?.split(' ').collect::<Vec<_>>()[..] else {
        return None;
    };
    Some((
        id.parse().ok()?,
        turn.parse().ok()?,
        ResultKind::ALL.into_iter().find(|it| it.suffix() == suffix)?,
    ))
}

/// Deletes a number, receipt and PDF that have not been collected and are no longer true.
fn withdraw_proofs(folder: &Folder, record: &FileRecord) -> io::Result<()> {
    let (subfolder, stem) = place_of(record);
    let Some(dir) = folder.root.find(&subfolder)? else { return Ok(()) };
    let mut proofs = ResultKind::ALL.into_iter().filter(|&kind| kind != ResultKind::Result);
    proofs.try_for_each(|kind| dir.remove(&names::with_suffix(stem, &kind.suffix())))
}

/// The subfolder for its results, and what they are named after.
fn place_of(record: &FileRecord) -> (Vec<Vec<u8>>, &[u8]) {
    let (file, mut subfolder) = (&record.dropped, vec![RESULTS.into()]);
    if file.slot == Slot::Earlier {
        subfolder.extend([Area::EARLIER.into(), file.id.to_string().into_bytes()]);
    }
    match &record.entry_stem {
        Some(stem) => ([subfolder, vec![file.name.clone()]].concat(), stem.as_bytes()),
        None => (subfolder, &file.name),
    }
}
