//! Logos, as people save them.

use std::collections::BTreeMap;

use kwit_pdf::{BadLogo, Logo, Stamp, render};

use crate::{PLAIN, peer, poppler};

fn png(width: u32, height: u32, pixel: impl Fn(u32, u32) -> [u8; 4]) -> Vec<u8> {
    let mut file = Vec::new();
    let mut encoder = png::Encoder::new(&mut file, width, height);
    encoder.set_color(png::ColorType::Rgba);
    let samples: Vec<_> = (0..width * height).flat_map(|at| pixel(at % width, at / width)).collect();
    encoder.write_header().unwrap().write_image_data(&samples).unwrap();
    file
}

fn copy(logo: &Logo) -> Vec<u8> {
    render(PLAIN.as_bytes(), &Stamp { logo: Some(logo.clone()), ..Stamp::default() }, None).unwrap()
}

/// What another program saves, by name. Upright, each is red on the left, and green over blue on the right.
pub fn saved() -> BTreeMap<String, Vec<u8>> {
    let folder = tempfile::tempdir().unwrap();
    peer("save_logos.py", folder.path());
    let files = std::fs::read_dir(folder.path()).unwrap().map(|entry| entry.unwrap().path());
    files
        .map(|it| (it.file_name().unwrap().to_str().unwrap().to_owned(), std::fs::read(&it).unwrap()))
        .collect()
}

#[test]
fn a_logo_keeps_its_file_and_is_drawn_without_its_margins() {
    let file = png(40, 20, |_, _| [200, 0, 0, 255]);
    let logo = Logo::read(&file).unwrap();
    assert_eq!((logo.media_type(), logo.bytes()), ("image/png", &*file));
    assert!(copy(&logo) != render(PLAIN.as_bytes(), &Stamp::default(), None).unwrap());
    let padded =
        png(90, 70, |x, y| [200, 0, 0, if (5..45).contains(&x) && (30..50).contains(&y) { 255 } else { 0 }]);
    assert!(copy(&Logo::read(&padded).unwrap()) == copy(&logo));
}

#[test]
fn what_would_not_look_right_is_refused_with_the_cause() {
    let black = |width, height| png(width, height, |_, _| [0, 0, 0, 255]);
    let whole = black(30, 30);
    let cases = [
        (b"<?xml version='1.0'?>\n<svg/>".to_vec(), "is an SVG drawing; save it as PNG or JPEG"),
        (b"GIF89a".to_vec(), "is a GIF"),
        (b"RIFF\0\0\0\0WEBPVP8 ".to_vec(), "is a WebP picture"),
        (Vec::new(), "is an empty file"),
        (whole[..whole.len() - 20].to_vec(), "cut short"),
        ([whole, vec![0; Logo::MAX_BYTES]].concat(), "may have 1000000"),
        (png(9, 9, |_, _| [255, 255, 255, 255]), "use a dark version"),
        (png(9, 9, |_, _| [0, 0, 0, 0]), "use a dark version"),
        (black(2000, 10), "crop it"),
        (black(10, 41), "crop it"),
    ];
    for (file, cause) in cases {
        let message = Logo::read(&file).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
    for (width, height) in [(1, 1), (15, 1), (1, 4), (1500, 100), (271, 271), (961, 270), (100, 400)] {
        assert!(copy(&Logo::read(&black(width, height)).unwrap()).starts_with(b"%PDF"));
    }
}

#[test]
fn too_many_pixels_are_refused_by_the_header_alone() {
    let mut header = Vec::new();
    drop(png::Encoder::new(&mut header, 60_000, 60_000).write_header().unwrap());
    assert_eq!(Logo::read(&header), Err(BadLogo::TooManyPixels(60_000, 60_000)));
}

#[test]
#[ignore = "needs the Python peers and pdftoppm"]
fn each_way_of_saving_a_logo_looks_right_or_is_refused() {
    let (mut drawn, mut refused) = (0, Vec::new());
    for (name, file) in saved() {
        let logo = match Logo::read(&file) {
            Ok(logo) => logo,
            Err(cause) => {
                refused.push(format!("{name} {cause:?}"));
                continue;
            }
        };
        // The logo is twice as wide as tall, so it fills 96 by 48 points at the page's margins.
        let seen = poppler::colours(&copy(&logo), &[(46, 46), (46, 82), (130, 46), (130, 82), (142, 46)]);
        let [red, green, blue] = match name.contains("grey") {
            true => [[60; 3], [94; 3], [23; 3]],
            false => [[200, 0, 0], [0, 160, 0], [0, 0, 200]],
        };
        let mut pairs = seen.as_flattened().iter().zip([red, red, green, blue, [255; 3]].concat());
        assert!(pairs.all(|(seen, expected)| seen.abs_diff(expected) < 12), "{name}: {seen:?}");
        drawn += 1;
    }
    let expected = [
        "bomb.jpg TooManyPixels(6000, 3000)",
        "bomb.png TooManyPixels(20000, 10000)",
        "cmyk.jpg Cmyk",
        "cut-progressive.jpg Damaged",
        "cut.jpg Damaged",
        "logo.gif Format(\"a GIF\")",
        "logo.webp Format(\"a WebP picture\")",
    ];
    assert_eq!((drawn, refused), (22, expected.map(str::to_owned).into()));
}

#[test]
#[ignore = "needs the Python peers"]
fn a_damaged_logo_is_refused_or_drawn() {
    let (mut rng, mut outcomes) = (fastrand::Rng::with_seed(1), [0; 2]);
    for (_, file) in
        saved().into_iter().filter(|(name, _)| !name.starts_with("bomb") && !name.starts_with("large"))
    {
        for _ in 0..20 {
            let mut file = file.clone();
            let at = rng.usize(..file.len());
            file[at] = rng.u8(..);
            let logo = Logo::read(&file);
            assert!(logo.iter().all(|logo| copy(logo).starts_with(b"%PDF")));
            outcomes[usize::from(logo.is_ok())] += 1;
        }
    }
    assert!(outcomes.iter().all(|count| *count > 50), "{outcomes:?}");
}
