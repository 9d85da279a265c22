// The drafts of studies that this browser keeps, each under the query of its editor's address.

import { element, root } from "./api.js";

const PREFIX = `spectax-draft:${root}?`;
/** The argument that tells apart drafts which started from the same address. */
export const COPY = "draft";

/** One tab's draft. It never writes over, or removes, what another tab has saved. */
export class StoredDraft {
  #query;
  /** What the storage held when this tab last read or wrote it. */
  #seen;

  constructor(query) {
    this.#query = new URLSearchParams(query);
  }

  get query() {
    return `${this.#query}`;
  }

  load() {
    this.#seen = localStorage.getItem(PREFIX + this.query);
    return JSON.parse(this.#seen);
  }

  /** Returns true if another tab had changed the draft, so that this one moved to a new `query`. */
  save(draft) {
    const moves = this.#wasChangedElsewhere();
    if (moves) this.#query.set(COPY, crypto.getRandomValues(new Uint32Array(1))[0].toString(36));
    const text = JSON.stringify(draft);
    localStorage.setItem(PREFIX + this.query, text);
    this.#seen = text;
    return moves;
  }

  remove() {
    if (!this.#wasChangedElsewhere()) localStorage.removeItem(PREFIX + this.query);
  }

  #wasChangedElsewhere() {
    return ![null, this.#seen].includes(localStorage.getItem(PREFIX + this.query));
  }
}

function draftRow(stored) {
  const { title, sections } = stored.load();
  const name = title.trim() || "Untitled";
  const discard = element("button", { type: "button", ariaLabel: `Discard: ${name}` }, "Discard");
  discard.addEventListener("click", () => {
    if (!confirm(`Discard the draft “${name}”?`)) return;
    stored.remove();
    listDrafts();
  });
  const start = sections.find(({ text }) => text?.trim())?.text.replace(/^#+ .*\n|\*\*/g, "").trim() ?? "";
  const about = `${sections.length} ${sections.length === 1 ? "section" : "sections"}`
    + (start && ` · ${start.slice(0, 120)}${start.length > 120 ? "…" : ""}`);
  const link = element("a", { href: `${root}/studies/new?${stored.query}` }, name);
  const words = element("div", {}, link, element("p", { className: "small muted" }, about));
  return element("li", { className: "heading" }, words, discard);
}

function listDrafts() {
  const card = document.getElementById("drafts");
  if (!card) return;
  const keys = Object.keys(localStorage).filter((key) => key.startsWith(PREFIX)).sort();
  card.querySelector("ul").replaceChildren(...keys.map((key) => draftRow(new StoredDraft(key.slice(PREFIX.length)))));
  card.hidden = !keys.length;
}

listDrafts();
for (const event of ["pageshow", "storage"]) addEventListener(event, listDrafts);
