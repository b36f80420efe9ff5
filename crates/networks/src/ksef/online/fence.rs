//! Finds out whether an invoice whose reply was lost is in its session.
//!
//! The request may still be on its way, or in the hands of a paused worker, so "not in the list"
//! proves nothing while the session is open. Closing it is the fence: KSeF refuses whatever comes
//! later.

use kwit_core::connector::{Member, Shipment};

use super::Progress;
use crate::{
    ksef::api::{
        Call, CallError, Client, code, empty,
        replies::{Row, Session},
        routes,
    },
    saved::encode,
};

pub(super) enum Search {
    Found(Box<Row>),
    /// It is not there and never will be.
    Absent,
    Undecided,
}

/// The status comes first because it has the largest quota, and it spares the other shipments of
/// a fenced session their own close and first list.
pub(super) async fn search(
    client: &mut Client<'_>,
    shipment: &Shipment,
    reference: &str,
    member: &Member,
    progress: &mut Progress,
) -> Result<Search, CallError> {
    let mut session = client.session(reference).await?;
    if !session.is_final() && progress.searched != Some(session.taken()) {
        let rows = client.rows(reference).await?;
        progress.searched = (rows.len() >= session.taken()).then_some(session.taken());
        if let Some(row) = find(rows, member) {
            return Ok(Search::Found(row));
        }
        client.account.journal.save_progress(shipment.key, encode(progress)).await?;
    }

    if session.status.code == Session::OPEN {
        session = fence(client, reference).await?;
    }
    if !session.is_final() {
        return Ok(Search::Undecided);
    }

    // A session that ended empty, or whose key could not be read, has filed nothing.
    let filed_nothing = matches!(session.status.code, Session::CANCELLED | Session::BAD_KEY);
    if filed_nothing && session.taken() == 0 {
        return Ok(Search::Absent);
    }
    let rows = client.rows(reference).await?;
    let complete =
        session.taken() > 0 && rows.len() == session.taken() && rows.iter().all(|row| row.hash().is_some());
    Ok(match find(rows, member) {
        Some(row) => Search::Found(row),
        None if complete => Search::Absent,
        None => Search::Undecided,
    })
}

/// Shuts the session, first to Kwit's own sending and then at KSeF, and reads its status anew.
async fn fence(client: &mut Client<'_>, reference: &str) -> Result<Session, CallError> {
    client.state.retire(reference, client.now());
    client.save().await?;
    close(client, reference).await?;
    client.session(reference).await
}

/// Closes an online session, or finds it closed.
pub async fn close(client: &mut Client<'_>, reference: &str) -> Result<(), CallError> {
    let call = Call::to(&routes::CLOSE_ONLINE, format!("/sessions/online/{reference}/close"));
    match client.call(&call, empty).await {
        Err(error) if error.code() != Some(code::WRONG_STATE) => return Err(error),
        _ => {}
    }
    let retired = client.state.retired.iter_mut().filter(|retired| retired.reference == reference);
    retired.for_each(|retired| retired.closed = true);
    Ok(())
}

/// Should the same bytes be there twice, the row that is accepted or may yet be is the one to heed.
fn find(rows: Vec<Row>, member: &Member) -> Option<Box<Row>> {
    let own = rows.into_iter().filter(|row| row.hash() == Some(member.sha256));
    own.max_by_key(|row| (row.status.code == 200, row.status.code < 200)).map(Box::new)
}
