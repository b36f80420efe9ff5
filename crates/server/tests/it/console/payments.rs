//! The payments page, and marking in the inbox's list.

use std::time::Duration;

use kwit_engine::{NewCredential, PaymentFilter, Scope, TenantScope};
use kwit_sandbox::Supply;
use kwit_simulation::{SELLER, fa3, token_credential};

use super::rig::{PATIENCE, Rig};

const PATH: &str = "/console/payments";

#[tokio::test]
async fn ticked_purchases_become_one_transfer_and_are_marked_as_the_page_showed_them() {
    let rig = Rig::sandbox().await;
    let (mut ours, mut theirs) =
        (rig.visitor(Some("ours"), Scope::ALL).await, rig.visitor(Some("theirs"), Scope::ALL).await);
    let (engine, tenant) = (&rig.world.engine, TenantScope::Client("ours".parse().unwrap()));
    let xml = |number| String::from_utf8(fa3(SELLER, number, rig.world.today())).unwrap();
    for number in ["&lt;i&gt;1", "2"] {
        rig.world.sandbox.supply(&Supply::of(xml(number))).unwrap();
    }
    let credential = NewCredential { sync: Some(true), ..token_credential("1111111111") };
    engine.credentials(&tenant).put(None, credential).await.unwrap();
    let _node = rig.world.start();
    let fetched = async {
        loop {
            let list =
                engine.payments(&tenant).list(PaymentFilter::default(), Default::default()).await.unwrap();
            if let [one, other] = &list.items[..] {
                return [one.id.to_string(), other.id.to_string()];
            }
            tokio::time::sleep(Duration::from_millis(50)).await;
        }
    };
    let [one, other] = tokio::time::timeout(PATIENCE, fetched).await.unwrap();
    assert!(!ours.get(PATH).await.has(200, "&lt;i&gt;1").has(200, "984.00").text.contains("<i>"));
    ours.get("/console/payments/export").await.has(200, "984.00,PLN");
    ours.get("/console/payments?due_to=2026-12-31").await.has(200, "There is nothing here");

    let both = |name, value| [("invoice", one.as_str()), ("invoice", other.as_str()), (name, value)];
    theirs.get(PATH).await.has(200, "There is nothing here");
    for action in ["paid", "identifier"] {
        theirs.post(PATH, &both("action", action)).await.has(404, "no such invoice");
    }
    theirs.post("/console/inbox", &both("mark", "paid")).await.has(404, "no such invoice");
    let mut reader = rig.visitor(Some("ours"), &[Scope::Read]).await;
    assert!(!reader.get(PATH).await.has(200, "984.00").text.contains("Mark as paid"));
    reader.post(PATH, &both("action", "paid")).await.has(403, "scope");

    ours.post(PATH, &[("action", "paid")]).await.has(400, "Tick at least one");
    ours.post(PATH, &both("action", "identifier")[1..]).await.has(400, "2 to 500");
    let transfer = ours.post(PATH, &both("action", "identifier")).await;
    let title = transfer.has(200, "1,968.00").between("id=\"title\">", "<");
    ours.get(&format!("/console/payments/lookup?client=ours&title={title}"))
        .await
        .has(200, "Not sent through Kwit");

    // A correction comes, and somebody else sees it netted, before the button is pressed.
    let names =
        "KOR</RodzajFaktury><DaneFaKorygowanej><NrFaKorygowanej>2</NrFaKorygowanej></DaneFaKorygowanej>";
    let correction = xml("K").replace("VAT</RodzajFaktury>", names).replace("<P_15>984.00", "<P_15>-10.00");
    engine.inbox(&tenant).add(None, correction.into()).await.unwrap();
    reader.get(PATH).await.has(200, "974.00");
    let first = transfer.between("name=\"invoice\" value=\"", "\"");
    let field = format!("settles-{first}");
    let settles = transfer.between(&format!("name=\"{field}\" value=\""), "\"");
    let marked = ours.submit(PATH, &[("invoice", first), (&field, settles), ("action", "paid")]).await;
    marked
        .has(200, "2 documents")
        .has(200, "There is nothing here")
        .has(200, "Owed back <span class=\"quiet\">1<");

    ours.submit("/console/inbox", &both("mark", "not-paid"))
        .await
        .has(200, "Marked as not paid: 2 invoices.");
    ours.get(PATH).await.has(200, "974.00");
}
