"use strict";
// Reads the clips of replays.py, whose arrays are packed by packing.py.

const POSE_COLUMNS = ["vehicle", "frame", "x", "y", "length", "width", "degrees", "standing"];

async function inflate(base64) {
  const bytes = Uint8Array.from(atob(base64), (character) => character.charCodeAt(0));
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Uint8Array(await new Response(stream).arrayBuffer());
}

function unpackSmooth(bytes) {
  const count = bytes.length / 4;
  const numbers = new Int32Array(count);
  for (let i = 0, slope = 0, number = 0; i < count; i++) {
    const folded =
      bytes[i] | (bytes[count + i] << 8) | (bytes[2 * count + i] << 16) | (bytes[3 * count + i] << 24);
    slope += (folded >>> 1) ^ -(folded & 1);
    numbers[i] = number += slope;
  }
  return numbers;
}

function splitRows(array, count) {
  const size = array.length / count;
  return Array.from({ length: count }, (_, row) => array.subarray(row * size, (row + 1) * size));
}

// `poses` has an array for each column, and each of `frames` lists its rows of those and its lanes' greens.
// `movements` has an array of greens, step by step, for each movement of each junction.
async function unpackClip(clip, { frameTimes, stepTimes }) {
  const [packed, lanes, movements] = await Promise.all([clip.poses, clip.lanes, clip.movements].map(inflate));
  const columns = splitRows(unpackSmooth(packed), POSE_COLUMNS.length);
  const poses = Object.fromEntries(POSE_COLUMNS.map((name, i) => [name, columns[i]]));
  const frames = splitRows(lanes, frameTimes.length).map((green) => ({ green, rows: [] }));
  poses.frame.forEach((frame, row) => frames[frame].rows.push(row));
  return { poses, frames, movements: splitRows(movements, movements.length / stepTimes.length) };
}
