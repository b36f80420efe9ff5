//! CII and copies, judged by the official schemas and rules.

use std::process::Command;

use kwit_documents::OutputFormat;

use super::*;

/// What `peers/check_written.py` says of files, each named by its channel, its format and anything else.
fn judged(files: impl IntoIterator<Item = (String, Vec<u8>)>) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        std::fs::write(folder.path().join(format!("{name}.xml")), bytes).unwrap();
    }
    let mut judge = Command::new("python3");
    let output = judge.arg(repository("peers/check_written.py")).arg(folder.path()).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap().lines().map(str::to_owned).collect()
}

fn spoiled(name: &str, document: &Document, from: &str, to: &str) -> (String, Vec<u8>) {
    let xml = str::from_utf8(&document.bytes).unwrap();
    assert!(xml.contains(from), "{from}");
    (name.to_owned(), xml.replace(from, to).into_bytes())
}

#[test]
#[ignore = "needs the Python peers"]
fn random_invoices_as_cii_pass_and_spoiled_ones_fail() {
    let random = (0..200).map(|seed| {
        let (channel, format, [_, cii]) = cii::twins(seed);
        (format!("{channel}.{format}.{seed}"), cii.bytes)
    });
    let [french, german] = ["france", "germany"]
        .map(|name| clean(cii::as_format(&example(&format!("factur-x/{name}")), OutputFormat::FacturX)));
    let public = clean(cii::as_format(&example("de/public-buyer"), OutputFormat::Cii));
    let out_of_scope = ubl::CHANNELS.map(|channel| {
        let invoice = ubl::invoice(channel, json!({"lines": ubl::lines_in("out_of_scope")}));
        let format = if channel == "FR-PA" { OutputFormat::FacturX } else { OutputFormat::Cii };
        (format!("{channel}.{format}.out-of-scope"), clean(cii::as_format(&invoice, format)).bytes)
    });
    let others = [
        spoiled(
            "DE-XRECHNUNG.cii.reference",
            &public,
            "<ram:BuyerReference>991-33333TEST-33</ram:BuyerReference>",
            "",
        ),
        spoiled("DE-XRECHNUNG.factur-x.element", &german, "ram:CityName", "ram:Town"),
        spoiled("DE-XRECHNUNG.factur-x.sum", &german, "DuePayableAmount>2086.07", "DuePayableAmount>1.00"),
        spoiled("FR-PA.factur-x.note", &french, ">PMT<", ">AAI<"),
        ("DE-XRECHNUNG.factur-x.example".to_owned(), german.bytes),
        ("FR-PA.factur-x.example".to_owned(), french.bytes),
    ];
    assert_eq!(
        judged(random.chain(out_of_scope).chain(others)),
        [
            "DE-XRECHNUNG.cii.reference\txrechnung:BR-DE-15",
            "DE-XRECHNUNG.factur-x.element\tXSD",
            "DE-XRECHNUNG.factur-x.sum\tcen:BR-CO-16 factur-x:BR-CO-16",
            "FR-PA.factur-x.note\tfrance:BR-FR-05_BT-22_PMT",
            "210 files"
        ]
    );
}

#[test]
#[ignore = "needs the Python peers"]
fn copies_pass_and_spoiled_ones_fail() {
    let copies = copies::all_kinds();
    let [(_, belgian), .., (_, german)] = &copies[..] else { panic!("there are no copies") };
    let others = [
        spoiled("DE-XRECHNUNG.ubl.town", german, "<cbc:PostalZone>10115</cbc:PostalZone>", ""),
        spoiled("PEPPOL.ubl.address", belgian, ">0888888895<", ">0888888896<"),
    ];
    let named = copies
        .iter()
        .zip(1..)
        .map(|((channel, copy), at)| (format!("{channel}.ubl.{at}"), copy.bytes.clone()));
    assert_eq!(
        judged(named.chain(others)),
        [
            "DE-XRECHNUNG.ubl.town\txrechnung:BR-DE-9",
            "PEPPOL.ubl.address\tpeppol:PEPPOL-COMMON-R043",
            "80 files"
        ]
    );
}
