// Asking the server, with the competitor's token.
"use strict";
const live = (() => {
  const PATIENCE_MILLISECONDS = 30_000, OTHER_TABS_MILLISECONDS = 1500;
  const { root } = document.documentElement.dataset;
  const address = new URL(root || ".", location.href).href;
  const tokenKey = `arena-token ${address}`;
  const otherTabs = new BroadcastChannel(tokenKey);
  const inMemory = new Map();
  let borrowed = null;

  // Returns what this tab keeps under `key`. Given a `value`, it stores that first.
  function stored(key, value) {
    if (value !== undefined) inMemory.set(key, value);
    try {
      if (value !== undefined) sessionStorage.setItem(key, value);
      return sessionStorage.getItem(key);
    } catch {
      return inMemory.get(key) ?? null; // Storage is switched off.
    }
  }

  const token = (value) => stored(tokenKey, value);

  // A new tab starts with empty storage, so it borrows the token of another. It does not store it.
  function findToken() {
    return token() || new Promise((resolve) => {
      otherTabs.addEventListener("message", ({ data }) => data && resolve((borrowed = data)));
      otherTabs.postMessage(null);
      setTimeout(resolve, OTHER_TABS_MILLISECONDS, null);
    });
  }
  otherTabs.addEventListener("message", ({ data }) => data === null && token() && otherTabs.postMessage(token()));

  // An error has a `status` if Arena has answered, and a `proxyStatus` if a proxy has.
  // With neither, nothing is known of what became of the request.
  // `bearer` is the token to send, or null for none.
  // With `options.asFile`, the answer is a Blob with the bytes as they came.
  async function ask(path, options = {}, bearer = token() || borrowed) {
    const headers = bearer === null ? {} : { Authorization: `Bearer ${encodeURIComponent(bearer)}` };
    const signal = options.signal ?? (options.body ? null : AbortSignal.timeout(PATIENCE_MILLISECONDS));
    const response = await fetch(root + path, { ...options, headers, signal, redirect: "error" }).catch(() => {
      throw new Error("The connection to the server failed.");
    });
    const answer = await (response.ok && options.asFile ? response.blob() : response.json()).catch(() => null);
    if (response.ok && answer) return answer;
    if (answer?.error) throw Object.assign(new Error(answer.error), { status: response.status });
    if (response.ok) throw new Error("The server's answer broke off.");
    throw Object.assign(new Error(`The server's proxy answered with error ${response.status}.`), { proxyStatus: response.status });
  }

  return { address, ask, findToken, stored, token };
})();
