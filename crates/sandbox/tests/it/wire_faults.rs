use std::time::Duration;

use kwit_sandbox::{Dropped, Effect, Fault, KsefRoute};
use serde_json::Value;
use tokio::time::{Instant, timeout};

use crate::client::*;

#[tokio::test(start_paused = true)]
async fn the_ledger_knows_whether_a_disturbed_send_took_effect() {
    let error = |status, html, after_effect| Effect::HttpError { status, html, after_effect };
    let hang = |after_effect| Effect::Hang { duration: seconds(90), after_effect };
    // The reply's status and form, the wait for it, and whether the invoice went in.
    for (effect, seen, waited, taken) in [
        (Effect::Refuse, Err(Dropped::Refused), 0, false),
        (Effect::LoseRequest, Err(Dropped::Reset), 0, false),
        (Effect::LoseReply, Err(Dropped::Reset), 0, true),
        (hang(false), Err(Dropped::Reset), 90, false),
        (hang(true), Err(Dropped::Reset), 90, true),
        (Effect::SlowReply { by: seconds(5) }, Ok((202, "json")), 5, true),
        (Effect::TruncateReply, Ok((202, "neither")), 0, true),
        (error(500, false, false), Ok((500, "json")), 0, false),
        (error(500, false, true), Ok((500, "json")), 0, true),
        (error(502, true, false), Ok((502, "html")), 0, false),
        (error(503, true, true), Ok((503, "html")), 0, true),
        (Effect::FirewallPage { after_effect: false }, Ok((200, "html")), 0, false),
        (Effect::FirewallPage { after_effect: true }, Ok((200, "html")), 0, true),
        (Effect::FirewallBlock, Ok((403, "html")), 0, false),
        (Effect::Exception { code: 21173, after_effect: false }, Ok((400, "json")), 0, false),
    ] {
        let client = Client::new().await;
        let fault = client.script(Fault::new(effect.clone()).on(KsefRoute::SendInvoice).once());
        let (session, start) = (client.open().await, Instant::now());
        let result = client.try_send(&session, send_request(invoice("1"))).await;
        let form = |reply: &Reply| match reply.json {
            Value::Null if reply.text.starts_with("<html>") => "html",
            Value::Null => "neither",
            _ => "json",
        };
        assert_eq!(result.map(|reply| (reply.status, form(&reply))), seen, "{effect:?}");
        assert_eq!((start.elapsed().as_secs(), client.copies().len()), (waited, taken.into()), "{effect:?}");
        let call = client.last_call();
        assert_eq!(
            (call.status, call.true_status, call.faults),
            (seen.ok().map(|seen| seen.0), taken.then_some(202), vec![fault])
        );
        assert_eq!(client.send(&session, invoice("2")).await.status, 202);
    }
}

#[tokio::test(start_paused = true)]
async fn a_late_request_arrives_after_the_caller_gave_up_unless_fenced_out() {
    for fenced in [false, true] {
        let client = Client::new().await;
        let session = client.open().await;
        client.script(Fault::new(Effect::LateRequest { by: seconds(100) }).once());
        assert!(
            timeout(Duration::from_secs(30), client.try_send(&session, send_request(invoice("1"))))
                .await
                .is_err()
        );
        assert_eq!(client.rows(&session).await.len(), 0);
        if fenced {
            client.close(&session).await;
        }
        wait(200).await;
        let arrival = client.last_call();
        assert_eq!(
            (arrival.late, arrival.status, arrival.true_status),
            (true, None, Some(if fenced { 400 } else { 202 }))
        );
        assert_eq!(arrival.at.to_string(), "2026-12-21T10:01:40Z");
        assert_eq!(client.rows(&session).await.len(), usize::from(!fenced));
    }
}

#[tokio::test(start_paused = true)]
async fn a_batch_close_is_lost_late_or_hidden_by_an_error() {
    for (effect, at_once, in_the_end) in [
        (Effect::LoseRequest, 100, 100),
        (Effect::LateRequest { by: seconds(60) }, 100, 200),
        (Effect::HttpError { status: 500, html: false, after_effect: true }, 200, 200),
        (Effect::Exception { code: 21205, after_effect: false }, 100, 100),
    ] {
        let client = Client::new().await;
        let session = client.uploaded(&tar_gz(&invoices(2)), |_| ()).await;
        client.script(Fault::new(effect).on(KsefRoute::CloseBatch).once());
        let path = format!("/v2/sessions/batch/{session}/close");
        let closed = timeout(Duration::from_secs(1), client.call("POST", &path, Value::Null)).await;
        assert!(!matches!(closed, Ok(Ok(Reply { status: 204, .. }))));
        assert_eq!(client.code(&session).await, at_once);
        wait(60).await;
        assert_eq!(client.code(&session).await, in_the_end);
        assert_eq!(client.close(&session).await.status, if in_the_end == 100 { 204 } else { 400 });
        assert_eq!(client.copies().len(), 2);
    }
}

#[tokio::test(start_paused = true)]
async fn an_outage_of_writes_or_of_everything_ends_on_time() {
    for writes_only in [true, false] {
        let mut client = Client::new().await;
        let request = client.open_request().await;
        client.script(Fault {
            writes_only,
            ..Fault::new(Effect::Refuse).after(seconds(10)).lasting(seconds(6 * 3600))
        });
        client.open().await;
        wait(10 + 6 * 3600 - 1).await;
        assert_eq!(client.call("POST", "/v2/sessions/online", request).await.err(), Some(Dropped::Refused));
        assert_eq!(client.call("POST", "/v2/auth/challenge", Value::Null).await.is_ok(), writes_only);
        assert!(client.call("GET", "/latarnia/status", Value::Null).await.is_ok());
        client.wait(1).await;
        client.open().await;
    }
}

#[tokio::test(start_paused = true)]
async fn selectors_pick_the_occasions() {
    let client = Client::new().await;
    let session = client.open().await;
    let elsewhere = client.script(Fault::new(Effect::Refuse).for_context(OTHER_NIP));
    let fault = client
        .script(Fault::new(Effect::LoseRequest).on(KsefRoute::SendInvoice).for_invoice("B").skip(1).times(2));
    let mut lost = Vec::new();
    for number in ["A", "B", "B", "A", "B", "B"] {
        lost.push(client.try_send(&session, send_request(invoice(number))).await.is_err());
    }
    assert_eq!(lost, [false, false, true, false, true, false]);
    assert_eq!((client.fired(fault), client.fired(elsewhere)), (2, 0));
}
