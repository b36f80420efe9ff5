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
    let longest = paused.first().map(|&(quota, until)| pause(request, quota, until, paused.len() - 1));
    let failing = sellers.first().map(|it| failing_seller(network(it.channel), it, sellers.len() - 1));
    open.chain(failing).chain(announced).chain(longest).collect()
}

fn outage(network: &str, Outage { binding, announcement, .. }: &Outage, now: Timestamp) -> Markup {
    let (what, law) = match announcement.kind {
        OutageKind::Maintenance => (
            t!("{network} has announced maintenance", network),
            t!("Invoices issued during it are due on the business day after it ends."),
        ),
        OutageKind::Failure => (
            t!("{network} has announced a failure", network),
            t!("Invoices that were not yet late are due 7 business days after it ends."),
        ),
        OutageKind::TotalFailure => (
            t!("{network} has announced a total failure", network),
            t!("Kwit still sends every invoice once the network is back."),
        ),
    };
    let (what, start) = (html! { strong { (what) } }, time::moment(announcement.start));
    let content = html! {
        p { @match announcement.end {
            Some(end) => (rich!("{what}, from {start} to {end}.", what, start, end = time::moment(end))),
            None => (rich!("{what}, from {start} until further notice.", what, start)),
        } }
        p { (if *binding { law } else { t!("This announcement moves no deadline in this environment.") }) }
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
            strong { (t!("{network} is not answering.", network = breaker.host.as_deref().unwrap_or(network))) }
            " " (t!("Your invoices are safe here, and go by themselves when it is back. Do not send them another way."))
        }
        p {
            @if breaker.probe_at > now { (rich!("Kwit tries again at {time}.", time = time::near(breaker.probe_at, now))) " " }
            @if !explained { (t!("No outage is announced, so check this server's connection and the alerts.")) }
        }
    };
    ui::notice(Tone::Warn, content)
}

fn failing_seller(network: &str, breaker: &BreakerStatus, others: usize) -> Markup {
    let seller = breaker.seller.as_ref().map_or("", |it| it.as_str());
    let what = match others {
        0 => t!("Calls to {network} keep failing for {seller}.", network, seller),
        _ => t!(
            "Calls to {network} keep failing for {seller} and {count} other {count:seller|sellers}.",
            network,
            seller,
            count = words::number(others)
        ),
    };
    let rest =
        t!("Other sellers' calls work. Kwit keeps trying, and each waiting invoice shows the last answer.");
    ui::notice(Tone::Warn, html! { p { strong { (what) } " " (rest) } })
}

fn pause(request: &PageRequest, quota: &QuotaStatus, until: Timestamp, others: usize) -> Markup {
    let (network, time) = (words::network(&request.engine, quota.channel), time::near(until, request.now));
    let (calls, whom) = (purpose(request, quota), quota.context.as_deref().unwrap_or(t!("all sellers")));
    let content = html! {
        p {
            strong { (rich!("{network} has asked Kwit to wait until {time}.", network, time)) }
            " " (t!("It concerns “{calls}” ({whom}). Kwit then goes on by itself.", calls, whom))
            @if others > 0 { " " (t!("Shorter waits besides: {count}.", count = words::number(others))) }
        }
    };
    ui::notice(Tone::Info, content)
}
