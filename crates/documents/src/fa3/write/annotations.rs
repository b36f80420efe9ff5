//! The legal notices that every FA(3) must affirm or deny.

use kwit_core::VatCategory;

use super::{Xml, rates::Band};
use crate::model::{ExemptionBasis, Invoice, MarginScheme, Sums};

pub(super) fn write(xml: &mut Xml, invoice: &Invoice, sums: &Sums<'_>) {
    let poland = &invoice.poland;
    let buyer_owes_vat = sums.rates().any(|vat| {
        matches!(
            vat.category,
            VatCategory::ReverseCharge | VatCategory::DomesticReverseCharge | VatCategory::EuServices
        )
    });
    // A correction of names alone has no rates, and repeats its original's notices.
    let applies = |band: Band| band.is_used(invoice, sums) || sums.rates().next().is_none();
    xml.group("Adnotacje", |xml| {
        xml.yes_or_no("P_16", poland.cash_accounting);
        xml.yes_or_no("P_17", poland.self_billing);
        xml.yes_or_no("P_18", buyer_owes_vat || poland.reverse_charge || poland.triangular);
        xml.yes_or_no("P_18A", poland.split_payment);
        xml.group("Zwolnienie", |xml| {
            let Some(exemption) = invoice.vat_exemption.as_ref().filter(|_| applies(Band::Exempt)) else {
                return xml.mark("P_19N", true);
            };
            let name = match exemption.basis {
                Some(ExemptionBasis::NationalLaw) | None => "P_19A",
                Some(ExemptionBasis::EuDirective) => "P_19B",
                Some(ExemptionBasis::Other) => "P_19C",
            };
            xml.mark("P_19", true);
            xml.copy(name, "vat_exemption/reason", Some(&exemption.reason));
        });
        xml.group("NoweSrodkiTransportu", |xml| xml.mark("P_22N", true));
        xml.yes_or_no("P_23", poland.triangular);
        xml.group("PMarzy", |xml| {
            let name = match invoice.margin_scheme.filter(|_| applies(Band::Margin)) {
                None => return xml.mark("P_PMarzyN", true),
                Some(MarginScheme::TravelAgents) => "P_PMarzy_2",
                Some(MarginScheme::SecondHandGoods) => "P_PMarzy_3_1",
                Some(MarginScheme::WorksOfArt) => "P_PMarzy_3_2",
                Some(MarginScheme::CollectorsItems) => "P_PMarzy_3_3",
            };
            xml.mark("P_PMarzy", true);
            xml.mark(name, true);
        });
    });
}
