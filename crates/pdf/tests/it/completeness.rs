//! Nothing that an invoice says goes missing, judged by the Ministry's examples and schema.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use kwit_pdf::{Language, Stamp, render};
use roxmltree::{Document, Node};

use crate::poppler;

pub fn shared(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared").join(path)
}

pub fn extracted(xml: &str, language: Language) -> String {
    let text = poppler::text(&render(xml.as_bytes(), &Stamp::default(), language).unwrap());
    assert!(
        !text.contains("Pozostałe dane") && !text.contains("Other data"),
        "an element has no place:\n{text}"
    );
    text
}

/// Drops what wrapping and grouping add.
pub fn squeezed(text: &str) -> String {
    text.split_whitespace().collect()
}

/// The words that stand for a coded value, in Polish and English. Empty for a value that only says
/// that something does not apply, or that its neighbour is present.
fn wording(name: &str, value: &str) -> Option<[&'static str; 2]> {
    Some(match (name, value) {
        ("JST" | "GV" | "P_16" | "P_17" | "P_18" | "P_18A" | "P_23", "2")
        | ("P_19N" | "P_22N" | "P_PMarzyN" | "P_PMarzy" | "NrKSeF", "1") => ["", ""],
        ("RodzajFaktury", "VAT") => ["Faktura", "Invoice"],
        ("RodzajFaktury", "KOR") => ["Faktura korygująca", "Corrective invoice"],
        ("RodzajFaktury", "ZAL") => ["Faktura zaliczkowa", "Advance invoice"],
        ("RodzajFaktury", "ROZ") => ["Faktura rozliczeniowa", "Settlement invoice"],
        ("RodzajFaktury", "UPR") => ["Faktura uproszczona", "Simplified invoice"],
        ("RodzajFaktury", "KOR_ZAL") => ["korygująca fakturę zaliczkową", "Correction of an advance"],
        ("RodzajFaktury", "KOR_ROZ") => ["korygująca fakturę rozliczeniową", "Correction of a settlement"],
        ("KodKraju", "PL") => ["Polska", "Poland"],
        ("KodKraju", "US") => ["Stany Zjednoczone", "United States"],
        ("P_12", "0 EX") => ["0% eksport", "0% export"],
        ("FP", "1") => ["Faktura do paragonu", "cash register receipt"],
        ("TP", "1") => ["podmiotami powiązanymi", "related parties"],
        ("P_PMarzy_3_1", "1") => ["towary używane", "second-hand goods"],
        ("StanPrzed" | "StanPrzedZ", "1") => ["Przed korektą", "Before correction"],
        ("TypKorekty", "1") => ["faktury pierwotnej", "original invoice"],
        ("TypKorekty", "2") => ["wystawienia faktury korygującej", "issue date of this correction"],
        ("TypKorekty", "3") => ["w innej dacie", "on another date"],
        ("Rola", "1") => ["Faktor", "Factor"],
        ("Rola", "2") => ["Odbiorca", "Recipient"],
        ("Rola", "3") => ["Podmiot pierwotny", "Original entity"],
        ("Rola", "4") => ["Dodatkowy nabywca", "Additional buyer"],
        ("Zaplacono", "1") => ["Zapłacono", "Paid"],
        ("ZnacznikZaplatyCzesciowej", "1") => ["zapłacono w części", "paid in part"],
        ("FormaPlatnosci", "1") => ["gotówka", "cash"],
        ("FormaPlatnosci", "2") => ["karta", "card"],
        ("FormaPlatnosci", "6") => ["przelew", "bank transfer"],
        ("RachunekWlasnyBanku", "2") => ["do pobrania należności", "for collecting payment"],
        ("RodzajTransportu", "3") => ["drogowy", "road"],
        ("OpisLadunku", "13") => ["paleta", "pallet"],
        ("BrakID", "1") => ["podatkowy brak", "Tax ID none"],
        _ => return None,
    })
}

/// How the names begin of elements whose small numbers are figures, not codes.
const FIGURES: &str = "Wariant NrWiersza P_8B P_9 P_11 P_12 P_13 P_14 P_15 Udzial Ilosc Kwota Suma WKom";

#[test]
#[ignore = "needs ../shared and pdftotext"]
fn every_value_of_the_ministrys_examples_is_shown() {
    let files = std::fs::read_dir(shared("samples/fa3")).unwrap().map(|entry| entry.unwrap().path());
    let files: Vec<_> =
        files.filter(|path| path.extension().is_some_and(|extension| extension == "xml")).collect();
    assert!(files.len() >= 15);
    let mut missing = BTreeSet::new();
    for file in files {
        let xml = std::fs::read_to_string(&file).unwrap();
        let document = Document::parse(&xml).unwrap();
        for (index, language) in [Language::Polish, Language::English].into_iter().enumerate() {
            let text = squeezed(&extracted(&xml, language));
            let plain_numbers = text.replace(',', [".", ""][index]);
            for leaf in document
                .descendants()
                .filter(|node| node.is_element() && node.first_element_child().is_none())
            {
                let (name, value) = (leaf.tag_name().name(), leaf.text().unwrap_or_default().trim());
                // A code such as `1` occurs in any text, so it counts only through its wording.
                let is_code = value.len() <= 2
                    && value.parse::<u8>().is_ok()
                    && !FIGURES.split(' ').any(|start| name.starts_with(start));
                let shown = match wording(name, value) {
                    Some(words) => text.contains(&squeezed(words[index])),
                    None if is_code => false,
                    None if name.starts_with("Data") => {
                        text.contains(&value.replace('T', "").replace('Z', "UTC"))
                    }
                    None => text.contains(&squeezed(value)) || plain_numbers.contains(value),
                };
                if !shown {
                    missing.insert(format!("{}: {name} = {value} ({language})", file.display()));
                }
            }
        }
    }
    assert!(missing.is_empty(), "{missing:#?}");
}

/// Writes every element that the schema declares, all branches of each choice included.
#[derive(Default)]
struct Everything {
    xml: String,
    names: BTreeSet<String>,
    values: Vec<String>,
}

impl Everything {
    fn walk(&mut self, node: Node) {
        let types = node.document().root_element().children().filter(|each| each.has_tag_name("complexType"));
        let wanted =
            node.attribute("type").or(node.attribute("base")).and_then(|name| name.strip_prefix("tns:"));
        let named = types.filter(|each| wanted.is_some() && each.attribute("name") == wanted);
        for child in named.chain(node.children()) {
            match child.attribute("name") {
                Some(name) if child.has_tag_name("element") => self.element(child, name),
                _ => self.walk(child),
            }
        }
    }

    fn element(&mut self, node: Node, name: &str) {
        self.names.insert(name.to_owned());
        self.xml += &format!("<{name}>");
        let length = self.xml.len();
        self.walk(node);
        if self.xml.len() == length {
            if node.attribute("type").is_some_and(|kind| kind.contains("TWybor"))
                || ["JST", "GV"].contains(&name)
            {
                self.xml += "1";
            } else {
                let value = format!("q{}q", self.values.len());
                self.xml += &value;
                self.values.push(value);
            }
        }
        self.xml += &format!("</{name}>");
    }
}

#[test]
#[ignore = "needs ../shared and pdftotext"]
fn every_element_of_the_schema_has_a_place_and_a_label() {
    let schema = std::fs::read_to_string(shared("contracts/ksef/fa/schemat_FA(3)_v1-0E.xsd")).unwrap();
    let schema = Document::parse(&schema).unwrap();
    let mut all = Everything::default();
    all.walk(schema.root_element().children().find(|node| node.has_tag_name("element")).unwrap());
    assert!(all.values.len() > 250, "{}", all.values.len());
    let namespace = schema.root_element().attribute("targetNamespace").unwrap();
    let xml = format!(r#"<Faktura xmlns="{namespace}">{}</Faktura>"#, all.xml);

    for &language in Language::ALL {
        let text = extracted(&xml, language);
        let unwrapped = squeezed(&text);
        let missing: Vec<_> = all.values.iter().filter(|value| !unwrapped.contains(*value)).collect();
        assert!(missing.is_empty(), "{missing:?} of\n{xml}");
        if language == Language::English {
            let words = text.split(|character: char| !character.is_alphanumeric() && character != '_');
            let raw: Vec<_> =
                words.filter(|word| all.names.contains(*word)).collect::<BTreeSet<_>>().into_iter().collect();
            assert_eq!(
                raw,
                [
                    "BDO",
                    "CN",
                    "Email",
                    "GLN",
                    "GTIN",
                    "KRS",
                    "NIP",
                    "PKOB",
                    "PKWiU",
                    "REGON",
                    "SWIFT",
                    "Transport"
                ]
            );
        }
    }
}
