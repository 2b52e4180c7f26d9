"use strict";

// Users' names reach the page through textContent only, so they stay text.
function element(tag, ...children) {
  const node = document.createElement(tag);
  node.append(...children);
  return node;
}

const OPTIONS = { responsive: true, displayModeBar: false, showTips: false };
const HIGHLIGHT = {
  mode: "lines+markers",
  x: [],
  y: [],
  hoverinfo: "skip",
  showlegend: false,
  line: { color: "#e4002b", width: 3 },
  marker: { symbol: "circle-open", size: 24, color: "#e4002b", line: { width: 2.5 } },
};

function highlight(chart, index) {
  const traces = chart.data.slice(0, -1);
  const chosen = (axis) => traces.flatMap((trace) => trace[axis].filter((_, i) => trace.customdata[i] === index));
  Plotly.restyle(chart, { x: [chosen("x")], y: [chosen("y")] }, traces.length);
}

async function copy(line) {
  const [code, button] = line.children;
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = "Press Ctrl+C"; // pages served over plain HTTP have no clipboard
  }
}

function setUp(section) {
  const find = (selector) => section.querySelector(selector);
  const data = JSON.parse(find("script").textContent);
  const charts = [...section.querySelectorAll(".front")];
  const player = data.map && new Player(find(".player"), data.map);
  const menu = find(".choice");

  function choose(index) {
    const choice = data.choices[index];
    menu.value = index;
    const values = choice.values.map(([name, value]) => element("div", element("dt", name), element("dd", value)));
    find(".values").replaceChildren(...values);
    for (const kind of ["python", "shell"]) {
      const line = find(`.${kind}`);
      line.hidden = !choice[kind];
      line.firstChild.textContent = choice[kind];
      line.lastChild.textContent = "Copy";
      line.lastChild.onclick = () => copy(line);
    }
    for (const chart of charts) highlight(chart, index);
    player?.show(choice.clip);
  }

  menu.append(...data.choices.map((choice, index) => new Option(choice.name, index)));
  menu.onchange = () => choose(Number(menu.value));
  charts.forEach((chart, i) => {
    Plotly.newPlot(chart, [...data.fronts[i].data, { ...HIGHLIGHT }], data.fronts[i].layout, OPTIONS);
    chart.on("plotly_click", ({ points: [{ customdata }] }) => {
      if (customdata in data.choices) choose(customdata); // an outside front's points have no policy to choose
    });
  });
  Plotly.newPlot(find(".curves"), data.curves.data, data.curves.layout, OPTIONS);
  choose(data.first);
  for (const chart of charts) Plotly.Plots.resize(chart); // the card beside it has set the row's height
}

document.querySelectorAll("section").forEach(setUp);
