//! What a UBL or CII document means.

use jiff::civil::Date;
use kwit_core::{Amount, Amounts, Corrected, Figures, RateAmounts, VatCategory};
use rust_decimal::Decimal;
use serde_json::{Map, Value, json};

use super::{
    facts::given,
    invoice::{self, Invoice, is_charge},
    terms::*,
    tree::Node,
};
use crate::{
    books::is_advance_type,
    content::{Account, Address, Content, Line, Party, PartyId, PaymentDetails, Terms, is_credit_note},
    model::InvoiceType,
    rates::ExchangeRate,
};

pub(super) fn of(invoice: &Invoice<'_>) -> Option<Content> {
    let Invoice { root, settlement, .. } = *invoice;
    let type_code = root.text(TYPE_CODE);
    let reader = Reader::new(invoice);
    let is_credit = reader.sign.is_sign_negative();
    let (amounts, exchange_rate) = reader.amounts()?;
    let refers_to = preceding(invoice);
    let is_reversal = amounts.gross < Amount::default() && !refers_to.is_empty();
    let adjustments = invoice.adjustments.iter().map(|adjustment| reader.adjustment(*adjustment));
    Some(Content {
        kind: match type_code {
            _ if is_credit || is_reversal => InvoiceType::Correction,
            code if is_advance_type(code) => InvoiceType::Advance,
            _ => InvoiceType::Invoice,
        },
        number: given(root.text(NUMBER)).unwrap_or_default(),
        issue_date: root.date(ISSUE_DATE),
        delivery_date: root.get(DELIVERY).and_then(|delivery| delivery.date(DELIVERY_DATE)),
        period: settlement.get(PERIOD).and_then(|period| period.date(START).zip(period.date(END))),
        due_date: due_date(invoice),
        currency: settlement.text(CURRENCY).to_owned(),
        seller: party(invoice.seller),
        buyer: party(invoice.buyer),
        lines: invoice.lines.iter().map(|line| reader.line(*line)).chain(adjustments).collect(),
        amounts,
        accounts: accounts(invoice),
        payment: payment_details(invoice),
        refers_to,
        terms: Terms { exchange_rates: exchange_rate.into_iter().collect(), ..Terms::default() },
        notices: reader.notices(),
        details: reader.details(),
        ..Content::default()
    })
}

pub(super) fn figures(invoice: &Invoice<'_>) -> Figures {
    let amounts = Reader::new(invoice).amounts().map(|(amounts, _)| amounts);
    Figures { booking: super::booking::of(invoice, amounts.as_ref()), amounts, due_date: due_date(invoice) }
}

pub(super) fn preceding(invoice: &Invoice<'_>) -> Vec<Corrected> {
    let reference = |reference: Node<'_>| {
        let (number, issue_date) = (given(reference.text(REFERENCE))?, reference.date(REFERENCE_DATE));
        Some(Corrected { number, issue_date, network_id: None })
    };
    invoice.settlement.all(PRECEDING).into_iter().filter_map(reference).collect()
}

pub(super) fn accounts(invoice: &Invoice<'_>) -> Vec<Account> {
    invoice.payments.iter().filter_map(|payment| account(*payment)).collect()
}

fn payment_details(invoice: &Invoice<'_>) -> PaymentDetails {
    let of_payments = invoice.payments.iter().find_map(|payment| given(payment.text("PaymentID")));
    let method = invoice.payments.first().and_then(|payment| match payment.text(MEANS) {
        "" | "1" => None,
        "30" | "31" | "42" | "58" => Some("transfer"),
        "48" | "54" | "55" => Some("card"),
        "49" | "59" => Some("direct_debit"),
        "10" => Some("cash"),
        "20" => Some("cheque"),
        "68" => Some("mobile"),
        _ => Some("other"),
    });
    PaymentDetails {
        method,
        terms: Some(invoice.settlement.text(PAYMENT_TERMS).to_owned()).filter(|terms| !terms.is_empty()),
        reference: of_payments.or_else(|| given(invoice.settlement.text("PaymentReference"))),
        paid_date: None,
    }
}

fn due_date(invoice: &Invoice<'_>) -> Option<Date> {
    // A UBL credit note has its due date among its payment instructions.
    let of_payments = invoice.payments.iter().filter_map(|payment| payment.date("PaymentDueDate"));
    invoice.settlement.date(DUE_DATE).or_else(|| of_payments.min())
}

struct Reader<'a> {
    invoice: &'a Invoice<'a>,
    /// -1 on a credit note.
    sign: Decimal,
}

impl<'a> Reader<'a> {
    fn new(invoice: &'a Invoice<'a>) -> Self {
        let is_credit = is_credit_note(invoice.root.text(TYPE_CODE)) || invoice.root.name() == "CreditNote";
        Self { invoice, sign: if is_credit { Decimal::NEGATIVE_ONE } else { Decimal::ONE } }
    }

    fn signed(&self, node: Node<'_>, term: Term) -> Option<Decimal> {
        node.number(term).map(|value| (value * self.sign).normalize())
    }

    fn amounts(&self) -> Option<(Amounts, Option<ExchangeRate>)> {
        let (invoice, totals) = (self.invoice, self.invoice.settlement.get(TOTALS)?);
        let row = |row: &Node<'_>| {
            let (category, rate) = self.tax(row.get(BREAKDOWN_TAX));
            let [net, vat] =
                [TAXABLE, TAX].map(|term| Amount::new(self.signed(*row, term).unwrap_or_default()));
            RateAmounts { category, rate, net, vat, converted_vat: None }
        };
        let gross = Amount::new(self.signed(totals, GROSS_TOTAL).or(self.signed(totals, DUE))?);
        let vat_currency = given(invoice.settlement.text(VAT_CURRENCY))
            .filter(|currency| currency != invoice.settlement.text(CURRENCY));
        let converted = invoice.vat_totals(VAT_CURRENCY).first().and_then(|total| total.number("."));
        let amounts = Amounts {
            gross,
            due: self.signed(totals, DUE).map_or(gross, Amount::new),
            converted_vat: converted
                .filter(|_| vat_currency.is_some())
                .map(|it| Amount::new((it * self.sign).normalize())),
            vat_currency,
            ..Amounts::default()
        }
        .with_rates(invoice.breakdown.iter().map(row).collect());
        let both = amounts.vat.zip(amounts.converted_vat);
        let rate = both
            .and_then(|(vat, it)| ExchangeRate::implied(vat.value(), it.value(), 1 + amounts.by_rate.len()));
        Some((Amounts { exchange_rate: rate.map(|rate| rate.value), ..amounts }, rate))
    }

    fn tax(&self, tax: Option<Node<'_>>) -> (Option<VatCategory>, Decimal) {
        let Some(tax) = tax else { return (None, Decimal::ZERO) };
        let category = match category(tax.text(CATEGORY)) {
            Some(VatCategory::Exempt) if self.margin_scheme().is_some() => Some(VatCategory::Margin),
            category => category,
        };
        (category, tax.number(RATE).unwrap_or_default().normalize())
    }

    fn exemption(&self) -> Option<Node<'_>> {
        // No invoice has more than a few rows here, whatever a broken one may hold.
        let mut taxes = self.invoice.breakdown.iter().take(32).filter_map(|row| row.get(BREAKDOWN_TAX));
        taxes.find(|tax| tax.text(CATEGORY) == "E")
    }

    fn margin_scheme(&self) -> Option<&'static str> {
        Some(match &*self.exemption()?.text(EXEMPTION_CODE).to_ascii_uppercase() {
            "VATEX-EU-D" => "travel_agents",
            "VATEX-EU-F" => "second_hand_goods",
            "VATEX-EU-I" => "works_of_art",
            "VATEX-EU-J" => "collectors_items",
            _ => return None,
        })
    }

    fn line(&self, line: Node<'_>) -> Line {
        let (category, rate) = self.tax(line.get(LINE_TAX));
        let per = line.number(PRICE_BASE).unwrap_or(Decimal::ONE);
        // A heading or a sub-line that only explains another does not count towards the totals.
        let counts = !matches!(line.text(LINE_ROLE), "GROUP" | "INFORMATION");
        Line {
            name: given(line.text(ITEM_NAME)).unwrap_or_default(),
            quantity: self.signed(line, QUANTITY),
            unit_code: line.get(QUANTITY).and_then(|quantity| given(quantity.text(UNIT))),
            unit_price: line.number(PRICE).and_then(|price| price.checked_div(per)),
            category,
            rate,
            ..Line::default()
        }
        .valued(self.signed(line, LINE_NET).filter(|_| counts), None)
    }

    fn adjustment(&self, adjustment: Node<'_>) -> Line {
        let (category, rate) = self.tax(adjustment.get(ADJUSTMENT_TAX));
        let is_charge = is_charge(adjustment) == Some(true);
        let name = given(adjustment.text(REASON)).unwrap_or_else(|| Line::unnamed(is_charge).to_owned());
        let amount = self.signed(adjustment, AMOUNT).map(|amount| if is_charge { amount } else { -amount });
        Line { name, category, rate, ..Line::default() }.valued(amount, None)
    }

    fn notices(&self) -> Map<String, Value> {
        let Invoice { root, agreement, .. } = *self.invoice;
        let paper = |term| given(agreement.text(term)).map(|number| json!({"number": number}));
        let ground =
            self.exemption().and_then(|tax| given(tax.text(EXEMPTION)).or(given(tax.text(EXEMPTION_CODE))));
        // A process of two characters is France's billing mode. A 2 in it says that the original was
        // already paid. That is not true of its correction, which therefore gets a 1.
        let mode = root.text(PROCESS);
        let mode = (mode.len() == 2).then(|| json!({"billing_mode": mode.replace('2', "1")}));
        let notices = [
            ("buyer_reference", given(agreement.text(BUYER_REFERENCE)).map(Value::from)),
            ("order", paper(ORDER)),
            ("contract", paper(CONTRACT)),
            ("margin_scheme", self.margin_scheme().map(Value::from)),
            ("vat_exemption", ground.map(|reason| json!({"reason": reason}))),
            ("france", mode),
            ("poland", is_self_billed(root.text(TYPE_CODE)).then(|| json!({"self_billing": true}))),
        ];
        notices.into_iter().filter_map(|(name, notice)| Some((name.to_owned(), notice?))).collect()
    }

    fn details(&self) -> std::collections::BTreeMap<String, std::collections::BTreeSet<String>> {
        let Invoice { root, agreement, settlement, seller, buyer, .. } = *self.invoice;
        let groups = [
            (SELLER, seller.0),
            (BUYER, buyer.0),
            (DELIVERY, root.get(DELIVERY)),
            (PERIOD, settlement.get(PERIOD)),
            (DUE_DATE, settlement.get(DUE_DATE)),
            (PAYMENT, settlement.get(PAYMENT)),
            (PAYMENT_TERMS, settlement.get(PAYMENT_TERMS)),
            (BUYER_REFERENCE, agreement.get(BUYER_REFERENCE)),
            (ORDER, agreement.get(ORDER)),
            (CONTRACT, agreement.get(CONTRACT)),
        ];
        let values = |group: Node<'_>| group.descendants().filter_map(|node| given(node.value())).collect();
        groups.into_iter().filter_map(|(term, group)| Some((term.label.to_owned(), values(group?)))).collect()
    }
}

/// The category that a code of UNTDID 5305 stands for.
pub(super) fn category(code: &str) -> Option<VatCategory> {
    Some(match code {
        "S" => VatCategory::Standard,
        "Z" => VatCategory::Zero,
        "E" => VatCategory::Exempt,
        "K" => VatCategory::IntraEuSupply,
        "G" => VatCategory::Export,
        "AE" => VatCategory::ReverseCharge,
        "O" => VatCategory::OutOfScope,
        _ => return None,
    })
}

fn is_self_billed(type_code: &str) -> bool {
    matches!(type_code, "261" | "389" | "471" | "473" | "500" | "501" | "502" | "527")
}

fn party(party: invoice::Party<'_>) -> Party {
    let with_scheme = |id: Node<'_>| match (id.text(SCHEME), given(id.value())?) {
        ("", value) => Some(value),
        (scheme, value) => Some(format!("{scheme}:{value}")),
    };
    let contact = |term| party.get(CONTACT).and_then(|contact| given(contact.text(term)));
    let vat_id = party.vat_id().and_then(|id| id.value().split_at_checked(2));
    let id = match (vat_id, given(party.text(TAX_ID))) {
        (Some((prefix, number)), _) => PartyId::Vat { prefix: prefix.to_owned(), number: number.to_owned() },
        (None, Some(number)) => PartyId::Other { country: String::new(), number },
        (None, None) => PartyId::None,
    };
    Party {
        name: given(party.text(LEGAL_NAME)).or_else(|| given(party.text(NAME))),
        tax_id: id.tax_id(),
        legal_id: party.get(LEGAL_ID).and_then(with_scheme),
        endpoint: party.get(ENDPOINT).and_then(with_scheme),
        other_id: given(party.text(PARTY_ID)),
        address: party.get(ADDRESS).map(|address| Address {
            street: given(address.text(STREET)),
            street_2: given(address.text(STREET_2)),
            postal_code: given(address.text(POST_CODE)),
            city: given(address.text(CITY)),
            region: given(address.text(SUBDIVISION)),
            country: address.text(COUNTRY).to_owned(),
        }),
        contact_name: contact(CONTACT_NAME),
        email: contact(EMAIL),
        phone: contact(PHONE),
        id,
        ..Party::default()
    }
}

fn account(payment: Node<'_>) -> Option<Account> {
    let account = payment.get(ACCOUNT)?;
    let bic = given(account.text("FinancialInstitutionBranch/ID"))
        .or_else(|| given(payment.text("PayeeSpecifiedCreditorFinancialInstitution/BICID")));
    Some(Account { bic, ..Account::new(&given(account.text(ACCOUNT_ID))?, false) })
}
