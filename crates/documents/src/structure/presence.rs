//! Which children are missing, and which exclude each other.

use super::describe::{Places, Requirement, Shape};

pub(super) enum PresenceFault {
    /// One of these is needed, perhaps only because the child at `because` is there.
    Missing { one_of: Places, because: Option<usize> },
    /// The child at `place` is an alternative to the one at `rival`.
    Conflict { place: usize, rival: usize },
}

pub(super) fn first(places: Places) -> usize {
    places.trailing_zeros() as usize
}

impl Requirement {
    /// Tells `found` of each way in which the children that are `present` fall short.
    pub(super) fn check(
        &self,
        present: Places,
        because: Option<usize>,
        found: &mut impl FnMut(PresenceFault),
    ) {
        match &self.shape {
            Shape::One if present & self.places != 0 => {}
            Shape::One => found(PresenceFault::Missing { one_of: self.places, because }),
            Shape::All(parts) => {
                for part in parts {
                    let here = present & part.places;
                    if here != 0 && part.optional {
                        part.check(present, Some(first(here)), found);
                    } else if !part.optional {
                        part.check(present, because, found);
                    }
                }
            }
            Shape::Any(parts) => {
                let mut chosen = parts.iter().filter(|part| present & part.places != 0);
                let Some(part) = chosen.next() else {
                    return found(PresenceFault::Missing { one_of: self.telling(), because });
                };
                let rival = first(present & part.places);
                part.check(present, Some(rival), found);
                chosen.for_each(|other| {
                    found(PresenceFault::Conflict { place: first(present & other.places), rival })
                });
            }
        }
    }

    /// The first required child of each alternative, to name it by.
    fn telling(&self) -> Places {
        match &self.shape {
            Shape::One => self.places,
            Shape::All(parts) => parts.iter().find(|part| !part.optional).map_or(0, Self::telling),
            Shape::Any(parts) => parts.iter().fold(0, |places, part| places | part.telling()),
        }
    }
}
