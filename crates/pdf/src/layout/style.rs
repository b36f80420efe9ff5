//! The look of a copy: page, inks and type. Lengths are in points.

use crate::font::Weight::{self, Bold, Regular};

pub const PAGE_WIDTH: f32 = 595.28;
pub const PAGE_HEIGHT: f32 = 841.89;
pub const MARGIN: f32 = 40.0;
pub const WIDTH: f32 = PAGE_WIDTH - 2.0 * MARGIN;
/// Where the body ends; the page's foot lies below.
pub const BOTTOM: f32 = PAGE_HEIGHT - 54.0;
pub const GUTTER: f32 = 24.0;
pub const HALF: f32 = (WIDTH - GUTTER) / 2.0;
/// Between a table cell's edge and its text.
pub const PADDING: f32 = 4.0;

#[derive(Debug, Clone, Copy)]
pub struct Ink(pub u8, pub u8, pub u8);

impl Ink {
    pub const BLACK: Self = Self(0, 0, 0);
    pub const TEXT: Self = Self(0x1a, 0x1f, 0x27);
    pub const MUTED: Self = Self(0x59, 0x62, 0x70);
    pub const ACCENT: Self = Self(0x1d, 0x3f, 0x66);
    pub const RULE: Self = Self(0xc9, 0xd0, 0xd9);
    pub const TINT: Self = Self(0xed, 0xf1, 0xf6);
    pub const WARNING: Self = Self(0xa3, 0x1d, 0x1d);
    pub const WARNING_TINT: Self = Self(0xfd, 0xec, 0xec);
}

#[derive(Debug, Clone, Copy)]
pub struct Style {
    pub weight: Weight,
    pub size: f32,
    pub ink: Ink,
}

impl Style {
    pub const TITLE: Self = Self::new(Bold, 19.0, Ink::ACCENT);
    pub const NUMBER: Self = Self::new(Regular, 13.0, Ink::TEXT);
    pub const HEADING: Self = Self::new(Bold, 9.0, Ink::ACCENT);
    pub const NAME: Self = Self::new(Bold, 10.0, Ink::TEXT);
    pub const TOTAL: Self = Self::new(Bold, 12.0, Ink::ACCENT);
    pub const BODY: Self = Self::new(Regular, 8.5, Ink::TEXT);
    pub const STRONG: Self = Self::new(Bold, 8.5, Ink::TEXT);
    pub const LABEL: Self = Self::new(Regular, 8.5, Ink::MUTED);
    pub const COLUMN: Self = Self::new(Bold, 7.5, Ink::ACCENT);
    pub const SMALL: Self = Self::new(Regular, 7.0, Ink::MUTED);
    pub const CODE_CAPTION: Self = Self::new(Regular, 7.0, Ink::BLACK);
    pub const WARNING: Self = Self::new(Bold, 9.0, Ink::WARNING);

    const fn new(weight: Weight, size: f32, ink: Ink) -> Self {
        Self { weight, size, ink }
    }

    pub fn scaled(self, scale: f32) -> Self {
        Self { size: self.size * scale, ..self }
    }

    pub fn width(self, text: &str) -> f32 {
        self.weight.width(text) * self.size
    }

    pub fn line_height(self) -> f32 {
        self.size * 1.36
    }

    /// From the top of a line.
    pub fn baseline(self) -> f32 {
        self.size * 1.04
    }
}
