// One job's card.

import { longestSpan, plotBacklog, plotThroughput } from "./plot.js";
import { bytes, count, duration, element, files, fill, moment, visible } from "./text.js";

const stateTones = { idle: "good", scanning: "busy", syncing: "busy", waiting: "plain", stopped: "bad" };
const resultTones = { complete: "good", running: "busy", incomplete: "wait", killed: "bad" };
const transfersShown = 5;

export class Card {
  root = document.getElementById("job").content.firstElementChild.cloneNode(true);
  samples = [];

  /** now is the agent's clock, which need not be the browser's. */
  update(job, now) {
    const part = (name) => this.root.querySelector(`.${name}`);
    const newest = this.samples.at(-1)?.at ?? 0;
    this.samples.push(...(job.samples ?? []).filter((sample) => sample.at > newest));
    this.samples = this.samples.filter((sample) => sample.at >= now - longestSpan - 10_000);

    this.root.className = job.stuck ? "bad" : (stateTones[job.state] ?? "wait");
    fill(part("name"), job.job);
    fill(part("state"), job.stuck && job.state !== "stopped" ? `${job.state}, stuck` : job.state.replaceAll("_", " "));
    fill(part("route"), `${visible(job.source)} → ${visible(job.destination)}`);
    fill(part("problems"), ...problems(job));
    // Files count too, or a backlog of empty ones would look like none.
    const share = percent(job.files + job.bytes, job.files + job.bytes + job.backlog + job.backlog_bytes);
    part("overall").firstChild.style.width = share;
    fill(part("share"), `${share} stored`);
    fill(part("figures"), ...figures(job, now));
    plotThroughput(part("throughput"), this.samples);
    plotBacklog(part("backlog"), this.samples);
    fill(part("failures"), ...failures(job));
    fill(part("transfers"), ...transfers(job.run));
    fill(part("runs"), ...runs(job));
  }
}

const percent = (done, all) => `${all > 0 ? Math.floor((100 * done) / all) : 100}%`;

function problems(job) {
  const notices = (job.problems ?? []).map((text) => element("p", "notice", text));
  const remarks = [
    job.window_opens && `The window is closed. It opens ${moment(job.window_opens)}.`,
    job.next_run && `The next run is ${moment(job.next_run)}.`,
    job.exhausted && "All scheduled runs have been made. agent rescan starts another.",
    job.run?.watching?.advice,
  ].filter(Boolean);
  return [...notices, ...remarks.map((text) => element("p", "notice remark", text))];
}

const figure = (name, value, detail) =>
  element("div", "", element("dt", "", name), element("dd", "value", value), element("dd", "quiet", detail));

function figures(job, now) {
  const failed = job.failed > 0 ? `, ${count(job.failed)} failed` : "";
  const scanned = job.last_scan ? `${duration((now - Date.parse(job.last_scan)) / 1000)} ago` : "none yet";
  return [
    lag(job),
    figure("Waiting", files(job.backlog), bytes(job.backlog_bytes) + failed),
    figure("Stored", files(job.files), bytes(job.bytes)),
    figure("Last full scan", scanned, watches(job.run?.watching)),
  ];
}

function lag(job) {
  if (job.oldest_seconds > 0) return figure("Behind by", duration(job.oldest_seconds), "the oldest waiting change");
  if (job.failed > 0) return figure("Behind by", "failures", "no other change is waiting");
  const mayLackChanges = job.state === "scanning" || !job.run;
  return figure("Behind by", "nothing", mayLackChanges ? "as far as scans have found" : "no change is waiting");
}

function watches(watching) {
  if (!watching) return "";
  return `watching ${count(watching.watches)} ${watching.watches === 1 ? "directory" : "directories"}`;
}

const cell = (className, ...children) => element("td", className, ...children);
const row = (...cells) => element("tr", "", ...cells);

function section(title, remark, rows) {
  if (rows.length === 0) return [];
  return [element("h3", "", title, element("span", "", remark)), element("table", "", element("tbody", "", ...rows))];
}

function failures(job) {
  const rows = (job.failures ?? []).map((failure) =>
    row(
      cell("path", visible(failure.path)),
      cell("", element("div", "cause result", visible(failure.cause)), element("div", "cure quiet", visible(failure.cure))),
    ),
  );
  const someHidden = job.failed > rows.length;
  const remark = someHidden ? `${rows.length} of ${count(job.failed)}; agent status --failed lists all` : count(rows.length);
  return section("Failed", remark, rows);
}

function transfers(run) {
  const rows = (run?.transfers ?? []).slice(0, transfersShown).map((transfer) => {
    const done = element("div", "");
    done.style.width = percent(transfer.done, transfer.size);
    return row(
      cell("path", visible(transfer.path)),
      cell("", element("div", "meter", done)),
      cell("number quiet", `${bytes(transfer.done)} of ${bytes(transfer.size)}`),
    );
  });
  const someHidden = run?.inprogress > rows.length;
  const remark = someHidden ? `the ${rows.length} oldest of ${count(run.inprogress)}` : count(rows.length);
  return section("In flight", remark, rows);
}

function runs(job) {
  const rows = (job.runs ?? []).map((run) => {
    const counts = run.result === "running" ? job.run.counts : run;
    const figures = [count(counts.ok), count(counts.skip), count(counts.fail), bytes(counts.bytes)];
    const result = element("span", `result ${resultTones[run.result] ?? "plain"}`, run.result);
    return row(
      cell("", moment(run.began)),
      cell("quiet", run.started_by),
      cell("", result, element("div", "quiet", run.error ?? "")),
      cell("number", run.ended ? duration((Date.parse(run.ended) - Date.parse(run.began)) / 1000) : ""),
      // A run that was killed left no figures.
      ...figures.map((text) => cell("number", run.result === "killed" ? "" : text)),
    );
  });
  const columns = ["Began", "By", "Result", "Took", "ok", "skip", "fail", "Sent"];
  const heads = columns.map((name, i) => element("th", i < 3 ? "" : "number", name));
  return section("Runs", "", rows.length > 0 ? [row(...heads), ...rows] : []);
}
