// The ticks of filter menus, and keeping the controls in place when they load another view.

const PLACE = "spectax-controls-top";

for (const menu of document.querySelectorAll("form[data-view] .menu > [role=group]")) {
  const choices = [...menu.querySelectorAll("label.choice")];
  const boxes = choices.map((choice) => choice.control);

  function requireOne() {
    const isBlank = "shows" in menu.dataset && !boxes.some((box) => box.checked);
    boxes[0].setCustomValidity(isBlank ? "Tick at least one to show." : "");
  }

  function find(text) {
    for (const choice of choices) {
      const isRest = "rest" in choice.dataset;
      const matches = !isRest && choice.textContent.toLowerCase().includes(text.toLowerCase());
      choice.hidden = Boolean(text) && !matches;
    }
  }

  const finder = menu.querySelector("[data-find]");
  finder?.addEventListener("input", () => find(finder.value.trim()));
  // Enter would apply the form, which the user has not asked for.
  finder?.addEventListener("keydown", (event) => event.key === "Enter" && event.preventDefault());

  // After a search, All and None act on what was found.
  for (const button of menu.querySelectorAll("[data-tick]")) {
    button.addEventListener("click", () => {
      for (const choice of choices) {
        if (!choice.hidden) choice.control.checked = button.dataset.tick === "all";
      }
      requireOne();
    });
  }
  menu.addEventListener("change", requireOne);
  // The browser can only point at a box that is on show.
  boxes[0].addEventListener("invalid", () => {
    menu.parentElement.open = true;
    choices[0].hidden = false;
  });
  boxes[0].form.addEventListener("reset", () => {
    boxes[0].setCustomValidity("");
    find("");
  });
}

const controls = document.querySelector("form#results");
if (controls) {
  const remember = () => sessionStorage.setItem(PLACE, controls.getBoundingClientRect().top);
  controls.addEventListener("submit", remember);
  for (const link of document.querySelectorAll(".switch a, a[data-stays]")) {
    link.addEventListener("click", remember);
  }
  const top = sessionStorage.getItem(PLACE);
  sessionStorage.removeItem(PLACE);
  // Without this, the address's #results puts the controls at the window's top.
  if (top !== null && location.hash === "#results") {
    const restore = () => scrollBy(0, controls.getBoundingClientRect().top - Number(top));
    restore();
    addEventListener("load", restore);
  }
}
