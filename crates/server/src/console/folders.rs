//! Watched folders, and what became of each file that was dropped into them.

use axum::{
    Router,
    extract::Path,
    routing::{get, post},
};
use kwit_engine::{FileFilter, FileState, Paging, Scope, WatchedFile, WatchedFolder};
use maud::{Markup, html};

use super::{
    Result,
    form::Form,
    invoices, parse_id,
    session::PageRequest,
    ui::{self, Done, Screen, Tone, time, words},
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

/// The files of one case of the care list.
pub(super) fn in_care(request: &PageRequest, files: &[&WatchedFile]) -> Markup {
    let row = |it: &&WatchedFile| {
        [
            link(it),
            html! { @if let Some(first) = it.findings.iter().find(|it| it.is_error()) { (ui::prose(&first.message)) } },
            html! { @if let Some(at) = it.deadline_at { (time::deadline(at)) } },
            html! { @if let Some(at) = it.deadline_at { (time::time_left(at, request.now)) } },
        ]
    };
    ui::table(
        [("File", "name"), ("First fault", "text"), ("Deadline", ""), ("", "figure")],
        files.iter().map(row),
    )
}

fn link(file: &WatchedFile) -> Markup {
    html! { a href=(address(file)) { (file.name) } @if let Some(entry) = &file.entry { small { (entry) } } }
}

fn look(state: FileState) -> (Tone, &'static str) {
    match state {
        FileState::Taken => (Tone::Good, "Taken in"),
        FileState::Skipped => (Tone::Plain, "Skipped"),
        FileState::Refused => (Tone::Bad, "Refused"),
        FileState::Waiting => (Tone::Warn, "Waiting"),
        FileState::Replaced => (Tone::Plain, "Replaced"),
        FileState::Removed => (Tone::Plain, "Removed"),
        FileState::Dismissed => (Tone::Plain, "Dismissed"),
    }
}

fn badge(file: &WatchedFile) -> Markup {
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

    let narrowed = Form::default().with("client", form.get("client")).with("folder", form.get("folder"));
    let tab = |state: Option<FileState>| {
        html! {
            a href=(narrowed.with("state", state.map(FileState::as_str)).link(PATH))
                aria-current=[(state == filter.state).then_some("true")] { (state.map_or("All", |it| look(it).1)) }
        }
    };
    let row = |it: &WatchedFile| {
        [
            html! { (link(it)) @if request.is_operator() { small { (it.client) } } },
            html! { @match (it.invoice_id, &it.number) {
                (Some(id), Some(number)) => a href=(invoices::address(id)) { (number) },
                (_, number) => (number.as_deref().unwrap_or_default()),
            } },
            badge(it),
            time::moment(it.created_at),
        ]
    };
    let folder_columns = [("Folder", "text"), ("State", "text"), ("Left alone", "text")];
    let file_columns = [("File", "name"), ("Invoice", ""), ("State", ""), ("Dropped", "")];
    let body = html! {
        section .card {
            @if folders.is_empty() {
                (ui::empty(ui::prose("No folder is watched here. The operator adds one with `[[watch]]` in the settings.")))
            } @else { (ui::table(folder_columns, folders.iter().map(|it| folder_row(&request, it)))) }
        }
        nav .tabs aria-label="States" { (tab(None)) @for &state in FileState::ALL { (tab(Some(state))) } }
        section .card {
            @if page.items.is_empty() { (ui::empty("No files.")) }
            @else { (ui::table(file_columns, page.items.iter().map(row))) }
        }
        (ui::pager(&request, PATH, page.next.as_deref()))
    };
    Ok(Screen::new("Folders", body)
        .lead("The folders that Kwit takes invoices from, and their files, newest first."))
}

fn folder_row(request: &PageRequest, it: &WatchedFolder) -> [Markup; 3] {
    let only = Form::default().with("folder", Some(it.id.to_string().as_str())).link(PATH);
    [
        html! { a href=(only) { (it.path) } @if request.is_operator() { small { (it.client) } } },
        html! { @match &it.problem {
            None => (ui::badge(Tone::Good, "Watched")),
            Some(problem) => {
                (ui::problem(problem))
                @if request.is_operator() && request.may(Scope::Admin) {
                    (ui::confirmed(request, &format!("{PATH}/{}/forget", it.id), "Forget this folder",
                        "It leaves this page and the care list. If a server still watches it, it comes back."))
                }
            }
        } },
        html! { @if it.ignored.count > 0 {
            details {
                summary { (words::count(it.ignored.count, "file")) }
                ul { @for file in &it.ignored.files { li { (file.name) small { (file.reason) } } } }
            }
        } },
    ]
}

async fn detail(request: PageRequest, Path(id): Path<String>) -> Result<Screen> {
    let it = request.engine.folders(request.tenant(Scope::Read)?).file(parse_id(&id, "file")?).await?;
    let may_decide = request.may(Scope::Admin) && it.state.needs_care();
    let body = html! {
        section .card.stack {
            div .row { (badge(&it)) code { (it.path) } }
            @if let Some(problem) = &it.problem { (ui::problem(problem)) }
            (ui::findings(&it.findings))
            dl {
                (ui::fact("Entry", it.entry.as_ref()))
                (ui::fact("Number", it.number.as_ref()))
                (ui::fact("Seller", it.seller.as_ref().map(|it| it.as_str())))
                (ui::fact("Issued", it.issue_date.map(time::day)))
                (ui::fact("Deadline", it.deadline_at.filter(|_| it.state.needs_care()).map(time::deadline)))
                (ui::fact("Dropped", Some(time::moment(it.created_at))))
            }
            @if let Some(actor) = &it.decided_by { p .quiet { "Last decided by " (actor) @if let Some(note) = &it.note { ": " (note) } } }
            div .row {
                @if let Some(invoice) = it.invoice_id { a .button href=(invoices::address(invoice)) { "Open the invoice" } }
                @if may_decide && it.state == FileState::Refused {
                    (ui::confirmed(&request, &format!("{}/retry", address(&it)), "Check again",
                        "If nothing stands in its way any more it is filed, which cannot be undone."))
                }
                @if may_decide {
                    (ui::confirmed(&request, &format!("{}/dismiss", address(&it)), "Dismiss",
                        "Its invoice stays unfiled, and Kwit stops watching its deadline."))
                }
            }
        }
    };
    Ok(Screen::new(&it.name, body))
}

async fn retry(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let view = request.engine.folders(request.tenant(Scope::Admin)?);
    let file = view.retry(parse_id(&id, "file")?, request.decision()).await?;
    Ok(Done::new(address(&file), "Kwit checks it again within a few seconds."))
}

async fn dismiss(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    let view = request.engine.folders(request.tenant(Scope::Admin)?);
    let file = view.dismiss(parse_id(&id, "file")?, request.decision()).await?;
    Ok(Done::new(address(&file), "It is off the care list."))
}

async fn forget(request: PageRequest, Path(id): Path<String>) -> Result<Done> {
    request.engine.folders(request.tenant(Scope::Admin)?).forget(parse_id(&id, "folder")?).await?;
    Ok(Done::new(PATH, "The folder is forgotten."))
}
