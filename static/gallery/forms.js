// The forms of the panel and of the shortlist. Sent from here, they keep the editor's place.
import { complain, send, toast } from "../js/api.js";
import { record } from "./decisions.js";
import { unsaved } from "./drafts.js";
import * as grid from "./grid.js";
import { captionsAreSaved, sendPictures } from "./sending.js";
import * as viewer from "./viewer.js";

const busy = new Set();

// A form that answers with a page, whose message is all that is wanted of it.
async function sendPlain(url, body) {
  const page = new DOMParser().parseFromString(await (await send(url, { body })).text(), "text/html");
  const message = page.querySelector("main > .message");
  if (message) toast(message.textContent, { error: message.classList.contains("error") });
  await grid.redraw([body.get("entry")]);
  await viewer.refresh();
}

/** What is saved is no draft any more. The form may have been drawn again meanwhile, and typed in since. */
function forget(place, action, body) {
  const form = place.querySelector(`form[action="${action}"]`);
  if (!form?.matches(".captioning")) return form?.reset();
  for (const [name, value] of body) if (name !== "seen") form.elements[name].defaultValue = value;
}

async function submit(form, submitter) {
  const body = new FormData(form, submitter);
  const tile = form.closest(".tile") ?? viewer.current();
  if (submitter && "send" in submitter.dataset) {
    if (submitter.dataset.send) body.set("destination", submitter.dataset.send);
    return sendPictures([tile], body);
  }
  const url = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
  const action = submitter?.dataset.action ?? form.dataset.action;
  if (!action) return sendPlain(url, body);
  const place = form.closest(".tile, .panel");
  const made = await record(action, url, body, { tile, onSaved: () => forget(place, form.getAttribute("action"), body) });
  if (made && action === "ask" && viewer.current() === tile) place.querySelector(".asking [data-copy]")?.click();
}

async function once(form, submitter) {
  const url = form.getAttribute("action");
  if (busy.has(url)) return;
  busy.add(url);
  await submit(form, submitter).catch(complain);
  busy.delete(url);
}

addEventListener("submit", (event) => {
  const { target: form, submitter } = event;
  if (event.defaultPrevented || form.getAttribute("method") !== "post" || !form.closest(".viewer, .tile")) return;
  if ("leaves" in form.dataset && !captionsAreSaved(viewer.root)) return event.preventDefault();
  if ("leaves" in form.dataset && !(submitter && "send" in submitter.dataset)) return;
  event.preventDefault();
  once(form, submitter);
});

// A caption is one paragraph, so Enter saves it there as in any other field. So does leaving its form.
addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.isComposing || !event.target.matches(".captioning textarea")) return;
  event.preventDefault();
  event.target.form.requestSubmit(event.target.form.querySelector("button:not([type])"));
});
addEventListener("focusout", ({ target }) => {
  const form = target.closest?.(".captioning");
  setTimeout(() => form?.isConnected && !form.contains(document.activeElement) && unsaved(form) && once(form));
});
addEventListener("focusin", ({ target }) => target.closest?.(".finish") && grid.moveTo(target.closest(".tile"), { focus: false }));
