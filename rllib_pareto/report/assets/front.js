"use strict";

const MOST_SCATTERED_OBJECTIVES = 3; // with more, the chart opens as parallel coordinates

// Of some points' values, with as much of their error bars as does not squeeze them.
function rangeOf(points, { number }) {
  const known = points.filter(({ values }) => values[number] !== null);
  const range = extent(known.map(({ values }) => values[number]));
  const ends = known.flatMap(({ values, errors }) =>
    [-1, 1].map((side) => values[number] + side * (errors[number] ?? 0)),
  );
  return extent([...range, ...ends.map((end) => clamp(end, ...padded(range, 0.2)))]);
}

// The points that a chart opens on: the front, and the rules near enough not to squeeze it.
// A lone point gives no scale, so it is shown beside the best rule.
function framedPoints(state, columns) {
  const front = state.points.filter((point) => point.isFramed);
  if (front.length === 1 && state.bestRule) front.push(state.bestRule);
  const ranges = columns.map(({ number }) => extent(front.map(({ values }) => values[number])));
  const isClose = (point) => columns.every((column, i) => isNear(point.values[column.number], ranges[i]));
  return [...front, ...state.points.filter((point) => point.series.kind === "rule" && isClose(point))];
}

// The card with the chart of the front and its menus.
class FrontCard {
  constructor(card, state) {
    Object.assign(this, { card, state });
    const { objectives, columns } = state;
    this.form = card.querySelector(".form");
    this.form.hidden = objectives.length < MOST_SCATTERED_OBJECTIVES;
    this.form.value = objectives.length > MOST_SCATTERED_OBJECTIVES ? "parallel" : "scatter";
    this.menus = [".x-axis", ".y-axis"].map((selector) => card.querySelector(selector));
    this.menus.forEach((menu, axis) => {
      const text = (column) => titleOf(column) + (column.better ? `, ${column.better} is better` : "");
      setChildren(
        menu,
        columns.map((column) => new Option(text(column), column.number)),
      );
      menu.value = Math.min(axis, columns.length - 1);
    });
    for (const menu of [this.form, ...this.menus]) menu.onchange = () => this.#arrange();
    card.querySelector(".legend").append(...frontLegend(state));
    card.querySelector(".zoom-all").onclick = () => this.#frame(state.points);
    card.style.setProperty("--rows-height", `${objectives.length * ROW_PIXELS}px`);
    this.chart = new Chart(card, this);
    this.#arrange();
    state.watch(["chosen"], () => this.#reveal(state.chosen));
    state.watch(["bounds"], () => this.chart.draw());
  }

  get #columns() {
    return this.scatter?.columns ?? this.state.objectives;
  }

  #arrange() {
    const isScatter = this.form.value === "scatter";
    this.card.classList.toggle("is-parallel", !isScatter);
    this.scatter = isScatter
      ? new Scatter(
          this.state,
          this.menus.map((menu) => this.state.columns[menu.value]),
        )
      : null;
    this.home();
    this.#reveal(this.state.chosen);
  }

  #frame(points) {
    this.chart.view.show(this.#columns.map((column) => padded(rangeOf(points, column))));
  }

  #reveal(point) {
    const position = this.#columns.map((column) => point.values[column.number]);
    this.chart.cursor = point;
    if (position.includes(null)) this.chart.draw();
    else this.chart.view.include(position);
  }

  home() {
    this.#frame(framedPoints(this.state, this.#columns));
  }

  draw(width, height) {
    const { view } = this.chart;
    return this.scatter?.draw(view, width, height) ?? drawParallel(this.state, view.ranges, width, height);
  }

  describe(point) {
    const figures = [...new Set(this.#columns)].map(
      (column) => `${titleOf(column)}: ${measureText(point, column)}`,
    );
    return [this.state.labelOf(point), ...figures];
  }

  // An outside front's points have no policy to choose.
  pick(point) {
    if (this.state.choices.includes(point)) this.state.set("chosen", point);
    else this.#reveal(point);
  }
}
