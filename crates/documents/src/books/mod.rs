//! What a VAT register knows of countries: each one's `home` currency, Poland's `jpk` columns, and how
//! invoices are numbered.

mod duty;
mod home;
mod jpk;
mod numbering;
mod type_code;

pub use self::{
    duty::unfiled_at_home,
    home::home_currency,
    jpk::{Jpk, JpkInvoice, Numbering},
    numbering::{NumberGap, number_gaps},
    type_code::{is_advance_type, is_correcting_type, is_replacing_type},
};

kwit_core::words! {
    /// Which of a client's invoices a register has.
    #[derive(Default)]
    pub enum Side {
        #[default]
        Sales = "sales",
        Purchases = "purchases",
    }
}
