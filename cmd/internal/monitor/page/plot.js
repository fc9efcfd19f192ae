// The two plots of a job, from the samples that the agent takes each second.

import { bytes, count, duration, element, files, fill } from "./text.js";

export const longestSpan = 600_000;

/** Bytes are acknowledged a part at a time, so a rate is taken over several samples. */
const smoothing = 5;

function rates(samples, field) {
  return samples.slice(1).map((sample, i) => {
    const earlier = samples[Math.max(i + 1 - smoothing, 0)];
    return { at: sample.at, value: (Math.max(sample[field] - earlier[field], 0) * 1000) / (sample.at - earlier.at) };
  });
}

export function plotThroughput(figure, samples) {
  const points = rates(samples, "sent");
  const sent = points.at(-1)?.value ?? 0;
  const done = rates(samples, "files").at(-1)?.value ?? 0;
  plot(figure, "Throughput", `${bytes(sent)}/s · ${count(done)} files/s`, points, 1024, (top) => `${bytes(top)}/s`);
}

export function plotBacklog(figure, samples) {
  const points = samples.map((sample) => ({ at: sample.at, value: sample.backlog }));
  plot(figure, "Backlog", files(points.at(-1)?.value ?? 0), points, 1000, files);
}

/** The first round figure that is above the value, where each unit is base times the last. */
function ceiling(value, base) {
  const unit = base ** Math.floor(Math.log(Math.max(value, 1)) / Math.log(base));
  return unit * ([2, 3, 5, 10, 20, 30, 50, 100, 200, 300, 500, 750].find((step) => step * unit > value) ?? base);
}

function shape(tag, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

function plot(figure, title, latest, points, base, label) {
  const first = points[0]?.at ?? 0;
  const last = points.at(-1)?.at ?? 0;
  const span = Math.min(Math.max(Math.floor((last - first) / 60_000), 1) * 60_000, longestSpan);
  // One point from beyond the left edge lets the line reach it.
  const shown = points.filter((_, i) => (points[i + 1]?.at ?? last) > last - span);
  const top = ceiling(Math.max(...shown.map((point) => point.value), 4) * 1.15, base);
  const x = (at) => Math.max(100 - (100 * (last - at)) / span, 0).toFixed(2);
  const line = shown.map((point) => `${x(point.at)},${(100 - (100 * point.value) / top).toFixed(2)}`).join(" ");
  const svg = shape("svg", {
    viewBox: "0 0 100 100",
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": `${title}: ${latest}`,
  });
  svg.append(shape("polygon", { points: `${x(shown[0]?.at ?? last)},100 ${line} 100,100` }));
  svg.append(shape("polyline", { points: line }));
  fill(
    figure,
    element("figcaption", "", title, element("b", "", latest)),
    element("div", "canvas", svg, element("span", "", label(top))),
    element("div", "axis", element("span", "", `${duration(span / 1000)} ago`), element("span", "", "now")),
  );
}
