// Patterns as pictures. <lab-picture> shows one, or dissolves through several. <lab-pad> is drawn on.
// `shape` is [rows, columns], `levels` are the blank and inked values, and null is an unknown pixel.

const read = (element, name) => JSON.parse(element.getAttribute(name));
const calm = matchMedia("(prefers-reduced-motion)");

function shuffled(count) {
  const keys = Array.from({ length: count }, Math.random);
  return [...keys.keys()].sort((a, b) => keys[a] - keys[b]);
}

class Picture extends HTMLElement {
  connectedCallback() {
    [this.rows, this.columns] = read(this, "shape");
    [this.off, this.on] = read(this, "levels");
    this.canvas = this.querySelector("canvas");
    this.cell = Math.ceil(480 / Math.max(this.rows, this.columns));
    Object.assign(this.canvas, { width: this.columns * this.cell, height: this.rows * this.cell });
    this.start();
  }

  async start() {
    const frames = read(this, "frames");
    this.values = [...frames.at(calm.matches ? -1 : 0)];
    this.paint();
    for (const frame of calm.matches ? [] : frames.slice(1)) {
      const changing = shuffled(frame.length).filter((at) => frame[at] !== this.values[at]);
      const each = Math.ceil(changing.length / 25);
      await new Promise((wake) => setTimeout(wake, 200));
      while (changing.length && this.isConnected) {
        for (const at of changing.splice(0, each)) this.values[at] = frame[at];
        this.paint();
        await new Promise((wake) => setTimeout(wake, 30));
      }
    }
  }

  paint(cursor) {
    const { cell, columns } = this;
    const pen = this.canvas.getContext("2d");
    const square = (at) => [(at % columns) * cell, Math.floor(at / columns) * cell, cell - 1, cell - 1];
    const ink = getComputedStyle(this).color;
    pen.clearRect(0, 0, this.canvas.width, this.canvas.height);
    this.values.forEach((value, at) => {
      pen.fillStyle = value === null ? "#e69f00" : ink;
      pen.globalAlpha = value === null ? 0.4 : Math.min(Math.max((value - this.off) / (this.on - this.off), 0.04), 1);
      pen.fillRect(...square(at));
    });
    Object.assign(pen, { globalAlpha: 1, strokeStyle: "#2a8fd8", lineWidth: 5 });
    if (cursor !== undefined) pen.strokeRect(...square(cursor));
  }
}

class Pad extends Picture {
  #cursor = 0;
  #ink = null;

  start() {
    this.input = this.querySelector("[name=text]");
    this.values = JSON.parse(this.input.value);
    const { canvas } = this;
    canvas.onpointerdown = (event) => {
      canvas.setPointerCapture(event.pointerId);
      this.#ink = this.#opposite(this.#under(event));
      canvas.onpointermove(event);
    };
    canvas.onpointermove = (event) => {
      if (this.#ink === null) return;
      this.values[this.#under(event)] = this.#ink;
      this.paint();
    };
    canvas.onlostpointercapture = () => {
      this.#ink = null;
      this.#changed();
    };
    canvas.onkeydown = (event) => this.#press(event);
    canvas.onfocus = canvas.onblur = () => this.paint();
    const examples = this.querySelector("select");
    if (examples) examples.onchange = () => this.#changed(JSON.parse(examples.value));
    const tools = {
      restore: () => JSON.parse(examples.value),
      clear: () => this.values.map(() => this.off),
      half: () => this.values.map((value, at) => (at < this.values.length / 2 ? value : null)),
      noise: () => {
        const some = new Set(shuffled(this.values.length).slice(0, Math.ceil(this.values.length / 10)));
        return this.values.map((value, at) => (some.has(at) ? this.#opposite(at) : value));
      },
    };
    for (const button of this.querySelectorAll("[data-tool]")) {
      button.onclick = () => this.#changed(tools[button.dataset.tool]());
    }
    this.paint();
  }

  paint() {
    super.paint(this.canvas.matches(":focus-visible") ? this.#cursor : undefined);
  }

  #opposite(at) {
    return this.values[at] !== null && this.values[at] > (this.off + this.on) / 2 ? this.off : this.on;
  }

  #under({ clientX, clientY }) {
    const box = this.canvas.getBoundingClientRect();
    const place = (share, count) => Math.min(Math.max(Math.floor(share * count), 0), count - 1);
    const row = place((clientY - box.top) / box.height, this.rows);
    return row * this.columns + place((clientX - box.left) / box.width, this.columns);
  }

  #press(event) {
    const step = { ArrowLeft: -1, ArrowRight: 1, ArrowUp: -this.columns, ArrowDown: this.columns }[event.key];
    if (!step && event.key !== " ") return;
    event.preventDefault();
    if (step) {
      if (this.#cursor + step in this.values) this.#cursor += step;
      this.paint();
    } else {
      this.#changed(this.values.with(this.#cursor, this.#opposite(this.#cursor)));
    }
  }

  #changed(values = this.values) {
    this.values = values;
    this.input.value = JSON.stringify(values);
    this.paint();
    this.input.form.requestSubmit();
  }
}

customElements.define("lab-picture", Picture);
customElements.define("lab-pad", Pad);
addEventListener("theme", () => {
  for (const picture of document.querySelectorAll("lab-picture, lab-pad")) picture.paint();
});
