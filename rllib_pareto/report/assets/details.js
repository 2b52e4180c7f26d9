"use strict";
// The card of the chosen point. It has the same parts for every point, so that choosing moves nothing below it.

function setUpDetails(card, state) {
  const columns = state.columns.filter((column) => column.isMain);
  const kinds = new Set(state.choices.flatMap((point) => Object.keys(point.origin.snippets)));
  const snippets = [...kinds].map((kind) => new Snippet(kind));
  for (const snippet of snippets) {
    snippet.button.onclick = () => {
      for (const other of snippets) other.resetButton();
      snippet.copy();
    };
  }
  card.querySelector(".snippets").append(...snippets.map((snippet) => snippet.root));
  state.bindMenu(card.querySelector(".choice"), "chosen");
  state.watch(["chosen"], () => {
    const point = state.chosen;
    const description = card.querySelector(".description");
    description.textContent = description.title = point.origin.description;
    const entry = (column) =>
      html("div", {}, html("dt", {}, titleOf(column)), html("dd", {}, ...measureNodes(point, column)));
    setChildren(card.querySelector(".values"), columns.map(entry));
    for (const snippet of snippets) snippet.show(point);
  });
}

function measureNodes(point, column) {
  const error = errorText(point.errors[column.number], column);
  return [valueText(point.values[column.number], column), ...(error ? [html("small", {}, error)] : [])];
}

// A line of code that runs the chosen point, with a button that copies it.
class Snippet {
  constructor(kind) {
    this.kind = kind;
    this.code = html("code");
    this.button = html("button", { "aria-live": "polite" });
    this.root = html("div", { class: "snippet", "data-kind": kind }, this.code, this.button);
  }

  show(point) {
    const parts = point.origin.snippets[this.kind];
    this.code.textContent = parts?.join(point.row) ?? "None for this point.";
    this.button.disabled = !parts;
    this.resetButton();
  }

  resetButton() {
    this.button.textContent = `Copy ${this.kind}`;
  }

  async copy() {
    try {
      await navigator.clipboard.writeText(this.code.textContent);
      this.button.textContent = "Copied";
    } catch {
      getSelection().selectAllChildren(this.code); // pages served over plain HTTP have no clipboard
      this.button.textContent = "Press Ctrl+C";
    }
  }
}
