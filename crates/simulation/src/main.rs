//! Runs the seeded simulation, or measures volume in virtual time.
#![allow(clippy::unwrap_used)]

mod store_size;

use std::{process::ExitCode, time::Instant};

use clap::{Parser, Subcommand};
use kwit_simulation::{
    seeds::{self, Tally},
    volume::{self, Shape},
};

/// Kwit's engine, store and connectors against the sandbox, in virtual time.
#[derive(Parser)]
#[command(args_conflicts_with_subcommands = true)]
struct Arguments {
    /// How many seeds to run
    #[arg(long, default_value_t = 1000)]
    seeds: u64,
    /// The first of them
    #[arg(long, default_value_t = 0)]
    from: u64,
    /// Stop once this many have failed
    #[arg(long, default_value_t = 20, value_parser = clap::value_parser!(u16).range(1..))]
    max_failures: u16,
    /// Replay one seed, and print all that happens in it
    #[arg(long, conflicts_with_all = ["seeds", "from"])]
    seed: Option<u64>,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(Subcommand)]
enum Command {
    /// Measure how much gets through, and how soon, under production's limits
    Volume {
        /// One measurement instead of all three
        only: Option<Measurement>,
    },
    /// Measure claiming, lists and the summary with 10,000 and a million invoices stored
    StoreSize {
        /// On the server that KWIT_TEST_POSTGRES names, instead of SQLite
        #[arg(long)]
        postgres: bool,
    },
}

#[derive(Clone, Copy, PartialEq, clap::ValueEnum)]
enum Measurement {
    Backlog,
    Arrivals,
    Fairness,
}

fn main() -> ExitCode {
    let passed = match Arguments::parse() {
        Arguments { command: Some(Command::Volume { only }), .. } => measure(only),
        Arguments { command: Some(Command::StoreSize { postgres }), .. } => store_size::measure(postgres),
        Arguments { seed: Some(seed), .. } => {
            let (tally, trace) = seeds::replay(seed);
            println!("{}", trace.join("\n"));
            report_failures(&tally)
        }
        Arguments { seeds, from, max_failures, .. } => {
            let started = Instant::now();
            let tally = seeds::run(from..from.saturating_add(seeds), max_failures.into());
            for (branch, count) in &tally.branches {
                println!("{count:>8}  {branch}");
            }
            let Tally { seeds, invoices, failures, .. } = &tally;
            let (failed, took) = (failures.len(), started.elapsed());
            println!("{seeds} seeds from {from}, {invoices} invoices, {failed} seeds failed, {took:.1?}");
            report_failures(&tally)
        }
    };
    if passed { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}

fn report_failures(tally: &Tally) -> bool {
    for (seed, broken) in &tally.failures {
        broken.iter().take(3).for_each(|promise| println!("seed {seed}: {promise}"));
    }
    tally.failures.is_empty()
}

fn measure(only: Option<Measurement>) -> bool {
    let wanted = |measurement| only.is_none_or(|only| only == measurement);
    let mut all_met = true;
    let mut row = |figures: String, met: bool| {
        println!("{}  {figures}", if met { "met   " } else { "MISSED" });
        all_met &= met;
    };
    if wanted(Measurement::Backlog) {
        let volume::Backlog { accepted, throttled } = volume::endless_backlog(20_000, 1);
        let figures =
            format!("endless backlog: {} accepted in an hour, {throttled} answers of 429", accepted[0]);
        row(figures, accepted[0] >= 500_000 && throttled == 0);
    }
    if wanted(Measurement::Arrivals) {
        for per_hour in [1, 10, 99, 160, 300, 1_000, 10_000, 100_000] {
            for shape in [Shape::Steady, Shape::Bursty] {
                let hours = (2_000 / per_hour).clamp(if per_hour > 10_000 { 1 } else { 3 }, 200);
                let waits = volume::arrivals(per_hour, shape, hours);
                let met = waits.p99 <= volume::promised_wait(per_hour) && waits.throttled == 0;
                row(format!("{per_hour} an hour, {shape:?}, for {hours} h: {waits}"), met);
            }
        }
    }
    if wanted(Measurement::Fairness) {
        let waits = volume::beside_a_backlog(500, 100_000);
        row(
            format!("499 taxpayers beside a backlog of 100,000: {waits}"),
            waits.most.as_secs_f64() <= 5.0 && waits.throttled == 0,
        );
    }
    all_met
}
