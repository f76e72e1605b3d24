// The page works without this. It saves a slow connection from sending what would be refused.
const form = document.querySelector("form");
const { uploads, credit, anonymous } = form.elements;
const { maxBytes, maxFiles } = form.dataset;

function check() {
  const files = [...uploads.files];
  const tooLarge = files.reduce((sum, file) => sum + file.size, 0) > maxBytes - 2 ** 16;
  const tooMany = files.length > maxFiles;
  uploads.setCustomValidity(tooLarge ? "That is too large. Choose fewer or smaller pictures." : tooMany ? `Choose at most ${maxFiles}.` : "");
  uploads.required = uploads.multiple;
  credit.required = !anonymous.checked;
}

form.addEventListener("change", check);
form.addEventListener("submit", ({ submitter }) => {
  if (submitter?.formNoValidate) uploads.value = "";
  form.querySelector("[role=status]").textContent = "Sending. Please keep this page open.";
});
check();
