// Comforts only: every page works without this file.
"use strict";

// The parts that the reader has unfolded or folded. One that came unfolded is no sign of work.
const toggled = new WeakSet();
document.addEventListener("click", (event) => {
  const details = event.target.closest("summary")?.parentElement;
  if (details) toggled.add(details);
});

// A page that asks for it is kept up to date, unless someone is working in it.
async function refresh() {
  const idle = () => {
    const screen = document.getElementById("screen");
    return (
      !document.hidden &&
      getSelection().isCollapsed &&
      !screen.querySelector(":focus-visible") &&
      ![...screen.querySelectorAll("details[open]")].some((details) => toggled.has(details) && !details.id) &&
      [...screen.querySelectorAll("input, select")].every(isUntouched)
    );
  };
  if (idle()) {
    try {
      const reply = await fetch(location.href, { signal: AbortSignal.timeout(20_000) });
      if (reply.redirected) return location.reload();
      if (!reply.ok) throw new Error(reply.statusText);
      const fresh = new DOMParser().parseFromString(await reply.text(), "text/html");
      // A part with an id is only to be read, and stays as the reader left it.
      for (const details of document.querySelectorAll("details[id]")) fresh.getElementById(details.id)?.toggleAttribute("open", details.open);
      for (const id of idle() ? ["screen", "waiting", "clock"] : []) {
        const [shown, next] = [document.getElementById(id), fresh.getElementById(id)];
        if (!shown || !next || lasting(shown).isEqualNode(lasting(next))) continue;
        // What was said of the last action no longer holds once the state has moved on.
        if (shown.querySelector(".lead")?.textContent !== next.querySelector(".lead")?.textContent) document.getElementById("message")?.remove();
        shown.replaceWith(next);
      }
      document.getElementById("stale").hidden = true;
    } catch {
      document.getElementById("stale").hidden = false;
    }
  }
  scheduleRefresh();
}

// A part without the inputs that are new in every answer.
function lasting(part) {
  const copy = part.cloneNode(true);
  for (const input of copy.querySelectorAll("[name=seen_at], [name=once]")) input.remove();
  return copy;
}

function isUntouched(field) {
  if (field.options) return field.selectedIndex === Math.max(0, [...field.options].findIndex((it) => it.defaultSelected));
  return field.checked === field.defaultChecked && field.value === field.defaultValue;
}

function scheduleRefresh() {
  const seconds = document.getElementById("screen").dataset.refresh;
  if (seconds) setTimeout(refresh, seconds * 1000);
}

// Files may be dropped anywhere on the upload page. They wait there for the button, since sending
// an invoice cannot be undone.
function acceptDrops(zone) {
  const input = zone.querySelector("input");
  const describe = () => {
    const names = [...input.files].map((file) => file.name);
    const more = names.length > 5 ? ` (+${names.length - 5})` : "";
    zone.querySelector("output").textContent = names.slice(0, 5).join(", ") + more;
  };
  input.addEventListener("change", describe);
  document.addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  document.addEventListener("dragleave", () => zone.classList.remove("over"));
  document.addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    const all = new DataTransfer();
    for (const file of [...input.files, ...event.dataTransfer.files]) all.items.add(file);
    input.files = all.files;
    describe();
  });
}

// A second click while the first is being answered would do the same thing twice.
document.addEventListener("submit", (event) => {
  const form = event.target;
  if (form.method !== "post" || event.submitter?.matches("[data-downloads]")) return;
  if (form.ariaBusy) event.preventDefault();
  form.ariaBusy = "true";
  setTimeout(() => (form.ariaBusy = null), 30_000);
});
addEventListener("pageshow", () => {
  for (const form of document.forms) form.ariaBusy = null;
});

// The clipboard is open to secure pages only.
for (const button of navigator.clipboard ? document.querySelectorAll("[data-copy]") : []) {
  button.hidden = false;
  button.addEventListener("click", async () => {
    await navigator.clipboard.writeText(document.getElementById(button.dataset.copy).textContent);
    button.textContent = button.dataset.done;
  });
}

// A link to a network's login page carries what has been typed into its form.
document.addEventListener("input", ({ target }) => {
  for (const link of target.form?.querySelectorAll("a[data-query]") ?? []) {
    const address = new URL(link.href);
    for (const name of link.dataset.query.split(" ")) address.searchParams.set(name.split(".").pop(), target.form.elements[name].value.trim());
    link.href = address;
  }
});

// Ticks every row of its form or, if all are ticked, none. Rows may be replaced by a refresh.
document.addEventListener("click", (event) => {
  if (!event.target.matches("[data-tick-all]")) return;
  const boxes = [...event.target.form.querySelectorAll("td input[type=checkbox]")];
  const tick = boxes.some((box) => !box.checked);
  for (const box of boxes) box.checked = tick;
});
document.documentElement.classList.add("scripted");

// The answer to a form takes its page's own address, so that reloading it sends nothing again.
const { address } = document.getElementById("screen").dataset;
if (address) history.replaceState(null, "", address);

// No wrong field is left folded away.
for (const field of document.querySelectorAll("[aria-invalid], .again")) field.closest("details")?.setAttribute("open", "");

document.querySelectorAll(".drop").forEach(acceptDrops);
scheduleRefresh();
