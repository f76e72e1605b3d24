// Sending pictures to a destination.
import { api, toast } from "../js/api.js";
import { settled } from "./decisions.js";
import { unsaved } from "./drafts.js";
import * as grid from "./grid.js";
import * as viewer from "./viewer.js";

/** A file must carry the caption that the editor has before them. */
export function captionsAreSaved(part) {
  const field = unsaved(part);
  if (field) toast("The caption is not saved yet, so nothing went out.", { error: true });
  field?.focus();
  return !field;
}

export async function sendPictures(tiles, body) {
  try {
    toast((await api(grid.inStory("sends", tiles[0]), { body, once: true })).summary);
  } finally {
    await grid.redraw(tiles.map((tile) => tile.dataset.id));
    await viewer.refresh();
  }
}

/** To the page that lists what would go out, and asks for any confirmation. No tiles means the whole shortlist. */
export async function review(tiles, extra = {}) {
  const [first = grid.tiles()[0]] = tiles;
  if (tiles.some((tile) => tile.dataset.story !== first.dataset.story)) return toast("Take one story at a time.");
  await settled();
  if (!captionsAreSaved(document)) return;
  const query = new URLSearchParams([...tiles.map((tile) => ["entry", tile.dataset.id]), ...Object.entries(extra)]);
  location.assign(`${grid.inStory("export", first)}?${query}`);
}

const chosen = () => ({ destination: document.querySelector("#sending [name=destination]")?.value ?? "usual" });

export const sendSelection = (tiles) => tiles.length && review(tiles, chosen());

/** At once if all of it is on this page and cleared, and otherwise by way of the review. */
export async function sendShortlist() {
  await settled();
  const picks = grid.picks();
  if (!picks.length) return toast("The shortlist is empty.");
  const whole = !grid.state.cursor && document.querySelector("[data-command=arrivals]").hidden;
  const cleared = picks.every((tile) => tile.querySelector("[data-cleared]"));
  if (!whole || !cleared || !document.querySelector("#sending")) return review([], chosen());
  if (!captionsAreSaved(document)) return;
  const [entry, seen] = ["id", "seen"].map((name) => picks.map((tile) => tile.dataset[name]));
  await sendPictures(picks, { entry, seen, ...chosen() });
}
