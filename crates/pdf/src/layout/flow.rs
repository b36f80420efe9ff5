//! Pours pieces onto pages.

use std::mem::take;

use super::Page;
use super::piece::{Mark, Piece, Shape};
use super::style::{BOTTOM, MARGIN};

/// A piece up to this height moves whole to the next page; a taller one is cut between lines.
/// It also bounds a repeated table head, so every page has room to make progress.
const KEPT_WHOLE: f32 = (BOTTOM - MARGIN) / 3.0;

pub struct Flow {
    full: Vec<Page>,
    page: Page,
    y: f32,
    held: Piece,
}

impl Flow {
    pub fn new() -> Self {
        Self { full: Vec::new(), page: Page::new(), y: MARGIN, held: Piece::default() }
    }

    /// Keeps a heading back, to go on the same page as whatever is put next.
    pub fn hold(&mut self, piece: Piece) {
        self.held = take(&mut self.held).then(piece);
    }

    /// Space that a page break swallows.
    pub fn gap(&mut self, height: f32) {
        if self.held.marks.is_empty() {
            self.y += height;
        } else {
            self.held.height += height;
        }
    }

    pub fn put(&mut self, piece: Piece) {
        self.put_row(piece, &Piece::default(), &Piece::default());
    }

    /// A new page starts with `if_moved` when the row opens it, and with `if_cut` when the row runs on.
    pub fn put_row(&mut self, row: Piece, if_moved: &Piece, if_cut: &Piece) {
        let piece = take(&mut self.held).then(row);
        if self.y + piece.height.min(KEPT_WHOLE) > BOTTOM {
            self.turn(if_moved);
        }
        if self.y + piece.height <= BOTTOM {
            self.place(piece);
        } else {
            self.cut(piece, if_cut);
        }
    }

    pub fn finish(mut self) -> Vec<Page> {
        if !self.held.marks.is_empty() {
            self.put(Piece::default());
        }
        self.full.push(self.page);
        self.full
    }

    fn place(&mut self, piece: Piece) {
        let top = self.y;
        self.page.extend(piece.marks.into_iter().map(|mark| Mark {
            x: mark.x + MARGIN,
            y: mark.y + top,
            ..mark
        }));
        self.y += piece.height;
    }

    fn cut(&mut self, mut piece: Piece, head: &Piece) {
        // A tall background is mere decoration, and the only mark that could outgrow a page.
        piece.marks.retain(|mark| !matches!(mark.shape, Shape::Panel(_)) || mark.height <= KEPT_WHOLE);
        piece.marks.sort_by(|a, b| a.y.total_cmp(&b.y));
        let mut shift = self.y;
        for mark in piece.marks {
            if shift + mark.y + mark.height > BOTTOM {
                self.turn(head);
                shift = self.y - mark.y;
            }
            self.page.push(Mark { x: mark.x + MARGIN, y: mark.y + shift, ..mark });
        }
        self.y = shift + piece.height;
    }

    fn turn(&mut self, head: &Piece) {
        self.full.push(take(&mut self.page));
        self.y = MARGIN;
        if head.height <= KEPT_WHOLE {
            self.place(head.clone());
        }
    }
}
