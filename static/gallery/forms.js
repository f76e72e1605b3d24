// The panel's forms. Sent from here, they keep the editor's place.

import { send, toast } from "../js/api.js";
import { record } from "./decisions.js";
import * as grid from "./grid.js";
import * as viewer from "./viewer.js";

// A form that answers with a page, whose message is all that is wanted of it.
async function sendPlain(url, body) {
  const page = new DOMParser().parseFromString(await (await send(url, { body })).text(), "text/html");
  const message = page.querySelector("main > .message");
  if (message) toast(message.textContent, { error: message.classList.contains("error") });
  await grid.redraw([body.get("entry")]);
  await viewer.refresh();
}

const busy = new Set();

viewer.root.addEventListener("submit", async (event) => {
  const form = event.target;
  if (event.defaultPrevented || form.getAttribute("method") !== "post" || "leaves" in form.dataset) return;
  event.preventDefault();
  const [url, body] = [form.getAttribute("action"), new FormData(form, event.submitter)];
  if (busy.has(url)) return;
  busy.add(url);
  // Once saved, it is no draft any more. The panel may have been drawn again meanwhile.
  const saved = () => viewer.root.querySelector(`form[action="${url}"]`)?.reset();
  try {
    await (form.dataset.action ? record(form.dataset.action, url, body, saved) : sendPlain(url, body));
  } catch (error) {
    toast(error.message, { error: true });
  } finally {
    busy.delete(url);
  }
});
