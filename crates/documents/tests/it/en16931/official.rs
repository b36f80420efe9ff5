//! Kwit's verdicts against those of the official schemas and rules.

use std::{
    fs,
    path::{Path, PathBuf},
    process::Command,
};

use super::*;

fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn samples() -> PathBuf {
    repository().join("../shared/samples/en16931")
}

fn run(command: &mut Command) -> String {
    let output = command.output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

fn peer(script: &str) -> Command {
    let mut command = Command::new("python3");
    command.arg("-B").arg(repository().join("peers").join(script));
    command
}

/// The recorded Romanian verdicts are by CEN's current edition. ANAF's lacks some of its rules, and has
/// BR-CO-25, which is worked out here without Kwit's help.
fn is_valid_for_anaf(file: &str, failed_rules: &str) -> bool {
    let lacking = ["-", "UBL-SR-22", "UBL-SR-23", "UBL-SR-51", "UBL-SR-52", "UBL-SR-53", "UBL-SR-56"];
    if !failed_rules.split_terminator(',').all(|rule| lacking.contains(&rule)) {
        return false;
    }
    let tree = roxmltree::Document::parse(file).unwrap();
    let find = |parent: &str, name: &str| {
        tree.descendants()
            .find(|it| it.has_tag_name(name) && it.parent().is_some_and(|it| it.has_tag_name(parent)))
    };
    let due = find("LegalMonetaryTotal", "PayableAmount").unwrap().text().unwrap().trim();
    tree.root_element().has_tag_name("CreditNote")
        || due.parse::<rust_decimal::Decimal>().unwrap() <= 0.into()
        || find("Invoice", "DueDate").or(find("PaymentTerms", "Note")).is_some()
}

#[derive(Debug, Default)]
struct Score {
    valid: usize,
    invalid: usize,
    refused: Vec<String>,
    missed: Vec<String>,
}

impl Score {
    /// `table` has a heading, and then a file in `folder`, its profile and its verdict in each row.
    fn add(&mut self, folder: &Path, table: &str) {
        for row in table.lines().skip(1) {
            let fields: Vec<_> = row.split('\t').collect();
            let channel = match fields[1] {
                "cius-ro" => Some(Channel::RoEfactura),
                "fr-br" => Some(Channel::FrPa),
                "peppol-bis3" => Some(Channel::Peppol),
                "xrechnung" => Some(Channel::DeXrechnung),
                _ => None,
            };
            let file = fs::read(folder.join(fields[0])).unwrap();
            let reading = read(&file, channel);
            let is_valid = match channel {
                Some(Channel::RoEfactura) => is_valid_for_anaf(&String::from_utf8_lossy(&file), fields[3]),
                _ => fields[2] == "valid",
            };
            *if is_valid { &mut self.valid } else { &mut self.invalid } += 1;
            match (is_valid, reading.is_valid()) {
                (true, false) => self.refused.push(format!("{row} {:?}", errors(&reading))),
                (false, true) => self.missed.push(row.to_owned()),
                _ => {}
            }
        }
    }

    #[track_caller]
    fn assert_agrees(&self, valid: usize, invalid: usize) {
        println!("{self:#?}");
        assert!(self.valid >= valid && self.invalid >= invalid, "too few files");
        assert!(self.refused.is_empty() && self.missed.is_empty(), "the verdicts differ");
    }
}

#[test]
#[ignore = "needs ../shared, and tar with xz"]
fn verdicts_are_the_recorded_ones() {
    let mutations = tempfile::tempdir().unwrap();
    run(Command::new("tar").arg("-xf").arg(samples().join("mutations.tar.xz")).current_dir(&mutations));
    let mut score = Score::default();
    for folder in [&samples().join("ubl"), &samples().join("cii"), mutations.path()] {
        score.add(folder, &fs::read_to_string(folder.join("expected.tsv")).unwrap());
    }
    score.assert_agrees(300, 1000);
}

#[test]
#[ignore = "needs ../shared and Python with factur-x and saxonche"]
fn verdicts_on_fresh_mutations_are_saxons() {
    let own = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/it/en16931/samples");
    let ubl = ["creditnote1", "example2", "example3"]
        .map(|it| samples().join(format!("ubl/cen-ubl-tc434-{it}.xml")));
    let french = [samples().join("ubl/frgobl-credit-note-fr.xml"), own.join("cii.xml")];
    let mut score = Score::default();
    for (profile, sources) in [("en16931", &ubl[..]), ("fr-br", &french[..])] {
        let folder = tempfile::tempdir().unwrap();
        run(peer("en16931_mutations.py")
            .args(["--seed", "1", "--count", "300"])
            .arg(folder.path())
            .args(sources));
        score.add(
            folder.path(),
            &run(peer("en16931_verdicts.py").args(["--profile", profile]).arg(folder.path())),
        );
    }
    // For CII the package has only Factur-X's edition of the core rules. It adds rules of its own,
    // which Kwit does not apply, and lacks CEN's rule on dates.
    score.missed.retain(|row| {
        !row.rsplit('\t').take(1).flat_map(|it| it.split(',')).all(|it| it.starts_with("FX-SCH-"))
    });
    score.refused.retain(|row| !row.ends_with(r#" ["CII-DT-097"]"#));
    score.assert_agrees(80, 300);
}

#[test]
#[ignore = "needs Python with factur-x"]
fn a_pdf_from_the_factur_x_library_is_read() {
    let folder = tempfile::tempdir().unwrap();
    let (xml, pdf) = (folder.path().join("invoice.xml"), folder.path().join("invoice.pdf"));
    fs::write(&xml, CII).unwrap();
    run(peer("en16931_factur_x.py").args([&xml, &pdf]));
    let facts = |file: &[u8]| read(file, Some(Channel::FrPa)).document.unwrap().facts;
    assert_eq!(facts(&fs::read(pdf).unwrap()), facts(CII.as_bytes()));
}
