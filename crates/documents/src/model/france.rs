//! What only French law asks for.

use super::json::{Code, Text};

record! {
    /// The French particulars of an invoice.
    struct France {
        /// The billing framework (BT-23), such as `B1` for goods, `S1` for services or `M1` for both.
        billing_mode: Option<Code>,
        /// The penalties for late payment, in words; the statutory rate if left out.
        late_penalties: Option<Text>,
        /// The fixed fee for recovery costs, in words; the statutory 40 euros if left out.
        recovery_fee: Option<Text>,
    }
}
