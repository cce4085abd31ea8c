// The packed tables, and the points of one view of them.

const $ = (id) => document.getElementById(id);

// Children that are strings become text nodes, so nothing from the corpus is ever parsed as markup.
function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children.filter(Boolean));
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const blocks = new Map();

function unpack(number) {
  if (!blocks.has(number)) {
    const text = atob($(`block-${number}`).textContent);
    const bytes = new Uint8Array(text.length);
    for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
    const stream = new Response(bytes).body.pipeThrough(new DecompressionStream("gzip"));
    blocks.set(number, new Response(stream).json());
  }
  return blocks.get(number);
}

const DAY = 86400000;
const LENGTHS = { day: DAY, week: 7 * DAY, month: 30.44 * DAY, year: 365.25 * DAY };

const number = (value) => value.toLocaleString("en-US", { maximumFractionDigits: value < 10 ? 1 : 0 });

function percent(share) {
  const digits = share ? Math.min(5, Math.max(1, 1 - Math.floor(Math.log10(100 * share)))) : 0;
  return `${(100 * share).toFixed(digits)}%`;
}

function dateName(day, length) {
  const parts = { timeZone: "UTC", year: "numeric" };
  if (length !== "year") parts.month = "short";
  if (length === "day" || length === "week") parts.day = "numeric";
  return new Date(day).toLocaleDateString("en-GB", parts);
}

function periodName(day, length) {
  if (length === "all") return "All documents";
  return (length === "week" ? "Week of " : "") + dateName(day, length);
}

function periodEnd(day, length) {
  const end = new Date(day);
  if (length === "year" || length === "month") end.setUTCMonth(end.getUTCMonth() + (length === "year" ? 12 : 1));
  else end.setTime(end.getTime() + LENGTHS[length]);
  return end.toISOString().slice(0, 10);
}

// For each group, a point for each period. A value that is unknown is null, never 0.
function linesOf(study, block, show, period, split) {
  const place = study.views.findIndex((view) => view.period === period && view.split === split);
  const [view, counts, { unit, denominator }] = [study.views[place], block.counts[place], study.quantities[show]];
  return view.groups.map((group, g) => {
    const points = view.periods.map((day, p) => {
      const n = g * view.periods.length + p;
      const total = view.totals[denominator]?.[n] ?? null;
      const scaled = (count) => (count === null || !denominator ? count : total ? count / total : null);
      const [value, low, high] =
        show === "corrected_share"
          ? (block.corrected[day] ?? [null, null, null])
          : ["", "_band_low", "_band_high"].map((end) => scaled(counts[unit + end][n]));
      const [matches, documents] = [counts[unit][n], counts.documents[n]];
      return { group, day, coverage: view.coverage[p], matches, documents, total, value, low, high };
    });
    const wasRun = points.map((point) => point.coverage !== "not run" && point.coverage !== "no data");
    const run = wasRun.includes(true) ? points.slice(wasRun.indexOf(true), wasRun.lastIndexOf(true) + 1) : points;
    return { group, points: run };
  });
}

function describe(point, view) {
  if (point.matches === null) return `${point.coverage}.`;
  const { unit, denominator } = view.quantity;
  const format = denominator ? percent : number;
  const band = point.low === null ? "" : `, band ${format(point.low)} to ${format(point.high)}`;
  const partial = point.coverage === "partial" ? ` A partial ${view.period}.` : "";
  const count = `${number(point.matches)} matching ${point.matches === 1 ? unit.slice(0, -1) : unit}`;
  if (!denominator) return `${count}${band}.${partial}`;
  if (point.value === null) return `${count}, and nothing to divide by.${partial}`;
  const corrected = view.show === "corrected_share" ? " after correction" : "";
  return `${format(point.value)}${corrected} (${count} of ${number(point.total)})${band}.${partial}`;
}

function csvOf(view) {
  const cell = (value) =>
    typeof value === "string"
      ? `"${value.replace(/^(\s*[=+\-@]|[\t\r])/, "'$1").replaceAll('"', '""')}"`
      : (value ?? "");
  const { claim, state } = view.claim;
  const rows = view.lines.flatMap((line) =>
    line.points.map((p) => [
      ...[claim, state, view.show, view.split, p.group, view.period, p.day, p.coverage],
      ...[p.day ? p.coverage !== "complete" : view.claim.partial, p.matches, p.total, p.value, p.low, p.high],
    ]),
  );
  const head = "claim,state,quantity,split,group,period_length,period,coverage,partial,matches,total,value,low,high";
  return `\ufeff${[head, ...rows.map((row) => row.map(cell).join(","))].join("\n")}\n`;
}
