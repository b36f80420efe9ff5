//! Finding the numbers that are missing from a seller's series.
//!
//! Nobody tells Kwit how a seller numbers its invoices. A number is cut into runs of digits and the text
//! between them. Among the numbers with the same text, one run is the counter, and the others name the series.

use std::collections::{BTreeMap, BTreeSet};

use jiff::civil::Date;
use kwit_core::Month;

/// A longer jump begins a new range, unless the series has more numbers than the jump skips.
const LONGEST_GAP: u64 = 1000;
/// The same for the numbers before a series' first one, since many do not begin at 1.
const LONGEST_START: u64 = 10;
/// More digits than this make an id, not a counter.
const MOST_DIGITS: usize = 18;

/// Numbers that follow one another and that no invoice has.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct NumberGap {
    pub first: String,
    pub last: String,
    pub count: u64,
}

struct Number {
    issue_date: Date,
    runs: Vec<Run>,
}

#[derive(Clone, Copy)]
struct Run {
    value: u64,
    /// How many digits it is padded to with zeros.
    width: usize,
}

/// What a run seems to be. The counter is looked for among the last kind that there is.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    Year,
    Month,
    /// A month with its year, or a whole date.
    Period,
    Day,
    Plain,
}

/// The gaps next to an invoice of `month`. `numbers` are one seller's, from the month before to the month after.
pub fn number_gaps<'a>(month: Month, numbers: impl IntoIterator<Item = (&'a str, Date)>) -> Vec<NumberGap> {
    let mut shapes = BTreeMap::<Vec<String>, Vec<Number>>::new();
    for (number, issue_date) in numbers {
        let (texts, runs) = cut(&number.to_uppercase(), issue_date);
        shapes.entry(texts).or_default().push(Number { issue_date, runs });
    }
    shapes.iter().flat_map(|(texts, numbers)| gaps_in_shape(month, texts, numbers)).collect()
}

fn gaps_in_shape(month: Month, texts: &[String], numbers: &[Number]) -> Vec<NumberGap> {
    let kinds: Vec<_> = (0..texts.len() - 1).map(|place| kind(numbers, place)).collect();
    let candidates = (0..kinds.len()).filter(|&place| Some(&kinds[place]) == kinds.iter().max());
    let grouped = candidates.map(|place| (place, by_series(numbers, place)));
    let Some((counter, all_series)) = grouped.max_by_key(|(_, series)| fitness(series)) else {
        return Vec::new();
    };
    // A number that is only a date counts nothing. One invoice a day counts like the days, but from 1.
    if kinds[counter] != Kind::Plain
        && !all_series.values().any(|it| it.contains_key(&1) && it.contains_key(&2))
    {
        return Vec::new();
    }
    // Such a series begins anew each month, or each year.
    let names = |kind| kinds.iter().enumerate().any(|(place, it)| place != counter && *it == kind);
    let has_year = names(Kind::Year);
    let begins_here =
        names(Kind::Period) || has_year && (names(Kind::Month) || month.first_day().month() == 1);

    let mut gaps = Vec::new();
    for series in all_series.values() {
        let size = series.len() as u64;
        let mut before: Option<(u64, &Number)> = None;
        for (&value, &number) in series {
            let is_own = |it: &Number| month.contains(it.issue_date);
            let (first, longest, is_near) = match before {
                Some((last, it)) => (last + 1, LONGEST_GAP, is_own(it) || is_own(number)),
                None => (1, LONGEST_START, begins_here && is_own(number)),
            };
            let count = value.saturating_sub(first);
            if is_near && (1..=longest.max(size)).contains(&count) {
                let write = |value| written(texts, &number.runs, counter, value);
                gaps.push(NumberGap { first: write(first), last: write(value - 1), count });
            }
            before = Some((value, number));
        }
    }
    gaps
}

/// Each series' numbers by their counter. A series is named by the values of the other runs.
type Series<'a> = BTreeMap<Vec<u64>, BTreeMap<u64, &'a Number>>;

fn by_series(numbers: &[Number], counter: usize) -> Series<'_> {
    let mut all = Series::new();
    for number in numbers {
        let others = number.runs.iter().enumerate().filter(|(place, _)| *place != counter);
        let name = others.map(|(_, run)| run.value).collect();
        all.entry(name).or_default().insert(number.runs[counter].value, number);
    }
    all
}

/// The true counter has the most numbers that follow one another, and then makes the fewest series.
fn fitness(all: &Series<'_>) -> (usize, isize) {
    let steps =
        |series: &BTreeMap<u64, _>| series.keys().filter(|&value| series.contains_key(&(value + 1))).count();
    (all.values().map(steps).sum(), -(all.len() as isize))
}

/// By what it is on most invoices, since one may be issued just after the month that it is numbered in.
fn kind(numbers: &[Number], place: usize) -> Kind {
    let fits = |kind: &Kind| {
        let is_it = |it: &&Number| spellings(*kind, it.issue_date).contains(&it.runs[place].value);
        numbers.iter().filter(is_it).count() * 2 > numbers.len()
    };
    let dated = [Kind::Year, Kind::Month, Kind::Period, Kind::Day].into_iter().find(fits);
    // Invoices 1, 2 and 3 of January are not three spellings of the month.
    let values: BTreeSet<_> =
        numbers.iter().map(|it| (Month::of(it.issue_date), it.runs[place].value)).collect();
    let months: BTreeSet<_> = values.iter().map(|(month, _)| month).collect();
    dated.filter(|&kind| kind >= Kind::Period || values.len() <= 2 * months.len()).unwrap_or(Kind::Plain)
}

fn spellings(kind: Kind, day: Date) -> Vec<u64> {
    let [year, month, day] =
        [day.year(), day.month().into(), day.day().into()].map(|it| u64::from(it.unsigned_abs()));
    let both_years = |rest: u64, digits: u32| [year, year % 100].map(|year| year * 10_u64.pow(digits) + rest);
    match kind {
        Kind::Year => both_years(0, 0).into(),
        Kind::Month => vec![month],
        Kind::Period => [both_years(month, 2), both_years(month * 100 + day, 4)].concat(),
        Kind::Day => vec![day],
        Kind::Plain => Vec::new(),
    }
}

/// The texts, and the runs of digits between them. A counter with its date in front is two runs.
fn cut(number: &str, issue_date: Date) -> (Vec<String>, Vec<Run>) {
    let (mut texts, mut runs, mut rest) = (vec![String::new()], Vec::new(), number);
    while let Some(first) = rest.chars().next() {
        let length = rest.find(|c: char| c.is_ascii_digit() != first.is_ascii_digit()).unwrap_or(rest.len());
        let length = if first.is_ascii_digit() {
            date_length(&rest[..length], issue_date).unwrap_or(length)
        } else {
            length
        };
        let piece;
        (piece, rest) = rest.split_at(length);
        match piece.parse().ok().filter(|_| first.is_ascii_digit() && length <= MOST_DIGITS) {
            Some(value) => {
                runs.push(Run { value, width: if first == '0' { length } else { 0 } });
                texts.push(String::new());
            }
            None => texts.iter_mut().next_back().into_iter().for_each(|text| text.push_str(piece)),
        }
    }
    (texts, runs)
}

/// How many of the digits spell the issue date, if they leave room for a counter of three or more.
fn date_length(digits: &str, day: Date) -> Option<usize> {
    if digits.len() < 7 {
        return None;
    }
    let dates = ["%Y%m%d", "%Y%m", "%y%m%d", "%Y", "%y%m"].map(|form| day.strftime(form).to_string());
    let is_whole_date = dates.iter().any(|date| date == digits);
    let leads = |date: &&String| digits.strip_prefix(date.as_str()).is_some_and(|rest| rest.len() >= 3);
    dates.iter().find(leads).filter(|_| !is_whole_date).map(String::len)
}

/// The number of these `runs`, with `value` as its counter.
fn written(texts: &[String], runs: &[Run], counter: usize, value: u64) -> String {
    let mut number = texts[0].clone();
    for (place, (run, text)) in runs.iter().zip(&texts[1..]).enumerate() {
        let (value, width) = (if place == counter { value } else { run.value }, run.width);
        number += &format!("{value:0width$}{text}");
    }
    number
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Each number is followed by the month and day of its issue. October to December are in 2026.
    fn gaps(month: &str, numbers: &str) -> Vec<String> {
        let dated = numbers.split(", ").map(|entry| {
            let (number, day) = entry.rsplit_once(' ').unwrap();
            (number, format!("{}-{day}", if day < "10" { 2027 } else { 2026 }).parse().unwrap())
        });
        let found = number_gaps(month.parse().unwrap(), dated).into_iter();
        found
            .map(|gap| if gap.count == 1 { gap.first } else { format!("{}..{}", gap.first, gap.last) })
            .collect()
    }

    #[test]
    fn missing_numbers_are_found_wherever_the_counter_stands() {
        let cases: &[(&str, &[&str])] = &[
            ("FV/1/12/2026 12-03, FV/2/12/2026 12-03, FV/5/12/2026 12-09", &["FV/3/12/2026..FV/4/12/2026"]),
            (
                "FV/2026/12/009 12-03, FV/2026/12/011 12-09",
                &["FV/2026/12/001..FV/2026/12/008", "FV/2026/12/010"],
            ),
            (
                "FV/1/11/2026 11-04, FV/3/11/2026 11-05, FV/1/12/2026 12-04, FV/3/12/2026 12-05",
                &["FV/2/12/2026"],
            ),
            ("FV/1/12/2026 12-01, FV/2/12/2026 12-02, FV/4/12/2026 12-04", &["FV/3/12/2026"]),
            ("FV/41/2026 11-30, FV/43/2026 12-01, fv/44/2026 12-20", &["FV/42/2026"]),
            ("INV-7 12-30, INV-9 01-04, INV-12 01-05", &["INV-8"]),
            ("202611045 11-30, 202612001 12-01, 202612003 12-02", &["202612002"]),
            ("FV/20261207/1 12-07, FV/20261207/3 12-07, FV/20261209/1 12-09", &["FV/20261207/2"]),
            (
                "S1/1/2026 12-03, S1/2/2026 12-04, S1/3/2026 12-05, S2/1/2026 12-06, S2/3/2026 12-07",
                &["S2/2/2026"],
            ),
            (
                "FV/1/12/2026 12-03, FV/3/12/2026 12-04, FK/1/12/2026 12-05, FK/2/12/2026 12-05",
                &["FV/2/12/2026"],
            ),
        ];
        for (numbers, expected) in cases {
            assert_eq!(gaps("2026-12", numbers), *expected, "{numbers}");
        }
        assert_eq!(gaps("2027-01", "FV/88/2026 12-30, FV/3/2027 01-05"), ["FV/1/2027..FV/2/2027"]);
        assert_eq!(
            gaps("2027-01", "FV/1/1/2027 01-04, FV/2/1/2027 01-05, FV/4/1/2027 01-07"),
            ["FV/3/1/2027"]
        );
    }

    #[test]
    fn whole_series_and_numbers_that_are_no_series_have_no_gaps() {
        let cases = [
            "FV/30/11/2026 11-30, FV/1/12/2026 12-01, FV/2/12/2026 12-02, FV/1/01/2027 01-02",
            "FV/1/12/2026 12-30, FV/2/12/2026 01-02, FV/3/12/2026 12-31",
            "FV/1/12/2026 12-01",
            "FV/2026/12 12-12",
            "FV/101/12/2026 12-03, FV/102/12/2026 12-04",
            "FV/1/07/12/2026 12-07, FV/1/09/12/2026 12-09",
            "FV/2026-12-07 12-07, FV/2026-12-21 12-21",
            "EX-1798000000 12-03, EX-1798050000 12-04",
            "A-999 12-03, A-5000 12-04",
            "123456789012345678901234567890 12-03, 123456789012345678901234567899 12-03, żółć 12-04",
        ];
        for numbers in cases {
            assert_eq!(gaps("2026-12", numbers), [""; 0], "{numbers}");
        }
    }

    #[test]
    fn a_long_gap_counts_in_a_series_that_is_longer() {
        let day = jiff::civil::date(2026, 12, 9);
        let numbers: Vec<_> = (1..=3000).chain(5001..=5010).map(|it| format!("N{it}")).collect();
        let found = number_gaps(Month::of(day), numbers.iter().map(|it| (it.as_str(), day)));
        assert_eq!(found, [NumberGap { first: "N3001".into(), last: "N5000".into(), count: 2000 }]);
    }
}
