"use strict";

const PAGE_ROWS = 15;

// The table of the points and rules that meet the bounds, a page at a time.
class PointsTable {
  #page = 0;
  #order = null; // { column, sign }, where a sign of 1 is ascending

  constructor(card, state) {
    this.state = state;
    const find = (selector) => card.querySelector(selector);
    [this.head, this.body, this.count] = [find("thead"), find("tbody"), find(".count")];
    [this.previous, this.next, this.everyMetric] = [
      find(".previous"),
      find(".next"),
      find(".more-columns input"),
    ];
    this.headings = state.columns.map((column) => this.#heading(column));
    this.head.append(html("tr", {}, html("th", { scope: "col" }, "point"), ...this.headings));
    find(".more-columns").hidden = state.columns.every((column) => column.isMain);
    this.everyMetric.onchange = () => this.#draw();
    this.previous.onclick = () => this.#turnTo(this.#page - 1);
    this.next.onclick = () => this.#turnTo(this.#page + 1);
    state.watch(["bounds"], () => this.#list());
    state.watch(["chosen"], () => this.#followChoice());
  }

  #heading(column) {
    const button = html(
      "button",
      { "aria-label": titleOf(column) },
      html("span", {}, column.name),
      html("small", {}, column.unit && `(${column.unit})`),
    );
    button.onclick = () => {
      const bestFirst = column.better === "more" ? -1 : 1;
      this.#order = { column, sign: this.#order?.column === column ? -this.#order.sign : bestFirst };
      this.#list();
    };
    return html("th", { scope: "col" }, button);
  }

  #list() {
    this.points = this.state.choices.filter((point) => this.state.meetsBounds(point));
    if (this.#order) {
      const { column, sign } = this.#order;
      const key = ({ values }) =>
        values[column.number] === null ? Number.MAX_VALUE : sign * values[column.number];
      this.points.sort((a, b) => key(a) - key(b));
    }
    this.#turnTo(0);
  }

  #turnTo(page) {
    const last = Math.max(Math.ceil(this.points.length / PAGE_ROWS) - 1, 0);
    this.#page = clamp(page, 0, last);
    this.previous.hidden = this.next.hidden = last === 0;
    // A disabled button would drop the keyboard's focus.
    this.previous.setAttribute("aria-disabled", this.#page === 0);
    this.next.setAttribute("aria-disabled", this.#page === last);
    this.#draw();
  }

  // Within a page the rows stay, and so does the focus on one of them.
  #followChoice() {
    const place = this.points.indexOf(this.state.chosen);
    const page = Math.floor(place / PAGE_ROWS);
    if (place >= 0 && page !== this.#page) this.#turnTo(page);
    for (const radio of this.body.querySelectorAll("input"))
      radio.checked = Number(radio.value) === this.state.chosen.number;
  }

  #isShown(column) {
    const isInUse =
      this.#order?.column === column || this.state.bounds.some((bound) => bound.column === column);
    return column.isMain || this.everyMetric.checked || isInUse;
  }

  #draw() {
    const { columns } = this.state;
    this.headings.forEach((heading, i) => {
      const sign = this.#order?.column === columns[i] ? this.#order.sign : 0;
      heading.hidden = !this.#isShown(columns[i]);
      heading.setAttribute("aria-sort", ["descending", "none", "ascending"][sign + 1]);
    });
    const first = this.#page * PAGE_ROWS;
    const points = this.points.slice(first, first + PAGE_ROWS);
    const shown = columns.filter((column) => this.#isShown(column));
    setChildren(
      this.body,
      points.map((point) => this.#row(point, shown)),
    );
    // A short last page keeps a whole page's height, so that nothing below moves when the page turns.
    this.body.parentElement.style.setProperty("--absent-rows", this.#page ? PAGE_ROWS - points.length : 0);
    this.count.textContent = this.#countText(first, points.length);
  }

  #countText(first, shown) {
    const [listed, all] = [this.points.length, this.state.choices.length];
    const total = this.state.bounds.length ? `${listed} of ${all} within the bounds` : `${all} in all`;
    return shown < listed ? `${total}; rows ${first + 1} to ${first + shown}` : total;
  }

  #row(point, columns) {
    const radio = html("input", {
      type: "radio",
      name: this.state.id,
      value: point.number,
      autocomplete: "off",
    });
    radio.checked = point === this.state.chosen;
    const name = html(
      "th",
      { scope: "row" },
      html("label", {}, radio, html("span", {}, this.state.labelOf(point))),
    );
    const cells = columns.map((column) => html("td", {}, ...measureNodes(point, column)));
    const row = html("tr", { class: point.series.kind }, name, ...cells);
    row.onclick = radio.onchange = () => point === this.state.chosen || this.state.set("chosen", point);
    return row;
  }
}
