//! Whose turn at the store's connections a transaction takes.
//!
//! A share is set around a whole piece of work, such as a request or an account's turn, so that every
//! transaction within it is counted without being told.

use std::cell::RefCell;

use kwit_core::ClientId;

use crate::AccountName;

/// Those who wait for a connection take turns by share, and no share but the node's gets more than two.
#[derive(Debug, Clone, PartialEq, Eq, PartialOrd, Ord)]
pub enum ConnectionShare {
    /// The node's own work, such as claiming accounts, and whatever has set no share.
    Node,
    /// Requests whose caller is not known yet.
    Anonymous,
    /// Counting a client's calls, which every request of the client's waits for.
    Budget(ClientId),
    /// Requests that hand invoices in, apart from the others so that no search holds them up.
    /// `None` is the operator.
    Intake(Option<ClientId>),
    Requests(Option<ClientId>),
    /// Writes that would all wait for this account's lock.
    Account(AccountName),
}

tokio::task_local! {
    static CURRENT: RefCell<ConnectionShare>;
    static REQUEST: ();
}

impl ConnectionShare {
    pub fn current() -> Self {
        CURRENT.try_with(|share| share.borrow().clone()).unwrap_or(Self::Node)
    }

    /// Counts the transactions of `work` against this share.
    pub fn apply<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        CURRENT.scope(RefCell::new(self), work)
    }

    /// Begins a request, whose caller is not known yet and will not wait long.
    pub fn begin_request<F: Future>(work: F) -> impl Future<Output = F::Output> {
        REQUEST.scope((), Self::Anonymous.apply(work))
    }

    pub(crate) fn is_for_a_request() -> bool {
        REQUEST.try_with(|()| ()).is_ok()
    }

    /// Like [`Self::apply`], for one poll of a stream.
    pub fn apply_to_poll<T>(self, poll: impl FnOnce() -> T) -> T {
        CURRENT.sync_scope(RefCell::new(self), poll)
    }

    /// Takes the place of the share that is being applied, for the rest of its work.
    pub fn take_over(self) {
        let _ = CURRENT.try_with(|share| share.replace(self));
    }
}
