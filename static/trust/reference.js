import { csrfToken } from "../js/api.js";

const domNode = document.querySelector("#reference");
SwaggerUIBundle({
  domNode,
  url: domNode.dataset.schema,
  deepLinking: true,
  defaultModelsExpandDepth: -1,
  // Left on, it would send the schema's address to its makers' validator.
  validatorUrl: null,
  requestInterceptor(request) {
    request.headers["X-CSRFToken"] = csrfToken;
    return request;
  },
});
