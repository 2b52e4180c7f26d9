"use strict";
// How the points of a front look, in the charts and in their legend.

function circlePath(radius) {
  return `M${-radius},0a${radius},${radius} 0 1 0 ${2 * radius},0a${radius},${radius} 0 1 0 ${-2 * radius},0`;
}

const SHAPES = {
  learned: circlePath(5.5),
  rule: "M0,-7L7,0L0,7L-7,0Z",
  outside: "M-5,-5H5V5H-5Z",
  known: circlePath(8),
  arrow: "M7,0L-5,5.5L-5,-5.5Z",
};

function seriesLook(series, ...classes) {
  const look = { class: [series.kind, ...classes].join(" ") };
  return ["learned", "outside"].includes(series.kind) ? { ...look, style: colourStyle(series.number) } : look;
}

function pointLook(state, point, form) {
  const flags = {
    hollow: state.lacksReplay(point),
    excluded: !state.meetsBounds(point),
    chosen: point === state.chosen,
  };
  const classes = Object.keys(flags).filter((name) => flags[name]);
  return { ...seriesLook(point.series, form, ...classes), "data-name": point.name };
}

function ring([cx, cy], r = 13) {
  return svg("circle", { class: "ring", cx, cy, r });
}

function frontLegend(state) {
  const entry = (series, shape, text, ...classes) =>
    legendEntry(svg("path", { ...seriesLook(series, "marker", ...classes), d: SHAPES[shape] }), text);
  const entries = state.series.map((series) => entry(series, series.kind, series.name));
  const unplayed = state.points.find((point) => state.lacksReplay(point));
  if (state.bestRule) entries.push(entry(state.bestRule.series, "arrow", "rule outside the view", "beyond"));
  if (unplayed) entries.push(entry(unplayed.series, "learned", "no replay", "hollow"));
  if (state.points.some((point) => point.errors.some(Boolean))) {
    entries.push(
      legendEntry(svg("path", { class: "error-bar", d: "M-8,0H8M0,-8V8" }), "± one standard error"),
    );
  }
  return entries;
}
