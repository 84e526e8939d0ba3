// <lab-epochs> shows its figures as they were at the epoch that its slider is at.
// `stops` are the epochs along the slider. The last is the one whose weights the run serves.

customElements.define("lab-epochs", class extends HTMLElement {
  #wanted = null;
  #drawing = null;
  #playing = false;

  connectedCallback() {
    this.stops = JSON.parse(this.getAttribute("stops"));
    [this.slider, this.number] = this.querySelectorAll(".scrubber input");
    this.button = this.querySelector(".scrubber button");
    this.button.onclick = () => (this.#playing ? this.#setPlaying(false) : this.#play());
    this.slider.oninput = () => this.#choose(this.stops[this.slider.value]);
    this.number.onchange = () => {
      if (this.number.value && this.number.reportValidity()) this.#choose(this.number.valueAsNumber);
    };
  }

  disconnectedCallback() {
    this.#playing = false;
  }

  #choose(epoch) {
    this.#setPlaying(false);
    this.#go(epoch);
  }

  #setPlaying(playing) {
    this.#playing = playing;
    this.button.textContent = playing ? "Pause" : "Play";
  }

  async #play() {
    const turn = Symbol();
    this.#setPlaying(turn);
    const now = this.number.valueAsNumber;
    for (const epoch of now < this.stops.at(-1) ? this.stops.filter((stop) => stop > now) : this.stops) {
      const beat = new Promise((wake) => setTimeout(wake, this.stops.length < 15 ? 700 : 250));
      const [drawn] = await Promise.all([this.#go(epoch), beat]);
      if (this.#playing !== turn) return;
      if (!drawn) break;
    }
    this.#setPlaying(false);
  }

  /** Each epoch is a replay on the server, so those passed over while one is drawn are skipped. */
  #go(epoch) {
    this.slider.value = this.stops.findLastIndex((stop) => stop <= epoch);
    this.slider.ariaValueText = `epoch ${epoch}`;
    this.number.value = this.#wanted = epoch;
    return (this.#drawing ??= this.#draw());
  }

  async #draw() {
    const figures = [...this.querySelectorAll("lab-figure")];
    let epoch, drawn;
    while (epoch !== this.#wanted) {
      epoch = this.#wanted;
      const query = epoch === this.stops.at(-1) ? "" : `?epoch=${epoch}`;
      const wanted = () => epoch === this.#wanted;
      drawn = await Promise.all(figures.map((one) => one.show(one.getAttribute("src") + query, wanted)));
      for (const link of this.querySelectorAll("a[download]")) link.search = query && `${query}&wait=300`;
    }
    this.#drawing = null;
    return drawn.every(Boolean);
  }
});
