//! What the schemas of UBL and CII allow, built from the outlines beside this file.
//!
//! An outline lists each group's children. `Name` holds a value, whose kind follows from the end of
//! the name unless it is given as in `Name:Code`. `Name{Group}` holds a group, `Name{.}` the group
//! of its own name, and `Name{}` one that EN 16931 does not use, whose inside is not checked. `?`,
//! `*` and `+` after a child mean at most one, any number and at least one.

mod leaves;

use std::{collections::HashMap, sync::LazyLock};

use self::leaves::{ANY, BOOLEAN, DATE, DATE_TIME};
use super::{CII, Syntax, UBL_CREDIT_NOTE, UBL_INVOICE, lists};
use crate::structure::{Checker, Element, Part, any, element, leaf, unchecked};

const UBL_GROUPS: &str = "urn:oasis:names:specification:ubl:schema:xsd:CommonAggregateComponents-2";
const UBL_VALUES: &str = "urn:oasis:names:specification:ubl:schema:xsd:CommonBasicComponents-2";
const UBL_EXTENSIONS: &str = "urn:oasis:names:specification:ubl:schema:xsd:CommonExtensionComponents-2";
const CII_GROUPS: &str = "urn:un:unece:uncefact:data:standard:ReusableAggregateBusinessInformationEntity:100";
const CII_UNQUALIFIED: &str = "urn:un:unece:uncefact:data:standard:UnqualifiedDataType:100";
const CII_QUALIFIED: &str = "urn:un:unece:uncefact:data:standard:QualifiedDataType:100";
const CII_ROOT: &str = "CrossIndustryInvoice";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Schema {
    Ubl,
    /// The CII that EN 16931 is bound to.
    D16B,
    /// The CII of Factur-X and the French platforms.
    D22B,
}

pub(super) fn checker<'a>(syntax: Syntax, cii: Schema) -> Checker<'a> {
    static INVOICE: LazyLock<Element> = LazyLock::new(|| Outline::root(Schema::Ubl, "Invoice"));
    static CREDIT_NOTE: LazyLock<Element> = LazyLock::new(|| Outline::root(Schema::Ubl, "CreditNote"));
    static D16B: LazyLock<Element> = LazyLock::new(|| Outline::root(Schema::D16B, CII_ROOT));
    static D22B: LazyLock<Element> = LazyLock::new(|| Outline::root(Schema::D22B, CII_ROOT));
    match syntax {
        Syntax::UblInvoice => Checker::new(&INVOICE, UBL_INVOICE),
        Syntax::UblCreditNote => Checker::new(&CREDIT_NOTE, UBL_CREDIT_NOTE),
        _ => Checker::new(if cii == Schema::D16B { &D16B } else { &D22B }, CII),
    }
}

struct Outline {
    schema: Schema,
    groups: HashMap<&'static str, Vec<&'static str>>,
}

impl Outline {
    fn root(schema: Schema, name: &'static str) -> Element {
        let text = if schema == Schema::Ubl { include_str!("ubl.txt") } else { include_str!("cii.txt") };
        Element::new(name, Self { schema, groups: lists(text) }.children(name))
    }

    fn children(&self, group: &str) -> Vec<Part> {
        let text = |name| leaf(name, ANY).may_have("format", ANY);
        let either =
            |one: Part, other: Part| vec![any([one, other].map(|it| it.in_namespace(CII_UNQUALIFIED)))];
        let (ours, theirs) = if self.schema == Schema::D22B { ('^', '~') } else { ('~', '^') };
        match group {
            "DateTime" => either(text("DateTimeString"), leaf("DateTime", DATE_TIME)),
            "Date" => either(text("DateString"), leaf("Date", DATE)),
            "Indicator" => either(text("IndicatorString"), leaf("Indicator", BOOLEAN)),
            "FormattedDateTime" => vec![text("DateTimeString").in_namespace(CII_QUALIFIED)],
            _ => (self.groups[group].iter().filter(|word| !word.starts_with(theirs)))
                .map(|word| self.child(group, word.trim_start_matches(ours)))
                .collect(),
        }
    }

    fn child(&self, parent: &str, word: &'static str) -> Part {
        let (bare, is_ubl) = (word.trim_end_matches(['?', '*', '+']), self.schema == Schema::Ubl);
        let (part, ubl_namespace) = match bare.trim_end_matches('}').split_once('{') {
            Some((name @ "UBLExtensions", _)) => (unchecked(name), UBL_EXTENSIONS),
            Some((name, "")) => (unchecked(name), UBL_GROUPS),
            Some((name, ".")) => (element(name, self.children(name)), UBL_GROUPS),
            Some((name, group)) => (element(name, self.children(group)), UBL_GROUPS),
            None => {
                let (name, kind) = bare.split_once(':').unwrap_or((bare, bare));
                (leaves::of_kind(name, kind, is_ubl), UBL_VALUES)
            }
        };
        let part = part.in_namespace(match parent {
            _ if is_ubl => ubl_namespace,
            CII_ROOT => CII,
            _ => CII_GROUPS,
        });
        let part = if word.ends_with(['*', '+']) { part.up_to(u32::MAX) } else { part };
        if word.ends_with(['?', '*']) { part.optional() } else { part }
    }
}
