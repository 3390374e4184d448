// Updates a page without a reload. Only the changed elements are replaced, so the reader keeps their place.
"use strict";
const follow = (() => {
  const UPDATED_ELEMENT_IDS = ["sections", "main", "foot"];
  // Notes are never reused. They can appear before or after a table, and moving the table would reset its scrolling.
  const NOTE_SELECTOR = ".note, .notice";
  let lastHtml = null;

  // Returns the key by which old and new elements are matched.
  // Rows are matched by position and not by bot, so that a table does not jump while it is being read.
  const matchKey = (node) =>
    node.matches("tr, td")
      ? node.nodeName
      : [node.nodeName, node.id, node.classList[0], node.ariaLabel, node.matches("section") && node.querySelector("h2")?.firstChild.textContent].join();

  function patch(old, fresh) {
    if (old.isEqualNode(fresh)) return;
    for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    const unmatched = new Map();
    for (const node of old.children) {
      const kind = matchKey(node);
      (unmatched.get(kind) ?? unmatched.set(kind, []).get(kind)).push(node);
    }
    const wanted = [...fresh.childNodes].map((child) => {
      const kept = child.nodeType === Node.ELEMENT_NODE && !child.matches(NOTE_SELECTOR) && unmatched.get(matchKey(child))?.shift();
      if (kept) patch(kept, child);
      return kept || child;
    });
    const staying = new Set(wanted);
    for (const node of [...old.childNodes]) if (!staying.has(node)) node.remove();
    let next = old.firstChild;
    for (const node of wanted) {
      if (node === next) next = next.nextSibling;
      else old.insertBefore(node, next);
    }
  }

  function keepingPlace(change) {
    const inSight = [...document.querySelectorAll("main :is(h1, h2, h3, tr, .panel)")]
      .map((node) => [node, node.getBoundingClientRect().top])
      .filter(([, top]) => top >= 0 && top < innerHeight);
    const focused = document.activeElement;
    const [link, around] = [focused.getAttribute("href"), focused.closest("table, ul, .bracket")];
    const wasAtTop = scrollY === 0;
    change();
    const [anchor, top] = inSight.find(([node]) => node.isConnected) ?? [];
    if (anchor && !wasAtTop) scrollBy(0, anchor.getBoundingClientRect().top - top);
    if (link && !(focused.isConnected && focused.getAttribute("href") === link)) {
      around?.querySelector(`[href="${CSS.escape(link)}"]`)?.focus({ preventScroll: true });
    }
  }

  async function update() {
    if (!document.querySelector("[data-follows]")) return;
    const response = await fetch(location.pathname, { cache: "no-cache", signal: AbortSignal.timeout(60_000) });
    const text = await response.text();
    if (!response.ok || text === lastHtml) return;
    lastHtml = text;
    const fresh = new DOMParser().parseFromString(text, "text/html");
    if (!fresh.getElementById("main")) return; // The response is a proxy's page, and not Arena's.
    if (!fresh.querySelector("[data-follows]")) return location.reload(); // The page has become a replay, which needs its own scripts.
    document.title = fresh.title;
    keepingPlace(() => UPDATED_ELEMENT_IDS.forEach((id) => patch(document.getElementById(id), fresh.getElementById(id))));
  }

  return { keepingPlace, update };
})();
