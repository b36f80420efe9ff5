//! Who is mailed what, and when.

use kwit_engine::{EventFilter, NewCopy, Resolution};

use super::*;

#[tokio::test(start_paused = true)]
async fn an_accepted_invoice_is_mailed_once_as_the_pdf_that_bears_its_number() {
    let scene = Scene::new().await;
    let id = scene.mailed("FV/1").await;
    assert_eq!(standing(&scene.copy_after(MINUTE, id).await), (CopyState::Waiting, ""));
    let _node = scene.world.start();
    let invoice = scene.after(HOUR, id).await;
    let ([copy], [mail]) = (&invoice.copies[..], &scene.mails()[..]) else { panic!("{invoice:?}") };
    assert_eq!((standing(copy), copy.sent_offline), (SENT, false));
    assert_eq!(copy.network_id, scene.world.sandbox.ledger().unwrap().mails[0].message_id);

    assert_eq!(
        (&*mail.to, &*mail.subject),
        (BUYER, "[TEST] Faktura FV/1 – Przykładowy Sprzedawca sp. z o.o.")
    );
    assert_eq!(mail.from, "Przykładowy Sprzedawca sp. z o.o. <kwit@sandbox.invalid>");
    for part in [&invoice.network_id.unwrap(), &invoice.qr.invoice.unwrap(), "Kwota: 238,96 PLN"] {
        assert!(mail.text.contains(part), "{part}: {}", mail.text);
    }
    let pdf = scene.world.engine.invoices(ALL).pdf(id, None).await.unwrap().1;
    assert_eq!(mail.attachments, [("Faktura_FV_1.pdf".to_owned(), pdf)]);

    let events =
        scene.world.engine.webhooks(ALL).events(EventFilter::default(), Paging::default()).await.unwrap();
    let told = events
        .items
        .iter()
        .map(|it| (it.kind.as_str(), serde_json::from_str::<Value>(it.data.get()).unwrap()));
    let told: Vec<_> = told.filter(|(kind, _)| *kind != "invoice.receipt_ready").collect();
    assert_eq!([told[0].0, told[1].0], ["invoice.accepted", "copy.updated"]);
    assert_eq!([&told[0].1["copies"][0]["state"], &told[1].1["state"]], ["queued", "sent"]);
}

#[tokio::test(start_paused = true)]
async fn each_buyer_gets_its_language_and_the_xml_only_if_nothing_else_brings_it() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    let only_mail = json!({"copy_to_channel": null, "copy_to_email": BUYER});
    for (buyer, more, title, has_xml, is_told_of_twin) in [
        (Domestic, only_mail.clone(), "Faktura", false, true),
        (German, only_mail.clone(), "Rechnung", true, false),
        (Belgian, only_mail.clone(), "Invoice", true, false),
        (Belgian, json!({"copy_to_email": BUYER, "copy_lang": "fr"}), "Facture", false, true),
        (Consumer, with(only_mail, json!({"copy_lang": "ro"})), "Factura", false, false),
    ] {
        let id = scene.sell(buyer, title, more).await;
        sleep(10 * MINUTE).await;
        let mail = scene.mails().pop().unwrap();
        assert!(mail.subject.starts_with(&format!("[TEST] {title} {title}")), "{mail:?}");
        let document = scene.world.engine.invoices(ALL).document(id).await.unwrap().1;
        assert_eq!(mail.attachments.get(1).map(|it| &it.1[..]), has_xml.then_some(&document[..]), "{title}");
        assert_eq!(
            mail.text.contains("kopia") || mail.text.contains("copie"),
            is_told_of_twin,
            "{}",
            mail.text
        );
    }
}

#[tokio::test(start_paused = true)]
async fn an_invoice_that_is_not_filed_is_not_mailed_until_it_turns_out_to_be() {
    let scene = Scene::new().await;
    scene.reject("rejected");
    let [rejected, cancelled, resolved] =
        [scene.mailed("rejected").await, scene.mailed("cancelled").await, scene.mailed("resolved").await];
    let invoices = scene.world.engine.invoices(ALL);
    invoices.cancel(cancelled, decision()).await.unwrap();
    invoices.resolve(resolved, Resolution::Elsewhere, decision()).await.unwrap();
    let _node = scene.world.start();
    for id in [rejected, cancelled, resolved] {
        assert_eq!(standing(&scene.copy_after(HOUR, id).await), (CopyState::Cancelled, "invoice-not-filed"));
        let new = NewCopy { email: BUYER.parse().unwrap(), lang: None, again: true };
        assert_eq!(
            scene.world.engine.copies(ALL).request(id, new, decision()).await.unwrap_err().slug(),
            "not-copyable"
        );
    }
    assert!(scene.mails().is_empty());

    invoices.reopen(resolved, decision()).await.unwrap();
    invoices.retry(resolved, decision()).await.unwrap();
    assert_eq!((standing(&scene.copy_after(HOUR, resolved).await), scene.mails().len()), (SENT, 1));
}

#[tokio::test(start_paused = true)]
async fn asking_twice_mails_once() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    let id = scene.sell(Consumer, "FV/1", json!({})).await;
    sleep(HOUR).await;
    let repeat = with(sale(Consumer, "FV/1", scene.world.today()), json!({"copy_to_email": BUYER}));
    assert_eq!(rules(scene.hand_in(repeat).await), ["warning options-ignored"]);

    let copies = scene.world.engine.copies(ALL);
    let ask = async |again| {
        let address = if again { BUYER } else { "Buyer@Buyer.example" };
        let new = NewCopy { email: address.parse().unwrap(), lang: None, again };
        copies.request(id, new, decision()).await.unwrap().is_new
    };
    assert_eq!([ask(false).await, ask(true).await], [true, false]);
    sleep(MINUTE).await;
    assert_eq!([ask(false).await, ask(true).await], [false, true]);
    assert_eq!((scene.after(MINUTE, id).await.copies.len(), scene.mails().len()), (2, 2));
    let repeat =
        with(sale(Consumer, "FV/1", scene.world.today()), json!({"copy_to_email": BUYER.to_uppercase()}));
    assert_eq!(rules(scene.hand_in(repeat).await), [""; 0]);
}

#[tokio::test(start_paused = true)]
async fn the_address_can_be_the_one_on_the_invoice_and_its_lack_is_never_silent() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    let to_buyer = |buyer, number| {
        with(
            sale(buyer, number, scene.world.today()),
            json!({"copy_to_email": "buyer", "copy_to_channel": null}),
        )
    };
    scene.hand_in(to_buyer(German, "1")).await.unwrap();
    let mut domestic = to_buyer(Domestic, "2");
    domestic["buyer"]["email"] = Value::Null;
    let domestic = scene.hand_in(domestic).await.unwrap();
    assert_eq!((domestic.copies.len(), rules(Ok(domestic))), (0, vec!["warning copy-no-address".to_owned()]));
    let consumer = scene.hand_in(to_buyer(Consumer, "3")).await.unwrap();
    assert_eq!(rules(Ok(consumer.clone())), ["warning copy-waits"]);

    let stuck = scene.copy_after(HOUR, consumer.id).await;
    assert_eq!(
        (standing(&stuck), scene.care().await[0].code.as_str()),
        ((CopyState::Blocked, "no-address"), "no-address")
    );
    let copies = scene.world.engine.copies(ALL);
    assert_eq!(copies.retry((stuck.id, None), None, decision()).await.unwrap_err().slug(), "not-retryable");
    copies.retry((stuck.id, None), BUYER.parse().ok(), decision()).await.unwrap();
    sleep(MINUTE).await;
    assert_eq!(
        Vec::from_iter(scene.mails().into_iter().map(|it| it.to)),
        ["rechnungen@einkauf.example", BUYER]
    );
    assert!(scene.care().await.is_empty());
}

#[tokio::test(start_paused = true)]
async fn a_national_network_is_promised_only_to_the_businesses_of_its_country() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    let (romanian, french) = (
        include_str!("../../../../../examples/ro/services.json"),
        include_str!("../../../../../examples/fr/services.json"),
    );
    let german = sale(German, "", scene.world.today())["buyer"].clone();
    let consumer = json!({"name": "Client Fictif", "email": BUYER,
        "address": {"street": "2 avenue de l'Essai", "postal_code": "69001", "city": "Lyon", "country": "FR"}});
    for (number, example, buyer, has_xml, is_told_of_twin) in [
        ("1", romanian, None, false, true),
        ("2", romanian, Some(german.clone()), true, false),
        ("3", french, None, false, true),
        ("4", french, Some(german), true, false),
        ("5", french, Some(consumer), false, false),
    ] {
        let more = json!({"number": number, "issue_date": scene.world.today(), "payment": {"due_date": "2027-12-01"},
            "copy_to_email": BUYER, "copy_lang": "en"});
        let mut invoice = with(serde_json::from_str(example).unwrap(), more);
        invoice["buyer"] = buyer.unwrap_or(invoice["buyer"].take());
        let copy = scene.copy_after(HOUR, scene.hand_in(invoice).await.unwrap().id).await;
        let mail = scene.mails().pop().unwrap();
        assert_eq!(
            (standing(&copy), mail.attachments.len() == 2, mail.text.contains("do not book it twice")),
            (SENT, has_xml, is_told_of_twin),
            "{number}"
        );
    }
}

#[tokio::test(start_paused = true)]
async fn the_mail_says_what_is_left_to_pay_if_that_is_not_the_total() {
    let scene = Scene::new().await;
    let (_node, today) = (scene.world.start(), scene.world.today());
    for (number, payment, left) in [
        ("1", json!({"due_date": today}), None),
        ("2", json!({"paid_date": today}), Some("0,00 PLN")),
        ("3", json!({"partial_payments": [{"amount": "100", "date": today}]}), Some("138,96 PLN")),
        ("4", json!({"adjustments": [{"amount": "100", "reason": "Kaucja"}]}), Some("338,96 PLN")),
    ] {
        scene
            .after(
                HOUR,
                scene.sell(Consumer, number, json!({"copy_to_email": BUYER, "payment": payment})).await,
            )
            .await;
        let text = scene.mails().pop().unwrap().text;
        assert_eq!(text.lines().find_map(|it| it.strip_prefix("Pozostało do zapłaty: ")), left, "{text}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_address_whose_domain_is_cut_short_is_not_taken() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    let mut invoice =
        with(sale(Consumer, "1", scene.world.today()), json!({"copy_to_email": "klient@example"}));
    assert!(scene.hand_in(invoice.clone()).await.is_err());
    (invoice["copy_to_email"], invoice["buyer"]["email"]) = (json!("buyer"), json!("klient@example"));
    let stuck = scene.copy_after(HOUR, scene.hand_in(invoice).await.unwrap().id).await;
    assert_eq!(standing(&stuck), (CopyState::Blocked, "no-address"));
    let retried = scene
        .world
        .engine
        .copies(ALL)
        .retry((stuck.id, None), "klient@example".parse().ok(), decision())
        .await;
    assert_eq!(retried.unwrap_err().slug(), "no-address");
}
