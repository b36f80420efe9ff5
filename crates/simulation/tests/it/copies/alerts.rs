//! Alerts by mail.

use jiff::SignedDuration;
use kwit_engine::{AlertFilter, AlertKind};

use super::*;

const OPERATOR: &str = "operator@office.example";

async fn office() -> Scene {
    let mut setup = Setup::default();
    (setup.config.alert_emails, setup.config.public_url) =
        (vec![OPERATOR.parse().unwrap()], "https://kwit.example".into());
    setup.config.idle_poll = Duration::from_secs(5);
    let scene = Scene::with(setup).await;
    for name in ["acme", "beta"] {
        let settings = ClientSettings {
            alert_emails: Some(vec![format!("boss@{name}.example").parse().unwrap()]),
            ..Default::default()
        };
        scene.world.engine.clients(ALL).create(name.parse().unwrap(), settings).await.unwrap();
    }
    scene
}

impl Scene {
    fn mails_to(&self, address: &str) -> Vec<Read> {
        self.mails().into_iter().filter(|it| it.to == address).collect()
    }

    async fn sell_badly(&self, client: &str, number: &str) {
        self.reject(number);
        self.sell(Domestic, number, json!({"client": client})).await;
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_is_mailed_its_own_alerts_and_the_operator_all_with_nothing_of_the_invoices() {
    let scene = office().await;
    for number in ["SECRET/1", "SECRET/2", "SECRET/3"] {
        scene.sell_badly("acme", number).await;
    }
    let _node = scene.serve();
    sleep(10 * MINUTE).await;
    let ([own], [operators]) = (&scene.mails_to("boss@acme.example")[..], &scene.mails_to(OPERATOR)[..])
    else {
        panic!("{:#?}", scene.mails())
    };
    assert!(scene.mails_to("boss@beta.example").is_empty());
    let entry = scene.care().await.remove(0);
    let invoice = entry.invoice.unwrap();
    for mail in [own, operators] {
        assert!(
            mail.subject == "[Kwit sandbox] Urgent: An invoice was rejected, so it is not filed (acme)",
            "{mail:?}"
        );
        let next_step = format!("Next step: {}", entry.next_step.replace('`', ""));
        for part in [
            &entry.code,
            "Time left: 1 day 14 h (end of Wed 3 Feb 2027, Europe/Warsaw)",
            &next_step,
            "https://kwit.example/console/care?client=acme",
        ] {
            assert!(mail.text.contains(part), "{part}: {}", mail.text);
        }
        for content in
            ["SECRET", invoice.buyer.name.as_ref().unwrap(), "1111111111", &invoice.total.to_string()]
        {
            assert!(!format!("{mail:?}").contains(content), "{content}: {mail:?}");
        }
    }
}

#[tokio::test(start_paused = true)]
async fn a_client_that_has_chosen_polish_is_mailed_in_polish() {
    let scene = office().await;
    let polish =
        ClientSettings { alert_language: Some(Some(kwit_core::Locale::Polish)), ..Default::default() };
    scene.world.engine.clients(ALL).update("acme".parse().unwrap(), polish).await.unwrap();
    for number in ["1", "2"] {
        scene.sell_badly("acme", number).await;
    }
    let _node = scene.serve();
    sleep(10 * MINUTE).await;
    let (own, operators) =
        (scene.mails_to("boss@acme.example").remove(0), scene.mails_to(OPERATOR).remove(0));
    assert!(own.subject.contains("Pilne: ") && operators.subject.contains("Urgent: "), "{own:?}");
    for part in
        ["2 faktury", "Do terminu: 1 dzień 14 godz. (śr. 3 lut 2027, 24:00, Europe/Warsaw)", "Co zrobić: "]
    {
        assert!(own.text.contains(part), "{part}: {}", own.text);
    }
    assert!(!own.text.contains("invoice ") && !own.text.contains(" the "), "{}", own.text);
}

#[tokio::test(start_paused = true)]
async fn a_steady_stream_of_alerts_makes_few_mails_that_leave_none_out() {
    let scene = office().await;
    let _node = scene.serve();
    for number in 0..60 {
        scene.sell_badly(["acme", "beta"][number % 2], &number.to_string()).await;
        sleep(MINUTE).await;
    }
    sleep(30 * MINUTE).await;
    let alerts = scene
        .world
        .engine
        .monitoring(ALL)
        .alerts(AlertFilter::default(), Paging::first(1000))
        .await
        .unwrap()
        .items;
    let mails = scene.mails_to(OPERATOR);
    let told: usize = mails.iter().map(|it| it.text.matches("Next step: ").count()).sum();
    assert_eq!(told, alerts.len());
    assert!(mails.len() <= 15 && mails.len() < alerts.len(), "{} mails of {told} alerts", mails.len());
}

#[tokio::test(start_paused = true)]
async fn an_alert_outlasts_a_relay_that_is_down_a_lost_answer_and_a_crash() {
    let scene = office().await;
    scene.script(Fault::new(Effect::Refuse).at(Network::SMTP).lasting(SignedDuration::from_mins(30)));
    scene.script(Fault::new(Effect::LoseRequest).on(SmtpDot).times(2));
    let node = scene.serve();
    scene.sell_badly("acme", "1").await;
    sleep(20 * MINUTE).await;
    drop(node);
    let _node = scene.serve();
    sleep(HOUR).await;
    for address in [OPERATOR, "boss@acme.example"] {
        let text: String = scene.mails_to(address).into_iter().map(|it| it.text).collect();
        assert_eq!(text.matches("entered the care list").count(), 1, "{text}");
    }
}

#[tokio::test(start_paused = true)]
async fn an_address_that_is_refused_raises_one_alert_and_no_loop() {
    let scene = office().await;
    scene.script(refusal(SmtpRecipient, 550));
    let _node = scene.serve();
    scene.sell_badly("acme", "1").await;
    sleep(2 * HOUR).await;
    let filter = AlertFilter { kind: Some(AlertKind::AlertMailFailed), client: None };
    let failed = scene.world.engine.monitoring(ALL).alerts(filter, Paging::default()).await.unwrap().items;
    assert!(
        failed.len() == 2 && failed.iter().any(|it| it.message.contains("boss@acme.example")),
        "{failed:?}"
    );
    assert!(scene.world.sandbox.faults().unwrap()[0].fired <= 6);
}

#[tokio::test(start_paused = true)]
async fn a_test_goes_at_once_to_the_callers_own_list_and_says_what_the_relay_did() {
    let scene = office().await;
    let (acme, engine) = (TenantScope::Client("acme".parse().unwrap()), &scene.world.engine);
    let test =
        async |tenant, client: &str| engine.monitoring(tenant).send_test_mail(client.parse().ok()).await;
    assert!(test(&acme, "").await.unwrap()[0].sent && test(ALL, "").await.unwrap()[0].sent);
    assert_eq!(Vec::from_iter(scene.mails().into_iter().map(|it| it.to)), ["boss@acme.example", OPERATOR]);
    assert_eq!(test(&acme, "beta").await.unwrap_err().slug(), "forbidden");
    assert_eq!(test(ALL, "local").await.unwrap_err().slug(), "no-recipients");
    scene.script(refusal(SmtpRecipient, 550));
    for _ in 1..20 {
        assert_eq!(test(&acme, "").await.unwrap()[0].problem.as_ref().unwrap().code, "refused-by-relay");
    }
    assert_eq!(test(&acme, "").await.unwrap_err().slug(), "too-many-tests");
}
