// What a script sends acts once, as a plain form does: see newsroom/accounts/once.py.

const DOUBLE_CLICK_MS = 1000;
let last = {};

/**
 * The key of this write, and what to call when the server has answered. A write has the key of the one before if it is
 * the same, and that one is unanswered or has only just been answered.
 */
export function turn(url, body) {
  const fields = body instanceof FormData ? [...body].map(([name, value]) => [name, value.name ?? value, value.size, value.lastModified]) : body;
  const sent = JSON.stringify([url, fields]);
  if (sent !== last.sent || performance.now() > last.until) last = { sent, key: crypto.getRandomValues(new Uint32Array(4)).join("-") };
  const mine = Object.assign(last, { until: Infinity });
  return { key: mine.key, answered: () => (mine.until = performance.now() + DOUBLE_CLICK_MS) };
}

// A form that was drawn again between two clicks would send something new, which no key can tell from the first.
addEventListener("click", (event) => {
  if (event.detail > 1 && event.target.closest("button")?.form?.getAttribute("method") === "post") event.preventDefault();
}, { capture: true });
