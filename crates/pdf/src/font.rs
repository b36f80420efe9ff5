//! The embedded typeface and its measures.
//!
//! Text is set one glyph a character, without shaping. That suits the Latin, Greek and Cyrillic
//! letters that the typeface has, and makes a line's width the sum of its characters' widths.

use std::sync::LazyLock;

use skrifa::instance::{LocationRef, Size};
use skrifa::{FontRef, MetadataProvider};

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Weight {
    Regular,
    Bold,
}

#[derive(Debug, Clone, Copy, Default)]
pub struct Glyph {
    pub id: u32,
    /// In ems.
    pub advance: f32,
}

impl Weight {
    pub fn file(self) -> &'static [u8] {
        match self {
            Self::Regular => notosans::REGULAR_TTF,
            Self::Bold => notosans::BOLD_TTF,
        }
    }

    /// A character that the typeface lacks is drawn as the replacement character.
    pub fn glyph(self, character: char) -> Glyph {
        static REGULAR: LazyLock<Glyphs> = LazyLock::new(|| Glyphs::of(Weight::Regular).unwrap_or_default());
        static BOLD: LazyLock<Glyphs> = LazyLock::new(|| Glyphs::of(Weight::Bold).unwrap_or_default());
        let glyphs = match self {
            Self::Regular => &*REGULAR,
            Self::Bold => &*BOLD,
        };
        glyphs.by_character.get(character as usize).copied().unwrap_or(glyphs.placeholder)
    }

    pub fn lacks(self, character: char) -> bool {
        self.glyph(character).id == self.glyph(char::REPLACEMENT_CHARACTER).id
    }

    /// In ems.
    pub fn width(self, text: &str) -> f32 {
        text.chars().map(|character| self.glyph(character).advance).sum()
    }
}

#[derive(Default)]
struct Glyphs {
    by_character: Vec<Glyph>,
    placeholder: Glyph,
}

impl Glyphs {
    /// Fails only on a broken font file, which painting then reports.
    fn of(weight: Weight) -> Option<Self> {
        let font = FontRef::new(weight.file()).ok()?;
        let metrics = font.glyph_metrics(Size::unscaled(), LocationRef::default());
        let em = f32::from(font.metrics(Size::unscaled(), LocationRef::default()).units_per_em);
        let glyph = |id| Some(Glyph { advance: metrics.advance_width(id)? / em, id: id.to_u32() });
        // Not glyph 0: a PDF cannot map that one back to text.
        let placeholder = glyph(font.charmap().map(char::REPLACEMENT_CHARACTER)?)?;
        let mut by_character = vec![placeholder; 0x1_0000];
        for (character, id) in font.charmap().mappings() {
            if let Some(slot) = by_character.get_mut(character as usize) {
                *slot = glyph(id)?;
            }
        }
        Some(Self { by_character, placeholder })
    }
}
