//! Marks, and the pieces that group them before they have a page.

use qrcodegen::QrCode;

use super::{Ink, Style, wrap};
use crate::logo::Pixels;

/// Something drawn. `x` and `y` give its top left corner, with `y` growing downwards.
#[derive(Clone)]
pub struct Mark {
    pub x: f32,
    pub y: f32,
    pub width: f32,
    pub height: f32,
    pub shape: Shape,
}

#[derive(Clone)]
pub enum Shape {
    /// One line.
    Text(String, Style),
    Panel(Ink),
    Picture(Pixels),
    Code {
        modules: QrCode,
        link: String,
    },
}

#[derive(Debug, Clone, Copy)]
pub enum Align {
    Left,
    Centre,
    Right,
}

/// Marks that belong together, placed from the piece's own top left corner.
#[derive(Clone, Default)]
pub struct Piece {
    pub height: f32,
    pub marks: Vec<Mark>,
}

impl Piece {
    pub fn shape(shape: Shape, width: f32, height: f32) -> Self {
        Self { height, marks: vec![Mark { x: 0.0, y: 0.0, width, height, shape }] }
    }

    pub fn rule(ink: Ink, width: f32) -> Self {
        Self::shape(Shape::Panel(ink), width, 0.5)
    }

    pub fn text(text: &str, style: Style, width: f32) -> Self {
        Self::aligned(text, style, width, Align::Left)
    }

    pub fn aligned(text: &str, style: Style, room: f32, align: Align) -> Self {
        let mut piece = Self::default();
        let height = style.line_height();
        for line in wrap::lines(&wrap::printable(text), style, room) {
            let width = style.width(line);
            let x = match align {
                Align::Left => 0.0,
                Align::Centre => (room - width) / 2.0,
                Align::Right => room - width,
            };
            if !line.is_empty() {
                let shape = Shape::Text(line.to_owned(), style);
                piece.marks.push(Mark { x, y: piece.height, width, height, shape });
            }
            piece.height += height;
        }
        piece
    }

    /// Adds `other` underneath.
    pub fn then(self, other: Self) -> Self {
        let top = self.height;
        self.with(0.0, top, other)
    }

    /// Adds `other` with its corner at the given place.
    pub fn with(mut self, x: f32, y: f32, other: Self) -> Self {
        self.height = self.height.max(y + other.height);
        self.marks.extend(other.marks.into_iter().map(|mark| Mark { x: mark.x + x, y: mark.y + y, ..mark }));
        self
    }

    /// Adds space underneath.
    pub fn gap(mut self, height: f32) -> Self {
        self.height += height;
        self
    }

    pub fn indented(self, x: f32) -> Self {
        Self::default().with(x, 0.0, self)
    }

    /// Adds space above and underneath.
    pub fn padded(self, space: f32) -> Self {
        Self::default().with(0.0, space, self).gap(space)
    }

    pub fn on_panel(self, ink: Ink, width: f32) -> Self {
        Self::shape(Shape::Panel(ink), width, self.height).with(0.0, 0.0, self)
    }
}
