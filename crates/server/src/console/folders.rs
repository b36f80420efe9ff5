//! Watched folders, and what became of each file that was dropped into them.

use axum::{
    Router,
    extract::Path,
    routing::{get, post},
};
use kwit_core::Finding;
use kwit_engine::{FileFilter, FileState, Paging, Scope, WatchedFile, WatchedFolder};
use maud::{Markup, html};

use super::{
    Result, admin,
    form::Form,
    invoices, parse_id,
    session::PageRequest,
    ui::{self, Done, Input, Screen, Tone, time, words},
};
use crate::App;

pub(super) const PATH: &str = "/console/folders";

pub(super) fn routes() -> Router<App> {
    Router::new()
        .route(PATH, get(list))
        .route("/console/folders/{id}/forget", post(forget))
        .route("/console/folders/files/{id}", get(detail))
        .route("/console/folders/files/{id}/retry", post(retry))
        .route("/console/folders/files/{id}/dismiss", post(dismiss))
}

pub(super) fn address(file: &WatchedFile) -> String {
    format!("{PATH}/files/{}", file.id)
}

pub(super) fn link(file: &WatchedFile) -> Markup {
    html! { a .title href=(address(file)) { (file.name) } @if let Some(entry) = &file.entry { small { (entry) } } }
}

fn look(state: FileState) -> (Tone, &'static str) {
    match state {
        FileState::Taken => (Tone::Plain, t!("Made into an invoice")),
        FileState::Skipped => (Tone::Plain, t!("Skipped")),
        FileState::Refused => (Tone::Bad, t!("file::Refused")),
        FileState::Waiting => (Tone::Warn, t!("Waiting")),
        FileState::Replaced => (Tone::Plain, t!("Replaced")),
        FileState::Removed => (Tone::Plain, t!("Removed")),
        FileState::Dismissed => (Tone::Plain, t!("Dismissed")),
    }
}

pub(super) fn badge(file: &WatchedFile) -> Markup {
    let (tone, name) = look(file.state);
    ui::badge(tone, name)
}

async fn list(request: PageRequest) -> Result<Screen> {
    let (form, view) = (&request.form, request.engine.folders(request.tenant(Scope::Read)?));
    let filter = FileFilter {
        client: form.parse("client")?,
        folder: form.parse("folder")?,
        state: form.parse("state")?,
    };
    let mut folders = view.list(filter.client.clone(), Paging::first(Paging::MAX_LIMIT)).await?.items;
    folders.retain(|it| filter.folder.is_none_or(|only| only == it.id));
    let page = view.files(filter.clone(), request.paging()).await?;

    let tabs = [None].into_iter().chain(FileState::ALL.iter().copied().map(Some)).map(|state| {
        let address = form.only(["client", "folder"]).with("state", state.map(FileState::as_str)).link(PATH);
        (address, state == filter.state, state.map_or(t!("All"), |it| look(it).1), None)
    });
    let invoices =
        invoices::current(&request, page.items.iter().filter_map(|it| it.invoice_id).collect()).await?;
    let row = |it: &WatchedFile| {
        let invoice = it.invoice_id.and_then(|id| invoices.get(&id));
        [
            html! { (link(it)) @if request.is_operator() { small { (it.client) } } },
            invoice.map_or_else(|| html! { (it.number.as_deref().unwrap_or_default()) }, invoices::link),
            invoice.filter(|_| it.state == FileState::Taken).map_or_else(|| badge(it), words::invoice_state),
            time::moment(it.created_at),
        ]
    };
    let folder_columns = [(t!("Folder"), "text"), (t!("State"), "text"), (t!("Ignored files"), "text")];
    let file_columns = [(t!("File"), "name"), (t!("Invoice"), ""), (t!("State"), ""), (t!("Dropped"), "")];
    let body = html! {
        @if filter.folder.is_some() { p { a href=(PATH) { (t!("Show all folders")) } } }
        section .card {
            @if folders.is_empty() {
                (ui::empty(ui::sentence(t!("No folder is watched here. The operator adds one with `[[watch]]` in the settings."))))
            } @else { (ui::table(folder_columns, folders.iter().map(|it| folder_row(&request, it)))) }
        }
        (ui::tabs(t!("States"), tabs))
        section .card {
            @if page.items.is_empty() { (ui::empty_list(&request, t!("No files."))) }
            @else { (ui::table(file_columns, page.items.iter().map(row))) }
        }
        (ui::pager(&request.form, PATH, page.next.as_deref()))
    };
    Ok(Screen::new(t!("Folders"), body)
        .lead(t!("The folders that Kwit takes invoices from, and their files, newest first."))
        .refreshed(Some(10)))
}

fn folder_row(request: &PageRequest, it: &WatchedFolder) -> [Markup; 3] {
    let only = Form::default().with("folder", Some(it.id.to_string().as_str())).link(PATH);
    [
        html! { a href=(only) { (it.path) } @if request.is_operator() { small { (it.client) } } },
        html! { div .stack { @match &it.problem {
            None => p { (ui::badge(Tone::Good, t!("Watched"))) },
            Some(problem) => {
                (ui::problem(problem))
                @if request.is_operator() && request.may(Scope::Admin) {
                    (ui::confirmed(request, &format!("{PATH}/{}/forget", it.id), t!("Forget this folder"),
                        t!("It leaves this page and the care list. If a server still watches it, it comes back.")))
                }
            }
        } } },
        html! { @if it.ignored.count > 0 {
            details {
                summary { (t!("{count} {count:file|files}", count = words::number(it.ignored.count))) }
                ul { @for file in &it.ignored.files { li { (file.name) small { (ui::prose(&file.reason)) } } } }
            }
        } },
    ]
}

async fn detail(request: PageRequest, Path(id): Path<String>) -> Result<Screen> {
    let it = request.engine.folders(request.tenant(Scope::Read)?).file(parse_id(&id, "file")?).await?;
    let invoice = invoices::current(&request, Vec::from_iter(it.invoice_id)).await?.into_values().next();
    let may_decide = request.may(Scope::Admin) && it.state.needs_care();
    let body = html! {
        section .card.stack {
            div .row { (badge(&it)) code { (it.path) } }
            @if let Some(problem) = &it.problem { (ui::problem(problem)) }
            (ui::findings(&it.findings))
            dl {
                (ui::fact(t!("Its invoice"), invoice.map(|it| html! { (invoices::link(&it)) " " (words::invoice_state(&it)) })))
                (ui::fact(t!("Entry"), it.entry.as_ref()))
                (ui::fact(t!("Number"), it.number.as_ref()))
                (ui::fact(t!("Seller"), it.seller.as_ref().map(|it| it.as_str())))
                (ui::fact(t!("Issued"), it.issue_date.map(time::day)))
                (ui::fact(t!("Deadline"), it.deadline_at.filter(|_| it.state.needs_care()).map(|at| time::deadline(&request.engine, it.channel, at))))
                (ui::fact(t!("Dropped"), Some(time::moment(it.created_at))))
            }
            (ui::decided_by(it.decided_by.as_deref(), it.note.as_deref()))
            div .row {
                @if may_decide && it.findings.iter().any(Finding::is_doubt) {
                    a .button href=(admin::client_address(&it.client)) { (t!("Doubts to allow")) }
                }
                @if may_decide && it.state == FileState::Refused {
                    (ui::confirmed(&request, &format!("{}/retry", address(&it)), t!("Check again"),
                        t!("If nothing stands in its way any more it is filed, which cannot be undone.")))
                }
                @if may_decide {
                    (ui::confirmed_with(&request, &format!("{}/dismiss", address(&it)), t!("Dismiss"),
                        t!("Its invoice stays unfiled, and Kwit stops watching its deadline."), html! { (Input::new("note", t!("Note"))) }))
                }
            }
        }
    };
    Ok(Screen::new(&it.name, body).refreshed(it.state.needs_care().then_some(3)))
}

async fn retry(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let view = request.engine.folders(request.tenant(Scope::Admin)?);
    let file = view.retry(parse_id(&id, "file")?, request.decision()).await?;
    Ok(Done::new(
        address(&file),
        t!("The server that watches its folder will check it again. This page shows the result."),
    ))
}

async fn dismiss(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let view = request.engine.folders(request.tenant(Scope::Admin)?);
    let file = view.dismiss(parse_id(&id, "file")?, request.decision()).await?;
    Ok(Done::new(address(&file), t!("It is off the care list.")))
}

async fn forget(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    request.engine.folders(request.tenant(Scope::Admin)?).forget(parse_id(&id, "folder")?).await?;
    Ok(Done::new(PATH, t!("The folder is forgotten.")))
}
