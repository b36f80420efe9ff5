// A browser that is signed in to a sandbox's console, and that objects to anything amiss.
import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const EXAMPLE = JSON.parse(readFileSync(new URL("../../examples/json/01-domestic.json", import.meta.url)));

export function invoice(number, issue_date) {
  const content = { ...EXAMPLE, number, issue_date, delivery_date: undefined, payment: undefined };
  return { name: `${number.replaceAll("/", "-")}.json`, text: JSON.stringify(content) };
}

export async function open(url, control, key) {
  for (const address of [url, control]) assert.equal(new URL(address).hostname, "127.0.0.1");
  const executablePath = process.env.PATH.split(delimiter).map((folder) => join(folder, "chromium")).find(existsSync);
  assert(executablePath, "chromium is not on PATH");
  const browser = await chromium.launch({
    executablePath,
    args: [
      "--disable-gpu",
      "--disable-quic",
      "--disable-background-networking",
      "--disable-component-update",
      "--disable-sync",
      "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    ],
  });
  const complaints = [];

  async function newPage(options = {}) {
    // Far from Warsaw, to show that times do not follow the browser.
    const defaults = { baseURL: url, viewport: { width: 1280, height: 900 }, timezoneId: "Pacific/Auckland", locale: "en-GB" };
    const page = await browser.newPage({ ...defaults, ignoreHTTPSErrors: true, ...options });
    page.setDefaultTimeout(60_000);
    // Chromium reports a breach of the content security policy here too.
    page.on("console", (message) => {
      const refusedForm = /status of 4(00|22)/.test(message.text());
      if (["error", "warning"].includes(message.type()) && !refusedForm) complaints.push(message.text());
    });
    page.on("pageerror", (error) => complaints.push(String(error)));
    page.on("request", (request) => request.url().startsWith(url) || complaints.push(`fetched ${request.url()}`));
    await page.goto(`/console/sign-in?key=${key}`);
    return page;
  }

  const page = await newPage();
  return {
    page,
    newPage,
    complaints,
    close: () => browser.close(),
    go: (section) => page.getByRole("navigation", { name: "Sections" }).getByRole("link", { name: section }).click(),
    follow: (name) => page.getByRole("main").getByRole("link", { name }).first().click(),
    press: (name) => page.getByRole("button", { name, exact: true }).click(),
    // It never reloads, so whatever changes meanwhile must arrive by the page's own refreshing.
    see: (text) => page.getByRole("main").getByText(text).filter({ visible: true }).first().waitFor(),

    async drop(...files) {
      await page.goto("/console/upload");
      const dataTransfer = await page.evaluateHandle((files) => {
        const transfer = new DataTransfer();
        for (const { name, text } of files) transfer.items.add(new File([text], name));
        return transfer;
      }, files);
      await page.dispatchEvent(".drop", "drop", { dataTransfer });
      await this.see(files[0].name);
      await this.press("Send");
      await this.see(/invoices? taken in/);
    },

    async sandbox(method, path, body) {
      const reply = await fetch(`${control}/sandbox/${path}`, { method, body: JSON.stringify(body) });
      const text = await reply.text();
      assert(reply.ok, text);
      return text && JSON.parse(text);
    },

    // With KWIT_SCREENSHOTS set to a folder, it keeps pictures for a person to look at.
    async picture(name, of = page) {
      const folder = process.env.KWIT_SCREENSHOTS;
      if (folder) await of.screenshot({ path: join(folder, `${name}.png`), fullPage: true, caret: "initial" });
    },
  };
}
