// Draws each figure's chart. Words stay outside the canvas, where they can wrap and be read aloud,
// and are only ever set as text.
"use strict";

const MARKERS = [
  ["circle", 0], ["rect", 0], ["triangle", 0], ["rectRot", 0], ["triangle", 180],
  ["crossRot", 0], ["cross", 0], ["triangle", 90], ["triangle", 270], ["star", 0],
];
const DASHES = [[7, 4], [2, 3], [9, 3, 2, 3], [13, 5], [9, 3, 2, 3, 2, 3], [2, 7]];
const MOST_MARKED = 30;
/** The styles that have a shape and a radius of their own, and no line. */
const MARKS = {
  chosen: ["circle", 11], squares: ["rect", 8.5], discs: ["circle", 3.75],
  crosses: ["crossRot", 5], dots: ["circle", 0.8],
};
/** Viridis, at equal steps. */
const SHADES = [[68, 1, 84], [59, 82, 139], [33, 145, 140], [94, 201, 98], [253, 231, 37]];

function themed(name) {
  return getComputedStyle(document.documentElement).getPropertyValue(name).trim();
}

function create(tag, className, text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

function isDrawn(value, axis) {
  return Number.isFinite(value) && (value > 0 || !axis.is_logarithmic);
}

function plain(value) {
  return value.toLocaleString("en", { maximumSignificantDigits: 10 });
}

function scientific(value, digits = 10) {
  if (value === 0 || value === 1) return String(value);
  const [mantissa, exponent] = value.toExponential(digits - 1).split("e").map(Number);
  const raised = String(exponent).replace(/./g, (c) => (c === "-" ? "⁻" : "⁰¹²³⁴⁵⁶⁷⁸⁹"[c]));
  return `${mantissa === 1 ? "" : `${mantissa}×`}10${raised}`;
}

function isPlain(value) {
  return value === 0 || (Math.abs(value) >= 0.000999 && Math.abs(value) < 1e5);
}

function rounded(value) {
  return isPlain(value) ? plain(Number(value.toPrecision(4))) : scientific(value, 4);
}

/** At most about `room` round values: powers of ten, with some between them if the range is short. */
function logarithmicTicks(min, max, room) {
  const first = Math.floor(Math.log10(min));
  const last = Math.ceil(Math.log10(max));
  const within = (mantissas, stride = 1) => {
    const values = [];
    for (let power = Math.ceil(first / stride) * stride; power <= last; power += stride) {
      values.push(...mantissas.map((mantissa) => Number(`${mantissa}e${power}`)));
    }
    return values.filter((value) => value >= min && value <= max);
  };
  const decades = within([1]).length;
  if (decades >= 3) return within([1], Math.ceil(decades / room));
  const choices = [[1, 1.5, 2, 3, 5, 7], [1, 2, 5], [1, 3]].map((mantissas) => within(mantissas));
  return choices.find((values) => values.length <= room) ?? choices[2];
}

function scale(axis, values, pixelsPerTick) {
  const drawn = values.filter((value) => isDrawn(value, axis));
  const least = drawn.reduce((a, b) => Math.min(a, b), drawn[0] ?? 1);
  const most = drawn.reduce((a, b) => Math.max(a, b), drawn[0] ?? 1);
  const options = {
    type: "linear",
    grid: { color: themed("--rule"), borderColor: themed("--faint"), tickLength: 5 },
    ticks: {
      color: themed("--faint"),
      maxRotation: 0,
      padding: 4,
      callback: (value, _, ticks) =>
        ticks.every((tick) => isPlain(tick.value)) ? plain(value) : scientific(value),
    },
  };
  // Over less than a factor of 2.5, a logarithmic axis is all but linear and has no round ticks.
  if (!axis.is_logarithmic || most < 2.5 * least) {
    Object.assign(options.ticks, {
      maxTicksLimit: 9,
      precision: drawn.every(Number.isInteger) ? 0 : undefined,
    });
    return { ...options, suggestedMin: least, suggestedMax: most };
  }
  const margin = most ** 0.05 / least ** 0.05;
  options.ticks.autoSkip = false;
  return {
    ...options,
    type: "logarithmic",
    min: least / margin,
    max: most * margin,
    afterBuildTicks(built) {
      const room = Math.max(4, (built.isHorizontal() ? built.width : built.height) / pixelsPerTick);
      built.ticks = logarithmicTicks(built.min, built.max, room).map((value) => ({ value }));
    },
  };
}

/** The colour at a share of the way along the scale. */
function shade(share) {
  const place = Math.min(Math.max(share, 0), 1) * (SHADES.length - 1);
  const [below, above] = [SHADES[Math.floor(place)], SHADES[Math.ceil(place)]];
  return `rgb(${below.map((channel, k) => Math.round(channel + (place % 1) * (above[k] - channel)))})`;
}

/** What differs from a series of points. A ring lies over the point that it marks. */
function marks(series, { shading }) {
  const [pointStyle, radius] = MARKS[series.style];
  const isRing = series.style === "chosen";
  const isShaded = shading && series.shades.length > 0;
  const shareOf = (value) => (value >= shading.high ? 1 : (value - shading.low) / (shading.high - shading.low) || 0);
  return {
    showLine: false,
    pointStyle,
    rotation: 0,
    pointRadius: series.x.map(() => radius),
    pointHoverRadius: radius + 1,
    pointHitRadius: isRing ? -radius : 2,
    markerRadius: Math.min(radius, 6),
    borderColor: themed(isRing ? "--ink" : "--faint"),
    borderWidth: isRing || series.style === "crosses" ? 1.75 : 0.75,
    backgroundColor: isShaded ? shade(0.6) : "transparent",
    pointBackgroundColor: isShaded ? series.shades.map(shareOf).map(shade) : "transparent",
    order: isRing ? -1 : 0,
    clip: 14,
  };
}

function dataset(series, chart) {
  const colours = themed("--colours").split(/\s+/);
  const [pointStyle, rotation] =
    MARKERS[(series.look + Math.floor(series.look / colours.length)) % MARKERS.length];
  const references = chart.series.filter((other) => other.style === "reference");
  const isReference = references.includes(series);
  const colour = isReference ? themed("--ink") : colours[series.look % colours.length];
  const isFew = series.x.length <= MOST_MARKED;
  // A null is a break in the line.
  const data = series.x.map((x, k) =>
    isDrawn(x, chart.x) && isDrawn(series.y[k], chart.y)
      ? { x, y: series.y[k], low: series.low[k], high: series.high[k], shade: series.shades[k] }
      : { x: null, y: null });
  const isAlone = (k) => (data[k - 1]?.y ?? data[k + 1]?.y ?? null) === null;
  const isMarked = series.style === "points" || (isFew && !isReference);
  const radius = (isFew ? 1 : 0.65) * (["circle", "rect"].includes(pointStyle) ? 3 : 4);
  return {
    label: series.name,
    data,
    showLine: series.style !== "points",
    borderColor: colour,
    backgroundColor: colour,
    borderWidth: isReference ? 1.25 : isFew || !isMarked ? 1.75 : 1,
    borderDash: isReference ? DASHES[references.indexOf(series) % DASHES.length] : [],
    pointStyle,
    rotation,
    pointRadius: data.map((_, k) => (isMarked || isAlone(k) ? radius : 0)),
    pointHoverRadius: 5,
    pointHitRadius: 12,
    clip: 8,
    markerRadius: isMarked ? radius : 0,
    ...(series.style in MARKS && marks(series, chart)),
  };
}

/** Bars on marked points, and a band along any other line. */
const intervals = {
  id: "intervals",
  beforeDatasetsDraw(plot) {
    const { ctx, chartArea, scales } = plot;
    const height = (value) =>
      value > scales.y.min ? scales.y.getPixelForValue(Math.min(value, scales.y.max)) : chartArea.bottom;
    plot.data.datasets.forEach((set, index) => {
      if (!plot.isDatasetVisible(index)) return;
      const spans = set.data.map(({ x, low, high }) =>
        Number.isFinite(low) && Number.isFinite(high)
          ? { x: scales.x.getPixelForValue(x), low: height(low), high: height(high) }
          : null);
      const bars = new Path2D();
      const band = new Path2D();
      spans.forEach((span, k) => {
        const next = spans[k + 1];
        if (span && set.pointRadius[k] > 0) {
          bars.addPath(new Path2D(
            `M${span.x - 3} ${span.low}h6m-3 0V${span.high}m-3 0h6`));
        } else if (span && next) {
          band.addPath(new Path2D(
            `M${span.x} ${span.low}V${span.high}L${next.x} ${next.high}V${next.low}Z`));
        }
      });
      ctx.save();
      Object.assign(ctx, { strokeStyle: set.borderColor, fillStyle: set.borderColor, lineWidth: 1 });
      ctx.globalAlpha = 0.6;
      ctx.stroke(bars);
      ctx.globalAlpha = 0.18;
      ctx.fill(band);
      ctx.restore();
    });
  },
};

function swatch(set) {
  const canvas = Object.assign(document.createElement("canvas"), { width: 90, height: 42 });
  const ctx = canvas.getContext("2d");
  ctx.scale(3, 3);
  Object.assign(ctx, { strokeStyle: set.borderColor, fillStyle: set.backgroundColor, lineWidth: set.borderWidth });
  ctx.setLineDash(set.borderDash);
  if (set.showLine) ctx.stroke(new Path2D("M0 7H30"));
  const marker = { pointStyle: set.pointStyle, rotation: set.rotation, borderWidth: 1.75 };
  Chart.helpers.drawPoint(ctx, { ...marker, radius: set.markerRadius }, 15, 7);
  return canvas;
}

/** Each entry is a button that hides or shows its series. */
function legend(plot) {
  const list = create("div", "legend");
  plot.data.datasets.forEach((set, index) => {
    if (!set.label) return;
    const button = create("button", "", set.label);
    button.prepend(swatch(set));
    button.setAttribute("aria-pressed", true);
    button.addEventListener("click", () => {
      const isShown = !plot.isDatasetVisible(index);
      plot.setDatasetVisibility(index, isShown);
      plot.update();
      button.setAttribute("aria-pressed", isShown);
    });
    list.append(button);
  });
  return list;
}

function colourBar({ label, low, high }) {
  const bar = create("span", "bar");
  bar.style.background = `linear-gradient(to right, ${SHADES.map((channels) => `rgb(${channels})`)})`;
  const row = create("div", "aside shading");
  row.append(create("span", "", `${label}:`), create("span", "", rounded(low)), bar, create("span", "", rounded(high)));
  return row;
}

function tooltipLines({ dataset: set, raw: { x, y, low, high, shade: value } }) {
  if (Number.isFinite(value)) return [set.label, `${rounded(value)} at ${rounded(x)}, ${rounded(y)}`];
  const range = Number.isFinite(low) && Number.isFinite(high) ? ` (${rounded(low)} to ${rounded(high)})` : "";
  return [set.label, `${rounded(y)}${range} at ${rounded(x)}`].filter(Boolean);
}

function draw(figure) {
  const chart = JSON.parse(figure.dataset.chart);
  figure.classList.toggle("map", Boolean(chart.shading));
  const datasets = chart.series.map((series) => dataset(series, chart));
  const points = datasets.flatMap((set) => set.data);
  const canvas = document.createElement("canvas");
  canvas.setAttribute("role", "img");
  canvas.setAttribute("aria-label", `A plot of ${chart.y.label} against ${chart.x.label}`);
  const frame = create("div", "plot");
  frame.append(canvas);
  const drawing = create("div", "drawing");
  drawing.append(create("div", "aside", chart.y.label), frame, create("div", "aside across", chart.x.label));
  figure.querySelector(".aside, details").before(drawing);

  const plot = new Chart(canvas, {
    type: "scatter",
    data: { datasets },
    plugins: [intervals],
    options: {
      animation: false,
      maintainAspectRatio: false,
      layout: { padding: { top: 6, right: 6 } },
      interaction: { mode: "nearest", intersect: true },
      scales: {
        x: scale(chart.x, points.map((point) => point.x), 48),
        y: scale(chart.y, points.flatMap((point) => [point.y, point.low, point.high]), 30),
      },
      plugins: {
        legend: { display: false },
        tooltip: { displayColors: false, callbacks: { title: () => "", label: tooltipLines } },
      },
    },
  });
  if (chart.shading) drawing.append(colourBar(chart.shading));
  drawing.append(legend(plot));
}

function drawAll() {
  Object.values(Chart.instances).forEach((plot) => plot.destroy());
  document.querySelectorAll(".drawing").forEach((drawing) => drawing.remove());
  document.querySelectorAll("figure").forEach(draw);
}

Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
drawAll();
document.querySelectorAll("figure details").forEach((numbers) => numbers.removeAttribute("open"));
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", drawAll);
