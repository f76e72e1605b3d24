// Moving pictures on the shortlist, by key, button or drag.
import { decide } from "./decisions.js";
import * as grid from "./grid.js";

const ids = (tiles) => tiles.map((tile) => Number(tile.dataset.id));

/** `at` is a place among the picks that are not moving. */
async function move(moving, at) {
  if (at >= grid.picks().length - moving.length) await grid.more(); // or it would go to the very end
  const rest = grid.picks().filter((tile) => !moving.includes(tile));
  const order = rest.toSpliced(at, 0, ...moving);
  if (order.every((tile, place) => tile === grid.picks()[place])) return;
  grid.arrange(ids(order));
  moving[0].scrollIntoView({ block: "nearest" });
  if (!(await decide("move", moving, { before: ids(rest)[at] ?? null }))) await grid.load();
}

export function step(tiles, by) {
  const moving = grid.picks().filter((tile) => tiles.includes(tile));
  if (grid.state.layout === "shortlist" && moving.length) return move(moving, Math.max(0, grid.picks().indexOf(moving[0]) + by));
}

if (grid.state.layout === "shortlist") {
  let dragged = null;
  const unmark = () => document.querySelector("[data-drop]")?.removeAttribute("data-drop");
  addEventListener("dragstart", ({ target }) => (dragged = target.closest?.(".frame")?.closest("[data-status=picked]")));
  addEventListener("dragover", (event) => {
    const over = dragged && event.target.closest?.("[data-status=picked]");
    unmark();
    if (!over) return;
    event.preventDefault();
    over.dataset.drop = grid.picks().indexOf(over) > grid.picks().indexOf(dragged) ? "after" : "before";
  });
  addEventListener("drop", (event) => {
    const over = dragged && document.querySelector("[data-drop]");
    if (!over) return;
    event.preventDefault();
    move([dragged], grid.picks().indexOf(over));
  });
  addEventListener("dragend", () => {
    dragged = null;
    unmark();
  });
}
