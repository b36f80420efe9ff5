//! A client that leaves.
//!
//! `contents` lists what it has, and `under_way` what keeps it from being erased. `erasure` deletes it by the
//! steps in `tables`, except for the calls that its `quotas` still count. On SQLite, `scrub` then clears the
//! files of the deleted bytes.

mod contents;
mod dump;
mod erasure;
mod quotas;
mod scrub;
mod tables;
mod under_way;

pub(crate) use self::scrub::scrub;
pub use self::{
    contents::{Holdings, SessionName},
    erasure::{Piece, Unscrubbed},
    tables::{FREE_OF_CLIENTS, erased_tables},
    under_way::UnderWay,
};
