//! Callers whose invoices share a commit each get the answer that they would have got alone.

use futures_util::future::join_all;
use kwit_engine::{ClientSettings, Intake, Route};
use kwit_store::{on_both_engines, testing::Database};

use super::*;

async fn post(
    world: &World,
    tenant: &TenantScope,
    number: &str,
    options: IntakeOptions,
    key: Option<&str>,
) -> Intake {
    let submission = submission(fa3(SELLER, number, world.today()), options);
    world.engine.intake(tenant).submit(submission, key.map(str::to_owned)).await
}

fn outcome(result: &Intake) -> String {
    match result {
        Ok(taken) => format!(
            "{} {}{}",
            taken.invoice.client,
            taken.invoice.number,
            if taken.repeated { " again" } else { "" }
        ),
        Err(error) => error.slug().to_owned(),
    }
}

/// In virtual time they queue up in order: the first has a commit of its own, and the rest share the next.
#[tokio::test(start_paused = true)]
async fn each_is_routed_by_its_own_scope() {
    let world = World::new(Setup::default()).await;
    let listing = ClientSettings {
        tax_ids: Some(vec![kwit_core::TaxId::new(&format!("PL{SELLER}"))]),
        ..ClientSettings::default()
    };
    world.engine.clients(ALL).create("acme".parse().unwrap(), listing).await.unwrap();
    world.engine.clients(ALL).create("other".parse().unwrap(), ClientSettings::default()).await.unwrap();
    let [local, acme, other] =
        ["local", "acme", "other"].map(|name| TenantScope::Client(name.parse().unwrap()));
    let routed = || IntakeOptions { route: Some(Route::Seller), ..IntakeOptions::default() };
    let plain = IntakeOptions::default;
    let calls = [
        (&local, plain(), "local 0"),
        (ALL, routed(), "acme 1"),
        (&local, routed(), "forbidden"),
        (&local, plain(), "local 3"),
        // The operator is told that the seller is another client's, which a client must not learn.
        (ALL, plain(), "invalid-invoice"),
        (&other, plain(), "other 5"),
        (&acme, plain(), "acme 6"),
        (&other, IntakeOptions { client: "acme".parse().ok(), ..plain() }, "forbidden"),
    ];
    let posts = calls.iter().enumerate().map(async |(number, (tenant, options, _))| {
        post(&world, tenant, &number.to_string(), options.clone(), None).await
    });
    let outcomes: Vec<_> = join_all(posts).await.iter().map(outcome).collect();
    assert_eq!(outcomes, calls.map(|(.., expected)| expected));
}

#[tokio::test(start_paused = true)]
async fn each_has_its_own_idempotency_key() {
    let world = World::new(Setup::default()).await;
    let calls = [
        ("0", None, "local 0"),
        ("1", Some("a"), "local 1"),
        ("2", Some("b"), "local 2"),
        ("3", None, "local 3"),
        ("1", Some("a"), "local 1 again"),
        ("4", Some("b"), "idempotency-key-reused"),
        ("3", Some("c"), "local 3 again"),
    ];
    let posts = calls.map(|(number, key, _)| post(&world, ALL, number, IntakeOptions::default(), key));
    let outcomes: Vec<_> = join_all(posts).await.iter().map(outcome).collect();
    assert_eq!(outcomes, calls.map(|(.., expected)| expected));
    for (key, number) in [("a", "1"), ("b", "2"), ("c", "3")] {
        assert_eq!(
            outcome(&post(&world, ALL, number, IntakeOptions::default(), Some(key)).await),
            format!("local {number} again")
        );
        assert_eq!(
            outcome(&post(&world, ALL, "5", IntakeOptions::default(), Some(key)).await),
            "idempotency-key-reused"
        );
    }
}

on_both_engines!(a_crowd_shares_commits_and_takes_each_number_once);

async fn a_crowd_shares_commits_and_takes_each_number_once(database: Database) {
    let world = world_at(&database.location).await;
    let posts = (0..200).map(async |at| {
        // Each number comes four times: twice as one file, and twice as another.
        let mut bytes = fa3(SELLER, &format!("FV/{}", at / 4), world.today());
        bytes.extend((at % 2 == 1).then_some(b'\n'));
        world
            .engine
            .intake(ALL)
            .submit(submission(bytes, IntakeOptions::default()), Some(format!("key {}", at % 2 + at / 4 * 2)))
            .await
    });
    let results = join_all(posts).await;
    for (number, four) in results.chunks(4).enumerate() {
        let mut outcomes: Vec<_> = four.iter().map(outcome).collect();
        outcomes.sort();
        let taken = format!("local FV/{number}");
        assert_eq!(outcomes, ["duplicate-number", "duplicate-number", &taken, &format!("{taken} again")]);
    }
    let commits: std::collections::BTreeSet<_> =
        results.iter().flatten().map(|it| it.invoice.created_at).collect();
    assert!(commits.len() < 50, "no two of the invoices shared a commit");
}
