//! Keeping the care list true to the folder: what has got stuck, and what has been mended, removed or decided on.

use std::{collections::BTreeSet, io, time::Duration};

use kwit_core::{Id, waits::between};
use kwit_engine::{Area, DroppedFile, Engine, FileEntry, FileOutcome, FileState, Slot, TrackedFile};

use super::{
    arrivals::{Arrivals, Stuck, facts_of},
    claims::Steadiness,
    dir::Dir,
    layout::Folder,
    names, reasons,
    trouble::{FirstTrouble, Result},
};

/// JSON Lines have no end mark, so a program that still has the file open may add to it after it has moved.
const GROWTH_WATCHED: Duration = Duration::from_secs(24 * 3600);

/// What the store is to be told of a file.
enum Fate {
    Unchanged,
    Gone,
    PutAway,
}

/// A file that is to be read again is left as a claim.
pub async fn sweep(
    engine: &Engine,
    folder: &Folder,
    arrivals: &mut Arrivals,
    steadiness: &mut Steadiness,
) -> Result<()> {
    let mut trouble = FirstTrouble::default();
    trouble.note(folder.make_subfolders());
    folder.ledger.follow_late_news().await?;
    folder.ledger.close_mended().await?;
    let (tracked, mut gone, mut put_away) = (folder.ledger.tracked().await?, Vec::new(), Vec::new());
    let dismissed = tracked.iter().filter(|it| it.dropped.area == Area::Dropped && !it.needs_care);
    arrivals.dismissed = dismissed.map(|it| (it.dropped.name.clone(), it.dropped.stamp.clone())).collect();
    for it in &tracked {
        let fate = match it.dropped.area {
            Area::Dropped => check_stuck(folder, &it.dropped, arrivals),
            Area::Taken if between(it.since, engine.now()) > GROWTH_WATCHED => Ok(Fate::Gone),
            _ => check_moved(folder, it, steadiness),
        };
        match trouble.note(fate) {
            Some(Fate::Gone) => gone.push(it.dropped.id),
            Some(Fate::PutAway) => put_away.push(it.dropped.clone()),
            Some(Fate::Unchanged) | None => {}
        }
    }
    folder.ledger.close(&gone, FileState::Removed).await?;
    folder.ledger.put_away(&put_away).await?;

    let (known, mut outcomes): (BTreeSet<_>, _) =
        (tracked.iter().map(|it| it.dropped.id).collect(), Vec::new());
    for Stuck { name, stamp, problem } in arrivals.stuck() {
        let id = Id::named(&format!("{} {} {stamp}", folder.ledger.folder(), name.escape_ascii()));
        if !known.contains(&id) {
            let dropped = folder.ledger.new_file(id, name, stamp.to_owned(), Area::Dropped);
            let text = reasons::of_waiting(&dropped.shown_name(), &problem);
            trouble.note(folder.write_whole(&folder.root, &names::reasons(name), &text));
            let facts = facts_of(&folder.root, name);
            let entry = FileEntry {
                dropped,
                place: 0,
                names: None,
                is_pdf: names::is_pdf(name),
                may_grow: false,
                facts,
            };
            outcomes.push((entry, FileOutcome::Waiting(problem)));
        }
    }
    folder.ledger.record(outcomes).await?;
    trouble.finish()
}

fn check_stuck(folder: &Folder, file: &DroppedFile, arrivals: &Arrivals) -> io::Result<Fate> {
    if !arrivals.has_moved_on(&file.name, &file.stamp) {
        return Ok(Fate::Unchanged);
    }
    folder.root.remove(&names::reasons(&file.name)).map(|()| Fate::Gone)
}

fn check_moved(folder: &Folder, tracked: &TrackedFile, steadiness: &mut Steadiness) -> io::Result<Fate> {
    let file = &tracked.dropped;
    let is_closed = file.area == Area::Refused && !tracked.needs_care;
    let dir = match folder.locate(file)? {
        Some((_, true)) => return Ok(Fate::Unchanged),
        Some((dir, false)) => dir,
        None if is_closed => return Ok(Fate::PutAway),
        None if steadiness.has_settled(file.id, None) => {
            folder
                .root
                .find(&file.subfolder())?
                .map(|dir| dir.remove(&names::reasons(&file.name)))
                .transpose()?;
            folder.tidy_after(file);
            return Ok(Fate::Gone);
        }
        None => return Ok(Fate::Unchanged),
    };
    if is_closed {
        return move_to(folder, &dir, file, Area::Closed).map(|()| Fate::PutAway);
    }
    let Some(meta) = dir.meta(&file.name)? else { return Ok(Fate::Unchanged) };
    if (meta.stamp != file.stamp || tracked.wants_retry) && steadiness.has_settled(file.id, Some(&meta.stamp))
    {
        move_to(folder, &dir, file, Area::Taking)?;
    }
    Ok(Fate::Unchanged)
}

fn move_to(folder: &Folder, from: &Dir, file: &DroppedFile, area: Area) -> io::Result<()> {
    let (to, reasons) =
        (folder.root.make(&DroppedFile { area, ..file.clone() }.subfolder())?, names::reasons(&file.name));
    if area == Area::Closed {
        from.rename(&reasons, &to, &reasons)?;
    } else {
        from.remove(&reasons)?;
    }
    from.rename(&file.name, &to, &file.name)?;
    folder.tidy_after(&DroppedFile { slot: Slot::Earlier, ..file.clone() });
    Ok(())
}
