use kwit_core::{Environment, State};
use kwit_engine::Config;
use kwit_sandbox::{Announcement, Outage};

use super::*;

fn failure(start: &str, end: &str) -> Announcement {
    Announcement {
        category: Outage::Failure,
        start: start.parse().ok(),
        end: end.parse().ok(),
        event_id: None,
    }
}

async fn extension(world: &World, id: InvoiceId) -> Option<String> {
    world.invoice(id).await.invoice.extended_deadline_at.map(|at| at.to_string())
}

#[tokio::test(start_paused = true)]
async fn a_failure_moves_the_deadline_and_its_alerts_until_it_ends() {
    let world = drowsy_world().await;
    let _duties = Attendant::alone(&world.engine);
    let (id, long_late) = (
        submit(&world, "local", "A", days_ago(&world, 1)).await,
        submit(&world, "local", "B", days_ago(&world, 9)).await,
    );
    let event_id = Some(world.sandbox.announce(failure("2027-02-02T07:00:00Z", "")).unwrap());
    sleep(HOUR * 2).await;
    assert_eq!(extension(&world, id).await.unwrap(), "2027-02-11T23:00:00Z");
    assert_eq!(extension(&world, long_late).await, None);

    sleep(HOUR * 24).await;
    assert_eq!(extension(&world, id).await.unwrap(), "2027-02-12T23:00:00Z", "it still lasts");
    let invoice = world.invoice(id).await.invoice;
    assert!(!invoice.late && invoice.deadline_at.unwrap() < world.now());

    let ended = Announcement { event_id, ..failure("2027-02-02T07:00:00Z", "2027-02-02T20:00:00Z") };
    world.sandbox.announce(ended).unwrap();
    sleep(HOUR * 2).await;
    assert_eq!(extension(&world, id).await.unwrap(), "2027-02-11T23:00:00Z");
    assert_eq!(alerts(&world, AlertKind::DeadlinePassed).await.len(), 1, "of the long late one only");

    sleep(HOUR * 24 * 9).await;
    let passed = alerts(&world, AlertKind::DeadlinePassed).await.pop().unwrap();
    assert_eq!(
        (passed.about.invoices, passed.about.deadline_at),
        (vec![id], "2027-02-11T23:00:00Z".parse().ok())
    );
}

#[tokio::test(start_paused = true)]
async fn an_announcement_after_the_fact_puts_an_accepted_invoice_in_time() {
    let world = world().await;
    let (_node, _duties) = (world.start(), Attendant::alone(&world.engine));
    let id = submit(&world, "local", "A", days_ago(&world, 5)).await;
    assert!(world.verdict(id, HOUR).await.invoice.late);
    world.sandbox.announce(failure("2027-01-29T10:00:00Z", "2027-02-01T10:00:00Z")).unwrap();
    sleep(MINUTE * 3).await;
    let invoice = world.invoice(id).await.invoice;
    assert_eq!((invoice.state, invoice.late), (State::Accepted, false));
}

#[tokio::test(start_paused = true)]
async fn a_test_feed_is_shown_and_moves_nothing() {
    let world = World::new(Setup { config: Config::new(Environment::Test), ..Setup::default() }).await;
    let before = world.submit("A", Mode::Auto).await;
    world.sandbox.announce(failure("2027-02-02T07:00:00Z", "")).unwrap();
    let _duties = Attendant::alone(&world.engine);
    sleep(SECOND * 2).await;
    let after = world.submit("B", Mode::Auto).await;

    assert!(matches!(&world.engine.outages().await.unwrap()[..], [outage] if !outage.binding));
    assert_eq!([extension(&world, before).await, extension(&world, after).await], [None, None]);
}

#[tokio::test(start_paused = true)]
async fn a_lasting_failure_that_the_feed_drops_stops_extending() {
    let world = drowsy_world().await;
    let _duties = Attendant::alone(&world.engine);
    let id = world.submit("A", Mode::Auto).await;
    world.sandbox.announce(failure("2027-02-02T07:00:00Z", "")).unwrap();
    sleep(HOUR * 26).await;
    world.sandbox.reset().unwrap();
    sleep(HOUR * 48).await;
    assert_eq!(extension(&world, id).await.unwrap(), "2027-02-11T23:00:00Z");
}

#[tokio::test(start_paused = true)]
async fn maintenance_does_not_extend_what_was_handed_in_before_it_began() {
    let world = drowsy_world().await;
    let _duties = Attendant::alone(&world.engine);
    let (start, end) = (Some(world.now() + HOUR), Some(world.now() + HOUR * 24));
    let early = world.submit("A", Mode::Auto).await;
    sleep(HOUR * 2).await;
    let during = world.submit("B", Mode::Auto).await;
    world
        .sandbox
        .announce(Announcement { category: Outage::Maintenance, start, end, event_id: None })
        .unwrap();
    sleep(MINUTE * 5).await;
    assert_eq!(extension(&world, early).await, None);
    assert_eq!(extension(&world, during).await.unwrap(), "2027-02-04T23:00:00Z");
}
