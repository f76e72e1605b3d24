import { api } from "./api.js";

const POLL_MS = 2000;

const learning = document.querySelector("[data-learning]");
if (learning) {
  setInterval(async () => {
    // A failed poll is only a missed one.
    const publisher = await api(learning.dataset.learning).catch(() => null);
    if (publisher && !publisher.learning) location.reload();
  }, POLL_MS);
}

const form = document.querySelector("[data-candidates]");
if (form) {
  const zone = form.querySelector(".dropzone");
  addEventListener("dragover", (event) => {
    event.preventDefault();
    zone.classList.add("over");
  });
  addEventListener("dragleave", () => zone.classList.remove("over"));
  addEventListener("drop", (event) => {
    event.preventDefault();
    zone.classList.remove("over");
    form.elements.pictures.files = event.dataTransfer.files;
    form.requestSubmit();
  });
  form.elements.pictures.addEventListener("change", () => form.requestSubmit());
}
