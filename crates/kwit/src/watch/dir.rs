//! An open folder. Others can write to it, so nothing here follows a link: that could lead anywhere that Kwit may go.

use std::{
    fs::File,
    io::{self, Write},
    os::fd::OwnedFd,
    path::Path,
    sync::Arc,
};

use rustix::{
    fs::{self, Access, AtFlags, FileType, Gid, Mode, OFlags, Stat, Uid},
    io::Errno,
};

const FOLDER: OFlags = OFlags::DIRECTORY.union(OFlags::CLOEXEC);
const NO_LINK: OFlags = OFlags::NOFOLLOW.union(OFlags::CLOEXEC);

#[derive(Clone)]
pub struct Dir {
    fd: Arc<OwnedFd>,
    /// Of the watched folder. What Kwit makes gets its owner and rights, so whoever drops files can collect results.
    model: Arc<Stat>,
}

/// What is known of a file without reading it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Meta {
    pub kind: FileType,
    /// Its size and time. A move keeps it.
    pub stamp: String,
    /// Also differs after a change of rights, and for another file with the same stamp.
    pub identity: String,
}

impl From<Stat> for Meta {
    fn from(it: Stat) -> Self {
        let kind = FileType::from_raw_mode(it.st_mode);
        let stamp = match kind {
            FileType::Directory => String::new(),
            _ => format!("{} {}.{}", it.st_size, it.st_mtime, it.st_mtime_nsec),
        };
        Self { kind, stamp, identity: format!("{} {}.{}", it.st_ino, it.st_ctime, it.st_ctime_nsec) }
    }
}

pub fn stamp_of(file: &File) -> io::Result<String> {
    Ok(Meta::from(fs::fstat(file)?).stamp)
}

impl Dir {
    /// The watched folder itself, which may be a link.
    pub fn open(path: &Path) -> io::Result<Self> {
        let fd = fs::open(path, FOLDER, Mode::empty())?;
        Ok(Self { model: Arc::new(fs::fstat(&fd)?), fd: Arc::new(fd) })
    }

    /// The file system that the watched folder is on.
    pub fn device(&self) -> String {
        self.model.st_dev.to_string()
    }

    pub fn check_writable(&self) -> io::Result<()> {
        Ok(fs::accessat(&self.fd, ".", Access::WRITE_OK, AtFlags::empty())?)
    }

    /// The subfolder at the end of `path`, if it is there.
    pub fn find(&self, path: &[impl AsRef<[u8]>]) -> io::Result<Option<Self>> {
        let mut dir = self.clone();
        for name in path {
            let Some(fd) = if_there(fs::openat(&dir.fd, name.as_ref(), FOLDER | NO_LINK, Mode::empty()))?
            else {
                return Ok(None);
            };
            dir.fd = Arc::new(fd);
        }
        Ok(Some(dir))
    }

    /// The same, made if need be.
    pub fn make(&self, path: &[impl AsRef<[u8]>]) -> io::Result<Self> {
        path.iter().try_fold(self.clone(), |parent, name| {
            if let Some(dir) = parent.find(&[name])? {
                return Ok(dir);
            }
            match fs::mkdirat(&parent.fd, name.as_ref(), Mode::RWXU) {
                Ok(()) | Err(Errno::EXIST) => {}
                Err(error) => return Err(error.into()),
            }
            let dir = parent.find(&[name])?.ok_or(io::ErrorKind::NotFound)?;
            // With the sticky bit, the program could not delete the results that it has collected.
            self.share(&dir.fd, Mode::RWXU, Mode::RWXG | Mode::RWXO | Mode::SGID);
            Ok(dir)
        })
    }

    /// In no particular order.
    pub fn list(&self) -> io::Result<Vec<Vec<u8>>> {
        let mut names = Vec::new();
        for entry in fs::Dir::read_from(&self.fd)? {
            let name = entry?.file_name().to_bytes().to_vec();
            names.extend((name != b"." && name != b"..").then_some(name));
        }
        Ok(names)
    }

    pub fn meta(&self, name: &[u8]) -> io::Result<Option<Meta>> {
        Ok(if_there(fs::statat(&self.fd, name, AtFlags::SYMLINK_NOFOLLOW))?.map(Meta::from))
    }

    /// Opens a plain file, and does not wait on a pipe.
    pub fn read(&self, name: &[u8]) -> io::Result<File> {
        let file = File::from(fs::openat(&self.fd, name, NO_LINK | OFlags::NONBLOCK, Mode::empty())?);
        if file.metadata()?.is_file() { Ok(file) } else { Err(io::ErrorKind::InvalidInput.into()) }
    }

    /// Opens the file for writing, and makes it if need be.
    pub fn open_or_make(&self, name: &[u8]) -> io::Result<File> {
        match if_there(fs::openat(&self.fd, name, NO_LINK | OFlags::RDWR | OFlags::NONBLOCK, Mode::empty()))?
        {
            Some(fd) => Ok(fd.into()),
            None => self.create(name, OFlags::empty()),
        }
    }

    /// Makes a new file that is on the disk when this returns.
    pub fn write(&self, name: &[u8], bytes: &[u8]) -> io::Result<()> {
        self.remove(name)?;
        let mut file = self.create(name, OFlags::EXCL)?;
        file.write_all(bytes).and_then(|()| file.sync_all())
    }

    /// Says whether it was there.
    pub fn rename(&self, name: &[u8], to: &Self, new_name: &[u8]) -> io::Result<bool> {
        match fs::renameat(&self.fd, name, &to.fd, new_name) {
            // The same error comes when `to` has been deleted meanwhile.
            Err(Errno::NOENT) if self.meta(name)?.is_none() => Ok(false),
            moved => Ok(moved.map(|()| true)?),
        }
    }

    pub fn remove(&self, name: &[u8]) -> io::Result<()> {
        if_there(fs::unlinkat(&self.fd, name, AtFlags::empty())).map(drop)
    }

    /// An empty folder that stays does no harm.
    pub fn remove_if_empty(&self, name: &[u8]) {
        let _ = fs::unlinkat(&self.fd, name, AtFlags::REMOVEDIR);
    }

    /// Makes its list of names last through a power cut, on the file systems that can.
    pub fn sync(&self) {
        let _ = fs::fsync(&self.fd);
    }

    fn create(&self, name: &[u8], flags: OFlags) -> io::Result<File> {
        let own = Mode::RUSR | Mode::WUSR;
        let fd = fs::openat(&self.fd, name, NO_LINK | OFlags::RDWR | OFlags::CREATE | flags, own)?;
        self.share(&fd, own, Mode::RGRP | Mode::WGRP | Mode::ROTH);
        Ok(fd.into())
    }

    /// Only root can give a file away, and some shares have no owners or rights at all.
    fn share(&self, fd: &OwnedFd, own: Mode, inherited: Mode) {
        let (owner, group) = (Uid::from_raw(self.model.st_uid), Gid::from_raw(self.model.st_gid));
        let _ = fs::fchown(fd, Some(owner), Some(group)).or_else(|_| fs::fchown(fd, None, Some(group)));
        let _ = fs::fchmod(fd, own | Mode::from_raw_mode(self.model.st_mode) & inherited);
    }
}

fn if_there<T>(result: Result<T, Errno>) -> io::Result<Option<T>> {
    match result {
        Err(Errno::NOENT) => Ok(None),
        result => Ok(Some(result?)),
    }
}
