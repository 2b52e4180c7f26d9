"use strict";

const PIXELS_PER_TICK = [90, 55];
const RULER = document.createElement("canvas").getContext("2d");

// In the charts' font, which report.css sets.
function textWidth(text, weight = 400) {
  RULER.font = `${weight} 12px system-ui, sans-serif`;
  return RULER.measureText(text).width;
}

// The grid and the ticks of a View that fills a chart, and where the view's values then lie, in pixels.
class Axes {
  constructor([xRange, yRange], width, height) {
    this.yTicks = ticks(yRange, height / PIXELS_PER_TICK[1]);
    this.xTicks = ticks(xRange, width / PIXELS_PER_TICK[0]);
    const widest = Math.max(24, ...this.yTicks.map(({ text }) => textWidth(text)));
    Object.assign(this, { left: Math.ceil(widest) + 8, right: width - 2, top: 2, bottom: height - 22 });
    this.x = scale(xRange, [this.left, this.right]);
    this.y = scale(yRange, [this.bottom, this.top]);
  }

  get box() {
    return { x: this.left, y: this.top, width: this.right - this.left, height: this.bottom - this.top };
  }

  pixelOf([x, y]) {
    return [this.x(x), this.y(y)];
  }

  // The grid, with `marks` on it and cut off at its edges.
  draw(marks) {
    const { left, right, top, bottom, box } = this;
    const across = this.xTicks.map(({ value, text }) => {
      const [x, half] = [this.x(value), textWidth(text) / 2];
      const label = svg(
        "text",
        { x: Math.min(x, right - half), y: bottom + 16, "text-anchor": "middle" },
        text,
      );
      return svg("g", { class: "tick" }, svg("path", { d: `M${x},${top}V${bottom}` }), label);
    });
    const up = this.yTicks.map(({ value, text }) => {
      const y = this.y(value);
      const label = svg("text", { x: left - 6, y: Math.max(y + 4, 11), "text-anchor": "end" }, text);
      return svg("g", { class: "tick" }, svg("path", { d: `M${left},${y}H${right}` }), label);
    });
    const area = svg("svg", { ...box, viewBox: Object.values(box).join(" ") });
    return [svg("rect", { ...box, class: "frame" }), ...across, ...up, setChildren(area, marks)];
  }
}

function linePath(pixels) {
  return `M${pixels.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`).join("L")}`;
}
