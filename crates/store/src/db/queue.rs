//! Decides whose transaction gets the next free connection.

use std::collections::{BTreeMap, VecDeque};

use crate::ConnectionShare;

/// A second connection lets one transaction begin while another commits. More would only wait for the same locks.
const MOST_FOR_A_SHARE: usize = 2;

/// Shares take turns, and each one's jobs go in order.
pub(super) struct FairQueue<J> {
    connections: usize,
    /// The shares that have jobs waiting, the next to be served first.
    turns: VecDeque<ConnectionShare>,
    waiting: BTreeMap<ConnectionShare, VecDeque<J>>,
    /// One entry for each connection in use.
    running: Vec<ConnectionShare>,
}

impl<J> FairQueue<J> {
    pub fn new(connections: usize) -> Self {
        Self { connections, turns: VecDeque::new(), waiting: BTreeMap::new(), running: Vec::new() }
    }

    pub fn push(&mut self, share: ConnectionShare, job: J) {
        let jobs = self.waiting.entry(share.clone()).or_default();
        if jobs.is_empty() {
            self.turns.push_back(share);
        }
        jobs.push_back(job);
    }

    /// Up to `most` jobs of the next share that may have a connection. It has that until [`Self::finish`].
    pub fn start(&mut self, most: usize) -> Option<(ConnectionShare, Vec<J>)> {
        let share = self.turns.remove(self.next_turn()?)?;
        let waiting = self.waiting.get_mut(&share)?;
        let jobs = waiting.drain(..most.min(waiting.len())).collect();
        if waiting.is_empty() {
            self.waiting.remove(&share);
        } else {
            self.turns.push_back(share.clone());
        }
        self.running.push(share.clone());
        Some((share, jobs))
    }

    pub fn finish(&mut self, share: &ConnectionShare) {
        if let Some(place) = self.running.iter().position(|it| it == share) {
            self.running.swap_remove(place);
        }
    }

    pub fn can_start(&self) -> bool {
        self.next_turn().is_some()
    }

    /// Half of the connections are kept for shares that have none, and the last one for delivery and intake.
    fn next_turn(&self) -> Option<usize> {
        let has_spare = (self.running.len() + 1) * 2 <= self.connections;
        let is_request = |share: &ConnectionShare| matches!(share, ConnectionShare::Requests(_));
        let requests = self.running.iter().filter(|share| is_request(share)).count();
        let has_room_for_request = requests == 0 || requests + 1 < self.connections;
        self.turns.iter().position(|share| {
            let held = self.running.iter().filter(|&it| it == share).count();
            let has_its_turn =
                *share == ConnectionShare::Node || held == 0 || held < MOST_FOR_A_SHARE && has_spare;
            has_its_turn && (has_room_for_request || !is_request(share))
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn client(name: char) -> ConnectionShare {
        ConnectionShare::Requests(Some(name.to_string().parse().unwrap()))
    }

    fn queue_of(connections: usize, jobs: &str) -> FairQueue<char> {
        let mut queue = FairQueue::new(connections);
        jobs.chars().for_each(|name| queue.push(client(name), name));
        queue
    }

    fn start_all(queue: &mut FairQueue<char>) -> String {
        std::iter::from_fn(|| queue.start(1)).flat_map(|(_, jobs)| jobs).collect()
    }

    #[test]
    fn busy_shares_leave_a_connection_for_another_and_the_last_for_intake() {
        let mut queue = queue_of(5, "aaaaa");
        assert_eq!(start_all(&mut queue), "aa");
        "bbbcde".chars().for_each(|name| queue.push(client(name), name));
        assert_eq!(start_all(&mut queue), "bc");
        queue.push(ConnectionShare::Intake(None), 'i');
        assert_eq!(start_all(&mut queue), "i");
    }

    #[test]
    fn shares_take_turns() {
        let mut queue = queue_of(1, "aaabbc");
        let next = || queue.start(1).inspect(|(share, _)| queue.finish(share));
        assert_eq!(std::iter::from_fn(next).flat_map(|(_, jobs)| jobs).collect::<String>(), "abcaba");
    }
}
