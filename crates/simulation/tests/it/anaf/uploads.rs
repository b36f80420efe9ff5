//! Uploads that get an answer.

use kwit_sandbox::AnafEffect::*;

use super::*;

#[tokio::test(start_paused = true)]
async fn an_invoice_costs_three_calls_and_gets_its_zip() {
    let world = world([]).await;
    let detail = send_one(&world).await;
    assert_filed_once(&world, &detail);
    let accepted = detail.history.iter().find(|entry| entry.state == State::Accepted).unwrap();
    assert!(accepted.at < detail.invoice.created_at + Duration::from_secs(1));
    let routes: Vec<_> = world.sandbox.ledger().unwrap().calls.iter().map(|call| call.route).collect();
    assert_eq!(routes, [Route::AnafToken, Route::AnafUpload, Route::AnafStatus, Route::AnafDownload]);

    let receipt = world.engine.invoices(ALL).receipt(detail.invoice.id).await.unwrap();
    assert_eq!((receipt.media_type.as_str(), &receipt.bytes[..2]), ("application/zip", &b"PK"[..]));
    let signature = format!("semnatura_{}.xml", detail.invoice.network_id.unwrap());
    assert!(String::from_utf8_lossy(&receipt.bytes).contains(&signature));
    // Five working days from Tuesday the 2nd, to midnight in Bucharest.
    assert_eq!(detail.invoice.deadline_at, "2027-02-09T22:00:00Z".parse().ok());
}

#[tokio::test(start_paused = true)]
async fn the_document_chooses_the_route_and_its_parameters() {
    let world = world([]).await;
    let _node = world.start();
    let with_buyer_id = |xml: String, id: &str| {
        let start = xml.rfind("<cac:PartyTaxScheme>").unwrap();
        let end = xml.rfind("<cac:PartyLegalEntity>").unwrap();
        let name = "Imaginar SA</cbc:RegistrationName>";
        [&xml[..start], &xml[end..]]
            .concat()
            .replace(name, &format!("{name}<cbc:CompanyID>{id}</cbc:CompanyID>"))
    };
    let abroad = |xml: String| {
        let (start, end) = xml.split_once("RO-BV").unwrap();
        format!("{start}Bayern{}", end.replacen(">RO<", ">DE<", 1))
    };
    let credit_note = xml(&world, "credit-1")
        .replace("InvoiceTypeCode>380", "InvoiceTypeCode>381")
        .replace("InvoicedQuantity", "CreditedQuantity")
        .replace("Invoice", "CreditNote");
    let cases = [
        (xml(&world, "firm-1"), ("UBL", false, false, false)),
        (with_buyer_id(xml(&world, "no-vat-1"), "8888888886"), ("UBL", false, false, false)),
        (with_buyer_id(xml(&world, "person-1"), "0000000000000"), ("UBL", true, false, false)),
        (abroad(xml(&world, "abroad-1").replace("RO8888888886", "DE999999999")), ("UBL", false, true, false)),
        (abroad(xml(&world, "registered-here-1")), ("UBL", false, false, false)),
        (xml(&world, "self-1").replace(">380<", ">389<"), ("UBL", false, false, true)),
        (credit_note, ("CN", false, false, false)),
    ];
    for (xml, expected) in cases {
        let detail = world.verdict(hand_in(&world, xml).await, MINUTE).await;
        assert_filed_once(&world, &detail);
        let it = uploads(&world).pop().unwrap();
        assert_eq!(
            (it.standard.as_str(), it.consumer, it.foreign, it.self_billed),
            expected,
            "{}",
            it.number
        );
    }
}

#[tokio::test(start_paused = true)]
async fn each_refusal_of_the_content_is_a_rejection_in_anafs_words() {
    let reason = "[BR-RO-110] <county> & \"code\"".to_owned();
    for (effect, words) in [
        (Invalid { reason: reason.clone() }, reason.as_str()),
        (SchemaError, "Fisierul transmis nu este valid."),
        (NotTakenIn, "XML cu erori nepreluat de sistem"),
    ] {
        let world = world([own(effect)]).await;
        let detail = send_one(&world).await;
        assert!(assert_stopped(&detail, State::Rejected, "invoice-rejected").starts_with(words));
        assert_eq!(calls(&world, Route::AnafUpload).len(), 1);
    }
}

#[tokio::test(start_paused = true)]
async fn a_lack_of_rights_blocks_until_a_retry() {
    let world = world([own(NoRights).once()]).await;
    let detail = send_one(&world).await;
    assert!(assert_stopped(&detail, State::Blocked, "no-permission").starts_with("Nu aveti drept in SPV"));
    let _node = world.start();
    world.engine.invoices(ALL).retry(detail.invoice.id, decision()).await.unwrap();
    assert_filed_once(&world, &world.verdict(detail.invoice.id, MINUTE).await);
}

#[tokio::test(start_paused = true)]
async fn an_upload_that_cannot_have_arrived_simply_goes_again() {
    let bad_request = Effect::HttpError { status: 400, html: false, after_effect: false };
    for effect in [
        Effect::Refuse,
        Effect::FirewallBlock,
        Effect::ExpireAccessToken,
        Effect::Throttle { retry_after: 90 },
        bad_request,
    ] {
        let world = world([on_upload(effect)]).await;
        let detail = send_one(&world).await;
        assert_filed_once(&world, &detail);
        assert_eq!((detail.attempts.len(), uploads(&world).len()), (2, 1));
        assert!(detail.history.iter().all(|entry| entry.state != State::Reconciling));
    }
}

#[tokio::test(start_paused = true)]
async fn a_failed_read_gives_no_verdict() {
    for route in [Route::AnafStatus, Route::AnafDownload] {
        let technical = Effect::Exception { code: 7, after_effect: true };
        for effect in [
            Effect::FirewallPage { after_effect: false },
            Effect::TruncateReply,
            Effect::LoseReply,
            technical,
        ] {
            let world = world([Fault::new(effect).on(route).times(2)]).await;
            let detail = send_one(&world).await;
            assert_filed_once(&world, &detail);
            assert!(detail.invoice.receipt_ready && detail.attempts.len() == 1, "{detail:#?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_receipt_in_other_bytes_is_kept() {
    let world = world([own(RewrittenCopy)]).await;
    assert!(send_one(&world).await.invoice.receipt_ready);
}

#[tokio::test(start_paused = true)]
async fn an_expired_file_is_not_asked_for_again_and_again() {
    let world = world([own(FileExpired)]).await;
    let detail = send_one(&world).await;
    let _node = world.start();
    sleep(DAY).await;
    assert_filed_once(&world, &detail);
    assert_eq!((detail.invoice.receipt_ready, calls(&world, Route::AnafDownload).len()), (false, 1));

    let (invoices, id) = (world.engine.invoices(ALL), detail.invoice.id);
    assert_stopped(&detail, State::Accepted, "receipt-lost");
    assert_eq!(world.engine.care(ALL).counts(None).await.unwrap().total, 1);
    let seen = invoices.resolve(id, kwit_engine::Resolution::Elsewhere, decision()).await.unwrap();
    assert_eq!((seen.state, seen.problem), (State::Accepted, None));
    assert_eq!(invoices.receipt(id).await.unwrap_err().slug(), "not-found");
}

#[tokio::test(start_paused = true)]
async fn a_nok_without_its_reasons_is_no_rejection() {
    let world = world([own(Invalid { reason: "x".to_owned() }), own(FileExpired)]).await;
    assert_stopped(&send_one(&world).await, State::Blocked, "reasons-unavailable");
}

#[tokio::test(start_paused = true)]
async fn a_month_is_not_complete_without_its_receipts() {
    let world = world([Fault::new(Effect::LoseReply).on(Route::AnafDownload)]).await;
    let (month, _node) = (kwit_core::Month::of(world.today()).previous(), world.start());
    world.verdict(hand_in(&world, romanian::invoice(SELLER, "A-1", month.last_day())).await, DAY).await;
    let reasons = async || world.engine.books(ALL).known_month_end(None, month).await.unwrap().reasons;
    assert_eq!(reasons().await[0].code, "receipts-not-archived");
    world.sandbox.clear_faults().unwrap();
    sleep(2 * DAY).await;
    assert_eq!(reasons().await, []);
}
