// Changing parts of a page in place. The server renders them all.
//
// An element with an id and `data-live` is replaced by its namesake in a newer rendering, if their
// `data-live` differ. So whatever has not changed keeps its focus, its scroll and what was typed.

const PART = { "Hebblab-Part": "1" };
const UNREACHABLE = "The lab cannot be reached. Try again in a moment.";

const parsed = (html) => new DOMParser().parseFromString(html, "text/html");

/** Ticks, folds and the focus carry over by id, and what was drawn stays until it is drawn anew. */
function replace(old, part) {
  const focused = document.activeElement;
  for (const element of part.querySelectorAll("[id]")) {
    const twin = document.getElementById(element.id);
    if (twin?.checked) element.checked = true;
    if (twin?.open && twin.matches("details")) element.open = true;
    if (twin?.matches("lab-figure")) element.append(...twin.querySelectorAll(".drawing"));
    if (twin?.matches("lab-part")) element.append(...twin.children);
  }
  old.replaceWith(part);
  if (!focused.isConnected) document.getElementById(focused.id)?.focus({ preventScroll: true });
}

function swap(html) {
  const fresh = parsed(html);
  for (const part of fresh.querySelectorAll("[data-live]")) {
    const old = document.getElementById(part.id);
    if (!old || old.dataset.live === part.dataset.live) continue;
    replace(old, part);
  }
  return fresh;
}

/** A page with a cursor asks whether it has changed: sooner at first, and not while it is hidden. */
async function follow(main) {
  for (let pace = 0.25; main.dataset.cursor; pace = Math.min(2 * pace, 1)) {
    await new Promise((wake) => setTimeout(wake, 1000 * main.dataset.pause * pace));
    if (document.hidden) {
      await new Promise((wake) => document.addEventListener("visibilitychange", wake, { once: true }));
    }
    const headers = { ...PART, "Hebblab-Cursor": main.dataset.cursor };
    const response = await fetch(main.dataset.address, { headers }).catch(() => null);
    const lost = !response || response.status >= 500;
    document.getElementById("lost").hidden = !lost;
    main.dataset.pause = response?.headers.get("Hebblab-Pause") ?? main.dataset.pause;
    if (lost || response.status === 204) continue;
    if (response.redirected || !response.ok) return location.reload();
    const next = swap(await response.text().catch(() => "")).querySelector("main");
    if (next) Object.assign(main.dataset, { cursor: "" }, next.dataset);
  }
}
follow(document.querySelector("main"));

/** A slow part of a page, which is fetched from `src` once the rest is showing, or is unfolded. */
customElements.define("lab-part", class extends HTMLElement {
  async connectedCallback() {
    const fold = this.closest("details:not([open])");
    if (fold) await new Promise((wake) => fold.addEventListener("toggle", wake, { once: true }));
    const response = await fetch(this.getAttribute("src"), { headers: PART }).catch(() => null);
    if (response?.redirected) return location.reload();
    const part = parsed(`<div>${response ? await response.text() : UNREACHABLE}</div>`).body.firstChild;
    if (!this.isConnected) return;
    replace(this.firstChild ?? this.appendChild(new Text()), part);
    for (const form of this.querySelectorAll("[data-at-once]")) form.requestSubmit();
  }
});

const pending = new WeakMap();

/** Post a form, and show what comes back. Only one request is out, and only the latest waits. */
async function post(form, address) {
  const busy = pending.has(form);
  pending.set(form, address);
  if (busy) return;
  form.ariaBusy = "true";
  while ((address = pending.get(form))) {
    pending.set(form, null);
    const request = { method: "POST", body: new FormData(form), headers: PART };
    const response = await fetch(address, request).catch(() => null);
    document.getElementById("lost").hidden = Boolean(response);
    if (!response) continue;
    if (response.redirected) return location.assign(response.url);
    const html = await response.text();
    if (!response.ok) document.getElementById("messages").innerHTML = html;
    else if (!pending.get(form)) {
      const shown = swap(html).querySelector("form[data-address]")?.dataset.address;
      if (shown) history.replaceState(null, "", shown);
    }
  }
  pending.delete(form);
  form.ariaBusy = "false";
}

// A form with `data-in-place` stays as it is when it is submitted, with any file that it holds.
document.addEventListener("submit", (event) => {
  if (!event.target.matches("[data-in-place]")) return;
  event.preventDefault();
  post(event.target, event.target.getAttribute("action"));
});

// A form with `data-preview` is posted there as it is filled in.
let typing;
document.addEventListener("input", ({ target }) => {
  const form = target.closest("form[data-preview]");
  if (!form) return;
  clearTimeout(typing);
  typing = setTimeout(post, target.matches("select") ? 0 : 200, form, form.dataset.preview);
});
