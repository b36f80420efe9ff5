//! FA(3), the form that Poland's KSeF takes.

mod bands;
mod booking;
mod content;
mod doubts;
mod fields;
mod form;
mod ksef_number;
mod limits;
pub(crate) mod nip;
mod read;
mod rules;
mod skim;

pub(crate) mod write;

use kwit_core::Channel;

pub(crate) use content::content;
pub(crate) use fields::{Step, walk};
pub use ksef_number::{BadKsefNumber, KsefNumber};
pub(crate) use limits::{MAX_BYTES_WITH_ATTACHMENT, oversize};
pub(crate) use read::{Read, read};
pub use skim::skim_fa;

/// The one channel that takes FA(3). It takes no other format.
pub(crate) const CHANNEL: Channel = Channel::PlKsef;

pub(crate) const NAMESPACE: &str = "http://crd.gov.pl/wzor/2025/06/25/13775/";
