//! XML intake, through `read_xml`.

#[test]
fn key_fields_are_read() {
    let file = include_bytes!("../../../../../examples/fa3/domestic.xml");
    let reading = kwit_documents::read_xml(file.to_vec(), None, "2026-12-25T12:00:00Z".parse().unwrap());
    assert_eq!(reading.findings, []);
    assert_eq!(reading.document.unwrap().facts.seller.as_str(), "PL9999999999");
}
