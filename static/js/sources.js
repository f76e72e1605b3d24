// Keywords that are typed and not yet saved go with whichever form of the page is sent.

const words = document.getElementById("words");
const boxes = [...words.querySelectorAll("textarea")];

document.addEventListener("formdata", ({ target, formData }) => {
  const unsaved = "unsaved" in words.dataset || boxes.some((box) => box.value !== box.defaultValue);
  if (target === words || !target.closest(".listening") || !unsaved) return;
  for (const box of boxes) formData.set(box.name, box.value);
});
