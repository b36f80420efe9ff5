//! A client that leaves: the `export` of all that it has, and its `erasure`, which `obstacles` can keep from beginning.

mod erasure;
mod export;
mod obstacles;

pub(crate) use self::erasure::client_erased;
pub use self::{
    erasure::{EraseRequest, Erasure, ErasurePlan},
    export::{ClientExport, ExportSummary, FilePart, Missing},
};
