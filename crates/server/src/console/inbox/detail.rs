//! One received invoice: what to check before paying, what it says, its files, and answering it.

use axum::{
    extract::Path,
    response::{IntoResponse, Response},
};
use kwit_core::{BuyerAnswer, Id, Language, ResponseState};
use kwit_engine::{Attachment, BulkMarks, Error, InvoiceContent, NewAnswer, ReceivedInvoice, Scope};
use maud::{Markup, html};

use super::{address, marks};
use crate::console::{
    Result, copies,
    form::Form,
    parse_id, reader, responses,
    session::PageRequest,
    ui::{self, Done, Failure, Input, Screen, Tone, fact, names, time, words},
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
        return Ok(t!("Nothing was changed.").to_owned());
    }
    Ok(t!("Saved. Nothing was sent to the supplier.").to_owned()
        + &marks::along(&marks::set(request, new).await?))
}

async fn answer(request: &PageRequest, id: Id) -> Result<&'static str> {
    let form = &request.form;
    let status = form.parse("status")?.ok_or_else(|| Failure::invalid(t!("Choose an answer.")))?;
    let new = NewAnswer { status, reason_code: form.text("reason_code"), reason: form.text("reason") };
    let added = request
        .engine
        .responses(request.tenant(Scope::Submit)?)
        .answer(id, new, &request.decision().actor)
        .await?;
    Ok(match added.item.state {
        _ if !added.is_new => t!("That answer had been given already."),
        ResponseState::Recorded => {
            t!("Recorded. This invoice came by a way that carries no answers, so tell the supplier yourself.")
        }
        _ => t!("The answer is queued for the supplier. This page shows when it has got through."),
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
    reader::use_zone(engine.time_zone(invoice.channel));
    let body = html! {
        @if !it.warnings.is_empty() {
            (ui::notice(Tone::Warn, html! { p { strong { (t!("Before you book or pay it")) } } (ui::findings(&it.warnings)) }))
        }
        div .columns {
            div .stack {
                @if let Some(content) = &content { (ui::card(t!("Lines"), lines(content))) }
                (ui::card(t!("Answers"), html! {
                    (responses::list(&answers, t!("None has been given.")))
                    @if request.may(Scope::Submit) { (answer_forms(request, &invoice)) }
                }))
                @if request.may(Scope::Submit) { (ui::card(t!("Your marks"), marks_form(request, &invoice))) }
            }
            div .stack {
                (ui::card(t!("Invoice"), facts(request, &invoice, content.as_ref())))
                (ui::card(t!("Downloads"), downloads(&invoice, content.is_some(), &attachments)))
            }
        }
    };
    let is_under_way = answers.iter().any(|it| it.state.is_under_way());
    Ok(Screen::new(it.number.as_deref().unwrap_or(t!("No number")), body)
        .lead(badges(&invoice))
        .refreshed(is_under_way.then_some(3))
        .at(address(id)))
}

pub(super) fn badges(invoice: &ReceivedInvoice) -> Markup {
    let warning = invoice.particulars.warnings.iter().map(|it| match &*it.rule {
        "account-changed" => (0, Tone::Bad, t!("New bank account")),
        "same-invoice-twice" => (1, Tone::Bad, t!("Came twice")),
        "other-buyer" => (2, Tone::Warn, t!("Another buyer")),
        "not-an-e-invoice" => (3, Tone::Warn, t!("Not an e-invoice")),
        "new-supplier" => (4, Tone::Info, t!("New supplier")),
        _ => (5, Tone::Warn, t!("Has warnings")),
    });
    html! {
        span .badges {
            @if let Some((_, tone, text)) = warning.min_by_key(|it| it.0) { (ui::badge(tone, text)) }
            @if !invoice.corrected_by.is_empty() { (ui::badge(Tone::Info, t!("Corrected"))) }
            @if let Some(answer) = invoice.answer.filter(|&it| it != BuyerAnswer::Paid) { (ui::badge(Tone::Plain, responses::answer_name(answer))) }
            @if invoice.marks.booked { (ui::badge(Tone::Good, t!("Booked"))) }
            @if invoice.marks.paid { (ui::badge(Tone::Good, t!("Paid"))) }
        }
    }
}

fn lines(content: &InvoiceContent) -> Markup {
    let rows = content.lines.iter().take(LINES_SHOWN).map(|line| {
        [
            html! { (line.name) @if line.before { small { (t!("Before the correction")) } } },
            html! { @if let Some(quantity) = line.quantity { (words::decimal(quantity.normalize())) " " (line.unit.as_deref().unwrap_or_default()) } },
            html! { (words::decimal(line.vat_rate.normalize())) "%" },
            html! { @if let Some(net) = line.net { (words::money(net, &content.currency)) } },
        ]
    });
    html! {
        (ui::table([(t!("Item"), "text"), (t!("Quantity"), "figure"), ("VAT", "figure"), (t!("Net"), "figure")], rows))
        @if content.lines.len() > LINES_SHOWN { small { (t!("The first {count} are shown. The PDF has them all.", count = LINES_SHOWN)) } }
    }
}

fn facts(request: &PageRequest, invoice: &ReceivedInvoice, content: Option<&InvoiceContent>) -> Markup {
    let it = &invoice.particulars;
    let money = |amount| words::money(amount, it.currency.as_deref().unwrap_or_default());
    let corrects = html! {
        @for original in &it.corrects {
            p { @match original.id {
                Some(id) => a href=(address(id)) { (original.number) },
                None => { (original.number) small { (t!("Not in the inbox")) } },
            } }
        }
    };
    let corrections = html! { @for &id in &invoice.corrected_by { p { a href=(address(id)) { (t!("Open the correction")) } } } };
    let accounts = html! { @for account in &it.accounts { p { code .selectable { (account) } } } };
    html! {
        dl {
            (fact(t!("Total"), it.total.map(|total| html! { strong { (money(total)) } })))
            (fact(t!("Net"), it.amounts.as_ref().and_then(|it| it.net).map(money)))
            (fact("VAT", it.amounts.as_ref().and_then(|it| it.vat).map(money)))
            (fact(t!("To pay"), it.amounts.as_ref().map(|it| money(it.due))))
            (fact(t!("Due"), it.due_date.map(time::day)))
            (fact(t!("Account"), (!it.accounts.is_empty()).then_some(accounts)))
            (fact(t!("Payment reference"), content.and_then(|it| it.payment.reference.as_ref())))
            (fact(t!("Seller"), Some(words::party(&it.seller))))
            (fact(t!("Buyer"), Some(words::party(&it.buyer))))
            (fact(t!("Issued"), it.issue_date.map(time::day)))
            (fact(t!("Corrects"), (!it.corrects.is_empty()).then_some(corrects)))
            (fact(t!("Corrected"), (!invoice.corrected_by.is_empty()).then_some(corrections)))
            (fact(t!("Type"), it.kind.as_deref().map(names::invoice_type)))
            (fact(t!("Form"), it.form.as_ref()))
            (fact(t!("Came by"), Some(invoice.channel.map_or(t!("Added by hand"), |channel| words::network(&request.engine, channel)))))
            (fact(t!("From"), it.sent_from.as_ref()))
            (fact(invoice.channel.map_or("", |channel| words::id_label(&request.engine, channel)), invoice.network_id.as_ref()))
            (fact(t!("Stored"), Some(time::exact(invoice.received_at))))
            (fact(t!("Client"), Some(invoice.client.as_str())))
            (fact(t!("Note"), invoice.marks.note.as_ref()))
        }
    }
}

fn downloads(invoice: &ReceivedInvoice, is_readable: bool, attachments: &[Attachment]) -> Markup {
    let base = address(invoice.id);
    html! {
        ul .stack {
            @if is_readable {
                li {
                    a .title href={ (base) "/pdf" } { (t!("Readable copy (PDF)")) }
                    small { (t!("Drawn from the XML. Labels in:")) @for &it in Language::ALL { " " a href={ (base) "/pdf?language=" (it) } { (copies::language_name(it)) } } }
                }
            }
            li { a .title href={ (base) "/document" } { (t!("Original file")) } small { (t!("Exactly as it came")) } }
            @if invoice.has_envelope {
                li { a .title href={ (base) "/envelope" } { (t!("What it came in")) } small { (t!("The mail, the signed ZIP or the Peppol envelope")) } }
            }
            @for (file, number) in attachments.iter().zip(1..) {
                li { a .title href={ (base) "/attachment?number=" (number) } { (file.name) } small { (t!("The supplier's attachment")) } }
            }
        }
    }
}

fn answer_forms(request: &PageRequest, invoice: &ReceivedInvoice) -> Markup {
    let choices = [
        (BuyerAnswer::Accepted, t!("answer::Accept")),
        (BuyerAnswer::Disputed, t!("Dispute")),
        (BuyerAnswer::Refused, t!("Refuse")),
        (BuyerAnswer::Paid, t!("Say that it is paid")),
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
                        (ui::select(typed, "reason_code", t!("Reason"), [("", t!("Choose one"))].into_iter().map(|(code, name)| (code, name.to_owned())).chain(reasons.into_iter().map(|(code, meaning)| (code, ui::label(meaning))))))
                    }
                    (Input::new("reason", t!("In your words")).kept(typed))
                    p { (t!("In France and on Peppol this goes to the supplier, and cannot be taken back. Otherwise it is only recorded.")) }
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
            (ui::checkbox(&shown, "booked", "yes", t!("Booked"), ""))
            (ui::checkbox(&shown, "paid", "yes", t!("Paid"), t!("It settles the corrections netted into it, and its bank account is then trusted.")))
            (Input::new("note", t!("Note")).kept(&shown))
            div .row { button { (t!("Save")) } }
        }
    }
}
