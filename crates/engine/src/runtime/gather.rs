//! Lets callers who want the same kind of work at the same time share one transaction.
//!
//! Each key has a lane with at most one round running. Whoever comes meanwhile joins the next round, which
//! starts when that one ends. A lone caller therefore waits for nobody, and no caller gets an answer from a
//! round that began before it asked.

use std::{
    collections::BTreeMap,
    sync::{Arc, Mutex, Weak},
};

use futures_util::future::{BoxFuture, FutureExt, WeakShared};

use super::lock;
use crate::{Error, Result};

/// The most callers in one round, so that none of them waits long.
const MOST: usize = 256;

pub(crate) struct Gatherer<K, I, O> {
    lanes: Mutex<Lanes<K, I, O>>,
}

struct Lanes<K, I, O> {
    by_key: BTreeMap<K, Weak<Lane<I, O>>>,
    /// Idle lanes are swept out when there are this many in all.
    sweep_at: usize,
}

/// It lives for as long as a caller is in it.
struct Lane<I, O> {
    running: Arc<tokio::sync::Mutex<()>>,
    next: Mutex<Option<Round<I, O>>>,
}

struct Round<I, O> {
    /// `None` once the round has started.
    inputs: Arc<Mutex<Option<Vec<I>>>>,
    /// Each of its callers drives it, so it goes on when some of them hang up.
    work: WeakShared<BoxFuture<'static, Outputs<O>>>,
}

/// Each caller takes its own.
type Outputs<O> = Result<Arc<Mutex<Vec<Option<O>>>>>;

impl<K, I, O> Default for Gatherer<K, I, O> {
    fn default() -> Self {
        Self { lanes: Mutex::new(Lanes { by_key: BTreeMap::new(), sweep_at: 0 }) }
    }
}

impl<K: Ord, I: Send + 'static, O: Send + 'static> Gatherer<K, I, O> {
    /// `work` turns a round's inputs into as many outputs, in their order. Only that of the round's first
    /// caller runs, so it must depend on nothing but the key.
    pub async fn run<F>(&self, key: K, input: I, work: impl FnOnce(Vec<I>) -> F + Send + 'static) -> Result<O>
    where
        F: Future<Output = Result<Vec<O>>> + Send,
    {
        let lane = self.lane(key);
        let (round, place) = {
            let mut next = lock(&lane.next);
            let joined = match next.as_ref().and_then(|round| Some((round.work.upgrade()?, &round.inputs))) {
                Some((round, inputs)) => join(inputs, input).map(|place| (round, place)),
                None => Err(input),
            };
            joined.unwrap_or_else(|input| {
                let inputs = Arc::new(Mutex::new(Some(vec![input])));
                let (running, gathered) = (Arc::clone(&lane.running), Arc::clone(&inputs));
                let round = async move {
                    let _alone = running.lock().await;
                    let inputs = lock(&gathered).take().unwrap_or_default();
                    Ok(Arc::new(Mutex::new(work(inputs).await?.into_iter().map(Some).collect())))
                };
                let round = round.boxed().shared();
                *next = round.downgrade().map(|work| Round { inputs, work });
                (round, 0)
            })
        };
        let outputs = round.await?;
        lock(&outputs).get_mut(place).and_then(Option::take).ok_or(Error::Internal("a caller had no result"))
    }

    fn lane(&self, key: K) -> Arc<Lane<I, O>> {
        let mut lanes = lock(&self.lanes);
        if let Some(lane) = lanes.by_key.get(&key).and_then(Weak::upgrade) {
            return lane;
        }
        if lanes.by_key.len() >= lanes.sweep_at {
            lanes.by_key.retain(|_, lane| lane.strong_count() > 0);
            lanes.sweep_at = 2 * lanes.by_key.len() + 16;
        }
        let lane = Arc::new(Lane { running: Arc::default(), next: Mutex::new(None) });
        lanes.by_key.insert(key, Arc::downgrade(&lane));
        lane
    }
}

/// Gives the input's place, or gives it back if the round has started or is full.
fn join<I>(inputs: &Mutex<Option<Vec<I>>>, input: I) -> Result<usize, I> {
    match lock(inputs).as_mut().filter(|inputs| inputs.len() < MOST) {
        Some(inputs) => {
            inputs.push(input);
            Ok(inputs.len() - 1)
        }
        None => Err(input),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use tokio::time::{sleep, timeout};

    use super::*;

    /// Each caller gets its own input back, with all those of its round.
    async fn ask(gatherer: &Gatherer<char, u32, (u32, Vec<u32>)>, key: char, input: u32) -> Vec<u32> {
        let work = |inputs: Vec<u32>| async move {
            sleep(Duration::from_secs(2)).await;
            Ok(inputs.iter().map(|&own| (own, inputs.clone())).collect())
        };
        let (own, round) = gatherer.run(key, input, work).await.unwrap();
        assert_eq!(own, input);
        round
    }

    #[tokio::test(start_paused = true)]
    async fn those_who_come_during_a_round_share_the_next() {
        let it = Gatherer::default();
        let rounds =
            tokio::join!(biased; ask(&it, 'a', 1), ask(&it, 'a', 2), ask(&it, 'b', 3), ask(&it, 'a', 4));
        assert_eq!(rounds, (vec![1], vec![2, 4], vec![3], vec![2, 4]));
    }

    #[tokio::test(start_paused = true)]
    async fn a_round_outlives_the_caller_that_opened_it() {
        for patience in [1, 3] {
            let it = Gatherer::default();
            let hangs_up = timeout(Duration::from_secs(patience), ask(&it, 'a', 2));
            let (_, gone, round) = tokio::join!(biased; ask(&it, 'a', 1), hangs_up, ask(&it, 'a', 3));
            assert!(gone.is_err());
            assert_eq!(round, [2, 3]);
        }
    }
}
