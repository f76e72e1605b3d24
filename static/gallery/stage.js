// The viewer's picture, or its two side by side: showing, preloading and zooming.

import { file } from "./grid.js";

const stage = document.querySelector(".stage");
const KEPT_READY = 9;
const ready = new Map(); // decoded previews by address, the latest used last
let zoomed = false;

export const isZoomed = () => zoomed;

const layer = (src) => Object.assign(new Image(), { src, alt: "", draggable: false });

function preview(tile) {
  const src = file(tile, "preview");
  let image = ready.get(src);
  ready.delete(src);
  if (!image) {
    image = layer(src);
    image.decode().catch(() => ready.delete(src));
  }
  ready.set(src, image);
  if (ready.size > KEPT_READY) ready.delete(ready.keys().next().value);
  return image;
}

/** It waits for the next frame, so that the picture on show is drawn first. */
export function preload(tiles) {
  requestAnimationFrame(() => setTimeout(() => tiles.filter(Boolean).forEach(preview)));
}

function pane(tile) {
  const element = document.querySelector("#pane").content.firstElementChild.cloneNode(true);
  const { width, height, id, status } = tile.dataset;
  const veiled = tile.dataset.veiled === "true" && !tile.classList.contains("revealed");
  const { alt } = tile.querySelector("img");
  const canvas = element.querySelector(".canvas");
  Object.assign(element.dataset, { id, status });
  element.style.setProperty("--ratio", width / height);
  // At 100%, a pixel of the file is a pixel of the screen.
  element.style.setProperty("--width", `${width / devicePixelRatio}px`);
  element.style.setProperty("--largest", `${2 * width}px`);
  canvas.classList.toggle("veiled", veiled);
  element.querySelector(".reveal").hidden = !veiled;
  element.querySelector(".pane-caption span").textContent = `${alt} · ${width} × ${height} px`;
  element.querySelector(".pane-caption").append(tile.querySelector(".flags").cloneNode(true));

  // Each sharper layer covers the last when it arrives, so there is always something to see.
  const picture = Object.assign(preview(tile), { alt });
  if (!picture.complete) canvas.append(layer(file(tile, "thumbnail")));
  canvas.append(picture);
  if (zoomed) canvas.append(layer(file(tile, "full")));
  canvas.append(tile.querySelector(".shade")?.cloneNode(true) ?? "");
  return element;
}

const windows = () => [...stage.querySelectorAll(".window")];
const centreOf = (view) => [
  (view.scrollLeft + view.clientWidth / 2) / view.scrollWidth,
  (view.scrollTop + view.clientHeight / 2) / view.scrollHeight,
];

function centre(views, [x, y]) {
  for (const view of views) {
    view.scrollTo(x * view.scrollWidth - view.clientWidth / 2, y * view.scrollHeight - view.clientHeight / 2);
  }
}

/** Shows one tile's picture or two. `zoom` is the point to enlarge as two fractions, false to fit, or as it was. */
export function show(tiles, zoom = zoomed && centreOf(windows().at(-1))) {
  zoomed = Boolean(zoom);
  stage.classList.toggle("zoomed", zoomed);
  stage.classList.toggle("pair", tiles.length > 1);
  stage.replaceChildren(...tiles.map(pane));
  if (zoom) centre(windows(), zoom);
}

/** Moves every pane, so that a comparison stays on one detail. */
export function pan(x, y) {
  for (const view of windows()) view.scrollBy(x, y);
}

stage.addEventListener("pointermove", (event) => {
  if (zoomed && event.buttons) pan(-event.movementX, -event.movementY);
});
stage.addEventListener(
  "wheel",
  (event) => {
    if (zoomed) pan(event.deltaX, event.deltaY);
  },
  { passive: true },
);
