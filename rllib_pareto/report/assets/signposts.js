"use strict";
// Where a scatter puts the names of the rules in view, and the arrows to the others.

const EDGE_PIXELS = 10;
const ARROW_GAP_PIXELS = 15;
// In radians, to each side in turn.
const ARROW_TURNS = Array.from({ length: 100 }, (_, i) => 0.01 * i * (-1) ** i);
const LABEL_HEIGHT = 14;

// An arrow on a box's edge that points to a pixel outside. It moves along until it is clear of the others.
function arrowTowards([x, y], box, others) {
  const middle = [box.x + box.width / 2, box.y + box.height / 2];
  const direction = Math.atan2(y - middle[1], x - middle[0]);
  const onEdge = (angle) => {
    const [dx, dy] = [Math.cos(angle), Math.sin(angle)];
    const reach = Math.min(
      (box.width / 2 - EDGE_PIXELS) / Math.abs(dx),
      (box.height / 2 - EDGE_PIXELS) / Math.abs(dy),
    );
    return [middle[0] + reach * dx, middle[1] + reach * dy];
  };
  const isClear = ([px, py]) =>
    others.every(({ pixel }) => Math.hypot(pixel[0] - px, pixel[1] - py) >= ARROW_GAP_PIXELS);
  const pixel = ARROW_TURNS.map((turn) => onEdge(direction + turn)).find(isClear) ?? onEdge(direction);
  return { pixel, degrees: (direction * 180) / Math.PI };
}

// Each rule's name, on the first side where it is whole and covers nothing. The tooltip names the rest.
function ruleLabels(inside, axes) {
  const overlap = (a, b) => a.left < b.right && b.left < a.right && a.top < b.bottom && b.top < a.bottom;
  const fits = (box) =>
    box.left >= axes.left && box.right <= axes.right && box.top >= axes.top && box.bottom <= axes.bottom;
  const taken = inside.map(({ pixel: [x, y] }) => new DOMRect(x - 8, y - 8, 16, 16));
  const rules = inside
    .filter(({ point }) => point.series.kind === "rule")
    .sort((a, b) => a.point.number - b.point.number);
  return rules.flatMap(({ point, pixel: [x, y] }) => {
    const width = textWidth(point.name);
    const corners = [
      [14, -7],
      [-14 - width, -7],
      [9, -22],
      [9, 8],
      [-9 - width, -22],
      [-9 - width, 8],
      [-width / 2, -26],
      [-width / 2, 12],
    ];
    const boxes = corners.map(([dx, dy]) => new DOMRect(x + dx, y + dy, width, LABEL_HEIGHT));
    const box = boxes.find((each) => fits(each) && !taken.some((other) => overlap(each, other)));
    if (!box) return [];
    taken.push(box);
    return svg(
      "text",
      { class: "label", x: box.x + width / 2, y: box.bottom - 3, "text-anchor": "middle" },
      point.name,
    );
  });
}
