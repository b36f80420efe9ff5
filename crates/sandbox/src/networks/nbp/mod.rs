//! The National Bank of Poland's table A, with made-up rates that show their day: the currency's
//! base plus the day of the year in ten-thousandths.

mod handler;

pub(crate) use handler::{Handler, resolve};
