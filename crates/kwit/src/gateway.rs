//! Opening the data folder, the store and the engine.

use std::{
    fs,
    io::{ErrorKind, Write},
    os::unix::fs::DirBuilderExt,
    path::Path,
    sync::Arc,
};

use anyhow::{Context, Result};
use kwit_engine::{Engine, OLD_READERS, SystemClock, SystemRandom};
use kwit_store::{Location, SecretKey, Store, Upgrade};

use crate::{exit::usage, left_behind, networks, output::note, progress::Progress, settings::Settings};

pub const KEY_FILE: &str = "secret.key";
pub const STORE_FILE: &str = "kwit.db";

pub async fn open(settings: &Settings) -> Result<Engine> {
    engine(open_store(settings).await?, settings)
}

pub fn engine(store: Store, settings: &Settings) -> Result<Engine> {
    Ok(Engine::new(store, settings.engine.clone(), networks::connect(settings)?, Arc::new(SystemRandom)))
}

pub async fn open_store(settings: &Settings) -> Result<Store> {
    left_behind::check(settings).await?;
    let store = open_store_at(&settings.location, settings).await?;
    left_behind::note_opened(settings);
    Ok(store)
}

/// Opens the store at `location` with the key of `settings`, and upgrades it if it is of an earlier release.
pub async fn open_store_at(location: &Location, settings: &Settings) -> Result<Store> {
    let progress = Progress::new("Upgrading the store", "invoices");
    let upgrade = Upgrade { readers: OLD_READERS, progress: &|done, total| progress.show(done, total) };
    let open =
        async |key| Store::open(location, settings.environment(), &key, Arc::new(SystemClock), upgrade).await;
    let store = with_secret_key(settings, open).await?;
    if store.is_new_copy() {
        note(
            "warning: this store is a copy, so its undelivered invoices now count as possibly sent. If the original went on working after the copy was made, `kwit restored` takes account of that too.",
        );
    }
    Ok(store)
}

/// Does `work` with the key that the settings give, or else with the one that is kept in the data folder.
pub async fn with_secret_key<T>(
    settings: &Settings,
    work: impl AsyncFnOnce(SecretKey) -> kwit_store::Result<T>,
) -> Result<T> {
    create_data_dir(&settings.data_dir)?;
    let key_file = settings.data_dir.join(KEY_FILE);
    let (key, is_new) = match &settings.secret_key {
        Some(key) => (key.clone(), false),
        None => kept_key(&key_file).map_err(|error| usage(format!("{}: {error:#}", key_file.display())))?,
    };
    match work(key).await {
        Ok(value) => Ok(value),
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
