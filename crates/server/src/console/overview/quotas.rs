//! Gauges for the quotas that are nearest to full.

use kwit_engine::{QuotaStatus, SendingStatus, WindowStatus};
use maud::{Markup, html};

use crate::console::ui::{self, Tone, words};

const SHOWN: usize = 4;

pub(super) fn show(status: &SendingStatus) -> Markup {
    // The longest window, since a short one is full and empty again before anyone can look.
    let mut gauges: Vec<(&QuotaStatus, &WindowStatus)> = status
        .quotas
        .iter()
        .filter_map(|quota| Some((quota, quota.windows.iter().max_by_key(|window| window.seconds)?)))
        .filter(|(_, window)| window.used > 0 && window.seconds >= 60)
        .collect();
    gauges.sort_by_key(|(_, window)| std::cmp::Reverse(per_mille(window)));
    html! {
        @if gauges.is_empty() { (ui::empty("None in the last hour.")) }
        @for (quota, window) in gauges.iter().take(SHOWN) {
            @let tone = if per_mille(window) >= 800 { Tone::Warn } else { Tone::Good };
            label .gauge.(tone) {
                span { (purpose(&quota.group)) " " span .quiet { (quota.context.as_deref().unwrap_or("all sellers")) } }
                span .quiet { (words::number(window.used.into())) " of " (words::number(window.usable.into())) " " (period(window.seconds)) }
                progress max=(window.usable) value=(window.used) {}
            }
        }
        @if gauges.len() > SHOWN { small { "The fullest " (SHOWN) ". When full, invoices wait." } }
    }
}

fn per_mille(window: &WindowStatus) -> u64 {
    u64::from(window.used) * 1000 / u64::from(window.usable.max(1))
}

fn period(seconds: u32) -> String {
    match seconds {
        60 => "a minute".to_owned(),
        3600 => "an hour".to_owned(),
        86_400 => "a day".to_owned(),
        _ => format!("in {seconds} s"),
    }
}

/// What a group of calls is for. One that is not listed keeps the network's own name.
pub(super) fn purpose(group: &str) -> &str {
    match group {
        "invoiceSend" => "Single invoices",
        "batchSession" => "Batches",
        "batchSessionClose" => "Closing batches",
        "onlineSession" => "Sessions",
        "onlineSessionClose" => "Closing sessions",
        "invoiceStatus" => "Invoice checks",
        "sessionInvoiceList" => "Verdict lists",
        "sessionMisc" => "Checks and receipts",
        "invoiceDownload" => "Downloads",
        "anonymous" => "Logins",
        "other" => "Other calls",
        "all" => "Calls",
        _ => group,
    }
}
