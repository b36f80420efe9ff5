//! Reading a whole list.

use kwit_store::{Page, Paging};

use crate::Result;

/// The items of every page.
pub async fn all_pages<T, F: Future<Output = Result<Page<T>>>>(page: impl Fn(Paging) -> F) -> Result<Vec<T>> {
    let (mut items, mut cursor) = (Vec::new(), None);
    loop {
        let mut next = page(Paging { cursor, limit: Some(Paging::MAX_LIMIT) }).await?;
        items.append(&mut next.items);
        cursor = next.next;
        if cursor.is_none() {
            return Ok(items);
        }
    }
}
