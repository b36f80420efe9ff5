//! A semaphore that clients share fairly.
//!
//! No client can hold all of it. What comes free goes to the waiting client that holds least, and among
//! equals to the one that has waited longest. One client's requests are served in the order that they came.

use std::{
    collections::{BTreeMap, VecDeque},
    sync::{Arc, Mutex, MutexGuard},
};

use tokio::sync::oneshot;

/// Work on up to this many bytes takes a few milliseconds.
const SMALL_BYTES: usize = 100_000;

/// `K` tells the clients apart.
pub struct FairSemaphore<K: Ord + Clone>(Arc<Mutex<State<K>>>);

/// A part of a [`FairSemaphore`], which is given back when this is dropped.
pub struct Share<K: Ord + Clone> {
    semaphore: FairSemaphore<K>,
    client: K,
    amount: usize,
}

/// One semaphore for small jobs and one for large ones, so that a small job never waits for a large one to end.
pub struct BySize<K: Ord + Clone> {
    pub small: FairSemaphore<K>,
    pub large: FairSemaphore<K>,
}

struct State<K: Ord + Clone> {
    free: usize,
    per_client: usize,
    held: BTreeMap<K, usize>,
    /// The client that has waited longest for its turn is first. No queue is empty.
    waiting: VecDeque<(K, VecDeque<Waiter<K>>)>,
}

struct Waiter<K: Ord + Clone> {
    amount: usize,
    answer: oneshot::Sender<Share<K>>,
}

/// A caller's place in the queue.
struct Place<'a, K: Ord + Clone> {
    semaphore: &'a FairSemaphore<K>,
    answer: oneshot::Receiver<Share<K>>,
}

impl<K: Ord + Clone> BySize<K> {
    pub const SMALL_BYTES: usize = SMALL_BYTES;

    pub fn for_bytes(&self, bytes: usize) -> &FairSemaphore<K> {
        if bytes <= SMALL_BYTES { &self.small } else { &self.large }
    }
}

impl<K: Ord + Clone> FairSemaphore<K> {
    /// It has `per_client + spare` in all.
    pub fn new(per_client: usize, spare: usize) -> Self {
        let state =
            State { free: per_client + spare, per_client, held: BTreeMap::new(), waiting: VecDeque::new() };
        Self(Arc::new(Mutex::new(state)))
    }

    /// Waits for the client's turn. To ask for more than a client may hold is to ask for all of that.
    pub async fn acquire(&self, client: K, amount: usize) -> Share<K> {
        let (sender, answer) = oneshot::channel();
        let mut place = Place { semaphore: self, answer };
        self.change(|state| {
            let waiter = Waiter { amount: amount.min(state.per_client), answer: sender };
            match state.waiting.iter_mut().find(|(waiting, _)| *waiting == client) {
                Some((_, queue)) => queue.push_back(waiter),
                None => state.waiting.push_back((client, [waiter].into())),
            }
        });
        (&mut place.answer).await.expect("a waiter stays in the queue until it is answered or has left")
    }

    /// Makes a change, and then serves all who can be served.
    fn change(&self, change: impl FnOnce(&mut State<K>)) {
        let served: Vec<_> = {
            let mut state = self.lock();
            change(&mut state);
            std::iter::from_fn(|| state.serve_next()).collect()
        };
        // Outside the lock, since the share of a caller who has just left is dropped here.
        for (client, Waiter { amount, answer }) in served {
            drop(answer.send(Share { semaphore: Self(Arc::clone(&self.0)), client, amount }));
        }
    }

    fn lock(&self) -> MutexGuard<'_, State<K>> {
        crate::runtime::lock(&self.0)
    }
}

impl<K: Ord + Clone> State<K> {
    fn serve_next(&mut self) -> Option<(K, Waiter<K>)> {
        self.waiting.retain_mut(|(_, queue)| {
            while queue.pop_front_if(|waiter| waiter.answer.is_closed()).is_some() {}
            !queue.is_empty()
        });
        let within_share = self.waiting.iter().enumerate().filter_map(|(at, (client, queue))| {
            let (held, amount) = (self.held.get(client).copied().unwrap_or(0), queue.front()?.amount);
            (held + amount <= self.per_client).then_some((held, at, amount))
        });
        // Nobody overtakes the one whose turn it is, or a large request could wait for ever.
        let (_, at, amount) = within_share.min().filter(|&(.., amount)| amount <= self.free)?;
        let (client, mut queue) = self.waiting.remove(at)?;
        let waiter = queue.pop_front()?;
        self.waiting.extend((!queue.is_empty()).then(|| (client.clone(), queue)));
        self.free -= amount;
        *self.held.entry(client.clone()).or_default() += amount;
        Some((client, waiter))
    }
}

impl<K: Ord + Clone> Share<K> {
    /// Gives back all but `amount`.
    pub fn shrink_to(&mut self, amount: usize) {
        let surplus = self.amount.saturating_sub(amount);
        if surplus == 0 {
            return;
        }
        self.amount -= surplus;
        self.semaphore.change(|state| {
            state.free += surplus;
            if let Some(held) = state.held.remove(&self.client).filter(|held| *held > surplus) {
                state.held.insert(self.client.clone(), held - surplus);
            }
        });
    }
}

impl<K: Ord + Clone> Drop for Share<K> {
    fn drop(&mut self) {
        self.shrink_to(0);
    }
}

impl<K: Ord + Clone> Drop for Place<'_, K> {
    /// A caller who gives up may have stood in the way of others.
    fn drop(&mut self) {
        if !self.answer.is_terminated() {
            self.answer.close();
            self.semaphore.change(|_| {});
        }
    }
}

#[cfg(test)]
mod tests {
    use futures_util::{FutureExt, future::BoxFuture};

    use super::*;

    type Asked<'a> = BoxFuture<'a, Share<char>>;

    fn take(semaphore: &FairSemaphore<char>, client: char, amount: usize) -> Share<char> {
        semaphore.acquire(client, amount).now_or_never().expect("it had to wait")
    }

    fn wait(semaphore: &FairSemaphore<char>, client: char, amount: usize) -> Asked<'_> {
        let mut asked = semaphore.acquire(client, amount).boxed();
        assert!(served(&mut asked).is_none(), "it did not have to wait");
        asked
    }

    fn served(asked: &mut Asked<'_>) -> Option<Share<char>> {
        asked.now_or_never()
    }

    #[test]
    fn one_client_cannot_take_every_seat() {
        let it = FairSemaphore::new(2, 1);
        let held = (take(&it, 'a', 1), take(&it, 'a', 1));
        let mut third = wait(&it, 'a', 1);
        let _other = take(&it, 'b', 1);
        drop(held);
        assert!(served(&mut third).is_some());
    }

    #[test]
    fn a_free_seat_goes_to_the_client_that_holds_least() {
        let it = FairSemaphore::new(2, 1);
        let (first, _second, _third) = (take(&it, 'a', 1), take(&it, 'a', 1), take(&it, 'b', 1));
        let (mut a, mut b, mut c) = (wait(&it, 'a', 1), wait(&it, 'b', 1), wait(&it, 'c', 1));
        drop(first);
        assert!(served(&mut a).is_none() && served(&mut b).is_none());
        assert!(served(&mut c).is_some());
    }

    #[test]
    fn clients_take_turns_however_many_requests_each_has() {
        let it = FairSemaphore::new(1, 0);
        let mut seat = take(&it, 'x', 1);
        let mut waiting: Vec<_> = "aaabbc".chars().map(|client| wait(&it, client, 1)).collect();
        let mut order = String::new();
        while !waiting.is_empty() {
            drop(seat);
            let at;
            (at, seat) = waiting.iter_mut().enumerate().find_map(|(at, it)| Some((at, served(it)?))).unwrap();
            drop(waiting.remove(at));
            order.push(seat.client);
        }
        assert_eq!(order, "abcaba");
    }

    #[test]
    fn a_large_request_keeps_its_turn_until_it_gives_up() {
        let it = FairSemaphore::new(10, 2);
        let _held = take(&it, 'a', 8);
        let large = wait(&it, 'b', 99);
        let mut small = wait(&it, 'c', 1);
        drop(large);
        assert!(served(&mut small).is_some());
    }

    #[test]
    fn nothing_is_lost_to_a_caller_who_leaves_just_as_it_is_served() {
        let it = FairSemaphore::new(10, 0);
        let mut held = take(&it, 'a', 10);
        let gone = wait(&it, 'b', 6);
        held.shrink_to(4);
        drop((gone, held));
        drop(take(&it, 'b', 10));
        assert!(it.lock().held.is_empty());
    }
}
