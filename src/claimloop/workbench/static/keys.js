// A key does what the visible control with that `aria-keyshortcuts` does.
addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (event.key === "Enter" && event.target.matches("[data-enter-submits]")) {
    event.preventDefault();
    event.target.form.requestSubmit();
  }
  // A key held down must not answer questions unseen.
  if (event.repeat || event.target.matches("input, textarea, select")) return;
  const control = [...document.querySelectorAll("[aria-keyshortcuts]")].find(
    (element) => element.getAttribute("aria-keyshortcuts") === event.key.toLowerCase() && element.offsetParent,
  );
  if (!control) return;
  event.preventDefault();
  if (control.matches("input, textarea")) control.focus();
  else control.click();
});

// The second click of a double click may land on the next question.
addEventListener(
  "click",
  (event) => {
    if (event.detail > 1 && event.target.closest(".choices, .undo")) {
      event.preventDefault();
      event.stopPropagation();
    }
  },
  true,
);
