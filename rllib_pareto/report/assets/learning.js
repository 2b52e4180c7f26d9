"use strict";

const MOST_DOTS = 40; // on one curve

// The card with the learning curves. A level far from the curves would flatten them, so it is only named.
class LearningCard {
  constructor(card, learning) {
    this.curves = learning.curves.map(({ name, steps, means, margins }, number) => ({
      name,
      style: colourStyle(number),
      readings: steps.map((step, i) => ({ name, step, mean: means[i], margin: margins[i] })),
    }));
    this.levels = learning.levels.map(([name, volume], number) => ({
      name,
      volume,
      style: colourStyle(this.curves.length + number),
    }));
    this.readings = this.curves.flatMap((curve) => curve.readings);
    this.volumeTitle = learning.volumeTitle;
    const reached = extent(
      this.readings.flatMap(({ mean, margin }) => [Math.max(mean - margin, 0), mean + margin]),
    );
    const isShown = (volume) => reached[0] === reached[1] || isNear(volume, reached);
    this.volumes = padded(extent([...reached, ...this.levels.map(({ volume }) => volume).filter(isShown)]));
    card.querySelector(".legend").append(...this.#legend());
    this.chart = new Chart(card, this);
    this.home();
  }

  #legend() {
    const entry = (kind, style, text) => legendEntry(svg("path", { class: kind, style, d: "M-9,0H9" }), text);
    const where = (volume) =>
      isWithin(volume, this.volumes) ? "" : `, far ${volume > this.volumes[1] ? "above" : "below"}`;
    return [
      ...this.curves.map(({ name, style }) => entry("curve", style, name)),
      ...this.levels.map(({ name, volume, style }) =>
        entry("level", style, `${name}: ${ROUNDED.format(volume)}${where(volume)}`),
      ),
    ];
  }

  home() {
    const [, last] = extent(this.readings.map(({ step }) => step));
    this.chart.view.show([[0, 1.04 * last || 1], this.volumes]);
  }

  draw(width, height) {
    const axes = new Axes(this.chart.view.ranges, width, height);
    const pixelOf = ({ step, mean, margin }, side = 0) =>
      axes.pixelOf([step, side ? Math.max(mean + side * margin, 0) : mean]);
    const intervalOf = (reading) => [pixelOf(reading, 1), pixelOf(reading, -1)];
    const marks = this.curves.flatMap(({ readings, style }) => {
      const outline = [
        ...readings.map((each) => pixelOf(each, 1)),
        ...readings.map((each) => pixelOf(each, -1)).reverse(),
      ];
      const dotted = readings.length > MOST_DOTS ? readings.slice(-1) : readings;
      return [
        svg("path", { class: "band", style, d: linePath(outline) }),
        svg("path", { class: "interval", style, d: linePath(intervalOf(readings.at(-1))) }),
        svg("path", { class: "curve", style, d: linePath(readings.map((each) => pixelOf(each))) }),
        ...dotted.map((each) =>
          svg("path", { class: "dot", style, d: circlePath(3), transform: `translate(${pixelOf(each)})` }),
        ),
      ];
    });
    const levels = this.levels.map(({ volume, style }) =>
      svg("path", { class: "level", style, d: `M${axes.left},${axes.y(volume)}H${axes.right}` }),
    );
    const targets = this.readings.map((item) => ({ item, line: [pixelOf(item), ...intervalOf(item)] }));
    return { nodes: axes.draw([...levels, ...marks]), targets, axes };
  }

  describe({ name, step, mean, margin }) {
    return [
      name,
      `${this.volumeTitle}: ${ROUNDED.format(mean)}${errorText(margin)}`,
      `at step ${FIXED[0].format(step)}`,
    ];
  }

  pick({ step, mean }) {
    this.chart.view.include([step, mean]);
  }
}
