const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const FLAGS = ["measured", "suspect", "filled", "held", "missing"];
const [MEASURED, SUSPECT, FILLED, HELD, MISSING] = FLAGS.keys();
const colour = (name) => getComputedStyle(document.documentElement).getPropertyValue(`--${name}`);
data.series.sort((a, b) => a.name.localeCompare(b.name, "en", { numeric: true }));
const plotted = data.series.filter((series) => series.plot);

const digits = (value, count = 3) => String(+value.toPrecision(count));
const percent = (share) => `${Math.round(100 * share)}%`;
const moment = (seconds) => new Date(seconds * 1000).toISOString().slice(0, 19).replace("T", " ");

function duration(seconds) {
  const units = [[86400, "d"], [3600, "h"], [60, "min"]];
  const [size, unit] = units.find(([size]) => seconds >= size) ?? [1, "s"];
  return `${digits(seconds / size)} ${unit}`;
}

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).arrayBuffer();
}

function child(parent, tag, text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.textContent = text;
  return element;
}

/** Clears a canvas, sharp at the screen's resolution, and returns its pen and width. */
function surface(canvas, height, width = canvas.clientWidth) {
  Object.assign(canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
  Object.assign(canvas.style, { height: `${height}px` });
  const pen = canvas.getContext("2d");
  pen.scale(devicePixelRatio, devicePixelRatio);
  pen.font = "12px system-ui, sans-serif";
  return [pen, width];
}

function ticks(from, to, step) {
  const first = Math.ceil(from / step);
  return Array.from({ length: Math.min(Math.floor(to / step) - first + 1, 50) }, (_, at) => (first + at) * step);
}

function timeAxis(pen, [from, to], x, y, width) {
  const steps = [1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, 86400, 2 * 86400, 7 * 86400, 28 * 86400];
  const least = ((to - from) * 110) / width;
  const step = steps.find((each) => each >= least) ?? Math.ceil(least / 86400) * 86400;
  Object.assign(pen, { fillStyle: "#555", textAlign: "center", textBaseline: "top" });
  for (const time of ticks(from, to, step)) {
    const [day, clock] = moment(time).split(" ");
    pen.fillRect(x(time), y, 1, 4);
    pen.fillText(time % 86400 ? clock.slice(0, step < 60 ? 8 : 5) : day, x(time), y + 6);
  }
}

// The map of gaps.

const MAP_LEFT = 190;
const rowHeight = plotted.length > 60 ? 4 : plotted.length > 25 ? 12 : 18;

async function drawMap() {
  const maps = await Promise.all(plotted.map(async (series) => new Uint8Array(await unpack(series.map))));
  const [pen, width] = surface(byId("map"), rowHeight * plotted.length);
  const span = width - MAP_LEFT - 40;
  const colours = FLAGS.map(colour);
  maps.forEach((shares, row) => {
    const bins = shares.length / FLAGS.length;
    shares.forEach((share, at) => {
      if (!share) return;
      const [flag, bin] = [Math.floor(at / bins), at % bins];
      const [left, right] = [bin, bin + 1].map((each) => Math.round(MAP_LEFT + (each * span) / bins));
      pen.globalAlpha = flag === MEASURED ? 1 : Math.min((flag === SUSPECT ? 0.5 : 0.1) + share / 255, 1);
      pen.fillStyle = colours[flag];
      pen.fillRect(left, row * rowHeight, right - left, rowHeight - 1);
    });
    if (row % Math.ceil(12 / rowHeight)) return;
    Object.assign(pen, { globalAlpha: 1, fillStyle: "#333", textAlign: "right", textBaseline: "top" });
    const { name } = plotted[row];
    pen.fillText(name.length > 30 ? `…${name.slice(-29)}` : name, MAP_LEFT - 6, row * rowHeight + rowHeight / 12, MAP_LEFT - 6);
  });
  const [from, to] = data.extent;
  timeAxis(surface(byId("map-axis"), 22)[0], data.extent, (time) => MAP_LEFT + ((time - from) / (to - from)) * span, 0, span);
}

// The plot of one series.

const [LEFT, RIGHT, HEIGHT, BOTTOM] = [64, 40, 340, 316];
const plot = byId("plot");
let shown, view, dragged;

async function show(series) {
  const table = new Float64Array(await unpack(series.plot));
  const count = table.length / 5;
  const [time, flag, value, below, above] = [0, 1, 2, 3, 4].map((row) => table.subarray(row * count, (row + 1) * count));
  for (let at = 1; at < count; at++) time[at] += time[at - 1];
  shown = { series, time, flag, value, below, above };
  byId("series").selectedIndex = plotted.indexOf(series);
  zoom(view ?? data.extent);
}

/** The first cell at or after a time. */
function cellAt(time) {
  let [low, high] = [0, shown.time.length - 1];
  while (low < high) {
    const middle = (low + high) >> 1;
    [low, high] = shown.time[middle] < time ? [middle + 1, high] : [low, middle];
  }
  return low;
}

const timeAt = (pixel) => view[0] + ((pixel - LEFT) / (plot.clientWidth - LEFT - RIGHT)) * (view[1] - view[0]);

function zoom([from, to]) {
  view = [Math.max(from, -3e9), Math.min(Math.max(to, from + 0.01), 4e10)];
  const thinned = shown.series.thinned ? " This plot is thinned to its extremes." : "";
  byId("range").textContent = `${moment(view[0])} to ${moment(view[1])}, in ${data.zone}.${thinned}`;
  drawPlot();
}

function drawPlot() {
  const { time, flag, value, below, above } = shown;
  const [pen, width] = surface(plot, HEIGHT);
  const first = Math.max(cellAt(view[0]) - 1, 0);
  const cells = Array.from({ length: cellAt(view[1]) - first + 1 }, (_, at) => first + at);
  let [least, most] = [Infinity, -Infinity];
  for (const at of cells) {
    if (flag[at] !== MISSING) [least, most] = [Math.min(least, value[at] + below[at]), Math.max(most, value[at] + above[at])];
  }
  const room = (most - least) / 20 || 1;
  const x = (t) => LEFT + ((t - view[0]) / (view[1] - view[0])) * (width - LEFT - RIGHT);
  const y = (v) => BOTTOM - ((v - least + room) / (most - least + 2 * room)) * BOTTOM;

  const power = 10 ** Math.floor(Math.log10(3 * room));
  Object.assign(pen, { textAlign: "right", textBaseline: "middle" });
  for (const level of ticks(least - room, most + room / 2, power * [1, 2, 5, 10].find((each) => each * power >= 3 * room))) {
    pen.fillStyle = "#eee";
    pen.fillRect(LEFT, y(level), width - LEFT - RIGHT, 1);
    pen.fillStyle = "#555";
    pen.fillText(digits(level, 9), LEFT - 6, y(level), LEFT - 6);
  }
  timeAxis(pen, view, x, BOTTOM, width);
  pen.rect(LEFT, 0, width - LEFT - RIGHT, BOTTOM);
  pen.clip();

  // A stretch between two cells takes the colour of the less certain one.
  const band = new Path2D();
  const [lines, dots] = [0, 1].map(() => FLAGS.map(() => new Path2D()));
  const close = cells.length < width / 4;
  for (const at of cells.filter((each) => flag[each] !== MISSING)) {
    const [here, there, next] = [x(time[at]), x(time[at + 1]), at + 1];
    if (close || flag[at] === SUSPECT) {
      dots[flag[at]].moveTo(here + 2.5, y(value[at]));
      dots[flag[at]].arc(here, y(value[at]), 2.5, 0, 7);
    }
    if (!(flag[next] < MISSING)) continue;
    const kind = Math.max(flag[at], flag[next]);
    lines[kind].moveTo(here, y(value[at]));
    lines[kind].lineTo(there, y(value[next]));
    if (kind !== FILLED) continue;
    band.moveTo(here, y(value[at] + below[at]));
    band.lineTo(here, y(value[at] + above[at]));
    band.lineTo(there + 0.5, y(value[next] + above[next]));
    band.lineTo(there + 0.5, y(value[next] + below[next]));
  }
  pen.fillStyle = colour("interval");
  pen.fill(band);
  for (const kind of [MEASURED, FILLED, HELD, SUSPECT]) {
    pen.strokeStyle = colour(kind === MEASURED ? "reading" : FLAGS[kind]);
    pen.fillStyle = kind >= FILLED ? "#fff" : pen.strokeStyle; // hollow, for those who can't tell the colours apart
    pen.lineWidth = 1.3;
    pen.stroke(lines[kind]);
    pen.fill(dots[kind]);
    pen.stroke(dots[kind]);
  }
  pen.fillStyle = "#1f3a5f22";
  if (dragged) pen.fillRect(dragged[0], 0, dragged[1] - dragged[0], BOTTOM);
}

function nextGap() {
  const { time, flag } = shown;
  const whole = view[1] - view[0] >= data.extent[1] - data.extent[0];
  const begins = (_, at) => flag[at] >= FILLED && !(flag[at - 1] >= FILLED);
  const later = time.findIndex((each, at) => begins(each, at) && each > (view[0] + view[1]) / 2);
  const start = whole || later < 0 ? time.findIndex(begins) : later;
  if (start < 0) return;
  let end = start;
  while (flag[end + 1] >= FILLED) end++;
  const around = Math.max(end - start, 20);
  const reach = (time[Math.min(end + around, time.length - 1)] - time[Math.max(start - around, 0)]) / 2;
  const middle = (time[start] + time[end]) / 2 + 0.001;
  zoom([middle - reach, middle + reach]);
}

function describe(pixel) {
  const { time, flag, value, below, above } = shown;
  const after = cellAt(timeAt(pixel));
  const at = after - (timeAt(pixel) - time[after - 1] < time[after] - timeAt(pixel));
  const interval = flag[at] === FILLED ? ` (${digits(value[at] + below[at], 5)} to ${digits(value[at] + above[at], 5)})` : "";
  const number = flag[at] === MISSING ? "" : ` ${flag[at] === FILLED ? digits(value[at], 5) : value[at]}`;
  byId("readout").textContent = `${moment(time[at])}: ${FLAGS[flag[at]]}${number}${interval}`;
}

function listen() {
  plot.onpointerdown = (event) => {
    plot.setPointerCapture(event.pointerId);
    dragged = [event.offsetX, event.offsetX];
  };
  plot.onpointermove = (event) => {
    describe(event.offsetX);
    if (!dragged) return;
    dragged[1] = event.offsetX;
    drawPlot();
  };
  plot.onpointerup = () => {
    const [from, to] = (dragged ?? [0, 0]).sort((a, b) => a - b);
    dragged = null;
    zoom(to - from > 4 ? [timeAt(from), timeAt(to)] : view);
  };
  plot.onwheel = (event) => {
    event.preventDefault();
    const fixed = timeAt(event.offsetX);
    zoom(view.map((end) => fixed + (end - fixed) * 1.25 ** Math.sign(event.deltaY)));
  };
  plot.ondblclick = byId("reset").onclick = () => zoom(data.extent);
  byId("next").onclick = nextGap;
  byId("series").onchange = (event) => show(plotted[event.target.selectedIndex]);
  const mapRow = (event) => plotted[Math.min(Math.floor(event.offsetY / rowHeight), plotted.length - 1)];
  byId("map").onclick = (event) => show(mapRow(event));
  byId("map").onmousemove = (event) => (event.target.title = mapRow(event).name);
  onresize = () => drawMap().then(drawPlot);
}

// The words and the tables.

/** Each column is a heading, a value to sort by, and how to write that value. */
function table(element, rows, columns) {
  const head = child(child(element, "thead"), "tr");
  const body = child(element, "tbody");
  const lines = rows.map((series) => {
    const line = child(body, "tr");
    for (const [, valueOf, written = String] of columns) {
      child(line, "td", valueOf(series) == null ? "" : written(valueOf(series)));
    }
    line.onclick = () => series.plot && show(series).then(() => plot.scrollIntoView({ block: "center" }));
    return [series, line];
  });
  for (const [heading, valueOf] of columns) {
    let way = 1;
    child(head, "th", heading).onclick = () => {
      way = -way;
      lines.sort(([a], [b]) => way * (((valueOf(a) ?? -1) > (valueOf(b) ?? -1)) - ((valueOf(a) ?? -1) < (valueOf(b) ?? -1))));
      for (const [, line] of lines) body.append(line);
    };
  }
}

document.title = `Backfill of ${data.title}`;
byId("title").textContent = data.title;
byId("verdict").textContent =
  data.toLinear === null
    ? "There was too little here to measure the error on."
    : `On ${data.hidden} hidden readings, the error of ${data.method} was ${data.toLinear.toFixed(2)} times that of ` +
      `a straight line, and its 90% intervals held ${percent(data.coverage)} of them.`;
for (const line of data.summary) child(byId("summary"), "li", line);

const name = ["Series", (series) => series.name + (series.treatment && ` (${series.treatment})`)];
const count = (heading, flag) => [heading, (series) => series.counts[flag]];
const suspects = data.series.filter((series) => series.suspect || series.codes);
suspects.sort((a, b) => b.counts[SUSPECT] + b.codes - a.counts[SUSPECT] - a.codes);
byId("suspect-note").textContent = suspects.length
  ? "Suspect readings are kept as they came, but help no fill. Error codes and failed reads count as gaps."
  : "No reading was suspect, and there were no error codes.";
if (suspects.length) {
  table(byId("suspects"), suspects, [
    name,
    count("Suspect readings", SUSPECT),
    ["Share", ({ counts }) => counts[SUSPECT] / (counts[MEASURED] + counts[SUSPECT] || 1), percent],
    ["First", (series) => series.suspect?.[0], moment],
    ["Last", (series) => series.suspect?.[1], moment],
    ["Error codes", (series) => series.codes],
  ]);
}
table(byId("errors"), data.series, [
  name,
  ["Period", (series) => series.period, (period) => (period ? duration(period) : "none")],
  count("Measured", MEASURED),
  ["Filled or held", ({ counts }) => counts[FILLED] + counts[HELD]],
  count("Left empty", MISSING),
  ["Hidden", (series) => series.hidden],
  ["Error", (series) => series.error, digits],
  ["Of a straight line", (series) => series.lineError, digits],
  ["In the interval", (series) => series.coverage, percent],
]);

if (plotted.length) {
  for (const series of plotted) child(byId("series"), "option", series.name);
  await drawMap();
  await show(plotted.reduce((most, each) => (each.counts[FILLED] > most.counts[FILLED] ? each : most)));
  listen();
}
