//! Sets a view on A4 pages. It knows no invoice format and no PDF library.

mod blocks;
mod flow;
mod frame;
mod piece;
mod style;
mod table;
#[cfg(test)]
mod tests;
mod wrap;

pub use piece::{Mark, Shape};
pub use style::{Ink, PAGE_HEIGHT, PAGE_WIDTH, Style};
pub use wrap::printable;

use crate::view::View;
use crate::{Error, Language, Stamp};

/// Marks in painting order, placed from the page's top left corner.
pub type Page = Vec<Mark>;

pub fn pages(view: &View, stamp: &Stamp, language: Language) -> Result<Vec<Page>, Error> {
    let mut flow = flow::Flow::new();
    flow.put(frame::masthead(view, stamp, language)?);
    blocks::sections(&mut flow, &view.sections);
    let mut pages = flow.finish();
    frame::add_bands(&mut pages, stamp, language);
    frame::add_feet(&mut pages, view, stamp, language);
    Ok(pages)
}
