"use strict";

const PAINT = {
  road: "#48505c",
  marking: "#77818f",
  green: "#2fd672",
  red: "#ff4242",
  moving: "#8fd3ff",
  standing: "#ffb02e",
  ring: "#0072b2",
  text: "#1c2430",
};
const RING_METRES = 45;
const DECIMETRE = 0.1;

function canvasPath(lines) {
  const path = new Path2D();
  for (const [first, ...rest] of lines) {
    path.moveTo(...first);
    for (const point of rest) path.lineTo(...point);
  }
  return path;
}

// Paints a network and its traffic. Nothing gets thinner than a few pixels, so that a whole city still shows.
class RoadPainter {
  constructor(layout) {
    this.lanes = layout.lanes;
    this.crossings = canvasPath(layout.outlines);
    this.roads = [...new Set(this.lanes.map((lane) => lane.width))].map((width) => ({
      width,
      path: canvasPath(this.lanes.filter((lane) => lane.width === width).map((lane) => lane.points)),
    }));
  }

  // `position` counts frames, with a fraction between two. Without a clip there is only the `message`.
  // A `marked` junction gets a ring.
  paint(canvas, view, { clip, position, message, marked }) {
    const [width, height] = [canvas.clientWidth, canvas.clientHeight];
    [canvas.width, canvas.height] = [width * devicePixelRatio, height * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.scale(devicePixelRatio, devicePixelRatio);
    if (!clip) {
      Object.assign(pen, { fillStyle: PAINT.text, font: "15px system-ui, sans-serif", textAlign: "center" });
      pen.fillText(message, width / 2, height / 2);
      return;
    }
    const [[left, right], [, top]] = view.ranges;
    const pixel = (right - left) / width;
    pen.scale(1 / pixel, -1 / pixel);
    pen.translate(-left, -top);
    this.#paintRoads(pen, pixel);
    this.#paintVehicles(pen, pixel, clip, position);
    this.#paintLights(pen, pixel, clip.frames[Math.floor(position)].green);
    if (marked) this.#paintRing(pen, pixel, marked.centre);
  }

  #paintRing(pen, pixel, centre) {
    Object.assign(pen, { strokeStyle: PAINT.ring, lineWidth: 2 * pixel });
    pen.beginPath();
    pen.arc(...centre, Math.max(RING_METRES, 12 * pixel), 0, 2 * Math.PI);
    pen.stroke();
  }

  #paintRoads(pen, pixel) {
    for (const [colour, margin] of [
      [PAINT.marking, 0.2],
      [PAINT.road, -0.3],
    ]) {
      pen.strokeStyle = colour;
      for (const { width, path } of this.roads) {
        pen.lineWidth = Math.max(width + margin, 5 * pixel);
        pen.stroke(path);
      }
    }
    pen.fillStyle = PAINT.road;
    pen.fill(this.crossings);
  }

  #paintVehicles(pen, pixel, { poses, frames }, position) {
    const share = position % 1;
    for (const row of frames[Math.floor(position)].rows) {
      const next = poses.vehicle[row + 1] === poses.vehicle[row] ? row + 1 : row;
      const metres = (column) => DECIMETRE * (column[row] + share * (column[next] - column[row]));
      const turn = ((poses.degrees[next] - poses.degrees[row] + 540) % 360) - 180;
      const [length, width] = [poses.length, poses.width].map((column) =>
        Math.max(metres(column), 3 * pixel),
      );
      pen.save();
      pen.translate(metres(poses.x), metres(poses.y));
      pen.rotate(((poses.degrees[row] + share * turn) * Math.PI) / 180);
      pen.fillStyle = poses.standing[row] ? PAINT.standing : PAINT.moving;
      pen.fillRect(-length, -width / 2, length, width);
      pen.restore();
    }
  }

  #paintLights(pen, pixel, green) {
    this.lanes.forEach((lane, i) => {
      if (!lane.signalised) return;
      pen.fillStyle = green[i] ? PAINT.green : PAINT.red;
      pen.beginPath();
      pen.arc(...lane.points.at(-1), Math.max(lane.width * 0.42, pixel), 0, 2 * Math.PI);
      pen.fill();
    });
  }
}
