//! A client's whole export, and its erasure.

use super::Routes;

pub fn routes() -> Routes {
    Routes::new()
}
