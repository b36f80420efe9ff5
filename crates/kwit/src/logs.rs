//! The log, on stderr.

use tracing::level_filters::LevelFilter;
use tracing_subscriber::{Layer, filter::Targets, fmt, layer::SubscriberExt, util::SubscriberInitExt};

pub fn start(level: LevelFilter, json: bool) {
    // Kwit's own crates only, at any level: a library's debug lines may quote URLs and values.
    let ours = Targets::new().with_target("kwit", level);
    let lines = fmt::layer().with_writer(std::io::stderr).with_target(false);
    let lines =
        if json { lines.json().flatten_event(true).with_span_list(false).boxed() } else { lines.boxed() };
    tracing_subscriber::registry().with(lines.with_filter(ours)).init();
}
