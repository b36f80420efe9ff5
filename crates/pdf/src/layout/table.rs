//! Tables: column widths from their content, and rows under a head that repeats on each page.

use super::flow::Flow;
use super::piece::{Align, Piece};
use super::style::{Ink, PADDING, Style, WIDTH};
use crate::view::{Cell, Column, Content, Row, Table};

/// Type shrinks by these steps before a table is dealt into parts.
const SCALES: [f32; 3] = [1.0, 0.9, 0.8];
const SCALE_OF_PARTS: f32 = 0.9;

pub fn put(flow: &mut Flow, table: &Table) {
    let needs = measure(table);
    let least = |scale| needs.iter().map(|need| need.least(scale)).sum::<f32>();
    match SCALES.into_iter().find(|&scale| least(scale) <= WIDTH) {
        Some(scale) => Grid::new(&needs, scale).put(flow, table),
        None => {
            for (index, part) in parts(&needs).iter().enumerate() {
                if index > 0 {
                    flow.gap(8.0);
                }
                Grid::new(part, SCALE_OF_PARTS).put(flow, table);
            }
        }
    }
}

/// The room that a column's text asks for, at full size.
#[derive(Clone, Copy)]
struct Need {
    index: usize,
    content: Content,
    /// With no figure or ordinary word broken.
    narrow: f32,
    /// With no cell wrapped.
    wide: f32,
}

impl Need {
    fn least(&self, scale: f32) -> f32 {
        (self.narrow + 2.0 * PADDING) * scale
    }
}

fn measure(table: &Table) -> Vec<Need> {
    let need = |(index, column): (usize, &Column)| {
        let (mut word, mut wide) = (Style::BODY.size, Style::BODY.size);
        let mut see = |text: &str, style: Style| {
            word = text.split(' ').map(|word| style.width(word)).fold(word, f32::max);
            wide = wide.max(style.width(text));
        };
        see(&column.title, Style::COLUMN);
        for row in &table.rows {
            if let Some(cell) = row.cells().get(index) {
                see(&cell.text, row_style(row));
                see(&cell.note, Style::SMALL);
            }
        }
        let wide = wide.min(WIDTH);
        let narrow = match column.content {
            Content::Figures => word.min(150.0),
            Content::Text => word.min(90.0),
            Content::Description => wide.min(150.0),
        };
        Need { index, content: column.content, narrow, wide }
    };
    table.columns.iter().enumerate().map(need).collect()
}

/// Deals columns into tables that fit the page. Each repeats the first column, which names the row.
fn parts(needs: &[Need]) -> Vec<Vec<Need>> {
    let Some((&first, rest)) = needs.split_first() else { return Vec::new() };
    let (mut parts, mut part) = (Vec::new(), vec![first]);
    for &need in rest {
        if part.iter().chain([&need]).map(|need| need.least(SCALE_OF_PARTS)).sum::<f32>() > WIDTH {
            parts.push(std::mem::replace(&mut part, vec![first]));
        }
        part.push(need);
    }
    parts.push(part);
    parts
}

/// Shares out the page: first what each column must have, then what saves wrapping, then the rest.
fn widths(needs: &[Need], scale: f32) -> Vec<f32> {
    let mut widths: Vec<f32> = needs.iter().map(|need| need.least(scale)).collect();
    let mut share = |weight: &dyn Fn(&Need) -> f32, at_most: f32| {
        let total: f32 = needs.iter().map(weight).sum();
        if total > 0.0 {
            let rate = ((WIDTH - widths.iter().sum::<f32>()) / total).min(at_most);
            widths.iter_mut().zip(needs).for_each(|(width, need)| *width += weight(need) * rate);
        }
    };
    share(&|need| (need.wide - need.narrow) * scale, 1.0);
    share(&|need| f32::from(need.content == Content::Figures), 14.0);
    share(&|need| f32::from(need.content == Content::Description), WIDTH);
    share(&|_| 1.0, WIDTH);
    widths
}

fn row_style(row: &Row) -> Style {
    if matches!(row, Row::Item(_)) { Style::BODY } else { Style::STRONG }
}

/// Where a column's text goes.
struct Slot {
    index: usize,
    x: f32,
    width: f32,
    align: Align,
}

struct Grid {
    slots: Vec<Slot>,
    scale: f32,
}

impl Grid {
    fn new(needs: &[Need], scale: f32) -> Self {
        let (mut slots, mut left, padding) = (Vec::new(), 0.0, PADDING * scale);
        for (need, width) in needs.iter().zip(widths(needs, scale)) {
            let align = if need.content == Content::Figures { Align::Right } else { Align::Left };
            slots.push(Slot { index: need.index, x: left + padding, width: width - 2.0 * padding, align });
            left += width;
        }
        Self { slots, scale }
    }

    fn put(&self, flow: &mut Flow, table: &Table) {
        let head = self.head(table);
        flow.hold(head.clone());
        // What a page needs above the next row, less whatever is held and so travels with that row.
        let mut if_moved = Some(Piece::default());
        let mut context = head.clone();
        for row in &table.rows {
            let piece = self.row(row);
            match row {
                Row::Heading(_) => {
                    if_moved.get_or_insert_with(|| head.clone());
                    context = head.clone().then(piece.clone());
                    flow.hold(piece);
                }
                Row::Wide(_) => flow.hold(piece),
                _ => flow.put_row(piece, if_moved.take().as_ref().unwrap_or(&context), &context),
            }
        }
        flow.release(if_moved.as_ref().unwrap_or(&context));
    }

    fn head(&self, table: &Table) -> Piece {
        let style = Style::COLUMN.scaled(self.scale);
        self.across(|slot| Piece::aligned(&table.columns[slot.index].title, style, slot.width, slot.align))
            .padded(3.5)
            .on_panel(Ink::TINT, WIDTH)
    }

    fn row(&self, row: &Row) -> Piece {
        let style = row_style(row).scaled(self.scale);
        let content = match row {
            Row::Item(cells) | Row::Sum(cells) => self.across(|slot| {
                cells.get(slot.index).map(|cell| self.cell(cell, style, slot)).unwrap_or_default()
            }),
            Row::Wide(text) | Row::Heading(text) => {
                Piece::text(text, style, WIDTH - 2.0 * PADDING).indented(PADDING * self.scale)
            }
        };
        content.padded(2.5).then(Piece::rule(Ink::RULE, WIDTH))
    }

    fn cell(&self, cell: &Cell, style: Style, slot: &Slot) -> Piece {
        let note = Piece::aligned(&cell.note, Style::SMALL.scaled(self.scale), slot.width, slot.align);
        Piece::aligned(&cell.text, style, slot.width, slot.align).then(note)
    }

    fn across(&self, content: impl Fn(&Slot) -> Piece) -> Piece {
        self.slots.iter().fold(Piece::default(), |row, slot| row.with(slot.x, 0.0, content(slot)))
    }
}
