// The crop dialog. The box is kept in pixels of the file.
import { api } from "../js/api.js";
import { record } from "./decisions.js";
import * as grid from "./grid.js";

const dialog = document.querySelector("#cropper");
const frame = dialog.querySelector(".overlaid");
const outline = dialog.querySelector(".box");
const shapes = dialog.querySelector(".shapes");
const LEAST = 16;
const STEP = 0.01; // of the longer side, for one press of an arrow
const ARROWS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

let whole; // the picture's width and height
let box;
let ratio = null;
let finish = () => {};

const clamp = (value, least, most) => Math.round(Math.min(Math.max(value, least), most));

function draw() {
  const [left, width] = [box.x, box.width].map((length) => `${(100 * length) / whole.width}%`);
  const [top, height] = [box.y, box.height].map((length) => `${(100 * length) / whole.height}%`);
  Object.assign(outline.style, { left, top, width, height });
  dialog.querySelector("output").textContent = `${box.width} × ${box.height} of ${whole.width} × ${whole.height} pixels`;
}

function moveTo(x, y) {
  Object.assign(box, { x: clamp(x, 0, whole.width - box.width), y: clamp(y, 0, whole.height - box.height) });
  draw();
}

/** The corner that moves is on the right or not, and at the bottom or not. The opposite one stays. */
function resize(width, height, [right, bottom] = [1, 1]) {
  const fixed = { x: right ? box.x : box.x + box.width, y: bottom ? box.y : box.y + box.height };
  const room = { width: right ? whole.width - fixed.x : fixed.x, height: bottom ? whole.height - fixed.y : fixed.y };
  if (ratio) {
    box.width = clamp(width, LEAST * Math.max(1, ratio), Math.min(room.width, room.height * ratio));
    box.height = clamp(box.width / ratio, LEAST, room.height);
  } else {
    Object.assign(box, { width: clamp(width, LEAST, room.width), height: clamp(height, LEAST, room.height) });
  }
  moveTo(right ? fixed.x : fixed.x - box.width, bottom ? fixed.y : fixed.y - box.height);
}

function choose(suggestion, start = suggestion.box) {
  [box, ratio] = [{ ...start }, suggestion.ratio];
  for (const button of shapes.children) button.ariaPressed = button.value === suggestion.shape;
  draw();
  outline.focus();
}

function shapeButton(suggestion, place) {
  const label = suggestion.ratio ? suggestion.shape : "Free";
  const button = Object.assign(document.createElement("button"), { type: "button", value: suggestion.shape });
  button.append(`${label} `, Object.assign(document.createElement("kbd"), { textContent: place + 1 }));
  button.onclick = () => choose(suggestion);
  return button;
}

export async function crop([tile]) {
  if (!tile) return;
  const url = grid.state.crop.replace("/0/", `/${tile.dataset.id}/`);
  const { picture, suggestions } = await api(url);
  const { seen, width, height, crop: saved } = tile.dataset;
  if (String(picture) !== grid.pictureOf(tile)) throw new Error("Another copy now stands for this picture. Look again.");
  if (dialog.open) return;
  whole = { width: Number(width), height: Number(height) };
  frame.style.setProperty("--ratio", width / height);
  frame.querySelector("img").src = grid.file(tile, "preview");
  dialog.classList.toggle("blurring", tile.matches("[data-veiled=true]:not(.revealed)"));
  shapes.replaceChildren(...suggestions.map(shapeButton));
  finish = (action) => action && record("crop", url, { seen, box: action === "save" ? box : null }, { tile });
  dialog.showModal();
  if (!saved) return choose(suggestions[0]);
  const [x, y, across, down] = saved.split(",").map(Number);
  const shape = suggestions.find((each) => each.ratio && Math.abs(across / each.ratio - down) < 1) ?? suggestions[0];
  choose(shape, { x, y, width: across, height: down });
}

dialog.addEventListener("submit", ({ submitter }) => finish(submitter.value));

dialog.addEventListener("keydown", (event) => {
  if (!dialog.open) return; // its box keeps the focus for a moment
  const [across, down] = (ARROWS[event.key] ?? []).map((way) => way * Math.ceil(STEP * Math.max(whole.width, whole.height)));
  const action = { Enter: event.target === outline && "save", 0: "whole" }[event.key];
  const button = action ? dialog.querySelector(`[value=${action}]`) : shapes.children[event.key - 1];
  if (button) button.click();
  else if (across === undefined) return;
  else if (event.shiftKey) resize(box.width + across + (ratio ? down : 0), box.height + down);
  else moveTo(box.x + across, box.y + down);
  event.preventDefault();
});

outline.addEventListener("pointerdown", (pressed) => {
  const [start, grip] = [{ ...box }, pressed.target.dataset.grip?.split(" ").map(Number)];
  const scale = whole.width / frame.clientWidth;
  outline.setPointerCapture(pressed.pointerId);
  outline.onpointermove = (event) => {
    const [across, down] = [scale * (event.clientX - pressed.clientX), scale * (event.clientY - pressed.clientY)];
    if (!grip) return moveTo(start.x + across, start.y + down);
    const [width, height] = [start.width + (grip[0] ? across : -across), start.height + (grip[1] ? down : -down)];
    resize(ratio ? (width + height * ratio) / 2 : width, height, grip);
  };
  outline.onlostpointercapture = () => (outline.onpointermove = null);
});
