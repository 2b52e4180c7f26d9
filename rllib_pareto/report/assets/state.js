"use strict";

const BOUND_TOLERANCE = 1e-6; // as in `select`, since rewards are often float32

// A section's points and what the reader has made of them. Its parts talk to each other only through this.
class State {
  #listeners = [];

  constructor(id, data) {
    this.id = id;
    this.replays = data.replays;
    this.series = data.series.map((series, number) => ({ ...series, number }));
    this.columns = data.columns.map((column, number) => ({ ...column, number }));
    this.objectives = this.columns.filter((column) => column.better);
    this.points = data.points.map((point, number) => ({
      ...point,
      number,
      series: this.series[point.series],
      origin: data.origins[point.origin],
      clip: data.replays?.clips[number],
    }));
    this.choices = this.points.filter((point) => ["learned", "rule"].includes(point.series.kind));
    this.bestRule = this.points.find((point) => point.series.kind === "rule");
    this.bounds = [];
    this.chosen = this.#remembered("chosen") ?? this.points[data.first];
    const other = this.choices.find((point) => point.clip && point !== this.chosen);
    this.rival = this.#remembered("rival") ?? this.bestRule ?? other ?? this.chosen;
  }

  // Calls `listener` now, and whenever one of the keys is set.
  watch(keys, listener) {
    this.#listeners.push({ keys, listener });
    listener();
  }

  set(key, value) {
    this[key] = value;
    for (const { keys, listener } of this.#listeners) if (keys.includes(key)) listener();
    this.#remember();
  }

  meetsBounds(point) {
    return this.bounds.every(({ column, sign, limit }) => {
      const value = point.values[column.number];
      return value !== null && sign * (value - limit) >= -BOUND_TOLERANCE * Math.abs(limit);
    });
  }

  lacksReplay(point) {
    return Boolean(this.replays) && point.series.kind === "learned" && !point.clip;
  }

  labelOf(point) {
    return this.lacksReplay(point) ? `${point.name} (no replay)` : point.name;
  }

  // Makes a menu show and set "chosen" or "rival".
  bindMenu(menu, key) {
    setChildren(
      menu,
      this.choices.map((point) => new Option(this.labelOf(point), point.number)),
    );
    menu.onchange = () => this.set(key, this.points[menu.value]);
    this.watch([key], () => (menu.value = this[key].number));
  }

  // By name, since the file may have been written anew before a reload.
  #remembered(key) {
    return this.choices.find((point) => point.name === history.state?.[this.id]?.[key]);
  }

  #remember() {
    try {
      history.replaceState(
        { ...history.state, [this.id]: { chosen: this.chosen.name, rival: this.rival.name } },
        "",
      );
    } catch {
      // Safari refuses frequent calls, as when an arrow key is held. The next choice is kept again.
    }
  }
}
