//! The words that a format is described in, and the tables that they turn into.

use super::Value;

/// A set of an element's children, one bit for each place in their order.
pub(super) type Places = u128;

pub(crate) struct Element {
    pub(super) name: &'static str,
    /// How many times it may occur in its parent.
    pub(super) most: u32,
    /// If it is not that of the root.
    pub(super) namespace: Option<&'static str>,
    /// Each with whether it is required.
    pub(super) attributes: Vec<(&'static str, Value, bool)>,
    pub(super) content: Content,
}

pub(super) enum Content {
    Value(Value),
    /// The possible children in their order, and which of them must or may stand together.
    Children(Vec<Element>, Requirement),
    /// Any elements, which are not looked at.
    Unchecked,
}

/// What must be present among some neighbouring children.
pub(super) struct Requirement {
    pub places: Places,
    /// Whether it is met by none of them being there.
    pub optional: bool,
    pub shape: Shape,
}

pub(super) enum Shape {
    One,
    All(Vec<Requirement>),
    Any(Vec<Requirement>),
}

/// An element or a group of elements, required unless it is made optional.
pub(crate) struct Part {
    elements: Vec<Element>,
    requirement: Requirement,
}

/// An element that holds a value.
pub(crate) fn leaf(name: &'static str, value: Value) -> Part {
    Part::one(Element::holding(name, Content::Value(value)))
}

/// An element whose children are not described.
pub(crate) fn unchecked(name: &'static str) -> Part {
    Part::one(Element::holding(name, Content::Unchecked))
}

/// An element that holds these parts, in this order.
pub(crate) fn element(name: &'static str, parts: impl IntoIterator<Item = Part>) -> Part {
    Part::one(Element::new(name, parts))
}

/// Parts that stand together, in this order.
pub(crate) fn all(parts: impl IntoIterator<Item = Part>) -> Part {
    let (elements, requirements) = join(parts);
    let optional = requirements.iter().all(|requirement| requirement.optional);
    Part::group(elements, optional, Shape::All(requirements))
}

/// Parts of which exactly one is present.
pub(crate) fn any(parts: impl IntoIterator<Item = Part>) -> Part {
    let (elements, requirements) = join(parts);
    let optional = requirements.iter().any(|requirement| requirement.optional);
    Part::group(elements, optional, Shape::Any(requirements))
}

fn join(parts: impl IntoIterator<Item = Part>) -> (Vec<Element>, Vec<Requirement>) {
    let (mut elements, mut requirements) = (Vec::<Element>::new(), Vec::new());
    for mut part in parts {
        debug_assert!(part.elements.iter().all(|new| elements.iter().all(|old| old.name != new.name)));
        debug_assert!(elements.len() + part.elements.len() < Places::BITS as usize);
        part.requirement.shift(elements.len());
        elements.append(&mut part.elements);
        requirements.push(part.requirement);
    }
    (elements, requirements)
}

impl Element {
    pub fn new(name: &'static str, parts: impl IntoIterator<Item = Part>) -> Self {
        let Part { elements, requirement } = all(parts);
        Self::holding(name, Content::Children(elements, requirement))
    }

    fn holding(name: &'static str, content: Content) -> Self {
        Self { name, most: 1, namespace: None, attributes: Vec::new(), content }
    }

    pub(super) fn children(&self) -> &[Element] {
        match &self.content {
            Content::Value(_) | Content::Unchecked => &[],
            Content::Children(children, _) => children,
        }
    }
}

impl Part {
    pub fn optional(mut self) -> Self {
        self.requirement.optional = true;
        self
    }

    /// Lets an element repeat.
    pub fn up_to(self, most: u32) -> Self {
        self.with_element(|element| element.most = most)
    }

    /// Gives an element a required attribute.
    pub fn attribute(self, name: &'static str, value: Value) -> Self {
        self.with_element(|element| element.attributes.push((name, value, true)))
    }

    /// Gives an element an optional attribute.
    pub fn may_have(self, name: &'static str, value: Value) -> Self {
        self.with_element(|element| element.attributes.push((name, value, false)))
    }

    pub fn in_namespace(self, namespace: &'static str) -> Self {
        self.with_element(|element| element.namespace = Some(namespace))
    }

    fn with_element(mut self, change: impl FnMut(&mut Element)) -> Self {
        debug_assert!(matches!(self.requirement.shape, Shape::One), "not for groups");
        self.elements.iter_mut().for_each(change);
        self
    }

    fn one(element: Element) -> Self {
        Self::group(vec![element], false, Shape::One)
    }

    fn group(elements: Vec<Element>, optional: bool, shape: Shape) -> Self {
        Self { requirement: Requirement { places: (1 << elements.len()) - 1, optional, shape }, elements }
    }
}

impl Requirement {
    fn shift(&mut self, by: usize) {
        self.places <<= by;
        if let Shape::All(parts) | Shape::Any(parts) = &mut self.shape {
            parts.iter_mut().for_each(|part| part.shift(by));
        }
    }
}
