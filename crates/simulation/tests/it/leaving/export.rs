//! A client's whole export.

use super::*;

#[tokio::test(start_paused = true)]
async fn an_export_has_all_of_one_client_and_no_secret() {
    let world = World::new(Setup::default()).await;
    furnish(&world, "stayer", &nip(1)).await;
    let (leaver, own) = furnish(&world, "zzleaver", &nip(2)).await;
    let files = export(&world, &leaver).await;

    let invoices = world.engine.invoices(ALL);
    assert_eq!(
        only(&files, "sent/accepted/2027-02/", &format!("{own}.xml")),
        invoices.document(own).await.unwrap().1
    );
    assert_eq!(
        only(&files, "sent/", &format!("{own}.receipt.xml")),
        invoices.receipt(own).await.unwrap().bytes
    );
    assert_eq!(parsed(only(&files, "sent/", ".source.json"))["invoice"]["number"], "zzleaver/own");
    let record = parsed(only(&files, "sent/rejected/", ".json"));
    assert_eq!(record["attempts"][0]["outcome"], "rejected");
    assert_eq!(record["history"].as_array().unwrap().last().unwrap()["state"], "rejected");
    assert_eq!(only(&files, "sent/cancelled/", ".xml"), fa3(SELLER, "zzleaver/cancelled", world.today()));
    let record = parsed(only(&files, "received/", ".json"));
    assert_eq!([&record["note"], &record["responses"][0]["status"]], ["zzleaver's note", "accepted"]);
    let lines = |name: &str| files[name].iter().filter(|&&byte| byte == b'\n').count();
    assert_eq!(["sent.csv", "received.csv", "stripe.jsonl"].map(lines), [5, 2, 1]);
    let (summary, settings) = (parsed(&files["export.json"]), parsed(&files["settings.json"]));
    assert_eq!([&summary["sent"], &summary["received"], &summary["responses"]], [4, 1, 1]);
    assert_eq!(settings["credentials"][0]["secrets"], json!(["token"]));
    assert_eq!(settings["webhooks"][0]["origin"], "http://127.0.0.1");
    assert!(settings["sources"]["stripe"].is_object() && !files.contains_key("LEFT-OUT.txt"));
    let key = world
        .engine
        .keys(ALL)
        .list(Some(leaver.clone()), Paging::default())
        .await
        .unwrap()
        .items
        .remove(0)
        .prefix;
    for (name, bytes) in &files {
        let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_./".contains(c);
        assert!(name.chars().all(is_plain) && !name.contains(".."), "{name}");
        let text = String::from_utf8_lossy(bytes);
        for foreign in ["stayer", &nip(1), "hook-secret", "whsec_", "rk_test", &key, "\"sandbox\""] {
            assert!(!text.contains(foreign), "{name} has {foreign}");
        }
    }

    served(&world, sleep(HOUR)).await;
    let session = invoices.session_receipt(own).await.unwrap().bytes;
    let later = export(&world, &leaver).await;
    let sessions: Vec<_> =
        later.iter().filter(|(name, _)| name.starts_with("sent/session-receipts/")).collect();
    assert!(sessions.len() == 2 && sessions.iter().any(|(_, bytes)| **bytes == session));
}

#[tokio::test(start_paused = true)]
async fn an_export_says_what_it_lacks_and_fails_if_an_erasure_overtakes_it() {
    let world = World::new(Setup::default()).await;
    let (client, clients) = (create(&world, "acme").await, world.engine.clients(ALL));
    let sold = sell(&world, &client, "FV/1").await.unwrap();
    let mut export = clients.export(client.clone()).await.unwrap();
    while !export.next_parts().await.unwrap().unwrap().iter().any(|part| part.name == "sent.csv") {}
    let late = sell(&world, &client, "FV/2").await.unwrap();
    while export.next_parts().await.unwrap().is_some() {}
    let missing = export.summary().missing;
    assert_eq!((missing.verdicts, missing.added_meanwhile, missing.notes().len()), (1, 1, 2));

    for id in [sold, late] {
        world.engine.invoices(ALL).cancel(id, decision()).await.unwrap();
    }
    let mut export = clients.export(client.clone()).await.unwrap();
    export.next_parts().await.unwrap();
    erase(&world, &client).await.unwrap();
    create(&world, "acme").await;
    assert_eq!(export.next_parts().await.unwrap_err().slug(), "client-erased");
}
