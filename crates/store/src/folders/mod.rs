//! Watched folders, and the files that were dropped into them.

mod care;
mod files;
mod health;
mod record;

pub use self::{
    care::{FileAlarm, Successor},
    files::{FileFilter, TrackedFile},
    health::{FolderRecord, IgnoredFile, IgnoredFiles, WatchedFolder},
    record::{Area, DroppedFile, FileRecord, FileState, Slot, WatchedFile, Written},
};
