//! An invoice's states, and the moves between them.

words! {
    /// How far an invoice's delivery has got.
    pub enum State {
        /// Waiting for its turn, quota or next try. No attempt is unsettled.
        Queued = "queued",
        /// An attempt is recorded and its call may be under way.
        Sending = "sending",
        /// The network has it and has not decided.
        Submitted = "submitted",
        /// The outcome is unknown and Kwit is asking.
        Reconciling = "reconciling",
        Accepted = "accepted",
        /// The network refused the content.
        Rejected = "rejected",
        /// Cannot go on until an outside cause clears or a person decides.
        Blocked = "blocked",
        /// Every try has failed.
        DeadLetter = "dead_letter",
        /// Withdrawn before anything could have reached the network.
        Cancelled = "cancelled",
        /// A person dealt with it outside Kwit.
        Resolved = "resolved",
    }
}

impl State {
    /// Whether Kwit is still working on it. Any other state is a verdict, or waits for a person.
    pub fn is_under_way(self) -> bool {
        matches!(self, Self::Queued | Self::Sending | Self::Submitted | Self::Reconciling)
    }

    /// Whether Kwit will not file it.
    pub fn is_given_up(self) -> bool {
        matches!(self, Self::Rejected | Self::Cancelled | Self::Resolved)
    }

    /// Whether the move is one that delivery or a person may make. Only taking back a person's word
    /// goes beyond these.
    pub fn may_become(self, next: Self) -> bool {
        use State::*;
        match self {
            Queued => matches!(next, Queued | Sending | Blocked | Cancelled | Accepted | Resolved),
            Sending | Submitted | Reconciling => !matches!(next, Sending | Cancelled),
            Blocked => next != Sending,
            DeadLetter => matches!(next, Queued | Accepted | Cancelled | Resolved),
            Accepted => next == Rejected,
            Rejected => matches!(next, Resolved | Accepted),
            Cancelled | Resolved => false,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::State::{self, *};

    #[test]
    fn only_a_queued_invoice_is_sent() {
        let senders: Vec<_> = State::ALL.iter().filter(|state| state.may_become(Sending)).collect();
        assert_eq!(senders, [&Queued]);
    }

    #[test]
    fn a_verdict_never_returns_to_the_queue() {
        for state in [Accepted, Rejected, Cancelled, Resolved] {
            assert!(!state.may_become(Queued), "{state}");
        }
    }
}
