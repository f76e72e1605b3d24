import { api, complain, toast } from "../js/api.js";

for (const select of document.querySelectorAll("[data-gold]")) {
  let saved = select.value;
  select.addEventListener("change", async () => {
    try {
      const item = await api(select.dataset.gold, { method: "PATCH", body: { gold: JSON.parse(select.value) } });
      saved = JSON.stringify(item.gold);
      toast("Saved.");
    } catch (failure) {
      select.value = saved;
      complain(failure);
    }
  });
}
