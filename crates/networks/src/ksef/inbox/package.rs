//! An export's package: downloaded part by part into a nameless temporary file, and then read a
//! few invoices at a time.

use std::{
    collections::BTreeMap,
    io::{self, BufReader, Read, Write},
    time::Duration,
};

use async_trait::async_trait;
use bytes::Bytes;
use jiff::Timestamp;
use kwit_core::{
    Environment, Secret, Sha256,
    connector::{Arrival, Download, Extent, Gap, Halt},
};
use serde::Deserialize;
use tempfile::SpooledTempFile;
use tokio::sync::Semaphore;
use zip::ZipArchive;

use super::listing::{self, Listed};
use crate::{
    ksef::{
        api::{Client, routes},
        crypto::{SessionKey, read_hash},
        problems,
    },
    offload::offload,
    transport::{ExpectedBytes, Reply},
};

const MEGABYTE: usize = 1_000_000;
/// A part has at most 50.
const ROOM_MEGABYTES: usize = 60;
/// Far cheaper than starting a large package again.
const RETRY_WAITS_MS: [u64; 2] = [200, 800];

const METADATA: &str = "_metadata.json";
const MAX_METADATA_BYTES: u64 = 64_000_000;
/// KSeF takes 3 MB, and more only by special arrangement.
const MAX_INVOICE_BYTES: u64 = 16_000_000;
/// One transaction stores this much, so that no other writer waits long.
const HELPING_BYTES: usize = 2 * MEGABYTE;
const HELPING_INVOICES: usize = 250;

/// The memory for parts on their way to disk, which all of a node's taxpayers share.
pub struct MemoryBudget(Semaphore);

impl Default for MemoryBudget {
    fn default() -> Self {
        Self(Semaphore::new(ROOM_MEGABYTES))
    }
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Part {
    ordinal_number: u32,
    url: Secret<String>,
    part_hash: String,
    encrypted_part_size: usize,
    encrypted_part_hash: String,
}

/// The parts, checked, decrypted and joined.
pub async fn download(
    client: &Client<'_>,
    memory_budget: &MemoryBudget,
    mut parts: Vec<Part>,
    key: &SessionKey,
) -> Result<SpooledTempFile, Halt> {
    parts.sort_by_key(|part| part.ordinal_number);
    let mut file = SpooledTempFile::new(MEGABYTE);
    for part in parts {
        let megabytes = (part.encrypted_part_size / MEGABYTE).min(ROOM_MEGABYTES);
        let _held = memory_budget.0.acquire_many(megabytes as u32).await.map_err(|_| Halt::Interrupted)?;
        let mut waits = RETRY_WAITS_MS.into_iter();
        let plain = loop {
            match (fetch(client, &part, key).await, waits.next()) {
                (Err(Halt::Unavailable(_)), Some(wait)) => {
                    tokio::time::sleep(Duration::from_millis(wait)).await
                }
                (plain, _) => break plain?,
            }
        };
        file = offload(move || file.write_all(&plain).map(|()| file)).await?.map_err(no_room)?;
    }
    Ok(file)
}

async fn fetch(client: &Client<'_>, part: &Part, key: &SessionKey) -> Result<Vec<u8>, Halt> {
    let expected = ExpectedBytes(part.encrypted_part_size.min(ROOM_MEGABYTES * MEGABYTE));
    let request = http::Request::get(part.url.expose()).extension(expected).body(Bytes::new());
    let request = request.map_err(|_| damaged("a part has no usable link"))?;
    let read = |reply: &Reply| match reply.status().as_u16() {
        200 => Some(Some(reply.body().clone())),
        401 | 403 | 404 | 410 => Some(None),
        _ => None,
    };
    let body = client.follow(&routes::EXPORT_PART, request, read).await?;
    let body = body.ok_or_else(|| damaged("the link to a part has expired"))?;
    let (key, hashes) = (key.clone(), [&part.encrypted_part_hash, &part.part_hash].map(|it| read_hash(it)));
    let plain = offload(move || {
        let encrypted = Some(body).filter(|body| hashes[0] == Some(Sha256::of(body)))?;
        key.decrypt(encrypted.into()).filter(|plain| hashes[1] == Some(Sha256::of(plain)))
    });
    plain.await?.ok_or_else(|| damaged("a part does not match its hash"))
}

fn damaged(what: &str) -> Halt {
    problems::unavailable(problems::package_damaged(what))
}

fn no_room(error: io::Error) -> Halt {
    problems::local_fault(&format!("an export could not be kept ({error})"))
}

/// `None` while another thread is reading it.
pub struct Package(Option<Reader>);

impl Package {
    /// `count` is how many invoices KSeF says that it holds, none of them stored before `from`.
    pub async fn open(
        file: SpooledTempFile,
        environment: Environment,
        count: usize,
        from: Timestamp,
        extent: Extent,
    ) -> Result<Self, Halt> {
        let opened = offload(move || {
            let mut zip = ZipArchive::new(BufReader::new(file)).ok()?;
            let listed = metadata(&mut zip)?;
            Some(Reader { zip, next: 0, listed, unread: count, environment, from, extent })
        });
        Ok(Self(Some(opened.await?.ok_or_else(|| damaged("it is not a ZIP with its metadata"))?)))
    }
}

#[async_trait]
impl Download for Package {
    async fn unpack(&mut self) -> Result<(Vec<Arrival>, Option<Extent>), Halt> {
        let mut reader = self.0.take().ok_or(Halt::Interrupted)?;
        let (arrivals, reader) = offload(move || (reader.helping(), reader)).await?;
        let extent = (reader.next == reader.zip.len()).then(|| reader.extent());
        self.0 = Some(reader);
        Ok((arrivals, extent))
    }
}

type Zip = ZipArchive<BufReader<SpooledTempFile>>;

/// By KSeF number.
fn metadata(zip: &mut Zip) -> Option<BTreeMap<String, Listed>> {
    #[derive(Deserialize)]
    struct Metadata {
        invoices: Vec<Listed>,
    }
    let name = zip.file_names().flatten().find(|name| base_name(name) == METADATA)?.into_owned();
    let json = contents(zip.by_name(&name).ok()?, MAX_METADATA_BYTES)?;
    let json = json.strip_prefix("\u{feff}".as_bytes()).unwrap_or(&json);
    let Metadata { invoices } = serde_json::from_slice(json).ok()?;
    Some(invoices.into_iter().filter_map(|listed| Some((listed.number.clone()?, listed))).collect())
}

fn base_name(path: &str) -> &str {
    path.rsplit(['/', '\\']).next().unwrap_or(path)
}

fn contents(file: impl Read, most: u64) -> Option<Vec<u8>> {
    let mut bytes = Vec::new();
    let length = file.take(most + 1).read_to_end(&mut bytes).ok()?;
    (length as u64 <= most).then_some(bytes)
}

struct Reader {
    zip: Zip,
    next: usize,
    /// Those whose files have not been met yet, or were no good.
    listed: BTreeMap<String, Listed>,
    /// By KSeF's own count.
    unread: usize,
    environment: Environment,
    from: Timestamp,
    extent: Extent,
}

impl Reader {
    fn helping(&mut self) -> Vec<Arrival> {
        let (mut arrivals, mut bytes) = (Vec::new(), 0);
        while self.next < self.zip.len() && arrivals.len() < HELPING_INVOICES && bytes < HELPING_BYTES {
            if let Some(arrival) = self.read(self.next) {
                bytes += arrival.bytes.len();
                self.unread = self.unread.saturating_sub(1);
                arrivals.push(arrival);
            }
            self.next += 1;
        }
        arrivals
    }

    /// A file that the metadata does not list is kept too, since the parts' hashes vouch for it.
    fn read(&mut self, index: usize) -> Option<Arrival> {
        let file = self.zip.by_index(index).ok()?;
        let number = listing::ksef_number(base_name(&file.name().ok()?).strip_suffix(".xml")?)?;
        let bytes = contents(file, MAX_INVOICE_BYTES)?;
        let sha256 = Sha256::of(&bytes);
        if self.listed.get(&number).and_then(|listed| listed.hash).is_some_and(|hash| hash != sha256) {
            return None;
        }
        let listed = self.listed.remove(&number).unwrap_or_default();
        Some(listing::arrival(self.environment, &number, bytes, listed, self.extent.until))
    }

    fn extent(&self) -> Extent {
        let (mut extent, missing) = (self.extent.clone(), self.unread.max(self.listed.len()));
        if missing > 0 && extent.gap.is_none() {
            let dates = self.listed.values().map(|listed| listed.stored_at.unwrap_or(self.from));
            let from = dates.min().filter(|_| missing == self.listed.len()).unwrap_or(self.from);
            let problem = problems::invoices_missing(missing, self.listed.keys().next().map(String::as_str));
            extent.gap = Some(Gap { from, problem });
        }
        extent
    }
}
