// Plays one story in the console: node stories.mjs STORY KWIT_URL SANDBOX_URL, with $KWIT_KEY.
// The sandbox's control routes make the trouble. It is noticed and put right in the browser alone.
import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer, request } from "node:http";
import { createServer as createHttpsServer } from "node:https";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { PHONE, examine, keyboard, readEveryPage } from "./examine.mjs";
import { invoice, open } from "./stage.mjs";

const [TODAY, YESTERDAY, NIP] = ["2027-02-03", "2027-02-02", "9999999999"];
const folder = mkdtempSync(join(tmpdir(), "kwit-console-"));

// A person's certificate, which works for any taxpayer, as PEM files and as one PKCS#12 file.
function makeCertificate() {
  const openssl = (line) => execFileSync("openssl", line.split(" "), { cwd: folder, stdio: "pipe" });
  const subject = "/C=PL/GN=Fikcyjna/SN=Osoba/serialNumber=PNOPL-00000000000/CN=Fikcyjna";
  openssl(`req -newkey rsa:2048 -nodes -keyout a.key -out a.csr -subj ${subject}`);
  // It must be in date on the stories' day, whenever they are played, and only `ca` can backdate.
  const settings = "[a]\ndatabase=index\nserial=serial\nnew_certs_dir=.\ndefault_md=sha256\npolicy=any\n[any]\n";
  writeFileSync(join(folder, "ca.cnf"), settings);
  writeFileSync(join(folder, "index"), "");
  const dates = "-startdate 20270101000000Z -enddate 20290101000000Z";
  openssl(`ca -batch -config ca.cnf -name a -selfsign -rand_serial -preserveDN -notext ${dates} -keyfile a.key -in a.csr -out a.crt`);
  openssl("pkcs12 -export -inkey a.key -in a.crt -out a.p12 -passout pass:sezam");
}

// A proxy as the manual asks for: HTTPS at the root of its host, passing `Host` on.
async function httpsProxy(url) {
  const line = "req -x509 -newkey rsa:2048 -nodes -keyout proxy.key -out proxy.crt -subj /CN=127.0.0.1";
  execFileSync("openssl", line.split(" "), { cwd: folder, stdio: "pipe" });
  const [key, cert] = ["proxy.key", "proxy.crt"].map((name) => readFileSync(join(folder, name)));
  const proxy = createHttpsServer({ key, cert }, (asked, answer) => {
    const headers = { ...asked.headers, "x-forwarded-proto": "https" };
    const pass = (reply) => reply.pipe(answer.writeHead(reply.statusCode, reply.headers));
    asked.pipe(request(url + asked.url, { method: asked.method, headers }, pass));
  });
  await new Promise((listening) => proxy.listen(0, "127.0.0.1", listening).unref());
  return `https://127.0.0.1:${proxy.address().port}`;
}

async function filedOnce(stage, numbers) {
  const { copies } = await stage.sandbox("GET", "ledger");
  for (const number of numbers) {
    assert.equal(copies.filter((copy) => copy.number === number && copy.shown_status === 200).length, 1, number);
  }
}

const stories = {
  async behind_https(stage) {
    const { page, go, follow, press, see } = stage;
    const cookies = await page.context().cookies();
    assert(cookies.length > 0 && cookies.every((cookie) => cookie.secure && cookie.httpOnly));
    await go("Credentials");
    await follow("Add a credential");
    await page.getByLabel("Seller's NIP").fill(NIP);
    await page.getByLabel("KSeF token").check();
    await page.getByLabel(/^Token/).fill("first-token");
    await press("Test and save");
    await see("The credential works");
    await stage.drop(invoice("FV/1/2027", TODAY));
    await go("Invoices");
    await follow("FV/1/2027");
    await see("Accepted by KSeF");
    assert.equal(new URL(page.url()).protocol, "https:");
  },

  async credential_failure(stage) {
    const { page, go, follow, press, see } = stage;
    await go("Credentials");
    await follow("Add a credential");
    await page.getByLabel("Seller's NIP").fill(NIP);
    await page.getByLabel("KSeF token").check();
    await page.getByLabel(/^Token/).fill("first-token");
    await press("Test and save");
    await see("The credential works");

    await stage.sandbox("POST", "faults", { effect: { login_status: { code: 450 } }, route: "token_login" });
    await stage.drop(invoice("FV/1/2027", TODAY), invoice("FV/2/2027", TODAY));
    await go("Overview");
    await see("KSeF does not accept the token");
    await page.getByRole("listitem").filter({ hasText: "holds up 2 invoices" }).getByText(/1 day 3 h left/).waitFor();
    await see("The network refuses the credential");
    await stage.picture("credential-overview");
    await follow("Open the care list");
    await see("Upload a current token");
    await stage.picture("credential-care");

    await follow("Fix the credential");
    await page.getByLabel("KSeF token").check();
    await page.getByLabel(/^Token/).fill("another-revoked-token");
    await press("Test and save");
    await page.getByRole("alert").getByText("does not accept the token").waitFor();
    makeCertificate();
    await page.getByLabel("Certificate in one file").check();
    await page.getByLabel("PKCS#12 file").setInputFiles(join(folder, "a.p12"));
    await page.getByLabel("File's password").fill("sezam");
    await stage.picture("credential-replace");
    await press("Test and save");
    await see("Invoices that waited for it are on their way.");

    await go("Invoices");
    await page.locator("tbody .badge.good").nth(1).waitFor();
    await go("Overview");
    await see("Nothing needs you.");
    await filedOnce(stage, ["FV/1/2027", "FV/2/2027"]);
  },

  async number_clash(stage) {
    const { page, go, follow, see } = stage;
    await stage.sandbox("POST", "faults", { effect: { already_filed: { same_bytes: false } }, count: 1 });
    await stage.drop(invoice("FV/7/2027", TODAY));
    await go("Overview");
    await see("KSeF already holds a different invoice");
    await follow("Open the invoice");
    await see("issue this one under a new number");
    assert.equal(await page.getByText("Retry", { exact: true }).count(), 0, "a retry cannot help");
    const clashed = page.url();

    await stage.drop(invoice("FV/8/2027", TODAY));
    await follow("FV/8/2027");
    await see("Accepted by KSeF. Its receipt");
    const [receipt] = await Promise.all([page.waitForEvent("download"), follow(/^Official receipt/)]);
    assert.match(readFileSync(await receipt.path(), "utf8"), /FV\/8\/2027/);
    await stage.picture("accepted");

    // By keyboard alone.
    await page.goto(clashed);
    const focused = () => page.evaluate(() => document.activeElement.textContent);
    await page.keyboard.press("Tab");
    assert.equal(await focused(), "Skip to the content");
    await page.keyboard.press("Enter");
    await page.keyboard.press("Tab");
    assert.match(await focused(), /handled elsewhere/);
    await page.keyboard.press("Enter");
    await see("Kwit will never send this invoice");
    await page.keyboard.press("Tab");
    await page.keyboard.type("Issued again as FV/8/2027");
    await stage.picture("clash");
    await page.keyboard.press("Enter");
    await see("The invoice is marked as handled elsewhere.");
    await see("Issued again as FV/8/2027");
    await see("Decided by Office");
    await go("Care list");
    await see("Nothing here needs you.");
    await filedOnce(stage, ["FV/8/2027"]);
  },

  async outage_near_deadline(stage) {
    const { page, go, follow, see } = stage;
    await stage.sandbox("POST", "faults", { effect: { http_error: { status: 503, html: true } } });
    await stage.drop(invoice("FV/3/2027", YESTERDAY));
    await go("Overview");
    await see("KSeF is not answering.");
    await see(/3 h 5\d min left/);
    await see("end of Wed 3 Feb 2027");
    await see(/^Urgent/);
    await stage.picture("outage");

    const { event_id } = await stage.sandbox("POST", "announcements", { category: "FAILURE" });
    await see("KSeF has announced a failure");
    await see("Extended to the end of Fri 12 Feb 2027");
    await see("was the end of Wed 3 Feb 2027");
    await stage.picture("outage-announced");
    await follow("FV/3/2027");
    await see("Deadline moved by an announced outage");
    await see("KSeF is not answering.");
    await stage.picture("outage-invoice");

    await stage.sandbox("DELETE", "faults");
    const lasted = { start: `${TODAY}T19:00:00Z`, end: `${TODAY}T19:00:01Z` };
    await stage.sandbox("POST", "announcements", { category: "FAILURE", event_id, ...lasted });
    await see("Accepted by KSeF. Its receipt");
    assert.equal(await page.getByText("Late", { exact: true }).count(), 0);
    await go("Overview");
    await see("Nothing needs you.");
    await filedOnce(stage, ["FV/3/2027"]);
  },

  async setting_up(stage) {
    const { page, go, follow, press, see } = stage;
    await go("Clients");
    await page.getByLabel("Short name").fill("piekarnia");
    await press("Add client");
    await follow("Add a credential");
    makeCertificate();
    await page.getByLabel("Seller's NIP").fill("1111111111");
    await page.getByLabel(/^Certificate\s*The/).setInputFiles(join(folder, "a.crt"));
    await page.getByLabel(/^Private key/).setInputFiles(join(folder, "a.key"));
    await press("Test and save");
    await follow("Add a credential");
    await page.getByLabel("Seller's NIP").fill(NIP);
    await page.getByLabel(/^Client/).selectOption("local");
    await page.getByLabel("Borrow a login").check();
    await press("Test and save");
    await see("certificate, borrowed from");

    await go("API keys");
    await page.getByLabel("Who or what it is for").fill("Shop");
    await page.getByLabel(/^Client/).selectOption("piekarnia");
    await page.getByLabel(/^Read/).check();
    await press("Create key");
    assert.match(await page.locator("#secret").textContent(), /^kwit_.{43}$/);
    await stage.picture("key-created");
    await page.reload();
    assert.equal(await page.getByText("Shop", { exact: true }).count(), 1, "a reload makes no second key");

    const received = [];
    const receiver = createServer((request, reply) => {
      received.push(request.headers);
      reply.end();
    }).unref();
    await new Promise((listening) => receiver.listen(0, "127.0.0.1", listening));
    await go("Webhooks");
    await page.getByLabel(/^Client/).selectOption("*");
    await page.getByLabel("Address").fill(`http://127.0.0.1:${receiver.address().port}/kwit`);
    await page.getByLabel("invoice.accepted").check();
    await press("Add webhook");
    const secret = await page.locator("#secret").textContent();
    await page.getByText("Rotate the secret", { exact: true }).click();
    await press("Yes, rotate the secret");
    const rotated = await page.locator("#secret").textContent();
    assert.notEqual(rotated, secret);
    // The page with the secret follows its log, and keeps the secret.
    const sent = await fetch(new URL("/invoices", page.url()), {
      method: "POST",
      headers: { authorization: `Bearer ${process.env.KWIT_KEY}`, "content-type": "application/json" },
      body: invoice("FV/1/2027", TODAY).text,
    });
    assert(sent.ok, await sent.text());
    await see(/^Delivered$/);
    assert.equal(await page.locator("#secret").textContent(), rotated);
    await press("Send again");
    for (let waits = 0; received.length < 2 && waits < 600; waits++) await page.waitForTimeout(100);
    assert.equal(received[0]["webhook-id"], received[1]["webhook-id"]);

    await stage.sandbox("POST", "faults", { effect: { invoice_status: { code: 450 } }, invoice_number: "FV/2/2027" });
    const broken = { name: "broken.json", text: invoice("FV/3/2027", TODAY).text.replace('"23"', '"24"') };
    await stage.drop(invoice("FV/2/2027", TODAY), broken);
    await see("1 invoice taken in, 1 refused.");
    await stage.picture("upload-results");
    await follow("FV/2/2027");
    await see("KSeF rejected the invoice's content.");

    // The inbox follows its sync, though the card about that is unfolded.
    await go("Credentials");
    await follow("PL1111111111");
    await page.getByLabel("Buyer", { exact: true }).check();
    await press("Test and save");
    await go("Inbox");
    await see("Up to date");

    const plain = await stage.newPage({ javaScriptEnabled: false });
    const { name, text } = invoice("FV/4/2027", TODAY);
    await plain.goto("/console/upload");
    await plain.getByLabel("Drop invoices here").setInputFiles({ name, mimeType: "text/plain", buffer: Buffer.from(text) });
    await plain.getByRole("button", { name: "Send" }).click();
    await plain.getByText("1 invoice taken in.").waitFor();

    // The policy is in force, and a breach of it would have been heard.
    assert.deepEqual(stage.complaints, []);
    const heard = page.waitForEvent("console");
    await page.evaluate(() => document.body.setAttribute("style", "color: red"));
    await heard;
    assert.match(stage.complaints.pop(), /Content Security Policy/);
  },

  // On a phone, by keyboard alone.
  async first_steps_in_polish(stage) {
    const page = await stage.newPage({ locale: "pl-PL", viewport: PHONE });
    const keys = keyboard(page);
    await keys.press("Dodaj klienta");
    await keys.type("client_name", "piekarnia");
    await keys.type("tax_ids", NIP);
    await keys.press("Dodaj klienta");
    await keys.press("Dodaj poświadczenie");
    await keys.reach("way");
    await page.keyboard.press("ArrowDown");
    await page.keyboard.press("ArrowDown");
    await keys.submit();
    await page.locator("[name='token.token'][aria-invalid]").waitFor();
    await examine(stage, page, "first-steps-refused");
    await keys.type("token.token", "first-token");
    await keys.submit();
    await examine(stage, page, "first-steps");

    await keys.reach("Pobierz przykład");
    const [example] = await Promise.all([page.waitForEvent("download"), page.keyboard.press("Enter")]);
    await keys.press("Prześlij faktury");
    await keys.reach("files");
    const [chooser] = await Promise.all([page.waitForEvent("filechooser"), page.keyboard.press("Space")]);
    await chooser.setFiles({ name: "example.json", mimeType: "application/json", buffer: readFileSync(await example.path()) });
    await keys.press("Wyślij");
    await examine(stage, page, "first-upload");
    await keys.press("TEST/");
    await page.getByText("UPO").first().waitFor();
    await keys.press("English");
    await page.getByText("Accepted by KSeF. Its receipt").waitFor();
  },

  every_page: readEveryPage,
};

const [story, url, control] = process.argv.slice(2);
const stage = await open(story === "behind_https" ? await httpsProxy(url) : url, control, process.env.KWIT_KEY);
try {
  await stories[story](stage);
  assert.deepEqual(stage.complaints, []);
} catch (error) {
  console.error(await stage.page.locator("body").innerText());
  throw error;
} finally {
  await stage.close();
  rmSync(folder, { recursive: true });
}
