// The justified grid: its tiles, endless paging, the current tile and the selection.

import { complain, send } from "../js/api.js";
import * as drafts from "./drafts.js";

const root = document.querySelector("#results");
const list = root.querySelector(".grid");
const foot = root.querySelector(".grid-foot");
const PAGES_RESTORED = 30;

export const events = new EventTarget();
export const state = { ...root.dataset, pages: 1 };
let current = null;
let paging = null;
let generation = 0; // rises with each new list, so that a late answer for the last one is dropped

export const tiles = () => [...list.children];
export const find = (id) => list.querySelector(`.tile[data-id="${id}"]`);
export const selected = () => [...list.querySelectorAll(".tile.selected")];
export const picks = () => tiles().filter((tile) => tile.dataset.status === "picked");
export const cursor = () => (current?.isConnected ? current : list.firstElementChild);
/** The address of a tile's "thumbnail", "preview" or "full" file. */
export const file = (tile, kind) => tile.querySelector("img").getAttribute("src").replace(/thumbnail$/, kind);
/** The id of the copy that a tile shows. */
export const pictureOf = (tile) => tile.dataset.seen.split(".")[1];
const announce = (name) => events.dispatchEvent(new Event(name));

/** This list's address with some parameters changed. Null removes one. */
export function address(changes = {}) {
  const url = new URL(state.address, location.href);
  for (const [name, value] of Object.entries(changes)) {
    url.searchParams.delete(name);
    for (const each of [value ?? []].flat()) url.searchParams.append(name, each);
  }
  return url.pathname + url.search;
}

/** The address of "decisions", "export" or "sends" in a tile's story. */
export const inStory = (name, tile) => state[name].replace("/0/", `/${tile.dataset.story}/`);

export function isAt(url) {
  const own = new URL(state.address, location.href);
  return own.pathname === url.pathname && `${own.searchParams}` === `${url.searchParams}`;
}

// A tile's size follows from its shape alone, so nothing moves when its picture arrives.
function shape(tile) {
  tile.style.setProperty("--ratio", Math.min(3, Math.max(0.6, tile.dataset.width / tile.dataset.height)));
  return tile;
}

async function fetchPart(changes) {
  const response = await send(address({ ...changes, part: "tiles" }));
  const part = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("#results");
  return { part, found: [...part.querySelectorAll(".tile")].map(shape) };
}

/** Tiles for these entries, whether or not they pass the filters. */
export const fetchTiles = async (ids) => (await fetchPart({ only: ids })).found;

export function more() {
  const asked = generation;
  if (!state.cursor) return Promise.resolve();
  return (paging ??= fetchPart({ cursor: state.cursor })
    .then(({ part, found }) => {
      if (asked !== generation) return;
      // A score that fell since the last page brings its picture round again.
      list.append(...found.filter((tile) => !find(tile.dataset.id)));
      state.cursor = part.dataset.cursor;
      state.pages += 1;
      watchFoot();
    })
    .finally(() => (paging = null)));
}

const footWatcher = new IntersectionObserver(
  (seen) => {
    if (!seen.at(-1).isIntersecting) return;
    more().catch((error) => {
      complain(error);
      setTimeout(watchFoot, 5000);
    });
  },
  { rootMargin: "200% 0px" },
);

// Observing afresh reports the foot again, should it still be near after a page was added.
function watchFoot() {
  foot.hidden = !state.cursor;
  footWatcher.unobserve(foot);
  footWatcher.observe(foot);
}

/** Shows another list, or this one as it is now, from its top. */
export async function load(url = state.address) {
  const asked = ++generation;
  const before = state.address;
  state.address = url;
  const { part, found } = await fetchPart({}).catch((error) => {
    if (asked === generation) state.address = before;
    throw error;
  });
  if (asked !== generation) return;
  Object.assign(state, part.dataset, { pages: 1 });
  list.replaceChildren(...found);
  for (const note of [".grid-head", ".grid-note"]) root.querySelector(note).replaceWith(part.querySelector(note));
  moveTo(list.firstElementChild, { focus: false });
  scrollTo(0, 0);
  watchFoot();
  announce("selection");
  announce("load");
}

/** Puts all after this tile in the order that it has now. What the editor has passed stays where it is. */
export async function sortAfter(tile) {
  const asked = ++generation;
  const { part, found } = await fetchPart({});
  if (asked !== generation || !tile.isConnected) return;
  const all = tiles();
  const passed = all.splice(0, 1 + Math.max(...[tile, cursor(), ...selected()].map((each) => all.indexOf(each))));
  const ahead = new Map(all.map((old) => [old.dataset.id, old]));
  for (const old of all) old.remove();
  for (const fresh of found.filter(({ dataset }) => !find(dataset.id))) {
    const old = ahead.get(fresh.dataset.id);
    old?.querySelector(".shots")?.remove();
    if (old) renew(old, fresh);
    list.append(old ?? fresh);
  }
  Object.assign(state, { cursor: part.dataset.cursor, newest: part.dataset.newest, pages: 1 });
  watchFoot();
  await redraw(passed.slice(-200).map(({ dataset }) => dataset.id));
}

/** Draws these entries' tiles again where they are. `after` also adds and removes tiles, as editors' own deeds may. */
export async function redraw(ids, after = null, elsewhere = false) {
  const wanted = [...new Set(ids.map(String))].filter((id) => after || find(id));
  for (let start = 0; start < wanted.length; start += 200) {
    const batch = wanted.slice(start, start + 200);
    const found = await fetchTiles(batch);
    for (const tile of found) {
      const old = find(tile.dataset.id);
      if (old) renew(old, tile, Boolean(after), elsewhere);
      else after?.after(tile);
    }
    const left = new Set(found.map((tile) => tile.dataset.id));
    batch.filter((id) => !left.has(id)).map(find).filter(Boolean).forEach(after ? drop : blank);
  }
  announce("selection");
}

// The element stays, since the viewer and the selection hold on to it.
export function renew(tile, fresh, reshape = true, elsewhere = false) {
  if (Number(tile.dataset.pending)) return; // a later decision is on its way, and will redraw it
  const focused = tile.contains(document.activeElement);
  const restore = tile.querySelector(".finish") && drafts.keep(tile, elsewhere);
  const shots = tile.querySelector(".shots");
  if (shots) fresh.querySelector(".caption").append(shots);
  const picture = tile.querySelector("img");
  if (picture.getAttribute("src") === fresh.querySelector("img").getAttribute("src")) {
    fresh.querySelector("img").replaceWith(picture);
  }
  if (tile.dataset.sensitive !== fresh.dataset.sensitive) tile.classList.remove("revealed");
  delete tile.dataset.gone;
  Object.assign(tile.dataset, fresh.dataset);
  tile.replaceChildren(...fresh.children);
  if (reshape) shape(tile);
  select(tile, tile.classList.contains("selected"));
  if (tile === current) moveTo(tile, { focus: focused, scroll: false });
  restore?.();
}

/** Puts these entries' tiles in this order, in the places that they have between them. */
export function arrange(ids) {
  const wanted = ids.map(find).filter(Boolean);
  const order = tiles().map((tile) => (ids.includes(Number(tile.dataset.id)) ? wanted.shift() : tile));
  const focused = document.activeElement;
  order.forEach((tile, place) => list.children[place] === tile || list.children[place].before(tile));
  if (document.activeElement !== focused) focused.focus({ preventScroll: true });
}

function drop(tile) {
  if (tile === current) moveTo(tile.nextElementSibling ?? tile.previousElementSibling, { scroll: false });
  tile.remove();
}

// Its post was deleted, or it joined another stack. It keeps its room, so that the grid does not jump.
function blank(tile) {
  Object.assign(tile.dataset, { gone: "true", status: "undecided", saved: "undecided" });
  Object.assign(tile.querySelector("img"), { src: "data:image/svg+xml,<svg xmlns='http://www.w3.org/2000/svg'/>" });
  tile.querySelector(".caption").textContent = "Removed, or merged";
  tile.querySelector(".flags").replaceChildren();
}

/** Lays a scene's other shots out behind its best. */
export async function unfold(tile) {
  const shots = tile?.querySelector(".shots");
  if (!shots) return;
  const { found } = await fetchPart({ scene: tile.dataset.scene, limit: 200 });
  const others = found.filter((other) => !find(other.dataset.id));
  for (const member of [tile, ...others]) member.classList.add("unfolded");
  tile.after(...others);
  shots.remove();
}

export function moveTo(tile, { focus = true, scroll = focus } = {}) {
  if (!tile) return;
  current?.querySelector(".frame").setAttribute("tabindex", -1);
  current?.classList.remove("current");
  current = tile;
  tile.classList.add("current");
  tile.querySelector(".frame").tabIndex = 0;
  if (focus) tile.querySelector(".frame").focus({ preventScroll: true });
  if (scroll) tile.scrollIntoView({ block: "nearest" });
}

/** The tile next to one: "left", "right", "up" or "down". */
export function beside(tile, direction) {
  const step = ["left", "up"].includes(direction) ? "previousElementSibling" : "nextElementSibling";
  if (["left", "right"].includes(direction)) return tile[step];
  const middle = (each) => each.offsetLeft + each.offsetWidth / 2;
  const away = (each) => Math.abs(middle(each) - middle(tile));
  let best = null;
  for (let other = tile[step]; other; other = other[step]) {
    if (other.offsetTop === tile.offsetTop) continue;
    if (best && other.offsetTop !== best.offsetTop) break;
    if (!best || away(other) < away(best)) best = other;
  }
  return best;
}

function select(tile, on) {
  tile.classList.toggle("selected", on);
  tile.querySelector(".tick").checked = on;
}

export function selectAll(some, on = true) {
  for (const tile of some) select(tile, on);
  announce("selection");
}

export function between(first, second) {
  const all = tiles();
  const [from, to] = [all.indexOf(first), all.indexOf(second)].sort((a, b) => a - b);
  return all.slice(from, to + 1);
}

export function place() {
  return { pages: state.pages, id: cursor()?.dataset.id, top: scrollY };
}

/** Returns to a `place`, after a reload or a visit to another page. */
export async function restore({ pages, id, top }) {
  while (state.cursor && state.pages < Math.min(pages, PAGES_RESTORED)) await more();
  moveTo(find(id), { focus: false });
  scrollTo(0, top);
}

tiles().forEach(shape);
moveTo(list.firstElementChild, { focus: false });
list.classList.add("ready");
watchFoot();
