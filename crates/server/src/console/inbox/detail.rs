//! One received invoice: what to check before paying, what it says, its files, and answering it.

use axum::{
    extract::Path,
    response::{IntoResponse, Response},
};
use kwit_core::{BuyerAnswer, Id, ResponseState};
use kwit_engine::{Attachment, BulkMarks, Error, InvoiceContent, NewAnswer, ReceivedInvoice, Scope};
use maud::{Markup, html};

use super::{address, marks};
use crate::console::{
    Result,
    form::Form,
    parse_id, responses,
    session::PageRequest,
    ui::{self, Done, Failure, Input, Screen, Tone, fact, time, words},
};

/// The PDF has them all.
const LINES_SHOWN: usize = 200;

pub(super) async fn show(request: PageRequest, Path(id): Path<String>) -> Result<Screen> {
    screen(&request, parse_id(&id, "invoice")?).await
}

pub(super) async fn act(request: PageRequest, Path(id): Path<String>) -> Result<Response> {
    let id = parse_id(&id, "invoice")?;
    request.tenant(Scope::Submit)?;
    let done = if request.form.has("status") {
        answer(&request, id).await.map(str::to_owned)
    } else {
        mark(&request, id).await
    };
    Ok(match done {
        Ok(message) => Done::new(address(id), message).into_response(),
        Err(failure) => screen(&request, id).await?.after(failure).into_response(),
    })
}

async fn mark(request: &PageRequest, id: Id) -> Result<String> {
    let form = &request.form;
    // Only what was changed on the page is written, so that a stale page undoes nobody's mark.
    let changed = |name: &str| Some(form.has(name)).filter(|&now| now != form.has(&format!("was_{name}")));
    let note = (form.get("note") != form.get("was_note")).then(|| form.text("note").unwrap_or_default());
    let new = BulkMarks {
        ids: vec![id],
        booked: changed("booked"),
        paid: changed("paid"),
        note,
        ..BulkMarks::default()
    };
    if (new.booked, new.paid, &new.note) == (None, None, &None) {
        request.engine.inbox(request.tenant(Scope::Submit)?).get(id).await?;
        return Ok("Nothing was changed.".to_owned());
    }
    Ok(format!("Saved. Nothing was sent to the supplier.{}", marks::along(&marks::set(request, new).await?)))
}

async fn answer(request: &PageRequest, id: Id) -> Result<&'static str> {
    let form = &request.form;
    let status = form.parse("status")?.ok_or_else(|| Failure::invalid("Choose an answer."))?;
    let new = NewAnswer { status, reason_code: form.text("reason_code"), reason: form.text("reason") };
    let added = request
        .engine
        .responses(request.tenant(Scope::Submit)?)
        .answer(id, new, &request.decision().actor)
        .await?;
    Ok(match added.item.state {
        _ if !added.is_new => "That answer had been given already.",
        ResponseState::Recorded => {
            "Recorded. This invoice came by a way that carries no answers, so tell the supplier yourself."
        }
        _ => "The answer is queued for the supplier. This page shows when it has got through.",
    })
}

async fn screen(request: &PageRequest, id: Id) -> Result<Screen> {
    let (engine, tenant) = (&request.engine, request.tenant(Scope::Read)?);
    let (inbox, answers) = (engine.inbox(tenant), engine.responses(tenant).answers(id).await?);
    let (invoice, attachments) = (inbox.get(id).await?, inbox.attachments(id).await?);
    let content = match inbox.content(id).await {
        Err(Error::Conflict { .. }) => None,
        content => Some(content?),
    };
    let it = &invoice.particulars;
    let body = html! {
        @if !it.warnings.is_empty() {
            (ui::notice(Tone::Warn, html! { p { strong { "Before you book or pay it" } } (ui::findings(&it.warnings)) }))
        }
        div .columns {
            div .stack {
                @if let Some(content) = &content { (ui::card("Lines", lines(content))) }
                (ui::card("Answers", html! {
                    (responses::list(&answers, "None has been given."))
                    @if request.may(Scope::Submit) { (answer_forms(request, &invoice)) }
                }))
                @if request.may(Scope::Submit) { (ui::card("Your marks", marks_form(request, &invoice))) }
            }
            div .stack {
                (ui::card("Invoice", facts(request, &invoice, content.as_ref())))
                (ui::card("Downloads", downloads(&invoice, content.is_some(), &attachments)))
            }
        }
    };
    let is_under_way = answers.iter().any(|it| it.state.is_under_way());
    Ok(Screen::new(it.number.as_deref().unwrap_or("No number"), body)
        .lead(badges(&invoice))
        .refreshed(is_under_way.then_some(3)))
}

pub(super) fn badges(invoice: &ReceivedInvoice) -> Markup {
    let warning = invoice.particulars.warnings.iter().map(|it| match &*it.rule {
        "account-changed" => (0, Tone::Bad, "New bank account"),
        "same-invoice-twice" => (1, Tone::Bad, "Came twice"),
        "other-buyer" => (2, Tone::Warn, "Another buyer"),
        "not-an-e-invoice" => (3, Tone::Warn, "Not an e-invoice"),
        "new-supplier" => (4, Tone::Info, "New supplier"),
        _ => (5, Tone::Warn, "Has warnings"),
    });
    html! {
        span .badges {
            @if let Some((_, tone, text)) = warning.min_by_key(|it| it.0) { (ui::badge(tone, text)) }
            @if !invoice.corrected_by.is_empty() { (ui::badge(Tone::Info, "Corrected")) }
            @if let Some(answer) = invoice.answer.filter(|&it| it != BuyerAnswer::Paid) { (ui::badge(Tone::Plain, responses::answer_name(answer))) }
            @if invoice.marks.booked { (ui::badge(Tone::Good, "Booked")) }
            @if invoice.marks.paid { (ui::badge(Tone::Good, "Paid")) }
        }
    }
}

fn lines(content: &InvoiceContent) -> Markup {
    let rows = content.lines.iter().take(LINES_SHOWN).map(|line| {
        [
            html! { (line.name) @if line.before { small { "Before the correction" } } },
            html! { @if let Some(quantity) = line.quantity { (quantity.normalize()) " " (line.unit.as_deref().unwrap_or_default()) } },
            html! { (line.vat_rate.normalize()) "%" },
            html! { @if let Some(net) = line.net { (words::money(net, &content.currency)) } },
        ]
    });
    html! {
        (ui::table([("Item", "text"), ("Quantity", "figure"), ("VAT", "figure"), ("Net", "figure")], rows))
        @if content.lines.len() > LINES_SHOWN { small { "The first " (LINES_SHOWN) " are shown. The PDF has them all." } }
    }
}

fn facts(request: &PageRequest, invoice: &ReceivedInvoice, content: Option<&InvoiceContent>) -> Markup {
    let it = &invoice.particulars;
    let money = |amount| words::money(amount, it.currency.as_deref().unwrap_or_default());
    let corrects = html! {
        @for original in &it.corrects {
            p { @match original.id {
                Some(id) => a href=(address(id)) { (original.number) },
                None => { (original.number) small { "Not in the inbox" } },
            } }
        }
    };
    let corrections =
        html! { @for &id in &invoice.corrected_by { p { a href=(address(id)) { "Open the correction" } } } };
    let accounts = html! { @for account in &it.accounts { p { code .selectable { (account) } } } };
    html! {
        dl {
            (fact("Total", it.total.map(|total| html! { strong { (money(total)) } })))
            (fact("VAT", it.amounts.as_ref().and_then(|it| it.vat).map(money)))
            (fact("To pay", it.amounts.as_ref().map(|it| money(it.due))))
            (fact("Due", it.due_date.map(time::day)))
            (fact("Account", (!it.accounts.is_empty()).then_some(accounts)))
            (fact("Payment reference", content.and_then(|it| it.payment.reference.as_ref())))
            (fact("Seller", Some(words::party(&it.seller))))
            (fact("Buyer", Some(words::party(&it.buyer))))
            (fact("Issued", it.issue_date.map(time::day)))
            (fact("Corrects", (!it.corrects.is_empty()).then_some(corrects)))
            (fact("Corrected", (!invoice.corrected_by.is_empty()).then_some(corrections)))
            (fact("Form", it.form.as_ref()))
            (fact("Came by", Some(invoice.channel.map_or("Added by hand", |channel| words::network(&request.engine, channel)))))
            (fact("From", it.sent_from.as_ref()))
            (fact("Network's id", invoice.network_id.as_ref()))
            (fact("Stored", Some(time::exact(invoice.received_at))))
            (fact("Client", Some(invoice.client.as_str())))
            (fact("Note", invoice.marks.note.as_ref()))
        }
    }
}

fn downloads(invoice: &ReceivedInvoice, is_readable: bool, attachments: &[Attachment]) -> Markup {
    let (base, languages) = (
        address(invoice.id),
        [("en", "English"), ("pl", "Polish"), ("de", "German"), ("fr", "French"), ("ro", "Romanian")],
    );
    html! {
        ul .stack {
            @if is_readable {
                li {
                    a .title href={ (base) "/pdf" } { "Readable copy (PDF)" }
                    small { "Drawn from the XML. Labels in " @for (code, name) in languages { " " a href={ (base) "/pdf?language=" (code) } { (name) } } }
                }
            }
            li { a .title href={ (base) "/document" } { "Original file" } small { "Exactly as it came" } }
            @if invoice.has_envelope {
                li { a .title href={ (base) "/envelope" } { "What it came in" } small { "The mail, the signed ZIP or the Peppol envelope" } }
            }
            @for (file, number) in attachments.iter().zip(1..) {
                li { a .title href={ (base) "/attachment?number=" (number) } { (file.name) } small { "The supplier's attachment" } }
            }
        }
    }
}

fn answer_forms(request: &PageRequest, invoice: &ReceivedInvoice) -> Markup {
    let choices = [
        (BuyerAnswer::Accepted, "Accept"),
        (BuyerAnswer::Disputed, "Dispute"),
        (BuyerAnswer::Refused, "Refuse"),
        (BuyerAnswer::Paid, "Say that it is paid"),
    ];
    let (blank, anyone) = (Form::default(), kwit_engine::TenantScope::Client(invoice.client.clone()));
    html! {
        @for (answer, name) in choices {
            @let reasons = request.engine.responses(&anyone).reasons(invoice, answer);
            @let is_open = request.form.get("status") == Some(answer.as_str());
            @let typed = if is_open { &request.form } else { &blank };
            details .choice open[is_open] {
                summary { (name) }
                form .stack method="post" action=(address(invoice.id)) {
                    (request.token())
                    @if !reasons.is_empty() {
                        (ui::select(typed, "reason_code", "Reason", [("", "Choose one")].into_iter().chain(reasons)))
                    }
                    (Input::new("reason", "In your words").kept(typed))
                    p { "In France and on Peppol this goes to the supplier, and cannot be taken back. Otherwise it is only recorded." }
                    button .danger[answer == BuyerAnswer::Refused] name="status" value=(answer) { (name) }
                }
            }
        }
    }
}

fn marks_form(request: &PageRequest, invoice: &ReceivedInvoice) -> Markup {
    let (marks, yes) = (&invoice.marks, |on: bool| if on { "yes" } else { "" });
    let present = [
        ("booked", yes(marks.booked)),
        ("paid", yes(marks.paid)),
        ("note", marks.note.as_deref().unwrap_or_default()),
    ];
    let shown = Form::from_iter(present);
    html! {
        form .stack method="post" action=(address(invoice.id)) {
            (request.token())
            @for (name, value) in present { input type="hidden" name={ "was_" (name) } value=(value); }
            (ui::checkbox(&shown, "booked", "yes", "Booked", ""))
            (ui::checkbox(&shown, "paid", "yes", "Paid", "It settles the corrections netted into it, and its bank account is then trusted."))
            (Input::new("note", "Note").kept(&shown))
            div .row { button { "Save" } }
        }
    }
}
