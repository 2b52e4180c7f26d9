"use strict";

const PAINT = { road: "#48505c", marking: "#77818f", green: "#2fd672", red: "#ff4242", moving: "#8fd3ff", standing: "#ffb02e" };
const CLOSE_UP_METRES = 150;

async function inflate(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

// The layout is that of `_pack` in replays.py.
async function unpack(clip) {
  const columns = new Int32Array(await inflate(clip.vehicles));
  const green = new Uint8Array(await inflate(clip.green));
  const rows = columns.length / 7;
  const lanes = green.length / clip.times.length;
  let row = 0;
  return clip.times.map((time, frame) => {
    const vehicles = new Map();
    for (const end = row + clip.counts[frame]; row < end; row++) {
      const [id, x, y, length, width, degrees, standing] = Array.from({ length: 7 }, (_, i) => columns[i * rows + row]);
      vehicles.set(id, { x: x / 10, y: y / 10, length: length / 10, width: width / 10, degrees, standing });
    }
    return { time, vehicles, green: green.subarray(frame * lanes, (frame + 1) * lanes) };
  });
}

function polyline(points) {
  const path = new Path2D();
  for (const [x, y] of points) path.lineTo(x, y);
  return path;
}

// Plays one clip at a time, and keeps its place when the clip changes, so that controllers can be compared.
class Player {
  constructor(root, map) {
    for (const name of ["play", "seek", "speed", "status"]) this[name] = root.querySelector(`.${name}`);
    this.canvas = root.querySelector("canvas");
    this.lanes = map.lanes.map((lane) => ({ ...lane, path: polyline(lane.points) }));
    this.crossings = map.intersections.map((each) => polyline(each.outline));
    this.frames = [];
    this.position = 0;
    this.frameView();
    this.listen();
    this.setPlaying(!matchMedia("(prefers-reduced-motion: reduce)").matches);
    requestAnimationFrame((now) => this.tick(now, now));
  }

  frameView() {
    const signalised = this.lanes.filter((lane) => lane.signalised);
    const stops = (signalised.length ? signalised : this.lanes).map((lane) => lane.points.at(-1));
    const [xs, ys] = [0, 1].map((axis) => stops.map((stop) => stop[axis]).sort((a, b) => a - b));
    this.centre = [xs, ys].map((values) => (values[0] + values.at(-1)) / 2);
    this.extent = [xs, ys].map((values) => values.at(-1) - values[0] + CLOSE_UP_METRES);
    this.zoom = 1;
  }

  get scale() {
    return this.zoom * Math.min(this.canvas.clientWidth / this.extent[0], this.canvas.clientHeight / this.extent[1]);
  }

  listen() {
    const { canvas } = this;
    const redraw = (handler) => (event) => {
      handler(event);
      this.draw();
    };
    this.play.onclick = () => this.setPlaying(!this.playing);
    this.seek.oninput = redraw(() => (this.position = Number(this.seek.value)));
    canvas.ondblclick = redraw(() => this.frameView());
    canvas.onwheel = redraw((event) => {
      event.preventDefault();
      this.zoom = Math.min(200, Math.max(0.1, this.zoom * Math.exp(-event.deltaY / 500)));
    });
    canvas.onpointermove = redraw((event) => {
      if (!event.buttons) return;
      this.centre = [this.centre[0] - event.movementX / this.scale, this.centre[1] + event.movementY / this.scale];
    });
    new ResizeObserver(() => this.draw()).observe(canvas);
    new IntersectionObserver((entries) => (this.visible = entries.at(-1).isIntersecting)).observe(canvas);
  }

  setPlaying(playing) {
    this.playing = playing;
    this.play.textContent = playing ? "Pause" : "Play";
  }

  async show(clip) {
    this.clip = clip;
    const frames = clip ? await unpack(clip) : [];
    if (this.clip !== clip) return; // a later click has won
    this.frames = frames;
    this.seek.max = Math.max(frames.length - 1, 0);
    this.draw();
  }

  tick(now, before) {
    if (this.playing && this.visible && this.frames.length > 1) {
      const seconds = (Math.min(now - before, 200) / 1000) * this.speed.value;
      this.position += seconds / (this.frames[1].time - this.frames[0].time);
      this.position %= this.frames.length - 1;
      this.draw();
    }
    requestAnimationFrame((next) => this.tick(next, now));
  }

  draw() {
    const { canvas, frames } = this;
    [canvas.width, canvas.height] = [canvas.clientWidth * devicePixelRatio, canvas.clientHeight * devicePixelRatio];
    const pen = canvas.getContext("2d");
    pen.translate(canvas.width / 2, canvas.height / 2);
    pen.scale(this.scale * devicePixelRatio, -this.scale * devicePixelRatio);
    pen.translate(-this.centre[0], -this.centre[1]);
    this.drawRoads(pen);
    if (!frames.length) {
      this.status.textContent = "This point has no replay.";
      return;
    }
    const index = Math.min(Math.floor(this.position), frames.length - 1);
    const frame = frames[index];
    this.drawVehicles(pen, frame, frames[index + 1] ?? frame, this.position % 1);
    this.drawLights(pen, frame);
    const standing = [...frame.vehicles.values()].filter((vehicle) => vehicle.standing).length;
    this.status.textContent = `${Math.round(frame.time)} s: ${standing} of ${frame.vehicles.size} standing (amber)`;
    this.seek.value = this.position;
  }

  drawRoads(pen) {
    for (const [colour, margin] of [[PAINT.marking, 0.2], [PAINT.road, -0.3]]) {
      pen.strokeStyle = colour;
      for (const lane of this.lanes) {
        pen.lineWidth = Math.max(lane.width + margin, 1 / this.scale);
        pen.stroke(lane.path);
      }
    }
    pen.fillStyle = PAINT.road;
    for (const crossing of this.crossings) pen.fill(crossing);
  }

  drawLights(pen, frame) {
    this.lanes.forEach((lane, i) => {
      if (!lane.signalised) return;
      pen.fillStyle = frame.green[i] ? PAINT.green : PAINT.red;
      pen.beginPath();
      pen.arc(...lane.points.at(-1), Math.max(lane.width * 0.42, 1 / this.scale), 0, 2 * Math.PI);
      pen.fill();
    });
  }

  drawVehicles(pen, frame, following, share) {
    for (const [id, now] of frame.vehicles) {
      const next = following.vehicles.get(id) ?? now;
      const turn = ((next.degrees - now.degrees + 540) % 360) - 180;
      const [length, width] = [now.length, now.width].map((metres) => Math.max(metres, 2 / this.scale));
      pen.save();
      pen.translate(now.x + share * (next.x - now.x), now.y + share * (next.y - now.y));
      pen.rotate(((now.degrees + share * turn) * Math.PI) / 180);
      pen.fillStyle = now.standing ? PAINT.standing : PAINT.moving;
      pen.fillRect(-length, -width / 2, length, width);
      pen.restore();
    }
  }
}
