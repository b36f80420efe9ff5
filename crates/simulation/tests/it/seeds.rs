//! The seeded simulation. `cargo run -p kwit-simulation -- --seed N` shows a failing seed's run.

use kwit_simulation::seeds;

#[test]
fn a_few_dozen_seeds_keep_the_promises() {
    let tally = seeds::run(0..24, 1);
    assert_eq!((tally.failures, tally.seeds), ([].into(), 24));
}

#[test]
#[ignore = "needs minutes, so .ci/wide runs it"]
fn a_thousand_seeds_keep_the_promises_and_reach_every_rare_branch() {
    let tally = seeds::run(24..1024, 5);
    assert_eq!((tally.failures, tally.seeds), ([].into(), 1000));
    let missed: Vec<_> = tally.branches.iter().filter(|&(_, &count)| count == 0).collect();
    assert!(missed.is_empty(), "never reached: {missed:?}");
}

#[test]
fn a_seed_replays_its_run_exactly() {
    let traces = [1, 2, 3, 4].map(|seed| {
        let [first, again] = [(); 2].map(|()| seeds::replay(seed).1);
        assert_eq!(first, again, "seed {seed}");
        first
    });
    assert_ne!(traces[0], traces[1]);
    assert!(traces.iter().flatten().any(|line| line.contains("freezes") || line.contains("crashes")));
}
