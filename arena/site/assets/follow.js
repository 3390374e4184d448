// Brings a page up to date without a reload. It changes only what differs, so the reader keeps their place.
"use strict";
const follow = (() => {
  const PARTS = ["sections", "main", "foot"];
  const NOTES = ".note, .notice"; // They come and go on both sides of a table, which would lose its scrolling if it moved.
  let lastSeen = null;

  // Rows are matched by their place and not by their bot, so that a table does not move under the reader.
  const kindOf = (node) =>
    node.matches("tr, td")
      ? node.nodeName
      : [node.nodeName, node.id, node.classList[0], node.ariaLabel, node.matches("section") && node.querySelector("h2")?.firstChild.textContent].join();

  function patch(old, fresh) {
    if (old.isEqualNode(fresh)) return;
    for (const name of old.getAttributeNames()) if (name !== "open" && !fresh.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of fresh.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
    const unmatched = new Map();
    for (const node of old.children) {
      const kind = kindOf(node);
      (unmatched.get(kind) ?? unmatched.set(kind, []).get(kind)).push(node);
    }
    const wanted = [...fresh.childNodes].map((child) => {
      const kept = child.nodeType === Node.ELEMENT_NODE && !child.matches(NOTES) && unmatched.get(kindOf(child))?.shift();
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
    if (!response.ok || text === lastSeen) return;
    lastSeen = text;
    const fresh = new DOMParser().parseFromString(text, "text/html");
    if (!fresh.getElementById("main")) return; // A proxy has answered.
    if (!fresh.querySelector("[data-follows]")) return location.reload(); // A replay has opened, and needs its scripts.
    document.title = fresh.title;
    keepingPlace(() => PARTS.forEach((id) => patch(document.getElementById(id), fresh.getElementById(id))));
  }

  return { keepingPlace, update };
})();
