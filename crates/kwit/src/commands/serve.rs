//! `kwit serve`.

use std::{
    net::{Ipv4Addr, SocketAddr},
    time::Duration,
};

use anyhow::Result;
use clap::Args;
use futures_util::FutureExt;
use kwit_core::Environment;
use kwit_engine::{Engine, NewKey, Role, Scope, TenantScope};
use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
use serde_json::json;
use tokio::net::TcpListener;
use tracing::level_filters::LevelFilter;

use crate::{
    cli::Global,
    exit::{Exit, usage},
    gateway,
    output::Output,
    signals, watch,
};

/// What stopping may take beyond `network.timeout`. With the default, that stays within the 90 s that the
/// systemd unit and the Compose file allow.
const TIME_TO_STOP: Duration = Duration::from_secs(45);

const PURGE_DELAY_MS: std::ffi::c_long = 50;
const OPEN_FILES: u64 = 16_384;

#[derive(Args)]
pub struct Arguments {
    /// [default: 127.0.0.1:8080]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<SocketAddr>,
}

pub async fn run(arguments: Arguments, global: &Global, out: Output) -> Result<Exit> {
    // By default the allocator keeps freed memory for a second, which adds a third to the peak when large invoices follow each other.
    mimalloc::option_set(mimalloc::sys::mi_option_purge_delay, PURGE_DELAY_MS);
    let mut settings = super::settings(global, LevelFilter::INFO)?;
    if let Some(address) = arguments.listen.filter(|_| !settings.has_public_url) {
        settings.engine.public_url = crate::settings::url_of(address);
    }
    raise_file_limit();
    let engine = gateway::open(&settings).await?;
    watch::prepare(&engine, &settings.watch).await?;
    if settings.environment() != Environment::Sandbox {
        super::doctor::warn_if_unheard(&engine).await?;
    }
    let stop = signals::stop_token()?;
    let listener =
        listen(arguments.listen.or(settings.listen).unwrap_or((Ipv4Addr::LOCALHOST, 8080).into())).await?;

    let (environment, url) = (settings.environment(), format!("http://{}", listener.local_addr()?));
    let key = if environment == Environment::Sandbox { Some(sandbox_key(&engine).await?) } else { None };
    out.show(&json!({"url": url, "environment": environment, "key": key}), || match &key {
        Some(key) => format!(
            "Kwit is serving the sandbox at {url}\nConsole: {url}/console/sign-in?key={key}\nAPI key: {key}"
        ),
        None => format!("Kwit is serving the {environment} environment at {url}\nConsole: {url}/console"),
    });

    let api = kwit_server::Settings { budgets: settings.api_budgets };
    let (worker, stopped) = (engine.clone(), stop.clone());
    let mut parts = tokio::task::JoinSet::new();
    parts.spawn(async move { worker.deliver(Role::Server, &stopped).await }.map(Ok));
    let (attendant, stopped) = (engine.clone(), stop.clone());
    parts.spawn(async move { attendant.run_background_jobs(&stopped).await }.map(Ok));
    for folder in settings.watch {
        parts.spawn(watch::run(engine.clone(), folder, stop.clone()));
    }
    parts.spawn(kwit_server::serve(engine, api, listener, stop.clone()));
    let (stopped, limit) = (stop.clone(), settings.engine.network_timeout.saturating_add(TIME_TO_STOP));
    tokio::spawn(stopped.cancelled_owned().map(move |()| signals::exit_after(limit)));
    // A node that answers 202 but no longer delivers must not stay up, so one part ends them all.
    let first = parts.join_next().await;
    stop.cancel();
    while parts.join_next().await.is_some() {}
    first.transpose()?.transpose()?;
    Ok(Exit::Done)
}

/// Each request and each call to a network has a socket, and the usual soft limit is only 1,024.
fn raise_file_limit() {
    let limit = getrlimit(Resource::Nofile);
    let wanted = limit.maximum.map_or(OPEN_FILES, |most| most.min(OPEN_FILES));
    if limit.current.is_some_and(|current| current < wanted)
        && let Err(error) = setrlimit(Resource::Nofile, Rlimit { current: Some(wanted), ..limit })
    {
        tracing::warn!(%error, "the limit on open files could not be raised");
    }
}

pub async fn listen(address: SocketAddr) -> Result<TcpListener> {
    TcpListener::bind(address)
        .await
        .map_err(|error| usage(format!("cannot listen on {address}: {error}. Try another --listen")))
}

/// A key that works at once. Only its hash is kept, so each start makes another; the earlier ones
/// stay good.
async fn sandbox_key(engine: &Engine) -> Result<String> {
    let new =
        NewKey { client: None, scopes: Scope::ALL.to_vec(), label: Some("printed by kwit serve".to_owned()) };
    Ok(engine.keys(&TenantScope::Operator).create(new).await?.key.expose().clone())
}
