//! A client's whole export, and its erasure.
