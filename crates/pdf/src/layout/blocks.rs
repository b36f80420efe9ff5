//! Sections and their blocks, other than tables.

use super::flow::Flow;
use super::piece::{Align, Piece};
use super::style::{GUTTER, HALF, Ink, PADDING, Style, WIDTH};
use super::table;
use crate::view::{Block, Card, Field, Section};

const BETWEEN_SECTIONS: f32 = 12.0;
const BETWEEN_BLOCKS: f32 = 6.0;
const AFTER_LABEL: f32 = 10.0;

/// A section taller than this is easier to read across the whole page.
const TALLEST_HALF: f32 = 100.0;

/// Two brief sections in a row stand side by side, which keeps most invoices to one page.
pub fn sections(flow: &mut Flow, sections: &[Section]) {
    let shown = sections.iter().filter(|section| !section.blocks.is_empty());
    let mut shown = shown.map(|section| (section, as_half(section))).peekable();
    while let Some((each, half)) = shown.next() {
        flow.gap(BETWEEN_SECTIONS);
        flow.open_section();
        if let Some(left) = half
            && let Some((_, Some(right))) = shown.next_if(|(_, half)| half.is_some())
        {
            flow.put(left.with(HALF + GUTTER, 0.0, right));
        } else {
            section(flow, each);
        }
    }
}

fn as_half(section: &Section) -> Option<Piece> {
    let piece = match (&section.title, section.blocks.as_slice()) {
        (Some(title), [Block::Fields(each)]) => heading(title, HALF).then(fields(each, HALF)),
        (None, [Block::Cards(cards)]) if cards.len() == 1 => card(&cards[0]),
        _ => return None,
    };
    (piece.height <= TALLEST_HALF).then_some(piece)
}

fn section(flow: &mut Flow, section: &Section) {
    if let Some(title) = &section.title {
        flow.hold(match section.blocks.first() {
            // A table's head is line enough.
            Some(Block::Table(_)) => Piece::text(title, Style::HEADING, WIDTH).gap(3.0),
            _ => heading(title, WIDTH),
        });
    }
    for (index, each) in section.blocks.iter().enumerate() {
        if index > 0 && !matches!(section.blocks[index - 1], Block::Caption(_)) {
            flow.gap(BETWEEN_BLOCKS);
        }
        block(flow, each);
    }
}

fn block(flow: &mut Flow, block: &Block) {
    match block {
        Block::Caption(text) => flow.hold(Piece::text(text, Style::STRONG, WIDTH).gap(3.0)),
        Block::Paragraph(text) => flow.put(Piece::text(text, Style::BODY, WIDTH)),
        Block::SmallPrint(text) => flow.put(Piece::text(text, Style::SMALL, WIDTH)),
        Block::Fields(fields) => field_rows(fields, WIDTH).for_each(|row| flow.put(row)),
        Block::Cards(cards) => {
            for (index, pair) in cards.chunks(2).enumerate() {
                if index > 0 {
                    flow.gap(BETWEEN_SECTIONS);
                }
                let placed = pair.iter().zip([0.0, HALF + GUTTER]);
                flow.put(placed.fold(Piece::default(), |row, (each, x)| row.with(x, 0.0, card(each))));
            }
        }
        Block::Table(content) => table::put(flow, content),
        Block::Total(field) => flow.put(total(field)),
    }
}

fn heading(title: &str, width: f32) -> Piece {
    Piece::text(title, Style::HEADING, width).gap(2.0).then(Piece::rule(Ink::RULE, width)).gap(4.0)
}

fn card(card: &Card) -> Piece {
    let name = card.name.iter().map(|name| Piece::text(name, Style::NAME, HALF).gap(1.0));
    let address = card.address.iter().map(|line| Piece::text(line, Style::BODY, HALF));
    let space = if card.address.is_empty() { 0.0 } else { 3.0 };
    name.chain(address)
        .fold(heading(&card.title, HALF), Piece::then)
        .gap(space)
        .then(fields(&card.fields, HALF))
}

pub fn fields(fields: &[Field], width: f32) -> Piece {
    field_rows(fields, width).fold(Piece::default(), Piece::then)
}

/// Values line up after the longest label, which wraps only if the values need its room.
fn field_rows(fields: &[Field], width: f32) -> impl Iterator<Item = Piece> {
    let labelled = || fields.iter().filter_map(|field| Some((field.label.as_deref()?, field.value.as_str())));
    let labels = labelled().map(|(label, _)| Style::LABEL.width(label)).fold(0.0, f32::max);
    let values = labelled().map(|(_, value)| Style::BODY.width(value)).fold(0.0, f32::max);
    let label_width = labels.min((width - AFTER_LABEL - values).max(width * 0.42));
    let indent = label_width + AFTER_LABEL;
    fields.iter().map(move |field| {
        let row = match &field.label {
            Some(label) => {
                let value = Piece::text(&field.value, Style::BODY, width - indent);
                Piece::text(label, Style::LABEL, label_width).with(indent, 0.0, value)
            }
            None => Piece::text(&field.value, Style::STRONG, width),
        };
        row.gap(0.5)
    })
}

/// A panel at the right edge, half the page wide or as much more as its text needs.
fn total(field: &Field) -> Piece {
    let label = field.label.as_deref().unwrap_or_default();
    let label_width = Style::STRONG.width(label).min(HALF);
    let value_width = Style::TOTAL.width(&field.value).min(HALF);
    let width = (label_width + GUTTER + value_width).max(HALF);
    let value = Piece::aligned(&field.value, Style::TOTAL, value_width, Align::Right);
    let drop = Style::TOTAL.baseline() - Style::STRONG.baseline();
    Piece::default()
        .with(2.0 * PADDING, drop, Piece::text(label, Style::STRONG, label_width))
        .with(width - PADDING - value_width, 0.0, value)
        .padded(5.0)
        .on_panel(Ink::TINT, width)
        .indented(WIDTH - width)
}
