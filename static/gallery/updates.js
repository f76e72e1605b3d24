// Watching a story: the count, arrivals that wait behind a button, colleagues' decisions and notifications.

import { api, toast } from "../js/api.js";
import { isSending } from "./decisions.js";
import * as grid from "./grid.js";
import * as viewer from "./viewer.js";

const EVERY = 1000;
const EVERY_WHEN_QUIET = 4000;
const QUIET_AFTER = 10000;
// The stamp does not show the clock, which moves pictures out of "last hour", nor words that later posts add.
const STAMP_LASTS = 60000;
const EVERY_WHEN_BUSY = 4000;
// A large story or a busy server answers slowly, and is left alone for this many times as long.
const REST = 40;
const EVERY_WHEN_HIDDEN = 15000;
const button = document.querySelector("[data-command=arrivals]");
const bell = document.querySelector("[data-command=notify]");
const title = document.title;
const told = new Set();
let timer;
let stamp = ""; // of the last answer, if it had nothing under way
let answered = 0;
let stirred = performance.now();
const returned = new Set(); // older entries that have joined the list, as a restored one does
let rescored = false; // the order on the screen is from before a deep analysis, or before the story learnt something

const wish = `notify:${grid.state.news}`;
const notifying = () => localStorage[wish] === "yes" && window.Notification?.permission === "granted";

export async function toggleNotifications() {
  if (notifying()) {
    delete localStorage[wish];
  } else if ((await window.Notification?.requestPermission()) === "granted") {
    localStorage[wish] = "yes";
    toast("While this page is open, you will be told when a picture arrives in the story's top ten.");
  } else {
    toast("The browser does not allow notifications from this site.", { error: true });
  }
  bell.setAttribute("aria-pressed", notifying());
}

// It carries no thumbnail: a notification shows on a locked screen, and cannot be blurred.
function notify(entry) {
  const options = { body: `Score ${Math.round(100 * entry.overall)}. Not verified.`, tag: `entry-${entry.id}` };
  new Notification(`Top picture in ${document.querySelector("h1").textContent}`, options).onclick = () => {
    focus();
    location.assign(entry.page);
  };
}

/** Draws again whatever the server says has changed, on the screen or off it. */
async function catchUp({ changed, decided }) {
  const open = viewer.current();
  const before = open && grid.pictureOf(open);
  await grid.redraw(changed, null, true);
  if (open && open === viewer.current() && changed.includes(Number(open.dataset.id))) {
    if (before !== grid.pictureOf(open)) toast("Another copy now stands for this picture.");
    await viewer.refresh(true);
  } else if (changed.includes(Number(viewer.comparing()?.dataset.id))) viewer.draw();
  // Only now, so that a round that fails is made up for by the next.
  grid.state.decided = decided;
}

function showCount({ total, waiting, provisional, deep_model: model }) {
  const number = (count) => count.toLocaleString("en");
  let words = `${number(total)} picture${total === 1 ? "" : "s"}${waiting ? `, and ${number(waiting)} still to rank` : ""}.`;
  if (provisional && model === null) {
    words += " The deep analysis is not running, so scores are from the quick one.";
  } else if (provisional) {
    const download = model < 1 ? `, until the deep model has downloaded (${Math.floor(100 * model)}%)` : "";
    words += ` ${number(provisional)} provisional (~)${download}.`;
  }
  document.querySelector(".count").textContent = words;
  document.querySelector("#results").classList.toggle("quick-only", model === null);
}

async function ask() {
  const { newest, decided, address, query } = grid.state;
  if (!grid.state.news) return catchUp(await api(`${grid.state.changes}?decided=${decided}`));
  const unless = performance.now() - answered < STAMP_LASTS ? stamp : "";
  const news = await api(`${grid.state.news}?${query}&newest=${newest}&decided=${decided}&unless=${unless}`);
  if (!news || address !== grid.state.address || newest !== grid.state.newest) return;
  answered = performance.now();
  if (!stamp || stamp !== news.stamp) stirred = answered;
  stamp = "";

  showCount(news);
  for (const id of news.returned) returned.add(id);
  if (news.shortlist && !isSending()) grid.arrange(news.shortlist);
  await catchUp(news);
  if (newest !== grid.state.newest) return;

  // On the shortlist, what is new is a colleague's pick.
  const arrived = news.new + [...returned].filter((id) => !grid.find(id)).length;
  const waiting = grid.state.layout === "shortlist" && !grid.state.cursor ? news.total - grid.picks().length : arrived;
  rescored ||= news.rescored && grid.state.layout !== "shortlist";
  button.hidden = waiting < 1 && !rescored;
  button.querySelector("span").textContent = waiting < 1 ? "New order" : `${waiting.toLocaleString("en")} new`;
  document.title = waiting > 0 ? `(${waiting}) ${title}` : title;
  for (const entry of news.top.filter(({ id }) => !told.has(id))) {
    told.add(entry.id);
    if (bell && notifying()) notify(entry);
  }
  // An empty grid has no place to lose.
  if (waiting > 0 && !grid.tiles().length && !viewer.current()) await grid.load();
  else if (!news.waiting && !(news.provisional && news.deep_model !== null)) stamp = news.stamp;
}

function watch() {
  clearTimeout(timer);
  const asked = performance.now();
  // A failure is left for the next round: whatever the editor tries meanwhile says what is wrong.
  ask()
    .catch(() => {})
    .finally(() => {
      clearTimeout(timer);
      const every = asked - stirred > QUIET_AFTER ? EVERY_WHEN_QUIET : EVERY;
      const rest = Math.min(Math.max(every, REST * (performance.now() - asked)), EVERY_WHEN_BUSY);
      timer = setTimeout(watch, document.hidden ? EVERY_WHEN_HIDDEN : rest);
    });
}

bell?.setAttribute("aria-pressed", notifying());
grid.events.addEventListener("load", () => {
  button.hidden = true;
  returned.clear();
  rescored = false;
  stamp = "";
  watch();
});
document.addEventListener("visibilitychange", () => document.hidden || watch());
watch();
