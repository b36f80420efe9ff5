//! A client's erasure.

use super::*;

on_both_engines!(
    every_table_is_erased_or_declared_free_of_clients,
    nothing_of_the_client_is_left_and_its_neighbour_is_untouched,
    what_races_with_an_erasure_is_either_finished_or_refused,
);

/// In real time.
async fn world_on(database: &Database) -> World {
    let mut setup =
        Setup { location: database.location.clone(), start: Timestamp::now(), ..Setup::default() };
    (setup.config.idle_poll, setup.latency) = (Duration::from_millis(50), Duration::ZERO);
    World::new(setup).await
}

/// By another process, since closing a file here would release SQLite's locks on it.
fn sqlite_files(location: &Location) -> Option<Vec<u8>> {
    let Location::Sqlite(path) = location else { return None };
    let read =
        std::process::Command::new("cat").arg(path).arg(path.with_extension("db-wal")).output().unwrap();
    assert!(read.status.success());
    Some(read.stdout)
}

async fn every_table_is_erased_or_declared_free_of_clients(database: Database) {
    let world = world_on(&database).await;
    let free: BTreeSet<_> = FREE_OF_CLIENTS.iter().map(|&(table, _)| table).collect();
    assert!(free.is_disjoint(&erased_tables()));
    let (known, present) = (&free | &erased_tables(), dump(&world).await);
    let present: BTreeSet<_> = present.keys().map(String::as_str).collect();
    let undecided: Vec<_> = present.symmetric_difference(&known).collect();
    assert!(
        undecided.is_empty(),
        "say in store/src/leaving/tables.rs how a client is erased from {undecided:?}"
    );
}

async fn nothing_of_the_client_is_left_and_its_neighbour_is_untouched(database: Database) {
    let world = world_on(&database).await;
    let everyone = WebhookSettings {
        client: Some(Audience::All),
        url: "http://127.0.0.1/all".into(),
        ..Default::default()
    };
    world.engine.webhooks(ALL).create(everyone).await.unwrap();
    let (stayer, _) = furnish(&world, "stayer", &nip(1)).await;
    let (before, exported) = (dump(&world).await, export(&world, &stayer).await);
    let (leaver, own) = furnish(&world, "zzleaver", &nip(2)).await;

    let stored =
        world.store().read(move |tx| tx.invoice(own).and_then(|it| tx.packed_files(it.unwrap().key)));
    let frames = stored.await.unwrap().map(|packed| packed.unwrap().frame().to_vec());
    let texts = [leaver.to_string(), "zzleaver/own".to_owned(), nip(2), own.to_string()];
    let traces = texts.iter().map(String::as_bytes).chain(frames.iter().map(|frame| &frame[..48]));
    let found_in_files = || {
        let files = sqlite_files(&database.location)?;
        Some(traces.clone().filter(|trace| files.windows(trace.len()).any(|it| it == *trace)).count())
    };
    assert!(found_in_files().is_none_or(|count| count == 6));

    erase(&world, &leaver).await.unwrap();
    assert!(found_in_files().is_none_or(|count| count == 0));
    let after = dump(&world).await;
    texts.iter().for_each(|text| assert_eq!(rows_with(&after, text), [""; 0]));
    for (table, rows) in &before {
        match table.as_str() {
            "answers" | "duties" | "nodes" | "settings" | "grants" | "quotas" | "network_limits" => {}
            // A server has been at work on these meanwhile.
            "accounts" | "credentials" | "webhooks" => assert_eq!(after[table].len(), rows.len(), "{table}"),
            _ => assert_eq!(&after[table], rows, "{table}"),
        }
    }
    assert!(
        !rows_with(&after, &format!("context=PL{SELLER}")).is_empty(),
        "the shared quota is still in use"
    );
    let invoices =
        |files: BTreeMap<String, _>| Vec::from_iter(files.into_iter().filter(|(name, _)| name.contains('/')));
    assert_eq!(invoices(export(&world, &stayer).await), invoices(exported));
    let next = sell(&world, &stayer, "next").await.unwrap();
    assert_eq!(served(&world, world.verdict(next, MINUTE)).await.invoice.state, State::Accepted);
}

async fn what_races_with_an_erasure_is_either_finished_or_refused(database: Database) {
    let world = world_on(&database).await;
    let leaver = &create(&world, "zzleaver").await;
    let sending = async {
        let mut taken = BTreeSet::new();
        for round in 0.. {
            match sell(&world, leaver, &format!("FV/{round}")).await {
                Ok(_) => taken.insert(format!("FV/{round}")),
                Err(error) => return (taken, error.slug()),
            };
            // It hands in the next one at the very moment at which the erasure may begin.
            while world
                .engine
                .clients(ALL)
                .erasure_plan(leaver.clone())
                .await
                .is_ok_and(|it| it.check(false).is_err())
            {
                sleep(Duration::from_millis(5)).await;
            }
            sleep(Duration::from_millis(round * 50)).await;
        }
        unreachable!()
    };
    let receiving = async |lane: usize| {
        for round in 0.. {
            let file = fa3(&nip(lane), &format!("IN/{round}"), world.today());
            if let Err(error) = world.engine.inbox(ALL).add(Some(leaver.clone()), file.into()).await {
                return error.slug();
            }
        }
        unreachable!()
    };
    let erasing = async {
        while obstacles(&world, leaver).await.is_empty() {
            sleep(Duration::from_millis(5)).await;
        }
        while let Err(error) = erase(&world, leaver).await {
            assert_eq!(error.slug(), "work-under-way", "{error}");
            sleep(Duration::from_millis(5)).await;
        }
    };
    let all = async { tokio::join!(sending, receiving(1), receiving(2), erasing) };
    let ((taken, refusal), first, second, ()) = served(&world, all).await;
    assert!([refusal, first, second].iter().all(|slug| ["unknown-client", "client-erased"].contains(slug)));
    let filed: BTreeSet<_> =
        world.sandbox.ledger().unwrap().copies.into_iter().filter_map(|it| it.number).collect();
    assert!(!taken.is_empty() && filed == taken, "{taken:?} were taken in, and {filed:?} filed");
    assert_eq!(tables_in_use(&dump(&world).await), [""; 0]);
}

/// Those that have rows although only `local` exists, apart from the calls that still count.
fn tables_in_use(dump: &Dump) -> Vec<String> {
    let is_left = |table: &str, row: &String| match table {
        "clients" => !row.starts_with("name=local "),
        "quotas" | "network_limits" => !row.contains("context= ") && !row.contains("context=#"),
        "capped_calls" => !row.contains("cap=#"),
        "grants" => !row.contains("client= "),
        "host_circuits" => !row.contains("host= "),
        _ => true,
    };
    let left = erased_tables()
        .into_iter()
        .flat_map(|table| Some((table, dump[table].iter().find(|row| is_left(table, row))?)));
    left.map(|(table, row)| format!("{table}: {row}")).collect()
}

#[tokio::test(start_paused = true)]
async fn on_every_network_both_sides_are_exported_and_leave_nothing() {
    let mut filled = BTreeSet::new();
    for way in Way::FETCHED {
        let world = World::new(Setup::default()).await;
        let (trade, engine) = (Trade::open(&world, way).await, &world.engine);
        let node = world.start();
        let sold = trade.sell("A-1").await;
        assert_eq!(world.verdict(sold, HOUR).await.invoice.state, State::Accepted);
        trade.supply(trade.document("B-{n}"), 1, MINUTE);
        sleep(MINUTE * 2).await;
        engine.inbox(ALL).sync_now(None, SyncOptions::default()).await.unwrap();
        sleep(MINUTE * 20).await;
        let bought = trade.received().await.pop().unwrap();
        let answer = NewAnswer { status: BuyerAnswer::Accepted, reason_code: None, reason: None };
        engine.responses(ALL).answer(bought.id, answer, "buyer").await.unwrap();
        let payment = NewPayment {
            reference: "bank-1".into(),
            amount: "1.00".parse().unwrap(),
            date: world.today(),
            note: None,
        };
        engine.responses(ALL).add_payment(sold, payment, "seller").await.unwrap();
        if way.carries_answers() {
            assert!(obstacles(&world, &Trade::buyer()).await.contains(&"responses-under-way".to_owned()));
        }
        sleep(HOUR).await;

        let (seller, buyer) = (export(&world, &Trade::seller()).await, export(&world, &Trade::buyer()).await);
        assert_eq!(only(&seller, "sent/accepted/", &format!("{sold}.xml")), trade.document("A-1").as_bytes());
        assert_eq!(
            parsed(only(&seller, "sent/", &format!("{sold}.json")))["responses"][0]["reference"],
            "bank-1"
        );
        assert_eq!(seller.keys().filter(|name| name.contains(".receipt.")).count(), 1, "{way:?}");
        assert_eq!(Sha256::of(only(&buyer, "received/", &format!("{}.xml", bought.id))), bought.sha256);
        let has = |part| buyer.keys().any(|name| name.contains(&format!("{}.{part}", bought.id)));
        assert_eq!(
            (has("envelope-1"), has("response-1")),
            (bought.has_envelope, way.carries_answers()),
            "{way:?}"
        );
        assert!(!buyer.keys().any(|name| name.starts_with("sent/")));

        filled.extend(
            dump(&world).await.into_iter().filter(|(_, rows)| !rows.is_empty()).map(|(table, _)| table),
        );
        for client in [Trade::seller(), Trade::buyer()] {
            erase(&world, &client).await.unwrap();
        }
        sleep(HOUR * 50).await;
        node.stop().await;
        assert_eq!(tables_in_use(&dump(&world).await), [""; 0], "{way:?}");
        engine.carry_on_erasures().await;
        let left = dump(&world).await;
        assert_eq!([rows_with(&left, "context=#"), rows_with(&left, "cap=#")], [[""; 0]; 2], "{way:?}");
    }
    let of_other_networks = "capped_calls inbox_envelopes inbox_items keychains lifecycle_feeds lifecycle_messages lifecycle_notices";
    of_other_networks
        .split(' ')
        .for_each(|table| assert!(filled.contains(table), "{table} was never filled"));
}

#[tokio::test(start_paused = true)]
async fn each_kind_of_work_refuses_an_erasure_until_it_is_dealt_with() {
    let world = World::new(Setup::default()).await;
    let (engine, client) = (&world.engine, &create(&world, "acme").await);
    let tenant = &TenantScope::Client(client.clone());
    let refuses = async |codes: &[&str], advice: &str| {
        let before = dump(&world).await;
        assert_eq!(obstacles(&world, client).await, codes);
        let refusal = erase(&world, client).await.unwrap_err();
        assert!(refusal.slug() == "work-under-way" && refusal.to_string().contains(advice), "{refusal}");
        assert_eq!(dump(&world).await["clients"], before["clients"]);
    };

    let upload = engine.intake(tenant).begin_upload(false);
    let bytes = fa3(SELLER, "FV/1", world.today());
    let file =
        Submission { format: Format::of(&bytes), bytes, options: IntakeOptions::default(), name: None };
    let queued =
        upload.store(upload.check(vec![file]).await.unwrap()).await.unwrap().remove(0).unwrap().invoice.id;
    refuses(&["invoices-under-way", "upload-open"], "1 queued").await;
    engine.invoices(ALL).cancel(queued, decision()).await.unwrap();
    refuses(&["upload-open"], "Wait for it to end").await;
    upload.finish().await.unwrap();

    let webhook = WebhookSettings { url: "http://127.0.0.1/hook".into(), ..WebhookSettings::default() };
    let webhook = engine.webhooks(tenant).create(webhook).await.unwrap().about.id;
    engine.inbox(tenant).add(None, fa3(&nip(1), "IN/1", world.today()).into()).await.unwrap();
    refuses(&["events-unsent"], &webhook.to_string()).await;
    engine
        .webhooks(ALL)
        .update(webhook, WebhookChanges { disabled: Some(true), ..Default::default() })
        .await
        .unwrap();

    let key = rcgen::KeyPair::generate().unwrap();
    let certificate = rcgen::CertificateParams::default().self_signed(&key).unwrap().pem();
    let credential = |fields: Value| serde_json::from_value::<NewCredential>(fields).unwrap();
    let own = json!({"channel": "PL-KSEF", "nip": SELLER, "certificate": certificate, "private_key": key.serialize_pem()});
    let lender = engine.credentials(tenant).put(None, credential(own)).await.unwrap().id;
    let borrowed = json!({"channel": "PL-KSEF", "client": "other", "nip": nip(3), "uses": lender});
    engine.credentials(ALL).put(None, credential(borrowed)).await.unwrap();
    refuses(&["credential-lent"], "of `other`").await;
    erase(&world, &"other".parse().unwrap()).await.unwrap();
    assert_eq!(engine.credentials(ALL).test(lender).await.unwrap().status.as_str(), "working");

    world
        .sandbox
        .script(Fault::new(KsefEffect::SlowEnrollment { duration: HOUR.try_into().unwrap() }).once())
        .unwrap();
    engine.credentials(ALL).enroll(Some(lender), credential(json!({})), Default::default()).await.unwrap();
    refuses(&["enrollment-pending"], "--clear enrollment").await;
    engine.credentials(ALL).put(Some(lender), credential(json!({"enrollment": null}))).await.unwrap();

    for route in [KsefRoute::InvoiceUpoByNumber, KsefRoute::UpoLink] {
        world.sandbox.script(Fault::new(Effect::TruncateReply).on(route)).unwrap();
    }
    let sold = sell(&world, client, "FV/2").await.unwrap();
    assert_eq!(served(&world, world.verdict(sold, HOUR)).await.invoice.state, State::Accepted);
    refuses(&["receipts-wanted"], "--give-up-receipts").await;
    assert!(
        String::from_utf8_lossy(&export(&world, client).await["LEFT-OUT.txt"])
            .starts_with("Receipts that have not been archived yet: 1.")
    );
    let request = EraseRequest { give_up_receipts: true, ..confirmed(client) };
    engine.clients(ALL).begin_erasure(client.clone(), request).await.unwrap().finish(|_| {}).await.unwrap();
    assert_eq!(tables_in_use(&dump(&world).await), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_sync_in_mid_run_refuses_an_erasure_until_its_client_is_disabled() {
    let world = World::new(Setup::default()).await;
    let (trade, buyer) = (Trade::open(&world, Way::Anaf).await, Trade::buyer());
    trade.supply(trade.document("B-{n}"), 200, HOUR);
    world.sandbox.script(Fault::new(Effect::TruncateReply).on(AnafRoute::AnafDownload).skip(50)).unwrap();
    let _node = world.start();
    while trade.received().await.is_empty() {
        sleep(Duration::from_millis(20)).await;
    }
    assert!(trade.received().await.len() < 200, "the sync has ended");
    assert!(erase(&world, &buyer).await.unwrap_err().to_string().contains("kwit clients disable buyer"));
    let disabled = ClientSettings { disabled: Some(true), ..ClientSettings::default() };
    world.engine.clients(ALL).update(buyer.clone(), disabled).await.unwrap();
    erase(&world, &buyer).await.unwrap();
    sleep(HOUR).await;
    let left = dump(&world).await;
    assert!(
        rows_with(&left, "8888888886").is_empty()
            && left["inbox"].is_empty()
            && left["inbox_items"].is_empty()
    );
}

#[tokio::test(start_paused = true)]
async fn an_erasure_that_is_cut_short_leaves_the_client_unusable_and_is_carried_on() {
    let world = World::new(Setup::default()).await;
    let (engine, (client, own)) = (&world.engine, furnish(&world, "zzleaver", &nip(2)).await);
    let (clients, tenant) = (engine.clients(ALL), &TenantScope::Client(client.clone()));
    let cursor =
        engine.webhooks(ALL).events(EventFilter::default(), Paging::first(1000)).await.unwrap().cursor;
    let stale = clients.begin_erasure(client.clone(), confirmed(&client)).await.unwrap();

    let key = NewKey { client: None, scopes: vec![Scope::Read], label: None };
    let refusals = [
        sell(&world, &client, "FV/9").await.map(drop),
        engine.inbox(tenant).add(None, fa3(&nip(1), "IN/9", world.today()).into()).await.map(drop),
        engine.invoices(ALL).retry(own, decision()).await.map(drop),
        engine.keys(tenant).create(key).await.map(drop),
        engine.credentials(tenant).put(None, token_credential(SELLER)).await.map(drop),
        clients
            .update(client.clone(), ClientSettings { disabled: Some(false), ..Default::default() })
            .await
            .map(drop),
        clients.create(client.clone(), ClientSettings::default()).await.map(drop),
        clients.export(client.clone()).await.map(drop),
    ];
    let slugs = refusals.map(|refusal| refusal.unwrap_err().slug());
    assert_eq!((&slugs[..2], &slugs[2..]), (&["unknown-client"; 2][..], &["client-erased"; 6][..]));

    // Each attempt is killed after its first piece, and every list must still be readable.
    let mut kills = 0;
    while clients.get(client.clone()).await.is_ok_and(|it| it.erasing) {
        engine.invoices(ALL).list(InvoiceFilter::default(), Paging::default()).await.unwrap();
        engine.inbox(ALL).list(InboxFilter::default(), Paging::default()).await.unwrap();
        engine.care(ALL).list(Default::default(), Paging::default()).await.unwrap();
        engine.webhooks(ALL).events(EventFilter::default(), Paging::default()).await.unwrap();
        let (again, killed) = (
            clients.begin_erasure(client.clone(), confirmed(&client)).await.unwrap(),
            CancellationToken::new(),
        );
        killed.run_until_cancelled(again.finish(|_| killed.cancel())).await;
        kills += 1;
    }
    assert!(kills > 8, "{kills}");
    assert_eq!(tables_in_use(&dump(&world).await), [""; 0]);

    // The new client inherits nothing, and the first erasure, which only now goes on, takes nothing of it.
    create(&world, "zzleaver").await;
    let new = hand_in(&world, &client, json_invoice(&world, &nip(2), "other content"), Some("zzleaver"))
        .await
        .unwrap();
    engine.invoices(ALL).cancel(new, decision()).await.unwrap();
    stale.finish(|_| {}).await.unwrap();
    assert_eq!(world.invoice(new).await.history.len(), 2);
    let events =
        engine.webhooks(ALL).events(EventFilter::default(), Paging { cursor: Some(cursor), limit: None });
    assert_eq!(events.await.unwrap().items.len(), 1);

    drop(clients.begin_erasure(client.clone(), confirmed(&client)).await.unwrap());
    served(&world, sleep(MINUTE)).await;
    assert_eq!(rows_with(&dump(&world).await, "zzleaver"), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn a_taxpayer_that_comes_back_at_once_earns_no_429() {
    let world = World::new(Setup::default()).await;
    let _node = world.start();
    for round in 0..2 {
        let (client, mut last) = (create(&world, "acme").await, None);
        for serial in 0..150 {
            last = sell(&world, &client, &format!("FV/{round}/{serial}")).await.ok();
        }
        assert_eq!(world.verdict(last.unwrap(), HOUR * 3).await.invoice.state, State::Accepted);
        sleep(MINUTE).await;
        let calls = world.sandbox.ledger().unwrap().calls;
        assert_eq!(calls.iter().filter(|call| call.throttle.is_some()).count(), 0, "429s");
        let request = EraseRequest { give_up_receipts: true, ..confirmed(&client) };
        world.engine.clients(ALL).begin_erasure(client, request).await.unwrap().finish(|_| {}).await.unwrap();
        assert_eq!(rows_with(&dump(&world).await, SELLER), [""; 0]);
    }
}

#[tokio::test(start_paused = true)]
async fn a_limit_on_one_subject_still_counts_after_its_client_is_removed() {
    const LIMIT: &str = "RO-EFACTURA list 8888888886";
    let world = World::new(Setup::default()).await;
    Trade::open(&world, Way::Anaf).await;
    let calls = async || world.store().write(|tx| tx.lock_subject_limit(LIMIT)).await.unwrap().0.len();
    world.store().write(|tx| tx.add_subject_call(LIMIT, Some(tx.now()), tx.now() + HOUR)).await.unwrap();
    let before = calls().await;
    world.engine.clients(ALL).remove(Trade::buyer()).await.unwrap();
    assert_eq!((rows_with(&dump(&world).await, "8888888886"), calls().await), (vec![], before));
}
