"use strict";
// Building nodes. Children are appended as nodes or text and never parsed, so users' names stay text.

const COLOURS = 8; // report.css defines --colour-0 and so on

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

function html(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Unlike `replaceChildren`, it takes more nodes than a call can have arguments.
function setChildren(parent, nodes) {
  parent.replaceChildren();
  for (const node of nodes) parent.append(node);
  return parent;
}

function colourStyle(number) {
  return `color: var(--colour-${number % COLOURS})`;
}

function legendEntry(symbol, text) {
  const picture = svg("svg", { viewBox: "-9 -9 18 18", "aria-hidden": true }, symbol);
  return html("li", {}, picture, text);
}

// Marks a `.scroll` box while part of its table lies beyond its right edge.
function showOverflow(box) {
  const scroller = box.firstElementChild;
  const update = () =>
    box.classList.toggle("has-more", scroller.scrollLeft + scroller.clientWidth < scroller.scrollWidth - 1);
  const observer = new ResizeObserver(update);
  observer.observe(scroller);
  observer.observe(scroller.firstElementChild);
  scroller.addEventListener("scroll", update);
}
