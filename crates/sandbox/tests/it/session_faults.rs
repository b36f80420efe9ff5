use kwit_sandbox::{Effect, Fault, KsefEffect, KsefRoute, Outcome};

use crate::client::*;

#[tokio::test(start_paused = true)]
async fn a_list_lags_or_is_empty_while_the_count_is_true() {
    let client = Client::new().await;
    let session = client.open().await;
    client.script(Fault::new(Effect::ListEmpty).once());
    client.script(Fault::new(Effect::ListLags { by: seconds(60) }));
    for number in ["1", "2"] {
        client.send(&session, invoice(number)).await;
        wait(40).await;
    }
    assert_eq!([client.rows(&session).await.len(), client.rows(&session).await.len()], [0, 1]);
    assert_eq!(client.session(&session).await["invoiceCount"], 2);
    wait(20).await;
    assert_eq!(client.rows(&session).await.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_session_stops_taking_invoices() {
    for (effect, exception, status) in [
        (KsefEffect::SuspendSession, 21184, 100),
        (KsefEffect::CloseSessionEarly, 21180, 200),
        (KsefEffect::ExpireSession, 21180, 200),
    ] {
        let client = Client::new().await;
        let fault = client.script(Fault::new(effect).skip(1).once());
        let session = client.open().await;
        assert_eq!(client.send(&session, invoice("1")).await.status, 202);
        for _ in 0..2 {
            assert_eq!(client.send(&session, invoice("2")).await.exception(), exception);
        }
        assert_eq!(client.code(&session).await, status);
        assert_eq!(client.send(&client.open().await, invoice("2")).await.status, 202);
        assert_eq!((client.fired(fault), client.copies().len()), (1, 2));
    }
}

#[tokio::test(start_paused = true)]
async fn a_session_opens_in_state_415() {
    let client = Client::new().await;
    client.script(Fault::new(KsefEffect::SessionKeyRejected).times(2));
    let (online, batch) = (client.open().await, client.uploaded(&zip(&invoices(1)), |_| ()).await);
    assert_eq!(
        [client.send(&online, invoice("1")).await.exception(), client.close(&batch).await.exception()],
        [21180; 2]
    );
    assert_eq!([client.code(&online).await, client.code(&batch).await], [415; 2]);
    assert_eq!(client.copies(), []);
}

#[tokio::test(start_paused = true)]
async fn a_batch_fails_after_a_good_close() {
    for (code, listed) in [(440, false), (500, true)] {
        let client = Client::new().await;
        client.script(Fault::new(KsefEffect::BatchFails { code, listed }).once());
        let session = client.batch(&zip(&invoices(2))).await;
        assert_eq!(client.code(&session).await, code);
        let copies: Vec<_> =
            client.copies().into_iter().map(|copy| (copy.outcome, copy.shown_status)).collect();
        assert_eq!(copies, vec![(Outcome::Failed, 405); if listed { 2 } else { 0 }]);
        assert_eq!(client.code(&client.batch(&zip(&invoices(2))).await).await, 200);
    }
}

#[tokio::test(start_paused = true)]
async fn an_upload_meets_a_firewall_and_then_expired_links() {
    let client = Client::new().await;
    client.script(Fault::new(Effect::FirewallPage { after_effect: false }).on(KsefRoute::UploadPart).once());
    let batch = client.open_batch(&zip(&invoices(1)), |_| ()).await;
    assert_eq!(
        [client.upload(&batch.parts[0]).await.status, client.upload(&batch.parts[1]).await.status],
        [200, 201]
    );
    assert_eq!(client.close(&batch.session).await.exception(), 21205);
    client.script(Fault::new(KsefEffect::ExpireLink).for_context(NIP).once());
    assert_eq!(
        [client.upload(&batch.parts[0]).await.status, client.upload(&batch.parts[0]).await.status],
        [403; 2]
    );
}

#[tokio::test(start_paused = true)]
async fn a_upo_link_has_expired_or_gives_html() {
    let client = Client::new().await;
    let link = client.file(&client.open().await, invoice("1")).await["upoDownloadUrl"].take();
    client.script(Fault::new(KsefEffect::ExpireLink).for_context(NIP).for_invoice("1").once());
    assert_eq!(client.follow(&link).await.status, 403);
    client.script(Fault::new(Effect::FirewallPage { after_effect: false }).on(KsefRoute::UpoLink).once());
    assert_eq!(client.follow(&link).await.header("content-type"), "text/html");
    assert_eq!(client.follow(&link).await.header("content-type"), "application/xml");
}
