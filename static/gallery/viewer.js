// The picture page, laid over the grid so that closing it returns to the same place.

import { complain, send, toast } from "../js/api.js";
import * as drafts from "./drafts.js";
import * as grid from "./grid.js";
import * as stage from "./stage.js";

export const root = document.querySelector(".viewer");
const panel = root.querySelector(".panel");
// While an editor runs through pictures, no panel is asked for.
const PANEL_DELAY = 120;

let shown = null;
let pinned = null; // the other picture of a comparison
let panelTimer;
let panelRequest;
// The page of copies that was last turned to, and whose they are.
let copies = {};
let earlyKey = null;
let leaving = false; // the browser has yet to go back to the grid's address

export const current = () => shown;
export const comparing = () => pinned;

function cover(on) {
  root.hidden = !on;
  // The grid keeps its width without its scroll bar, or its rows would break elsewhere.
  document.body.style.width = on ? `${document.body.clientWidth}px` : "";
  document.documentElement.classList.toggle("viewing", on);
  for (const element of document.querySelectorAll("body > :is(.skip, .top, main)")) element.inert = on;
}

/** `entered` says that the page's address is this picture's already. `key` is one of the panel's to press. */
export function open(tile, { entered = false, zoom, key = null } = {}) {
  if (!tile) return;
  const opening = !shown;
  shown = tile;
  earlyKey = key;
  const url = grid.address({ picture: tile.dataset.id });
  if (opening && !entered && !leaving) history.pushState({ over: true }, "", url);
  if (opening) {
    cover(true);
    root.focus();
  }
  draw(opening ? (zoom ?? false) : zoom);
  if (tile.isConnected) grid.moveTo(tile, { focus: false });

  clearTimeout(panelTimer);
  panelRequest?.abort();
  const stale = panel.dataset.id !== tile.dataset.id;
  // What the last picture's panel says, and its buttons, must not be taken for this one's.
  if (stale) {
    if (panel.contains(document.activeElement)) root.focus();
    panel.replaceChildren();
    delete panel.dataset.id;
  }
  panelTimer = setTimeout(
    () => {
      // Browsers limit how often the address may change, so it waits with the panel.
      if (!opening && !leaving) history.replaceState(history.state, "", url);
      if (stale) redrawPanel().catch(complain);
    },
    opening ? 0 : PANEL_DELAY,
  );
}

export function draw(zoom) {
  if (!shown) return;
  stage.show(pinned && pinned !== shown ? [pinned, shown] : [shown], zoom);
  const [next, previous] = [neighbour(1), neighbour(-1)];
  stage.preload([next, next?.nextElementSibling, previous]);
  const place = grid.tiles().indexOf(shown);
  if (place >= 0 && grid.tiles().length - place < 20) grid.more().catch(complain);

  root.classList.toggle("comparing", Boolean(pinned));
  root.classList.toggle("blurring", shown.matches("[data-veiled=true]:not(.revealed)"));
  root.querySelector(".position").textContent = place < 0 ? "" : `Picture ${place + 1}`;
  const pressed = {
    pick: shown.dataset.status === "picked",
    reject: shown.dataset.status === "rejected",
    zoom: stage.isZoomed(),
    compare: Boolean(pinned),
  };
  for (const [name, on] of Object.entries(pressed)) {
    root.querySelector(`.viewer-bar [data-command=${name}]`).setAttribute("aria-pressed", on);
  }
}

function neighbour(by) {
  if (!shown.isConnected) return by > 0 ? grid.cursor() : null;
  const side = by > 0 ? "nextElementSibling" : "previousElementSibling";
  return shown[side] && shown[side] === pinned ? pinned[side] : shown[side];
}

export async function step(by) {
  if (by > 0 && !neighbour(by)) await grid.more();
  if (shown) open(neighbour(by));
}

export function compare(first, second) {
  pinned = first;
  open(second);
}

export function swap() {
  if (pinned) compare(shown, pinned);
}

/** Leaves the zoom, or else the comparison, or else the viewer. */
export function back() {
  if (stage.isZoomed()) draw(false);
  else if (pinned) compare(null, shown);
  else close();
}

export function close() {
  hide();
  if (leaving) return;
  leaving = Boolean(history.state?.over);
  if (leaving) history.back();
  else history.replaceState({}, "", grid.address());
}

/** Opens an entry by its id, whether or not the grid has it. */
export async function openEntry(id, options) {
  open(grid.find(id) ?? (await grid.fetchTiles([id]))[0], options);
}

// The browser's Back and Forward close and open the viewer. Any other step is another list.
addEventListener("popstate", () => {
  const url = new URL(location);
  const id = url.searchParams.get("picture");
  url.searchParams.delete("picture");
  if (leaving) {
    leaving = false;
    if (shown) history.pushState({ over: true }, "", grid.address({ picture: shown.dataset.id }));
  } else if (!grid.isAt(url)) location.reload();
  else if (id) openEntry(id, { entered: true }).catch(complain);
  else hide();
});

function hide() {
  if (!shown) return;
  clearTimeout(panelTimer);
  panelRequest?.abort();
  shown = pinned = null;
  // The trust panel's keys act on any panel that is on the page.
  panel.replaceChildren();
  delete panel.dataset.id;
  cover(false);
  grid.moveTo(grid.cursor());
}

/** `elsewhere` says that the change is not this page's own doing. */
async function redrawPanel(elsewhere = false) {
  if (!shown) return;
  const { id } = shown.dataset;
  panelRequest?.abort();
  panelRequest = new AbortController();
  const url = `${shown.querySelector(".frame").href}panel/${copies.id === id ? `?copies=${copies.page}` : ""}`;
  const response = await send(url, { signal: panelRequest.signal }).catch((error) => {
    if (error.status !== 404) throw error;
  });
  if (!response) {
    toast("This picture has been removed.", { error: true });
    return close();
  }
  if (response.redirected) {
    toast("This picture has been merged with another.");
    return openEntry(response.url.match(/(\d+)\/panel/)[1]);
  }
  const html = await response.text();
  const same = panel.dataset.id === id;
  const [focused, top] = [panel.contains(document.activeElement), same ? panel.scrollTop : 0];
  const restore = same ? drafts.keep(panel, elsewhere) : () => {};
  panel.innerHTML = html;
  panel.dataset.id = id;
  if (focused) root.focus();
  restore();
  panel.scrollTop = top;
  // The panel and the picture beside it must be of one file.
  if (panel.querySelector("[data-shows]").dataset.shows !== grid.pictureOf(shown)) await renewShown();
  if (earlyKey) root.dispatchEvent(new KeyboardEvent("keydown", { key: earlyKey, bubbles: true }));
  earlyKey = null;
}

export function turnCopies(page) {
  copies = { id: shown.dataset.id, page };
  return redrawPanel();
}

async function renewShown() {
  const tile = shown;
  const [fresh] = await grid.fetchTiles([tile.dataset.id]);
  if (fresh) grid.renew(tile, fresh);
  draw();
}

// A quick editor presses one of the trust panel's keys before the panel is there.
root.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  earlyKey = !panel.dataset.id && !ctrlKey && !metaKey && ["e", "v", "c", "q", "i", "d", "y"].includes(key) ? key : null;
});

/** Draws the open picture again after a change, also when it is not in the grid. */
export async function refresh(elsewhere = false) {
  if (shown && !shown.isConnected) await renewShown();
  draw();
  await redrawPanel(elsewhere).catch(complain);
}

let pressedAt = null;
root.querySelector(".stage").addEventListener("pointerdown", (event) => (pressedAt = event));
root.querySelector(".stage").addEventListener("pointerup", (event) => {
  if (!pressedAt || event.button || event.target.closest("button")) return;
  const [across, down] = [event.clientX - pressedAt.clientX, event.clientY - pressedAt.clientY];
  const box = event.target.closest(".canvas")?.getBoundingClientRect();
  pressedAt = null;
  if (box && Math.hypot(across, down) < 5) {
    draw(!stage.isZoomed() && [(event.clientX - box.left) / box.width, (event.clientY - box.top) / box.height]);
  } else if (!stage.isZoomed() && Math.abs(across) > 50) {
    step(across < 0 ? 1 : -1).catch(complain);
  }
});
