//! The table of sent invoices.

use kwit_core::{Cell, Invoice};

use crate::Column;

/// Programs may count on the order, so new ones go at the end.
pub(super) const COLUMNS: &[Column<Invoice>] = &[
    ("id", |it| Cell::text(Some(it.id))),
    ("client", |it| it.client.as_str().into()),
    ("channel", |it| it.channel.as_str().into()),
    ("state", |it| it.state.as_str().into()),
    ("number", |it| it.number.as_str().into()),
    ("type", |it| it.kind.as_str().into()),
    ("issue_date", |it| it.issue_date.into()),
    ("seller_tax_id", |it| Cell::text(it.seller.tax_id.as_ref())),
    ("seller_name", |it| it.seller.name.as_deref().into()),
    ("buyer_tax_id", |it| Cell::text(it.buyer.tax_id.as_ref())),
    ("buyer_name", |it| it.buyer.name.as_deref().into()),
    ("currency", |it| it.currency.as_str().into()),
    ("total", |it| it.total.into()),
    ("network_id", |it| it.network_id.as_deref().into()),
    ("proof", |it| Cell::text(it.proof)),
    ("accepted_at", |it| it.accepted_at.into()),
    ("receipt_ready", |it| it.receipt_ready.into()),
    ("deadline_at", |it| it.deadline_at.into()),
    ("extended_deadline_at", |it| it.extended_deadline_at.into()),
    ("late", |it| it.late.into()),
    ("problem", |it| Cell::text(it.problem.as_ref().map(|problem| &problem.code))),
    ("external_id", |it| it.external_id.as_deref().into()),
    ("sha256", |it| Cell::text(it.sha256)),
    ("created_at", |it| it.created_at.into()),
    ("net", |it| it.amounts.as_ref().and_then(|sums| sums.net).into()),
    ("vat", |it| it.amounts.as_ref().and_then(|sums| sums.vat).into()),
    ("gross", |it| it.amounts.as_ref().map(|sums| sums.gross).into()),
    ("due", |it| it.amounts.as_ref().map(|sums| sums.due).into()),
    ("due_date", |it| it.due_date.into()),
    ("exchange_rate", |it| it.amounts.as_ref().and_then(|sums| sums.exchange_rate).into()),
    ("vat_currency", |it| it.amounts.as_ref().and_then(|sums| sums.vat_currency.as_deref()).into()),
    ("converted_vat", |it| it.amounts.as_ref().and_then(|sums| sums.converted_vat).into()),
];
