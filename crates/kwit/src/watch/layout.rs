//! A watched folder with Kwit's own parts in it, and the lock that keeps other nodes out.

use std::{
    fs::{File, TryLockError},
    io::{self, ErrorKind, Read},
};

use kwit_core::Id;
use kwit_engine::{Area, DroppedFile, Engine, FolderLedger, Slot, SystemRandom};

use super::{
    dir::Dir,
    trouble::{Result, Trouble},
};
use crate::settings::Watch;

pub const RESULTS: &str = "results";
const OWN: &str = ".kwit";
/// The environment, and a random id that tells the folder from any other that may be at its path.
const MARK: &[u8] = b"folder";
const LOCK: &[u8] = b"lock";
const DRAFT: &[u8] = b"draft";

/// It holds the lock for as long as it lives. The system releases that when a process is killed.
pub struct Folder {
    pub root: Dir,
    pub ledger: FolderLedger,
    own: Dir,
    _lock: File,
}

impl Folder {
    /// `None` while another node is at work in it.
    pub async fn open(engine: &Engine, watch: &Watch) -> Result<Option<Self>> {
        let root = look(engine, watch).await?;
        let own = root.make(&[OWN])?;
        let lock = own.open_or_make(LOCK)?;
        match lock.try_lock() {
            Err(TryLockError::WouldBlock) => return Ok(None),
            locked => locked.map_err(io::Error::from)?,
        }
        let mark = match read_mark(engine, watch, &root)? {
            Some(mark) => mark,
            None => {
                let mark =
                    format!("{} {}\n", engine.config().environment, Id::new(engine.now(), &SystemRandom));
                own.write(DRAFT, mark.as_bytes())?;
                own.rename(DRAFT, &own, MARK)?;
                own.sync();
                mark
            }
        };
        // A copy of a folder has its mark too, and must not get its results.
        let id = Id::named(&format!("{mark}{}", watch.shown_path()));
        let ledger = engine.folder_ledger(id, watch.shown_path(), watch.options.clone());
        Ok(Some(Self { root, ledger, own, _lock: lock }))
    }

    /// So that a person, and a program that looks for results, finds them from the start.
    pub fn make_subfolders(&self) -> io::Result<()> {
        [Area::Taken.path(), Area::Refused.path(), &[RESULTS]]
            .iter()
            .try_for_each(|it| self.root.make(it).map(drop))
    }

    /// Where results wait between being written and being handed over.
    pub fn staging(&self) -> io::Result<Dir> {
        self.own.make(&["staged"])
    }

    /// Writes a file that gets its name only once it is whole.
    pub fn write_whole(&self, to: &Dir, name: &[u8], bytes: &[u8]) -> io::Result<()> {
        self.own.write(DRAFT, bytes)?;
        self.own.rename(DRAFT, to, name).map(drop)
    }

    /// The subfolder that holds the file, and whether it is being taken. A round that was cut off may have moved
    /// it a step further than the store knows.
    pub fn locate(&self, file: &DroppedFile) -> io::Result<Option<(Dir, bool)>> {
        let earlier = DroppedFile { slot: Slot::Earlier, ..file.clone() };
        for place in [&DroppedFile { area: Area::Taking, ..file.clone() }, &earlier, file] {
            if let Some(dir) = self.root.find(&place.subfolder())?
                && dir.meta(&file.name)?.is_some()
            {
                return Ok(Some((dir, place.area == Area::Taking)));
            }
        }
        Ok(None)
    }

    /// Removes the file's own subfolder, if it had one and has left it.
    pub fn tidy_after(&self, file: &DroppedFile) {
        let (mut path, id) = (file.subfolder(), file.id.to_string());
        if path.pop().as_ref() == Some(&id)
            && let Ok(Some(parent)) = self.root.find(&path)
        {
            parent.remove_if_empty(id.as_bytes());
        }
    }
}

/// Whether a server could work in the folder. It writes nothing.
pub async fn inspect(engine: &Engine, watch: &Watch) -> Option<kwit_core::Problem> {
    let inspected = async {
        let root = look(engine, watch).await?;
        for path in [&[OWN], Area::Taken.path(), Area::Refused.path(), &[RESULTS]] {
            root.find(path)?.map(|dir| dir.check_writable()).transpose()?;
        }
        Ok::<_, Trouble>(())
    };
    inspected.await.err().map(|trouble| trouble.problem(&watch.shown_path()))
}

async fn look(engine: &Engine, watch: &Watch) -> Result<Dir> {
    let path = watch.shown_path();
    let root = Dir::open(&watch.path).map_err(|error| match error.kind() {
        ErrorKind::NotFound | ErrorKind::NotADirectory => Trouble::known(
            "folder-missing",
            format!("There is no folder at {path}, so no files are taken from it."),
            "Create or mount it, or mend `path` under `[[watch]]`. Kwit keeps looking for it.",
        ),
        _ => error.into(),
    })?;
    if read_mark(engine, watch, &root)?.is_none()
        && root.list()?.is_empty()
        && engine.last_device_of(path.clone()).await?.is_some_and(|device| device != root.device())
    {
        return Err(Trouble::known(
            "folder-unmounted",
            format!(
                "The watched folder {path} is empty and on another disk than before, so it seems not to be mounted."
            ),
            "Mount it. If it is meant to be a new folder, forget the old one with `kwit folders forget`.",
        ));
    }
    root.check_writable()?;
    Ok(root)
}

fn read_mark(engine: &Engine, watch: &Watch, root: &Dir) -> Result<Option<String>> {
    let mut mark = String::new();
    match root.find(&[OWN])?.map(|own| own.read(MARK)) {
        None => return Ok(None),
        Some(Err(error)) if error.kind() == ErrorKind::NotFound => return Ok(None),
        Some(file) => file?.take(100).read_to_string(&mut mark)?,
    };
    // A trial that takes a real invoice would leave it unfiled, and the other way round would file a trial.
    if mark.split(' ').next() != Some(engine.config().environment.as_str()) {
        return Err(Trouble::known(
            "folder-of-other-environment",
            format!(
                "The folder {} has been watched in another environment, so no files are taken from it.",
                watch.shown_path()
            ),
            "Give each environment a folder of its own. To use this one here, stop the other server, and empty the \
             folder, with the hidden `.kwit` in it.",
        ));
    }
    Ok(Some(mark))
}
