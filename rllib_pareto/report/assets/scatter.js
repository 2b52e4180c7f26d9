"use strict";

// The points of a front in two columns.
class Scatter {
  constructor(state, columns) {
    this.state = state;
    this.columns = columns;
    const placed = state.points.filter((point) => !this.positionOf(point).includes(null));
    this.points = placed.sort((a, b) => this.positionOf(a)[0] - this.positionOf(b)[0]);
  }

  positionOf(point) {
    return this.columns.map((column) => point.values[column.number]);
  }

  draw(view, width, height) {
    const axes = new Axes(view.ranges, width, height);
    const [targets, markers, inside, arrows] = [[], [], [], []];
    for (const point of this.points) {
      let pixel = axes.pixelOf(this.positionOf(point));
      if (view.contains(this.positionOf(point))) {
        markers.push(this.#marker(point, point.series.kind, pixel));
        inside.push({ point, pixel });
      } else if (point.series.kind === "rule") {
        const arrow = arrowTowards(pixel, axes.box, arrows);
        arrows.push(arrow);
        markers.push(this.#marker(point, "arrow", arrow.pixel, arrow.degrees));
        pixel = arrow.pixel;
      }
      if (point.series.kind !== "known") targets.push({ item: point, line: [pixel] });
    }
    const chosen = targets.filter(({ item }) => item === this.state.chosen).map(({ line }) => ring(line[0]));
    const bars = inside
      .filter(({ point }) => point.errors.some(Boolean))
      .map(({ point }) => this.#errorBars(point, axes));
    return { nodes: axes.draw([...bars, ...markers, ...ruleLabels(inside, axes), ...chosen]), targets, axes };
  }

  #marker(point, shape, pixel, degrees = 0) {
    const look = pointLook(this.state, point, shape === "arrow" ? "marker beyond" : "marker");
    return svg("path", { ...look, d: SHAPES[shape], transform: `translate(${pixel}) rotate(${degrees})` });
  }

  #errorBars(point, axes) {
    const [x, y] = this.positionOf(point);
    const [dx, dy] = this.columns.map((column) => point.errors[column.number] ?? 0);
    const across = linePath([-dx, dx].map((offset) => axes.pixelOf([x + offset, y])));
    const up = linePath([-dy, dy].map((offset) => axes.pixelOf([x, y + offset])));
    return svg("path", { ...pointLook(this.state, point, "error-bar"), d: across + up });
  }
}
