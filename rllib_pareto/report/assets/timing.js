"use strict";

const TIMING_TICKS = 4;

// The [start, end) steps of each run of green.
function greenRuns(greens) {
  const runs = [];
  greens.forEach((isGreen, step) => {
    if (isGreen && greens[step - 1]) runs.at(-1)[1] = step + 1;
    else if (isGreen) runs.push([step, step + 1]);
  });
  return runs;
}

// The timing diagram of one junction under one controller: a row for each movement, with its greens as bars.
class TimingDiagram {
  constructor(root, { stepTimes, layout }, onSeek) {
    Object.assign(this, { root, onSeek, junctions: layout.junctions, steps: stepTimes.length });
    const step = stepTimes.length > 1 ? stepTimes[1] - stepTimes[0] : 1;
    this.span = [stepTimes[0] - step, stepTimes.at(-1)];
    this.percentOf = scale(this.span, [0, 100]);
  }

  // Without a clip the rows are blank.
  show(name, clip, junction) {
    const before = this.junctions.slice(0, this.junctions.indexOf(junction));
    const first = before.reduce((count, each) => count + each.movements.length, 0);
    const rows = junction.movements.flatMap((movement, i) => this.#row(movement, clip?.movements[first + i]));
    const times = ticks(this.span, TIMING_TICKS).map(({ value }) =>
      html("span", { style: `left: ${this.percentOf(value)}%` }, String(value)),
    );
    const heading = html("h4", {}, name, html("small", {}, `Lights of ${junction.name}`));
    this.root.replaceChildren(heading, ...rows, html("div", { class: "times" }, ...times));
  }

  setTime(time) {
    this.root.style.setProperty("--now", `${this.percentOf(time)}%`);
  }

  #row(movement, greens) {
    const runs = greenRuns(greens ?? []);
    const bars = runs.map(([start, end]) => svg("rect", { x: start, width: end - start, height: 1 }));
    const picture = svg(
      "svg",
      { viewBox: `0 0 ${this.steps} 1`, preserveAspectRatio: "none", "aria-hidden": true },
      ...bars,
    );
    const track = html("div", { class: greens ? "track" : "track blank" }, picture);
    track.onclick = ({ clientX }) => {
      const { left, right } = track.getBoundingClientRect();
      this.onSeek(scale([left, right], this.span)(clientX));
    };
    const share = runs.reduce((steps, [start, end]) => steps + end - start, 0) / this.steps;
    return [
      html("span", { class: "movement", title: movement }, movement),
      track,
      html("span", { class: "share" }, greens ? `${Math.round(100 * share)}%` : MISSING),
    ];
  }
}
