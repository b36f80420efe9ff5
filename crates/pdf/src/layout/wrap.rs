//! Breaks text into lines.

use unicode_normalization::UnicodeNormalization;

use super::Style;

/// Absorbs rounding, so that text fits the width that was measured for it.
const SLACK: f32 = 0.05;

/// Composes accents, since marks are not positioned, and drops what should leave no trace.
pub fn printable(text: &str) -> String {
    let shown = |character: &char| *character == '\n' || !(character.is_control() || *character == '\u{ad}');
    if text.is_ascii() { text.chars().filter(shown).collect() } else { text.nfc().filter(shown).collect() }
}

/// Breaks at line feeds and spaces, and inside a word only if it is wider than a whole line.
pub fn lines(text: &str, style: Style, width: f32) -> Vec<&str> {
    let mut lines = Vec::new();
    for mut rest in text.lines() {
        loop {
            let (line, after) = rest.split_at(first_break(rest, style, width));
            lines.push(line.trim_end_matches(' '));
            rest = after.trim_start_matches(' ');
            if rest.is_empty() {
                break;
            }
        }
    }
    lines
}

fn first_break(text: &str, style: Style, width: f32) -> usize {
    let (mut used, mut space) = (0.0, None);
    for (at, character) in text.char_indices() {
        if character == ' ' && at > 0 {
            space = Some(at);
        }
        used += style.weight.glyph(character).advance * style.size;
        if used > width + SLACK && at > 0 {
            return space.unwrap_or(at);
        }
    }
    text.len()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_stay_whole_unless_wider_than_a_line() {
        let width = Style::BODY.width("0000 000");
        assert_eq!(lines("0000 000 00\n\n0", Style::BODY, width), ["0000 000", "00", "", "0"]);
        assert_eq!(lines("00 1234567890", Style::BODY, width), ["00", "1234567", "890"]);
        assert_eq!(lines("żó", Style::BODY, 0.0), ["ż", "ó"]);
    }

    #[test]
    fn decomposed_letters_are_composed() {
        assert_eq!(printable("z\u{307}o\u{301}ł\u{ad}c\u{301}\u{85}"), "żółć");
    }
}
