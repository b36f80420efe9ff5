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
    /// Where the current section began, if that was on this page: its first mark and its top.
    opening: Option<(usize, f32)>,
}

impl Flow {
    pub fn new() -> Self {
        Self { full: Vec::new(), page: Page::new(), y: MARGIN, held: Piece::default(), opening: None }
    }

    /// A section that is still short when the page ends moves whole, so a total stays with its table.
    pub fn open_section(&mut self) {
        self.opening = Some((self.page.len(), self.y));
    }

    /// Places what is held although nothing follows it.
    pub fn release(&mut self, if_moved: &Piece) {
        if !self.held.marks.is_empty() {
            self.put_row(Piece::default(), if_moved, if_moved);
        }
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
            match self.opening {
                Some((first, top)) if self.y - top + piece.height <= KEPT_WHOLE => {
                    self.carry_over(first, top)
                }
                _ => self.turn(if_moved),
            }
        }
        if self.y + piece.height <= BOTTOM {
            self.place(piece);
        } else {
            self.cut(piece, if_cut);
        }
    }

    pub fn finish(mut self) -> Vec<Page> {
        self.release(&Piece::default());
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

    fn carry_over(&mut self, first: usize, top: f32) {
        let (marks, height) = (self.page.split_off(first), self.y - top);
        self.turn(&Piece::default());
        self.page.extend(marks.into_iter().map(|mark| Mark { y: mark.y - top + MARGIN, ..mark }));
        self.y += height;
    }

    fn turn(&mut self, head: &Piece) {
        self.opening = None;
        self.full.push(take(&mut self.page));
        self.y = MARGIN;
        if head.height <= KEPT_WHOLE {
            self.place(head.clone());
        }
    }
}
