//! What the connectors with a list share: their place in it, and downloading its items a few at a time.

use futures_util::future::join_all;
use kwit_core::{
    connector::{Account, Collected, Halt, Item, Meter, STEP_TIME},
    waits::after,
};
use serde::de::DeserializeOwned;

const AT_ONCE: usize = 4;
/// A step starts no further download once it holds this much.
pub const STEP_BYTES: usize = 8_000_000;

/// One that cannot be read only has the list begin again, and each item is still collected once.
pub fn read_bookmark<T: DeserializeOwned>(text: Option<&str>) -> Option<T> {
    serde_json::from_str(text?).ok()
}

/// Collects the first of `items`, within one step's time and memory. It makes no call while `meter` is paused,
/// and stops after a round in which nothing came.
pub async fn collect<'a, F: Future<Output = Result<Collected, Halt>>>(
    account: Account<'_>,
    meter: &Meter,
    items: &'a [Item],
    download: impl Fn(&'a Item) -> F,
) -> Result<Vec<Result<Collected, Halt>>, Halt> {
    let outlook = account.quota.outlook(meter).await?;
    if !outlook.is_open() {
        return Err(Halt::WaitUntil(outlook.next_call()));
    }
    let (mut all, mut bytes, start_by) = (Vec::new(), 0, after(account.now(), STEP_TIME));
    for round in items.chunks(AT_ONCE) {
        let results = join_all(round.iter().map(&download)).await;
        let is_in_vain = results.iter().all(Result::is_err);
        bytes += results.iter().flatten().map(Collected::size).sum::<usize>();
        all.extend(results);
        if is_in_vain || bytes >= STEP_BYTES || account.now() > start_by {
            break;
        }
    }
    Ok(all)
}
