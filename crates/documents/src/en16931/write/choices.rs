//! The choices that a profile makes when a JSON invoice is written as UBL or CII.

use jiff::civil::Date;

use super::{DiscountOffer, Endpoint, Ids, Locality, SubjectNote, TradeParty, UnplacedIds, Writer};
use crate::model::{Invoice, JsonReport};

/// A profile starts from [`WritingChoices::PLAIN`], and states only what differs.
#[derive(Clone, Copy)]
pub(in crate::en16931) struct WritingChoices {
    /// The specification identifier (BT-24).
    pub specification_id: &'static str,
    pub business_process: BusinessProcess,
    /// The type code (BT-3) of an advance invoice.
    pub advance_type_code: &'static str,
    /// The currency that VAT must be paid in. With `None`, the invoice's `vat_currency` decides.
    pub vat_currency: Option<&'static str>,
    /// Whether an invoice in another currency must show its VAT in the VAT currency too.
    pub requires_converted_vat: bool,
    /// The path of the country's own section of the JSON, if it has one. Any other country's section
    /// gets the warning `not-written`.
    pub national_section: Option<&'static str>,
    pub words: Words,

    /// The notes that the country prescribes. They are written before all others.
    pub prescribed_notes: fn(&Writer<'_>) -> Vec<SubjectNote>,
    /// Whether the other notes are joined into one.
    pub joins_notes: bool,

    /// The electronic address of a party that gives none.
    pub default_endpoint: fn(&TradeParty<'_>) -> Option<Endpoint>,
    /// Decides what is written as the party's legal id, by moving it from the unplaced ids or making it
    /// up. Ids that are still unplaced afterwards become the party's identifier or a note.
    pub place_legal_id: fn(&TradeParty<'_>, &mut UnplacedIds, &mut Ids),
    /// Whether the party's identifier (BT-29, BT-46) may be written only with a scheme.
    pub party_id_needs_scheme: bool,
    /// Respells the city and the region of an address in the given country.
    pub respell_locality: fn(&str, Locality) -> Locality,

    /// The date that is written as the due date (BT-9).
    pub due_date: fn(&Invoice) -> Option<Date>,
    /// Whether payment instructions (BG-16) are written even if the invoice says nothing about payment.
    pub requires_payment_means: bool,
    /// The code of UNTDID 4461 for a payment by card.
    pub card_payment_code: &'static str,
    /// Words a cash discount for the payment terms (BT-20). With `None`, no discount of any kind is
    /// written there, and the profile must put them into its prescribed notes.
    pub discount_in_terms: Option<fn(&DiscountOffer<'_>) -> String>,
    /// The country's own VATEX code (BT-121) for an exemption reason that is given in words.
    pub exemption_code: fn(&str) -> Option<&'static str>,

    /// When a seller may give a legal id and no tax id.
    pub seller_without_tax_id: SellerWithoutTaxId,
    /// What to tell the user when a party has no electronic address. `None` if it needs none.
    pub missing_endpoint_advice: Option<&'static str>,
    /// Reports what else the channel needs of the seller or the buyer.
    pub check_party: fn(&TradeParty<'_>, &mut JsonReport),
    /// Reports what else the channel needs of the invoice. It runs after all other checks of the JSON.
    pub check_invoice: fn(&Writer<'_>, &mut JsonReport),
    /// Warns of what the profile writes in the header although the JSON does not say it.
    pub warn_of_header_assumptions: fn(&Invoice, &mut JsonReport),
    /// Warns of what the profile writes about the buyer although the JSON does not say it.
    pub warn_of_buyer_assumptions: fn(&TradeParty<'_>, &mut JsonReport),
}

/// What is written as the business process (BT-23).
#[derive(Clone, Copy)]
pub(in crate::en16931) enum BusinessProcess {
    Omitted,
    Fixed(&'static str),
    /// A value of the invoice. Findings about it are reported at the JSON's `field`.
    FromInvoice {
        field: &'static str,
        value: fn(&Invoice) -> &str,
    },
}

/// The words that the writer adds to an invoice, in the channel's language.
#[derive(Clone, Copy)]
pub(in crate::en16931) struct Words {
    pub seller: &'static str,
    pub buyer: &'static str,
    /// What stands before a tax id in a note, with its colon.
    pub tax_id_label: &'static str,
    /// What stands before a legal id in a note, with its colon.
    pub legal_id_label: &'static str,
    /// The name of the line for an advance that is received or deducted.
    pub advance_payment: &'static str,
    /// The name of the line for a rebate or a surcharge that gives no reason.
    pub price_adjustment: &'static str,
}

#[derive(Clone, Copy)]
pub(in crate::en16931) struct SellerWithoutTaxId {
    /// The VAT categories that such a seller may use.
    pub vat_categories: &'static [&'static str],
    /// What to tell the user when the invoice has another category.
    pub advice: &'static str,
}

impl WritingChoices {
    /// Plain EN 16931, in English.
    pub const PLAIN: Self = Self {
        specification_id: "urn:cen.eu:en16931:2017",
        business_process: BusinessProcess::Omitted,
        advance_type_code: "386",
        vat_currency: None,
        requires_converted_vat: true,
        national_section: None,
        words: Words {
            seller: "Seller",
            buyer: "Buyer",
            tax_id_label: "tax id:",
            legal_id_label: "registration number:",
            advance_payment: "Advance payment",
            price_adjustment: "Price adjustment",
        },
        prescribed_notes: |_| Vec::new(),
        joins_notes: false,
        default_endpoint: |_| None,
        place_legal_id: |_, unplaced, ids| ids.legal = unplaced.take_legal_or_tax_id(),
        party_id_needs_scheme: false,
        respell_locality: |_, locality| locality,
        due_date: |invoice| invoice.payment.due_date,
        requires_payment_means: false,
        card_payment_code: "48",
        discount_in_terms: Some(|offer| offer.in_english()),
        exemption_code: |_| None,
        seller_without_tax_id: SellerWithoutTaxId {
            vat_categories: &["O"],
            advice: "a `legal_id` alone will do only if every line is out of scope",
        },
        missing_endpoint_advice: None,
        check_party: |_, _| {},
        check_invoice: |_, _| {},
        warn_of_header_assumptions: |_, _| {},
        warn_of_buyer_assumptions: |_, _| {},
    };
}
