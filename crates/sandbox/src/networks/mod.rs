//! The simulated networks.

pub(crate) mod anaf;
pub(crate) mod fr_pa;
pub(crate) mod hand_off;
pub(crate) mod ksef;
pub(crate) mod nbp;
pub(crate) mod peppol;
pub(crate) mod smtp;
pub(crate) mod stripe;
