//! The rules that Peppol adds for the sellers of some countries, on UBL.

use rust_decimal::Decimal;

use crate::{
    en16931::{
        Syntax, checksums,
        invoice::{Invoice, Party, is_vat_id},
        profiles::germany::national_rules::{self as german_rules, Numbering},
        rules::{Checks, is_among},
        terms::*,
        tree::Node,
        values,
    },
    structure::is_digits,
};

pub(super) fn check(invoice: &Invoice<'_>, checks: &mut Checks<'_>) {
    let (Some(seller), Some(buyer)) = (invoice.seller.0, invoice.buyer.0) else { return };
    let is_domestic = invoice.seller.country() == invoice.buyer.country();
    let mut national = National { invoice, seller, buyer, is_domestic, checks };
    // Some countries go by the address, and others by the VAT id.
    match invoice.seller.country() {
        "DE" if is_domestic => german_rules::check(invoice, Numbering::Peppol, national.checks),
        "DK" => national.denmark(),
        "IS" => national.iceland(),
        "NL" => national.netherlands(),
        "SE" => national.sweden(),
        _ => {}
    }
    let by_vat = vat_country(invoice.seller).or(vat_country(invoice.representative));
    match by_vat.unwrap_or(invoice.seller.country()) {
        "NO" => national.norway(),
        "IT" => national.italy(),
        "GR" | "EL" => national.greece(),
        _ => {}
    }
}

fn vat_country(party: Party<'_>) -> Option<&str> {
    party.vat_id()?.value().get(..2)
}

struct National<'i, 't, 'c, 'r> {
    invoice: &'i Invoice<'t>,
    seller: Node<'t>,
    buyer: Node<'t>,
    is_domestic: bool,
    checks: &'c mut Checks<'r>,
}

impl National<'_, '_, '_, '_> {
    fn address(&mut self, rule: &str, party: Node<'_>, parts: &[Term]) {
        for (address, part) in
            party.get(ADDRESS).into_iter().flat_map(|it| parts.iter().map(move |part| (it, *part)))
        {
            self.checks.present(rule, address, part);
        }
    }

    fn legal_scheme(&mut self, rule: &str, party: Node<'_>, schemes: &str) {
        if let Some(id) = party.get(LEGAL_ID) {
            self.checks.expect(
                is_among(id.text(SCHEME), schemes),
                rule,
                id,
                format_args!("an id in a scheme among {schemes}"),
            );
        }
    }

    fn amount_due(&self) -> Decimal {
        self.invoice.root.get(TOTALS).and_then(|totals| totals.number(DUE)).unwrap_or_default()
    }

    fn is_credit_note(&self) -> bool {
        self.seller.syntax() == Syntax::UblCreditNote
    }

    fn norway(&mut self) {
        let Some(id) = self.invoice.seller.vat_id() else { return };
        if let Some(number) = id.raw().strip_prefix("NO") {
            let holds = number.strip_suffix("MVA").is_some_and(checksums::is_norwegian);
            self.checks.expect(holds, "NO-R-001", id, "NO, a right organisation number, and MVA");
        }
    }

    fn italy(&mut self) {
        for id in self.invoice.seller.tax_ids().filter(|id| !is_vat_id(*id)) {
            let code = id.value();
            let holds = (11..=16).contains(&code.len())
                && code.bytes().all(|b| b.is_ascii_uppercase() || b.is_ascii_digit());
            self.checks.expect(holds, "IT-R-001", id, "a fiscal code of 11 to 16 capitals and digits");
        }
        for (rule, part) in [("IT-R-002", STREET), ("IT-R-003", CITY), ("IT-R-004", POST_CODE)] {
            self.address(rule, self.seller, &[part]);
        }
    }

    fn sweden(&mut self) {
        if let Some(id) = self.invoice.seller.vat_id().filter(|id| id.raw().starts_with("SE")) {
            self.checks.expect(id.value().len() == 14, "SE-R-001", id, "14 characters");
            self.checks.expect(
                is_digits(&id.value()[2..], 1..=usize::MAX),
                "SE-R-002",
                id,
                "only digits after SE",
            );
            let taxes = self
                .invoice
                .elements()
                .filter(|it| matches!(it.name(), "TaxCategory" | "ClassifiedTaxCategory"));
            for tax in taxes.filter(|tax| tax.text(CATEGORY) == "S") {
                let holds = [6, 12, 25].iter().any(|rate| tax.number(RATE) == Some(Decimal::from(*rate)));
                self.checks.expect(holds, "SE-R-006", tax, "a Swedish VAT rate: 6, 12 or 25");
            }
        }
        let Some(id) = self.seller.get(LEGAL_ID) else { return };
        self.checks.expect(is_digits(id.value(), 1..=usize::MAX), "SE-R-003", id, "only digits");
        self.checks.expect(id.value().len() == 10, "SE-R-004", id, "10 characters");
        self.checks.expect(
            checksums::is_swedish(id.value()),
            "SE-R-013",
            id,
            "an organisation number with a right check digit",
        );
        for id in self.invoice.seller.tax_ids().filter(|id| !is_vat_id(*id)) {
            self.checks.expect(
                id.value().to_uppercase() == "GODKÄND FÖR F-SKATT",
                "SE-R-005",
                id,
                "`Godkänd för F-skatt`",
            );
        }
    }

    fn netherlands(&mut self) {
        let (root, parts) = (self.invoice.root, [STREET, CITY, POST_CODE]);
        if self.is_credit_note() {
            self.checks.present("NL-R-001", root, PRECEDING);
        }
        self.address("NL-R-002", self.seller, &parts);
        self.legal_scheme("NL-R-003", self.seller, "0106 0190");
        if self.is_domestic {
            self.address("NL-R-004", self.buyer, &parts);
            self.legal_scheme("NL-R-005", self.buyer, "0106 0190");
            for means in self.invoice.payments.iter().filter_map(|it| it.get(MEANS)) {
                self.checks.one_of("NL-R-008", means, "30 48 49 57 58 59");
            }
        }
        if let Some(party) = self.invoice.representative.0.filter(|it| Party(Some(*it)).country() == "NL") {
            self.address("NL-R-006", party, &parts);
        }
        if !self.amount_due().is_zero() && self.amount_due().is_sign_negative() == self.is_credit_note() {
            self.checks.present("NL-R-007", root, PAYMENT);
        }
        if self.invoice.lines.iter().any(|line| line.has("OrderLineReference/LineID")) {
            self.checks.present("NL-R-009", root, ORDER);
        }
    }

    fn iceland(&mut self) {
        let root = self.invoice.root;
        let sides = [(self.seller, "IS-R-002", "IS-R-003"), (self.buyer, "IS-R-004", "IS-R-005")];
        for (party, id, address) in sides.into_iter().take(1 + usize::from(self.is_domestic)) {
            self.checks.present(id, party, LEGAL_ID);
            self.legal_scheme(id, party, "0196");
            self.address(address, party, &[STREET, POST_CODE]);
        }
        for payment in &self.invoice.payments {
            let rule = match payment.text(MEANS) {
                "9" => "IS-R-006",
                "42" => "IS-R-007",
                _ => continue,
            };
            self.checks.expect(
                payment.text("PayeeFinancialAccount/ID").len() == 12,
                rule,
                *payment,
                "an account of 12 digits",
            );
        }
        if let Some(last_day) =
            root.find(SUPPORTING, |it| it.text(REFERENCE_TITLE) == "EINDAGI").and_then(|it| it.get(REFERENCE))
        {
            self.checks.expect(
                last_day.raw().len() == 10 && last_day.date(".").is_some(),
                "IS-R-008",
                last_day,
                "a date written YYYY-MM-DD",
            );
            let due = self.checks.present("IS-R-009", root, "DueDate");
            self.checks.expect(
                due.is_none_or(|due| due.value() <= last_day.value()),
                "IS-R-010",
                last_day,
                "the due date or a later one",
            );
        }
    }

    fn denmark(&mut self) {
        self.checks.filled("DK-R-002", self.seller, LEGAL_ID);
        self.legal_scheme("DK-R-014", self.seller, "0184");
        if !self.is_domestic {
            return;
        }
        self.legal_scheme("DK-R-017", self.buyer, "0184");
        for id in [self.seller, self.buyer].iter().flat_map(|party| party.all(PARTY_ID)) {
            self.checks.filled("DK-R-013", id, SCHEME);
        }
        for class in
            self.invoice.lines.iter().flat_map(|line| line.all_where(ITEM_CLASS, |it| it.text(LIST) == "TST"))
        {
            let holds = is_among(class.text("@listVersionID"), "19.05.01 19.0501 26.08.01 26.0801");
            self.checks.expect(holds, "DK-R-003", class, "UNSPSC in version 19.05.01 or 26.08.01");
        }
        for duty in self
            .invoice
            .elements()
            .filter(|it| it.name() == "AllowanceCharge" && it.text(REASON_CODE) == "ZZZ")
        {
            let reason = duty.text(REASON);
            let holds =
                is_digits(reason, 4..=4) || (reason.contains('#') && reason.trim_matches('#') == reason);
            self.checks.expect(
                holds,
                "DK-R-004",
                duty,
                "as its reason a tax category of 4 digits, or text with `#` inside",
            );
        }
        if self.is_credit_note() {
            self.checks.expect(
                self.amount_due() >= Decimal::ZERO,
                "DK-R-016",
                self.invoice.root,
                "an amount due that is not negative",
            );
        } else {
            self.invoice.payments.iter().for_each(|payment| danish_payment(*payment, self.checks));
        }
    }

    fn greece(&mut self) {
        let Invoice { root, seller, buyer, .. } = *self.invoice;
        self.greek_number();
        self.checks.filled("GR-R-002", self.seller, NAME);
        self.checks.filled("GR-R-005", self.buyer, NAME);
        let is_greek =
            |party: Party<'_>| matches!(vat_country(party).unwrap_or(party.country()), "GR" | "EL");
        if let Some(id) = seller.vat_id() {
            self.checks.expect(is_greek_vat_id(id), "GR-R-003", id, "EL and a right tax number");
        }
        if is_greek(buyer) {
            self.checks.expect(
                buyer.vat_id().is_some_and(is_greek_vat_id),
                "GR-R-006",
                self.buyer,
                "a VAT id of EL and a right tax number",
            );
        }
        for (rule, party) in [("GR-R-009", seller), ("GR-R-010", buyer)] {
            if let Some(id) = party.get(ENDPOINT).filter(|_| is_greek(party)) {
                let holds = id.text(SCHEME) == "9933" && id.raw().get(..9).is_some_and(checksums::is_greek);
                self.checks.expect(holds, rule, id, "a right tax number in scheme 9933");
            }
        }
        let titled = |title| root.all_where(SUPPORTING, |it| it.text(REFERENCE_TITLE) == title);
        let (marks, links) = (titled("##M.AR.K##"), titled("##INVOICE|URL##"));
        links.iter().for_each(|link| self.checks.filled("GR-R-008-3", *link, LINK));
        if seller.country() == "GR" {
            self.checks.expect(
                marks.len() == 1,
                "GR-R-004-1",
                root,
                "one supporting document described as `##M.AR.K##`",
            );
            self.checks.at_most("GR-R-008-2", &links, 1, "the invoice's URL");
            for mark in marks.iter().filter_map(|it| it.get(REFERENCE)) {
                self.checks.expect(
                    mark.raw().starts_with(|c| matches!(c, '1'..='9')),
                    "GR-R-004-2",
                    mark,
                    "a positive number",
                );
            }
        }
    }

    fn greek_number(&mut self) {
        let Invoice { root, seller, representative, .. } = *self.invoice;
        let Some(number) = root.get(NUMBER) else { return };
        let [tin, day, branch, kind, series, serial] = number.raw().splitn(7, '|').collect::<Vec<_>>()[..]
        else {
            return self.checks.expect(false, "GR-R-001-1", number, "six parts with `|` between them");
        };
        let is_own = |party: Party<'_>| party.vat_id().is_some_and(|id| id.raw().get(2..11) == Some(tin));
        let issued = values::date(root.text(ISSUE_DATE)).map(|it| it.strftime("%d/%m/%Y").to_string());
        let parts = [
            (
                checksums::is_greek(tin) && (is_own(seller) || is_own(representative)),
                "the seller's tax number",
            ),
            (issued.is_none_or(|issued| issued == day), "the issue date as DD/MM/YYYY"),
            (is_digits(branch, 1..=usize::MAX), "a whole number"),
            (is_among(kind, "1.1 1.6 2.1 2.4 5.1 5.2"), "a Greek document type"),
            (!series.is_empty(), "the series"),
            (!serial.is_empty(), "the serial number"),
        ];
        for ((holds, expected), part) in parts.into_iter().zip(1..) {
            self.checks.expect(
                holds,
                format_args!("GR-R-001-{}", part + 1),
                number,
                format_args!("{expected} as part {part}"),
            );
        }
    }
}

fn is_greek_vat_id(id: Node<'_>) -> bool {
    id.raw().starts_with("EL") && id.raw().get(2..11).is_some_and(checksums::is_greek)
}

fn danish_payment(payment: Node<'_>, checks: &mut Checks<'_>) {
    let Some(means) = payment.get(MEANS) else { return };
    checks.one_of("DK-R-005", means, "1 10 31 42 48 49 50 58 59 93 97");
    let (id, account) = (payment.text("PaymentID"), payment.text("PayeeFinancialAccount/ID"));
    let card = id.get(..3).unwrap_or_default();
    match means.value() {
        "31" | "42" => {
            checks.filled("DK-R-006", payment, "PayeeFinancialAccount/ID");
            checks.filled("DK-R-006", payment, "PayeeFinancialAccount/FinancialInstitutionBranch/ID");
        }
        "49" => {
            checks.filled("DK-R-007", payment, "PaymentMandate/ID");
            checks.filled("DK-R-007", payment, DEBITED_ACCOUNT);
        }
        "50" => {
            let holds = is_among(card, "01# 04# 15#") && is_digits(account, 7..=8);
            checks.expect(
                holds,
                "DK-R-008",
                payment,
                "a payment id after 01#, 04# or 15#, and a giro account of 7 or 8 digits",
            );
            checks.expect(
                !is_among(card, "04# 15#") || id.len() == 19,
                "DK-R-009",
                payment,
                "16 digits after 04# or 15#",
            );
        }
        "93" => {
            let holds = is_among(card, "71# 73# 75#") && account.len() == 8;
            checks.expect(
                holds,
                "DK-R-010",
                payment,
                "a payment id after 71#, 73# or 75#, and an account of 8 characters",
            );
            checks.expect(
                !is_among(card, "71# 75#") || matches!(id.len(), 18 | 19),
                "DK-R-011",
                payment,
                "15 or 16 digits after 71# or 75#",
            );
        }
        _ => {}
    }
}
