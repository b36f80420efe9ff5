//! Seeded damage to the examples. `fuzz/` does the same at length.

use fastrand::Rng;

use super::*;

const PIECES: [&str; 20] = [
    "<",
    ">",
    "&",
    "\"",
    "/",
    ":",
    " ",
    "\r",
    "-",
    "9",
    "ż",
    "\u{FEFF}",
    "<!--",
    "-->",
    "<![CDATA[",
    "]]>",
    "&#x41;",
    "<?xml-stylesheet?>",
    " xmlns:p='u'",
    "99999999999999",
];

pub fn damage(file: &mut Vec<u8>, rng: &mut Rng) {
    // The start of a file is where most of the special cases are.
    let reach = if rng.u8(..4) == 0 { file.len().min(45) } else { file.len() };
    let at = rng.usize(..=reach);
    let end = file.len().min(at + rng.usize(..40));
    match rng.u8(..5) {
        0 => drop(file.drain(at..end)),
        1 => file.insert(at, rng.u8(..)),
        2 => {
            let mut lines: Vec<&[u8]> = file.split_inclusive(|b| *b == b'\n').collect();
            let (one, other) = (rng.usize(..lines.len()), rng.usize(..lines.len()));
            lines.swap(one, other);
            *file = lines.concat();
        }
        _ => drop(file.splice(at..at, PIECES[rng.usize(..PIECES.len())].bytes())),
    }
}

#[test]
fn whatever_is_taken_is_well_formed_and_needs_no_more_mending() {
    let mut taken = 0;
    for seed in 0..2_000 {
        let mut rng = Rng::with_seed(seed);
        let mut file = rng.choice([DOMESTIC, TWO_RATES, INTRA_EU, METERED]).unwrap().as_bytes().to_vec();
        for _ in 0..rng.u8(1..3) {
            damage(&mut file, &mut rng);
        }
        let Reading { findings, document: Some(document), .. } = read(&file) else { continue };
        taken += 1;
        let was_mended = findings.iter().any(|finding| finding.rule.starts_with("mended-"));
        assert_eq!(was_mended, document.bytes != file, "seed {seed}");
        // roxmltree takes only a space after `<?xml`, where any white space is right.
        let text = str::from_utf8(&document.bytes).unwrap().replace(['\r', '\n', '\t'], " ");
        assert_eq!(roxmltree::Document::parse(&text).err(), None, "seed {seed}");
        assert_eq!(read(&document.bytes).document, Some(document), "seed {seed}");
    }
    assert!((50..1_000).contains(&taken), "{taken}");
}
