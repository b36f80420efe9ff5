//! What holds sending back just now: announced outages, open breakers and pauses.

use jiff::{SignedDuration, Timestamp};
use kwit_core::deadline::OutageKind;
use kwit_engine::{BreakerStatus, Outage, QuotaStatus, SendingStatus};
use maud::{Markup, html};

use super::quotas::purpose;
use crate::console::{
    session::PageRequest,
    ui::{self, Tone, time, words},
};

/// How far ahead an announced outage is worth a notice.
const NOTICE: SignedDuration = SignedDuration::from_hours(3 * 24);

pub(in crate::console) fn notices(
    request: &PageRequest,
    status: &SendingStatus,
    outages: &[Outage],
) -> Vec<Markup> {
    let (now, network) = (request.now, |channel| words::network(&request.engine, channel));
    let current = |it: &&Outage| {
        it.announcement.end.is_none_or(|end| end > now) && it.announcement.start.duration_since(now) < NOTICE
    };
    let (mut breakers, mut sellers): (Vec<_>, Vec<_>) =
        status.breakers.iter().partition(|it| it.seller.is_none());
    breakers.sort_by_key(|it| (it.channel, &it.host, it.probe_at));
    breakers.dedup_by_key(|it| (it.channel, &it.host));
    sellers.dedup_by_key(|it| (it.channel, &it.client, &it.seller));
    // An open breaker pauses its quotas too, and has a notice already.
    let mut paused: Vec<_> = status
        .quotas
        .iter()
        .filter(|quota| breakers.iter().all(|breaker| breaker.channel != quota.channel))
        .filter_map(|quota| Some((quota, quota.paused_until.filter(|&until| until > now)?)))
        .collect();
    paused.sort_by_key(|&(_, until)| std::cmp::Reverse(until));

    let announced = outages.iter().filter(current).map(|it| outage(network(it.channel), it, now));
    let open = breakers.iter().map(|it| breaker(network(it.channel), it, outages, now));
    let longest = paused
        .first()
        .map(|&(quota, until)| pause(network(quota.channel), quota, until, paused.len() - 1, now));
    let failing = sellers.first().map(|it| failing_seller(network(it.channel), it, sellers.len() - 1));
    open.chain(failing).chain(announced).chain(longest).collect()
}

fn outage(network: &str, Outage { binding, announcement, .. }: &Outage, now: Timestamp) -> Markup {
    let (what, law) = match announcement.kind {
        OutageKind::Maintenance => {
            ("maintenance", "Invoices issued during it are due on the business day after it ends.")
        }
        OutageKind::Failure => {
            ("a failure", "Invoices that were not yet late are due 7 business days after it ends.")
        }
        OutageKind::TotalFailure => {
            ("a total failure", "Kwit still sends every invoice once the network is back.")
        }
    };
    let content = html! {
        p {
            strong { (network) " has announced " (what) } ", from " (time::moment(announcement.start))
            @match announcement.end { Some(end) => { " to " (time::moment(end)) "." }, None => " until further notice." }
        }
        p { (if *binding { law } else { "This announcement moves no deadline in this environment." }) }
        p .reference { "“" (announcement.title) "” " (announcement.text) }
    };
    ui::notice(if announcement.start > now { Tone::Info } else { Tone::Warn }, content)
}

fn breaker(network: &str, breaker: &BreakerStatus, outages: &[Outage], now: Timestamp) -> Markup {
    let explained = outages.iter().any(|Outage { channel, announcement, .. }| {
        *channel == breaker.channel
            && announcement.start <= now
            && announcement.end.is_none_or(|end| end > now)
    });
    let content = html! {
        p {
            strong { (breaker.host.as_deref().unwrap_or(network)) " is not answering." }
            " Your invoices are safe here, and go by themselves when it is back. Do not send them another way."
        }
        p {
            @if breaker.probe_at > now { "Kwit tries again at " (time::near(breaker.probe_at, now)) ". " }
            @if !explained { "No outage is announced, so check this server's connection and the alerts." }
        }
    };
    ui::notice(Tone::Warn, content)
}

fn failing_seller(network: &str, breaker: &BreakerStatus, others: usize) -> Markup {
    let content = html! {
        p {
            strong {
                "Calls to " (network) " keep failing for " @if let Some(seller) = &breaker.seller { (seller) }
                @if others > 0 { " and " (words::count(others as u64, "other seller")) } "."
            }
            " Other sellers' calls work. Kwit keeps trying, and each waiting invoice shows the last answer."
        }
    };
    ui::notice(Tone::Warn, content)
}

fn pause(network: &str, quota: &QuotaStatus, until: Timestamp, others: usize, now: Timestamp) -> Markup {
    let content = html! {
        p {
            strong { (network) " has asked Kwit to wait until " (time::near(until, now)) "." }
            " It concerns “" (purpose(&quota.group)) "” for " (quota.context.as_deref().unwrap_or("all sellers"))
            @if others > 0 { ", with " (words::count(others as u64, "shorter wait")) " besides" }
            ". Kwit then goes on by itself."
        }
    };
    ui::notice(Tone::Info, content)
}
