//! A `nok` that names an earlier upload.

use kwit_sandbox::AnafEffect::*;

use super::*;

fn already_filed(same_bytes: bool) -> Fault {
    Fault::new(Effect::AlreadyFiled { same_bytes }).once()
}

#[tokio::test(start_paused = true)]
async fn the_same_content_is_accepted_under_the_originals_index() {
    for other in [None, Some(own(RewrittenCopy)), Some(on_upload(Effect::LoseReply))] {
        let world = world(other.into_iter().chain([already_filed(true)])).await;
        let detail = send_one(&world).await;
        assert_filed_once(&world, &detail);
        assert!(uploads(&world)[0].planted && detail.invoice.receipt_ready);
    }
}

#[tokio::test(start_paused = true)]
async fn other_content_is_a_number_clash() {
    let world = world([already_filed(false)]).await;
    let words = assert_stopped(&send_one(&world).await, State::Blocked, "number-clash");
    assert!(words.contains(&format!("index={}", uploads(&world)[0].index)), "{words}");
}

#[tokio::test(start_paused = true)]
async fn an_original_that_cannot_be_read_is_not_guessed_at() {
    for effect in [FileExpired, NoRights] {
        let world = world([already_filed(true), own(effect).on(Route::AnafDownload).skip(1).once()]).await;
        let detail = send_one(&world).await;
        assert_stopped(&detail, State::Blocked, "duplicate-unverified");
        let _node = world.start();
        world.engine.invoices(ALL).retry(detail.invoice.id, decision()).await.unwrap();
        assert_filed_once(&world, &world.verdict(detail.invoice.id, HOUR).await);
        assert_eq!(calls(&world, Route::AnafUpload).len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_lost_copy_of_an_old_invoice_leads_to_the_original() {
    let world = world([]).await;
    let xml = xml(&world, "A-1");
    let first = send_one(&world).await;
    sleep(2 * DAY).await;

    let (client, _node) = ("second".parse::<kwit_core::ClientId>().unwrap(), world.start());
    world.engine.clients(ALL).create(client.clone(), Default::default()).await.unwrap();
    world.sandbox.script(on_upload(Effect::LoseReply)).unwrap();
    let options = IntakeOptions { client: Some(client), ..IntakeOptions::default() };
    let id = world.hand_in(xml.into_bytes(), options).await.unwrap().invoice.id;
    let second = world.verdict(id, HOUR).await;
    assert_filed_once(&world, &second);
    assert_eq!(second.invoice.network_id, first.invoice.network_id);
    assert_eq!(second.invoice.accepted_at, "2027-02-02T21:59:59Z".parse().ok());
}
