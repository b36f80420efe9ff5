//! The pieces that pages are made of.

mod failure;
mod fields;
mod frame;
mod navigation;
mod parts;
mod screen;
pub(super) mod time;
pub(super) mod words;

pub(super) use self::{
    failure::Failure,
    fields::{Input, checkbox, client_select, select},
    frame::Frame,
    navigation::first_open_to,
    parts::{Tone, badge, card, confirmed, empty, fact, findings, notice, pager, problem, prose, table},
    screen::{Done, Screen},
};
