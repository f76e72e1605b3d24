// Sending decisions one after another, in the order they were made, and taking them back.

import { api, complain, toast } from "../js/api.js";
import * as grid from "./grid.js";
import * as viewer from "./viewer.js";

const STATUSES = { pick: "picked", reject: "rejected", off_topic: "rejected", clear: "undecided" };
const DONE = {
  pick: "Picked",
  reject: "Rejected",
  off_topic: "Not this story",
  clear: "Left undecided",
  note: "Note added",
  spam: "Set aside as spam",
  restore: "Restored to the gallery",
  veil: "Marked as sensitive",
  unveil: "Mark removed",
  choose: "Copy chosen",
  frame: "Frame chosen",
  split: "Copy split off",
  merge: "Merged",
  verify: "Verification saved",
  permission: "Permission saved",
  original: "Original attached",
  move: "Moved",
  caption: "Caption saved",
  crop: "Crop saved",
  ask: "Link made",
  dismiss: "Answer set aside",
};

// For each action, its decisions: one for each story that it touched. They outlive a reload.
const made = JSON.parse(sessionStorage.decisions ?? "[]");
const remember = () => (sessionStorage.decisions = JSON.stringify(made.slice(-100)));
let queue = Promise.resolve();
let unsent = 0;

function inTurn(work) {
  unsent += 1;
  const done = queue.then(work).finally(() => (unsent -= 1));
  queue = done.catch(() => {});
  return done;
}

/** Resolves when the server has every decision made so far. */
export const settled = () => queue;
export const isSending = () => unsent > 0;

async function show(decisions, ids) {
  const touched = [...ids, ...decisions.flatMap((decision) => decision.entries)];
  // Splitting, and undoing a merge, make entries. They go beside the one they came from.
  await grid.redraw(touched, touched.map(grid.find).find(Boolean));
  await viewer.refresh();
}

function offerUndo(text) {
  const undoing = Object.assign(document.createElement("button"), { textContent: "Undo", className: "small" });
  undoing.dataset.command = "undo";
  toast(text).append(undoing);
}

/** Sends a write about these tiles. Whatever comes of it, they end up showing what the server has. */
async function write(tiles, send) {
  const ids = tiles.map((tile) => tile.dataset.id);
  for (const tile of tiles) tile.dataset.pending = Number(tile.dataset.pending ?? 0) + 1;
  let failure;
  const decisions = [];
  const keep = (decision) => {
    if (decisions.push(decision) === 1) made.push(decisions);
    remember();
  };
  await inTurn(() => send(keep)).catch((error) => (failure = error));
  for (const tile of tiles) {
    tile.dataset.pending -= 1;
    if (!Number(tile.dataset.pending)) tile.dataset.status = tile.dataset.saved;
  }
  viewer.draw();
  if (failure) {
    complain(failure);
    // A refusal means that the server is there, and may know something that this page does not.
    if (failure.status) await grid.redraw(ids).then(() => viewer.refresh()).catch(() => {});
    return;
  }
  offerUndo(tiles.length > 1 ? `${DONE[decisions[0].action]}: ${tiles.length} pictures` : DONE[decisions[0].action]);
  await show(decisions, ids);
  return decisions[0];
}

/** Resolves to the decision, or to nothing if it failed. */
export async function decide(action, tiles, extra = {}) {
  if (!tiles.length) return;
  const stories = Map.groupBy(tiles, (tile) => grid.inStory("decisions", tile));
  if (action === "merge" && stories.size > 1) throw new Error("Pictures can be merged only within one story.");
  for (const tile of tiles) tile.dataset.status = STATUSES[action] ?? tile.dataset.status;
  viewer.draw();
  return write(tiles, async (keep) => {
    for (const [url, some] of stories) {
      const [entries, seen] = [some.map((tile) => Number(tile.dataset.id)), some.map((tile) => tile.dataset.seen)];
      const decision = await api(url, { body: { action, entries, seen, ...extra }, keepalive: true });
      // The next write may go before these tiles are drawn again.
      for (const tile of some) {
        tile.dataset.saved = STATUSES[action] ?? tile.dataset.saved;
        if (action in STATUSES) tile.dataset.seen = decision.seen.find((each) => each.startsWith(`${tile.dataset.id}.`));
      }
      keep({ action, entries: decision.entries, undo: decision.undo });
    }
  });
}

/** A write that has an address of its own, such as a step of permission or a caption, about one picture. */
export function record(action, url, body, { tile = viewer.current(), onSaved = () => {} } = {}) {
  return write([tile], async (keep) => {
    const { id, undo, seen } = await api(url, { body, keepalive: action === "caption" });
    if (String(id) === tile.dataset.id) tile.dataset.seen = seen;
    onSaved();
    keep({ action, entries: [id], undo });
  });
}

/** Steps the open still to another frame of its video. */
export async function stepFrame(frames) {
  const url = viewer.root.querySelector("[data-frames]")?.dataset.frames;
  if (!url) return;
  const tile = viewer.current();
  const step = await write([tile], async (keep) => {
    const { entries, undo, seen } = await api(url, { body: { frames, seen: tile.dataset.seen } });
    if (String(entries[0]) === tile.dataset.id) tile.dataset.seen = seen[0];
    keep({ action: "frame", entries, undo });
  });
  // That frame may be another of the video's stills.
  if (step && viewer.current() === tile && String(step.entries[0]) !== tile.dataset.id) {
    await viewer.openEntry(step.entries[0]);
  }
}

/** The story has learnt something, which only its own order shows. */
export async function sortAfter(tile) {
  const { layout, query } = grid.state;
  if (tile && layout === "gallery" && !/(^|&)(q|sort|suggested|angle)=/.test(query)) await grid.sortAfter(tile);
}

export async function undo() {
  const undone = [];
  const last = await inTurn(async () => {
    const decisions = made.at(-1) ?? [];
    try {
      for (const decision of decisions) undone.push(await api(decision.undo, { method: "POST" }));
    } catch (error) {
      // One that the server refuses would block all before it. One that never arrived can be tried again.
      if (error.status) made.pop();
      throw error;
    } finally {
      if (undone.length === decisions.length) made.pop();
      remember();
    }
    return decisions[0];
  });
  if (!last) return toast("There is nothing to undo.");
  toast(`Undone: ${DONE[last.action].toLowerCase()}`);
  await show(undone, last.entries);
  if (last.action === "off_topic") await sortAfter(grid.find(last.entries[0]));
  // The editor is shown what was undone, even if it was done on another page.
  const [id] = undone[0].entries;
  if (grid.find(id) && !viewer.current()) grid.moveTo(grid.find(id));
  else if (id) await viewer.openEntry(id);
}

addEventListener("beforeunload", (event) => unsent > 1 && event.preventDefault());
