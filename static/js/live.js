// Keeps each element that has data-live="URL" filled with that URL's HTML, every data-seconds.

// A form's token is masked anew each time, and is no reason to redraw.
const wording = (html) => html.replace(/name="csrfmiddlewaretoken" value="\w+"/g, "");

for (const element of document.querySelectorAll("[data-live]")) {
  let shown;
  const busy = () => element.matches(":focus-within") || element.querySelector(":active");

  setInterval(async () => {
    if (document.hidden || busy()) return;
    const response = await fetch(element.dataset.live, { redirect: "manual" }).catch(() => null);
    if (!response?.ok) return;
    const html = await response.text();
    if (wording(html) === shown || busy()) return;
    shown = wording(html);
    element.innerHTML = html;
  }, element.dataset.seconds * 1000);
}
