//! The pieces that pages are made of.

mod failure;
mod fields;
mod frame;
mod lists;
mod messages;
pub(super) mod names;
mod navigation;
mod parts;
mod screen;
pub(super) mod time;
pub(super) mod words;

pub(super) use self::{
    failure::Failure,
    fields::{Input, checkbox, client_select, select},
    frame::Frame,
    lists::{bulk_bar, empty_list, exports, pager, table, tabs, tick, totals},
    messages::{
        clause, findings, label, network_says, problem, problem_of, prose, prose_of, prose_without, sentence,
    },
    navigation::first_open_to,
    parts::{Tone, badge, card, confirmed, confirmed_with, decided_by, empty, fact, notice},
    screen::{Done, Screen},
};
