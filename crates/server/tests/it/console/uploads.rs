//! What an upload says of its files.

use kwit_sandbox::{Fault, KsefEffect};
use kwit_simulation::{SELLER, fa3};

use super::rig::{PATIENCE, Rig};

#[tokio::test]
async fn a_warning_is_shown_however_many_files_come_before_it() {
    let rig = Rig::sandbox().await;
    let mut invoices: Vec<_> =
        (0..501).map(|number| fa3(SELLER, &format!("FV/{number}"), rig.world.today())).collect();
    invoices.push([b"\xef\xbb\xbf".to_vec(), fa3(SELLER, "FV/warned", rig.world.today())].concat());
    let files: Vec<_> = invoices.iter().map(|it| ("a.xml", &it[..])).collect();
    let report = rig.operator().await.upload(&[("check", "yes")], &files).await;
    report
        .has(200, "502 invoices ready to send, 1 of them with warnings.")
        .has(200, "FV/warned")
        .lacks("notice good");
}

#[tokio::test]
async fn a_file_that_was_rejected_or_that_comes_twice_is_not_called_in_order() {
    let rig = Rig::sandbox().await;
    let (mut visitor, _node) = (rig.operator().await, rig.world.start());
    rig.world.sandbox.script(Fault::new(KsefEffect::InvoiceStatus { code: 450 }).once()).unwrap();
    rig.world.verdict(rig.invoice("local", "FV/1").await, PATIENCE).await;
    let [rejected, new] = ["FV/1", "FV/2"].map(|number| fa3(SELLER, number, rig.world.today()));
    let again = visitor.upload(&[], &[("a.xml", &rejected)]).await;
    again
        .has(200, "1 already here and not filed")
        .has(200, "KSeF rejected")
        .lacks("In order")
        .lacks("notice good");

    let other = String::from_utf8(new.clone()).unwrap().replace("<Nazwa>", "<Nazwa>Inna ");
    let files = [("a.xml", &new[..]), ("b.xml", &new), ("c.xml", other.as_bytes())];
    let checked = visitor.upload(&[("check", "yes")], &files).await;
    checked
        .has(200, "Twice in this upload")
        .has(200, "Another file of this upload has the same number")
        .lacks("Waiting");
    let sent = visitor.upload(&[], &files).await;
    let clash = sent.between("The seller has used the number ", " already");
    assert!(clash.contains("href=\"/console/invoices/") && clash.contains(">FV/2<"), "{clash}");
}
