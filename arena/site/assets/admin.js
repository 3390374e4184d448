// The organiser's page. It loads all its data from api/admin, and each button posts one action there.
"use strict";
(({ add, copies, counted, when, waiting }) => {
  const POLL_MILLISECONDS = 3000, SLOW_POLL_MILLISECONDS = 60_000;
  const STORAGE_KEY = `arena-admin ${live.address}`;
  const DATE_SETTINGS = ["closes", "freeze"];
  const $ = (id) => document.getElementById(id);
  const capitalise = (text) => text[0].toUpperCase() + text.slice(1);
  const formatSize = (bytes) => {
    const [unit, name] = [[2 ** 30, "GB"], [2 ** 20, "MB"]].find(([unit]) => bytes >= unit) ?? [2 ** 10, "KB"];
    return `${(bytes / unit).toFixed(name === "KB" ? 0 : 1)} ${name}`;
  };
  let [token, state, disk, audit, timer, nextSlowPollTime] = [null, null, null, null, null, 0];
  let drawn = {};

  function setToken(value) {
    [token, state, disk, audit, nextSlowPollTime, drawn] = [value, null, null, null, 0, {}];
    live.stored(STORAGE_KEY, value ?? "");
  }

  // Calls `draw` only if `value` has changed, so that polling does not clear a text selection or interrupt a screen reader.
  function drawIfChanged(part, value, draw) {
    const text = JSON.stringify(value);
    if (drawn[part] !== text) draw();
    drawn[part] = text;
  }

  // Fills a table with `rows`, replacing only the cells that have changed.
  // `cells` returns a row's cells. Each is either text or a function that fills the cell.
  function fillTable(id, rows, cells) {
    const [box, emptyNote] = $(id).children;
    const [heads, body] = [box.querySelectorAll("thead th"), box.querySelector("tbody")];
    [box.hidden, emptyNote.hidden] = [!rows.length, rows.length > 0];
    while (body.rows.length > rows.length) body.lastChild.remove();
    rows.forEach((row, place) => {
      const line = body.rows[place] ?? add(body, "tr");
      cells(row).forEach((content, column) => {
        const cell = Object.assign(document.createElement(column ? "td" : "th"), column ? {} : { scope: "row" });
        cell.className = heads[column].className;
        if (typeof content === "function") content(cell);
        else add(cell, "bdi", content);
        cell.source = cell.outerHTML;
        if (!line.cells[column]) line.append(cell);
        else if (line.cells[column].source !== cell.source) line.cells[column].replaceWith(cell);
      });
    });
  }

  const textCell = (text, tone = "") => (cell) => Object.assign(cell, { className: `words ${tone}`, textContent: text });

  function button(parent, label, subject, action, body) {
    const node = add(parent, "button", label, { className: "button", type: "button", ariaLabel: `${label} ${subject}`.trim() });
    node.addEventListener("click", () => postAction(node, action, body));
  }

  // Posts an action, and shows its outcome in the section of the button or form that asked for it.
  async function postAction(source, action, body) {
    const outcome = source.closest("section").querySelector(".outcome");
    const control = source.querySelector("button") ?? source;
    control.disabled = true;
    const answer = await live.ask(`api/admin/${action}`, { method: "POST", body: JSON.stringify(body) }, token).catch((error) => error);
    outcome.replaceChildren();
    add(outcome, "p", capitalise(answer.message), { className: answer instanceof Error ? "down" : "" });
    const secret = answer.invite ? `${live.address}join.html#${answer.invite}` : answer.token;
    if (secret) {
      const [shown, line] = [add(outcome, "pre", secret, { className: "secret", tabIndex: 0 }), add(outcome, "p", "", { className: "downloads" })];
      copies(add(line, "button", "Copy", { className: "button", type: "button" }), shown, add(line, "span", "Copy it now. It will not be shown again."));
    }
    outcome.scrollIntoView({ block: "nearest" });
    control.disabled = false;
    refresh(true);
    return !(answer instanceof Error);
  }

  function showSummary() {
    const queued = state.uploads.filter((upload) => ["waiting", "checking", "postponed"].includes(upload.state)).length;
    const active = state.bots.filter((bot) => !bot.retired && !bot.disqualified);
    const parts = Object.entries(disk?.parts ?? {});
    const figures = [
      ["Ladder", capitalise(state.ladder?.state ?? "off"), state.ladder ? "" : "The server was started without --continuous"],
      ["Bots", active.length, `${active.filter((bot) => bot.faults || bot.left_out).length} with problems; ${counted(state.competitors.length, "competitor")}`],
      ["Queue", counted(queued, "upload"), `and ${counted(state.practices, "request")} for practice`],
      ["Open findings", audit?.findings.length ?? "…", "from the fair-play audit"],
      ["Disk", disk ? formatSize(parts.reduce((sum, [, bytes]) => sum + bytes, 0)) : "…", disk ? `${formatSize(disk.free)} free; the database takes ${formatSize(disk.parts.database)}` : ""],
    ];
    drawIfChanged("summary", figures, () => {
      $("summary").replaceChildren();
      for (const [label, value, detail] of figures) {
        const card = add($("summary"), "div");
        add(card, "dt", label);
        add(add(card, "dd", value), "small", detail);
      }
    });
    const problem = state.ladder?.problem;
    drawIfChanged("problem", problem, () => Object.assign($("problem"), { hidden: !problem, textContent: `The ladder will restart. It stopped with this error: ${problem}` }));
  }

  function showPeople() {
    fillTable("invitations", state.invitations.toReversed(), (one) => [
      `Invitation ${one.id}`,
      when(one.created),
      one.most_uses ? `${one.uses} of ${one.most_uses}` : `${one.uses}`,
      one.state,
      (cell) => one.state === "open" && button(cell, "Revoke", `invitation ${one.id}`, "revoke-invitation", { invitation: one.id }),
    ]);
    const bots = Map.groupBy(state.bots, (bot) => bot.competitor);
    fillTable("competitors", state.competitors, ({ name, token: tokenState }) => [
      name,
      (bots.get(name) ?? []).map((bot) => bot.name).join(", "),
      tokenState,
      disk && Object.hasOwn(disk.competitors, name) ? formatSize(disk.competitors[name]) : "",
      (cell) => {
        button(cell, "New token", `for ${name}`, "issue-token", { competitor: name, replace: true });
        if (tokenState === "valid") button(cell, "Revoke", `the token of ${name}`, "revoke-token", { competitor: name });
      },
    ]);
  }

  function showProblem(cell, { left_out: reason, last_fault: fault }) {
    textCell(reason ? `Left out. ${reason}` : "", "down")(cell);
    if (reason || !fault) return;
    const details = add(cell, "details");
    add(details, "summary", `${capitalise(fault.kind)} in game ${fault.game}`);
    add(details, "pre", fault.message, { tabIndex: 0 });
  }

  function showBots() {
    fillTable("bots", state.bots, (bot) => [
      (cell) => {
        add(add(cell, "a", "", { href: `bots/${bot.id}.html` }), "bdi", bot.name);
        if (bot.disqualified || bot.retired) cell.append(" ", add(cell, "span", bot.disqualified ? "disqualified" : "retired", { className: "tag" }));
      },
      bot.competitor ?? "",
      bot.version.slice(0, 7),
      bot.games.toLocaleString("en"),
      bot.faults.toLocaleString("en"),
      (cell) => showProblem(cell, bot),
      (cell) => button(cell, bot.disqualified ? "Reinstate" : "Disqualify", bot.name, "disqualify", { bot: bot.name, undo: bot.disqualified }),
    ]);
    const names = state.bots.map((bot) => bot.name);
    drawIfChanged("names", names, () => $("bot-names").replaceChildren(...names.map((name) => new Option(name, name))));
    fillTable("uploads", state.uploads, (upload) => [
      upload.bot,
      upload.competitor ?? "",
      when(upload.received),
      upload.state === "waiting" ? textCell(`This upload ${waiting(upload)}.`)
        : textCell(upload.outcome ?? upload.error ?? "This upload is being checked.", upload.passed === false || upload.error ? "down" : ""),
    ]);
  }

  function showFinding({ kind, bots, competitors, summary, games }) {
    const card = add($("findings"), "div", "", { className: "panel finding" });
    const named = bots.map((bot, place) => (competitors[place] ? `${bot} (by ${competitors[place]})` : bot));
    add(card, "h3", `${kind === "collusion" ? "Collusion" : "Identical files"}: ${named.join(" and ")}`);
    add(card, "p", summary);
    if (kind === "identical") add(card, "p", "Ask both competitors. Then disqualify the copy, or dismiss the finding.", { className: "note" });
    const links = games.length ? add(card, "p", "Games to watch:", { className: "downloads" }) : null;
    for (const game of games) {
      if (audit.hidden_games.includes(game)) add(links, "code", `arena replay ${game}`, { title: "This game is not on the site while the standings are frozen" });
      else add(links, "a", `game ${game}`, { href: `games/${game}.html` });
    }
    const buttons = add(card, "p", "", { className: "downloads" });
    for (const bot of bots) button(buttons, `Disqualify ${bot}`, "", "disqualify", { bot });
    button(buttons, "Dismiss", `the finding about ${bots.join(" and ")}`, "dismiss", { bots });
    button(buttons, "Separate", bots.join(" and "), "separate", { bots });
  }

  function showAudit() {
    const count = audit?.findings.length;
    $("audited").textContent = audit ? `The audit of ${counted(audit.games, "rated game")} has ${count ? counted(count, "open finding") : "no open finding"}.` : "The audit is running…";
    drawIfChanged("findings", audit?.findings, () => {
      $("findings").replaceChildren();
      audit?.findings.forEach(showFinding);
    });
    const rulings = [...(audit?.separated ?? []).map((bots) => [bots, true]), ...(audit?.dismissed ?? []).map(({ bots }) => [bots, false])];
    fillTable("rulings", rulings, ([bots, isSeparated]) => [
      bots.join(" and "),
      isSeparated ? "Separated" : "Finding dismissed",
      (cell) => isSeparated && button(cell, "Undo", `the separation of ${bots.join(" and ")}`, "separate", { bots, undo: true }),
    ]);
  }

  // Sets each field's default value to the contest's setting. The browser keeps any text that the organiser has typed.
  function showSettings() {
    for (const [key, { value, source }] of Object.entries(state.settings)) {
      const moment = DATE_SETTINGS.includes(key) && value && new Date(value);
      const text = moment ? new Date(moment - moment.getTimezoneOffset() * 60_000).toISOString().slice(0, 16) : `${value ?? ""}`;
      const [wanted, placeholder] = source === "set" ? [text, ""] : ["", text];
      if ($(key).defaultValue !== wanted) $(key).defaultValue = wanted;
      $(key).placeholder = placeholder;
    }
  }

  function changedSettings() {
    const withOffset = (local) => {
      const minutes = -new Date(local).getTimezoneOffset();
      const [hours, rest] = [Math.floor(Math.abs(minutes) / 60), Math.abs(minutes) % 60].map((part) => `${part}`.padStart(2, "0"));
      return `${local}${minutes < 0 ? "-" : "+"}${hours}:${rest}`;
    };
    const changed = Object.keys(state.settings).filter((key) => $(key).value !== $(key).defaultValue);
    const valueOf = (key, text = $(key).value.trim()) => (text && DATE_SETTINGS.includes(key) ? withOffset(text) : text || null);
    return Object.fromEntries(changed.map((key) => [key, valueOf(key)]));
  }

  function showFinal() {
    const { final, ladder, settings, tournaments } = state;
    const isPast = (key) => settings[key].value && new Date(settings[key].value) < new Date();
    const interrupted = tournaments.find((one) => one.final && !one.void);
    $("before-final").textContent = [
      !isPast("closes") && "Uploads are still open.",
      ladder?.state === "playing" && "The ladder is still playing, so ranks may change. It plays again after each ruling. Wait until it rests before you choose the finalists.",
      isPast("freeze") && "The standings are frozen, so the final stays hidden from competitors until you lift the freeze. To see the current standings, run “arena standings”.",
      interrupted?.state === "interrupted" && `The final in tournament ${interrupted.id} was interrupted. To resume it, start a final with the same choices.`,
    ].filter(Boolean).join(" ");
    drawIfChanged("final", [final, isPast("freeze")], () => {
      $("final-state").replaceChildren();
      if (final.state === "idle" || (final.state === "failed" && !final.tournament && !final.notes.length)) return;
      const news = { starting: "The final is being prepared…", running: `The final is running: ${final.progress}`, finished: "The final has finished. ", stopped: "The final was voided, and has stopped.", failed: `The final has stopped: ${final.error}` };
      const line = add($("final-state"), "p", news[final.state], { className: final.error ? "down" : "" });
      if (final.state === "finished" && isPast("freeze")) {
        line.append("Only you can see its result. ");
        button(line, "Lift the freeze and announce it", "", "contest", { settings: { freeze: null } });
      } else if (final.state === "finished") add(line, "a", "See its result", { href: "index.html#final" });
      if (final.result) add($("final-state"), "pre", final.result, { id: "final-result", tabIndex: 0 });
      if (final.notes.length) add($("final-state"), "pre", final.notes.join("\n"), { tabIndex: 0 });
    });
    fillTable("tournaments", tournaments, (one) => [
      (cell) => {
        const isHidden = settings.freeze.value && new Date(one.began) >= new Date(settings.freeze.value);
        add(cell, isHidden ? "span" : "a", `Tournament ${one.id}`, isHidden ? {} : { href: `tournaments/${one.id}.html` });
        if (one.kind) cell.append(" ", add(cell, "span", one.kind, { className: "tag" }));
      },
      when(one.began),
      one.games.toLocaleString("en"),
      one.state,
      (cell) => button(cell, one.void ? "Restore" : "Void", `tournament ${one.id}`, "void", { tournament: one.id, undo: one.void }),
    ]);
  }

  function show() {
    [$("sign-in").hidden, $("desk").hidden, $("sign-out").hidden] = [Boolean(state), !state, !state];
    if (!state) return;
    for (const part of [showSummary, showPeople, showBots, showAudit, showSettings, showFinal]) part();
    fillTable("log", state.log, (one) => [when(one.time), textCell(one.text)]);
  }

  // Reloads the page's data. The audit and the disk use are slow to compute, so they are requested less often.
  async function refresh(withSlowParts = false) {
    const own = token;
    const ask = async (path, keep) => {
      const answer = await live.ask(path, {}, own);
      if (own === token) keep(answer), show();
    };
    clearTimeout(timer);
    if (!own) return show();
    try {
      if (!document.hidden) await ask("api/admin", (answer) => (state = answer));
      if (!document.hidden && (withSlowParts || Date.now() > nextSlowPollTime)) {
        nextSlowPollTime = Date.now() + SLOW_POLL_MILLISECONDS;
        await ask("api/admin/audit", (answer) => (audit = answer));
        await ask("api/admin/disk", (answer) => (disk = answer));
      }
      $("trouble").hidden = true;
    } catch (error) {
      Object.assign($("trouble"), { hidden: false, textContent: error.message });
      if ([401, 403].includes(error.status) && own === token) setToken(null), show();
    }
    clearTimeout(timer);
    if (token) timer = setTimeout(refresh, POLL_MILLISECONDS);
  }

  function onSubmit(id, action, bodyOf) {
    $(id).addEventListener("submit", async (event) => {
      event.preventDefault();
      if (await postAction($(id), action, bodyOf(Object.fromEntries(new FormData($(id)))))) $(id).reset();
    });
  }

  // Reads a token that follows the # of the page's address, and removes it from the address at once.
  function takeTokenFromLink() {
    if (!location.hash.startsWith("#admin_")) return;
    setToken(location.hash.slice(1));
    history.replaceState(null, "", location.pathname);
    refresh();
  }

  const number = (text) => (text ? Number(text) : null);
  onSubmit("invite", "invite", ({ uses }) => ({ uses: number(uses) }));
  onSubmit("issue-token", "issue-token", (fields) => fields);
  onSubmit("rename", "rename", (fields) => fields);
  onSubmit("separate", "separate", ({ one, other }) => ({ bots: [one, other] }));
  onSubmit("settings", "contest", () => ({ settings: changedSettings(), same_rules: $("same-rules").checked }));
  onSubmit("start-final", "final", ({ top, pairing, deals }) => ({ top: number(top), pairing, deals: number(deals) }));
  $("audit").addEventListener("click", () => refresh(true));
  $("sign-out").addEventListener("click", () => (setToken(null), location.reload()));
  $("sign-in").addEventListener("submit", (event) => {
    event.preventDefault();
    setToken($("token").value.trim());
    $("token").value = "";
    refresh();
  });
  $("open").disabled = false; // The button is disabled in the HTML until its handler is attached.
  addEventListener("hashchange", takeTokenFromLink);
  token = live.stored(STORAGE_KEY) || null;
  if (location.hash.startsWith("#admin_")) takeTokenFromLink();
  else refresh();
})(pieces);
