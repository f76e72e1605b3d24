// The trust panel's keys, and copy buttons. The panel is swapped in by fetch, so events are taken at the document.
import { toast } from "../js/api.js";

const TYPED_IN = "input:not([type=radio], [type=checkbox]), select, textarea";

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat || event.target.closest(TYPED_IN)) return;
  const key = event.key?.toLowerCase();
  // A confirmation takes the key of the button after it, until it is ticked.
  const keyed = [...document.querySelectorAll("[data-trust-key]:not([type=checkbox]:checked)")];
  const target = keyed.find((each) => each.dataset.trustKey.split(" ").includes(key));
  if (!target) return;
  target.focus();
  if (document.activeElement !== target) return; // another dialog lies over it
  event.preventDefault();
  target.closest("section")?.scrollIntoView({ block: "nearest" });
  if (target.matches("button")) target.click();
});

document.addEventListener("click", async ({ target }) => {
  const field = document.getElementById(target.dataset?.copy);
  if (!field) return;
  try {
    await navigator.clipboard.writeText(field.value);
    toast("Copied.");
  } catch {
    // Browsers offer the clipboard only on HTTPS and localhost.
    field.select();
    toast("Selected. Press Ctrl+C or ⌘C to copy it.");
  }
});

// Enter in a field saves it. Focus then leaves the field, so that the next key is a command and not a letter.
document.addEventListener("submit", ({ target, submitter }) => target.closest(".trust, .finish") && submitter?.focus());

// The credit follows whoever was asked, until the editor writes one.
document.addEventListener("input", ({ target }) => {
  if (target.id === "credit") target.dataset.typed = "yes";
  const credit = target.id === "poster" && target.form.elements.credit;
  if (credit && !credit.dataset.typed) credit.value = target.selectedOptions[0].dataset.credit;
});
