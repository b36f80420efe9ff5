//! An invoice as its reader sees it: worded and ordered, but with no format and no geometry.

#[derive(Debug)]
pub struct View {
    /// The kind of invoice, in words.
    pub title: String,
    pub number: String,
    /// Dates, place and currency.
    pub facts: Vec<Field>,
    pub sections: Vec<Section>,
}

impl View {
    pub fn name(&self) -> String {
        format!("{} {}", self.title, self.number)
    }
}

#[derive(Debug)]
pub struct Section {
    pub title: Option<String>,
    pub blocks: Vec<Block>,
}

impl Section {
    /// Empty blocks are left out, and a section without blocks is not shown.
    pub fn new(title: &str, blocks: impl IntoIterator<Item = Block>) -> Self {
        Self { title: Some(title.to_owned()), ..Self::untitled(blocks) }
    }

    pub fn untitled(blocks: impl IntoIterator<Item = Block>) -> Self {
        Self { title: None, blocks: blocks.into_iter().filter(|block| !block.is_empty()).collect() }
    }
}

#[derive(Debug)]
pub enum Block {
    /// Names the block that follows.
    Caption(String),
    Paragraph(String),
    SmallPrint(String),
    Fields(Vec<Field>),
    Cards(Vec<Card>),
    Table(Table),
    /// A sum that the reader looks for first.
    Total(Field),
}

impl Block {
    fn is_empty(&self) -> bool {
        match self {
            Self::Caption(text) | Self::Paragraph(text) | Self::SmallPrint(text) => text.is_empty(),
            Self::Fields(fields) => fields.is_empty(),
            Self::Cards(cards) => cards.is_empty(),
            Self::Table(table) => table.columns.is_empty(),
            Self::Total(_) => false,
        }
    }
}

/// A labelled value or, without a label, a statement such as "reverse charge".
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Field {
    pub label: Option<String>,
    pub value: String,
}

impl Field {
    pub fn new(label: impl Into<String>, value: impl Into<String>) -> Self {
        Self { label: Some(label.into()), value: value.into() }
    }

    pub fn statement(text: impl Into<String>) -> Self {
        Self { label: None, value: text.into() }
    }

    /// The field as running text.
    pub fn inline(&self) -> String {
        match &self.label {
            Some(label) => format!("{label}: {}", self.value),
            None => self.value.clone(),
        }
    }
}

/// Fields as running text.
pub fn inline(fields: &[Field]) -> String {
    fields.iter().map(Field::inline).collect::<Vec<_>>().join(" · ")
}

/// A party, a bank account or the like. Cards stand side by side.
#[derive(Debug, Default)]
pub struct Card {
    pub title: String,
    pub name: Option<String>,
    pub address: Vec<String>,
    pub fields: Vec<Field>,
}

#[derive(Debug)]
pub struct Table {
    pub columns: Vec<Column>,
    pub rows: Vec<Row>,
}

impl Table {
    /// Drops the columns in which no row has anything.
    pub fn without_empty_columns(mut self) -> Self {
        let mut used = vec![false; self.columns.len()];
        for cells in self.rows.iter().map(Row::cells) {
            for (used, cell) in used.iter_mut().zip(cells) {
                *used |= !cell.text.is_empty() || !cell.note.is_empty();
            }
        }
        fn keep<T>(items: &mut Vec<T>, used: &[bool]) {
            let mut used = used.iter();
            items.retain(|_| used.next() == Some(&true));
        }
        keep(&mut self.columns, &used);
        for row in &mut self.rows {
            if let Row::Item(cells) | Row::Sum(cells) = row {
                keep(cells, &used);
            }
        }
        self
    }
}

#[derive(Debug)]
pub struct Column {
    pub title: String,
    pub content: Content,
}

impl Column {
    pub fn new(title: impl Into<String>, content: Content) -> Self {
        Self { title: title.into(), content }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Content {
    Text,
    /// The main text of a row, which gets the room that other columns leave.
    Description,
    Figures,
}

#[derive(Debug)]
pub enum Row {
    Item(Vec<Cell>),
    Sum(Vec<Cell>),
    /// Text across all columns, which stays with the row that follows.
    Wide(String),
    /// Names the rows up to the next heading, on every page that they reach.
    Heading(String),
}

impl Row {
    pub fn cells(&self) -> &[Cell] {
        match self {
            Self::Item(cells) | Self::Sum(cells) => cells,
            Self::Wide(_) | Self::Heading(_) => &[],
        }
    }
}

#[derive(Debug, Default)]
pub struct Cell {
    pub text: String,
    /// Details in small print under the text.
    pub note: String,
}

impl From<String> for Cell {
    fn from(text: String) -> Self {
        Self { text, note: String::new() }
    }
}
