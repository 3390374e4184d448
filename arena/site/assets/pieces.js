// Small helpers for the scripts of the live site's pages.
"use strict";
const pieces = {
  add(parent, tag, text = "", properties = {}) {
    return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
  },
  when: (time) => new Date(time).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "short" }),
  waiting({ place, again }) {
    const where = place === null ? "is waiting for its turn" : place === 1 ? "is next in the queue" : `is number ${place} in the queue`;
    return again ? `was taking a long time, so it was stopped to let others go first, and will restart. It ${where} for slow jobs` : where;
  },
  counted: (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`,
  // Makes `button` copy the text of `source`, and show a confirmation in `status`.
  copies(button, source, status) {
    button.hidden = false;
    button.addEventListener("click", async () => {
      try {
        await navigator.clipboard.writeText(source.textContent);
        status.textContent = "Copied.";
      } catch {
        getSelection().selectAllChildren(source); // Without HTTPS a page may not write to the clipboard.
        status.textContent = "The text is selected. Copy it with your keyboard.";
      }
    });
  },
};
