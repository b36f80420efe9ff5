//! Scopes, and the walls between clients. The routes are read from the OpenAPI document, so a new
//! one is covered as soon as it exists.

use kwit_engine::Scope;
use kwit_simulation::SELLER;
use reqwest::Method;
use serde_json::{Value, json};

use crate::rig::{OPENAPI, Rig, send};

const NO_ID: &str = "00000000-0000-7000-8000-000000000000";

pub fn operations() -> impl Iterator<Item = (Method, &'static str, &'static Value)> {
    OPENAPI["paths"].as_object().unwrap().iter().flat_map(|(path, item)| {
        let methods = item.as_object().unwrap().iter();
        methods.map(|(method, about)| (method.to_uppercase().parse().unwrap(), path.as_str(), about))
    })
}

#[tokio::test(flavor = "multi_thread")]
async fn every_route_needs_the_scope_that_it_documents_and_names_an_unknown_parameter() {
    let rig = Rig::new().await;
    let mut callers = Vec::new();
    for &scope in Scope::ALL {
        callers.push((scope, rig.caller(None, &[scope]).await));
    }
    for (method, template, about) in operations() {
        let mut path = format!("{}?colour=red", template.replace("{id}", NO_ID).replace("{number}", "1"));
        if about["parameters"].as_array().into_iter().flatten().any(|it| it["name"] == "month") {
            path += "&month=2026-12";
        }
        let Some(needed) = about["security"][0]["key"][0].as_str() else {
            assert!(["/health", "/ready", "/stripe/{client}"].contains(&template), "{template} needs no key");
            continue;
        };
        for key in ["", "kwit_wrong"] {
            let refused = send(rig.operator.with_key(key).request(method.clone(), &path)).await;
            refused.problem(401, "unauthorized");
            assert_eq!(refused.header("www-authenticate"), "Bearer");
        }
        for (scope, caller) in &callers {
            let answer = send(caller.request(method.clone(), &path)).await;
            if scope.as_str() != needed {
                assert!(answer.problem(403, "forbidden").contains(needed));
            } else if !["/deadline", "/payments/lookup"].contains(&template) {
                let detail = answer.problem(400, "invalid-parameter");
                let (_, taken) = detail.split_once("`colour`. This route takes: ").unwrap();
                let mut taken: Vec<_> =
                    taken.split([',', ' ', '.']).filter(|it| !["", "none"].contains(it)).collect();
                let described =
                    about["parameters"].as_array().into_iter().flatten().filter(|it| it["in"] == "query");
                let mut described: Vec<_> = described.map(|it| it["name"].as_str().unwrap()).collect();
                taken.sort_unstable();
                described.sort_unstable();
                assert_eq!(taken, described, "{template}");
            }
        }
    }
}

#[tokio::test(flavor = "multi_thread")]
async fn another_clients_objects_are_not_there() {
    let rig = Rig::new().await;
    let (acme, other) =
        (rig.caller(Some("acme"), Scope::ALL).await, rig.caller(Some("other"), Scope::ALL).await);
    let received = crate::inbox::receive(&rig, &acme).await;
    let answer = json!({"status": "accepted"});
    let response =
        acme.post_json(&format!("/inbox/{received}/responses"), &answer).await.expect(201).field("id");
    let invoice = acme.post("/invoices/xml", rig.xml("FV/1")).await.expect(202).field("id");
    let credential = json!({"channel": "PL-KSEF", "nip": SELLER, "token": "t"});
    let credential_id = acme.post_json("/credentials", &credential).await.expect(201).field("id");
    let key = acme.post_json("/keys", &json!({"scopes": ["read"]})).await.expect(201);
    assert_eq!(key.field("client"), "acme");
    let webhook = json!({"url": format!("http://{}/health", rig.server.address)});
    let webhook_id = acme.post_json("/webhooks", &webhook).await.expect(201).field("id");
    crate::watched_folders::troubled_folder(&rig.world.engine, "acme", &[("a.xml", None)]).await;
    let mail = json!({"email": "buyer@buyer.example"});
    let copy = acme.post_json(&format!("/invoices/{invoice}/copies"), &mail).await.expect(201).field("id");
    send(acme.request(Method::PUT, "/clients/acme/logo").body(crate::copies::LOGO)).await.expect(200);
    let first = async |list| acme.list(list, "id").await[0].as_str().unwrap().to_owned();

    for (method, template, _) in operations().filter(|(_, path, _)| path.contains("{id}")) {
        let (id, body) = match template.split('/').nth(1).unwrap() {
            "invoices" if template.ends_with("resolve") => (invoice.clone(), json!({"outcome": "elsewhere"})),
            "invoices" if template.ends_with("payments") => {
                (invoice.clone(), json!({"reference": "1", "amount": "1", "date": "2026-12-01"}))
            }
            "invoices" if template.ends_with("copies") => (invoice.clone(), mail.clone()),
            "copies" if template.ends_with("resolve") => (copy.clone(), json!({"outcome": "cancelled"})),
            "copies" => (copy.clone(), json!({})),
            "invoices" => (invoice.clone(), json!({})),
            "inbox" if template.ends_with("responses") => (received.clone(), answer.clone()),
            "responses" if template.ends_with("resolve") => {
                (response.clone(), json!({"outcome": "cancelled"}))
            }
            "responses" => (response.clone(), json!({})),
            "inbox" => (received.clone(), json!({})),
            "credentials" if template.ends_with("enroll") => (credential_id.clone(), json!({})),
            "credentials" => (credential_id.clone(), credential.clone()),
            "webhooks" if method == Method::PUT => (webhook_id.clone(), webhook.clone()),
            "webhooks" => (webhook_id.clone(), json!({})),
            "keys" => (key.field("id"), json!({})),
            "folders" if template.contains("/files/") => (first("/folders/files").await, json!({})),
            // Only the operator forgets a folder, so every id gets the same refusal.
            "folders" => {
                let path = template.replace("{id}", &first("/folders").await);
                send(other.request(method, &path)).await.problem(403, "forbidden");
                continue;
            }
            // The directory is public.
            "peppol" => continue,
            "clients" => ("acme".to_owned(), json!({})),
            resource => panic!("give `acme` one of the {resource}"),
        };
        let request = other
            .request(method, &template.replace("{id}", &id).replace("{number}", "1"))
            .body(body.to_string());
        send(request).await.problem(404, "not-found");
    }
    for list in [
        "/invoices",
        "/copies",
        "/inbox",
        "/responses",
        "/credentials",
        "/webhooks",
        "/folders",
        "/folders/files",
    ] {
        assert!(other.list(list, "id").await.is_empty());
        let mut owners = rig.operator.list(list, "client").await;
        owners.dedup();
        assert_eq!(owners, ["acme"]);
        assert!(rig.operator.list(&format!("{list}?client=other"), "id").await.is_empty());
    }
    assert_eq!(other.list("/keys", "client").await, ["other"]);
    assert_eq!(other.list("/clients", "name").await, ["other"]);
    assert_eq!(other.get("/summary").await.json()["states"]["queued"], 0);
    rig.operator.get(&format!("/invoices/{invoice}")).await.expect(200);
    rig.operator.get(&format!("/invoices/{invoice}?client=other")).await.problem(404, "not-found");

    // Nor does one client hold another's numbers.
    assert_ne!(other.post("/invoices/xml", rig.xml("FV/1")).await.expect(202).field("id"), invoice);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_bound_key_cannot_name_another_client() {
    let rig = Rig::new().await;
    let acme = rig.caller(Some("acme"), Scope::ALL).await;
    let mut invoice = rig.json("FV/1");
    invoice["client"] = json!("local");
    for refused in [
        acme.get("/invoices?client=local").await,
        acme.get("/summary?client=nobody").await,
        acme.post("/invoices/xml?client=local", rig.xml("FV/1")).await,
        acme.post("/invoices/xml?route=seller", rig.xml("FV/1")).await,
        acme.post("/invoices/bulk?client=local", invoice.to_string()).await,
        acme.post_json("/invoices", &invoice).await,
        acme.post_json("/keys", &json!({"client": "local", "scopes": ["read"]})).await,
        acme.post_json("/clients", &json!({"name": "more"})).await,
    ] {
        refused.problem(403, "forbidden");
    }
}
