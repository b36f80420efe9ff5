//! The keys that were opened last. Deriving one from its password is slow by design, and one key serves
//! many logins, messages and borrowers.

use std::{
    collections::VecDeque,
    sync::{Arc, Mutex, OnceLock, PoisonError},
    time::{Duration, Instant},
};

use kwit_core::Sha256;

use super::Signer;

const MOST: usize = 1024;
/// One that has not been used for this long, as when its credential is gone, is dropped when another is asked for.
const KEPT: Duration = Duration::from_secs(3600);

type Opening = Arc<OnceLock<Result<Signer, String>>>;

/// By the hash of the files and the password. The one that was used last is at the front.
static OPENED: Mutex<VecDeque<(Sha256, Opening, Instant)>> = Mutex::new(VecDeque::new());

/// Callers who come with the same `inputs` while `open` runs wait for its result.
pub(super) fn or_open(
    inputs: &[Option<&str>],
    open: impl FnOnce() -> Result<Signer, String>,
) -> Result<Signer, String> {
    let name = Sha256::of(format!("{inputs:?}").as_bytes());
    let opening = {
        let mut opened = OPENED.lock().unwrap_or_else(PoisonError::into_inner);
        let known = opened.iter().position(|(known, ..)| *known == name).and_then(|at| opened.remove(at));
        let opening = known.map(|(_, opening, _)| opening).unwrap_or_default();
        opened.push_front((name, Arc::clone(&opening), Instant::now()));
        opened.retain(|(.., used_at)| used_at.elapsed() < KEPT);
        opened.truncate(MOST);
        opening
    };
    opening.get_or_init(open).clone()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_key_is_opened_once_for_each_password() {
        let open = |password, outcome: &str| or_open(&[Some("key"), password], || Err(outcome.into())).err();
        assert_eq!(open(Some("one"), "first").unwrap(), "first");
        assert_eq!(open(Some("two"), "second").unwrap(), "second");
        assert_eq!(open(None, "third").unwrap(), "third");
        assert_eq!(open(Some("one"), "again").unwrap(), "first");
    }
}
