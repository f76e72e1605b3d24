import { csrfToken } from "../js/api.js";

const domNode = document.querySelector("#reference");
SwaggerUIBundle({
  domNode,
  url: domNode.dataset.schema,
  // Its highlighting is short of contrast, and it nests a link in each operation's button.
  syntaxHighlight: false,
  plugins: [({ React }) => ({ components: { DeepLink: ({ text }) => React.createElement("span", null, text) } })],
  defaultModelsExpandDepth: -1,
  // Left on, it would send the schema's address to its makers' validator.
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = csrfToken;
    return request;
  },
});

// It also leaves the fields of "Try it out" without names.
new MutationObserver(() => {
  for (const field of domNode.querySelectorAll(":is(textarea, select, input):not([aria-label])")) {
    field.ariaLabel = field.closest("tr")?.querySelector(".parameter__name")?.textContent ?? "Request body";
  }
}).observe(domNode, { childList: true, subtree: true });
