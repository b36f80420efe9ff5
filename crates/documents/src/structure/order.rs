//! Which children are out of order. The fewest are blamed, so one moved element is one finding.

/// Neighbouring children of one name.
#[derive(Clone, Copy)]
pub(super) struct Run {
    /// Their place in the parent's order.
    pub place: usize,
    /// The first one's number among all of that name, from 1.
    pub nth: u32,
    pub at: usize,
}

/// Where a run belongs, by the place of one that is in order.
pub(super) enum Belongs {
    Before(usize),
    After(usize),
}

/// The runs that lie outside a longest subsequence in the right order.
pub(super) fn misplaced(runs: &[Run]) -> impl Iterator<Item = (Run, Belongs)> {
    // `ends[n]` is the run that ends the best subsequence of n + 1 runs so far.
    let mut ends: Vec<usize> = Vec::new();
    let mut previous = Vec::with_capacity(runs.len());
    for (index, run) in runs.iter().enumerate() {
        let length = ends.partition_point(|end| runs[*end].place <= run.place);
        previous.push(length.checked_sub(1).map(|shorter| ends[shorter]));
        match ends.get_mut(length) {
            Some(end) => *end = index,
            None => ends.push(index),
        }
    }
    let mut kept: Vec<usize> =
        std::iter::successors(ends.last().copied(), |index| previous[*index]).collect();
    kept.reverse();

    runs.iter().enumerate().filter_map(move |(index, run)| {
        let stands = kept.binary_search(&index).err()?;
        let later = kept.partition_point(|other| runs[*other].place <= run.place);
        if later < stands {
            return Some((*run, Belongs::Before(runs[kept[later]].place)));
        }
        let earlier = kept.partition_point(|other| runs[*other].place < run.place).saturating_sub(1);
        Some((*run, Belongs::After(runs[kept[earlier]].place)))
    })
}
