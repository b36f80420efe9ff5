//! What is sold, and what is taken off or added.

use jiff::civil::Date;
use kwit_core::VatCategory;

use super::{
    Attribute, PolandLine, VatRate,
    json::{Code, Money, Percent, Price, Quantity, Text},
};

record! {
    /// One item or service.
    struct Line {
        /// The seller's own id for the line (BT-126).
        id: Option<Text>,
        /// What is sold (BT-153).
        name: Text,
        /// More about it (BT-154).
        description: Option<Text>,
        /// How many (BT-129); 1 if left out beside a unit price.
        quantity: Option<Quantity>,
        /// The unit of the quantity, as it is to be shown.
        unit: Option<Text>,
        /// The unit as a code of UN/ECE Recommendation 20, such as `HUR` (BT-130).
        unit_code: Option<Code>,
        /// The price of one unit (BT-146), net or gross as `prices` says.
        unit_price: Option<Price>,
        /// A discount on the whole line (BT-136).
        discount_amount: Option<Money>,
        /// A discount as a percentage of the line (BT-138).
        discount_percent: Option<Percent>,
        /// The line's value after its discount (BT-131). Checked if there is a unit price, else required.
        amount: Option<Money>,
        /// A percentage (BT-152), in Poland `23`, `8` or `5`; or one of the Polish codes `0 KR`, `0 WDT`, `0 EX`, `zw`,
        /// `oo`, `np I` and `np II`.
        vat_rate: Option<VatRate>,
        /// How the line is taxed (BT-151); `standard` if left out, or `zero` at a rate of 0.
        vat_category: Option<VatCategory>,
        /// With `vat_rounding` by line, the caller's own VAT. It may differ from the computed one by 0.01.
        vat_amount: Option<Money>,
        /// The day of this supply, where the lines' days differ.
        delivery_date: Option<Date>,
        /// The seller's code for the item (BT-155).
        sku: Option<Text>,
        /// The item's GTIN or EAN (BT-157).
        gtin: Option<Code>,
        /// The item's code in the EU's Combined Nomenclature (BT-158).
        cn_code: Option<Text>,
        /// Further named values, such as a serial number (BG-32).
        attributes: Vec<Attribute>,
        /// What only Polish law asks for.
        poland: PolandLine,
    }
}

record! {
    /// A discount or charge on the whole invoice. With no VAT rate or category of its own, it is
    /// spread over the lines' rates in proportion.
    struct Allowance {
        /// What it is for (BT-97, BT-104).
        reason: Option<Text>,
        /// How much, net or gross as `prices` says (BT-92, BT-99).
        amount: Option<Money>,
        /// How much, as a percentage of the lines that it applies to (BT-94, BT-101).
        percent: Option<Percent>,
        /// The one rate that it applies to.
        vat_rate: Option<VatRate>,
        /// The one category that it applies to.
        vat_category: Option<VatCategory>,
    }
}
