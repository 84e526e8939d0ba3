// What every page loads: the custom elements, and the small habits of its controls.

import "./figures.js";
import "./live.js";

/** Handle an event on any element that matches, including those that arrive later. */
function on(type, selector, handle) {
  document.addEventListener(type, (event) => {
    const element = event.target.closest?.(selector);
    if (element) handle(element, event);
  });
}

on("click", "#theme", (button) => {
  const root = document.documentElement;
  const dark = matchMedia("(prefers-color-scheme: dark)").matches;
  const [usual, other] = dark ? ["dark", "light"] : ["light", "dark"];
  const chosen = root.dataset.theme !== other;
  root.dataset.theme = chosen ? other : usual;
  // Going back to the system's theme forgets the choice, so that pages follow the system again.
  document.cookie = `theme=${other}; path=${button.dataset.path}; samesite=strict; max-age=${chosen * 3e7}`;
  dispatchEvent(new Event("theme"));
});

on("click", "html", (_, event) => {
  for (const menu of document.querySelectorAll(".menu[open]")) {
    if (!menu.firstElementChild.contains(event.target)) menu.open = false;
  }
});

on("keydown", ".menu[open]", (menu, event) => {
  if (event.key !== "Escape") return;
  menu.open = false;
  menu.firstElementChild.focus();
});

on("click", "[data-opens]", (button) => document.getElementById(button.dataset.opens).showModal());

on("click", "[data-copies]", async (button) => {
  const source = document.getElementById(button.dataset.copies);
  // A page that is served without TLS has no clipboard, and there the selection must do.
  getSelection().selectAllChildren(source);
  if (!navigator.clipboard) return;
  await navigator.clipboard.writeText(source.textContent);
  button.textContent = "Copied";
  setTimeout(() => (button.textContent = "Copy"), 2000);
});

// Arrow keys change a menu at every step, so someone at the keyboard submits it when they are ready.
let keyed = false;
on("keydown", "html", () => (keyed = true));
on("pointerdown", "html", () => (keyed = false));
on("change", "[data-submits]", (control) => {
  if (!keyed || control.type === "file") control.form.requestSubmit();
});

on("change", ".tick input", (box) => {
  const boxes = [...box.form.querySelectorAll("tbody .tick input")];
  if (box.closest("thead")) for (const each of boxes) each.checked = box.checked;
  const count = boxes.filter((each) => each.checked).length;
  Object.assign(document.getElementById("ticked"), { textContent: `(${count})`, hidden: !count });
});

on("dragover", ".drop", (zone, event) => {
  event.preventDefault();
  zone.classList.add("over");
});
on("dragleave", ".drop", (zone) => zone.classList.remove("over"));
on("drop", ".drop", (zone, event) => {
  event.preventDefault();
  zone.classList.remove("over");
  const input = zone.querySelector("input");
  input.files = event.dataTransfer.files;
  input.form.requestSubmit();
});

// A link to something that is folded away unfolds it.
function unfold() {
  const target = document.getElementById(location.hash.slice(1));
  if (target?.matches("details")) target.open = true;
}
addEventListener("hashchange", unfold);
unfold();
