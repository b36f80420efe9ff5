//! Work that is too slow for a transaction: opening a key, or reading large invoices.
//!
//! A transaction that needs it ends with an error that names it, and is run again once it has been done.

use kwit_store::Tx;

use crate::{Engine, Error, Result, delivery::review::KeptReview};

/// Work is asked for again only if what it rests on has changed meanwhile.
const MOST_TRIES: usize = 20;

/// What has been done so far for one transaction.
#[derive(Default)]
pub(crate) struct SlowWork {
    tries: usize,
    reviews: Vec<KeptReview>,
}

impl SlowWork {
    /// Gives `cause` back if it has taken too many tries. The caller is then told to come back.
    pub fn count(&mut self, cause: Error) -> Result<Error> {
        self.tries += 1;
        if self.tries > MOST_TRIES { Err(cause) } else { Ok(cause) }
    }

    /// Does what `cause` asks for. An error that asks for nothing is given back.
    pub async fn see_to(&mut self, engine: &Engine, cause: Error) -> Result<()> {
        match self.count(cause)? {
            Error::KeysClosed(keys) => engine.open_keys(keys).await,
            Error::ReviewNeeded(record) => {
                self.reviews.push(engine.review_ahead(*record).await?.keep(engine));
                Ok(())
            }
            error => Err(error),
        }
    }
}

impl Engine {
    /// Repeats `transaction` until it needs no more slow work.
    pub(crate) async fn with_slow_work<T, F: Future<Output = Result<T>>>(
        &self,
        transaction: impl Fn() -> F,
    ) -> Result<T> {
        let mut slow_work = SlowWork::default();
        loop {
            match transaction().await {
                Err(cause) => slow_work.see_to(self, cause).await?,
                done => return done,
            }
        }
    }

    /// [`Engine::change`] for a transaction that may need slow work.
    pub(crate) async fn change_with_slow_work<T: Send + 'static>(
        &self,
        work: impl FnOnce(&Engine, &mut Tx<'_>) -> Result<T> + Clone + Send + Sync + 'static,
    ) -> Result<T> {
        self.with_slow_work(|| self.change(work.clone())).await
    }
}
