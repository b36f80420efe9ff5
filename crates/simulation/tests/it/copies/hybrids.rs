//! Factur-X and ZUGFeRD, from JSON to the buyer.

use kwit_core::Sha256;

use super::*;

fn example(text: &str, scene: &Scene) -> Value {
    with(
        serde_json::from_str(text).unwrap(),
        json!({"number": "RE-1", "issue_date": scene.world.today(), "payment": null}),
    )
}

fn german(scene: &Scene) -> Value {
    let invoice: Value =
        serde_json::from_str(include_str!("../../../../../examples/factur-x/germany.json")).unwrap();
    with(
        example(&invoice.to_string(), scene),
        json!({"payment": with(invoice["payment"].clone(), json!({"due_date": "2027-12-01"}))}),
    )
}

#[tokio::test(start_paused = true)]
async fn a_german_business_is_mailed_the_pdf_alone_and_its_cancellation_is_one_too() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    let id = scene.hand_in(german(&scene)).await.unwrap().id;
    assert_eq!(scene.after(HOUR, id).await.state, State::Accepted);
    let cancelling =
        with(cancellation("RE-1", "ST-1", scene.world.today()), json!({"channel": "DE-XRECHNUNG"}));
    let cancelled = scene.hand_in(cancelling).await.unwrap().id;
    sleep(HOUR).await;

    let mails = scene.mails();
    for (mail, (id, name)) in mails.iter().zip([(id, "Rechnung_RE-1.pdf"), (cancelled, "Rechnung_ST-1.pdf")])
    {
        let (invoice, document) = scene.world.engine.invoices(ALL).document(id).await.unwrap();
        assert_eq!(
            (&*mail.to, &mail.attachments),
            ("rechnungen@einkauf.example", &vec![(name.to_owned(), document.to_vec())])
        );
        assert!(document.starts_with(b"%PDF") && invoice.sha256 == Some(Sha256::of(&document)));
    }
    assert_eq!(mails.len(), 2);
}

#[tokio::test(start_paused = true)]
async fn a_users_own_hybrid_goes_to_a_german_business_as_it_is() {
    let (maker, scene) = (Scene::new().await, Scene::new().await);
    let made = maker.hand_in(german(&maker)).await.unwrap().id;
    let pdf = maker.world.engine.invoices(ALL).document(made).await.unwrap().1.to_vec();
    let (_node, options) =
        (scene.world.start(), IntakeOptions { channel: "DE-XRECHNUNG".parse().ok(), ..Default::default() });
    let id = scene.world.hand_in(pdf.clone(), options).await.unwrap().invoice.id;
    assert_eq!(scene.after(HOUR, id).await.state, State::Accepted);
    assert_eq!(scene.mails()[0].attachments, [("Rechnung_RE-1.pdf".to_owned(), pdf)]);
}

#[tokio::test(start_paused = true)]
async fn a_french_platform_takes_each_format() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    let french = include_str!("../../../../../examples/factur-x/france.json");
    for (format, start) in [("ubl", "<Invoice"), ("cii", ":CrossIndustryInvoice"), ("factur-x", "%PDF")] {
        let more = json!({"format": format, "number": format, "payment": {"due_date": "2027-12-01"}});
        let id = scene.hand_in(with(example(french, &scene), more)).await.unwrap().id;
        assert_eq!(scene.after(HOUR, id).await.state, State::Accepted, "{format}");
        let document = scene.world.engine.invoices(ALL).document(id).await.unwrap().1;
        assert!(String::from_utf8_lossy(&document[..200]).contains(start), "{format}");
    }
}

#[tokio::test(start_paused = true)]
async fn a_hybrids_copy_is_left_out_only_for_the_mailbox_that_the_invoice_went_to() {
    for (copy_to, expected) in [
        ("buyer", &["invoices@einkauf.example", BUYER][..]),
        ("invoices@einkauf.example", &["invoices@einkauf.example"]),
    ] {
        let scene = Scene::new().await;
        let _node = scene.world.start();
        let mut invoice = with(german(&scene), json!({"copy_to_email": copy_to}));
        (invoice["buyer"]["endpoint"], invoice["buyer"]["email"]) =
            (json!("EM:invoices@einkauf.example"), json!(BUYER));
        scene.after(HOUR, scene.hand_in(invoice).await.unwrap().id).await;
        assert_eq!(Vec::from_iter(scene.mails().into_iter().map(|it| it.to)), expected);
    }
}

#[tokio::test(start_paused = true)]
async fn a_hybrids_correction_is_in_the_language_of_its_original() {
    let mut files = Vec::new();
    for of_correction in [None, Some("en"), Some("de")] {
        let scene = Scene::new().await;
        let _node = scene.world.start();
        scene
            .after(HOUR, scene.hand_in(with(german(&scene), json!({"copy_lang": "en"}))).await.unwrap().id)
            .await;
        let more = json!({"channel": "DE-XRECHNUNG", "copy_lang": of_correction});
        let correction = scene.hand_in(with(cancellation("RE-1", "ST-1", scene.world.today()), more)).await;
        files.push(correction.unwrap().sha256.unwrap());
    }
    assert!(files[0] == files[1] && files[0] != files[2], "{files:?}");
}

#[tokio::test(start_paused = true)]
async fn a_hybrid_is_mailed_to_its_own_mailbox_once_more_only_if_that_is_asked_for() {
    let scene = Scene::new().await;
    let _node = scene.world.start();
    let id = scene.after(HOUR, scene.hand_in(german(&scene)).await.unwrap().id).await.id;
    let ask = |again| {
        let new = kwit_engine::NewCopy { email: "buyer".parse().unwrap(), lang: None, again };
        scene.world.engine.copies(ALL).request(id, new, decision())
    };
    assert_eq!(ask(false).await.unwrap_err().slug(), "already-mailed");
    ask(true).await.unwrap();

    assert_eq!((standing(&scene.copy_after(HOUR, id).await), scene.mails().len()), (SENT, 2));
    assert!(scene.mails()[1].text.contains("ZUGFeRD"), "{}", scene.mails()[1].text);
}

#[tokio::test(start_paused = true)]
async fn characters_that_the_pages_cannot_show_are_warned_of() {
    let scene = Scene::new().await;
    let warned = async |invoice: Value| {
        let warnings = scene.hand_in(invoice).await.unwrap().warnings;
        Vec::from_iter(warnings.into_iter().filter(|it| it.rule == "missing-glyphs").map(|it| it.message))
    };
    let mut invoice = german(&scene);
    invoice["buyer"]["name"] = "Żółć Ωμέγα 東".into();
    assert!(matches!(&warned(invoice.clone()).await[..], [one] if one.contains("such as U+6771, so")));
    let cancelling =
        with(cancellation("RE-1", "ST-1", scene.world.today()), json!({"channel": "DE-XRECHNUNG"}));
    assert_eq!(warned(cancelling).await.len(), 1);
    (invoice["number"], invoice["buyer"]["name"]) = ("RE-2".into(), "Żółć Ωμέγα".into());
    assert_eq!(warned(invoice).await, [""; 0]);
}
