//! Long lists: searching, totals, pages, and deciding on many entries at once.

use kwit_core::State;
use kwit_sandbox::{Fault, KsefEffect};

use super::{
    office::office,
    rig::{PATIENCE, Rig},
};

#[tokio::test]
async fn an_invoice_is_found_by_what_its_own_page_shows_and_a_sale_is_summed_once() {
    let office = office().await;
    let mut visitor = office.rig.operator().await;
    for id in [office.french_disputed, office.mailed, office.romanian] {
        let invoice = office.rig.world.invoice(id).await.invoice;
        let (buyer, seller) =
            (invoice.buyer.name.unwrap().to_lowercase(), invoice.seller.tax_id.unwrap().to_string());
        for typed in [&invoice.network_id.unwrap(), &invoice.number[1..], &buyer, &seller] {
            let query: String = form_urlencoded::byte_serialize(typed.as_bytes()).collect();
            visitor.get(&format!("/console/invoices?q={query}")).await.has(200, &id.to_string());
        }
    }
    for list in ["invoices", "inbox"] {
        visitor.get(&format!("/console/{list}?q=FR11999999998")).await.has(200, "FR-2027-1");
    }
    visitor.get("/console/payments?client=piekarnia").await.has(200, "3 invoices</strong> · 2,952.00");
    let both = visitor.get("/console/invoices?q=FV/2/02").await;
    both.has(200, "2 invoices</strong> · 984.00\u{a0}PLN<").has(200, "Not in the sum: 1 rejected");
    visitor
        .get("/console/invoices?issued_to=1.2.2027")
        .await
        .has(400, "value=\"1.2.2027\"")
        .has(400, "aria-invalid");

    let view = [("client", "piekarnia"), ("total_from", "984.00\u{a0}PLN"), ("q", "zak/77")];
    let inbox = visitor.submit("/console/inbox/sync", &view).await;
    inbox.has(200, "1 invoice</strong> · 984.00").has(200, "value=\"zak/77\"").has(200, "data-refresh");
}

#[tokio::test]
async fn all_rejected_invoices_are_marked_at_once_but_none_that_came_after_the_page() {
    let rig = Rig::sandbox().await;
    let (mut visitor, _node) = (rig.operator().await, rig.world.start());
    rig.world.sandbox.script(Fault::new(KsefEffect::InvoiceStatus { code: 450 })).unwrap();
    let mut ids = Vec::new();
    for number in 0..52 {
        ids.push(rig.invoice("local", &format!("FV/{number}")).await);
    }
    for &id in &ids {
        rig.world.verdict(id, PATIENCE).await;
    }
    let first = visitor.get("/console/care?kind=rejected").await;
    let second_page =
        first.has(200, "Mark all 52").between("rel=\"next\" href=\"", "\"").replace("&amp;", "&");
    let (cursor, last) = (second_page.split_once("cursor=").unwrap().1, ids[51].to_string());
    let forgetful = [("action", "elsewhere"), ("kind", "rejected"), ("cursor", cursor), ("invoice", &last)];
    visitor
        .post("/console/care", &forgetful)
        .await
        .has(400, "Add a note")
        .has(400, "aria-label=\"Select FV/51\" checked");

    let second =
        [("action", "elsewhere"), ("note", "Why"), ("invoice", &last), ("invoice", &ids[50].to_string())];
    visitor.submit("/console/care", &second).await.has(200, "2 marked");
    visitor
        .get(&second_page)
        .await
        .has(200, "This page is empty now")
        .has(200, "First page")
        .lacks("Nothing here needs you");

    let later = rig.invoice("local", "FV/later").await;
    rig.world.verdict(later, PATIENCE).await;
    let seen_at = first.between("name=\"seen_at\" value=\"", "\"");
    let all = [("action", "elsewhere-all"), ("note", "Why"), ("seen_at", seen_at), ("kind", "rejected")];
    visitor.post("/console/care", &all[..3]).await.has(400, "open its tab");
    visitor.submit("/console/care", &all).await.has(200, "50 marked as handled elsewhere.");
    assert_eq!(rig.world.invoice(later).await.invoice.state, State::Rejected);
}

#[tokio::test]
async fn stripes_documents_and_dropped_files_are_marked_with_invoices_but_a_mail_in_doubt_is_not() {
    let office = office().await;
    let mut visitor = office.rig.operator().await;
    let care = visitor.get("/console/care").await;
    let (file, in_doubt) = (care.between("name=\"file\" value=\"", "\""), office.mail_in_doubt.to_string());
    let ticked = [
        ("action", "elsewhere"),
        ("note", "Why"),
        ("document", "piekarnia/in_held"),
        ("file", file),
        ("invoice", &in_doubt),
    ];
    visitor.post("/console/care", &ticked).await.has(400, "RE-2027-2 is not rejected or failed");
    visitor
        .submit("/console/care", &ticked[..4])
        .await
        .has(200, "2 marked")
        .lacks("PRZ-0002")
        .lacks("FV-9.xml");
}
