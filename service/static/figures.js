// <lab-figure> draws a Vega-Lite spec: the one at `src`, or the one in its JSON script.
// With `fit`, its panels take the width that there is.

const asset = (name) => new URL(`../assets/${name}`, import.meta.url);
const darkness = matchMedia("(prefers-color-scheme: dark)");
const MOST_FOR_SVG = 400_000; // characters of spec. A canvas is quicker, but has no text to select.
let tools;

async function loadTools() {
  const [looks] = await Promise.all([fetch(asset("looks.json")), import(asset("vega.js"))]);
  const loader = vega.loader();
  loader.sanitize = () => Promise.reject(new Error("A figure may load nothing."));
  return { looks: await looks.json(), loader };
}

async function fetched(address) {
  const response = await fetch(address, { headers: { Accept: "application/json" } });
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
  async show(address) {
    const turn = ++this.#turn;
    nearby.unobserve(this);
    this.ariaBusy = "true";
    try {
      tools ??= loadTools();
      const text = address ? await fetched(address) : this.querySelector("script").textContent;
      if (turn !== this.#turn) return false;
      this.#text = text;
      await this.draw();
      return true;
    } catch (error) {
      this.#put(element("p", { className: "note warning" }, error.message));
      return false;
    } finally {
      this.ariaBusy = String(turn !== this.#turn);
    }
  }

  async draw() {
    if (!this.#text) return;
    const { looks, loader } = await tools;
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
      for (const panel of spec.vconcat ?? [spec.spec ?? spec]) panel.width = Math.max(room - 70, 200);
    }
    const stage = element("div");
    const drawn = await vegaEmbed(stage, spec, {
      // The interpreter needs no eval, and the styles are ours, so that the policy can forbid both.
      ast: true,
      defaultStyle: false,
      tooltip: { disableDefaultStyle: true },
      actions: false,
      loader,
      logLevel: vega.Error,
      renderer: this.#text.length > MOST_FOR_SVG ? "canvas" : "svg",
    });
    if (usermeta?.still && matchMedia("(prefers-reduced-motion)").matches) {
      await drawn.view.signal("playing", false).runAsync();
    }
    const picture = stage.querySelector("svg, canvas");
    picture.style.width = `${parseFloat(picture.style.width || picture.getAttribute("width")) / 16}rem`;
    stage.ariaLabel = title?.text ?? "Figure";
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
