// Menus, filter forms, and the forms that call the API.

import { call, element, root, say } from "./api.js";
import "./share.js";

const openMenus = () => document.querySelectorAll("details.menu[open]");
let typing = false;

document.addEventListener("pointerdown", () => (typing = false));
document.addEventListener("click", (event) => {
  for (const menu of openMenus()) menu.open = menu.contains(event.target);
});
document.addEventListener("keydown", (event) => {
  typing = true;
  if (event.key !== "Escape") return;
  for (const menu of openMenus()) {
    menu.open = false;
    menu.querySelector("summary").focus();
  }
});

for (const select of document.querySelectorAll("select[data-submits]")) {
  // Arrow keys change a closed list at each step, so a keyboard applies it with the button.
  select.addEventListener("change", () => typing || select.form.requestSubmit());
}

for (const form of document.querySelectorAll("form[data-view]")) {
  form.addEventListener("formdata", ({ formData }) => {
    const fields = [...formData];
    for (const [name] of fields) formData.delete(name);
    for (const [name, value] of fields) if (value !== "") formData.append(name, value);
  });
  // After Back, the fields must say what the page shows, not what was chosen on leaving it.
  window.addEventListener("pageshow", (event) => event.persisted && form.reset());
}

// The way back to a row may lead into a fold, which not every browser opens by itself.
const target = document.querySelector("details :target");
if (target) {
  target.closest("details").open = true;
  target.scrollIntoView();
}

for (const form of document.querySelectorAll("form[data-call]")) {
  const fault = element("p", { className: "note fault", role: "alert", hidden: true });
  form.append(fault);
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (form.dataset.confirm && !confirm(form.dataset.confirm)) return;
    const fields = [...new FormData(form)].map(([name, value]) => [name, value.trim() || null]);
    try {
      const [method, path] = form.dataset.call.split(" ");
      if ("inQuery" in form.dataset) {
        await call(method, `${path}?${new URLSearchParams(fields.filter(([, value]) => value))}`);
      } else {
        await call(method, path, fields.length ? Object.fromEntries(fields) : null);
      }
      if (form.dataset.then) location.assign(root + form.dataset.then);
      else location.reload();
    } catch (error) {
      say(fault, error.message);
    }
  });
}
