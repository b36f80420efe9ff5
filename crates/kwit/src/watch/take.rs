//! Handing claimed files in as one upload, and moving each to where it belongs.

use std::{collections::BTreeSet, io};

use kwit_documents::is_pdf;
use kwit_engine::{
    Area, DroppedFile, Engine, Error, FileOutcome, Format, IntakeOptions, Placement, ResultKind, Slot,
    TenantScope, Upload,
};

use super::{
    claims::Claim,
    dir::Dir,
    entries::Reader,
    layout::{Folder, RESULTS},
    names, reasons,
    trouble::{FirstTrouble, Result, Trouble},
};
use crate::inputs::{self, Twins, has_extension};

/// How many files are placed in one transaction.
const AT_ONCE: usize = 200;

/// A claim that does not get through stays, and is taken up again.
pub async fn take(
    engine: &Engine,
    folder: &Folder,
    options: &IntakeOptions,
    mut claims: Vec<Claim>,
) -> Result<()> {
    // A name has one owner, so a second file of that name waits for the next round.
    let mut names = BTreeSet::new();
    claims.retain(|it| names.insert(it.file.folded_name()));
    let mut trouble = FirstTrouble::default();
    let owners =
        folder.ledger.owners_of_names(&claims.iter().map(|it| it.file.clone()).collect::<Vec<_>>()).await?;
    let mut owners = owners.into_iter();
    claims.retain(|claim| {
        let owner = owners.next().flatten();
        claim.file.slot != Slot::Pending || trouble.note(free_name(folder, &claim.file, owner)).is_some()
    });
    if claims.is_empty() {
        return trouble.finish();
    }
    match take_together(engine, folder, options, &claims).await {
        // One file that Kwit cannot cope with must not hold up the others.
        Err(Trouble::Engine(Error::Internal(_))) if claims.len() > 1 => {
            for claim in claims.chunks(1) {
                trouble.note(take_together(engine, folder, options, claim).await);
            }
        }
        taken => drop(trouble.note(taken)),
    }
    trouble.note(folder.ledger.close_mended().await);
    trouble.finish()
}

async fn take_together(
    engine: &Engine,
    folder: &Folder,
    options: &IntakeOptions,
    claims: &[Claim],
) -> Result<()> {
    let reader = Reader::new(&folder.root, claims, options);
    let upload = engine.intake(&TenantScope::Operator).begin_upload(false);
    let handed_in = hand_in(&upload, folder, &reader).await;
    upload.finish().await?;
    handed_in?;

    let (trail, mut trouble) = (std::mem::take(&mut *reader.trail()), FirstTrouble::default());
    trouble.note(trail.failure.map_or(Ok(()), Err));
    let finished: Vec<_> =
        claims.iter().map(|it| &it.file).filter(|it| trail.finished.contains(&it.id)).collect();
    for files in finished.chunks(AT_ONCE) {
        let mut unchanged = Vec::new();
        for &file in files {
            let meta =
                folder.root.find(&file.subfolder())?.map(|dir| dir.meta(&file.name)).transpose()?.flatten();
            unchanged.extend(meta.filter(|it| it.stamp == file.stamp).map(|_| file.clone()));
        }
        for placement in folder.ledger.place(unchanged).await? {
            trouble.note(move_aside(folder, placement));
        }
    }
    tracing::info!(folder = %folder.ledger.folder(), files = finished.len(), "files read from a watched folder");
    trouble.finish()
}

async fn hand_in(upload: &Upload, folder: &Folder, reader: &Reader) -> Result<()> {
    let tracer = reader.clone();
    let origin_of = move |place| {
        let file = tracer.trail().handed_in.get(&place).map(|entry| entry.dropped.id.to_string());
        format!("watched file {}", file.unwrap_or_default())
    };
    let mut results = upload.take(reader.entries(twins(folder, reader).await?)).traced(origin_of);
    loop {
        let chunk = results.next().await?;
        let (is_last, mut outcomes) = (chunk.is_none(), std::mem::take(&mut reader.trail().skipped));
        for it in chunk.into_iter().flatten() {
            let entry = reader.trail().handed_in.remove(&it.place);
            let mut entry = entry.ok_or(Error::Internal("a result had no file"))?;
            entry.facts.channel = results.channel_of(it.place).or(entry.facts.channel);
            outcomes.push((entry, FileOutcome::HandedIn(Box::new(it.result))));
        }
        folder.ledger.record(outcomes).await?;
        if is_last {
            return Ok(());
        }
    }
}

/// The invoices that a hybrid PDF among the claims may repeat, now or earlier. `None` if there is no such PDF.
async fn twins(folder: &Folder, reader: &Reader) -> Result<Option<Twins>> {
    let may_hold_pdf = |name: &[u8]| has_extension(names::as_path(name), &["pdf", "zip"]);
    let pdfs =
        reader.preview(may_hold_pdf).filter_map(|it| it.submission.ok()).filter(|it| is_pdf(&it.bytes));
    let numbers: Vec<_> = pdfs.filter_map(|it| inputs::facts(&it.bytes, Format::Xml).number).collect();
    if numbers.is_empty() {
        return Ok(None);
    }
    let mut twins = Twins::among(reader.preview(|name| !names::is_pdf(name)));
    folder.ledger.possible_twins(&numbers).await?.into_iter().for_each(|earlier| twins.add(earlier));
    Ok(Some(twins))
}

fn move_aside(folder: &Folder, Placement { dropped, refusals }: Placement) -> io::Result<()> {
    let claimed = DroppedFile { area: Area::Taking, ..dropped.clone() };
    let Some(from) = folder.root.find(&claimed.subfolder())?.filter(|_| dropped.area != Area::Taking) else {
        return Ok(());
    };
    let to = folder.root.make(&dropped.subfolder())?;
    // First, since the move ends the claim, and nothing would write them after a crash.
    if !refusals.is_empty() {
        folder.write_whole(&to, &names::reasons(&dropped.name), &reasons::of_refusals(&refusals))?;
    }
    from.rename(&dropped.name, &to, &dropped.name)?;
    folder.tidy_after(&claimed);
    Ok(())
}

/// Moves whatever is still under the name to `earlier`, so that it is neither overwritten nor taken for the new
/// file's.
fn free_name(folder: &Folder, new: &DroppedFile, owner: Option<DroppedFile>) -> io::Result<()> {
    let subfolder = owner.as_ref().map_or_else(|| format!("before-{}", new.id), |it| it.id.to_string());
    let taken_names: BTreeSet<_> =
        [Some(new), owner.as_ref()].into_iter().flatten().map(|it| &it.name).collect();
    for name in taken_names {
        let results = ResultKind::ALL.iter().rev().map(|kind| names::with_suffix(name, &kind.suffix()));
        for (area, files) in [
            (&[RESULTS][..], results.chain([name.clone()]).collect()),
            (Area::Taken.path(), vec![name.clone()]),
            (Area::Refused.path(), vec![name.clone(), names::reasons(name)]),
        ] {
            let dir = match folder.root.find(area) {
                Ok(Some(dir)) => dir,
                Err(error) if error.kind() != io::ErrorKind::NotADirectory => return Err(error),
                // A link or a file in its place holds nothing of Kwit's, and must not keep invoices from being filed.
                _ => continue,
            };
            for file in files {
                if dir.meta(&file)?.is_some() {
                    move_merging(&dir, &dir.make(&[Area::EARLIER, &subfolder])?, &file)?;
                }
            }
        }
    }
    Ok(())
}

/// An archive's results are a folder, of which a round that was cut off may have moved a part already.
fn move_merging(from: &Dir, to: &Dir, name: &[u8]) -> io::Result<()> {
    match from.rename(name, to, name) {
        Err(error) if error.kind() == io::ErrorKind::DirectoryNotEmpty => {
            let (source, target) = (from.make(&[name])?, to.make(&[name])?);
            source.list()?.iter().try_for_each(|file| source.rename(file, &target, file).map(drop))?;
            from.remove_if_empty(name);
            Ok(())
        }
        moved => moved.map(drop),
    }
}
