//! The sections for Poland: what its VAT Act asks for beyond EN 16931.

use kwit_core::{VatCategory, words};

use super::json::{Code, Money, Text};

record! {
    /// Polish particulars of the invoice.
    struct Poland {
        /// The place of issue.
        issue_place: Option<Text>,
        /// Marks the invoice "mechanizm podzielonej płatności".
        split_payment: bool,
        /// Marks the invoice "metoda kasowa".
        cash_accounting: bool,
        /// Marks the invoice "samofakturowanie".
        self_billing: bool,
        /// Marks the invoice "odwrotne obciążenie" though no line's category implies it.
        reverse_charge: bool,
        /// Whether the seller is the middle party of a simplified triangular transaction.
        triangular: bool,
        /// Whether the sale was also recorded on a cash register (FP).
        for_receipt: bool,
        /// Whether the seller and the buyer are related (TP).
        related_parties: bool,
    }
}

record! {
    /// Polish particulars of a line.
    struct PolandLine {
        /// The group of goods or services, for the JPK_V7 records.
        gtu: Option<Gtu>,
        /// The procedure, for the JPK_V7 records.
        procedure: Option<Procedure>,
        /// The code in the classification of goods and services.
        pkwiu: Option<Text>,
        /// The code in the classification of buildings.
        pkob: Option<Text>,
        /// Whether annex 15 of the VAT Act lists the item, which can make split payment compulsory.
        annex_15: bool,
        /// The excise duty contained in the price.
        excise_amount: Option<Money>,
    }
}

record! {
    /// The seller's entries in Polish registers.
    struct PolandSeller {
        /// The court register number.
        krs: Option<Code>,
        /// The statistical number.
        regon: Option<Code>,
        /// The waste register number.
        bdo: Option<Code>,
    }
}

record! {
    /// Polish particulars of a third party.
    struct PolandThirdParty {
        /// A unit's internal id in KSeF (a NIP, a hyphen and five digits), in place of a tax id.
        internal_id: Option<Text>,
    }
}

words! {
    /// The codes that Polish invoices show in place of a percentage.
    pub(crate) enum PolishRate {
        Domestic = "0 KR",
        IntraEu = "0 WDT",
        Export = "0 EX",
        Exempt = "zw",
        ReverseCharge = "oo",
        Abroad = "np I",
        EuServices = "np II",
    }
}

impl PolishRate {
    pub(crate) fn category(self) -> VatCategory {
        match self {
            Self::Domestic => VatCategory::Zero,
            Self::IntraEu => VatCategory::IntraEuSupply,
            Self::Export => VatCategory::Export,
            Self::Exempt => VatCategory::Exempt,
            Self::ReverseCharge => VatCategory::DomesticReverseCharge,
            Self::Abroad => VatCategory::OutOfScope,
            Self::EuServices => VatCategory::EuServices,
        }
    }
}

words! {
    pub(crate) enum Gtu {
        Alcohol = "GTU_01",
        Fuel = "GTU_02",
        Oils = "GTU_03",
        Tobacco = "GTU_04",
        Waste = "GTU_05",
        Electronics = "GTU_06",
        Vehicles = "GTU_07",
        Metals = "GTU_08",
        Medicines = "GTU_09",
        Buildings = "GTU_10",
        EmissionAllowances = "GTU_11",
        IntangibleServices = "GTU_12",
        Transport = "GTU_13",
    }
}

words! {
    pub(crate) enum Procedure {
        DistanceSale = "WSTO_EE",
        ElectronicInterface = "IED",
        TriangularSupply = "TT_D",
        Customs42 = "I_42",
        Customs63 = "I_63",
        VoucherTransfer = "B_SPV",
        VoucherSupply = "B_SPV_DOSTAWA",
        VoucherCommission = "B_MPV_PROWIZJA",
    }
}

word_fields!(PolishRate, Gtu, Procedure);
