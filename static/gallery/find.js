// The search box, the filters, and search by a dropped, pasted or chosen picture.

import { api, complain, toast } from "../js/api.js";
import * as grid from "./grid.js";

export const form = document.querySelector(".finder");

function markFilters() {
  const filters = [...form.querySelectorAll(".filters [name]")];
  for (const control of filters) control.classList.toggle("set", Boolean(control.value));
  form.querySelector(".unfilter").hidden = !filters.some((control) => control.value);
}

async function apply() {
  const query = new URLSearchParams([...new FormData(form)].filter(([, value]) => value));
  const url = form.getAttribute("action") + (query.size ? `?${query}` : "");
  markFilters();
  const changed = url !== grid.state.address;
  await grid.load(url);
  if (changed && url === grid.state.address) history.pushState({}, "", grid.address());
}

async function searchBy(file) {
  toast(`Looking for pictures like ${file.name}…`);
  const body = new FormData();
  body.append("file", file);
  location.assign((await api(form.dataset.looks, { body })).page);
}

if (form) {
  markFilters();
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    apply().then(() => grid.moveTo(grid.cursor()), complain);
  });
  form.addEventListener("change", ({ target }) => {
    if (target.type === "file") searchBy(target.files[0]).catch(complain);
    else if (target.name !== "q") apply().catch(complain);
  });
  // Enter does not send a form from a menu, and it is the keyboard's way back to the pictures.
  form.addEventListener("keydown", (event) => {
    if (event.key !== "Enter" || !event.target.matches("select")) return;
    event.preventDefault();
    form.requestSubmit();
  });
  form.querySelector(".unfilter").addEventListener("click", () => {
    for (const control of form.querySelectorAll(".filters [name]")) control.value = "";
    form.requestSubmit();
  });

  // The viewer has file fields of its own, and a tile that is dragged is not a search.
  let draggingTile = false;
  const isSearch = (event, data) => data.types.includes("Files") && !draggingTile && !event.target.closest?.(".viewer");
  addEventListener("dragstart", () => (draggingTile = true));
  addEventListener("dragend", () => (draggingTile = false));
  addEventListener("dragover", (event) => {
    if (!isSearch(event, event.dataTransfer)) return;
    event.preventDefault();
    document.body.classList.add("dropping");
  });
  addEventListener("dragleave", (event) => event.relatedTarget || document.body.classList.remove("dropping"));
  for (const name of ["drop", "paste"]) {
    addEventListener(name, (event) => {
      const data = event.dataTransfer ?? event.clipboardData;
      document.body.classList.remove("dropping");
      if (!isSearch(event, data)) return;
      event.preventDefault();
      searchBy(data.files[0]).catch(complain);
    });
  }
}
