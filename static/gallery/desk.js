// The desk's commands, and the keys and buttons that give them. The keys are listed in templates/gallery/help.html.

import { complain, send, toast } from "../js/api.js";
import { crop } from "./crop.js";
import { decide, record, sortAfter, stepFrame, undo } from "./decisions.js";
import { form } from "./find.js";
import "./forms.js";
import * as grid from "./grid.js";
import { step } from "./order.js";
import { review, sendSelection, sendShortlist } from "./sending.js";
import { toggleNotifications } from "./updates.js";
import * as stage from "./stage.js";
import * as viewer from "./viewer.js";

const PAN = 120;
const MIDDLE = [0.5, 0.5];
const bar = document.querySelector(".selection-bar");
const noteDialog = document.querySelector("#note");

const here = () => viewer.current() ?? grid.cursor();
/** What a command acts on: the open picture, or else the selection, or else the current tile. */
const targets = () => (!viewer.current() && grid.selected().length ? grid.selected() : [here()].filter(Boolean));
const all = (tiles, name, value) => tiles.every((tile) => tile.dataset[name] === value);

async function move(direction, extend) {
  const [x, y] = { left: [-1, 0], right: [1, 0], up: [0, -1], down: [0, 1] }[direction];
  if (viewer.current()) return stage.isZoomed() ? stage.pan(x * PAN, y * PAN) : x && viewer.step(x);
  const from = grid.cursor();
  if (!from) return;
  if (x + y > 0 && !grid.beside(from, direction)) await grid.more();
  const to = grid.beside(from, direction) ?? from;
  if (extend) grid.selectAll(grid.between(from, to));
  grid.moveTo(to);
}

function compare() {
  if (viewer.comparing()) return viewer.compare(null, viewer.current());
  const chosen = targets();
  if (chosen.length > 2) return toast("Select two pictures to compare.");
  const [first, second = first?.nextElementSibling ?? first?.previousElementSibling] = chosen;
  if (second) viewer.compare(first, second);
}

function note(tiles) {
  if (!tiles.length) return;
  noteDialog.querySelector("form").onsubmit = (event) => {
    if (event.submitter?.value === "cancel") return;
    // The text stays in the box until it is saved.
    run(() => decide("note", tiles, { text: event.target.text.value }).then((made) => made && event.target.reset()));
  };
  noteDialog.showModal();
}

function reveal(tiles) {
  const on = !tiles.every((tile) => tile.classList.contains("revealed"));
  for (const tile of tiles) tile.classList.toggle("revealed", on);
  viewer.draw();
}

function caption([tile]) {
  if (!tile || viewer.current()) return;
  const field = tile.querySelector(".captioning textarea");
  if (field) field.focus();
  else viewer.open(tile, { key: "i" });
}

const mark = ({ url, picture }, finding) => record("verify", url, { ...finding, picture, seen: here().dataset.seen });

async function differences([tile], { url, unscreened }) {
  const dialog = document.querySelector("#differences");
  const html = await (await send(url)).text();
  if (viewer.current() !== tile) return;
  dialog.innerHTML = html;
  dialog.style.setProperty("--ratio", tile.dataset.width / tile.dataset.height);
  dialog.classList.toggle("blurring", viewer.root.classList.contains("blurring"));
  // A stranger's file that is not the posted picture could be anything.
  dialog.classList.toggle("unscreened", Boolean(unscreened));
  dialog.onclick = ({ target }) => target.closest(".overlaid") && dialog.classList.remove("unscreened");
  dialog.showModal();
}

const commands = {
  left: () => move("left"),
  right: () => move("right"),
  up: () => move("up"),
  down: () => move("down"),
  next: () => (viewer.current() ? viewer.step(1) : move("right")),
  previous: () => (viewer.current() ? viewer.step(-1) : move("left")),
  open: () => viewer.current() || viewer.open(grid.cursor()),
  close: viewer.close,
  back: () => (viewer.current() ? viewer.back() : commands.deselect()),
  zoom: () => (viewer.current() ? viewer.draw(!stage.isZoomed() && MIDDLE) : viewer.open(here(), { zoom: MIDDLE })),
  compare,
  swap: viewer.swap,
  unfold: ([tile]) => viewer.current() || grid.unfold(tile),
  reveal,

  select: () => here()?.isConnected && grid.selectAll([here()], !here().classList.contains("selected")),
  selectAll: () => viewer.current() || grid.selectAll(grid.tiles()),
  deselect: () => grid.selectAll(grid.selected(), false),

  pick: (tiles) => decide(all(tiles, "status", "picked") ? "clear" : "pick", tiles),
  reject: (tiles) => decide(all(tiles, "status", "rejected") ? "clear" : "reject", tiles),
  offTopic: (tiles) => decide("off_topic", tiles).then((made) => made && sortAfter(tiles.at(-1))),
  pickAll: () => decide("pick", grid.tiles()),
  sensitive: (tiles) => decide(all(tiles, "sensitive", "true") ? "unveil" : "veil", tiles),
  spam: (tiles) => decide("spam", tiles),
  restore: (tiles) => decide("restore", tiles),
  merge,
  choose: (tiles, { picture }) => decide("choose", tiles, { picture }),
  split: (tiles, { picture }) => decide("split", tiles, { picture }),
  manipulated: (tiles, data) => mark(data, { state: "manipulated" }),
  lift: (tiles, data) =>
    confirm("Lift “manipulated” from this file in every story?") && mark(data, { state: "unchecked", lift: true }),
  differences,
  copies: (tiles, { page }) => viewer.turnCopies(page),
  frame: (tiles, { by }) => stepFrame(Number(by)),
  earlierFrame: () => stepFrame(-1),
  note,
  undo,
  caption,
  crop,
  earlier: (tiles) => step(tiles, -1),
  later: (tiles) => step(tiles, 1),
  download: (tiles) => tiles.length && review(tiles),
  send: (tiles) => (grid.state.layout === "shortlist" && !grid.selected().length ? sendShortlist() : sendSelection(tiles)),
  sendAll: sendShortlist,

  like: ([tile]) => tile && location.assign(`${grid.state.search}?like=${tile.dataset.id}`),
  search: () => viewer.current() || form?.q.select(),
  filter: () => viewer.current() || focusFilters(),
  filters: () => form.classList.toggle("open"),
  arrivals: () => (viewer.current() ? stepFrame(1) : grid.load().then(() => grid.moveTo(grid.cursor()))),
  notify: toggleNotifications,
  help: () => document.querySelector("#help").showModal(),
};

async function merge(tiles) {
  const decision = await decide("merge", viewer.comparing() ? [viewer.comparing(), ...tiles] : tiles);
  if (!decision) return;
  const merged = grid.find(decision.entries[0]);
  commands.deselect();
  if (viewer.current()) viewer.compare(null, merged);
  else grid.moveTo(merged);
}

function focusFilters() {
  form?.classList.add("open");
  form?.querySelector(".more").setAttribute("open", "");
  form?.querySelector(".filters select").focus();
}

const KEYS = {
  ...{ ArrowLeft: "left", ArrowRight: "right", ArrowUp: "up", ArrowDown: "down", j: "next", k: "previous" },
  ...{ Enter: "open", Escape: "back", z: "zoom", 2: "compare", w: "swap", o: "unfold", b: "reveal" },
  ...{ " ": "select", a: "selectAll", p: "pick", x: "reject", n: "note", u: "undo", d: "download" },
  ...{ t: "offTopic", s: "spam", r: "restore", g: "merge", h: "sensitive" },
  ...{ i: "caption", l: "crop", "[": "earlier", "]": "later", y: "send" },
  ...{ m: "like", "/": "search", f: "filter", ",": "earlierFrame", ".": "arrivals", "?": "help" },
};
const REPEATABLE = ["left", "right", "up", "down", "next", "previous"];

async function run(command, tiles = targets(), data = {}) {
  try {
    await command(tiles, data);
  } catch (error) {
    complain(error);
  }
}

addEventListener("keydown", (event) => {
  const { target, ctrlKey, metaKey, altKey, shiftKey } = event;
  const key = event.key?.length === 1 ? event.key.toLowerCase() : (event.key ?? "");
  // Many keyboards need Alt or AltGr for the brackets.
  const bracket = "[]".includes(key) && key !== "" && !metaKey;
  if (event.defaultPrevented || (altKey && !bracket) || document.querySelector("dialog[open]")) return;
  if (target.matches("input:not([type=radio], [type=checkbox]), select, textarea")) {
    if (key !== "Escape") return;
    event.preventDefault();
    return viewer.current() ? viewer.root.focus() : grid.moveTo(grid.cursor());
  }
  const name = (ctrlKey || metaKey) && !bracket ? { z: "undo", a: "selectAll" }[key] : KEYS[key];
  // Controls keep the keys that work them. In the viewer, up and down scroll, and the trust panel has its own keys.
  if (["open", "select"].includes(name) && target.matches("a:not(.frame), button, summary, input:not(.tick)")) return;
  if (key.startsWith("Arrow") && target.type === "radio") return;
  if (viewer.current() && (["caption", "download", "send"].includes(name) || (["up", "down"].includes(name) && !stage.isZoomed()))) return;
  if (!name) return;
  event.preventDefault();
  if (event.repeat && !REPEATABLE.includes(name)) return;
  run(shiftKey && key.startsWith("Arrow") ? () => move(name, true) : commands[name]);
});

addEventListener("click", (event) => {
  const tile = event.target.closest(".tile");
  const control = event.target.closest("[data-command]");
  const link = event.target.closest("a[data-entry]");
  const modified = event.ctrlKey || event.metaKey;
  if (control) {
    const pane = control.closest(".pane");
    const inPane = pane && [viewer.current(), viewer.comparing()].find((each) => each.dataset.id === pane.dataset.id);
    if (tile) grid.moveTo(tile, { scroll: false });
    run(commands[control.dataset.command], tile || inPane ? [tile ?? inPane] : targets(), control.dataset);
  } else if (tile && event.target.matches(".tick")) {
    grid.selectAll(event.shiftKey ? grid.between(grid.cursor(), tile) : [tile], event.target.checked);
    grid.moveTo(tile, { scroll: false });
  } else if (tile && event.target.closest(".frame") && !modified) {
    event.preventDefault();
    if (event.shiftKey) grid.selectAll(grid.between(grid.cursor(), tile));
    grid.moveTo(tile, { scroll: false });
    if (!event.shiftKey) viewer.open(tile);
  } else if (link && !modified) {
    event.preventDefault();
    run(() => viewer.openEntry(link.dataset.entry));
  }
});

grid.events.addEventListener("selection", () => {
  const count = grid.selected().length;
  bar.hidden = !count;
  bar.querySelector("strong").textContent = `${count} selected`;
});

history.scrollRestoration = "manual";
addEventListener("pagehide", () => (sessionStorage.place = JSON.stringify({ ...grid.place(), at: grid.address() })));
const left = JSON.parse(sessionStorage.place ?? "{}");
const returned = performance.getEntriesByType("navigation")[0]?.type !== "navigate" && left.at === grid.address();
const opened = document.querySelector("#opened")?.content.firstElementChild;
run(async () => {
  if (returned) await grid.restore(left);
  if (opened) viewer.open(grid.find(opened.dataset.id) ?? opened, { entered: true });
});
