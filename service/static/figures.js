// <lab-figure> draws a Vega-Lite spec: the one at `src`, or the one in its JSON script.
// With `fit`, its panels take the width that there is.

const asset = (name) => new URL(`../assets/${name}`, import.meta.url);
const darkness = matchMedia("(prefers-color-scheme: dark)");
const MOST_FOR_SVG = 400_000; // characters of spec. A canvas is quicker, but has no text to select.
const ERRORS_ONLY = 1;
const refuse = () => Promise.reject(new Error("A figure may load nothing."));
let tools;

async function loadTools() {
  const [looks] = await Promise.all([fetch(asset("looks.json")), import(asset("vega.js"))]);
  return looks.json();
}

/** A far replay is queued, and answers 202 until it is done. `waiting` says whether to go on. */
async function fetched(address, waiting) {
  const ask = (at) => fetch(at, { headers: { Accept: "application/json" } });
  let response = await ask(address);
  while (response.status === 202 && waiting(await response.json())) {
    await new Promise((wake) => setTimeout(wake, 1000));
    response = await ask(address);
  }
  if (response.status === 202) return null;
  if (response.redirected) throw new Error("Sign in again to see this figure.");
  if (!response.ok) throw new Error((await response.json()).detail);
  return response.text();
}

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

const nearby = new IntersectionObserver((entries) => {
  for (const { target, isIntersecting } of entries) {
    if (!isIntersecting) continue;
    nearby.unobserve(target);
    target.show(target.getAttribute("src"));
  }
}, { rootMargin: "400px" });

customElements.define("lab-figure", class extends HTMLElement {
  #text;
  #view;
  #turn = 0;

  connectedCallback() {
    nearby.observe(this);
  }

  disconnectedCallback() {
    nearby.unobserve(this);
    this.#view?.finalize();
  }

  /** Draw the spec at an address, and say whether that worked. The old drawing stays meanwhile. */
  async show(address, wanted = () => true) {
    const turn = ++this.#turn;
    nearby.unobserve(this);
    this.ariaBusy = "true";
    try {
      tools ??= loadTools();
      const waiting = ({ progress }) => {
        const caption = this.querySelector(".drawing > p");
        caption?.replaceChildren(`That epoch is far, so a worker is replaying it: ${Math.round(100 * progress)}%`);
        return this.isConnected && wanted();
      };
      const text = address ? await fetched(address, waiting) : this.querySelector("script").textContent;
      if (!text || turn !== this.#turn) return false;
      this.#text = text;
      await this.draw();
      return true;
    } catch (error) {
      if (turn === this.#turn) this.#put(element("div", { className: "note warning" }, error.message));
      return false;
    } finally {
      this.ariaBusy = String(turn !== this.#turn);
    }
  }

  async draw() {
    if (!this.#text) return;
    const looks = await tools;
    const { title, description, usermeta, ...spec } = JSON.parse(this.#text);
    const theme = document.documentElement.dataset.theme || (darkness.matches ? "dark" : "light");
    const { fontFamily: font, fontSize } = getComputedStyle(document.body);
    const zoom = parseFloat(fontSize) / 16;
    const room = this.clientWidth / zoom;
    spec.config = { ...structuredClone(looks[theme]), font, background: null, padding: 6 };
    if (this.hasAttribute("fit") || room < 480) {
      const columns = Math.max(1, Math.floor(room / 270));
      Object.assign(spec.config.legend, { orient: "bottom", columns, labelLimit: room / columns - 30 });
    }
    if (this.hasAttribute("fit")) {
      spec.config.axisX = { tickCount: Math.round(room / 100) };
      const panels = spec.vconcat ?? (spec.spec && [spec.spec]);
      for (const panel of panels ?? []) panel.width = Math.max(room - 80, 200);
      if (!panels) Object.assign(spec, { width: room, autosize: { type: "fit-x", contains: "padding" } });
      spec.config.axisY = { labelLimit: room / 2 };
    }
    const stage = element("div", { role: "group" });
    const drawn = await vegaEmbed(stage, spec, {
      // The interpreter needs no eval, and the styles are ours, so that the policy can forbid both.
      ast: true,
      defaultStyle: false,
      tooltip: { disableDefaultStyle: true },
      actions: false,
      loader: { load: refuse, sanitize: refuse },
      logLevel: ERRORS_ONLY,
      renderer: this.#text.length > MOST_FOR_SVG ? "canvas" : "svg",
    });
    if (usermeta?.still && matchMedia("(prefers-reduced-motion)").matches) {
      await drawn.view.signal("playing", false).runAsync();
    }
    if (!this.isConnected) return drawn.finalize();
    const picture = stage.querySelector("svg, canvas");
    picture.style.width = `${parseFloat(picture.style.width || picture.getAttribute("width")) / 16}rem`;
    stage.ariaLabel = this.closest("figure")?.querySelector("figcaption > *").textContent;
    this.#view?.finalize();
    this.#view = drawn;
    this.#put(stage, element("p", {}, [title?.subtitle ?? description ?? []].flat().join(" ")));
  }

  #put(...parts) {
    this.querySelector(".drawing")?.remove();
    this.append(element("div", { className: "drawing" }, ...parts));
  }
});

darkness.addEventListener("change", () => dispatchEvent(new Event("theme")));
addEventListener("theme", () => {
  for (const figure of document.querySelectorAll("lab-figure")) figure.draw();
});
