//! What one client sends reaches the other, whichever way it goes.

use kwit_core::TaxId;
use kwit_engine::InboxFilter;
use kwit_sandbox::{FrPaRoute, HandOffEffect, ImapEffect};

use super::*;

#[tokio::test(start_paused = true)]
async fn an_invoice_reaches_its_buyer_once_and_can_be_read() {
    let ways = [
        (Way::Ksef, None),
        (Way::Anaf, Some("application/zip")),
        (Way::FrPa, None),
        (Way::Peppyrus, Some("application/json")),
        (Way::Phoss, Some("application/xml")),
        (Way::Mailbox, Some("message/rfc822")),
    ];
    for (way, envelope) in ways {
        let world = world().await;
        let (trade, _node) = (Trade::open(&world, way).await, world.start());
        let (sold, received) = traded(trade, "A-1").await;
        let (sold, inbox) = (world.invoice(sold).await.invoice, world.engine.inbox(ALL));

        // An envelope holds the root element alone.
        let (document, sent) = (inbox.document(received.id).await.unwrap().1, trade.document("A-1"));
        let root = sent[sent.find("?>").unwrap() + 2..].trim();
        assert_eq!(document, if way == Way::Phoss { root } else { &sent }, "{way:?}");
        assert_eq!(inbox.envelope(received.id).await.ok().map(|it| it.1.media_type).as_deref(), envelope);
        assert_eq!(
            (&received.particulars.amounts, warnings(&received)),
            (&sold.amounts, vec!["new-supplier"])
        );
        let content = inbox.content(received.id).await.unwrap();
        assert_eq!((&*content.number, Some(content.amounts)), ("A-1", sold.amounts));
        assert!(!content.lines.is_empty());
        assert!(inbox.pdf(received.id, None).await.unwrap().1.starts_with(b"%PDF"));

        sleep(DAY * 2).await;
        let status = trade.sync_status().await;
        assert!(
            status.complete_until > Some(world.now() - HOUR * 3) && status.problem.is_none(),
            "{status:?}"
        );
        assert_eq!(events(&world, EventKind::InboxReceived).await, 1, "{way:?}");
        assert_eq!(world.sandbox.totals().unwrap().throttled, 0);
    }
}

#[tokio::test(start_paused = true)]
async fn a_first_sync_fetches_many_pages_within_the_quota_and_sending_goes_on() {
    for way in [Way::Anaf, Way::FrPa, Way::Peppyrus, Way::Mailbox] {
        let world = world().await;
        let trade = Trade::open(&world, way).await;
        let count = if way == Way::Anaf { 700 } else { 230 };
        trade.supply(trade.document("N{n}"), count, DAY * 50);
        let _node = world.start();
        sleep(MINUTE / 20).await;
        let sold = trade.sell("OWN-1").await;
        assert_eq!(world.verdict(sold, MINUTE).await.invoice.state, State::Accepted, "{way:?}");
        sleep(HOUR).await;
        assert_eq!(trade.received().await.len(), count as usize + 1, "{way:?}");
        assert_eq!(world.sandbox.totals().unwrap().throttled, 0, "{way:?}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_renumbered_mailbox_gives_nothing_twice() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::Mailbox).await, world.start());
    trade.supply(trade.document("N{n}"), 3, HOUR);
    exchange(trade).await;
    world.sandbox.script(Fault::new(ImapEffect::Renumber).times(1)).unwrap();
    trade.supply(trade.document("LATER"), 1, Duration::ZERO);
    exchange(trade).await;
    assert_eq!((trade.received().await.len(), trade.sync_status().await.gap_count), (4, 0));
}

#[tokio::test(start_paused = true)]
async fn what_other_software_has_confirmed_at_peppyrus_is_fetched_too() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::Peppyrus).await, world.start());
    world.sandbox.script(Fault::new(HandOffEffect::Confirmed)).unwrap();
    trade.supply(trade.document("N{n}"), 3, HOUR);
    exchange(trade).await;
    assert_eq!(trade.received().await.len(), 3);
}

#[tokio::test(start_paused = true)]
async fn odd_mails_are_named_and_hold_up_no_other() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::Mailbox).await, world.start());
    let mail = |headers: &str, body: &str| {
        trade.supply(
            format!("From: a@b.example\nTo: rechnungen@einkauf.example\n{headers}\n\n{body}"),
            1,
            Duration::ZERO,
        );
    };
    mail("Subject: Hello", "No invoice here.");
    mail("Content-Type: application/pdf; name=scan.pdf", "%PDF-1.4 a scan");
    mail("Content-Type: text/xml; name=cut.xml", &trade.document("CUT")[..900]);
    mail("Content-Type: multipart/mixed; boundary=x", "The parts are missing.");
    trade.supply(trade.document("GOOD"), 1, Duration::ZERO);
    exchange(trade).await;

    let received = trade.received().await;
    let forms: Vec<_> =
        received.iter().map(|it| (it.particulars.form.as_deref().unwrap(), warnings(it))).collect();
    let odd = || vec!["not-an-e-invoice"];
    assert_eq!(forms, [("PDF", odd()), ("XML", odd()), ("mail", odd()), ("UBL", vec!["new-supplier"])]);
    assert_eq!(world.engine.inbox(ALL).content(received[0].id).await.unwrap_err().slug(), "no-content");
    assert_eq!(trade.sync_status().await.gap_count, 0);
}

#[tokio::test(start_paused = true)]
async fn a_second_mail_brings_the_forgotten_attachment() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::Mailbox).await, world.start());
    let invoice = format!("--x\nContent-Type: text/xml; name=a.xml\n\n{}\n", trade.document("A-1"));
    let hours = "--x\nContent-Type: application/pdf; name=hours.pdf\n\n%PDF-1.4\n";
    for (subject, more) in [("Invoice", ""), ("Sorry", hours), ("Reminder", hours)] {
        let head = "To: rechnungen@einkauf.example\nContent-Type: multipart/mixed; boundary=x";
        trade.supply(format!("Subject: {subject}\n{head}\n\n{invoice}{more}--x--\n"), 1, Duration::ZERO);
        exchange(trade).await;
    }
    let [received] = &trade.received().await[..] else { panic!("not one") };
    let attachments = world.engine.inbox(ALL).attachments(received.id).await.unwrap();
    assert_eq!(attachments.iter().map(|it| &*it.name).collect::<Vec<_>>(), ["hours.pdf"]);
}

#[tokio::test(start_paused = true)]
async fn a_french_download_that_is_cut_short_is_not_taken_for_the_invoice() {
    let world = world().await;
    let (trade, _node) = (Trade::open(&world, Way::FrPa).await, world.start());
    world.sandbox.script(Fault::new(Effect::TruncateReply).on(FrPaRoute::FlowDownload).times(3)).unwrap();
    trade.supply(trade.document("A-1"), 1, Duration::ZERO);
    exchange(trade).await;
    assert_eq!(trade.received().await[0].sha256, Sha256::of(trade.document("A-1").as_bytes()));
}

#[tokio::test(start_paused = true)]
async fn a_french_invoice_is_found_by_either_partys_siren() {
    let world = world().await;
    world.engine.inbox(ALL).add(None, Way::FrPa.document("A-1", world.today()).into()).await.unwrap();
    for typed in ["888888880", "FR888888880"] {
        let filter = InboxFilter {
            buyer: Some(TaxId::new(typed)),
            seller: Some(TaxId::new("999999998")),
            ..InboxFilter::default()
        };
        assert_eq!(world.engine.inbox(ALL).list(filter, Paging::default()).await.unwrap().items.len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_listed_mail_that_goes_during_a_renumbering_is_a_gap() {
    let world = world().await;
    let trade = Trade::open(&world, Way::Mailbox).await;
    trade.supply(trade.document("N{n}"), 3, Duration::ZERO);
    for effect in [ImapEffect::Renumber, ImapEffect::Tidy] {
        world.sandbox.script(Fault::new(effect).skip(1).times(1)).unwrap();
    }
    let _node = world.start();
    sleep(MINUTE * 3).await;
    let status = trade.sync_status().await;
    assert_eq!((trade.received().await.len(), status.gap_count), (2, 1));
    assert_eq!(status.gaps[0].problem.code, "gone-from-network");
}

#[tokio::test(start_paused = true)]
async fn a_mailbox_that_is_renumbered_amid_a_backlog_is_listed_again_at_once() {
    let world = world().await;
    let trade = Trade::open(&world, Way::Mailbox).await;
    trade.supply(trade.document("N{n}"), 3, HOUR);
    world.sandbox.script(Fault::new(ImapEffect::Renumber).skip(1).times(1)).unwrap();
    let _node = world.start();
    sleep(MINUTE * 3).await;
    assert_eq!((trade.received().await.len(), trade.sync_status().await.waiting), (3, 0));
}
