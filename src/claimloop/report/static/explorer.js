// The controls, and the page around the chart.

const MOST_PEAKS = 8;
const chosen = { claim: null, show: null, period: null, split: "", groups: null };
let study, view, chart, selected;

function offer(name, options, fallback) {
  if (!options.some(([value]) => value === chosen[name])) chosen[name] = fallback;
  $(name).replaceChildren(...options.map(([value, text]) => html("option", { value }, text)));
  $(name).value = chosen[name];
  $(name).disabled = options.length < 2;
}

// Each menu offers only what the menus before it leave possible.
function offerViews(block) {
  const has = (period, split) => study.views.some((v) => v.period === period && v.split === split);
  const known = (name) => {
    const { denominator } = study.quantities[name];
    if (name === "corrected_share") return Object.keys(block.corrected).length > 0;
    return !denominator || study.views.some((v) => v.totals[denominator]?.some(Boolean));
  };
  const shows = Object.keys(study.quantities).filter((name) => name === study.show || known(name));
  offer("show", shows.map((name) => [name, study.quantities[name].label]), study.show);
  const splits = study.quantities[chosen.show].splits ? study.splits : [];
  offer("split", [["", "nothing"], ...splits.map((name) => [name, name])], "");
  const lengths = chosen.show === "corrected_share" ? [study.period] : Object.keys(LENGTHS);
  const periods = lengths.filter((length) => study.period !== "all" && has(length, chosen.split));
  if (!periods.length) periods.push("all");
  const options = periods.map((length) => [length, length === "all" ? "all time" : length]);
  offer("period", options, periods.includes(study.period) ? study.period : periods[0]);
}

function viewOf(claim, block) {
  const { show, period, split } = chosen;
  const [quantity, lines] = [study.quantities[show], linesOf(study, block, show, period, split)];
  if (!split || !chosen.groups) chosen.groups = lines.slice(0, 4).map((line) => line.group);
  const drawn = chosen.groups.map((group, n) => ({ ...lines.find((l) => l.group === group), style: study.styles[n] }));
  const basis = quantity.denominator ? "share" : "count";
  const peaks = (split || quantity.unit === "authors" ? [] : block.peaks)
    .filter((peak) => peak.period_length === period && peak.basis === basis)
    .map((peak) => ({ ...peak, point: lines[0].points.find((point) => point.day === peak.period) }));
  const any = (test) => drawn.some((line) => line.points.some(test));
  const notes = [
    quantity.meaning,
    show === "corrected_share" && block.doubtful && study.words.doubtful,
    any((point) => point.low !== null) && quantity.band,
    any((point) => point.coverage === "partial") && `Hollow: a partial ${period}.`,
    any((point) => point.matches === null) && "Hatched: no data, or not run.",
    any((point) => point.matches !== null && point.value === null) && "A break in a line: nothing to divide by.",
    peaks.length && "Triangle: a peak.",
    study.leftOut,
  ].filter(Boolean);
  return { claim, block, show, period, split, quantity, lines, drawn, peaks, notes };
}

async function update() {
  $("explorer").setAttribute("aria-busy", "true");
  const place = study.claims.findIndex((claim) => claim.claim === chosen.claim);
  const block = await unpack(place + 1);
  if (study.claims[place].claim !== chosen.claim) return;
  $("claim").value = chosen.claim;
  offerViews(block);
  view = viewOf(study.claims[place], block);
  $("caution").hidden = !view.claim.caution;
  $("caution").textContent = view.claim.caution;
  $("caption").textContent = view.notes.join(" ");
  $("explorer").hidden = false;
  $("chart").hidden = $("save-svg").hidden = view.period === "all";
  selected = null;
  draw();
  listGroups();
  listPeaks();
  writeRecipe();
  showTexts(study, view, linesOf(study, block, "documents", "all", "")[0].points[0]);
  $("explorer").setAttribute("aria-busy", "false");
}

function draw() {
  chart = view.period === "all" ? null : drawChart(view, Math.max($("chart").clientWidth, 260));
  $("chart").replaceChildren(...(chart ? [chart.root] : []));
  pointTo(selected);
}

function pointTo(point) {
  chart?.pointTo(point);
  if (!chart && !view.split) point = view.lines[0].points[0];
  const name = point && [periodName(point.day, view.period), point.group].filter(Boolean).join(" · ");
  const hint = chart ? "Click a point to read the texts behind it." : "";
  $("readout").replaceChildren(...(point ? [html("b", {}, `${name}: `), describe(point, view)] : [hint]));
}

function select(point) {
  selected = point;
  pointTo(point);
  showTexts(study, view, point);
}

function listGroups() {
  if (!view.split) return $("groups").replaceChildren();
  const format = view.quantity.denominator ? percent : number;
  const rows = linesOf(study, view.block, view.show, "all", view.split).map(({ group, points: [point] }, n) => {
    const style = view.drawn.find((line) => line.group === group)?.style;
    const box = html("input", { type: chart ? "checkbox" : "radio", name: "group", id: `group-${n}` });
    box.checked = Boolean(chart && style);
    box.disabled = Boolean(chart) && view.drawn.length === (style ? 1 : study.styles.length);
    box.onchange = async () => {
      if (!chart) return select(point);
      chosen.groups = style ? chosen.groups.filter((other) => other !== group) : [...chosen.groups, group];
      await update();
      $(box.id).focus();
    };
    const key = chart && svg("svg", { width: 34, height: 12 }, style && swatch(style, 0, 6));
    const band = point.low === null ? "" : `${format(point.low)} to ${format(point.high)}`;
    const cells = [point.value === null ? "–" : format(point.value), band];
    const name = html("th", { scope: "row" }, html("label", {}, box, key, html("bdi", {}, group)));
    return html("tr", {}, name, ...cells.map((cell) => html("td", { class: "n" }, cell)));
  });
  const heads = [view.split, "In all", "Band"].map((text, n) => html("th", { scope: "col", class: n ? "n" : "" }, text));
  const head = html("thead", {}, html("tr", {}, ...heads));
  $("groups").replaceChildren(html("table", { class: "plain" }, head, html("tbody", {}, ...rows)));
}

function listPeaks() {
  const highest = view.peaks.toSorted((a, b) => b.score - a.score).slice(0, MOST_PEAKS);
  const buttons = view.peaks.filter((peak) => highest.includes(peak)).map((peak) => {
    const size = html("small", {}, `${number(peak.matches)} ${peak.unit}, where ${number(peak.expected)} would be usual`);
    const note = peakNote(peak) && html("b", {}, peakNote(peak));
    const button = html("button", { type: "button" }, periodName(peak.period, view.period), size, note);
    button.onclick = () => select(peak.point);
    return button;
  });
  const title = view.peaks.length > MOST_PEAKS ? `The ${MOST_PEAKS} clearest of ${view.peaks.length} peaks` : "Peaks";
  $("peaks").replaceChildren(...(buttons.length ? [html("h3", {}, title), html("div", {}, ...buttons)] : []));
}

function writeRecipe() {
  const settings = { claims: [view.claim.claim], show: view.show };
  if (chart) settings.period = view.period;
  if (view.split) Object.assign(settings, { split: view.split, values: chosen.groups });
  const lines = Object.entries(settings).map(([name, value]) => `${name} = ${JSON.stringify(value)}`);
  $("recipe").textContent = ["[[figures]]", ...lines].join("\n");
}

function save(ending, type, text) {
  const parts = [view.claim.claim, view.show, `by-${view.period}`, view.split && `by-${view.split}`, ...view.claim.marks];
  const href = URL.createObjectURL(new Blob([text], { type }));
  html("a", { href, download: [...parts.filter(Boolean), ending].join(".") }).click();
}

function step(event) {
  const line = Math.max(0, view.drawn.findIndex(({ points }) => points.includes(selected)));
  const place = view.drawn[line].points.indexOf(selected);
  const move = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
  const next = move && view.drawn[line + move[0]]?.points[Math.max(0, place + move[1])];
  if (!next) return;
  event.preventDefault();
  select(next);
}

async function explore() {
  study = await unpack(0);
  const named = (claim) => [claim.claim, (claim.caution ? `[${claim.state}] ` : "") + claim.text];
  chosen.claim = new URLSearchParams(location.search).get("claim");
  offer("claim", study.claims.map(named), (study.claims.find((claim) => claim.finding) ?? study.claims[0]).claim);
  for (const name of ["claim", "show", "period", "split"]) {
    $(name).onchange = () => {
      chosen[name] = $(name).value;
      if (name === "split") chosen.groups = null;
      update();
    };
  }
  for (const link of document.querySelectorAll("a[data-claim]")) {
    link.onclick = () => {
      chosen.claim = link.dataset.claim;
      update();
    };
  }
  const under = (event) => {
    const box = $("chart").getBoundingClientRect();
    return chart.pointAt(event.clientX - box.left, event.clientY - box.top);
  };
  $("chart").onpointermove = (event) => pointTo(under(event));
  $("chart").onpointerleave = () => pointTo(selected);
  $("chart").onclick = (event) => select(under(event));
  $("chart").onkeydown = step;
  $("save-svg").onclick = () => save("svg", "image/svg+xml", svgOf(view));
  $("save-csv").onclick = () => save("csv", "text/csv", csvOf(view));
  await update();
  addEventListener("resize", draw);
}

$("copy").hidden = false;
$("copy").onclick = async () => {
  getSelection().selectAllChildren($("paragraph"));
  const copied = await navigator.clipboard?.writeText($("paragraph").innerText).then(() => true, () => false);
  $("copy").textContent = copied ? "Copied" : "Selected: press Ctrl+C";
};
const checks = document.querySelectorAll("details.claim");
const unfold = () => checks.forEach((details) => (details.open = true));
if (checks.length <= 3) unfold();
addEventListener("beforeprint", unfold);
if ($("explorer")) await explore();
