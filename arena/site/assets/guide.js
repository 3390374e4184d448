// The button that copies the starter.
"use strict";
(() => {
  const [button, starter, said] = ["copy", "starter", "copied"].map((id) => document.getElementById(id));
  button.hidden = false;
  button.addEventListener("click", async () => {
    try {
      await navigator.clipboard.writeText(starter.textContent);
      said.textContent = "Copied.";
    } catch {
      getSelection().selectAllChildren(starter); // Without HTTPS a page may not write to the clipboard.
      said.textContent = "It is selected. Copy it with your keyboard.";
    }
  });
})();
