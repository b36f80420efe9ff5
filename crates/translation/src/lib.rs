//! Kwit in Polish.
//!
//! The source is written in English, and a [`Catalogue`] maps each English text to its translation. A page or a
//! mail looks its own phrases up, and [`fill`]s them in. The engine's causes, next steps and findings are different:
//! they are stored, and given to programs, as finished English sentences. So [`message`] recognises the text that
//! each was made from. The tests of this crate read the source, and fail on a text that has no translation.

mod catalogue;
mod messages;
pub mod notation;
mod pattern;
mod template;

pub use self::{
    catalogue::Catalogue,
    messages::{Messages, Passage, message, message_text},
    template::{Hole, Part, fill, parts},
};
