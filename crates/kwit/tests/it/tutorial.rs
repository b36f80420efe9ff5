//! The tutorial, as it is written.

use std::net::TcpListener;

use crate::site::Site;

#[test]
#[ignore = "needs curl and Python"]
fn it_leads_from_an_invoice_to_its_webhook() {
    let ports = [(); 2]
        .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
        .map(|it| it.local_addr().unwrap().port().to_string());
    let site = Site::bare().with("PORT", &ports[0]).with("HOOK_PORT", &ports[1]);
    site.follows(include_str!("../../../../docs/start/tutorial.md"));
    let read = |name: &str| std::fs::read(site.path(&format!("kwit-tutorial/{name}"))).unwrap();
    assert!(String::from_utf8(read("events.log")).unwrap().contains("invoice.accepted FV/1 9999999999-"));
    assert!(read("invoice.pdf").starts_with(b"%PDF"));
}
