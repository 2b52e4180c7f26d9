"use strict";
// Starts each section once every script is in. Its data is a `PageData` of sections.py.

function setUpSection(section) {
  const find = (selector) => section.querySelector(selector);
  const data = JSON.parse(find("script").textContent);
  const state = new State(section.id, data);
  setUpDetails(find(".details"), state);
  new FrontCard(find(".front"), state);
  new BoundsEditor(find(".bounds"), state);
  new PointsTable(find(".points"), state);
  if (data.replays) new ReplayCard(find(".replay"), state);
  new LearningCard(find(".learning"), data.learning);
  section.querySelectorAll(".scroll").forEach(showOverflow);
}

addEventListener("DOMContentLoaded", () => document.querySelectorAll("section").forEach(setUpSection));
