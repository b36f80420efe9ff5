//! An inbox that lacks something says so.

use kwit_engine::SyncState;
use kwit_sandbox::{AnafEffect, FrPaRoute, HandOffEffect, ImapEffect};

use super::*;

#[tokio::test(start_paused = true)]
async fn an_expired_file_holds_the_claim_back_until_a_person_accepts_it() {
    let world = world().await;
    let trade = Trade::open(&world, Way::Anaf).await;
    let first_at = world.now() - DAY * 30;
    trade.supply(trade.document("N{n}"), 3, DAY * 30);
    world.sandbox.script(Fault::new(AnafEffect::FileExpired).times(1)).unwrap();
    let _node = world.start();
    exchange(trade).await;

    let status = trade.sync_status().await;
    assert_eq!((trade.received().await.len(), status.gap_count), (2, 1));
    assert!(status.complete_until <= Some(first_at), "{status:?}");
    assert_eq!(gap_alerts(&world).await, ["expired-at-network"]);

    let accept = SyncOptions { accept_gaps: true, ..SyncOptions::default() };
    world.engine.inbox(ALL).sync_now(None, accept).await.unwrap();
    sleep(HOUR).await;
    let status = trade.sync_status().await;
    assert!(status.gap_count == 0 && status.complete_until > Some(world.now() - HOUR), "{status:?}");
}

#[tokio::test(start_paused = true)]
async fn a_pause_longer_than_anaf_keeps_its_files_is_a_gap() {
    let world = world().await;
    let (trade, node) = (Trade::open(&world, Way::Anaf).await, world.start());
    exchange(trade).await;
    node.stop().await;
    let stopped_at = world.now();
    trade.supply(trade.document("MISSED"), 1, Duration::ZERO);
    sleep(DAY * 61).await;

    let _node = world.start();
    exchange(trade).await;
    assert!(
        trade.received().await.is_empty() && trade.sync_status().await.complete_until <= Some(stopped_at)
    );
    assert_eq!(gap_alerts(&world).await, ["expired-at-network"]);
}

#[tokio::test(start_paused = true)]
async fn a_download_that_keeps_failing_holds_up_no_other_and_comes_in_the_end() {
    let world = world().await;
    let trade = Trade::open(&world, Way::FrPa).await;
    let first_at = world.now() - HOUR * 9;
    trade.supply(trade.document("N{n}"), 9, HOUR * 9);
    let broken = Fault::new(Effect::HttpError { status: 500, html: false, after_effect: false });
    world
        .sandbox
        .script(Fault { invoice_number: Some("N1".to_owned()), ..broken.on(FrPaRoute::FlowDownload) })
        .unwrap();
    let _node = world.start();
    sleep(HOUR).await;

    let status = trade.sync_status().await;
    assert_eq!(
        (trade.received().await.len(), status.gap_count, status.complete_until),
        (8, 1, Some(first_at))
    );
    assert_eq!(gap_alerts(&world).await.len(), 1);
    world.sandbox.clear_faults().unwrap();
    sleep(HOUR * 6).await;
    assert_eq!((trade.received().await.len(), trade.sync_status().await.gap_count), (9, 0));
}

#[tokio::test(start_paused = true)]
async fn what_phoss_ap_cannot_forward_is_a_gap_until_it_comes() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::Phoss).await, world.start());
    let arrived_at = world.now();
    trade.supply(trade.document("STUCK"), 1, Duration::ZERO);
    sleep(HOUR * 2).await;
    assert!(trade.sync_status().await.complete_until <= Some(arrived_at));
    assert_eq!(gap_alerts(&world).await, ["not-forwarded"]);

    exchange(trade).await;
    let status = trade.sync_status().await;
    assert!(trade.received().await.len() == 1 && status.complete_until > Some(arrived_at), "{status:?}");
}

#[tokio::test(start_paused = true)]
async fn a_message_that_phoss_ap_has_given_up_does_not_hide_one_that_it_holds() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::Phoss).await, world.start());
    world.sandbox.script(Fault::new(HandOffEffect::ForwardFails)).unwrap();
    trade.supply(trade.document("N{n}"), 2, Duration::ZERO);
    sleep(HOUR * 2).await;

    let status = trade.sync_status().await;
    assert_eq!((status.state, status.gap_count), (SyncState::Stalled, 1));
    assert!(status.problem.unwrap().message.contains("has held a message"));
}

#[tokio::test(start_paused = true)]
async fn a_mail_that_leaves_the_folder_unseen_is_a_gap() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::Mailbox).await, world.start());
    let tidy = async |number| {
        trade.supply(trade.document(number), 1, Duration::ZERO);
        world.sandbox.script(Fault::new(ImapEffect::Tidy).times(1)).unwrap();
        sleep(MINUTE * 30).await;
    };
    tidy("BEFORE-KWIT").await;
    assert_eq!(trade.sync_status().await.gap_count, 0);

    // Only the next UID tells of the first. The second leaves a hole.
    let came_at = world.now();
    tidy("LAST").await;
    trade.supply(trade.document("KEPT"), 1, Duration::ZERO);
    tidy("NEXT").await;
    sleep(DAY * 2).await;
    let status = trade.sync_status().await;
    assert_eq!((trade.received().await.len(), status.gap_count), (1, 2));
    assert!(status.complete_until <= Some(came_at), "{status:?}");
    assert_eq!(gap_alerts(&world).await, ["mail-removed"]);

    let ignore = serde_json::json!({"client": "buyer", "channel": "DE-XRECHNUNG", "tax_id": "DE888888884", "imap_removed_mail": "ignore"});
    world.engine.credentials(ALL).put(None, serde_json::from_value(ignore).unwrap()).await.unwrap();
    tidy("IGNORED").await;
    assert_eq!(trade.sync_status().await.gap_count, 2);
}

#[tokio::test(start_paused = true)]
async fn a_removed_mail_is_a_gap_whoever_hosts_the_mailbox() {
    let world = world().await;
    let trade = Trade::open(&world, Way::Mailbox).await;
    let moved = serde_json::json!({"client": "buyer", "channel": "DE-XRECHNUNG", "tax_id": "DE888888884",
        "imap_host": "outlook.office365.com", "imap_tls": "off", "imap_user": "rechnungen@einkauf.example", "imap_password": "hush"});
    world.engine.credentials(ALL).put(None, serde_json::from_value(moved).unwrap()).await.unwrap();
    let _node = world.start();
    exchange(trade).await;
    trade.supply(trade.document("TIDIED"), 1, Duration::ZERO);
    world.sandbox.script(Fault::new(ImapEffect::Tidy).times(1)).unwrap();
    exchange(trade).await;
    assert_eq!(gap_alerts(&world).await, ["mail-removed"]);
}

#[tokio::test(start_paused = true)]
async fn a_peppol_message_that_may_be_the_taxpayers_is_never_passed_over_in_silence() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::Peppyrus).await, world.start());
    let unnamed = serde_json::json!({"client": "buyer", "channel": "PEPPOL", "tax_id": "BE0888888895", "participant_id": null});
    world.engine.credentials(ALL).put(None, serde_json::from_value(unnamed).unwrap()).await.unwrap();
    let to_gln = |number| trade.document(number).replace("0208\">0888888895", "0088\">1234567890128");
    trade.supply(to_gln("NAMED"), 1, Duration::ZERO);
    trade.supply(to_gln("MISTYPED").replace("BE0888888895", "BE0888888859"), 1, Duration::ZERO);
    exchange(trade).await;
    let gaps = trade.sync_status().await.gaps;
    assert_eq!((trade.received().await.len(), &*gaps[0].problem.code), (1, "receiver-unknown"));
}

#[tokio::test(start_paused = true)]
async fn a_french_invoice_that_names_no_siren_is_kept_only_where_the_company_is_named() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::FrPa).await, world.start());
    let unnamed = (trade.document("A-1").replace("FR76888888880", "BE0888888895"))
        .replace("\"0225\">888888880", "\"0088\">888888880")
        .replace("\"0002\">888888880", "\"0088\">888888880");
    trade.supply(unnamed, 1, Duration::ZERO);
    exchange(trade).await;
    assert!(trade.received().await.is_empty());
    assert_eq!(gap_alerts(&world).await, ["receiver-unknown"]);

    let named = serde_json::json!({"client": "buyer", "channel": "FR-PA", "siren": "888888880",
        "client_id": "office", "client_secret": "hush", "organization_id": "888888880"});
    world.engine.credentials(ALL).put(None, serde_json::from_value(named).unwrap()).await.unwrap();
    let again = SyncOptions { since: Some(world.today()), ..SyncOptions::default() };
    world.engine.inbox(ALL).sync_now(None, again).await.unwrap();
    sleep(HOUR).await;
    assert_eq!((trade.received().await.len(), trade.sync_status().await.gap_count), (1, 0));
}

#[tokio::test(start_paused = true)]
async fn the_gaps_of_several_clients_are_not_accepted_at_once() {
    let world = world().await;
    let trade = Trade::open(&world, Way::Anaf).await;
    let buyers = kwit_simulation::romanian::credential("8888888886", "sandbox");
    let second = kwit_engine::NewCredential { sync: Some(true), ..buyers };
    world.engine.credentials(ALL).put(None, second).await.unwrap();
    trade.supply(trade.document("N{n}"), 1, DAY);
    world.sandbox.script(Fault::new(AnafEffect::FileExpired)).unwrap();
    let _node = world.start();
    exchange(trade).await;

    let (inbox, accept) =
        (world.engine.inbox(ALL), SyncOptions { accept_gaps: true, ..SyncOptions::default() });
    let gapped =
        async || Vec::from_iter(inbox.with_gaps(None, None).await.unwrap().into_iter().map(|it| it.client));
    assert_eq!(inbox.sync_now(None, accept).await.unwrap_err().slug(), "client-required");
    assert_eq!(gapped().await.len(), 2);
    inbox.sync_now(Some(Trade::buyer()), accept).await.unwrap();
    assert_eq!(gapped().await, [kwit_core::ClientId::local()]);
}
