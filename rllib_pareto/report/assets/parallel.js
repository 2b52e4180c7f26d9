"use strict";

const ROW_PIXELS = 56; // the least that an objective needs
const OPAQUE_LINES = 60; // how many would be drawn at full strength

// Parallel coordinates, with the axes lying one above the other: so each name has the chart's whole width.
// Each objective has a range, and its better end is on the right.
function drawParallel(state, ranges, width, height) {
  const { objectives } = state;
  const [left, right] = [8, width - 8];
  const yOf = scale([0, Math.max(objectives.length - 1, 1)], [22, height - 22]);
  const xOf = objectives.map((column, i) =>
    scale(ranges[i], column.better === "more" ? [left, right] : [right, left]),
  );
  const lineOf = (point) => objectives.map((_, i) => [xOf[i](point.values[i]), yOf(i)]);
  const drawn = state.points.map((point) => ({ item: point, line: lineOf(point) }));
  const lineNode = ({ item, line }) => svg("path", { ...pointLook(state, item, "line"), d: linePath(line) });
  const isChosen = ({ item }) => item === state.chosen;
  const axes = objectives.map((column, i) => {
    const marks = ticks(ranges[i], width / PIXELS_PER_TICK[0]).map(({ value, text }) => {
      const half = textWidth(text) / 2;
      const x = clamp(xOf[i](value), half, width - half);
      return svg("text", { class: "label", x, y: yOf(i) + 16, "text-anchor": "middle" }, text);
    });
    const name = svg(
      "text",
      { class: "label name", x: left, y: yOf(i) - 8 },
      shortened(titleOf(column), right - left),
    );
    return svg(
      "g",
      { class: "parallel-axis" },
      svg("path", { d: `M${left},${yOf(i)}H${right}` }),
      name,
      ...marks,
    );
  });
  const chosen = drawn
    .filter(isChosen)
    .flatMap((each) => [lineNode(each), ...each.line.map((pixel) => ring(pixel, 4))]);
  // Lines within the bounds go on top, and of those the learned ones. The more there are, the fainter is each.
  const [within, beyond] = [true, false].map((meets) =>
    drawn.filter((each) => !isChosen(each) && state.meetsBounds(each.item) === meets),
  );
  const lines = svg("g", { style: `--line-strength: ${clamp(OPAQUE_LINES / within.length, 0.04, 0.6)}` });
  return {
    nodes: [setChildren(lines, [...within, ...beyond].reverse().map(lineNode)), ...chosen, ...axes],
    targets: drawn
      .filter(({ item }) => item.series.kind !== "known")
      .sort((a, b) => a.line[0][0] - b.line[0][0]),
  };
}

function shortened(text, pixels) {
  let shown = text;
  for (let length = text.length - 1; length > 0 && textWidth(shown, 600) > pixels; length--)
    shown = `${text.slice(0, length)}…`;
  return shown;
}
