//! The queries of copies and of mailed alerts, on SQLite and on PostgreSQL, in real time.

use jiff::Timestamp;
use kwit_engine::{CopyFilter, CopyOutcome};
use kwit_sandbox::{Announcement, Outage};
use kwit_simulation::Node;
use kwit_store::{on_both_engines, testing::Database};

use super::*;

async fn until(what: &str, holds: impl AsyncFn() -> bool) {
    let wait = async {
        while !holds().await {
            sleep(Duration::from_millis(100)).await;
        }
    };
    tokio::time::timeout(2 * MINUTE, wait).await.unwrap_or_else(|_| panic!("never happened: {what}"));
}

on_both_engines!(two_nodes_send_each_copy_once_and_mail_the_alert);

async fn two_nodes_send_each_copy_once_and_mail_the_alert(database: Database) {
    let mut setup =
        Setup { location: database.location.clone(), start: Timestamp::now(), ..Setup::default() };
    (setup.config.idle_poll, setup.config.alert_emails) =
        (Duration::from_millis(50), vec!["op@office.example".parse().unwrap()]);
    let scene = Scene::with(setup).await;
    let failure =
        Announcement { category: Outage::Failure, start: Some(scene.world.now()), end: None, event_id: None };
    scene.world.sandbox.announce(failure).unwrap();
    scene.script(Fault::new(Effect::LoseReply).on(SmtpHello).once());
    scene.script(refusal(SmtpMail, 550).once());
    scene.script(refusal(SmtpRecipient, 550).once());
    for number in 0..6 {
        scene.sell(Belgian, &number.to_string(), json!({"copy_to_email": BUYER, "mode": "batch"})).await;
    }
    let _nodes = (scene.serve(), Node::start(scene.world.another_engine()));
    let engine = &scene.world.engine;
    let in_state = async |state| {
        let filter = CopyFilter { state: Some(state), client: "local".parse().ok() };
        engine.copies(ALL).list(filter, Paging::default()).await.unwrap().items
    };
    until("the refused sender", async || scene.care().await.iter().any(|it| it.code == "credential-refused"))
        .await;
    scene.set_mail(ALL, "local", json!({"from": "out@acme.example"})).await.unwrap();
    until("all but the refused one", async || in_state(CopyState::Sent).await.len() == 11).await;
    until("the alert", async || scene.mails().iter().any(|it| it.to == "op@office.example")).await;

    let [refused] = &in_state(CopyState::Blocked).await[..] else { panic!("{:?}", scene.care().await) };
    engine.copies(ALL).resolve((refused.id, None), CopyOutcome::Elsewhere, decision()).await.unwrap();
    assert_eq!(engine.care(ALL).counts(None).await.unwrap().total, 0);
    let to_buyer = scene.mails().iter().filter(|it| it.to == BUYER).count();
    assert_eq!((to_buyer, scene.world.sandbox.ledger().unwrap().peppol.len()), (5, 6));
}
