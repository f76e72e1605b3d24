// The voting page. The server deals a hand of ballots, whose pictures are decoded ahead of time, so a key press
// only swaps one element for another; saving happens behind it.

import { api } from "../js/api.js";
import { Outbox } from "./outbox.js";

const KEYS = {
  y: "yes", arrowright: "yes", n: "no", arrowleft: "no", s: "skip", arrowdown: "skip",
  u: "undo", z: "undo", backspace: "undo", r: "reveal",
};
const ANSWERS = ["yes", "no", "skip"];
// Nobody judges a picture sooner than this, so an earlier answer is the rest of a double press or a double tap.
const GLANCE_MS = { key: 250, tap: 450 };
const LOADING = "Loading…";
const UNDO_DEPTH = 20;
const REQUEST_TIMEOUT_MS = 15000;
const MAX_RETRY_MS = 10000;
const LOOK_AGAIN_MS = 15000;

const booth = document.querySelector("#booth");
const part = (name) => booth.querySelector(`[data-part="${name}"]`);
const button = (action) => booth.querySelector(`[data-action="${action}"]`);
const outbox = new Outbox(booth.dataset.owner);

let hand = []; // the first is on screen
const answered = [];
let moves = 0;
let voted = 0;
let emptyMessage = LOADING;
let shownAt = 0;
let syncing = false;
let failures = 0;
const refused = { answers: 0, undos: 0 };
let deleted = false;
let timer;
let glance;
let optOut; // a choice that the server has yet to hear of

const blurAll = document.documentElement.classList.contains("blur-all");

function prepare(ballot) {
  const picture = new Image();
  const card = { ...ballot, picture, state: "loading", covered: blurAll || ballot.sensitive };
  picture.alt = "The picture to vote on";
  picture.dataset.ballot = ballot.id;
  picture.src = ballot.image;
  picture.decode()
    .then(() => { card.state = "ready"; }, () => { card.state = "broken"; })
    .then(() => { if (hand[0] === card) show(); });
  return card;
}

function startLooking() {
  shownAt = performance.now();
  for (const answer of ANSWERS) button(answer).ariaDisabled = "true";
  clearTimeout(glance);
  glance = setTimeout(() => ANSWERS.forEach((answer) => (button(answer).ariaDisabled = null)), GLANCE_MS.tap);
}

function show() {
  const card = hand[0];
  const ready = card?.state === "ready";
  part("stage").classList.toggle("veiled", Boolean(card?.covered));
  if (!ready) {
    part("stage").replaceChildren();
  } else if (!card.picture.isConnected) {
    part("stage").replaceChildren(card.picture);
    startLooking();
  }
  const trouble = card?.state === "broken" ? "This picture did not load. Trying again; you can also skip it." : LOADING;
  part("message").textContent = ready ? "" : card ? trouble : emptyMessage;
  part("cover").hidden = !(ready && card.covered);
  part("onward").hidden = Boolean(card) || emptyMessage === LOADING;
  part("count").textContent = voted;
  // Nobody may vote on a picture they cannot see.
  button("yes").disabled = button("no").disabled = !ready || card.covered;
  button("skip").disabled = !card;
  button("undo").disabled = !answered.length;
  button("reveal").disabled = part("cover").hidden;
}

function act(action, by) {
  const looked = performance.now() - shownAt;
  if (button(action).disabled || (ANSWERS.includes(action) && looked < GLANCE_MS[by])) return;
  startLooking();
  if (action === "reveal") {
    hand[0].covered = false;
    show();
    return;
  }
  if (action === "undo") {
    const card = answered.pop();
    hand = [card, ...hand.filter(({ id }) => id !== card.id)];
    card.covered = blurAll || card.sensitive;
    if (card.answer !== "skip") voted -= 1;
    outbox.put(card.id, { answer: null });
  } else {
    const card = hand.shift();
    card.answer = action;
    answered.push(card);
    if (answered.length > UNDO_DEPTH) answered.shift();
    if (action !== "skip") voted += 1;
    outbox.put(card.id, { answer: action, seconds: looked / 1000 });
  }
  moves += 1;
  emptyMessage = LOADING;
  show();
  sync();
}

function call(method, url, body) {
  return api(url, { method, body, signal: AbortSignal.timeout(REQUEST_TIMEOUT_MS) });
}

async function save(id, vote) {
  const url = `${booth.dataset.ballots}${id}/`;
  try {
    await (vote.answer ? call("PUT", url, vote) : call("DELETE", url));
  } catch (failure) {
    if (![400, 404].includes(failure.status)) throw failure;
    // Sending it again cannot help, so say what became of it.
    const outcome = vote.answer
      ? `${(refused.answers += 1)} of your answers could not be counted.`
      : `${(refused.undos += 1)} of your answers could not be taken back, and ${refused.undos > 1 ? "stand" : "stands"} as given.`;
    part("refused").textContent = `${outcome} ${failure.message}`;
  }
  outbox.settle(id, vote);
}

async function deal() {
  const movesBefore = moves;
  const choice = optOut;
  const dealt = await call("POST", booth.dataset.hand, { skips_sensitive: choice });
  if (optOut !== choice) return false;
  optOut = undefined;
  part("opt-out").checked = dealt.skips_sensitive;
  const current = moves === movesBefore;
  if (current) {
    // Drop what has gone to someone else while this page sat idle.
    hand = hand.filter((card) => dealt.ballots.some(({ id }) => id === card.id));
    voted = dealt.voted;
    emptyMessage = dealt.message;
  }
  hand = hand.map((card) => (card.state === "broken" ? prepare(card) : card));
  for (const ballot of dealt.ballots) {
    const card = hand.find(({ id }) => id === ballot.id);
    if (!card && !outbox.waiting.has(ballot.id)) hand.push(prepare(ballot));
    if (card && ballot.sensitive && !card.sensitive) card.sensitive = card.covered = true;
  }
  show();
  return current;
}

async function sync() {
  if (syncing || deleted) return;
  syncing = true;
  clearTimeout(timer);
  try {
    do {
      // What is answered or undone meanwhile goes too, or the hand would be dealt without it.
      while (outbox.waiting.size) await save(...outbox.waiting.entries().next().value);
    } while (!(await deal()));
    failures = 0;
    part("unsaved").textContent = "";
    // Dealing renews the holds, so an idle page with a picture on it stays quiet and lets them lapse.
    if (!hand.length || hand.some((card) => card.state !== "ready")) timer = setTimeout(sync, LOOK_AGAIN_MS);
  } catch (failure) {
    if (failure.status === 404) return stop();
    const count = outbox.waiting.size;
    const cause = `${failure.message} ${failure.status === 403 ? "Reload the page." : "Trying again."}`;
    part("unsaved").textContent = count ? `${count} not saved yet, and kept in this browser. ${cause}` : cause;
    timer = setTimeout(sync, Math.min(500 * 2 ** failures++, MAX_RETRY_MS));
  } finally {
    syncing = false;
  }
}

function stop() {
  deleted = true;
  hand = [];
  answered.length = voted = 0;
  emptyMessage = "This campaign has been deleted.";
  part("unsaved").textContent = part("refused").textContent = "";
  part("opt-out").disabled = true;
  part("results")?.remove();
  show();
}

booth.addEventListener("click", (event) => {
  const action = event.target.closest("[data-action]")?.dataset.action;
  if (action) act(action, event.detail ? "tap" : "key");
});

document.addEventListener("keydown", (event) => {
  const action = KEYS[event.key.toLowerCase()];
  // A key held down must not vote on pictures that nobody looked at. Enter would click its button again and again.
  if (event.repeat && event.key === "Enter") event.preventDefault();
  if (!action || event.repeat || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  act(action, "key");
});

part("opt-out").addEventListener("change", () => {
  optOut = part("opt-out").checked;
  if (optOut) hand = hand.filter((card) => !card.sensitive);
  moves += 1;
  show();
  sync();
});

addEventListener("online", sync);
addEventListener("pageshow", (event) => event.persisted && sync());
document.addEventListener("visibilitychange", () => document.hidden || sync());
addEventListener("beforeunload", (event) => {
  if (outbox.waiting.size) event.preventDefault();
});
addEventListener("pagehide", () => {
  if (!outbox.waiting.size && !deleted) api(booth.dataset.hand, { method: "DELETE", keepalive: true }).catch(() => {});
});

sync();
