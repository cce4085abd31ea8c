// The chart, as SVG that carries its own looks, so that it can be saved as it is.

const [GREY, RED] = ["#565d66", "#a32014"];
const SHAPES = {
  o: "m-1 0a1 1 0 1 0 2 0a1 1 0 1 0-2 0",
  s: "m-.9-.9h1.8v1.8h-1.8z",
  "^": "m0-1.2l1.1 2h-2.2z",
  D: "m0-1.2l1.2 1.2l-1.2 1.2l-1.2-1.2z",
  v: "m0 1.2l1.1-2h-2.2z",
  P: "m-.4-1.2h.8v.8h.8v.8h-.8v.8h-.8v-.8h-.8v-.8h.8z",
};

const label = (x, y, text, more = {}) => svg("text", { x, y, fill: GREY, "font-size": 12, ...more }, text);

function marker(style, x, y, hollow) {
  const size = hollow ? 4 : 3;
  const looks = { fill: hollow ? "#fff" : style.color, stroke: style.color, "stroke-width": hollow ? 0.4 : 0 };
  const transform = `translate(${x} ${y}) scale(${size})`;
  return svg("path", { d: SHAPES[style.marker], transform, class: hollow ? "partial" : "point", ...looks });
}

function stroke(style, d, width = 1.8) {
  const dashes = style.dashes.map((length) => 2 * length).join(" ") || "none";
  const looks = { stroke: style.color, "stroke-width": width, "stroke-dasharray": dashes, "stroke-linejoin": "round" };
  return svg("path", { d, fill: "none", ...looks });
}

const swatch = (style, x, y) => svg("g", {}, stroke(style, `M${x} ${y}h34`), marker(style, x + 17, y, false));

// Neighbouring points that pass a test, as runs.
function runsOf(points, test, length) {
  const runs = [];
  points.forEach((point, n) => {
    if (!test(point)) return;
    const joined = n && test(points[n - 1]) && Date.parse(point.day) - Date.parse(points[n - 1].day) < 1.5 * length;
    if (joined) runs.at(-1).push(point);
    else runs.push([point]);
  });
  return runs;
}

function valueTicks(highest, isShare) {
  const rough = Math.max((highest || (isShare ? 0.01 : 1)) / 5, isShare ? 0 : 1);
  const power = 10 ** Math.floor(Math.log10(rough));
  const step = power * [1, 2, 5, 10].find((times) => times * power >= rough * 0.999);
  return Array.from({ length: Math.max(1, Math.ceil(highest / step - 1e-9)) + 1 }, (_, n) => n * step);
}

// Long series are labelled by month or by year, at the first period that starts in each.
function timeTicks(points, period, room) {
  const span = Date.parse(points.at(-1).day) - Date.parse(points[0].day);
  const by = span > 3 * LENGTHS.year ? "year" : span > 5 * LENGTHS.month && period !== "year" ? "month" : period;
  const name = (point) => point.day.slice(0, { year: 4, month: 7 }[by]);
  const firsts = points.filter((point, n) => by === period || (n && name(point) !== name(points[n - 1])));
  const every = Math.ceil(firsts.length / room);
  return firsts.filter((_, n) => n % every === 0).map((point) => [point, dateName(point.day, by)]);
}

function drawChart(view, width) {
  const [height, left, right, top, bottom] = [width < 500 ? 260 : 340, 52, 14, 18, 28];
  const [periods, length, isShare] = [view.lines[0].points, LENGTHS[view.period], Boolean(view.quantity.denominator)];
  const [first, last] = [Date.parse(periods[0].day) - length / 2, Date.parse(periods.at(-1).day) + length / 2];
  const highest = view.drawn.flatMap((line) => line.points).reduce((most, p) => Math.max(most, p.value, p.high), 0);
  const ticks = valueTicks(highest, isShare);
  const at = (time) => +(left + ((time - first) / (last - first)) * (width - left - right)).toFixed(1);
  const x = (point) => at(Date.parse(point.day));
  const y = (value) => +(height - bottom - (value / ticks.at(-1)) * (height - top - bottom)).toFixed(1);
  const path = (points, key) => points.map((point) => `${x(point)} ${y(point[key])}`).join("L");
  const hatch = svg("path", { d: "M0 0V6", stroke: "#b4b9bf", "stroke-width": 1.5 });
  const tile = { id: "hatch", width: 6, height: 6, patternUnits: "userSpaceOnUse", patternTransform: "rotate(45)" };
  const frame = { width, height, viewBox: `0 0 ${width} ${height}`, "font-family": "system-ui, sans-serif" };
  const root = svg("svg", frame, svg("pattern", tile, hatch));

  const counted = runsOf(periods, (point) => point.matches !== null, length);
  counted.slice(1).forEach((run, n) => {
    const [from, to] = [at(Date.parse(counted[n].at(-1).day) + length / 2), at(Date.parse(run[0].day) - length / 2)];
    const box = { x: from, y: top, width: Math.max(to - from, 1), height: height - top - bottom };
    root.append(svg("rect", { ...box, fill: "url(#hatch)", class: "gap" }));
  });
  for (const tick of ticks) {
    const name = isShare ? `${+(100 * tick).toPrecision(6)}%` : number(tick);
    root.append(
      svg("path", { d: `M${left} ${y(tick)}H${width - right}`, stroke: tick ? "#e6e8eb" : GREY }),
      label(left - 7, y(tick) + 4, name, { "text-anchor": "end" }),
    );
  }
  for (const [point, name] of timeTicks(periods, view.period, Math.max(3, Math.floor(width / 115)))) {
    root.append(
      svg("path", { d: `M${x(point)} ${y(0)}v4`, stroke: GREY }),
      label(Math.min(x(point), width - 3.4 * name.length), height - 8, name, { "text-anchor": "middle" }),
    );
  }
  if (!view.claim.finding) {
    const looks = { fill: RED, opacity: 0.2, "font-size": Math.min(56, width / 11), "text-anchor": "middle" };
    root.append(label((left + width) / 2, height / 2, view.claim.state.toUpperCase(), looks));
  }
  const roomy = periods.length * 8 < width;
  for (const { points, style } of view.drawn) {
    for (const run of runsOf(points, (point) => point.low !== null, length)) {
      const d = `M${path(run, "high")}L${path(run.toReversed(), "low")}z`;
      const edge = run.length > 1 ? {} : { stroke: style.color, "stroke-width": 5 };
      root.append(svg("path", { d, fill: style.color, opacity: 0.16, class: "band", ...edge }));
    }
    for (const run of runsOf(points, (point) => point.value !== null, length)) {
      root.append(stroke(style, `M${path(run, "value")}`, roomy ? 1.8 : 1.1));
      const marked = run.filter((point) => roomy || run.length === 1 || point.coverage === "partial");
      root.append(...marked.map((point) => marker(style, x(point), y(point.value), point.coverage === "partial")));
    }
  }
  for (const { point } of view.peaks) {
    root.append(svg("path", { d: `M${x(point)} ${top - 4}l-5-9h10z`, fill: "#b07600", class: "peak" }));
  }
  const cursor = svg("g", { class: "cursor", fill: "none", stroke: "#1c2025" });
  root.append(cursor);

  const closest = (items, distance) => items.reduce((best, item) => (distance(item) < distance(best) ? item : best));
  return {
    root,
    pointAt(px, py) {
      const place = periods.indexOf(closest(periods, (point) => Math.abs(x(point) - px)));
      const points = view.drawn.map((line) => line.points[place]);
      return closest(points, (point) => (point.value === null ? Infinity : Math.abs(y(point.value) - py)));
    },
    pointTo(point) {
      cursor.replaceChildren();
      if (!point) return;
      cursor.append(svg("path", { d: `M${x(point)} ${top}V${y(0)}`, opacity: 0.35 }));
      if (point.value !== null) cursor.append(svg("circle", { cx: x(point), cy: y(point.value), r: 7 }));
    },
  };
}

// The chart with its title, caution, key and notes.
function svgOf(view) {
  const root = svg("svg", { "font-family": "sans-serif" }, svg("rect", { width: "100%", height: "100%", fill: "#fff" }));
  const clean = (text) => text.replace(/[\p{Cc}\s]+/gu, " ");
  let y = 6;
  const write = (text, letters, size, fill) => {
    for (const line of clean(text).match(new RegExp(`.{1,${letters}}(?= |$)|.{${letters}}`, "gu")) ?? []) {
      root.append(label(10, (y += 1.4 * size), line.trim(), { "font-size": size, fill }));
    }
  };
  write(view.claim.text, 80, 16, "#1c2025");
  write(view.claim.caution ?? "", 80, 14, RED);
  write(`${view.quantity.label}, by ${view.period}`, 110, 12, GREY);
  for (const { group, style } of view.split ? view.drawn : []) {
    root.append(swatch(style, 10, (y += 18) - 4), label(52, y, clean(group)));
  }
  root.append(fill(drawChart(view, 800).root, { y: y + 6 }, []));
  y += 346;
  write(view.notes.join(" "), 125, 11, GREY);
  return new XMLSerializer().serializeToString(fill(root, { width: 800, height: Math.ceil(y + 10) }, []));
}
