"use strict";

const REACH_PIXELS = 22; // a fingertip
const NARROWEST_PIXELS = 120; // in less, as while a window is minimised, the axes have no room

function distanceToSegment([x, y], [ax, ay], [bx, by]) {
  const [dx, dy] = [bx - ax, by - ay];
  const share = clamp(((x - ax) * dx + (y - ay) * dy) / (dx * dx + dy * dy || 1), 0, 1);
  return Math.hypot(x - ax - share * dx, y - ay - share * dy);
}

function distanceToLine(pixel, line) {
  return Math.min(...line.map((start, i) => distanceToSegment(pixel, start, line[i + 1] ?? start)));
}

// A zoomable picture whose items can be pointed at, tapped, and stepped through with the arrow keys.
//
// Its owner supplies:
//   draw(width, height)  gives { nodes, targets, axes }. A target is { item, line }: an item and its pixels.
//                        Without `axes` the picture does not zoom.
//   describe(item)       gives the lines of the item's tooltip.
//   pick(item)           is told of a click, a tap or a step.
//   home()               resets the view.
class Chart {
  #targets = [];
  #size = [0, 0]; // until the page is laid out, so that setting up draws nothing

  constructor(card, owner) {
    this.owner = owner;
    this.root = card.querySelector(".chart");
    this.picture = svg("svg");
    this.tooltip = html("div", { class: "tooltip", role: "status", hidden: "" });
    this.root.append(this.picture, this.tooltip);
    this.view = new View(() => this.draw());
    this.#listen();
    const home = () => owner.home();
    this.gestures = new Gestures(this.root, this.view, {
      area: () => this.#area(),
      home,
      isOn: () => this.axes,
    });
    bindZoomButtons(card, this.view, home);
    new ResizeObserver(() => {
      this.#size = [this.root.clientWidth, this.root.clientHeight];
      this.draw();
    }).observe(this.root);
  }

  draw() {
    if (this.#size[0] < NARROWEST_PIXELS) return;
    const { nodes, targets, axes } = this.owner.draw(...this.#size);
    setChildren(this.picture, nodes);
    [this.#targets, this.axes] = [targets, axes];
    this.tooltip.hidden = true;
  }

  #area() {
    const [{ left, top }, { x, y, width, height }] = [this.root.getBoundingClientRect(), this.axes.box];
    return new DOMRect(left + x, top + y, width, height);
  }

  #listen() {
    const { root } = this;
    root.onpointermove = (event) => {
      if (event.pointerType !== "touch" && !event.buttons) this.#explain(this.#itemAt(event), event);
    };
    root.onpointerleave = (event) => event.pointerType !== "touch" && this.#explain();
    root.onblur = () => this.#explain();
    root.onclick = (event) => this.gestures.hasDragged || this.#pick(this.#itemAt(event), event);
    root.onkeydown = (event) => {
      if (event.key === "Escape") this.#explain();
      if (!(event.key in ARROWS) || event.shiftKey || event.altKey) return; // with Shift they move the view
      event.preventDefault();
      const [across, up] = ARROWS[event.key];
      const place = this.#targets.findIndex(({ item }) => item === this.cursor) + across + up;
      this.#pick(this.#targets[clamp(place, 0, this.#targets.length - 1)]?.item);
    };
  }

  #pixelOf({ clientX, clientY }) {
    const { left, top } = this.root.getBoundingClientRect();
    return [clientX - left, clientY - top];
  }

  #itemAt(event) {
    const pixel = this.#pixelOf(event);
    let nearest = { distance: REACH_PIXELS };
    for (const { item, line } of this.#targets) {
      const distance = distanceToLine(pixel, line);
      if (distance < nearest.distance) nearest = { distance, item };
    }
    return nearest.item;
  }

  #pick(item, event) {
    if (item) {
      this.owner.pick(item);
      this.cursor = item;
    }
    this.#explain(item, event);
  }

  // Shows an item's tooltip at the pointer or else at the item, and within the chart.
  #explain(item, event) {
    const { tooltip, root } = this;
    tooltip.hidden = !item;
    root.classList.toggle("is-on-item", Boolean(item));
    if (!item) return;
    setChildren(
      tooltip,
      this.owner.describe(item).map((line) => html("div", {}, line)),
    );
    const [x, y] = event
      ? this.#pixelOf(event)
      : this.#targets.find((target) => target.item === item).line[0];
    const [width, height] = [tooltip.offsetWidth, tooltip.offsetHeight];
    const top = y - height - REACH_PIXELS;
    tooltip.style.left = `${clamp(x - width / 2, 0, root.clientWidth - width)}px`;
    tooltip.style.top = `${top < 0 ? y + REACH_PIXELS : top}px`;
  }
}
