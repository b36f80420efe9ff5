//! The lines of a sale as its corrections have left them.
//!
//! Documents give lines no lasting id, so a line is known by its rate, its name and its value.

use std::collections::{BTreeMap, BTreeSet};

use kwit_core::Amount;
use rust_decimal::Decimal;

use super::balance::Rate;
use crate::content::Line;

/// A line's net value, and its place in `lines`.
type Entry = (Amount, usize);

#[derive(Debug, Clone, Default)]
pub(super) struct Lines {
    /// In the order in which they came. Each has a value.
    lines: BTreeMap<usize, Line>,
    next_place: usize,
    /// The two indexes keep an invoice of 10,000 lines quick to correct.
    by_name: BTreeMap<(Rate, String), SameNameLines>,
    by_rate: BTreeMap<Rate, BTreeSet<Entry>>,
    /// The rates and names of the lines that have been taken back.
    gone: BTreeSet<(Rate, String)>,
}

#[derive(Debug, Clone, Default)]
struct SameNameLines {
    entries: BTreeSet<Entry>,
    net: Amount,
}

impl Lines {
    pub fn new(lines: Vec<Line>) -> Self {
        let mut all = Self::default();
        lines.into_iter().filter(|line| line.net.is_some()).for_each(|line| all.push(line));
        all
    }

    pub fn iter(&self) -> impl Iterator<Item = &Line> {
        self.lines.values()
    }

    /// Applies a correction's lines: the states before and after, or else the differences.
    pub fn correct(&mut self, mut lines: Vec<Line>) {
        lines.retain(|line| line.net.is_some());
        let (before, after): (Vec<_>, Vec<_>) = lines.into_iter().partition(|line| line.is_before);
        let is_by_differences = before.is_empty();
        for line in before {
            if !self.take(&line) {
                self.merge(turned(line));
            }
        }
        for line in after {
            if is_by_differences { self.merge(line) } else { self.push(line) }
        }
    }

    /// Removes what a former line stands for: a line of that name and value, or all of that name
    /// together. A name that never was there may have been reworded, and then the value decides.
    pub fn take(&mut self, former: &Line) -> bool {
        let (key, net) = (key(former), former.net.unwrap_or_default());
        let places: Vec<_> = match self.by_name.get(&key) {
            Some(named) => match nearest(&named.entries, net) {
                Some(place) => vec![place],
                None if (named.net - net).value().abs() <= cents(named.entries.len()).value() => {
                    named.entries.iter().map(|(_, place)| *place).collect()
                }
                None => Vec::new(),
            },
            None if self.gone.contains(&key) => Vec::new(),
            None => self.by_rate.get(&key.0).and_then(|entries| nearest(entries, net)).into_iter().collect(),
        };
        places.iter().for_each(|place| drop(self.remove(*place)));
        !places.is_empty() || net.is_zero()
    }

    /// Whether a former line is one that the sale had and no longer has, whatever other lines are worth.
    pub fn has_lost(&self, former: &Line) -> bool {
        let key = key(former);
        self.gone.contains(&key)
            && !self.by_name.contains_key(&key)
            && !former.net.is_none_or(Amount::is_zero)
    }

    /// The quantity that stands, if a former line has the value of the only one of its name and another quantity.
    pub fn other_quantity(&self, former: &Line) -> Option<Decimal> {
        let entries = Some(&self.by_name.get(&key(former))?.entries).filter(|entries| entries.len() == 1)?;
        let standing = self.lines.get(&nearest(entries, former.net?)?)?;
        let (own, given) = standing.quantity.zip(former.quantity).filter(|_| standing.unit == former.unit)?;
        // A quantity of one may stand for the line as a whole.
        (own.abs() != given.abs() && given.abs() != Decimal::ONE && own.abs() != Decimal::ONE).then_some(own)
    }

    /// What the lines with the name and the rate of this one come to.
    pub fn standing_for(&self, line: &Line) -> Option<Line> {
        let entries = &self.by_name.get(&key(line))?.entries;
        entries.iter().filter_map(|(_, place)| self.lines.get(place)).cloned().reduce(joined)
    }

    /// Adds a difference to the line that it is for, where that is clear.
    fn merge(&mut self, difference: Line) {
        let named = self.by_name.get(&key(&difference)).map(|named| &named.entries);
        let undone = named.and_then(|entries| nearest(entries, -difference.net.unwrap_or_default()));
        let only =
            named.filter(|entries| entries.len() == 1).and_then(BTreeSet::first).map(|(_, place)| *place);
        match undone.or(only).and_then(|place| self.remove(place)) {
            Some(_) if undone.is_some() => {}
            Some(line) => self.push(joined(line, difference)),
            None => self.push(difference),
        }
    }

    fn push(&mut self, line: Line) {
        let (key, entry) = (key(&line), (line.net.unwrap_or_default(), self.next_place));
        self.by_rate.entry(key.0).or_default().insert(entry);
        let named = self.by_name.entry(key).or_default();
        named.entries.insert(entry);
        named.net = named.net + entry.0;
        self.lines.insert(entry.1, Line { is_before: false, fingerprint: String::new(), ..line });
        self.next_place += 1;
    }

    fn remove(&mut self, place: usize) -> Option<Line> {
        let line = self.lines.remove(&place)?;
        let (key, entry) = (key(&line), (line.net.unwrap_or_default(), place));
        self.by_rate.get_mut(&key.0)?.remove(&entry);
        let named = self.by_name.get_mut(&key)?;
        named.entries.remove(&entry);
        named.net = named.net - entry.0;
        if named.entries.is_empty() {
            self.by_name.remove(&key);
            self.gone.insert(key);
        }
        Some(line)
    }
}

fn key(line: &Line) -> (Rate, String) {
    ((line.category, line.rate), super::buyer::letters(&line.name))
}

/// The place of a line with this value, give or take the rounding of a price with VAT.
fn nearest(entries: &BTreeSet<Entry>, net: Amount) -> Option<usize> {
    let within = |tolerance| entries.range((net - tolerance, 0)..=(net + tolerance, usize::MAX)).next();
    within(cents(0)).or_else(|| within(cents(2))).map(|(_, place)| *place)
}

fn cents(count: usize) -> Amount {
    Amount::new(Decimal::from(count) / Decimal::ONE_HUNDRED)
}

fn turned(line: Line) -> Line {
    Line {
        quantity: line.quantity.map(|it| -it),
        net: line.net.map(|it| -it),
        gross: line.gross.map(|it| -it),
        ..line
    }
}

/// At one price the quantities add up. Otherwise the price is what has changed.
fn joined(line: Line, more: Line) -> Line {
    let add = |one: Option<Amount>, other| one.zip(other).map(|(one, other)| one + other);
    let has_one_price = line.unit_price.is_some() && line.unit_price == more.unit_price;
    let quantities = line.quantity.zip(more.quantity).map(|(one, other)| one.saturating_add(other));
    Line {
        quantity: if has_one_price {
            quantities
        } else {
            line.quantity.filter(|_| line.quantity == more.quantity)
        },
        unit_price: line.unit_price.filter(|_| has_one_price),
        net: add(line.net, more.net),
        gross: add(line.gross, more.gross),
        ..line
    }
}
