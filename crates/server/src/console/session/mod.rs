//! Who is at the browser, and whether a request really comes from them.

mod cookies;
mod gate;
mod language;
mod page_request;
mod sign_in;

pub(super) use self::{
    gate::gate,
    language::{LANGUAGE, in_readers_language, switch_language},
    page_request::PageRequest,
    sign_in::{SIGN_IN, show_sign_in, sign_in, sign_out},
};
