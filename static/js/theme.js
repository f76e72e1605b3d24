// Loaded before the first paint, so that a page never flashes in the other theme.
{
  const root = document.documentElement;
  if (localStorage.theme) root.dataset.theme = localStorage.theme;

  addEventListener("click", ({ target }) => {
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
    if (!target.closest?.("[data-theme-switch]")) return;
    const system = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
    localStorage.theme = root.dataset.theme = (root.dataset.theme ?? system) === "dark" ? "light" : "dark";
  });
}
