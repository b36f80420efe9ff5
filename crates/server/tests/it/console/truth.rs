//! No page says that all is well, or that something is proven, unless it is so.

use kwit_core::{Environment, InvoiceId};
use kwit_engine::{Scope, WebhookSettings};
use kwit_sandbox::{Effect, Fault, Network};

use super::{
    office::{ALL, office},
    rig::{PATIENCE, Rig, setup},
};

fn page(id: InvoiceId) -> String {
    format!("/console/invoices/{id}")
}

#[tokio::test]
async fn each_channels_invoice_says_what_its_proof_is_worth() {
    let office = office().await;
    let mut visitor = office.rig.operator().await;
    let cleared = visitor.get(&page(office.accepted)).await;
    cleared
        .has(200, "official proof that it is filed")
        .has(200, ">Official receipt<")
        .has(200, "those of Warsaw");
    assert_ne!(cleared.text.contains(">Session receipt<"), cleared.text.contains("only after it is closed"));
    let romanian = visitor.get(&page(office.romanian)).await;
    romanian
        .has(200, "those of Bucharest")
        .has(200, ">end of Wed 10 Feb 2027<")
        .has(200, "<dd>Invoice</dd>")
        .lacks("Session receipt");

    let mailed = visitor.get(&page(office.mailed)).await;
    mailed
        .has(200, "no proof that the buyer has it")
        .has(200, "rechnungen@einkauf.example")
        .has(200, "only that your own relay took");
    mailed.lacks("Official receipt").lacks("Accepted").lacks("badge good").lacks("Session receipt");
    let in_doubt = visitor.get(&page(office.mail_in_doubt)).await;
    in_doubt
        .has(200, "whether it has arrived is not known")
        .has(200, "rechnungen@einkauf.example")
        .lacks("it is not filed")
        .lacks("Retry now");

    let disputed = visitor.get(&page(office.french_disputed)).await;
    disputed
        .has(200, "badge warn\">Disputed<")
        .has(200, "<strong>Disputed by the buyer<")
        .has(200, "Not signed, and not from the tax office");
    disputed.lacks("Official receipt").lacks("badge good");
    let seen_to = visitor
        .submit(&page(office.french_disputed), &[("decision", "acknowledge"), ("note", "Called them")])
        .await;
    seen_to.has(200, "objection stands").lacks("badge good").lacks("notice good");
    let list = visitor.get("/console/invoices").await;
    list.has(200, ">Replaced<").has(200, ">Handed to the relay<");
}

#[tokio::test]
async fn a_rejected_invoice_whose_copy_is_accepted_leads_to_it_and_asks_for_nothing() {
    let office = office().await;
    let replaced = office.rig.operator().await.get(&page(office.replaced)).await;
    replaced
        .has(200, "needs nothing more")
        .has(200, &page(office.mended))
        .lacks("What to do")
        .lacks("name=\"decision\"");
}

#[tokio::test]
async fn stripes_documents_show_their_deadlines_and_what_became_of_their_invoices() {
    let office = office().await;
    let mut visitor = office.rig.operator().await;
    let overview = visitor.get("/console").await;
    let nearest = overview.between("Nearest deadline</span>", "</div>");
    assert!(nearest.contains(" late<") && nearest.contains("end of Mon 1 Feb 2027"), "{nearest}");

    visitor
        .get("/console/stripe")
        .await
        .has(200, ">Rejected<")
        .has(200, "KSeF rejected")
        .has(200, " late<")
        .lacks("badge good");
    let document = visitor.get("/console/stripe/piekarnia/in_example").await;
    let invoice = document.has(200, "KSeF rejected").between("href=\"/console/invoices/", "\"");
    visitor
        .get(&format!("/console/invoices/{invoice}"))
        .await
        .has(200, "/console/stripe/piekarnia/in_example");

    let (held, outage) = (
        "/console/stripe/piekarnia/in_held",
        Effect::HttpError { status: 503, html: false, after_effect: false },
    );
    office.rig.world.sandbox.script(Fault::new(outage).at(Network::STRIPE)).unwrap();
    visitor.submit(&format!("{held}/retry"), &[]).await.has(200, "end of Mon 1 Feb 2027");
    visitor.get("/console/care?kind=source").await.has(200, "PRZ-0002");
    let while_it_runs = [("action", "elsewhere"), ("note", "Why"), ("document", "piekarnia/in_held")];
    visitor
        .submit("/console/care", &while_it_runs)
        .await
        .has(200, "0 marked as handled elsewhere. 1 left as before");
    visitor.submit(&format!("{held}/resolve"), &[("note", "Filed by hand")]).await.has(200, "Filed by hand");
}

#[tokio::test]
async fn the_overview_counts_every_kind_and_client_however_long_the_care_list_is() {
    let rig = Rig::new(setup(Environment::Test)).await;
    for (client, count) in [("early", 101), ("late", 1)] {
        rig.key(Some(client), Scope::ALL).await;
        for number in 0..count {
            rig.invoice(client, &format!("{client}/{number}")).await;
        }
    }
    let overview = rig.operator().await.get("/console").await;
    let needs = overview.between("Needs you</h2>", "</section>");
    assert!(
        needs.contains("care?client=late") && needs.contains("Blocked <span class=\"quiet\">102<"),
        "{needs}"
    );
}

#[tokio::test]
async fn the_overview_is_not_green_while_a_webhook_fails() {
    let rig = Rig::sandbox().await;
    let (mut visitor, _node, engine) = (rig.operator().await, rig.world.start(), rig.world.engine.clone());
    rig.world.verdict(rig.invoice("local", "FV/1").await, PATIENCE).await;
    visitor.get("/console").await.has(200, "Nothing needs you.");

    let hook = WebhookSettings {
        client: None,
        url: "http://127.0.0.1:1/".to_owned(),
        events: Vec::new(),
        disabled: false,
    };
    engine.webhooks(ALL).create(hook).await.unwrap();
    tokio::spawn(async move { engine.run_background_jobs(&Default::default()).await });
    rig.invoice("local", "FV/2").await;
    visitor.until("/console", "1 webhook is failing.").await.lacks("Nothing needs you.");
}
