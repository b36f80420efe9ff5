//! Whose name a copy goes in, and through which relay.

use jiff::SignedDuration;

use super::*;

fn own_relay() -> Value {
    json!({"from": "out@acme.example", "smtp_host": "relay.acme.example", "smtp_tls": "off", "smtp_user": "acme", "smtp_password": "hush"})
}

#[tokio::test(start_paused = true)]
async fn only_the_operator_lets_a_client_send_in_some_name_through_its_relay() {
    let scene = Scene::new().await;
    let acme = scene.add_client("acme").await;
    let slug = async |tenant, mail| scene.set_mail(tenant, "acme", mail).await.err().map(|it| it.slug());
    assert_eq!(slug(&acme, json!({"from": "ceo@bank.example"})).await, Some("forbidden"));
    let open_relay = json!({"from": "ceo@bank.example", "smtp_host": "relay.office.example"});
    assert_eq!(slug(&acme, open_relay.clone()).await, Some("forbidden"));
    for blank in ["", " "] {
        assert_eq!(
            slug(&acme, with(open_relay.clone(), json!({"smtp_user": blank}))).await,
            Some("forbidden")
        );
    }
    assert_eq!(slug(&acme, with(own_relay(), json!({"from": "ceo@bank.example"}))).await, None);
    assert_eq!(slug(&acme, json!({"smtp_host": null})).await, Some("forbidden"));
    assert_eq!(slug(ALL, json!({"smtp_host": null, "from": "out@acme.example"})).await, None);
    assert_eq!(slug(&acme, json!({"from": "out@acme.example", "reply_to": "help@acme.example"})).await, None);

    let _node = scene.world.start();
    scene.sell(Consumer, "1", json!({"client": "acme", "copy_to_email": BUYER})).await;
    sleep(HOUR).await;
    assert_eq!(scene.world.sandbox.ledger().unwrap().mails[0].from, "out@acme.example");
    assert!(
        scene.world.sandbox.delivered_mails().unwrap()[0].1.contains("\r\nReply-To: help@acme.example\r\n")
    );
}

#[tokio::test(start_paused = true)]
async fn a_stored_password_is_never_shown_nor_sent_to_another_server() {
    let scene = Scene::new().await;
    let shown = json!(scene.set_mail(ALL, "local", own_relay()).await.unwrap());
    assert!(!shown.to_string().contains("hush") && shown["mail"]["smtp_user"] == "acme");
    scene.set_mail(ALL, "local", shown["mail"].clone()).await.unwrap();
    for (change, words) in [
        (json!({"smtp_host": "other.example"}), "give `smtp_password` again"),
        (json!({"smtp_port": 2525}), "give `smtp_password` again"),
        (json!({"smtp_port": "hush", "smtp_password": "hush"}), "`mail.smtp_port`"),
        (json!({"smtp_pasword": "hush"}), "unknown field"),
        (json!({"from": "Acme <out@acme.example>"}), "one address"),
        (json!({"from": null}), "needs `from`"),
        (json!({"smtp_password": null}), "go together"),
        (json!({"smtp_tls": "ssl"}), "`starttls`"),
        (json!("out@acme.example"), "an object"),
    ] {
        let refusal = scene.set_mail(ALL, "local", change).await.unwrap_err().to_string();
        assert!(refusal.contains(words) && !refusal.contains("hush"), "{refusal}");
    }
    assert_eq!(scene.set_mail(ALL, "local", Value::Null).await.unwrap().mail, None);
}

#[tokio::test(start_paused = true)]
async fn copies_that_wait_for_a_relay_go_by_themselves_once_there_is_one() {
    let mut setup = Setup::default();
    setup.networks.mail.relay = None;
    let scene = Scene::with(setup).await;
    let _node = scene.world.start();
    let ids = [scene.mailed("1").await, scene.mailed("2").await, scene.mailed("3").await];
    assert_eq!(rules(Ok(scene.after(HOUR, ids[0]).await)), ["warning copy-waits"]);
    assert_eq!(Vec::from_iter(scene.care().await.into_iter().map(|it| it.code)), ["no-relay"; 3]);

    // The relay refuses the login for hours, and sees few tries.
    scene.script(
        Fault::new(Effect::LoginStatus { code: 535 }).on(SmtpAuth).lasting(SignedDuration::from_hours(2)),
    );
    scene.set_mail(ALL, "local", own_relay()).await.unwrap();
    assert_eq!(standing(&scene.copy_after(MINUTE, ids[0]).await), (CopyState::Blocked, "credential-refused"));
    sleep(3 * HOUR).await;
    assert_eq!((scene.mails().len(), scene.care().await.len()), (3, 0));
    assert!(scene.world.sandbox.faults().unwrap()[0].fired <= 9);
}

#[tokio::test(start_paused = true)]
async fn one_clients_slow_relay_and_backlog_hold_up_no_other() {
    let scene = Scene::new().await;
    scene.add_client("slow").await;
    scene.set_mail(ALL, "slow", json!({"from": "out@slow.example"})).await.unwrap();
    scene.script(
        Fault::new(Effect::SlowReply { by: SignedDuration::from_mins(5) })
            .on(SmtpDot)
            .for_context("out@slow.example"),
    );
    let _node = scene.world.start();
    for number in 0..12 {
        scene.sell(Consumer, &number.to_string(), json!({"client": "slow", "copy_to_email": BUYER})).await;
    }
    sleep(10 * MINUTE).await;
    assert_eq!(standing(&scene.copy_after(MINUTE, scene.mailed("other").await).await), SENT);
    sleep(2 * HOUR).await;
    assert_eq!((scene.mails().len(), scene.care().await.len()), (13, 0));
}

#[tokio::test(start_paused = true)]
async fn a_crowd_that_waits_for_the_shared_relay_holds_up_no_copy_on_a_second_channel() {
    let scene = Scene::new().await;
    scene.script(
        Fault::new(Effect::Hang { duration: SignedDuration::from_hours(1), after_effect: false })
            .on(SmtpHello),
    );
    for number in 0..300 {
        let (client, seller) = (format!("c{number}"), format!("PL{}", kwit_simulation::nip(number)));
        scene.add_client(&client).await;
        let mut invoice =
            with(sale(Consumer, "1", scene.world.today()), json!({"client": client, "copy_to_email": BUYER}));
        invoice["seller"]["tax_id"] = json!(seller);
        scene.hand_in(invoice).await.unwrap();
    }
    let _node = scene.world.start();
    sleep(10 * MINUTE).await;
    let belgian = scene.sell(Belgian, "BE/1", json!({})).await;
    assert_eq!(standing(&scene.copy_after(Duration::from_secs(15), belgian).await), SENT);
}
