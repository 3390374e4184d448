// The switch between the light and dark themes. It runs before the page is drawn, so that the wrong theme never flashes.
"use strict";
(() => {
  const page = document.documentElement;
  const remember = (theme) => {
    try {
      if (theme) localStorage.setItem("arena-theme", theme);
      return localStorage.getItem("arena-theme");
    } catch {
      return null; // Some browsers have no storage for a page that is opened from a file.
    }
  };
  page.dataset.theme = remember() ?? "";
  addEventListener("DOMContentLoaded", () => {
    const button = document.getElementById("theme");
    button.hidden = false;
    button.addEventListener("click", () => {
      const now = page.dataset.theme || (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
      page.dataset.theme = now === "dark" ? "light" : "dark";
      remember(page.dataset.theme);
    });
  });
})();
