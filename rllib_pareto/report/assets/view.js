"use strict";

const MOST_ZOOM = 1000;
const LEAST_ZOOM = 1e-4;

// The visible part of a plane. Places within it are shares of its width and height, from the lower left.
class View {
  constructor(onChange) {
    this.onChange = onChange;
    this.ranges = [
      [0, 1],
      [0, 1],
    ];
    this.zoomed = 1;
  }

  show(ranges) {
    this.zoomed = 1;
    this.#moveTo(ranges);
  }

  // What is at `place` stays there.
  zoom(factor, place = [0.5, 0.5]) {
    const allowed = clamp(this.zoomed * factor, LEAST_ZOOM, MOST_ZOOM) / this.zoomed;
    this.zoomed *= allowed;
    const fixed = this.positionAt(place);
    this.#moveTo(
      this.ranges.map((range, axis) => range.map((end) => fixed[axis] + (end - fixed[axis]) / allowed)),
    );
  }

  positionAt(place) {
    return place.map((share, axis) => scale([0, 1], this.ranges[axis])(share));
  }

  pan(shares) {
    this.#moveTo(
      this.ranges.map(([low, high], axis) => [low, high].map((end) => end + shares[axis] * (high - low))),
    );
  }

  contains(position) {
    return position.every((value, axis) => isWithin(value, this.ranges[axis]));
  }

  // Grows, along the axes that need it, until `position` is inside.
  include(position) {
    const grown = (range, axis) =>
      isWithin(position[axis], range) ? range : padded(extent([...range, position[axis]]));
    this.#moveTo(this.ranges.map(grown));
  }

  #moveTo(ranges) {
    this.ranges = ranges;
    this.onChange();
  }
}
