//! No damage makes the reader panic, and what it accepts can be routed.

use kwit_documents::routing;

use super::*;

const VALUES: [&str; 14] = [
    "",
    " ",
    "é",
    "é€é€é€é€é€é€",
    "SEé",
    "-0",
    ".",
    "9999999999999999999999999999",
    "-9999999999999999999999999999",
    "0.0000000000000000000000000001",
    "#é#",
    "<a/>",
    "&#0;",
    "O",
];

#[test]
fn damaged_files_get_a_verdict() {
    let mut random = fastrand::Rng::with_seed(16931);
    let files = [declaring(UBL, PEPPOL), declaring(UBL, XRECHNUNG), romanian(), french(), CII.to_owned()];
    let (mut accepted, mut refused) = (0, 0);
    for _ in 0..1000 {
        let file = random.choice(&files).unwrap();
        let country = random.choice(["DE", "DK", "GR", "IS", "IT", "NL", "NO", "RO", "SE"]).unwrap();
        let mut lines: Vec<_> =
            file.replace(">DE", &format!(">{country}")).lines().map(str::to_owned).collect();
        for _ in 0..random.usize(1..4) {
            let (one, other) = (random.usize(4..lines.len()), random.usize(4..lines.len()));
            match (random.u8(..8), lines[one].find("</")) {
                (0, _) => lines.swap(one, other),
                (1, _) => lines.insert(one, lines[one].clone()),
                (2, _) | (_, None) => drop(lines.remove(one)),
                (_, Some(end)) => {
                    let start = lines[one][..end].rfind('>').map_or(0, |at| at + 1);
                    lines[one].replace_range(start..end, random.choice(VALUES).unwrap());
                }
            }
        }
        let file = lines.join("\n");
        let channel = random.choice([
            None,
            None,
            Some(Channel::FrPa),
            Some(Channel::Peppol),
            Some(Channel::DeXrechnung),
        ]);
        if read(&file, channel.unwrap()).is_valid() {
            routing(file.as_bytes()).unwrap();
            accepted += 1;
        } else {
            refused += 1;
        }
    }
    assert!(accepted > 10 && refused > 500, "{accepted} {refused}");
}
