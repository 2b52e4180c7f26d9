"use strict";

const LONGEST_TICK_MS = 200; // a hidden tab gets no ticks, and must not jump when it comes back

// The one time that all replays show, with its controls. It runs only while `stage` is on the screen.
class Clock {
  constructor(controls, stage, times, onChange) {
    Object.assign(this, { times, onChange, time: times[0] });
    for (const name of ["play", "seek", "speed", "clock"]) this[name] = controls.querySelector(`.${name}`);
    this.frameSeconds = times.length > 1 ? times[1] - times[0] : 1;
    Object.assign(this.seek, { min: times[0], max: times.at(-1), step: this.frameSeconds });
    this.play.onclick = () => this.#setPlaying(!this.isPlaying);
    this.seek.oninput = () => this.setTime(this.seek.valueAsNumber);
    this.#holdWhileSeeking();
    this.#setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
    new IntersectionObserver((entries) => (this.isVisible = entries.at(-1).isIntersecting)).observe(stage);
    requestAnimationFrame((now) => this.#tick(now, now));
  }

  // In frames, with a fraction between two.
  get position() {
    return Math.min((this.time - this.times[0]) / this.frameSeconds + 1e-9, this.times.length - 1);
  }

  setTime(time) {
    this.time = clamp(time, this.times[0], this.times.at(-1));
    this.seek.value = this.time;
    this.clock.textContent = `${Math.floor(this.time)} s`;
    this.onChange();
  }

  #setPlaying(isPlaying) {
    this.isPlaying = isPlaying;
    this.play.textContent = isPlaying ? "Pause" : "Play";
  }

  #holdWhileSeeking() {
    for (const type of ["mousedown", "touchstart", "keydown"]) {
      this.seek.addEventListener(type, () => (this.isHeld = true), { passive: true });
    }
    for (const type of ["mouseup", "touchend", "touchcancel", "keyup", "blur"])
      addEventListener(type, () => (this.isHeld = false));
  }

  #tick(now, before) {
    if (this.isPlaying && this.isVisible && !this.isHeld) {
      const seconds = (Math.min(now - before, LONGEST_TICK_MS) / 1000) * this.speed.value;
      this.setTime(this.time >= this.times.at(-1) ? this.times[0] : this.time + seconds);
    }
    requestAnimationFrame((next) => this.#tick(next, now));
  }
}
