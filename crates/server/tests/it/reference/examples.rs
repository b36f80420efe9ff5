//! The example of each request body.

use kwit_sandbox::StripeEvent;
use kwit_sandbox::{Effect, Fault, FrPaRoute, SmtpRoute};
use kwit_simulation::{SELLER, fa3, french};
use reqwest::Method;
use serde_json::{Value, json};

use super::conformance::assert_matches;
use crate::{
    rig::{Answer, OPENAPI, Rig, resolve, send},
    walls::operations,
};

/// Each media type of the operation's body, with what the document says about it.
fn bodies(operation: &Value) -> impl Iterator<Item = (&String, &Value)> {
    operation["requestBody"]["content"].as_object().into_iter().flatten()
}

fn examples(media: &Value) -> impl Iterator<Item = &Value> {
    let named = media["examples"].as_object().into_iter().flatten().map(|(_, example)| &example["value"]);
    media.get("example").into_iter().chain(named)
}

fn with_webhook() -> impl Iterator<Item = &'static Value> {
    operations().map(|(_, _, operation)| operation).chain([&OPENAPI["webhooks"]["event"]["post"]])
}

/// A signed login request answers one challenge, so no example of it can be taken. Nor can one that names
/// invoices which KSeF must know.
fn sendable() -> impl Iterator<Item = (Method, &'static str, &'static Value)> {
    operations()
        .filter(|(_, template, _)| !["/credentials/enroll", "/payments/identifiers"].contains(template))
}

fn first_example(operation_id: &str) -> &'static Value {
    let operation = with_webhook().find(|it| it["operationId"] == operation_id).unwrap();
    bodies(operation).flat_map(|(_, media)| examples(media)).next().unwrap()
}

#[test]
fn every_body_that_can_be_text_has_an_example() {
    let lacks_one = |operation: &&Value| bodies(operation).any(|(_, media)| examples(media).next().is_none());
    let lacking: Vec<_> = with_webhook().filter(lacks_one).map(|it| &it["operationId"]).collect();
    assert_eq!(lacking, ["set_logo"]);
}

#[test]
fn every_example_matches_its_schema() {
    for (_, media) in with_webhook().flat_map(bodies) {
        examples(media).for_each(|example| assert_matches(example, &media["schema"]));
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn the_server_accepts_every_example() {
    for (method, template, operation) in sendable() {
        for (media_type, media) in bodies(operation) {
            for example in examples(media) {
                let reply = submit(&method, template, media_type, example, example).await;
                assert!((200..300).contains(&reply.status), "{method} {template}: {}", reply.text());
                // These routes answer 200 even to what they refuse or ignore.
                let (reply, is_taken) = (reply.json(), |item: &Value| item["invoice"].is_object());
                match template {
                    "/validate" => assert_eq!(reply["valid"], true, "{reply}"),
                    "/invoices/bulk" => {
                        assert!(reply["items"].as_array().unwrap().iter().all(is_taken), "{reply}")
                    }
                    "/stripe/{client}" => assert_eq!(reply["stored"], true),
                    _ => {}
                }
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn a_body_or_field_that_is_described_as_required_cannot_be_left_out() {
    // `/validate` refuses with a 200.
    let is_refused = |reply: Answer| reply.status >= 400 || reply.json()["valid"] == false;
    for (method, template, operation) in sendable() {
        for (media_type, media) in bodies(operation) {
            let Some(example) = examples(media).next() else { continue };
            let empty = submit(&method, template, media_type, example, &json!("")).await;
            assert_eq!(
                is_refused(empty),
                operation["requestBody"]["required"] == true,
                "{method} {template}"
            );
            for name in resolve(&media["schema"])["required"].as_array().into_iter().flatten() {
                let mut partial = example.clone();
                partial.as_object_mut().unwrap().remove(name.as_str().unwrap());
                let reply = submit(&method, template, media_type, example, &partial).await;
                assert!(is_refused(reply), "{method} {template} does not need {name}");
            }
        }
    }
}

/// Sends `body` to a new server that has an object to which `example` applies. No node is started, so
/// Kwit delivers nothing and calls no webhook.
async fn submit(method: &Method, template: &str, media_type: &str, example: &Value, body: &Value) -> Answer {
    // With no credential KSeF cannot be asked, and so does not contradict the example's number.
    let rig =
        if template.ends_with("/resolve") { Rig::without_credentials().await } else { Rig::new().await };
    let path = create_object(&rig, template, example).await;
    let text = body.as_str().map_or_else(|| body.to_string(), str::to_owned);
    send_signed(&rig, method.clone(), &path, media_type, text).await
}

/// Creates what the path's parameters stand for, and gives the path.
async fn create_object(rig: &Rig, template: &str, example: &Value) -> String {
    if template == "/month-end/accept" {
        for number in ["FS/16/12/2026", "FS/18/12/2026"] {
            rig.operator
                .post("/invoices/xml", fa3(SELLER, number, "2026-12-21".parse().unwrap()))
                .await
                .expect(202);
        }
    }
    let api = &rig.operator;
    if template.contains("/documents/") || template == "/stripe/{client}" {
        api.put("/clients/local/stripe", first_example("connect_stripe")).await.expect(200);
    }
    if template.contains("{document}") {
        let event = first_example("receive_stripe_event").to_string();
        send_signed(rig, Method::POST, "/stripe/local", "application/json", event).await.expect(200);
    }
    let id = match template.split_once("/{id}").map(|(collection, _)| collection) {
        Some("/clients") if template.ends_with("/erase") => {
            api.post_json("/clients", first_example("create_client")).await.expect(201).field("id")
        }
        None | Some("/clients") => "local".to_owned(),
        Some("/invoices") => {
            let xml = fa3(SELLER, "FV/1", jiff::civil::date(2026, 12, 21));
            api.post("/invoices/xml", xml).await.expect(202).field("id")
        }
        Some("/inbox") => {
            let file = first_example("add_to_inbox").as_str().unwrap();
            api.post("/inbox", file).await.expect(201).field("id")
        }
        Some("/copies") => copy(rig, template.ends_with("/retry")).await,
        Some("/responses") => blocked_payment(rig).await,
        Some("/folders/files") => {
            crate::watched_folders::troubled_folder(&rig.world.engine, "local", &[("a.xml", None)]).await;
            api.list("/folders/files", "id").await[0].as_str().unwrap().to_owned()
        }
        Some("/webhooks") => {
            api.post_json("/webhooks", first_example("create_webhook")).await.expect(201).field("id")
        }
        Some("/credentials") if template.ends_with("/enroll") => {
            let key = rcgen::KeyPair::generate().unwrap();
            let certificate = rcgen::CertificateParams::default().self_signed(&key).unwrap().pem();
            let new = json!({"channel": "PL-KSEF", "nip": SELLER, "certificate": certificate, "private_key": key.serialize_pem()});
            api.post_json("/credentials", &new).await.expect(201).field("id")
        }
        // A replacement must be for the same channel and taxpayer.
        Some("/credentials") => api.post_json("/credentials", example).await.expect(201).field("id"),
        Some(collection) => panic!("create one of the {collection} here"),
    };
    if template.ends_with("/reopen") {
        api.post_json(&format!("/invoices/{id}/resolve"), &json!({"outcome": "elsewhere"})).await.expect(200);
    }
    template.replace("{id}", &id).replace("{client}", "local").replace("{document}", "in_example")
}

async fn copy(rig: &Rig, is_blocked: bool) -> String {
    let api = &rig.operator;
    let xml = fa3(SELLER, "FV/1", jiff::civil::date(2026, 12, 21));
    let taken = api.post("/invoices/xml?copy_to_email=typo@example.com", xml).await.expect(202);
    if is_blocked {
        let (_node, refusal) =
            (rig.world.start(), Fault::new(Effect::Exception { code: 550, after_effect: false }));
        rig.world.sandbox.script(refusal.on(SmtpRoute::SmtpRecipient)).unwrap();
        api.until("/copies", |it| it.each("state") == ["blocked"]).await;
    }
    taken.json()["copies"][0]["id"].as_str().unwrap().to_owned()
}

async fn blocked_payment(rig: &Rig) -> String {
    let (api, _node) = (&rig.operator, rig.world.start());
    let platform = json!({"channel": "FR-PA", "siren": "999999998", "client_id": "a", "client_secret": "b"});
    api.post_json("/credentials", &platform).await.expect(201);
    let refusal = Fault::new(Effect::Exception { code: 403, after_effect: false });
    rig.world.sandbox.script(refusal.on(FrPaRoute::FlowUpload).skip(1)).unwrap();
    let invoice = french::invoice("999999998", "FA-1", jiff::civil::date(2026, 12, 21));
    let payments =
        format!("{}/payments", api.post("/invoices/xml", invoice).await.expect(202).header("location"));
    let id = api.post_json(&payments, first_example("add_payment")).await.expect(201).field("id");
    api.until(&payments, |it| it.each("state") == ["blocked"]).await;
    id
}

/// Only Stripe's route looks at the signature.
async fn send_signed(rig: &Rig, method: Method, path: &str, media_type: &str, body: String) -> Answer {
    let event = StripeEvent { body };
    let mut headers = reqwest::header::HeaderMap::new();
    headers.insert("content-type", media_type.parse().unwrap());
    headers.insert("stripe-signature", event.signature(rig.world.now()).parse().unwrap());
    send(rig.operator.request(method, path).headers(headers).body(event.body)).await
}
