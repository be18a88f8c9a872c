// Names come from the network, so they only ever go into the page as text.
"use strict";

const MOST_ROWS = 300;
const HEIGHT = 220, LEFT = 58, RIGHT = 10, TOP = 10, BOTTOM = 22;
const byName = new Intl.Collator(undefined, { numeric: true }).compare;
const byId = (id) => document.getElementById(id);
const rows = new Map();
let chosen = new URLSearchParams(location.hash.slice(1)).get("node");
let status = null;

function make(tag, text = "", parent = null) {
  const element = document.createElement(tag);
  element.textContent = text;
  parent?.append(element);
  return element;
}

function draw(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [key, value] of Object.entries(attributes)) element.setAttribute(key, value);
  element.textContent = text;
  parent.append(element);
  return element;
}

const short = (number, digits = 5) => String(Number(number.toPrecision(digits)));

function duration(seconds) {
  const [size, unit] = [[3600, "h"], [60, "min"], [1, "s"]].find(([each]) => seconds >= 1.99 * each) ?? [1, "s"];
  return `${short(seconds / size, 3)} ${unit}`;
}

function clock(seconds, withSeconds, withDay) {
  const day = withDay ? { month: "short", day: "numeric" } : {};
  const time = { hour: "2-digit", minute: "2-digit", second: withSeconds ? "2-digit" : undefined, hourCycle: "h23" };
  return new Date(1000 * seconds).toLocaleString([], { ...day, ...time });
}

function multiples(step, low, high) {
  const first = Math.ceil(low / step), count = Math.min(Math.floor(high / step) - first + 1, 12);
  return Array.from({ length: count || 0 }, (_, k) => (first + k) * step);
}

function drawAxes(svg, width, [start, end], [low, high], x, y) {
  const power = 10 ** Math.floor(Math.log10((high - low) / 5));
  for (const value of multiples(power * ([1, 2, 5].find((each) => 6 * each * power >= high - low) ?? 10), low, high)) {
    draw(svg, "path", { class: "grid", d: `M${LEFT} ${y(value)}H${width - RIGHT}` });
    draw(svg, "text", { x: LEFT - 8, y: y(value) + 4, "text-anchor": "end" }, short(value, 8));
  }
  const least = (end - start) / Math.min(width / 120, 10);
  const step = [1, 5, 15, 60, 300, 900, 1800, 3600, 10800, 21600, 43200].find((each) => each >= least)
    ?? 86400 * Math.ceil(least / 86400);
  const zone = 60 * new Date(1000 * end).getTimezoneOffset();
  for (const local of multiples(step, start - zone, end - zone)) {
    const label = clock(local + zone, step < 60, step >= 21600), at = x(local + zone);
    if (at < width - 30) draw(svg, "text", { x: at, y: HEIGHT - 4, "text-anchor": "middle" }, label);
  }
}

function plot({ quantity, unit, period_s: period, points }, width) {
  const figure = make("figure"), caption = make("figcaption", "", figure);
  const [, lastValue, lastFlag] = points.at(-1);
  make("strong", quantity, caption);
  make("span", lastValue === null ? lastFlag : `${short(lastValue)} ${unit} · ${lastFlag}`, caption);
  const svg = draw(figure, "svg", { width, height: HEIGHT, role: "img", "aria-label": quantity });

  // A stray stamp or a suspect spike must not flatten the rest.
  const middle = points[points.length >> 1][0];
  points = points.filter(([time]) => Math.abs(time - middle) < 365 * 86400).slice(-Math.ceil(width / 6));
  const sound = points.filter(([, value, flag]) => value !== null && flag !== "suspect");
  const values = (sound.length ? sound : points).flatMap(([, value, , low, high]) => [low ?? value, high ?? value]);
  const least = Math.max(Math.min(...values), -1e300), most = Math.min(Math.max(...values), 1e300);
  const margin = Math.max(0.06 * (most - least), 1e-6 * Math.abs(most)) || 1;
  const low = least - margin, high = most + margin;
  const start = points[0][0], end = Math.max(points.at(-1)[0], start + 1);
  const x = (time) => LEFT + 4 + ((time - start) / (end - start)) * (width - LEFT - RIGHT - 8);
  const y = (value) => TOP + Math.min(Math.max((high - value) / (high - low), 0), 1) * (HEIGHT - TOP - BOTTOM);
  drawAxes(svg, width, [start, end], [low, high], x, y);

  const bar = Math.min(Math.max(x(start + period) - x(start), 2), 14);
  let line = "", joined = false;
  for (const [time, value, flag, below, above] of points) {
    if (below !== null) draw(svg, "path", { class: "interval", "stroke-width": bar, d: `M${x(time)} ${y(below)}V${y(above)}` });
    if (flag === "measured") line += `${joined ? "L" : "M"}${x(time)} ${y(value)}`;
    joined = flag === "measured";
  }
  draw(svg, "path", { class: "line", d: line });
  for (const [time, value, flag, below, above] of points) {
    const cx = x(time), cy = y(value);
    const d = { held: `M${cx - 2.5} ${cy - 2.5}h5v5h-5z`, suspect: `M${cx - 3} ${cy - 3}l6 6m0-6l-6 6`, missing: `M${cx} ${TOP}V${HEIGHT - BOTTOM}` }[flag];
    const mark = d ? draw(svg, "path", { class: flag, d }) : draw(svg, "circle", { class: flag, cx, cy, r: flag === "filled" ? 2.3 : 1.7 });
    const interval = below === null ? "" : ` (${short(below)} to ${short(above)})`;
    draw(mark, "title", {}, `${new Date(1000 * time).toLocaleString()}: ${value ?? ""} ${flag}${interval}`);
  }
  return figure;
}

// Rows are kept from one refresh to the next, so that focus and clicks survive it.
function rowOf(name) {
  if (!rows.has(name)) {
    const row = make("tr");
    make("button", name, make("td", "", row));
    for (let cell = 0; cell < 4; cell++) make("td", "", row);
    row.onclick = () => {
      chosen = name;
      history.replaceState(null, "", `#${new URLSearchParams({ node: name })}`);
      refresh();
    };
    rows.set(name, row);
  }
  return rows.get(name);
}

function showNodes() {
  const wanted = byId("filter").value.toLowerCase();
  const found = status.nodes.filter(({ node }) => node.toLowerCase().includes(wanted));
  const shown = found.slice(0, MOST_ROWS).map(({ node, state, loss, period_s: period, irregular, heard }) => {
    const row = rowOf(node), cells = row.cells;
    cells[1].textContent = cells[1].dataset.state = state;
    cells[2].textContent = loss === null ? "–" : `${Math.round(100 * loss)}%`;
    cells[3].textContent = period ? duration(period) : irregular ? "irregular" : "learning";
    const today = heard !== null && Math.abs(Date.now() / 1000 - heard) < 43200;
    cells[4].textContent = heard === null ? "–" : clock(heard, today, !today);
    node === chosen ? row.setAttribute("aria-current", "true") : row.removeAttribute("aria-current");
    return row;
  });
  const body = byId("nodes");
  if (shown.length !== body.rows.length || shown.some((row, at) => row !== body.rows[at])) body.replaceChildren(...shown);
  byId("note").textContent = !status.nodes.length ? "No reading has come yet."
    : found.length > MOST_ROWS ? `${found.length - MOST_ROWS} more; search for one to see it.` : "";
}

async function refresh() {
  const asked = chosen;
  let problems = ["The gateway does not answer, so this page is out of date."];
  const answer = await fetch(`status.json?${new URLSearchParams({ node: asked ?? "" })}`, { signal: AbortSignal.timeout(10000) })
    .then((response) => response.json()).catch(() => null);
  if (asked !== chosen) return;
  if (answer) {
    ({ problems } = status = answer);
    status.nodes.sort((a, b) => byName(a.node, b.node));
    if (chosen === null && status.nodes.length) {
      chosen = status.nodes[0].node;
      return refresh();
    }
    const counts = Object.entries(status.records).filter(([, count]) => count).map(([flag, count]) => `${count.toLocaleString()} ${flag}`);
    byId("totals").textContent = [`${status.nodes.length} node${status.nodes.length === 1 ? "" : "s"}`, ...counts].join(" · ");
    byId("chosen").textContent = chosen === null ? "" : `Node ${chosen}`;
    showNodes();
    const width = byId("plots").clientWidth;
    byId("plots").replaceChildren(...status.plots.filter(({ points }) => points.length).slice(0, 40).map((each) => plot(each, width)));
  }
  if (problems.join("") !== byId("problems").textContent) byId("problems").replaceChildren(...problems.map((each) => make("p", each)));
}

async function keepFresh() {
  try {
    if (!document.hidden) await refresh();
  } finally {
    setTimeout(keepFresh, 2000);
  }
}

byId("filter").oninput = () => status && showNodes();
keepFresh();
