// What only the live site does: asking its server, and showing the running tournament.
"use strict";
const live = (() => {
  const POLL_MILLISECONDS = 3000;
  const { root } = document.documentElement.dataset;
  const address = new URL(root || ".", location.href).href;
  const tokenKey = `arena-token ${address}`;
  let given = null;

  function token(value) {
    given = value ?? given;
    try {
      if (value !== undefined) sessionStorage.setItem(tokenKey, value);
      return sessionStorage.getItem(tokenKey);
    } catch {
      return given; // Storage is switched off.
    }
  }

  async function ask(path, options = {}) {
    const headers = { Authorization: `Bearer ${encodeURIComponent(token())}` };
    const response = await fetch(root + path, { ...options, headers, redirect: "error" }).catch(() => {
      throw new Error("The server cannot be reached. Try again.");
    });
    const answer = await response.json().catch(() => ({}));
    if (!response.ok) throw new Error(answer.error ?? `The server answered with error ${response.status}.`);
    return answer;
  }

  function showProgress(running) {
    const banner = document.getElementById("progress");
    const [link, bar, words] = banner.firstElementChild.children;
    if (!running) {
      link.textContent = "Reload for the results";
      link.href = location.pathname;
      words.textContent = "The tournament has stopped.";
      bar.hidden = true;
      return;
    }
    const { games, games_left: left, seconds_left: seconds } = running;
    const count = (number) => number.toLocaleString("en");
    const time = seconds === null ? "" : `, about ${seconds < 100 ? `${Math.round(seconds)} s` : `${Math.round(seconds / 60)} min`} left`;
    link.textContent = `Tournament ${running.id} is running`;
    link.href = `${root}tournaments/${running.id}.html`;
    words.textContent = `${count(games)}${left === null ? "" : ` of ${count(games + left)}`} games${time}`;
    bar.value = running.share;
    banner.hidden = bar.hidden = false;
  }

  async function poll() {
    try {
      if (!document.hidden) showProgress((await (await fetch(`${root}api/status`)).json()).running);
    } catch {
      // The server may be restarting. The next poll will tell.
    }
    setTimeout(poll, POLL_MILLISECONDS);
  }

  document.getElementById("find-game")?.addEventListener("submit", (event) => {
    event.preventDefault();
    location.href = `${root}games/${Number(document.getElementById("game-number").value)}.html`;
  });
  poll();
  return { address, ask, token };
})();
