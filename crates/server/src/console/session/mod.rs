//! Who is at the browser, and whether a request really comes from them.

mod cookies;
mod gate;
mod sign_in;
mod visit;

pub(super) use self::{
    gate::gate,
    sign_in::{SIGN_IN, show_sign_in, sign_in, sign_out},
    visit::Visit,
};
