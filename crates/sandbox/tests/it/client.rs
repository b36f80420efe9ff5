//! A bare KSeF client that shows every reply, on a sandbox that runs by tokio's clock.

use std::io::Write;
use std::sync::Arc;

use aws_lc_rs::cipher::{AES_256, EncryptionContext, PaddedBlockEncryptingKey, UnboundCipherKey};
use aws_lc_rs::digest::{SHA256, digest};
use aws_lc_rs::rsa::{OAEP_SHA256_MGF1SHA256, OaepPublicEncryptingKey, PublicEncryptingKey};
use base64::Engine;
use base64::prelude::BASE64_STANDARD as BASE64;
use bytes::Bytes;
use jiff::{SignedDuration, Timestamp};
use kwit_sandbox::{DocumentCopy, Dropped, Fault, FaultId, Options, Sandbox};
use serde_json::{Value, json};

pub const NIP: &str = "1111111111";
pub const OTHER_NIP: &str = "2222222222";
pub const ORIGIN: &str = "http://127.0.0.1:9090";
pub const START: &str = "2026-12-21T10:00:00Z";
const KEY: [u8; 32] = [7; 32];
const IV: [u8; 16] = [9; 16];

pub fn options() -> Options {
    let (start, origin) = (START.parse::<Timestamp>().unwrap(), tokio::time::Instant::now());
    Options { clock: Arc::new(move || start + origin.elapsed()), ..Options::default() }
}

pub fn seconds(count: i64) -> SignedDuration {
    SignedDuration::from_secs(count)
}

pub async fn wait(seconds: u64) {
    tokio::time::sleep(std::time::Duration::from_secs(seconds)).await;
}

pub fn invoice(number: &str) -> String {
    format!(
        r#"<?xml version="1.0" encoding="UTF-8"?>
<Faktura xmlns="http://crd.gov.pl/wzor/2025/06/25/13775/"><Naglowek/>
<Podmiot1><DaneIdentyfikacyjne><NIP>{NIP}</NIP><Nazwa>Przykładowa sp. z o.o.</Nazwa></DaneIdentyfikacyjne></Podmiot1>
<Podmiot2><DaneIdentyfikacyjne><NIP>{OTHER_NIP}</NIP></DaneIdentyfikacyjne></Podmiot2>
<Fa><KodWaluty>PLN</KodWaluty><P_1>2026-12-21</P_1><P_2>{number}</P_2>
<P_13_1>100</P_13_1><P_14_1>23.0</P_14_1><P_15>123.00</P_15><RodzajFaktury>VAT</RodzajFaktury></Fa></Faktura>"#
    )
}

pub fn with_attachment(xml: &str) -> String {
    xml.replace("</Fa>", "</Fa><Zalacznik/>")
}

pub fn invoices(count: usize) -> Vec<String> {
    (1..=count).map(|number| invoice(&format!("FV/{number}"))).collect()
}

pub fn hash(bytes: impl AsRef<[u8]>) -> String {
    BASE64.encode(digest(&SHA256, bytes.as_ref()))
}

pub fn text(value: &Value) -> String {
    value.as_str().unwrap_or_else(|| panic!("not text: {value}")).to_owned()
}

pub fn encrypt(plain: &[u8]) -> Vec<u8> {
    let key = PaddedBlockEncryptingKey::cbc_pkcs7(UnboundCipherKey::new(&AES_256, &KEY).unwrap()).unwrap();
    let mut bytes = plain.to_vec();
    key.less_safe_encrypt(&mut bytes, EncryptionContext::Iv128(IV.into())).unwrap();
    bytes
}

pub fn wrap(key: &Value, plain: &[u8]) -> String {
    let der = BASE64.decode(text(&key["certificate"])).unwrap();
    let (_, certificate) = x509_parser::parse_x509_certificate(&der).unwrap();
    let key =
        OaepPublicEncryptingKey::new(PublicEncryptingKey::from_der(certificate.public_key().raw).unwrap());
    BASE64.encode(key.unwrap().encrypt(&OAEP_SHA256_MGF1SHA256, plain, &mut [0; 256], None).unwrap())
}

pub fn send_request(xml: impl AsRef<[u8]>) -> Value {
    let (plain, encrypted) = (xml.as_ref(), encrypt(xml.as_ref()));
    json!({
        "invoiceHash": hash(plain),
        "invoiceSize": plain.len(),
        "encryptedInvoiceHash": hash(&encrypted),
        "encryptedInvoiceSize": encrypted.len(),
        "encryptedInvoiceContent": BASE64.encode(encrypted),
    })
}

pub fn tar_gz(files: &[String]) -> Vec<u8> {
    let mut tar = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (index, file) in files.iter().enumerate() {
        let mut header = tar::Header::new_ustar();
        header.set_size(file.len() as u64);
        tar.append_data(&mut header, format!("{index}.xml"), file.as_bytes()).unwrap();
    }
    tar.into_inner().unwrap().finish().unwrap()
}

pub fn zip(files: &[String]) -> Vec<u8> {
    let mut zip = zip::ZipWriter::new(std::io::Cursor::new(Vec::new()));
    for (index, file) in files.iter().enumerate() {
        zip.start_file(format!("{index}.xml"), zip::write::SimpleFileOptions::default()).unwrap();
        zip.write_all(file.as_bytes()).unwrap();
    }
    zip.finish().unwrap().into_inner()
}

#[derive(Debug)]
pub struct Reply {
    pub status: u16,
    pub headers: http::HeaderMap,
    pub text: String,
    pub json: Value,
}

impl Reply {
    /// The code of a 400 in the default format.
    #[track_caller]
    pub fn exception(&self) -> u64 {
        assert_eq!(self.status, 400, "{self:?}");
        self.json["exception"]["exceptionDetailList"][0]["exceptionCode"].as_u64().unwrap()
    }

    #[track_caller]
    pub fn reference(&self) -> String {
        assert!(self.status < 300, "{self:?}");
        text(&self.json["referenceNumber"])
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }
}

pub struct Batch {
    pub session: String,
    /// Each part with its link.
    pub parts: Vec<(String, Vec<u8>)>,
}

#[derive(Clone)]
pub struct Client {
    pub sandbox: Sandbox,
    pub token: Option<String>,
    pub refresh_token: Option<String>,
    pub headers: Vec<(&'static str, String)>,
}

impl Client {
    pub fn anonymous(sandbox: &Sandbox) -> Self {
        Self { sandbox: sandbox.clone(), token: None, refresh_token: None, headers: Vec::new() }
    }

    /// Logged in to a new sandbox.
    pub async fn new() -> Self {
        Self::logged_in(&Sandbox::new(options()).unwrap(), NIP).await
    }

    pub async fn logged_in(sandbox: &Sandbox, nip: &str) -> Self {
        let client = Self::anonymous(sandbox);
        let started = client.post("/auth/ksef-token", client.token_request(nip, "secret").await).await;
        let tokens = client.authenticating(&started).post("/auth/token/redeem", Value::Null).await.json;
        let refresh_token = Some(text(&tokens["refreshToken"]["token"]));
        Self { token: Some(text(&tokens["accessToken"]["token"])), refresh_token, ..client }
    }

    pub async fn token_request(&self, nip: &str, token: &str) -> Value {
        let key = self.key("KsefTokenEncryption").await;
        let challenge = self.post("/auth/challenge", Value::Null).await.json;
        json!({
            "challenge": challenge["challenge"],
            "contextIdentifier": { "type": "Nip", "value": nip },
            "encryptedToken": wrap(&key, format!("{token}|{}", challenge["timestampMs"]).as_bytes()),
            "publicKeyId": key["publicKeyId"],
        })
    }

    pub fn authenticating(&self, started: &Reply) -> Self {
        assert_eq!(started.status, 202, "{started:?}");
        Self { token: Some(text(&started.json["authenticationToken"]["token"])), ..self.clone() }
    }

    pub async fn login_status(&self, started: &Reply) -> Value {
        self.authenticating(started).get(&format!("/auth/{}", started.reference())).await.json["status"]["code"].take()
    }

    pub async fn refresh(&mut self) -> Reply {
        let reply = Self { token: self.refresh_token.clone(), ..self.clone() }
            .post("/auth/token/refresh", Value::Null)
            .await;
        if reply.status == 200 {
            self.token = Some(text(&reply.json["accessToken"]["token"]));
        }
        reply
    }

    /// Lets time pass, and renews the access token.
    pub async fn wait(&mut self, seconds: u64) {
        wait(seconds).await;
        assert_eq!(self.refresh().await.status, 200);
    }

    pub fn with_header(&self, name: &'static str, value: &str) -> Self {
        Self { headers: vec![(name, value.to_owned())], ..self.clone() }
    }

    pub async fn raw(
        &self,
        method: &str,
        url: &str,
        media_type: &str,
        body: Vec<u8>,
    ) -> Result<Reply, Dropped> {
        let mut request = http::Request::builder().method(method).uri(url).header("content-type", media_type);
        let bearer = self.token.as_ref().map(|token| ("authorization", format!("Bearer {token}")));
        for (name, value) in self.headers.iter().cloned().chain(bearer) {
            request = request.header(name, value);
        }
        let (head, body) = self.sandbox.call(request.body(Bytes::from(body)).unwrap()).await?.into_parts();
        let text = String::from_utf8_lossy(&body).into_owned();
        Ok(Reply {
            status: head.status.as_u16(),
            headers: head.headers,
            json: serde_json::from_str(&text).unwrap_or_default(),
            text,
        })
    }

    /// `path` is from the root, not from `/v2`.
    pub async fn call(&self, method: &str, path: &str, body: Value) -> Result<Reply, Dropped> {
        let body = if body.is_null() { Vec::new() } else { body.to_string().into() };
        self.raw(method, &format!("{ORIGIN}{path}"), "application/json", body).await
    }

    pub async fn get(&self, path: &str) -> Reply {
        self.call("GET", &format!("/v2{path}"), Value::Null).await.unwrap()
    }

    pub async fn post(&self, path: &str, body: Value) -> Reply {
        self.call("POST", &format!("/v2{path}"), body).await.unwrap()
    }

    pub async fn follow(&self, link: &Value) -> Reply {
        Self::anonymous(&self.sandbox).raw("GET", &text(link), "*/*", Vec::new()).await.unwrap()
    }

    pub async fn key(&self, usage: &str) -> Value {
        let keys = self.get("/security/public-key-certificates").await.json;
        keys.as_array().unwrap().iter().find(|key| key["usage"][0] == usage).unwrap().clone()
    }

    pub async fn open_request(&self) -> Value {
        let key = self.key("SymmetricKeyEncryption").await;
        json!({
            "formCode": { "systemCode": "FA (3)", "schemaVersion": "1-0E", "value": "FA" },
            "encryption": { "encryptedSymmetricKey": wrap(&key, &KEY), "initializationVector": BASE64.encode(IV), "publicKeyId": key["publicKeyId"] },
        })
    }

    pub async fn open(&self) -> String {
        self.post("/sessions/online", self.open_request().await).await.reference()
    }

    pub async fn try_send(&self, session: &str, request: Value) -> Result<Reply, Dropped> {
        self.call("POST", &format!("/v2/sessions/online/{session}/invoices"), request).await
    }

    pub async fn send(&self, session: &str, xml: impl AsRef<[u8]>) -> Reply {
        self.try_send(session, send_request(xml)).await.unwrap()
    }

    pub async fn row(&self, session: &str, sent: &Reply) -> Value {
        self.get(&format!("/sessions/{session}/invoices/{}", sent.reference())).await.json
    }

    /// Sends an invoice and reads its status.
    pub async fn file(&self, session: &str, xml: impl AsRef<[u8]>) -> Value {
        self.row(session, &self.send(session, xml).await).await
    }

    pub async fn close(&self, session: &str) -> Reply {
        let kind = if session.contains("-SB-") { "batch" } else { "online" };
        self.post(&format!("/sessions/{kind}/{session}/close"), Value::Null).await
    }

    pub async fn session(&self, session: &str) -> Value {
        self.get(&format!("/sessions/{session}")).await.json
    }

    pub async fn code(&self, session: &str) -> Value {
        self.session(session).await["status"]["code"].take()
    }

    pub async fn rows(&self, session: &str) -> Vec<Value> {
        self.get(&format!("/sessions/{session}/invoices?pageSize=1000")).await.json["invoices"]
            .as_array()
            .unwrap()
            .clone()
    }

    /// Declares the archive in two parts. `amend` may spoil the request.
    pub async fn open_batch(&self, archive: &[u8], amend: impl FnOnce(&mut Value)) -> Batch {
        let parts: Vec<Vec<u8>> = archive.chunks(archive.len().div_ceil(2)).map(encrypt).collect();
        let declared = parts.iter().zip(1..).map(|(part, ordinal)| json!({ "ordinalNumber": ordinal, "fileSize": part.len(), "fileHash": hash(part) }));
        let mut request = self.open_request().await;
        request["batchFile"] = json!({ "fileSize": archive.len(), "fileHash": hash(archive), "fileParts": declared.collect::<Value>() });
        if !archive.starts_with(b"PK") {
            request["batchFile"]["compressionType"] = json!("TarGz");
        }
        amend(&mut request);
        let opened = self.post("/sessions/batch", request).await;
        let links =
            opened.json["partUploadRequests"].as_array().unwrap().iter().map(|upload| text(&upload["url"]));
        Batch { session: opened.reference(), parts: links.zip(parts).collect() }
    }

    pub async fn upload(&self, (link, part): &(String, Vec<u8>)) -> Reply {
        let storage = Self::anonymous(&self.sandbox).with_header("x-ms-blob-type", "BlockBlob");
        storage.raw("PUT", link, "application/octet-stream", part.clone()).await.unwrap()
    }

    /// A batch that only needs closing.
    pub async fn uploaded(&self, archive: &[u8], amend: impl FnOnce(&mut Value)) -> String {
        let batch = self.open_batch(archive, amend).await;
        for part in &batch.parts {
            assert_eq!(self.upload(part).await.status, 201);
        }
        batch.session
    }

    pub async fn batch(&self, archive: &[u8]) -> String {
        let session = self.uploaded(archive, |_| ()).await;
        assert_eq!(self.close(&session).await.status, 204);
        session
    }

    pub async fn cap_invoices(&self, most: u32) {
        let caps =
            json!({ "maxInvoiceSizeInMB": 1, "maxInvoiceWithAttachmentSizeInMB": 3, "maxInvoices": most });
        let limits = json!({ "onlineSession": caps, "batchSession": caps, "collectiveIdentifier": { "maxInvoices": 500 } });
        assert_eq!(self.post("/testdata/limits/context/session", limits).await.status, 200);
    }

    pub fn script(&self, fault: Fault) -> FaultId {
        self.sandbox.script(fault).unwrap()
    }

    pub fn fired(&self, fault: FaultId) -> u32 {
        self.sandbox.fired(fault).unwrap()
    }

    pub fn copies(&self) -> Vec<DocumentCopy> {
        self.sandbox.ledger().unwrap().copies
    }

    pub fn last_call(&self) -> kwit_sandbox::Call {
        self.sandbox.ledger().unwrap().calls.pop().unwrap()
    }
}
