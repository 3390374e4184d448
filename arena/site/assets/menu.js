// Closes the menu of rulesets on Escape, on a click outside it, and when the focus leaves it.
"use strict";
(() => {
  const openMenu = () => document.querySelector(".menu[open]");
  for (const kind of ["pointerdown", "focusin"]) {
    addEventListener(kind, ({ target }) => {
      if (!openMenu()?.contains(target)) openMenu()?.removeAttribute("open");
    });
  }
  addEventListener("keydown", ({ key }) => {
    const menu = key === "Escape" && openMenu();
    if (!menu) return;
    menu.open = false;
    menu.querySelector("summary").focus();
  });
})();
