// What every page must be: accessible, no wider than the screen, and workable by keyboard.
import assert from "node:assert/strict";
import axe from "axe-core";

export const PHONE = { width: 375, height: 740 };
const DESKTOP = { width: 1280, height: 900 };
const FOCUSABLE = "a[href], button:not([disabled]), input:not([type=hidden]), select, summary";
const DOWNLOAD = /language|assets|\/(pdf|document|envelope|attachment|receipt|session-receipt|evidence|export|example)\b|format=/;

async function faultsOf(page) {
  await page.evaluate(axe.source);
  return page.evaluate(async () => {
    for (const details of document.querySelectorAll("details:not(.bulk details)")) details.open = true;
    const { violations } = await axe.run({ preload: false, resultTypes: ["violations"] });
    const grave = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
    const faults = grave.map(({ id, nodes }) => `${id}: ${nodes[0].html} ${nodes[0].failureSummary}`);
    if (document.documentElement.scrollWidth > innerWidth) faults.push("it is wider than the screen");
    for (const number of document.querySelectorAll("td a.title, td time")) {
      const isBroken = number.getBoundingClientRect().height > 1.6 * parseFloat(getComputedStyle(number).lineHeight);
      if (isBroken && innerWidth > 1000 && number.textContent.length < 25) faults.push(`${number.textContent} is broken in two`);
    }
    return faults;
  });
}

export async function examine(stage, page, name) {
  await stage.picture(name, page);
  assert.deepEqual(await faultsOf(page), [], name);
}

// Tab must visit every control, and each must show that it has the focus.
async function unreached(page) {
  const count = await page.evaluate((selector) => {
    const shown = [...document.querySelectorAll(selector)].filter((it) => it.checkVisibility() && !it.matches("[type=radio]:not(:checked)"));
    window.left = new Set(shown);
    document.addEventListener("focusin", ({ target }) => getComputedStyle(target).outlineStyle !== "none" && left.delete(target));
    // A date has a stop for each of its parts.
    return shown.length + 4 * document.querySelectorAll("[type=date]").length;
  }, FOCUSABLE);
  for (let presses = 0; presses <= count; presses++) await page.keyboard.press("Tab");
  return page.evaluate(() => [...left].map((it) => `Tab misses ${it.outerHTML}`));
}

// One page of each kind, found by following links. Invoices and credentials differ too much to be one kind.
async function findPages(page) {
  const kind = (path) => (/invoices\/|credentials\/new\?channel=[^&]*$/.test(path) ? path : path.replace(/=[^&]*|[0-9a-f-]{36}|\b(local|seller|buyer|piekarnia)\b/g, ""));
  const pages = new Map([["/console", "/console"], ["/console/sign-in", "/console/sign-in"]]);
  for (const path of pages.values()) {
    await page.goto(path);
    const links = await page.locator("a[href^='/console']").evaluateAll((links) => links.map((it) => it.getAttribute("href")));
    for (const link of links.filter((link) => !DOWNLOAD.test(link))) if (!pages.has(kind(link))) pages.set(kind(link), link);
  }
  return [...pages.values()];
}

export async function readEveryPage(stage) {
  const paths = await findPages(stage.page);
  assert(paths.length > 40, paths.join(" "));
  // The examination can fail.
  await stage.page.evaluate(() => document.querySelector("main").append(document.createElement("input")));
  assert.match((await faultsOf(stage.page)).join(), /^label: /);

  const views = {
    "pl-desktop": { locale: "pl-PL", viewport: DESKTOP },
    "pl-phone": { locale: "pl-PL", viewport: PHONE, colorScheme: "dark" },
    "en-desktop": { viewport: DESKTOP, colorScheme: "dark" },
    "en-phone": { viewport: PHONE },
  };
  const faults = [];
  for (const [view, options] of Object.entries(views)) {
    const page = await stage.newPage(options);
    // A refresh would replace what is being examined.
    await page.addInitScript(() => Object.defineProperty(document, "hidden", { value: true }));
    for (const [index, path] of paths.entries()) {
      await page.goto(path);
      await stage.picture(`${view}-${index}${path.slice(8).replace(/[0-9a-f-]{36}|\W+/g, "-")}`, page);
      const found = [...(await faultsOf(page)), ...(view === "pl-desktop" ? await unreached(page) : [])];
      faults.push(...found.map((fault) => `${view} ${path}: ${fault}`));
    }
    await page.close();
  }
  console.log(`${paths.length} pages were read in ${Object.keys(views).length} views.`);
  assert(faults.length === 0, faults.join("\n"));
}

// A control is named by its text or by its field's name, and reached by Tab alone.
export function keyboard(page) {
  const enter = () => Promise.all([page.waitForEvent("load"), page.keyboard.press("Enter")]);
  return {
    async reach(name) {
      const isThere = (name) => document.activeElement.name === name || (document.activeElement.matches("a, button") && document.activeElement.textContent.startsWith(name));
      for (let presses = 0; !(await page.evaluate(isThere, name)); presses++) {
        assert(presses < 150, `Tab does not reach ${name} on ${await page.locator("main").innerText()}`);
        await page.keyboard.press("Tab");
      }
    },
    async press(name) {
      await this.reach(name);
      await enter();
    },
    async type(name, text) {
      await this.reach(name);
      await page.keyboard.type(text);
    },
    async submit() {
      await this.reach("nip");
      await enter();
    },
  };
}
