use kwit_sandbox::{Effect, Fault, KsefEffect, KsefRoute, OriginalSession, Outcome};
use serde_json::json;

use crate::client::*;

#[tokio::test(start_paused = true)]
async fn processing_takes_hours() {
    let mut client = Client::new().await;
    client.script(Fault::new(Effect::SlowProcessing { duration: seconds(5 * 3600) }).times(2));
    let online = client.open().await;
    let sent = client.send(&online, invoice("slow")).await;
    let duplicate = client.send(&online, invoice("slow")).await;
    client.close(&online).await;
    client.script(Fault::new(Effect::SlowProcessing { duration: seconds(5 * 3600) }).once());
    let batch = client.batch(&tar_gz(&invoices(2))).await;
    let download = format!("/invoices/ksef/{}", client.copies()[0].ksef_number.clone().unwrap());

    client.wait(5 * 3600 - 1).await;
    let row = client.row(&online, &sent).await;
    assert_eq!((&row["status"]["code"], row.get("ksefNumber")), (&json!(150), None));
    assert_eq!([client.code(&online).await, client.code(&batch).await], [170, 150]);
    assert_eq!(client.get(&download).await.exception(), 21165);
    assert_eq!(client.get(&format!("/sessions/{online}/invoices/failed")).await.json["invoices"], json!([]));
    wait(1).await;
    assert_eq!(client.row(&online, &sent).await["status"]["code"], 200);
    assert_eq!(client.row(&online, &duplicate).await["status"]["code"], 440);
    assert_eq!([client.code(&online).await, client.code(&batch).await], [200, 200]);
    assert_eq!(client.copies()[0].final_at.to_string(), "2026-12-21T15:00:00Z");
}

#[tokio::test(start_paused = true)]
async fn a_forced_status_leaves_the_number_free() {
    for code in [550, 500, 450, 410, 999] {
        let client = Client::new().await;
        client.script(Fault::new(KsefEffect::InvoiceStatus { code }).for_invoice("FV/2").once());
        client.script(Fault::new(KsefEffect::OmitInvoiceNumber));
        let rows = client.rows(&client.batch(&zip(&invoices(2))).await).await;
        assert_eq!((&rows[0]["status"]["code"], &rows[0]["invoiceNumber"]), (&json!(200), &json!("FV/1")));
        assert_eq!((&rows[1]["status"]["code"], rows[1].get("invoiceNumber")), (&json!(code), None));
        assert_eq!(client.copies()[1].outcome, Outcome::Failed);
        assert_eq!(client.file(&client.open().await, invoice("FV/2")).await["status"]["code"], 200);
    }
}

#[tokio::test(start_paused = true)]
async fn a_status_500_hides_an_acceptance() {
    let client = Client::new().await;
    client.script(Fault::new(KsefEffect::HiddenAcceptance).once());
    let session = client.open().await;
    let row = client.file(&session, invoice("1")).await;
    assert_eq!((&row["status"]["code"], row.get("ksefNumber")), (&json!(500), None));
    let truth = client.copies().remove(0);
    assert_eq!((truth.outcome, truth.shown_status), (Outcome::Accepted, 500));
    let again = client.file(&session, invoice("1")).await;
    assert_eq!(again["status"]["extensions"]["originalKsefNumber"], json!(truth.ksef_number));
    assert_eq!(
        client.get(&format!("/invoices/ksef/{}", truth.ksef_number.unwrap())).await.text,
        invoice("1")
    );
}

#[tokio::test(start_paused = true)]
async fn a_number_is_already_filed_with_the_same_or_other_bytes() {
    for (same_bytes, by_batch) in [(true, false), (false, false), (true, true), (false, true)] {
        let client = Client::new().await;
        client.script(Fault::new(Effect::AlreadyFiled { same_bytes }).for_invoice("FV/2"));
        client.script(
            Fault::new(Effect::Exception { code: 21165, after_effect: false })
                .on(KsefRoute::DownloadInvoice)
                .for_invoice("FV/2")
                .once(),
        );
        let row = match by_batch {
            true => client.rows(&client.batch(&zip(&invoices(2))).await).await.remove(1),
            false => client.file(&client.open().await, invoice("FV/2")).await,
        };
        let hint = &row["status"]["extensions"];
        let download = format!("/invoices/ksef/{}", text(&hint["originalKsefNumber"]));
        assert_eq!(client.get(&download).await.exception(), 21165);
        let original = client.get(&download).await.text;
        assert_eq!(original == invoice("FV/2"), same_bytes);
        assert_eq!(
            client.rows(&text(&hint["originalSessionReferenceNumber"])).await[0]["invoiceHash"],
            hash(&original)
        );
        let planted: Vec<_> =
            client.copies().into_iter().filter(|copy| copy.planted).map(|copy| copy.hash).collect();
        assert_eq!(planted, [hash(original)]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_duplicate_misnames_the_original_session() {
    let client = Client::new().await;
    client.send(&client.open().await, invoice("1")).await;
    let session = client.open().await;
    let named = async |names| {
        client.script(Fault::new(KsefEffect::WrongOriginalSession { names }).once());
        client.file(&session, invoice("1")).await["status"]["extensions"]["originalSessionReferenceNumber"]
            .take()
    };
    assert!(named(OriginalSession::Missing).await.is_null());
    assert_eq!(named(OriginalSession::Own).await, session);
    assert_eq!(
        client.get(&format!("/sessions/{}", text(&named(OriginalSession::Unknown).await))).await.exception(),
        21173
    );
}
