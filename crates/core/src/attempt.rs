//! Attempts at handing an invoice over: why one is made, and what is known of it.

words! {
    /// Why an attempt was made.
    pub enum AttemptReason {
        First = "first",
        /// The one before filed nothing: it was never sent, was throttled or was refused.
        NotFiled = "not_filed",
        /// The one before was proven dead.
        ProvenDead = "proven_dead",
        /// The one before may have filed it, and the network detects a copy.
        CopyDetectable = "copy_detectable",
        /// A person said that the one before filed nothing.
        Decision = "decision",
    }
}

words! {
    /// What is known of an attempt. The first three mean that it is unsettled.
    pub enum AttemptOutcome {
        Sending = "sending",
        Pending = "pending",
        Unknown = "unknown",
        Accepted = "accepted",
        Rejected = "rejected",
        Refused = "refused",
        Failed = "failed",
        Doubtful = "doubtful",
        NotSent = "not_sent",
        Throttled = "throttled",
        /// Settled by a person.
        Resolved = "resolved",
    }
}

impl AttemptOutcome {
    pub fn is_settled(self) -> bool {
        !matches!(self, Self::Sending | Self::Pending | Self::Unknown)
    }
}

impl AttemptReason {
    /// Why another attempt may be made, given the outcome of the previous one, if there was one.
    ///
    /// `None` means that it may not be made. This is the last guard of the promise that nothing is
    /// resent blindly.
    pub fn after(previous: Option<AttemptOutcome>) -> Option<Self> {
        use AttemptOutcome::*;
        match previous {
            None => Some(Self::First),
            Some(NotSent | Throttled | Refused) => Some(Self::NotFiled),
            Some(Failed) => Some(Self::ProvenDead),
            Some(Doubtful) => Some(Self::CopyDetectable),
            Some(Resolved) => Some(Self::Decision),
            Some(Sending | Pending | Unknown | Accepted | Rejected) => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_attempt_follows_one_that_is_unsettled_or_has_a_verdict() {
        let forbidden = AttemptOutcome::ALL.iter().filter(|&&it| AttemptReason::after(Some(it)).is_none());
        let forbidden: Vec<_> = forbidden.map(|it| it.as_str()).collect();
        assert_eq!(forbidden, ["sending", "pending", "unknown", "accepted", "rejected"]);
    }
}
