"use strict";
// Moving a View by mouse, fingers, keys and buttons. A plain wheel and one finger still scroll the page.

const ZOOM_STEP = 1.5;
const PAN_STEP = 0.15;
const DRAG_PIXELS = 4; // a shorter move is a click
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowDown: [0, -1], ArrowUp: [0, 1] };

class Gestures {
  // `area` gives the view's rectangle on the screen, `home` resets the view, and `isOn` can suspend all this.
  constructor(surface, view, { area, home, isOn = () => true }) {
    Object.assign(this, { surface, view, area, home, isOn });
    this.#listen("wheel", this.#wheel);
    this.#listen("pointerdown", this.#drag);
    this.#listen("touchstart", this.#pinch);
    this.#listen("touchmove", this.#pinch);
    this.#listen("keydown", this.#key);
  }

  #listen(type, handler) {
    this.surface.addEventListener(type, (event) => this.isOn() && handler.call(this, event), {
      passive: false,
    });
  }

  placeOf({ clientX, clientY }) {
    const { left, bottom, width, height } = this.area();
    return [(clientX - left) / width, (bottom - clientY) / height];
  }

  #carry(from, to) {
    this.view.pan([from[0] - to[0], from[1] - to[1]]);
  }

  // A pinch on a touchpad also arrives as a wheel with Ctrl.
  #wheel(event) {
    if (!event.ctrlKey && !event.metaKey) return;
    event.preventDefault();
    this.view.zoom(Math.exp(-clamp(event.deltaY, -40, 40) / 100), this.placeOf(event));
  }

  #drag(start) {
    this.hasDragged = false;
    if (start.pointerType === "touch" || start.button !== 0) return;
    let last = start;
    const move = (event) => {
      this.hasDragged ||=
        Math.hypot(event.clientX - start.clientX, event.clientY - start.clientY) > DRAG_PIXELS;
      if (!this.hasDragged) return;
      this.#carry(this.placeOf(last), this.placeOf(event));
      last = event;
    };
    this.surface.setPointerCapture(start.pointerId);
    this.surface.addEventListener("pointermove", move);
    this.surface.onlostpointercapture = () => this.surface.removeEventListener("pointermove", move);
  }

  #pinch(event) {
    const before = event.type === "touchmove" ? this.fingers : null;
    this.fingers = null;
    if (event.touches.length !== 2) return;
    if (event.cancelable) event.preventDefault();
    const [a, b] = event.touches;
    const middle = this.placeOf({
      clientX: (a.clientX + b.clientX) / 2,
      clientY: (a.clientY + b.clientY) / 2,
    });
    this.fingers = { middle, gap: Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY) || 1 };
    if (!before) return;
    this.#carry(before.middle, middle);
    this.view.zoom(this.fingers.gap / before.gap, middle);
  }

  #key(event) {
    if (event.defaultPrevented || event.ctrlKey || event.metaKey || event.altKey) return;
    if (event.key in ARROWS) this.view.pan(ARROWS[event.key].map((sign) => sign * PAN_STEP));
    else if (event.key === "+" || event.key === "=") this.view.zoom(ZOOM_STEP);
    else if (event.key === "-") this.view.zoom(1 / ZOOM_STEP);
    else if (event.key === "0") this.home();
    else return;
    event.preventDefault();
  }
}

function bindZoomButtons(card, view, home) {
  card.querySelector(".zoom-in").onclick = () => view.zoom(ZOOM_STEP);
  card.querySelector(".zoom-out").onclick = () => view.zoom(1 / ZOOM_STEP);
  card.querySelector(".zoom-home").onclick = home;
}
