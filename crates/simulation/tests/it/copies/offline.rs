//! An offline invoice's copy before the invoice has its number.

use kwit_sandbox::{Announcement, FaultId, Outage};

use super::*;

impl Scene {
    fn take_ksef_down(&self) -> FaultId {
        self.world.sandbox.script(Fault::new(Effect::Refuse).at(Network::KSEF).on_writes()).unwrap()
    }

    fn announce(&self, category: Outage) {
        let end = (category == Outage::Maintenance).then(|| self.world.now() + 9 * HOUR);
        self.world
            .sandbox
            .announce(Announcement { category, start: Some(self.world.now()), end, event_id: None })
            .unwrap();
    }

    async fn offline(&self, buyer: kwit_simulation::sales::Buyer, number: &str) -> InvoiceId {
        self.sell(buyer, number, json!({"issued_offline": true, "copy_to_email": BUYER})).await
    }
}

#[tokio::test(start_paused = true)]
async fn a_consumer_gets_it_during_any_outage_and_a_polish_business_only_during_an_announced_failure() {
    let scene = Scene::new().await;
    let (_node, outage) = (scene.serve(), scene.take_ksef_down());
    let (consumer, domestic) = (scene.offline(Consumer, "1").await, scene.offline(Domestic, "2").await);
    let (online, belgian) = (scene.mailed("3").await, scene.offline(Belgian, "4").await);
    let early = scene.copy_after(2 * MINUTE, consumer).await;
    assert_eq!((standing(&early), early.sent_offline), (SENT, true));
    assert!(
        scene.mails()[0].text.contains("w trybie offline") && !scene.mails()[0].text.contains("Numer KSeF")
    );
    let states = Vec::from_iter(scene.after(MINUTE, belgian).await.copies.iter().map(|it| it.state));
    assert_eq!(states, [CopyState::Sent, CopyState::Waiting], "a second channel needs the number");
    let refusal = scene.world.engine.invoices(ALL).cancel(consumer, decision()).await.unwrap_err();
    assert_eq!(refusal.slug(), "not-cancellable");

    scene.announce(Outage::Maintenance);
    assert_eq!(
        standing(&scene.copy_after(HOUR + 5 * MINUTE, domestic).await),
        (CopyState::Waiting, "awaits-number")
    );
    scene.announce(Outage::Failure);
    assert_eq!(standing(&scene.copy_after(3 * MINUTE, domestic).await), SENT);
    assert_eq!(scene.mails().pop().unwrap().names(), ["Faktura_2.pdf", "Faktura_2.xml"]);
    let at_once = scene.offline(Domestic, "5").await;
    assert_eq!(standing(&scene.copy_after(Duration::from_secs(2), at_once).await), SENT);
    assert_eq!(standing(&scene.copy_after(MINUTE, online).await), (CopyState::Waiting, ""));

    scene.world.engine.invoices(ALL).issue_offline(online, decision()).await.unwrap();
    assert_eq!(standing(&scene.copy_after(Duration::from_secs(2), online).await), SENT);
    scene.world.sandbox.clear_fault(outage).unwrap();
    assert_eq!((scene.after(6 * HOUR, consumer).await.state, scene.mails().len()), (State::Accepted, 5));
}

#[tokio::test(start_paused = true)]
async fn while_ksef_works_an_offline_invoice_gets_its_verdict_first() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    scene.reject("bad");
    let (bad, good) = (scene.offline(Consumer, "bad").await, scene.offline(Consumer, "good").await);
    assert_eq!(scene.copy_after(HOUR, bad).await.state, CopyState::Cancelled);
    assert!(!scene.copy_after(MINUTE, good).await.sent_offline && scene.mails().len() == 1);
}

#[tokio::test(start_paused = true)]
async fn one_that_the_relay_does_not_take_is_on_the_care_list_while_ksef_is_still_down() {
    for (fault, code) in [
        (Fault::new(Effect::Refuse).at(Network::SMTP), "relay-unreachable"),
        (refusal(SmtpMail, 550), "credential-refused"),
    ] {
        let scene = Scene::new().await;
        let (_node, _outage) = (scene.serve(), scene.take_ksef_down());
        scene.script(fault);
        scene.offline(Consumer, "1").await;
        scene.offline(Consumer, "2").await;
        sleep(2 * HOUR).await;
        let care = scene.care().await.into_iter().filter(|it| it.copy.is_some());
        assert_eq!(Vec::from_iter(care.map(|it| it.code)), [code; 2]);
    }
}
