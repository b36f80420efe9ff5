//! Gauges for the quotas that are nearest to full.

use kwit_engine::{QuotaStatus, SendingStatus, WindowStatus};
use maud::{Markup, html};

use crate::console::{
    session::PageRequest,
    ui::{
        self, Tone, names,
        words::{self, number},
    },
};

const SHOWN: usize = 4;

pub(super) fn show(request: &PageRequest, status: &SendingStatus) -> Markup {
    // The longest window, since a short one is full and empty again before anyone can look.
    let mut gauges: Vec<(&QuotaStatus, &WindowStatus)> = status
        .quotas
        .iter()
        .filter_map(|quota| Some((quota, quota.windows.iter().max_by_key(|window| window.seconds)?)))
        .filter(|(_, window)| window.used > 0 && window.seconds >= 60)
        .collect();
    gauges.sort_by_key(|(_, window)| std::cmp::Reverse(per_mille(window)));
    html! {
        @if gauges.is_empty() { (ui::empty(t!("No limit has been used in the last hour."))) }
        @for (quota, window) in gauges.iter().take(SHOWN) {
            @let tone = if per_mille(window) >= 800 { Tone::Warn } else { Tone::Good };
            label .gauge.(tone) {
                span { (purpose(request, quota)) " " span .quiet { (quota.context.as_deref().unwrap_or(t!("all sellers"))) } }
                span .quiet { (used(window)) }
                progress max=(window.usable) value=(window.used) {}
            }
        }
        @if gauges.len() > SHOWN { small { (t!("The fullest {count}. When one is full, invoices wait.", count = SHOWN)) } }
    }
}

fn per_mille(window: &WindowStatus) -> u64 {
    u64::from(window.used) * 1000 / u64::from(window.usable.max(1))
}

fn used(window: &WindowStatus) -> String {
    let (used, usable) = (number(window.used), number(window.usable));
    match window.seconds {
        60 => t!("{used} of {usable} a minute", used, usable),
        3600 => t!("{used} of {usable} an hour", used, usable),
        86_400 => t!("{used} of {usable} a day", used, usable),
        seconds => t!("{used} of {usable} in {seconds} s", used, usable, seconds),
    }
}

/// What its calls are for.
pub(super) fn purpose(request: &PageRequest, quota: &QuotaStatus) -> String {
    let network = words::network(&request.engine, quota.channel);
    names::calls(&quota.group).map_or_else(|| t!("Calls to {network}", network), str::to_owned)
}
