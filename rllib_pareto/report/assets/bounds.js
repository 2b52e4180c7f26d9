"use strict";

// The rows in which the reader bounds columns. A row counts once it has a number.
class BoundsEditor {
  #rows = new Set();

  constructor(root, state) {
    this.state = state;
    this.list = root.querySelector(".bound-list");
    this.addButton = root.querySelector(".add-bound");
    this.addButton.onclick = () => this.#addRow().column.focus();
    this.#addRow();
  }

  #addRow() {
    const { columns } = this.state;
    const control = (tag, label, attributes, ...children) =>
      html(tag, { "aria-label": label, autocomplete: "off", ...attributes }, ...children);
    const row = {
      column: control(
        "select",
        "Column to bound",
        {},
        ...columns.map((column) => new Option(titleOf(column), column.number)),
      ),
      sign: control("select", "Kind of bound", {}, new Option("at most", -1), new Option("at least", 1)),
      limit: control("input", "Limit", { type: "number", step: "any", placeholder: "any" }),
    };
    const remove = html("button", { "aria-label": "Remove this bound" }, "×");
    const node = html("div", { class: "bound" }, row.column, row.sign, row.limit, remove);
    row.sign.value = columns[0].better === "more" ? 1 : -1;
    node.oninput = () => this.#publish();
    remove.onclick = () => {
      this.#rows.delete(row);
      node.remove();
      this.addButton.focus();
      this.#publish();
    };
    this.#rows.add(row);
    this.list.append(node);
    return row;
  }

  #publish() {
    const bounds = [...this.#rows].map(({ column, sign, limit }) => ({
      column: this.state.columns[column.value],
      sign: Number(sign.value),
      limit: limit.valueAsNumber,
    }));
    this.state.set(
      "bounds",
      bounds.filter(({ limit }) => !Number.isNaN(limit)),
    );
  }
}
