//! What takes hours or days in a watched folder: late verdicts, deadlines and a watcher that has gone.

use std::time::Duration;

use jiff::SignedDuration;
use kwit_core::{Channel, ClientId, Id};
use kwit_engine::{
    AlertFilter, AlertKind, Area, CareFilter, Error, FileEntry, FileFacts, FileFilter, FileOutcome,
    FolderLedger, FolderReport, Intake, IntakeOptions, Paging, ResultKind, TenantScope,
};
use kwit_sandbox::{Fault, FrPaEffect};
use kwit_simulation::{SELLER, Setup, World, fa3, french};
use tokio::time::sleep;
use tokio_util::sync::CancellationToken;

const ALL: &TenantScope = &TenantScope::Operator;
const MINUTE: Duration = Duration::from_secs(60);
const DAY: Duration = Duration::from_secs(24 * 3600);

fn ledger(world: &World) -> FolderLedger {
    world.engine.folder_ledger(Id::named("folder"), "/srv/in".to_owned(), IntakeOptions::default())
}

async fn record(world: &World, name: &str, facts: FileFacts, intake: Intake) {
    let ledger = ledger(world);
    let dropped = ledger.new_file(Id::named(name), name.as_bytes(), String::new(), Area::Taking);
    let entry =
        FileEntry { dropped: dropped.clone(), place: 0, names: None, is_pdf: false, may_grow: false, facts };
    ledger.record(vec![(entry, FileOutcome::HandedIn(Box::new(intake)))]).await.unwrap();
    ledger.place(vec![dropped]).await.unwrap();
}

async fn refuse(world: &World, number: &str) {
    let facts = FileFacts {
        channel: Some(Channel::PlKsef),
        seller: Some(format!("PL{SELLER}").into()),
        number: Some(number.to_owned()),
        issue_date: Some(world.today()),
    };
    record(world, &format!("{number}.xml"), facts, Err(Error::InvalidInvoice(Vec::new()))).await;
}

/// What a watcher would write now, and whether it would first delete the proofs.
async fn next_results(world: &World) -> (Vec<ResultKind>, bool) {
    let (ledger, mut kinds, mut withdraws) = (ledger(world), Vec::new(), false);
    ledger.follow_late_news().await.unwrap();
    let mut owed = ledger.owed_results(0).await.unwrap();
    for it in &mut owed {
        withdraws |= it.withdraws_proofs();
        kinds.extend(ledger.make_results(it).await.unwrap().into_iter().map(|made| made.0));
    }
    ledger.note_results(owed).await.unwrap();
    kinds.sort();
    (kinds, withdraws)
}

async fn attend(world: &World, span: Duration) {
    let _ = tokio::time::timeout(span, world.engine.run_background_jobs(&CancellationToken::new())).await;
}

async fn alerts(world: &World) -> Vec<(AlertKind, String)> {
    let page = world.engine.monitoring(ALL).alerts(AlertFilter::default(), Paging::default()).await.unwrap();
    page.items.into_iter().rev().map(|it| (it.kind, it.about.code.unwrap())).collect()
}

async fn care(world: &World) -> Vec<String> {
    let page = world.engine.care(ALL).list(CareFilter::default(), Paging::default()).await.unwrap();
    page.items.into_iter().map(|it| it.code).collect()
}

#[tokio::test(start_paused = true)]
async fn a_rejection_after_all_results_withdraws_the_proofs_and_is_told_once() {
    let world = World::new(Setup::default()).await;
    let late = FrPaEffect::LifecycleStatus { code: 213, reason: None, after: SignedDuration::from_hours(1) };
    world.sandbox.script(Fault::new(late)).unwrap();
    let taken =
        world.hand_in(french::invoice("999999998", "FA-1", world.today()), IntakeOptions::default()).await;
    record(&world, "a.xml", FileFacts::default(), taken).await;
    assert_eq!(next_results(&world).await, (vec![], false));

    let _node = world.start();
    sleep(10 * MINUTE).await;
    let (kinds, _) = next_results(&world).await;
    assert!(matches!(
        kinds[..],
        [ResultKind::Pdf, ResultKind::Receipt(_), ResultKind::Number, ResultKind::Result]
    ));
    assert_eq!(next_results(&world).await, (vec![], false));

    sleep(180 * MINUTE).await;
    assert_eq!(next_results(&world).await, (vec![ResultKind::Result], true));
    assert_eq!(next_results(&world).await, (vec![], false));
}

#[tokio::test(start_paused = true)]
async fn a_refused_file_is_told_of_again_at_its_deadline_and_outlasts_the_tidying() {
    let world = World::new(Setup::default()).await;
    refuse(&world, "open").await;
    refuse(&world, "mended").await;
    attend(&world, 3 * MINUTE).await;
    let entered = (AlertKind::CareNeeded, "invalid-invoice".to_owned());
    assert_eq!(alerts(&world).await, std::slice::from_ref(&entered));

    // Another seller's invoice of the same number mends nothing.
    for (seller, number) in [("2222222222", "open"), (SELLER, "mended")] {
        world.hand_in(fa3(seller, number, world.today()), IntakeOptions::default()).await.unwrap();
    }
    let node = world.start();
    sleep(MINUTE).await;
    node.stop().await;
    ledger(&world).close_mended().await.unwrap();
    ledger(&world).close(&[Id::named("mended.xml")], kwit_engine::FileState::Removed).await.unwrap();
    sleep(7 * DAY).await;
    attend(&world, 3 * MINUTE).await;
    assert_eq!(alerts(&world).await, [entered, (AlertKind::DeadlinePassed, "invalid-invoice".to_owned())]);

    let files = async || {
        let page = world.engine.folders(ALL).files(FileFilter::default(), Paging::default()).await.unwrap();
        Vec::from_iter(page.items.iter().map(|it| format!("{} {}", it.name, it.state)))
    };
    assert_eq!(files().await, ["mended.xml replaced", "open.xml refused"]);
    sleep(90 * DAY).await;
    world.engine.forget_what_is_old().await.unwrap();
    assert_eq!(files().await, ["open.xml refused"]);
}

#[tokio::test(start_paused = true)]
async fn a_folder_needs_care_only_when_no_node_can_work_in_it() {
    let world = World::new(Setup::default()).await;
    let works = FolderReport {
        path: "/srv/in".to_owned(),
        client: ClientId::local(),
        found: Some((Id::named("folder"), "1".to_owned())),
        problem: None,
        ignored: Default::default(),
    };
    let problem = Some(kwit_core::Problem::new("folder-missing", "It is not there.", "Mount it."));
    let (missing, other) = (FolderReport { found: None, problem, ..works.clone() }, world.another_engine());
    world.engine.report_on_folder(works.clone()).await.unwrap();
    other.report_on_folder(missing.clone()).await.unwrap();
    attend(&world, 4 * MINUTE).await;
    assert!(care(&world).await.is_empty() && alerts(&world).await.is_empty());

    attend(&world, 4 * MINUTE).await;
    assert_eq!(alerts(&world).await, [(AlertKind::CareNeeded, "folder-unattended".to_owned())]);
    other.report_on_folder(missing).await.unwrap();
    assert_eq!(care(&world).await, ["folder-missing"]);
    world.engine.report_on_folder(works).await.unwrap();
    assert!(care(&world).await.is_empty());
}
