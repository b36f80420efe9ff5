use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use kwit_sandbox::{Outcome, SessionKind};
use serde_json::{Value, json};

use crate::client::*;

#[tokio::test(start_paused = true)]
async fn an_invoice_gets_its_number_and_its_receipts() {
    let mut client = Client::new().await;
    let (session, xml) = (client.open().await, invoice("FV/1 &amp; &lt;2>"));
    let row = client.file(&session, &xml).await;
    let number = text(&row["ksefNumber"]);
    assert_eq!((&row["status"]["code"], &row["invoicingMode"]), (&json!(200), &json!("Online")));
    assert!(number.len() == 35 && number.starts_with("1111111111-20261221-"));

    let upo = client.follow(&row["upoDownloadUrl"]).await;
    assert_eq!(upo.header("x-ms-meta-hash"), hash(&upo.text));
    let document = roxmltree::Document::parse(&upo.text).unwrap();
    let field = |name| document.descendants().find(|node| node.has_tag_name(name)).unwrap().text().unwrap();
    assert_eq!(
        [field("NumerFaktury"), field("SkrotDokumentu"), field("NumerKSeFDokumentu")],
        ["FV/1 & <2>", &hash(&xml), &number]
    );
    for path in [format!("ksef/{number}"), text(&row["referenceNumber"])] {
        assert_eq!(client.get(&format!("/sessions/{session}/invoices/{path}/upo")).await.text, upo.text);
    }
    assert_eq!(client.get(&format!("/invoices/ksef/{number}")).await.text, xml);

    assert!(client.session(&session).await["upo"].is_null());
    assert_eq!(client.close(&session).await.status, 204);
    let status = client.session(&session).await;
    assert_eq!((&status["status"]["code"], &status["successfulInvoiceCount"]), (&json!(200), &json!(1)));
    assert!(client.follow(&status["upo"]["pages"][0]["downloadUrl"]).await.text.contains(&number));
    assert_eq!(client.close(&session).await.exception(), 21180);
    assert_eq!(client.send(&session, invoice("2")).await.exception(), 21180);

    let [copy] = &client.copies()[..] else { panic!() };
    assert_eq!(
        (&copy.outcome, copy.kind, &copy.hash, &copy.session),
        (&Outcome::Accepted, SessionKind::Online, &hash(&xml), &session)
    );

    assert_eq!(client.follow(&json!(text(&row["upoDownloadUrl"]).replace("se=1", "se=2"))).await.status, 403);
    client.wait(72 * 3600).await;
    assert_eq!(client.follow(&row["upoDownloadUrl"]).await.status, 403);
    assert_eq!(client.follow(&client.rows(&session).await[0]["upoDownloadUrl"]).await.text, upo.text);
}

#[tokio::test(start_paused = true)]
async fn documents_are_judged_by_the_byte_rules_and_their_key_fields() {
    let client = Client::new().await;
    let session = client.open().await;
    let good = invoice("1");
    let padded = |xml: &str, size: usize| xml.to_owned() + &" ".repeat(size - xml.len());
    let cases: [(Vec<u8>, u16); 16] = [
        (format!("\u{feff}{good}").into(), 430),
        (padded(&good, 1_000_001).into(), 430),
        (good.replace("UTF-8", "windows-1250").into(), 450),
        (good.replace("ł", "\0").bytes().map(|byte| if byte == 0 { 0xB3 } else { byte }).collect(), 450),
        (good.replace("<Faktura", "<?xml-stylesheet href='a'?><Faktura").into(), 450),
        (good.replace("ł", "\u{86}").into(), 450),
        (good.replace("</Fa>", "").into(), 450),
        (good.replace("2025/06/25/13775", "2023/06/29/12648").into(), 450),
        (invoice(" ").into(), 450),
        (good.replace("2026-12-21", "2026-12-22").into(), 450),
        (good.replace("<Naglowek/>", &"<a>".repeat(100_000)).into(), 450),
        (good.replace(NIP, "3333333333").into(), 410),
        (with_attachment(&good).into(), 415),
        (invoice("2").replace("ł", "\u{85}").into(), 200),
        (padded(&invoice("3"), 1_000_000).into(), 200),
        (good.into(), 200),
    ];
    for (index, (bytes, code)) in cases.into_iter().enumerate() {
        wait(1).await;
        assert_eq!(client.file(&session, bytes).await["status"]["code"], code, "case {index}");
    }
}

#[tokio::test(start_paused = true)]
async fn nip_check_digits_count_only_on_request() {
    let client = Client::new().await;
    let xml = invoice("1").replace(OTHER_NIP, "2222222223");
    let strict = client.with_header("x-ksef-feature", "subject-identifier-validation").open().await;
    assert_eq!(client.file(&strict, &xml).await["status"]["code"], 450);
    assert_eq!(client.file(&strict, invoice("2")).await["status"]["code"], 200);
    assert_eq!(client.file(&client.open().await, &xml).await["status"]["code"], 200);
}

#[tokio::test(start_paused = true)]
async fn the_encryption_and_the_declared_figures_are_checked() {
    let client = Client::new().await;
    let (session, xml) = (client.open().await, invoice("1"));
    let send = async |changes: Value| {
        let mut request = send_request(&xml);
        request.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        client.try_send(&session, request).await.unwrap()
    };
    let content = |bytes: &[u8]| json!({ "encryptedInvoiceContent": BASE64.encode(bytes), "encryptedInvoiceHash": hash(bytes), "encryptedInvoiceSize": bytes.len() });
    assert_eq!(send(json!({ "encryptedInvoiceSize": 1 })).await.exception(), 21402);
    assert_eq!(send(json!({ "encryptedInvoiceHash": hash("") })).await.exception(), 21403);
    assert_eq!(send(json!({ "invoiceHash": "short" })).await.exception(), 21405);
    let iv_in_front = [&[9; 16][..], &encrypt(xml.as_bytes())].concat();
    for (changes, code) in
        [(json!({ "invoiceHash": hash("") }), 430), (content(&iv_in_front), 430), (content(&[1; 17]), 435)]
    {
        assert_eq!(client.row(&session, &send(changes).await).await["status"]["code"], code);
    }
    client.close(&session).await;
    assert_eq!(client.code(&session).await, 445);

    let mut request = client.open_request().await;
    request["encryption"]["encryptedSymmetricKey"] =
        wrap(&client.key("KsefTokenEncryption").await, &[7; 32]).into();
    assert_eq!(client.code(&client.post("/sessions/online", request).await.reference()).await, 415);
}

#[tokio::test(start_paused = true)]
async fn a_number_is_taken_once_for_each_seller_and_type() {
    let client = Client::new().await;
    let (first, second) = (client.open().await, client.open().await);
    let original = client.file(&first, invoice("FV 1")).await;
    let copy = client.file(&second, invoice(" FV \n 1 ").replace("123.00", "124.00")).await;
    assert_eq!(copy["status"]["code"], 440);
    assert_eq!(
        copy["status"]["extensions"],
        json!({ "originalKsefNumber": original["ksefNumber"], "originalSessionReferenceNumber": first })
    );
    assert!(copy["ksefNumber"].is_null());
    assert_eq!(client.copies()[1].outcome, Outcome::Duplicate { original: text(&original["ksefNumber"]) });
    assert_eq!(client.file(&second, invoice("FV 1").replace(">VAT<", ">ROZ<")).await["status"]["code"], 200);
    let other = Client::logged_in(&client.sandbox, OTHER_NIP).await;
    assert_eq!(
        other.file(&other.open().await, invoice("FV 1").replace(NIP, OTHER_NIP)).await["status"]["code"],
        200
    );
    let (reference, number) = (text(&original["referenceNumber"]), text(&original["ksefNumber"]));
    for (rest, code) in [
        (String::new(), 21173),
        (format!("/invoices/{reference}"), 21405),
        (format!("/invoices/{reference}/upo"), 21405),
        (format!("/invoices/ksef/{number}/upo"), 21178),
    ] {
        assert_eq!(other.get(&format!("/sessions/{first}{rest}")).await.exception(), code, "{rest}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_invoice_is_offline_by_its_flag_or_after_warsaw_midnight() {
    let mut client = Client::new().await;
    let mut flagged = send_request(invoice("1"));
    flagged["offlineMode"] = true.into();
    client.try_send(&client.open().await, flagged).await.unwrap();
    client.wait(13 * 3600 - 1).await;
    let (session, batch) = (client.open().await, client.uploaded(&zip(&[invoice("4")]), |_| ()).await);
    assert_eq!(client.file(&session, invoice("2")).await["invoicingMode"], "Online");
    wait(1).await;
    assert_eq!(client.file(&session, invoice("3")).await["invoicingMode"], "Offline");
    client.close(&batch).await;
    let marks: Vec<_> = client.copies().iter().map(|copy| (copy.offline, copy.marked_offline)).collect();
    assert_eq!(marks, [(true, true), (false, false), (false, true), (false, false)]);
}

#[tokio::test(start_paused = true)]
async fn a_rejected_invoice_is_corrected_technically_once() {
    let client = Client::new().await;
    let (session, broken) = (client.open().await, invoice("1").replace("</Fa>", ""));
    client.send(&session, &broken).await;
    let correct = async |xml: &str, of: &str, offline: bool| {
        let mut request = send_request(xml);
        (request["offlineMode"], request["hashOfCorrectedInvoice"]) = (offline.into(), hash(of).into());
        client.try_send(&session, request).await.unwrap()
    };
    let mended = with_attachment(&invoice("1"));
    assert_eq!(correct(&mended, &broken, false).await.exception(), 21405);
    assert_eq!(
        client.row(&session, &correct(&invoice("3"), "never sent", true).await).await["status"]["code"],
        200
    );
    assert_eq!(client.row(&session, &correct(&mended, &broken, true).await).await["status"]["code"], 200);
    assert_eq!(correct(&invoice("2"), &broken, true).await.exception(), 21166);
    assert_eq!(correct(&invoice("2"), &mended, true).await.exception(), 21167);
}

#[tokio::test(start_paused = true)]
async fn a_session_fills_up_and_runs_out() {
    let mut client = Client::new().await;
    client.cap_invoices(1).await;
    let (used, empty) = (client.open().await, client.open().await);
    client.send(&used, invoice("1")).await;
    assert_eq!(client.send(&used, invoice("2")).await.exception(), 21155);
    client.wait(12 * 3600).await;
    assert_eq!([client.code(&used).await, client.code(&empty).await], [200, 440]);
    let listed = client.get("/sessions?sessionType=Online&statuses=Cancelled").await.json;
    assert_eq!(
        listed["sessions"]
            .as_array()
            .unwrap()
            .iter()
            .map(|row| text(&row["referenceNumber"]))
            .collect::<Vec<_>>(),
        [empty]
    );
}

#[tokio::test(start_paused = true)]
async fn errors_come_in_either_format() {
    let client = Client::new().await;
    assert_eq!(client.get("/sessions/none").await.exception(), 21173);
    let problem = client.with_header("x-error-format", "problem-details").get("/sessions/none").await;
    assert_eq!(
        (problem.header("content-type"), &problem.json["errors"][0]["code"]),
        ("application/problem+json", &json!(21173))
    );
}
