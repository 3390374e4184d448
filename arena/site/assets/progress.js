// Polls the live site's status, and shows the running tournament and the deadline.
"use strict";
(({ ask }) => {
  const POLL_MILLISECONDS = 3000;
  const LADDER_MESSAGES = {
    playing: "The ladder is playing.",
    resting: "The ladder is resting. It plays again when a bot is uploaded.",
    waiting: "The ladder is waiting for another tournament to end.",
    failed: "The ladder has stopped, and will try again.",
  };
  const { root } = document.documentElement.dataset;
  const banner = document.getElementById("progress");
  let failedPolls = 0;
  let watched = null; // The tournament that this page has seen running.
  let first; // The id of the latest tournament when the page was opened.

  function duration(seconds) {
    const minutes = Math.round(seconds / 60);
    if (seconds < 99.5) return `${Math.max(Math.round(seconds), 1)} s`;
    return minutes < 60 ? `${minutes} min` : `${Math.floor(minutes / 60)} h ${String(minutes % 60).padStart(2, "0")} min`;
  }

  function announce(tournament, state, words, share = null, subject = `Tournament ${tournament}`) {
    const [link, bar, text] = banner.firstElementChild.children;
    link.hidden = !tournament;
    link.textContent = `${subject} ${state}`;
    link.href = `${root}tournaments/${tournament}.html`;
    text.textContent = words;
    bar.hidden = share === null;
    bar.value = share ?? 0;
    banner.hidden = false;
  }

  function showStatus({ running, latest, ladder, uploads }) {
    if (first === undefined) first = latest?.id ?? null;
    if (ladder === "playing" && running) {
      announce(running.id, "is playing", uploads ? "New uploads join it at once." : "", null, "The ladder");
    } else if (ladder === "resting" && !uploads) {
      banner.hidden = true;
    } else if (LADDER_MESSAGES[ladder] && (ladder !== "waiting" || !running)) {
      announce(null, "", LADDER_MESSAGES[ladder]);
    } else if (running) {
      const { games, games_left: left, seconds_left: seconds } = running;
      const count = (number) => number.toLocaleString("en");
      const total = left === null ? "" : ` of ${count(games + left)}`;
      const time = seconds === null ? "" : `, about ${duration(seconds)} left`;
      watched = running.id;
      announce(running.id, "is running", `${count(games)}${total} game${games + left === 1 ? "" : "s"}${time}`, running.share);
    } else if (latest && (watched || latest.id !== first)) {
      if (latest.state === "finished") announce(latest.id, "has finished", "");
      else announce(latest.id, "was interrupted", "Its games so far are kept.");
    } else {
      banner.hidden = true;
    }
  }

  function showDeadline({ uploads, deadline }) {
    const notice = document.getElementById("deadline");
    if (!notice || (!uploads && notice.hasAttribute("data-closed"))) return;
    const text = uploads ? (deadline ?? "") : "Uploads have closed.";
    notice.toggleAttribute("data-closed", !uploads);
    if (notice.textContent !== text) Object.assign(notice, { textContent: text, hidden: !text });
  }

  async function poll() {
    try {
      if (!document.hidden) {
        const status = await ask("api/status", {}, null);
        // Update the page before the banner, so that the last games are shown when the banner says that they are over.
        if (first !== undefined) await follow.update();
        follow.keepingPlace(() => showStatus(status));
        showDeadline(status);
        dispatchEvent(new CustomEvent("status", { detail: status }));
        failedPolls = 0;
      }
    } catch {
      if (++failedPolls > 1) follow.keepingPlace(() => announce(null, "", "The server is not responding, so this page may be out of date."));
    }
    setTimeout(poll, POLL_MILLISECONDS);
  }

  document.getElementById("find-game")?.addEventListener("submit", (event) => {
    event.preventDefault();
    location.href = `${root}games/${Number(document.getElementById("game-number").value)}.html`;
  });
  poll();
})(live);
