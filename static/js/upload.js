// Sends dropped files in small parcels, so that ranking starts with the first of them, and shows how far it is.
import { api } from "./api.js";

const PARCEL_FILES = 32;
const PARCEL_BYTES = 32 * 2 ** 20;
// A post file or a sidecar names pictures by path, so these go after the pictures.
const LAST = /\.(csv|tsv|txt|xlsx|json|jsonl|ndjson|zip|xmp)$/i;

const $ = (id) => document.getElementById(id);
const { uploads, progress, maxBytes } = $("upload").dataset;
const number = (count) => count.toLocaleString("en");
let unsent = 0;
let sending = Promise.resolve();
let timer;

async function filesBelow(entry) {
  if (entry.isFile) {
    const path = entry.fullPath.slice(1);
    return new Promise((resolve) => entry.file(
      (file) => resolve([{ file, path }]),
      () => { fail([{ path }], "It cannot be read."); resolve([]); },
    ));
  }
  const reader = entry.createReader();
  const found = [];
  // A folder is handed over a hundred entries at a time.
  for (let batch; (batch = await new Promise((resolve, reject) => reader.readEntries(resolve, reject))).length; ) {
    for (const child of batch) found.push(await filesBelow(child));
  }
  return found.flat();
}

function* parcels(items) {
  let parcel = [];
  let bytes = 0;
  for (const item of items) {
    if (parcel.length && (parcel.length === PARCEL_FILES || bytes + item.file.size > PARCEL_BYTES)) {
      yield parcel;
      [parcel, bytes] = [[], 0];
    }
    parcel.push(item);
    bytes += item.file.size;
  }
  if (parcel.length) yield parcel;
}

function fail(items, reason, retry) {
  const row = document.createElement("li");
  row.className = "notice error";
  row.textContent = `Not sent: ${items.map((item) => item.path).join(", ")}. ${reason} `;
  if (retry) {
    const button = Object.assign(document.createElement("button"), { textContent: "Try again" });
    button.addEventListener("click", () => { row.remove(); take(items, items[0].source); });
    row.append(button);
  }
  $("failures").append(row);
  $("work").hidden = false;
}

async function send(parcel) {
  const body = new FormData();
  for (const { file, path } of parcel) {
    body.append("files", file);
    body.append("paths", path);
  }
  for (const [name, value] of parcel[0].source) body.append(name, value);
  try {
    await api(uploads, { body });
  } catch (failure) {
    fail(parcel, failure.message, true);
  }
  unsent -= parcel.length;
}

/** A source is typed for one picture or one post, so it must not pass to the next by oversight. */
function typedSource() {
  const source = [...new FormData($("source"))].filter(([, value]) => value);
  $("source").reset();
  return source;
}

function take(items, earlier = []) {
  const typed = items.length ? typedSource() : [];
  for (const item of items) item.source = typed.length ? typed : earlier;
  const fits = (item) => item.file.size <= Number(maxBytes);
  for (const item of items) if (!fits(item)) fail([item], "It is over the size limit.");
  const ordered = items.filter(fits).sort((a, b) => LAST.test(a.path) - LAST.test(b.path));
  unsent += ordered.length;
  for (const parcel of parcels(ordered)) sending = sending.then(() => send(parcel));
  $("state").textContent = `${number(unsent)} to send`;
  $("work").hidden = false;
  watch();
}

async function watch() {
  clearTimeout(timer);
  const wasUnsent = unsent;
  const now = await api(progress).catch(() => null);
  const left = now ? wasUnsent + now.waiting : 1;
  if (now) {
    $("work").hidden &&= !left;
    Object.assign($("bar"), { max: now.ranked + left || 1, value: now.ranked });
    const stages = { "to send": wasUnsent, "to unpack": now.unpacking, "to fetch": now.fetching, "to rank": now.analysing };
    const busy = Object.entries(stages).filter(([, count]) => count).map(([stage, count]) => `${number(count)} ${stage}`);
    $("state").textContent = `${left ? "" : "Done: "}${[`${number(now.ranked)} ranked`, ...busy].join(", ")}`;
    $("notes").replaceChildren(...now.notes.map((textContent) => Object.assign(document.createElement("li"), { textContent })));
    Object.assign($("refused"), { hidden: !now.refused, textContent: `${number(now.refused)} refused: see why` });
  }
  clearTimeout(timer);
  if (left || unsent) timer = setTimeout(watch, 700);
}

for (const button of document.querySelectorAll("[data-choose]")) {
  const input = $(button.dataset.choose);
  button.addEventListener("click", () => input.click());
  input.addEventListener("change", () => {
    take([...input.files].map((file) => ({ file, path: file.webkitRelativePath || file.name })));
    input.value = "";
  });
}
for (const button of document.querySelectorAll("[data-source]")) {
  button.addEventListener("click", () => {
    $("sourcing").open = true;
    $("source-link").value = button.dataset.source;
    $("poster").focus();
  });
}

addEventListener("paste", (event) => {
  const { files } = event.clipboardData;
  const link = document.querySelector("form[method=post] [name=link]");
  if (!files.length) return event.target.matches("input") || link.focus();
  event.preventDefault();
  // Browsers call every pasted picture "image.png".
  const stamp = new Date().toISOString().replace(/\D/g, "");
  take([...files].map((file, number) => ({ file, path: `pasted-${stamp}${number || ""}-${file.name}` })));
});

addEventListener("dragover", (event) => { event.preventDefault(); $("dropzone").classList.add("over"); });
addEventListener("dragleave", () => $("dropzone").classList.remove("over"));
addEventListener("drop", async (event) => {
  event.preventDefault();
  $("dropzone").classList.remove("over");
  const dropped = [...event.dataTransfer.items].filter((item) => item.kind === "file").map((item) => {
    const entry = item.webkitGetAsEntry();
    return entry ? filesBelow(entry) : [{ file: item.getAsFile(), path: item.getAsFile().name }];
  });
  take((await Promise.all(dropped)).flat());
});
addEventListener("beforeunload", (event) => { if (unsent) event.preventDefault(); });
watch();
