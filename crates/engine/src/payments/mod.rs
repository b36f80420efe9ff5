//! Paying purchases.
