// The Submit page, on which a competitor uploads a bot. The state of each upload comes from the server's list of uploads,
// so it stays correct after a reload, a restart of the server or a lost response.
"use strict";
(({ add, when, waiting }) => {
  const FAST_POLL_MILLISECONDS = 1000, BUSY_POLL_MILLISECONDS = 3000, IDLE_POLL_MILLISECONDS = 15_000, TYPING_DELAY_MILLISECONDS = 300;
  const LINKED_PAGES = { "the page For bots": "for-bots.html", "the Guide": "guide.html" };
  const CANCELLED_TEXTS = ["You have cancelled the upload.", "", "The server has no new upload of yours."];
  const $ = (id) => document.getElementById(id);
  const hint = $("who").textContent;
  const isOpen = (upload) => !["done", "refused", "postponed"].includes(upload.state);
  let isClosed = $("deadline").hasAttribute("data-closed");
  let session = newSession(live.token() ?? "");
  let timer = null;
  let ladder = null;
  let news = null; // A value that changes whenever games are played.

  // Returns the page's state for one token. A response that arrives for an earlier session is ignored.
  // `attempt` is an upload from this page that the server's list may not have yet.
  // Its `words` are shown until the list has newer information.
  function newSession(token) {
    return { token, wasValid: false, me: null, trouble: null, attempt: null, reports: new Map(), asked: 0, shown: {} };
  }

  // Calls `draw` only if `value` has changed, so that polling does not clear a text selection or interrupt a screen reader.
  function drawIfChanged(part, value, draw) {
    const text = JSON.stringify(value);
    if (session.shown[part] !== text) draw();
    session.shown[part] = text;
  }

  function writeWithLinks(place, text) {
    place.replaceChildren();
    for (const part of text.split(new RegExp(`(${Object.keys(LINKED_PAGES).join("|")})`))) {
      if (Object.hasOwn(LINKED_PAGES, part)) add(place, "a", part, { href: LINKED_PAGES[part] });
      else place.append(part);
    }
  }

  function verdictOf(upload) {
    const name = /^[ -~]*$/.test(upload.bot) ? upload.bot : `\u2068${upload.bot}\u2069`;
    if (session.me?.bots.some((bot) => bot.name === upload.bot && bot.disqualified)) return [`The organiser has disqualified ${name}.`, "down"];
    if (upload.state === "done") return [upload.outcome.replace(upload.bot, () => name), upload.passed ? "up" : "down"];
    if (upload.state === "postponed") return [`${name} will be checked later.`, ""];
    if (upload.state === "refused") return [`${name} was not entered.`, "down"];
    return [`${name} ${{ arriving: "is arriving…", waiting: `${waiting(upload)}.`, checking: "is being checked…" }[upload.state]}`, ""];
  }

  async function reportOf(upload, own = session) {
    if (upload.state !== "done") return upload.error ?? "";
    if (!own.reports.has(upload.id)) own.reports.set(upload.id, (await live.ask(`api/uploads/${upload.id}`)).report);
    return own.reports.get(upload.id);
  }

  function adviceOnLeaving(upload) {
    if (upload.state === "arriving") return " It is still being sent. Closing the tab or stopping the command that sends it would cancel it.";
    return isOpen(upload) ? " You can leave this page: the report will be kept." : "";
  }

  const arriving = () => session.me?.uploads.find((upload) => upload.state === "arriving");

  function showOutcome() {
    const { attempt, me, reports } = session;
    const [latest] = me?.uploads ?? [];
    const [verdict, tone, about, report] =
      attempt?.words ??
      (latest
        ? [...verdictOf(latest), `${latest.filename}, ${when(latest.received)}.${adviceOnLeaving(latest)}`, latest.error ?? reports.get(latest.id)]
        : []);
    drawIfChanged("outcome", [verdict, about, report], () => {
      $("outcome").hidden = !verdict;
      Object.assign($("verdict"), { textContent: verdict ?? "", className: tone ?? "" });
      $("about").textContent = about ?? "";
      writeWithLinks($("report"), report ?? "");
      $("report").hidden = !report;
    });
  }

  function showHistory(uploads) {
    $("history").hidden = !uploads.length;
    $("uploads").replaceChildren();
    for (const upload of uploads) {
      const entry = add($("uploads"), "details");
      const [summary, report] = [add(entry, "summary"), add(entry, "pre", "", { tabIndex: 0 })];
      const [verdict, tone] = verdictOf(upload);
      add(summary, "span", verdict, { className: tone });
      add(summary, "small", `${upload.filename}, ${when(upload.received)}`, { className: "quiet" });
      entry.addEventListener("toggle", async () => {
        if (entry.open) writeWithLinks(report, await reportOf(upload).catch((error) => error.message));
      });
    }
  }

  function show() {
    const { me, trouble, attempt } = session;
    const who = trouble ?? (me ? `This is the token of ${me.competitor}.` : hint);
    drawIfChanged("who", who, () => Object.assign($("who"), { textContent: who, className: trouble ? "note down" : "note" }));
    const isFull = me && me.uploads.filter(isOpen).length >= me.most_bots;
    $("send").disabled = Boolean(isClosed || isFull || (attempt?.isOpen && !attempt.lost));
    showOutcome();
    $("cancelling").hidden = !(attempt?.isTransferring || arriving());
    const finished = me?.uploads.filter((upload) => !isOpen(upload)) ?? [];
    drawIfChanged("history", finished, () => showHistory(finished));
    ownBots.show(me?.bots ?? [], isClosed, ladder, news, () => refresh(true));
    const active = me?.bots.filter((bot) => !bot.retired) ?? [];
    const own = me?.most_bots === 1 && active.length ? active[0].name : null;
    drawIfChanged("name", own, () => ($("name").value ||= own ?? ""));
  }

  async function refresh(isEager = false) {
    const own = session;
    const number = ++own.asked;
    const wasSending = own.attempt?.isSending;
    if (isEager) own.eagerUntil = Date.now() + 15_000;
    clearTimeout(timer);
    if (!own.token) return show();
    const me = await live.ask("api/me").catch((error) => error);
    if (own === session && me.uploads?.length) await reportOf(me.uploads[0], own).catch(() => {});
    if (own !== session || number !== own.asked) return;
    if (me instanceof Error) {
      own.trouble = me.message;
      if (me.status === 401) own.me = null;
    } else {
      Object.assign(own, { me, wasValid: true, trouble: null });
      resolveAttempt(own, wasSending);
    }
    show();
    if (me.status === 401) return;
    const isBusy = own.trouble || ladder === "playing" || own.attempt?.isOpen || me.uploads.some(isOpen) || me.bots.some((bot) => bot.practice.state !== "idle");
    const later = () => (document.hidden ? (timer = setTimeout(later, FAST_POLL_MILLISECONDS)) : refresh());
    timer = setTimeout(later, Date.now() < own.eagerUntil ? FAST_POLL_MILLISECONDS : isBusy ? BUSY_POLL_MILLISECONDS : IDLE_POLL_MILLISECONDS);
  }

  // Works out the result of the last upload attempt, from a list of uploads that was requested after the attempt ended.
  function resolveAttempt(own, wasSending) {
    const { attempt, me } = own;
    if (!attempt?.before || wasSending || attempt.isSending) return;
    const fresh = me.uploads.filter((upload) => !attempt.before.some(({ id }) => id === upload.id));
    if (!attempt.isOpen) {
      const endings = (uploads) => uploads.filter((upload) => !isOpen(upload)).map(({ id }) => id).join();
      if (fresh.length || endings(me.uploads) !== endings(attempt.before)) own.attempt = null;
    } else if (fresh.some((upload) => upload.state !== "arriving")) {
      own.attempt = null;
      if (attempt.file === $("file").files[0]) $("file").value = ""; // Browsers cannot reread a chosen file after it is edited.
    } else if (attempt.lost && !fresh.length) {
      attempt.words = attempt.sending.signal.aborted
        ? CANCELLED_TEXTS
        : ["Your bot has not arrived.", "down", `${attempt.lost} The server has no new upload of yours. Send it again.`];
    }
  }

  // Returns a file's bytes, or throws an error that tells the competitor what to do.
  async function readFile(file, maxBytes) {
    if (!file) throw new Error("Choose your bot's file. If you have edited the file, choose it again.");
    if (file.size > maxBytes) throw new Error(`${file.name} is larger than ${maxBytes / 2 ** 20} MB, the limit for an upload.`);
    return file.arrayBuffer().catch(() => {
      $("file").value = "";
      throw new Error(`${file.name} has changed since you chose it, or cannot be read. Choose it again.`);
    });
  }

  async function send() {
    const own = session;
    const [file] = $("file").files;
    const attempt = (own.attempt = { file, before: own.me?.uploads, isSending: true, isOpen: true, sending: new AbortController(), words: ["Sending your bot…", "", "Keep this page open until it has arrived."] });
    show();
    $("outcome").scrollIntoView({ block: "nearest" });
    try {
      if (!own.token) throw new Error("Paste your token first. The organiser gives you one.");
      const me = await live.ask("api/me");
      attempt.before = me.uploads;
      const body = await readFile(file, me.limits.upload_bytes);
      if (own !== session) return;
      const name = $("name").value.trim();
      const isCommon = $("name").dataset.common.split(" ").includes(file.name.split(".")[0].toLowerCase());
      if (!name && isCommon && !me.bots.length && !me.has_fixed_name) {
        $("name").focus();
        throw new Error(`Give your bot a name of its own. Many competitors have a file called ${file.name}.`);
      }
      attempt.isTransferring = true;
      show();
      const query = new URLSearchParams({ filename: file.name, name, wait: 0 });
      await live.ask(`api/uploads?${query}`, { method: "POST", body, signal: attempt.sending.signal });
    } catch (error) {
      if (attempt.isTransferring && !error.status && !(error.proxyStatus < 500)) {
        attempt.lost = attempt.sending.signal.aborted ? "You have asked to cancel it." : error.message;
        attempt.words = ["It is not known yet whether your bot arrived.", "", `${attempt.lost} This page will find out, and say so.`];
      } else {
        const tooLarge = `${file?.name} is too large for the proxy in front of the server. Make it smaller, or ask the organiser to raise the proxy's limit.`;
        const cause = error.proxyStatus === 413 ? tooLarge : error.message;
        Object.assign(attempt, { isOpen: false, words: [attempt.isTransferring ? "This upload was not accepted." : "Nothing was sent.", "down", "", cause] });
      }
    }
    attempt.isSending = attempt.isTransferring = false;
    if (own !== session) return;
    show();
    refresh(true);
  }

  // Aborts the upload, and also cancels it on the server, which may not notice that a stalled connection has closed.
  async function cancel() {
    const own = session;
    own.attempt?.sending?.abort();
    const { uploads } = await live.ask("api/me").catch(() => ({ uploads: [] }));
    const stalled = uploads.find((upload) => upload.state === "arriving");
    const isDropped = stalled && (await live.ask(`api/uploads/${stalled.id}/cancel`, { method: "POST" }).then(() => true, () => false));
    if (isDropped && !own.attempt?.isOpen) own.attempt = { before: uploads, words: CANCELLED_TEXTS }; // Another tab or a command sent it.
    refresh(true);
  }

  function takeToken() {
    const token = $("token").value.trim();
    if (token === session.token) return;
    if (session.wasValid) $("name").value = $("file").value = "";
    session = newSession(token);
    live.token(token);
    show();
    clearTimeout(timer);
    timer = setTimeout(refresh, TYPING_DELAY_MILLISECONDS);
  }

  $("upload").addEventListener("submit", (event) => {
    event.preventDefault();
    takeToken();
    send();
  });
  $("token").addEventListener("input", takeToken);
  $("cancel").addEventListener("click", cancel);
  addEventListener("beforeunload", (event) => session.attempt?.isSending && event.preventDefault());
  addEventListener("status", ({ detail }) => {
    news = JSON.stringify([detail.latest, detail.running?.games]);
    const hasChanged = ladder !== (detail.ladder ?? null);
    [isClosed, ladder] = [!detail.uploads, detail.ladder ?? null];
    // Reload the ranks first, so that an outdated rank is never described as settled.
    if (hasChanged && session.me) refresh();
    else show();
  });
  const isPlain = location.protocol === "http:" && !/^(localhost|\[::1\]|127\.[\d.]+)$/.test(location.hostname);
  $("address").textContent = live.address + (isPlain ? " --plain-http" : "");
  if ($("token").value) takeToken(); // The token was typed before this script loaded.
  else $("token").value = session.token;
  show(); // This also enables the button, which is disabled in the HTML until its handler is attached.
  refresh();
})(pieces);
