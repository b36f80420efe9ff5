//! The throughput chart. Bars are placed in percent, so it fits any width and its text keeps its size.

use kwit_engine::Throughput;
use maud::{Markup, html};

use crate::console::ui::{time, words};

const HOURS: usize = 24;
const TOP: u64 = 10;
const PLOT: u64 = 160;
const LABEL_EVERY: i8 = 6;

pub(super) fn show(throughput: &Throughput) -> Markup {
    let by_hour = throughput
        .intervals
        .chunk_by(|one, next| one.start.as_second() / 3600 == next.start.as_second() / 3600);
    let mut hours: Vec<(i8, u64)> = by_hour
        .map(|slots| (time::local(slots[0].start).hour(), slots.iter().map(|it| it.accepted).sum()))
        .collect();
    hours.drain(..hours.len().saturating_sub(HOURS));

    let (busiest, peak) = hours.iter().copied().max_by_key(|&(_, count)| count).unwrap_or_default();
    let (ceiling, floor) = (ceiling(peak), TOP + PLOT);
    let across = |tenths: usize| format!("{:.2}%", tenths as f64 * 10.0 / HOURS as f64);
    let summary = match peak {
        0 => t!("No delivery was finished in the last 24 hours.").to_owned(),
        _ => t!(
            "The busiest of the last 24 hours began at {hour}:00: {invoices}.",
            hour = busiest,
            invoices = words::invoices(peak)
        ),
    };
    html! {
        svg .chart height=(floor + 24) role="img" aria-label=(summary) {
            @for share in [0, 1, 2] {
                @let y = floor - PLOT * share / 2;
                line x1="0" x2="100%" y1=(y) y2=(y) {}
                text x="-8" y=(y + 4) text-anchor="end" { (words::number(ceiling * share / 2)) }
            }
            @for (index, &(hour, count)) in hours.iter().enumerate() {
                // Even one invoice leaves a mark.
                @let height = (count * PLOT / ceiling).max(count.min(1) * 2);
                rect x=(across(index * 10 + 2)) width=(across(6)) y=(floor - height) height=(height) rx="2" {
                    title { (t!("From {hour}:00: {invoices}", hour, invoices = words::invoices(count))) }
                }
                @if hour % LABEL_EVERY == 0 {
                    text x=(across(index * 10 + 5)) y=(floor + 19) text-anchor="middle" { (format!("{hour:02}:00")) }
                }
            }
        }
    }
}

/// The top of the scale: a round number, whose half is round too.
fn ceiling(peak: u64) -> u64 {
    let mut scales = (0..18).flat_map(|power| [10, 20, 40, 60, 80].map(|step| step * 10_u64.pow(power)));
    scales.find(|&top| top >= peak).unwrap_or(peak)
}
