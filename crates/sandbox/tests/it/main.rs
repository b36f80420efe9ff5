#![allow(clippy::unwrap_used)]

mod batch;
mod client;
mod control;
mod document_faults;
mod exports;
mod limits;
mod login;
mod online;
mod peers;
mod session_faults;
mod state;
mod wire_faults;
