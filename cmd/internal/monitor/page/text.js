// Figures as people read them, and the one way in which anything gets into the page: as text.

/** Children that are strings become text nodes, never markup. */
export function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children);
  return made;
}

/** Leaves alone what has not changed, so that a selection survives the next update. */
export function fill(parent, ...children) {
  const next = parent.cloneNode(false);
  next.append(...children);
  if (!parent.isEqualNode(next)) parent.replaceChildren(...next.childNodes);
}

/** Spells out the characters that would hide or reorder part of a name. */
export const visible = (text) => text.replace(/[\p{Cc}\p{Cf}\p{Zl}\p{Zp}]/gu, (c) => `\\u{${c.codePointAt(0).toString(16)}}`);

export const count = (n) => Math.round(n).toLocaleString("en");

export const files = (n) => `${count(n)} ${Math.round(n) === 1 ? "file" : "files"}`;

export function bytes(n) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB", "PiB"];
  let unit = 0;
  for (; n >= 1024 && unit < units.length - 1; unit++) n /= 1024;
  return `${n.toFixed(unit > 0 && n < 10 ? 1 : 0)} ${units[unit]}`;
}

export function duration(seconds) {
  const s = Math.max(Math.round(seconds), 0);
  if (s < 60) return `${s} s`;
  if (s < 3600) return `${Math.floor(s / 60)} min`;
  if (s < 2 * 86400) return `${Math.floor(s / 3600)} h ${Math.floor((s % 3600) / 60)} min`;
  return `${Math.floor(s / 86400)} days`;
}

export const moment = (time) => new Date(time).toLocaleString(undefined, { dateStyle: "medium", timeStyle: "short" });
