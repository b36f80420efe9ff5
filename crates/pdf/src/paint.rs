//! Writes laid-out pages as PDF. Only this module knows the PDF library.

use jiff::civil::Date;
use krilla::action::{Action, LinkAction};
use krilla::annotation::{Annotation, LinkAnnotation, Target};
use krilla::color::rgb;
use krilla::configure::{Archival, ConfigurationBuilder};
use krilla::embed::{AssociationKind, EmbeddedFile, MimeType};
use krilla::geom::{PathBuilder, Point, Rect, Size, Transform};
use krilla::image::{BitsPerComponent, CustomImage, Image, ImageColorspace};
use krilla::metadata::{DateTime, Metadata};
use krilla::page::PageSettings;
use krilla::paint::Fill;
use krilla::surface::Surface;
use krilla::text::{Font, GlyphId, KrillaGlyph};
use krilla::{Document, SerializeSettings};
use qrcodegen::QrCode;

use crate::font::Weight;
use crate::layout::{Ink, Mark, PAGE_HEIGHT, PAGE_WIDTH, Page, Shape, Style};
use crate::logo::Pixels;
use crate::{Error, Language, xmp};

/// PDF/A limits the length of a string, and EN 16931 does not limit that of an invoice's number.
const LONGEST_TITLE: usize = 300;

/// The invoice inside a hybrid PDF.
pub struct Embedded<'a> {
    pub xml: &'a [u8],
    pub issue_date: Date,
}

pub fn document(
    pages: &[Page],
    title: &str,
    language: Language,
    embedded: Option<Embedded<'_>>,
) -> Result<Vec<u8>, Error> {
    let failed = |what: &str| Error::Write(what.to_owned());
    let load = |weight: Weight| Font::new(weight.file().into(), 0).ok_or_else(|| failed("unreadable font"));
    let (regular, bold) = (load(Weight::Regular)?, load(Weight::Bold)?);
    let a4 = PageSettings::from_wh(PAGE_WIDTH, PAGE_HEIGHT).ok_or_else(|| failed("empty page size"))?;

    let metadata = Metadata::new().language(language.to_string()).creator("Kwit".to_owned());
    let mut document = match embedded {
        Some(embedded) => archival(metadata, title, embedded)?,
        None => {
            // No creation date: it would make two copies of one invoice differ.
            let mut document = Document::new();
            document.set_metadata(metadata.title(title.to_owned()));
            document
        }
    };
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
                Shape::Picture(pixels) => picture(&mut surface, mark, pixels)?,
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

/// An empty PDF/A-3b with the invoice embedded.
fn archival(metadata: Metadata, title: &str, embedded: Embedded<'_>) -> Result<Document, Error> {
    let configuration = ConfigurationBuilder::new().with_archival_validator(Archival::A3_B).finish();
    let configuration = configuration.map_err(|error| Error::Write(format!("{error:?}")))?;
    let mut document =
        Document::new_with(SerializeSettings { configuration, ..SerializeSettings::default() });
    // PDF/A wants dates, and the day of issue is the same whenever the PDF is made.
    let day = embedded.issue_date;
    let date = DateTime::new(day.year().unsigned_abs())
        .month(day.month().unsigned_abs())
        .day(day.day().unsigned_abs());
    let date = date.hour(0).minute(0).second(0).utc_offset_hour(0).utc_offset_minute(0);
    // The title stands in the file as plain text, where `>>stream` would mislead a reader that scans for the XML.
    let title = title.chars().filter(|character| *character != '>').take(LONGEST_TITLE).collect();
    document.set_metadata(metadata.title(title).creation_date(date));
    let file = EmbeddedFile {
        path: xmp::FILE_NAME.to_owned(),
        mime_type: MimeType::new("text/xml"),
        description: Some("Factur-X / ZUGFeRD".to_owned()),
        association_kind: AssociationKind::Alternative,
        data: embedded.xml.to_vec().into(),
        modification_date: Some(date),
        compress: Some(true),
        location: None,
    };
    document.embed_file(file).ok_or_else(|| Error::Write("the XML cannot be embedded".to_owned()))?;
    Ok(document)
}

fn picture(surface: &mut Surface, mark: &Mark, pixels: &Pixels) -> Result<(), Error> {
    let image = Image::from_custom(pixels.clone(), false).map_err(Error::Write)?;
    if let Some(size) = Size::from_wh(mark.width, mark.height) {
        surface.push_transform(&Transform::from_translate(mark.x, mark.y));
        surface.draw_image(image, size);
        surface.pop();
    }
    Ok(())
}

impl CustomImage for Pixels {
    fn color_channel(&self) -> &[u8] {
        &self.rgb
    }

    fn alpha_channel(&self) -> Option<&[u8]> {
        None
    }

    fn bits_per_component(&self) -> BitsPerComponent {
        BitsPerComponent::Eight
    }

    fn size(&self) -> (u32, u32) {
        (self.width, self.height)
    }

    fn icc_profile(&self) -> Option<&[u8]> {
        None
    }

    fn color_space(&self) -> ImageColorspace {
        ImageColorspace::Rgb
    }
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
