// What an editor has typed, opened or focused in the panel or on the shortlist outlives its being drawn again.

const CONTROLS = "input:not(.tick), select, textarea, button, summary, [tabindex]:not(.frame)";

function isEdited(control) {
  if (["radio", "checkbox"].includes(control.type)) return control.checked !== control.defaultChecked;
  if (control.matches("select")) return control.selectedIndex !== (control.querySelector("[selected]")?.index ?? 0);
  return control.matches("input:not([type=file]), textarea") && control.value !== control.defaultValue;
}

/** The first field of a caption in this part of the page that has been typed in and not saved. */
export const unsaved = (part) => [...part.querySelectorAll(".captioning :is(input, textarea)")].find(isEdited);

function nameOf(control) {
  const choice = control.type === "radio" ? control.value : "";
  return [control.form?.getAttribute("action"), control.id || control.name || control.textContent, choice].join(" ");
}

/**
 * Notes the drafts in a panel, and returns a function that puts them into its new contents.
 * A draft that a colleague's change has overtaken still says what it saw, so that saving it is refused once.
 */
export function keep(panel, elsewhere) {
  const edited = [...panel.querySelectorAll(CONTROLS)].filter(isEdited);
  const seen = elsewhere ? edited.map((control) => control.form?.elements.seen).filter(Boolean) : [];
  const opened = [...panel.querySelectorAll("details[open] > summary")];
  const focused = panel.contains(document.activeElement) && document.activeElement !== panel && document.activeElement;
  const files = [...panel.querySelectorAll("input[type=file]")];
  const names = new Map([...edited, ...seen, ...opened, ...files, focused].filter(Boolean).map((old) => [old, nameOf(old)]));

  return () => {
    const controls = new Map([...panel.querySelectorAll(CONTROLS)].reverse().map((each) => [nameOf(each), each]));
    const now = (old) => controls.get(names.get(old));
    // These are put back whole, since an open file dialog gives its file to the very input that opened it.
    for (const old of files.filter(now)) {
      now(old).replaceWith(old);
      controls.set(names.get(old), old);
    }
    for (const old of [...edited, ...seen].filter(now)) {
      if (old.type === "radio") now(old).checked ||= old.checked;
      else if (old.type === "checkbox") now(old).checked = old.checked;
      else now(old).value = old.value;
      if (old.dataset.typed) now(old).dataset.typed = old.dataset.typed;
    }
    for (const summary of opened.filter(now)) now(summary).parentElement.open = true;
    if (!now(focused)) return;
    now(focused).focus({ preventScroll: true });
    if (focused.selectionStart != null) now(focused).setSelectionRange(focused.selectionStart, focused.selectionEnd);
  };
}
