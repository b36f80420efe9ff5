//! Writes laid-out pages as PDF. Only this module knows the PDF library.

use krilla::Document;
use krilla::action::{Action, LinkAction};
use krilla::annotation::{Annotation, LinkAnnotation, Target};
use krilla::color::rgb;
use krilla::geom::{PathBuilder, Point, Rect};
use krilla::metadata::Metadata;
use krilla::page::PageSettings;
use krilla::paint::Fill;
use krilla::surface::Surface;
use krilla::text::{Font, GlyphId, KrillaGlyph};
use qrcodegen::QrCode;

use crate::font::Weight;
use crate::layout::{Ink, Mark, PAGE_HEIGHT, PAGE_WIDTH, Page, Shape, Style};
use crate::{Error, Language};

pub fn document(pages: &[Page], title: &str, language: Language) -> Result<Vec<u8>, Error> {
    let failed = |what: &str| Error::Write(what.to_owned());
    let load = |weight: Weight| Font::new(weight.file().into(), 0).ok_or_else(|| failed("unreadable font"));
    let (regular, bold) = (load(Weight::Regular)?, load(Weight::Bold)?);
    let a4 = PageSettings::from_wh(PAGE_WIDTH, PAGE_HEIGHT).ok_or_else(|| failed("empty page size"))?;

    let mut document = Document::new();
    // No creation date: it would make two copies of one invoice differ.
    document.set_metadata(
        Metadata::new().title(title.to_owned()).language(language.to_string()).creator("Kwit".to_owned()),
    );
    for marks in pages {
        let mut page = document.start_page_with(a4.clone());
        let mut links = Vec::new();
        let mut surface = page.surface();
        for mark in marks {
            let area = Rect::from_xywh(mark.x, mark.y, mark.width, mark.height);
            match &mark.shape {
                Shape::Text(text, style) => {
                    let font = if style.weight == Weight::Bold { &bold } else { &regular };
                    write(&mut surface, mark, text, *style, font);
                }
                Shape::Panel(ink) => fill(&mut surface, *ink, area),
                Shape::Code { modules, link } => {
                    fill(&mut surface, Ink::BLACK, dark_runs(mark, modules));
                    links.extend(area.map(|area| clickable(area, link)));
                }
            }
        }
        surface.finish();
        for link in links {
            page.add_annotation(link);
        }
    }
    document.finish().map_err(|error| Error::Write(format!("{error:?}")))
}

fn write(surface: &mut Surface, mark: &Mark, text: &str, style: Style, font: &Font) {
    // Each glyph keeps its place in the text, so even a placeholder is copied as the true character.
    let glyphs: Vec<_> = text
        .char_indices()
        .map(|(at, character)| {
            let glyph = style.weight.glyph(character);
            let source = at..at + character.len_utf8();
            KrillaGlyph::new(GlyphId::new(glyph.id), glyph.advance, 0.0, 0.0, 0.0, source, None)
        })
        .collect();
    dip(surface, style.ink);
    let start = Point::from_xy(mark.x, mark.y + style.baseline());
    surface.draw_glyphs(start, &glyphs, font.clone(), text, style.size, false);
}

/// Fills the areas as one path, which leaves no seams where they touch.
fn fill(surface: &mut Surface, ink: Ink, areas: impl IntoIterator<Item = Rect>) {
    let mut path = PathBuilder::new();
    for area in areas {
        path.push_rect(area);
    }
    if let Some(path) = path.finish() {
        dip(surface, ink);
        surface.draw_path(&path);
    }
}

fn dip(surface: &mut Surface, Ink(red, green, blue): Ink) {
    surface.set_fill(Some(Fill { paint: rgb::Color::new(red, green, blue).into(), ..Fill::default() }));
}

fn dark_runs(mark: &Mark, code: &QrCode) -> Vec<Rect> {
    let module = mark.width / code.size() as f32;
    let mut runs = Vec::new();
    for row in 0..code.size() {
        let top = mark.y + row as f32 * module;
        let mut start = 0;
        // Modules beyond the edge read as light, which closes the last run.
        for light in (0..=code.size()).filter(|&column| !code.get_module(column, row)) {
            if light > start {
                let left = mark.x + start as f32 * module;
                runs.extend(Rect::from_xywh(left, top, (light - start) as f32 * module, module));
            }
            start = light + 1;
        }
    }
    runs
}

fn clickable(area: Rect, link: &str) -> Annotation {
    let target = Target::Action(Action::Link(LinkAction::new(link.to_owned())));
    Annotation::new_link(LinkAnnotation::new(area, target), None)
}
