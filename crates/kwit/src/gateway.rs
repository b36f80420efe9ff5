//! Opening the data folder, the store and the engine.

use std::{
    fs,
    io::{ErrorKind, Write},
    os::unix::fs::DirBuilderExt,
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result};
use kwit_engine::{Engine, SystemClock, SystemRandom, read_old_figures};
use kwit_store::{Contents, Location, SecretKey, Store, Upgrade};

use crate::{exit::usage, networks, progress::Progress, settings::Settings};

pub const KEY_FILE: &str = "secret.key";
pub const STORE_FILE: &str = "kwit.db";

pub async fn open(settings: &Settings) -> Result<Engine> {
    engine(open_store(settings).await?, settings)
}

pub fn engine(store: Store, settings: &Settings) -> Result<Engine> {
    Ok(Engine::new(store, settings.engine.clone(), networks::connect(settings)?, Arc::new(SystemRandom)))
}

pub async fn open_store(settings: &Settings) -> Result<Store> {
    check_nothing_is_left_behind(settings).await?;
    open_store_at(&settings.location, settings).await
}

/// Opens the store at `location` with the key of `settings`, and upgrades it if it is of an earlier release.
pub async fn open_store_at(location: &Location, settings: &Settings) -> Result<Store> {
    create_data_dir(&settings.data_dir)?;
    let key_file = settings.data_dir.join(KEY_FILE);
    let (key, is_new) = match &settings.secret_key {
        Some(key) => (key.clone(), false),
        None => kept_key(&key_file).map_err(|error| usage(format!("{}: {error:#}", key_file.display())))?,
    };
    let progress = Progress::new("Upgrading the store", "invoices");
    let upgrade =
        Upgrade { read_figures: read_old_figures, progress: &|done, total| progress.show(done, total) };
    match Store::open(location, settings.environment(), &key, Arc::new(SystemClock), upgrade).await {
        Ok(store) => Ok(store),
        Err(kwit_store::Error::WrongSecretKey) if is_new => {
            // Left there, it would pass for the store's key.
            fs::remove_file(&key_file)?;
            Err(usage(format!(
                "this store's secrets were encrypted with a `secret_key` that is not here. Set KWIT_SECRET_KEY, or copy {KEY_FILE} from the node that made the store to {}",
                settings.data_dir.display()
            )))
        }
        Err(error) => Err(usage(error.to_string())),
    }
}

/// The SQLite store in the data folder, which is used unless `database_url` names another.
pub fn default_location(settings: &Settings) -> Location {
    Location::Sqlite(settings.data_dir.join(STORE_FILE))
}

pub async fn survey(location: &Location) -> Result<Contents> {
    let location = location.clone();
    tokio::task::spawn_blocking(move || kwit_store::survey(&location))
        .await?
        .map_err(|error| usage(error.to_string()))
}

/// Starting afresh beside a store would strand its queue, and let its invoices be filed a second time.
async fn check_nothing_is_left_behind(settings: &Settings) -> Result<()> {
    let beside = default_location(settings);
    if beside == settings.location {
        return Ok(());
    }
    let (old, new) = (beside.name(), settings.location.name());
    let problem = match survey(&beside).await? {
        Contents::Empty | Contents::Arriving => return Ok(()),
        Contents::InUse => format!(
            "{new} is empty, and the store in {old} has never been moved. Run `kwit move` to take it there, or unset \
             `database_url`"
        ),
        Contents::MovedTo(other) => {
            format!("{new} is empty, and the store in {old} has been moved to {other}. Check `database_url`")
        }
    };
    match survey(&settings.location).await? {
        Contents::Empty => Err(usage(format!("{problem}. To start with nothing, use another data folder"))),
        _ => Ok(()),
    }
}

/// For its owner only, since invoices are kept in it.
pub fn create_data_dir(path: &Path) -> Result<()> {
    let created = fs::DirBuilder::new().recursive(true).mode(0o700).create(path);
    created.map_err(|error| usage(format!("the data folder {} cannot be used: {error}", path.display())))
}

/// The key in `path`, and whether it has just been made.
fn kept_key(path: &Path) -> Result<(SecretKey, bool)> {
    if !path.exists() {
        let key = SecretKey::generate()?;
        if write_key(path, &key)? {
            return Ok((key, true));
        }
    }
    Ok((fs::read_to_string(path)?.parse().map_err(anyhow::Error::msg)?, false))
}

/// Writes the file whole, with mode 0600, unless another process has got there first.
pub fn write_key(path: &Path, key: &SecretKey) -> Result<bool> {
    let folder = path.parent().context("a key file needs a folder")?;
    let mut file = tempfile::NamedTempFile::new_in(folder)?;
    writeln!(file, "{}", key.to_base64().expose())?;
    file.as_file().sync_all()?;
    match file.persist_noclobber(path) {
        Ok(_) => Ok(fs::File::open(folder)?.sync_all().map(|()| true)?),
        Err(lost) if lost.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        Err(failed) => Err(failed.error.into()),
    }
}
