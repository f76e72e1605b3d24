// Follows a run of retraining, and opens its report when it ends.

import { api } from "../js/api.js";

const card = document.querySelector("#training");

async function follow() {
  try {
    const run = await api(card.dataset.url);
    if (run.state !== "waiting") {
      location.assign(card.dataset.reports + (run.version ? `${run.version}/` : ""));
      return;
    }
    card.querySelector("p").textContent = run.step;
    card.querySelector("progress").value = run.percent;
  } catch (failure) {
    card.querySelector("p").textContent = failure.message;
  }
  setTimeout(follow, 500);
}

follow();
