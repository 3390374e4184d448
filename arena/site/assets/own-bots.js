// A competitor's bots on the Submit page, each with its rank, its practice games and its logs.
"use strict";
const ownBots = (({ add, counted, when, waiting }) => {
  const MAX_UNFOLDED_GAMES = 4, MIN_LOG_RELOAD_MILLISECONDS = 5000;
  const list = document.getElementById("bots");
  const panels = new Map(); // One panel for each bot. It is reused until the version changes, so its open sections stay open.
  let logsReadAt = 0; // This time is shared by all bots, because the server limits the rate of requests for logs.

  function showLogs(place, { versions, faults, prints, logs }) {
    place.replaceChildren();
    for (const { version, stored, entered, games } of versions) {
      const section = add(place, "div", "", { className: "version" });
      add(section, "h4", `Version ${version} from ${when(stored)}, ${entered ? "which is entered now" : "an earlier one"}`);
      const entry = (one, heading, text, link) => {
        if (one.version !== version) return;
        const title = add(section, "h5");
        add(title, link ? "a" : "span", heading, link ? { href: link } : {});
        add(title, "span", ` · tournament ${one.tournament}, ${when(one.began)}`, { className: "quiet" });
        add(section, "pre", text, { tabIndex: 0 });
      };
      for (const one of faults) entry(one, `Fault in game ${one.game}, turn ${one.turn}: ${one.kind}`, one.message, `games/${one.game}.html#turn-${one.turn}`);
      for (const one of prints) entry(one, `Output in game ${one.game}`, one.text, `games/${one.game}.html`);
      for (const one of logs) entry(one, "Process log", one.text);
      const nothing = games ? `This version has played ${counted(games, "game")}, with no faults or output to show.` : "This version has not played in a tournament on this site yet.";
      if (section.children.length === 1) add(section, "p", nothing, { className: "note" });
    }
  }

  function gameCard(parent, { id, version, played, sides }) {
    const { rank, faults: [fault] } = sides.find((side) => side.own);
    const card = add(add(parent, "li"), "a", "", { className: "panel", href: `practice/${id}.html${fault ? `#turn-${fault.turn}` : ""}` });
    const result = sides.length === 1 ? "Played" : sides.at(-1).rank === 1 ? "Drawn" : rank === 1 ? "Won" : sides.length === 2 ? "Lost" : `Rank ${rank}`;
    add(card, "h4", fault ? `Fault: ${fault.kind} in turn ${fault.turn}` : result, { className: fault ? "down" : "" });
    add(card, "p", `${version.slice(0, 7)} · ${when(played)}`);
    const lines = add(card, "ol");
    for (const side of sides) {
      const line = add(lines, "li", "", { className: side.own ? "won" : "" });
      add(line, "i", side.rank);
      add(add(line, "span", "", { className: "name" }), "bdi", side.bot);
      add(line, "span", side.faults[0]?.kind ?? side.score.toLocaleString("en", { maximumFractionDigits: 2, signDisplay: "negative" }));
    }
  }

  // Shows the newest practice games of the entered `version`, and folds the others away.
  function showGames(place, games, version) {
    place.replaceChildren();
    const cards = (parent, some) => {
      const grid = add(parent, "ul", "", { className: "featured-games" });
      for (const game of some) gameCard(grid, game);
    };
    const own = games.filter((game) => game.version === version);
    if (own.length) cards(place, own.slice(0, MAX_UNFOLDED_GAMES));
    const folded = { "Earlier practice games": own.slice(MAX_UNFOLDED_GAMES), "Practice games of earlier versions": games.filter((game) => !own.includes(game)) };
    for (const [label, some] of Object.entries(folded).filter(([, some]) => some.length)) {
      const more = add(place, "details", "", { className: "more" });
      add(more, "summary", label);
      cards(more, some);
    }
  }

  function practiceStatusText(practice, version) {
    if (practice.state === "idle") return null;
    if (practice.version === null) return "Practice starts when your upload has been checked.";
    const whose = practice.version === version ? "Your bot" : `The earlier version ${practice.version.slice(0, 7)}`;
    return practice.state === "playing" ? `${whose} is playing its practice games…` : `Your request for practice ${waiting(practice)}.`;
  }

  // `rankHistory` lists the ranks that the version has had since the page was opened, oldest first.
  function showRank(place, bot, rankHistory, ladder) {
    place.replaceChildren();
    if (bot.retired || bot.disqualified) return;
    if (bot.rank) {
      const line = add(place, "p", "", { className: "own-rank" });
      add(line, "b", `Rank ${bot.rank} of ${bot.ranked}`);
      const range = bot.best_rank === bot.worst_rank ? "" : `, plausibly ${bot.best_rank} to ${bot.worst_rank}`;
      add(line, "span", `in the overall standings, from ${counted(bot.games, "game")}${range}`, { className: "quiet" });
      const moved = rankHistory.length > 1 ? rankHistory.at(-2) - bot.rank : 0;
      if (moved) add(line, "span", `${moved > 0 ? "▲ up" : "▼ down"} from ${rankHistory.at(-2)}`, { className: moved > 0 ? "up" : "down" });
    }
    if (bot.left_out) return add(place, "p", `This version is not playing. ${bot.left_out}`, { className: "notice" });
    const isFrozen = "frozen" in document.getElementById("mine").dataset;
    const news = isFrozen
      ? `${bot.rank ? "" : "This version has no rank yet. "}The standings are frozen, so new games are not shown.`
      : bot.rank
        ? { playing: "The ladder is playing, so this rank may still change.", resting: "This rank is settled, unless another bot is uploaded. A final is shown on the front page." }[ladder]
        : ({
            playing: "This version has no rank yet. It is joining the ladder.",
            resting: "This version has no rank yet. The ladder starts its games in a moment, if there is an opponent.",
            waiting: "This version has no rank yet. It plays when the running tournament has ended.",
            failed: "This version has no rank yet. The ladder has stopped, and will try again.",
          }[ladder] ?? "This version has no rank yet. It gets one in the next tournament.");
    const earlier = bot.earlier_rank && `Against the current bots, your previous version would have rank ${bot.earlier_rank}.`;
    if (news || earlier) add(place, "p", [earlier, news].filter(Boolean).join(" "), { className: "note" });
  }

  function makePanel(bot, refresh) {
    const node = Object.assign(document.createElement("div"), { className: "panel" });
    const heading = add(node, "h3");
    add(add(heading, "a", "", { href: `bots/${bot.id}.html` }), "bdi", bot.name);
    heading.append(" ");
    const barred = bot.disqualified ? "disqualified" : bot.retired ? "retired" : "";
    add(heading, "span", barred || `version ${bot.version}`, { className: "tag" });
    const [rank, rankHistory] = [add(node, "div", "", { className: "standing" }), []];
    const buttons = add(node, "p", "", { className: "downloads" });
    const [practise, read] = ["Play practice games", "Read its logs"].map((label) => add(buttons, "button", label, { className: "button", type: "button" }));
    const state = add(node, "p", "", { className: "practice-state", role: "status" });
    const [games, logs] = [add(node, "div"), add(node, "div", "", { className: "logs" })];
    let [refusal, shownGames, shownRank] = ["", null, null];
    let [shownLogs, logsNews, latestNews] = [null, null, null];

    practise.addEventListener("click", async () => {
      refusal = await live.ask(`api/bots/${bot.id}/practice`, { method: "POST" }).then(() => "", (error) => error.message);
      refresh();
    });
    read.addEventListener("click", readLogs);

    // Loads the logs, and redraws them only if they have changed, so that the reader keeps their place.
    async function readLogs() {
      [logsNews, logsReadAt] = [latestNews, Date.now()];
      const answer = await live.ask(`api/bots/${bot.id}/logs`).catch((error) => ({ error: error.message }));
      if (answer.error) logsNews = "failed";
      if (shownLogs === (shownLogs = JSON.stringify(answer))) return;
      if (!answer.error) return showLogs(logs, answer);
      logs.replaceChildren();
      add(logs, "p", answer.error, { className: "down" });
    }

    function update({ practice, practice_games: played, ...now }, isClosed, ladder, news) {
      latestNews = JSON.stringify([news, now.games]);
      if (shownLogs && logsNews !== latestNews && Date.now() > logsReadAt + MIN_LOG_RELOAD_MILLISECONDS) readLogs();
      if (now.rank && now.rank !== rankHistory.at(-1)) rankHistory.push(now.rank);
      const key = JSON.stringify([now, ladder]);
      if (key !== shownRank) showRank(rank, now, rankHistory, ladder);
      shownRank = key;
      practise.hidden = Boolean(barred) || isClosed;
      const busy = practiceStatusText(practice, bot.version);
      if (busy) refusal = "";
      const words = busy ?? (refusal || practice.error || "");
      if (state.textContent !== words) state.textContent = words;
      state.classList.toggle("down", !busy);
      const ids = played.map((game) => game.id).join();
      if (ids !== shownGames) showGames(games, played, bot.version);
      shownGames = ids;
    }

    return { node, update };
  }

  // Shows a panel for each bot. `ladder` is the continuous ladder's state, or null.
  // `news` is a value that changes whenever games are played. `refresh` reloads the data from the server.
  function show(bots, isClosed, ladder, news, refresh) {
    const keyOf = (bot) => JSON.stringify([bot.id, bot.name, bot.version, bot.retired, bot.disqualified]);
    for (const key of panels.keys()) if (!bots.map(keyOf).includes(key)) panels.delete(key);
    const nodes = bots.map((bot) => {
      if (!panels.has(keyOf(bot))) panels.set(keyOf(bot), makePanel(bot, refresh));
      const panel = panels.get(keyOf(bot));
      panel.update(bot, isClosed, ladder, news);
      return panel.node;
    });
    if (nodes.length !== list.children.length || nodes.some((node, at) => node !== list.children[at])) list.replaceChildren(...nodes);
    document.getElementById("mine").hidden = !bots.length;
  }

  return { show };
})(pieces);
