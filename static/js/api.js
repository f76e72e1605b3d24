// Talking to the server, with every failure put in words that a person can act on.

import { turn } from "./once.js";

export const csrfToken = document.querySelector("meta[name=csrf-token]").content;

class Failure extends Error {
  /** `status` is 0 when the server was not reached. */
  constructor(message, status) {
    super(message);
    this.status = status;
  }
}

/**
 * The response, if it is a good one. A `body` goes as JSON unless it is FormData, and makes the method POST.
 * With `once`, as any form has it, sending the same again gets the first answer.
 */
export async function send(url, { body, method = body === undefined ? "GET" : "POST", once = body instanceof FormData, ...rest } = {}) {
  const headers = { "X-CSRFToken": csrfToken };
  const write = method !== "GET" && turn(url, body);
  if (once) headers["Idempotency-Key"] = write.key;
  if (body !== undefined && !(body instanceof FormData)) {
    headers["Content-Type"] = "application/json";
    body = JSON.stringify(body);
  }
  const response = await fetch(url, { method, headers, body, ...rest }).catch((error) => {
    throw error.name === "AbortError" ? error : new Failure("The server cannot be reached.", 0);
  });
  if (write && response.status < 500) write.answered();
  if (response.status === 401 || (response.redirected && new URL(response.url).searchParams.has("next"))) {
    throw new Failure("You are signed out. Reload the page to sign in.", 401);
  }
  if (response.ok) return response;
  throw new Failure((await cause(response)) || `The server answered with error ${response.status}.`, response.status);
}

async function cause(response) {
  if (response.headers.get("Content-Type")?.includes("json")) return sentences(await response.json()).join(" ");
  return new DOMParser().parseFromString(await response.text(), "text/html").querySelector(".reason")?.textContent;
}

/** As `send`, but the parsed JSON. */
export async function api(url, options) {
  const response = await send(url, options);
  return response.status === 204 ? null : response.json();
}

function sentences(problem) {
  return typeof problem === "string" ? [problem] : Object.values(problem ?? {}).flatMap(sentences);
}

/** Shows a short message at the foot of the page, in place of the last one. */
export function toast(text, { error = false } = {}) {
  const note = Object.assign(document.createElement("p"), { textContent: text, className: error ? "toast error" : "toast" });
  document.querySelector(".toasts").replaceChildren(note);
  setTimeout(() => note.remove(), error ? 10000 : 5000);
  return note;
}

/** Shows a failure, unless the page itself called the request off. */
export const complain = (error) => error.name === "AbortError" || toast(error.message, { error: true });
