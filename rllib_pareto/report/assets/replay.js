"use strict";

const JUNCTION_METRES = 90; // shown on each side of a junction

// The card that replays two controllers under one clock and one view, with their timing diagrams.
class ReplayCard {
  constructor(card, state) {
    this.state = state;
    const { layout, frameTimes } = state.replays;
    this.junctions = layout.junctions;
    this.painter = new RoadPainter(layout);
    this.view = new View(() => this.#draw());
    const timings = card.querySelectorAll(".timing");
    this.panes = [...card.querySelectorAll(".pane")].map((root, i) => ({
      key: ["chosen", "rival"][i],
      menu: root.querySelector("select"),
      canvas: root.querySelector("canvas"),
      status: root.querySelector(".status"),
      timing: new TimingDiagram(timings[i], state.replays, (time) => this.clock.setTime(time)),
    }));
    this.clock = new Clock(card.querySelector(".controls"), card, frameTimes, () => this.#draw());
    this.#setUpJunctionMenu(card.querySelector(".junction"));
    const home = () => this.#frame(this.junctions);
    bindZoomButtons(card, this.view, home);
    for (const pane of this.panes) {
      const gestures = new Gestures(pane.canvas, this.view, {
        area: () => pane.canvas.getBoundingClientRect(),
        home,
      });
      pane.canvas.onclick = (event) =>
        gestures.hasDragged || this.#chooseJunction(this.#nearest(gestures.placeOf(event)));
      state.bindMenu(pane.menu, pane.key);
      state.watch([pane.key], () => this.#load(pane));
    }
    home();
    this.clock.setTime(frameTimes[0]);
    new ResizeObserver(() => this.#fitToCanvas()).observe(this.panes[0].canvas);
  }

  #setUpJunctionMenu(menu) {
    this.junctionMenu = menu;
    this.junction = this.junctions[0];
    menu.hidden = this.junctions.length < 2;
    setChildren(
      menu,
      this.junctions.map((junction) => new Option(junction.name)),
    );
    menu.onchange = () => {
      this.#chooseJunction(this.junctions[menu.selectedIndex]);
      this.#frame([this.junction]);
    };
  }

  #nearest(place) {
    const [x, y] = this.view.positionAt(place);
    const distance = ({ centre }) => Math.hypot(centre[0] - x, centre[1] - y);
    return this.junctions.reduce((best, each) => (distance(each) < distance(best) ? each : best));
  }

  #chooseJunction(junction) {
    this.junction = junction;
    this.junctionMenu.selectedIndex = this.junctions.indexOf(junction);
    for (const pane of this.panes) this.#showTiming(pane);
    this.#draw();
  }

  // Shows these junctions, with a metre as long across as up.
  #frame(junctions) {
    const { clientWidth, clientHeight } = this.panes[0].canvas;
    const ranges = [0, 1].map((axis) => extent(junctions.map(({ centre }) => centre[axis])));
    const pixels = [clientWidth, clientHeight];
    const pixel = Math.max(
      ...ranges.map(([low, high], axis) => (1.15 * (high - low) + 2 * JUNCTION_METRES) / pixels[axis]),
    );
    this.view.show(ranges.map((range, axis) => aroundMiddle(range, pixel * pixels[axis])));
  }

  #fitToCanvas() {
    const { clientWidth, clientHeight } = this.panes[0].canvas;
    const [across, up] = this.view.ranges;
    if (clientWidth)
      this.view.show([across, aroundMiddle(up, ((across[1] - across[0]) * clientHeight) / clientWidth)]);
  }

  async #load(pane) {
    const point = this.state[pane.key];
    const clip = point.clip && (await unpackClip(point.clip, this.state.replays));
    if (point !== this.state[pane.key]) return; // a later choice has won
    Object.assign(pane, { point, clip });
    this.#showTiming(pane);
    this.#draw();
  }

  #showTiming({ timing, point, clip }) {
    if (point) timing.show(point.name, clip, this.junction);
  }

  #draw() {
    const { position, time } = this.clock;
    const marked = this.junctions.length > 1 && this.junction;
    for (const { canvas, status, timing, point, clip } of this.panes) {
      this.painter.paint(canvas, this.view, {
        clip,
        position,
        marked,
        message: point ? "This point has no replay." : "",
      });
      timing.setTime(time);
      const rows = clip?.frames[Math.floor(position)].rows;
      status.textContent = rows
        ? `${rows.filter((row) => clip.poses.standing[row]).length} of ${rows.length} standing`
        : "";
    }
  }
}

function aroundMiddle([low, high], size) {
  return [(low + high - size) / 2, (low + high + size) / 2];
}
