//! What the type code of a UBL or CII invoice says of the earlier ones that it names.

/// A corrected invoice, which takes its original's place.
pub fn is_replacing_type(code: &str) -> bool {
    matches!(code, "384" | "471" | "472" | "473")
}

/// Apart from credit notes. A plain invoice names earlier ones too, such as the advances that it deducts.
pub fn is_correcting_type(code: &str) -> bool {
    code == "383" || is_replacing_type(code)
}

pub fn is_advance_type(code: &str) -> bool {
    matches!(code, "386" | "500")
}
