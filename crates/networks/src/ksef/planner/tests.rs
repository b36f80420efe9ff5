use std::collections::VecDeque;

use kwit_core::quota::Window;

use super::*;

const AUTO: Lot =
    Lot { mode: Mode::Auto, offline: false, attachment: false, technical_correction: false, copy: false };
const HOUR: u64 = 3_600_000;

/// Milliseconds after 08:00 in Warsaw.
fn at(ms: u64) -> Timestamp {
    after("2026-12-22T07:00:00Z".parse().unwrap(), Duration::from_millis(ms))
}

fn fresh(now: Timestamp) -> Quotas {
    let outlook = |[second, minute, hour]: [u32; 3]| Outlook {
        now,
        windows: vec![Window::per_second(second), Window::per_minute(minute), Window::per_hour(hour)],
        answered: Vec::new(),
        paused_until: None,
    };
    Quotas { send: outlook([9, 27, 162]), session_at: now, batch: outlook([9, 18, 54]), close_at: now }
}

fn pile(lot: Lot, count: usize, waiting_since: Timestamp) -> Pile {
    let count = count.min(Pile::COUNTED as usize) as u32;
    Pile { lot, count, deadline_at: None, issue_date: jiff::civil::date(2026, 12, 22), waiting_since }
}

/// What goes at once of piles that have been waiting for a minute.
fn ships(piles: &[(Lot, usize)], quotas: &Quotas) -> Option<(&'static str, Vec<Lot>)> {
    let since = before(quotas.send.now, Duration::from_secs(60));
    let piles = piles.iter().map(|&(lot, count)| pile(lot, count, since)).collect();
    match plan(&Backlog { piles, last_arrival: since }, quotas, MAX_INVOICES) {
        Plan::Ship(load) => Some((load.method, load.lots)),
        Plan::WaitUntil(_) => None,
    }
}

struct Run {
    /// From arrival to handing over, in ascending order.
    waits: Vec<Duration>,
    batches: Vec<Timestamp>,
}

impl Run {
    /// Plays the engine: it plans after each arrival and shipment, and a shipment takes 20 ms.
    fn of(arrivals: impl IntoIterator<Item = u64>) -> Self {
        let mut coming: VecDeque<_> = arrivals.into_iter().map(at).collect();
        let (mut queue, mut waits, mut quotas) = (VecDeque::new(), Vec::new(), fresh(at(0)));
        let (mut now, mut last_arrival) = (at(0), at(0));
        while !coming.is_empty() || !queue.is_empty() {
            while let Some(arrival) = coming.pop_front_if(|arrival| *arrival <= now) {
                queue.push_back(arrival);
                last_arrival = arrival;
            }
            (quotas.send.now, quotas.batch.now) = (now, now);
            let piles = queue.front().map(|&since| pile(AUTO, queue.len(), since)).into_iter().collect();
            match plan(&Backlog { piles, last_arrival }, &quotas, MAX_INVOICES) {
                Plan::WaitUntil(then) => {
                    assert!(then > now, "the planner spins");
                    now = coming.front().map_or(then, |&next| then.min(next));
                }
                Plan::Ship(load) => {
                    let quota = if load.method == BATCH { &mut quotas.batch } else { &mut quotas.send };
                    assert!(quota.is_open(), "planned past the {} quota", load.method);
                    now = after(now, Duration::from_millis(20));
                    quota.answered.push(now);
                    let taken = queue.len().min(load.max_invoices as usize);
                    waits.extend(queue.drain(..taken).map(|arrival| between(arrival, now)));
                }
            }
        }
        waits.sort();
        Self { waits, batches: quotas.batch.answered }
    }

    fn longest_ms(&self) -> u128 {
        self.waits.last().unwrap().as_millis()
    }
}

/// `size` invoices `gap` ms apart, `count` times an hour, for `hours`.
fn bursts(count: u64, size: u64, gap: u64, hours: u64) -> impl Iterator<Item = u64> {
    (0..count * hours).flat_map(move |burst| (0..size).map(move |n| burst * HOUR / count + n * gap))
}

#[test]
fn each_lot_goes_its_own_way() {
    let quotas = fresh(at(0));
    let method = |lot, count| ships(&[(lot, count)], &quotas).unwrap().0;
    assert_eq!([method(AUTO, 1), method(AUTO, 8), method(AUTO, 9)], [ONLINE, ONLINE, BATCH]);
    assert_eq!(method(Lot { mode: Mode::Online, ..AUTO }, 500), ONLINE);
    assert_eq!(method(Lot { mode: Mode::Batch, ..AUTO }, 1), BATCH);
    assert_eq!(method(Lot { mode: Mode::Online, attachment: true, ..AUTO }, 1), BATCH);
    assert_eq!(
        method(Lot { mode: Mode::Batch, attachment: true, technical_correction: true, ..AUTO }, 50),
        ONLINE
    );
}

#[test]
fn a_batch_takes_all_that_may_go_with_it() {
    let (attached, offline) = (Lot { attachment: true, ..AUTO }, Lot { offline: true, ..AUTO });
    let piles = [(attached, 1), (offline, 50), (Lot { mode: Mode::Online, ..AUTO }, 1), (AUTO, 1)];
    assert_eq!(ships(&piles, &fresh(at(0))), Some((BATCH, vec![attached, AUTO])));
}

#[test]
fn a_pause_on_one_way_leaves_the_other() {
    let mut quotas = fresh(at(0));
    quotas.send.paused_until = Some(at(3_000_000));
    let online = Lot { mode: Mode::Online, ..AUTO };
    assert_eq!(ships(&[(online, 1), (AUTO, 1)], &quotas), Some((BATCH, vec![AUTO])));
    assert_eq!(ships(&[(online, 1)], &quotas), None);

    let quotas = Quotas { close_at: at(3_000_000), ..fresh(at(0)) };
    assert_eq!(ships(&[(AUTO, 500)], &quotas), Some((ONLINE, vec![AUTO])));
    let quotas = Quotas { session_at: at(60_000), ..fresh(at(0)) };
    assert_eq!(ships(&[(AUTO, 1)], &quotas), Some((BATCH, vec![AUTO])));
}

#[test]
fn below_a_hundred_an_hour_all_go_within_two_seconds() {
    for (count, size, gap) in
        [(1, 1, 0), (99, 1, 0), (19, 5, 0), (11, 9, 0), (3, 33, 10), (1, 99, 50), (2, 40, 500)]
    {
        let run = Run::of(bursts(count, size, gap, 3));
        assert!(run.longest_ms() <= 2000, "{count} bursts of {size}: {} ms", run.longest_ms());
    }
}

#[test]
fn at_any_rate_all_go_within_ninety_seconds() {
    let steady = [150, 200, 500, 3000, 20_000].map(|rate| (rate, 1, 0));
    for (count, size, gap) in
        steady.into_iter().chain([(60, 10, 0), (100, 1000, 0), (1, 100_000, 0), (12, 300, 40)])
    {
        let run = Run::of(bursts(count, size, gap, 2));
        assert!(run.longest_ms() <= 87_000, "{count} bursts of {size}: {} ms", run.longest_ms());
    }
}

#[test]
fn an_endless_backlog_gets_every_batch_of_every_hour() {
    let mut quotas = fresh(at(0));
    while quotas.batch.now < at(3 * HOUR) {
        let piles = vec![pile(AUTO, 200, before(at(0), GATHER_LARGE))];
        let now = match plan(&Backlog { piles, last_arrival: quotas.send.now }, &quotas, MAX_INVOICES) {
            Plan::WaitUntil(then) => then,
            Plan::Ship(load) => {
                assert_eq!(load.method, BATCH);
                quotas.batch.answered.push(quotas.batch.now);
                after(quotas.batch.now, Duration::from_secs(1))
            }
        };
        (quotas.send.now, quotas.batch.now) = (now, now);
    }
    assert_eq!(quotas.batch.answered.len(), 3 * 54);
}

#[test]
fn a_stream_is_gathered_into_few_batches() {
    let thousand = Run::of(bursts(1, 1000, 3, 1));
    assert_eq!(thousand.batches.len(), 1);
    assert!(thousand.batches[0] < at(3200));

    let import = Run::of((0..100_000).map(|n| n / 500 * 150));
    assert!(import.batches.len() <= 12 && import.batches.last() < Some(&at(32_000)), "{:?}", import.batches);
}

#[test]
fn twenty_handfuls_five_seconds_apart_are_not_paced() {
    assert!(Run::of((0..20 * 5).map(|n| n / 5 * 5000)).longest_ms() <= 1100);
}

#[test]
fn one_batch_dips_into_the_reserve_before_midnight() {
    let midnight = 16 * HOUR;
    let run = Run::of((0..3600).map(|n| midnight - 1_800_000 + n * 500));
    let last_call = at(midnight - 20_000)..at(midnight);
    assert_eq!(run.batches.iter().filter(|at| last_call.contains(at)).count(), 1);
}

#[test]
fn the_forecast_follows_the_pace() {
    let seconds = |lot, count| between(at(0), forecast(&[(lot, count)], &fresh(at(0)))).as_secs();
    assert_eq!([seconds(AUTO, 1), seconds(AUTO, 90_000)], [0, 0]);
    assert!((3400..3600).contains(&seconds(AUTO, 540_000)));
    assert_eq!(seconds(Lot { mode: Mode::Online, ..AUTO }, 163), 3600);
}
