use serde_json::{Value, json};

use crate::client::*;

#[tokio::test(start_paused = true)]
async fn invoices_of_either_archive_succeed_or_fail_one_by_one() {
    for pack in [tar_gz, zip] {
        let client = Client::new().await;
        let huge = invoice("4") + &" ".repeat(3_100_000);
        let files = [
            invoice("1"),
            "junk".into(),
            invoice("1"),
            huge,
            with_attachment(&invoice("5")) + &" ".repeat(2_000_000),
        ];
        let session = client.uploaded(&pack(&files), |_| ()).await;
        assert_eq!(
            (client.code(&session).await, client.copies().len()),
            (json!(100), 0),
            "only the close takes it in"
        );
        assert_eq!(client.close(&session).await.status, 204);
        assert_eq!(client.close(&session).await.exception(), 21180);

        let rows = client.rows(&session).await;
        assert_eq!(
            rows.iter().map(|row| &row["status"]["code"]).collect::<Vec<_>>(),
            [200, 450, 440, 430, 200]
        );
        assert_eq!(
            rows.iter().map(|row| text(&row["invoiceHash"])).collect::<Vec<_>>(),
            files.each_ref().map(hash)
        );
        assert_eq!(rows[4]["invoiceFileName"], "4.xml");
        assert_eq!(
            client.get(&format!("/sessions/{session}/invoices/failed")).await.json["invoices"]
                .as_array()
                .unwrap()
                .len(),
            3
        );
        let status = client.session(&session).await;
        assert_eq!(
            [&status["invoiceCount"], &status["successfulInvoiceCount"], &status["failedInvoiceCount"]],
            [5, 2, 3]
        );
        assert_eq!(
            client.follow(&status["upo"]["pages"][0]["downloadUrl"]).await.text.matches("<Dokument>").count(),
            2
        );
        assert_eq!(
            client.get(&format!("/invoices/ksef/{}", text(&rows[4]["ksefNumber"]))).await.text,
            files[4]
        );
    }
}

#[tokio::test(start_paused = true)]
async fn lists_come_in_pages() {
    let client = Client::new().await;
    let session = client.batch(&tar_gz(&invoices(30))).await;
    let (path, mut token, mut ordinals) =
        (format!("/sessions/{session}/invoices"), String::new(), Vec::new());
    for last in [false, false, true] {
        let page = client.with_header("x-continuation-token", &token).get(&path).await.json;
        ordinals.extend(
            page["invoices"].as_array().unwrap().iter().map(|row| row["ordinalNumber"].as_u64().unwrap()),
        );
        token = page["continuationToken"].as_str().unwrap_or_default().to_owned();
        assert_eq!(token.is_empty(), last);
    }
    assert_eq!(ordinals, Vec::from_iter(1..=30));
    assert_eq!(client.with_header("x-continuation-token", "10.00").get(&path).await.exception(), 21418);
    assert_eq!(client.get(&format!("{path}?pageSize=1001")).await.exception(), 21405);
}

#[tokio::test(start_paused = true)]
async fn metadata_is_filtered_and_paged() {
    let client = Client::new().await;
    let files = invoices(12);
    client.batch(&zip(&files)).await;
    let range = json!({ "dateType": "Issue", "from": "2026-12-21T00:00:00" });
    let all = json!({ "subjectType": "Subject1", "dateRange": range });
    assert_eq!(client.post("/invoices/query/metadata", all.clone()).await.json["hasMore"], true);
    let rest = client.post("/invoices/query/metadata?pageOffset=1", all.clone()).await.json;
    assert_eq!((&rest["hasMore"], rest["invoices"].as_array().unwrap().len()), (&json!(false), 2));

    let buyer = Client::logged_in(&client.sandbox, OTHER_NIP).await;
    assert_eq!(buyer.post("/invoices/query/metadata", all).await.json["invoices"], json!([]));
    let one = json!({ "subjectType": "Subject2", "dateRange": range, "invoiceNumber": "FV/7" });
    let found = buyer.post("/invoices/query/metadata", one).await.json["invoices"].take();
    let [found] = &found.as_array().unwrap()[..] else { panic!("{found}") };
    assert_eq!(found["invoiceHash"], hash(&files[6]));
    assert_eq!([&found["netAmount"], &found["vatAmount"], &found["grossAmount"]], [100.0, 23.0, 123.0]);
    let stranger = Client::logged_in(&client.sandbox, "3333333333").await;
    assert_eq!(
        stranger.get(&format!("/invoices/ksef/{}", text(&found["ksefNumber"]))).await.exception(),
        21164
    );
}

#[tokio::test(start_paused = true)]
async fn a_bad_package_fails_as_a_whole() {
    let client = Client::new().await;
    client.cap_invoices(3).await;
    let good = tar_gz(&invoices(3));
    let intact: fn(&mut Value) = |_| ();
    for (archive, amend, code) in [
        (good.clone(), (|request| request["batchFile"]["fileHash"] = hash("").into()) as fn(&mut Value), 405),
        (good.clone(), |request| request["batchFile"]["fileParts"][1]["fileHash"] = hash("").into(), 405),
        (good.clone(), |request| request["batchFile"]["compressionType"] = "Zip".into(), 430),
        (good[..good.len() - 4].to_vec(), intact, 430),
        (tar_gz(&invoices(4)), intact, 420),
        (zip(&[]), intact, 440),
    ] {
        let session = client.uploaded(&archive, amend).await;
        assert_eq!(client.close(&session).await.status, 204);
        assert_eq!(client.code(&session).await, code);
    }
    assert_eq!(client.copies(), []);
    assert_eq!(client.code(&client.batch(&good).await).await, 200);
    assert_eq!(client.code(&client.batch(&good).await).await, 445);
}

#[tokio::test(start_paused = true)]
async fn uploads_are_checked_and_have_a_deadline() {
    let mut client = Client::new().await;
    let batch = client.open_batch(&zip(&invoices(1)), |_| ()).await;
    let (link, part) = &batch.parts[1];
    let with_token = client.with_header("x-ms-blob-type", "BlockBlob");
    assert_eq!(with_token.raw("PUT", link, "*/*", part.clone()).await.unwrap().status, 400);
    assert_eq!(
        Client::anonymous(&client.sandbox).raw("PUT", link, "*/*", part.clone()).await.unwrap().status,
        400
    );
    client.upload(&batch.parts[0]).await;
    assert_eq!(client.close(&batch.session).await.exception(), 21205);
    client.wait(40 * 60 - 1).await;
    assert_eq!(client.upload(&(link.clone(), vec![0; 16])).await.status, 201);
    assert_eq!(client.close(&batch.session).await.exception(), 21157);
    wait(1).await;
    assert_eq!(client.upload(&batch.parts[1]).await.status, 403);
    client.wait(12 * 3600).await;
    assert_eq!(client.close(&batch.session).await.exception(), 21208);
    assert_eq!(client.code(&batch.session).await, 440);
}

#[tokio::test(start_paused = true)]
async fn the_right_to_send_attachments_can_be_revoked() {
    let client = Client::new().await;
    let archive = zip(&[with_attachment(&invoice("1"))]);
    for (route, allowed, code) in
        [("/testdata/attachment/revoke", false, 415), ("/testdata/attachment", true, 200)]
    {
        client.post(route, json!({ "nip": NIP })).await;
        assert_eq!(client.get("/permissions/attachments/status").await.json["isAttachmentAllowed"], allowed);
        assert_eq!(client.rows(&client.batch(&archive).await).await[0]["status"]["code"], code);
    }
}
