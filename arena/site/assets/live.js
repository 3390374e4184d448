// Requests to the server's API, and the tab's storage, which holds the competitor's token.
"use strict";
const live = (() => {
  const REQUEST_TIMEOUT_MILLISECONDS = 30_000, OTHER_TABS_TIMEOUT_MILLISECONDS = 1500;
  const { root } = document.documentElement.dataset;
  const address = new URL(root || ".", location.href).href;
  const tokenKey = `arena-token ${address}`;
  const otherTabs = new BroadcastChannel(tokenKey);
  const inMemory = new Map();
  let borrowedToken = null;

  // Returns the value that this tab stores under `key`. If `value` is given, it is stored first.
  function stored(key, value) {
    if (value !== undefined) inMemory.set(key, value);
    try {
      if (value !== undefined) sessionStorage.setItem(key, value);
      return sessionStorage.getItem(key);
    } catch {
      return inMemory.get(key) ?? null; // The browser's storage is disabled.
    }
  }

  const token = (value) => stored(tokenKey, value);

  // Returns the competitor's token. A new tab has empty storage, so it borrows another tab's token without storing it.
  function findToken() {
    return token() || new Promise((resolve) => {
      otherTabs.addEventListener("message", ({ data }) => data && resolve((borrowedToken = data)));
      otherTabs.postMessage(null);
      setTimeout(resolve, OTHER_TABS_TIMEOUT_MILLISECONDS, null);
    });
  }
  otherTabs.addEventListener("message", ({ data }) => data === null && token() && otherTabs.postMessage(token()));

  // Sends a request to the API, and returns the parsed JSON response.
  // An error has a `status` if Arena responded, and a `proxyStatus` if a proxy did.
  // If it has neither, it is unknown whether the request reached the server.
  // `bearer` is the token to send, or null for none.
  // With `options.asFile`, the result is a Blob with the unchanged bytes.
  async function ask(path, options = {}, bearer = token() || borrowedToken) {
    const headers = bearer === null ? {} : { Authorization: `Bearer ${encodeURIComponent(bearer)}` };
    const signal = options.signal ?? (options.body ? null : AbortSignal.timeout(REQUEST_TIMEOUT_MILLISECONDS));
    const response = await fetch(root + path, { ...options, headers, signal, redirect: "error" }).catch(() => {
      throw new Error("The connection to the server failed.");
    });
    const answer = await (response.ok && options.asFile ? response.blob() : response.json()).catch(() => null);
    if (response.ok && answer) return answer;
    if (answer?.error) throw Object.assign(new Error(answer.error), { status: response.status });
    if (response.ok) throw new Error("The server's response was incomplete.");
    throw Object.assign(new Error(`The server's proxy answered with error ${response.status}.`), { proxyStatus: response.status });
  }

  return { address, ask, findToken, stored, token };
})();
