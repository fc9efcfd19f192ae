// Asks the agent for its state each second, and says so when the figures are no longer live.

import { Card } from "./job.js";
import { fill } from "./text.js";

const token = new URLSearchParams(location.search).get("token");
const host = document.getElementById("host");
const contact = document.getElementById("contact");
const lost = document.getElementById("lost");
const main = document.querySelector("main");
let cards = new Map();

function show(overview) {
  const now = Date.parse(overview.now);
  cards = new Map(overview.jobs.map(({ job }) => [job, cards.get(job) ?? new Card()]));
  for (const job of overview.jobs) cards.get(job.job).update(job, now);
  const roots = [...cards.values()].map((card) => card.root);
  const cardsChanged = roots.length !== main.children.length || roots.some((root, i) => root !== main.children[i]);
  if (cardsChanged) main.replaceChildren(...roots);
  fill(host, overview.host);
  fill(contact, `Updated ${new Date(now).toLocaleTimeString()}`);
  document.title = `${overview.jobs.some((job) => job.stuck) ? "Stuck · " : ""}sync-agent · ${overview.host}`;
}

/** Returns why there are no new figures, or nothing. */
async function refresh() {
  const after = Math.min(...[...cards.values()].map((card) => card.samples.at(-1)?.at ?? 0));
  let overview;
  try {
    const response = await fetch(`status.json?after=${cards.size > 0 ? after : 0}`, {
      headers: { Authorization: `Bearer ${token}` },
      signal: AbortSignal.timeout(10_000),
    });
    if (response.status === 401) {
      return "The agent has started again, with a new token. agent status --web prints the new address.";
    }
    overview = await response.json();
  } catch {
    return "The agent does not answer. These are the last figures that it gave.";
  }
  show(overview);
}

for (;;) {
  const trouble = await refresh();
  lost.hidden = !trouble;
  fill(lost, trouble ?? "");
  await new Promise((resume) => setTimeout(resume, 1000));
}
