//! What surrounds the body: the masthead with its logo and QR codes, and the band and the foot of each page.

use kwit_core::Environment;
use qrcodegen::{QrCode, QrCodeEcc};

use super::blocks::fields;
use super::piece::{Align, Piece, Shape};
use super::style::{BOTTOM, GUTTER, HALF, Ink, MARGIN, PADDING, Style, WIDTH};
use super::{Page, wrap};
use crate::view::View;
use crate::{Error, Language, Logo, NetworkId, Stamp, Unfiled, language::Wording};

/// 0.44 mm, which office printers and phone cameras manage.
const MODULE: f32 = 1.25;
const SMALLEST_CODE: f32 = 84.0;
const LARGEST_CODE: f32 = 140.0;
/// Blank space around a code: four modules of the coarsest code that a KSeF link gives.
const QUIET_ZONE: f32 = 8.5;
/// The logo's place, which fits beside the two largest codes.
const LOGO_WIDTH: f32 = 170.0;
const LOGO_HEIGHT: f32 = 48.0;

pub fn masthead(view: &View, stamp: &Stamp, language: Language) -> Result<Piece, Error> {
    let title = |width| {
        let mut title = Piece::text(&view.title, Style::TITLE, width);
        if title.marks.len() > 1 {
            title = Piece::text(&view.title, Style::TITLE.scaled(0.75), width);
        }
        let title = stamp.logo.as_ref().map(logo).unwrap_or_default().then(title);
        let id = network_id(stamp, language).into_iter().map(|id| Piece::text(&id, Style::BODY, width));
        id.fold(title.then(Piece::text(&view.number, Style::NUMBER, width)), Piece::then)
    };
    let (codes, codes_width) = codes(stamp)?;
    let masthead = if codes.marks.is_empty() {
        title(HALF).with(HALF + GUTTER, 6.0, fields(&view.facts, HALF))
    } else {
        let width = WIDTH - codes_width - 2.0 * QUIET_ZONE;
        title(width).gap(6.0).then(fields(&view.facts, width)).with(WIDTH - codes_width, 5.0, codes)
    };
    let banner = warning(stamp, language).map(|text| {
        Piece::aligned(&text, Style::WARNING, WIDTH, Align::Centre)
            .padded(PADDING)
            .on_panel(Ink::WARNING_TINT, WIDTH)
            .gap(QUIET_ZONE)
    });
    Ok(banner.unwrap_or_default().then(masthead))
}

/// A small picture is not enlarged beyond a point for each pixel, since it would blur.
fn logo(logo: &Logo) -> Piece {
    let pixels = logo.pixels();
    let (width, height) = (pixels.width as f32, pixels.height as f32);
    let scale = (LOGO_WIDTH / width).min(LOGO_HEIGHT / height).min(1.0);
    Piece::shape(Shape::Picture(pixels.clone()), width * scale, height * scale).gap(QUIET_ZONE)
}

/// The network's id, under the name that it has there.
fn network_id(stamp: &Stamp, language: Language) -> Option<String> {
    let NetworkId { label, value } = stamp.network_id.as_ref()?;
    Some(format!("{}: {value}", language.pick(label.polish, label.english)))
}

/// The codes side by side, and their width. KSeF prescribes the captions, so they are not translated.
fn codes(stamp: &Stamp) -> Result<(Piece, f32), Error> {
    let wanted = [
        (&stamp.qr.invoice, stamp.network_id.as_ref().map_or("OFFLINE", |id| id.value.as_str())),
        (&stamp.qr.certificate, "CERTYFIKAT"),
    ];
    let mut codes = Vec::new();
    for (link, caption) in wanted {
        let Some(link) = link else { continue };
        let modules =
            QrCode::encode_text(link, QrCodeEcc::Medium).map_err(|_| Error::LinkTooLong(link.len()))?;
        codes.push((modules, link.clone(), caption));
    }
    let sides = codes.iter().map(|(modules, ..)| modules.size() as f32 * MODULE);
    let side = sides.fold(SMALLEST_CODE, f32::max).min(LARGEST_CODE);

    let (mut row, mut right) = (Piece::default(), 0.0);
    for (modules, link, caption) in codes {
        let left = if row.marks.is_empty() { 0.0 } else { right + 2.0 * QUIET_ZONE };
        let width = Style::CODE_CAPTION.width(caption).clamp(side, LARGEST_CODE + QUIET_ZONE);
        let code = Piece::shape(Shape::Code { modules, link }, side, side).indented((width - side) / 2.0);
        let caption = Piece::aligned(caption, Style::CODE_CAPTION, width, Align::Centre);
        row = row.with(left, 0.0, code.gap(QUIET_ZONE - 2.0).then(caption));
        right = left + width;
    }
    Ok((row, right))
}

fn warning(stamp: &Stamp, language: Language) -> Option<String> {
    let (polish, english) = match stamp.environment? {
        Environment::Production => return None,
        Environment::Sandbox => ("Środowisko symulowane (sandbox)", "Sandbox environment"),
        Environment::Test => ("Środowisko testowe", "Test environment"),
        Environment::Demo => ("Środowisko demonstracyjne", "Demo environment"),
    };
    let effect = language.pick("dokument nie wywołuje skutków prawnych", "this document has no legal effect");
    Some(format!("{} – {effect}", language.pick(polish, english)))
}

/// Keeps any page of an unfiled invoice from passing for one of a filed invoice. The band lies in the top
/// margin, so the pages break where they would without it.
pub fn add_bands(pages: &mut [Page], stamp: &Stamp, language: Language) {
    const TOP: f32 = 14.0;
    let Some(unfiled) = stamp.unfiled else { return };
    let (polish, english) = match unfiled {
        Unfiled::NotYet => (
            "JESZCZE NIEPRZYJĘTA – kopia robocza, nie do księgowania",
            "NOT FILED YET – a working copy, not for booking",
        ),
        Unfiled::Offline => (
            "Wystawiona w trybie offline – oczekuje na numer KSeF",
            "Issued offline – awaiting its KSeF number",
        ),
        Unfiled::Rejected => {
            ("ODRZUCONA – to nie jest ważna faktura", "REJECTED – this is not a valid invoice")
        }
        Unfiled::Cancelled => {
            ("ANULOWANA – to nie jest ważna faktura", "CANCELLED – this is not a valid invoice")
        }
        Unfiled::DealtWithElsewhere => (
            "NIEPRZYJĘTA – obsłużona w inny sposób, nie do księgowania",
            "NOT FILED – dealt with another way, not for booking",
        ),
    };
    let (ink, tint) = match unfiled {
        Unfiled::Offline => (Ink::ACCENT, Ink::TINT),
        _ => (Ink::WARNING, Ink::WARNING_TINT),
    };
    let band =
        Piece::aligned(language.pick(polish, english), Style { ink, ..Style::TOTAL }, WIDTH, Align::Centre)
            .padded(PADDING / 2.0)
            .on_panel(tint, WIDTH);
    for page in pages {
        page.extend(Piece::default().with(MARGIN, TOP, band.clone()).marks);
    }
}

/// Lets a loose page be traced to its invoice.
pub fn add_feet(pages: &mut [Page], view: &View, stamp: &Stamp, language: Language) {
    const NAME_WIDTH: f32 = WIDTH - 90.0;
    let name = match network_id(stamp, language) {
        Some(id) => format!("{} · {id}", view.name()),
        None => view.name(),
    };
    let name = wrap::printable(&name);
    let name = match wrap::lines(&name, Style::SMALL, NAME_WIDTH).as_slice() {
        [first, _, ..] => format!("{first}…"),
        _ => name.clone(),
    };
    let warning = warning(stamp, language).unwrap_or_default();
    let foot = Piece::rule(Ink::RULE, WIDTH)
        .gap(PADDING)
        .then(Piece::text(&name, Style::SMALL, WIDTH))
        .then(Piece::text(&warning, Style { size: Style::SMALL.size, ..Style::WARNING }, WIDTH));

    let count = pages.len();
    for (index, page) in pages.iter_mut().enumerate() {
        let number =
            format!("{} {} {} {count}", language.pick("Strona", "Page"), index + 1, language.pick("z", "of"));
        let number = Piece::aligned(&number, Style::SMALL, WIDTH, Align::Right);
        let foot = foot.clone().with(0.0, PADDING + 0.5, number);
        page.extend(Piece::default().with(MARGIN, BOTTOM + 10.0, foot).marks);
    }
}
