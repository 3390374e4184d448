// The page on which a competitor uploads a bot and reads its logs.
"use strict";
(() => {
  const $ = (id) => document.getElementById(id);
  const hint = $("who").textContent;

  function add(parent, tag, text = "", properties = {}) {
    return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text }, properties));
  }

  function tell(verdict, tone, report = "") {
    $("outcome").hidden = false;
    Object.assign($("verdict"), { textContent: verdict, className: tone });
    Object.assign($("report"), { textContent: report, hidden: !report });
    $("outcome").scrollIntoView({ block: "nearest" });
  }

  async function showLogs(bot, place) {
    const entry = (heading, text, link) => {
      const title = add(place, "h4");
      add(title, link ? "a" : "span", heading, link ? { href: link } : {});
      add(place, "pre", text, { tabIndex: 0 });
    };
    try {
      const { faults, prints, logs } = await live.ask(`api/bots/${bot.id}/logs`);
      place.replaceChildren();
      for (const one of faults) entry(`Fault in game ${one.game}, turn ${one.turn}: ${one.kind}`, one.message, `games/${one.game}.html`);
      for (const one of prints) entry(`Prints in game ${one.game}`, one.text, `games/${one.game}.html`);
      for (const one of logs) entry(`Process log in tournament ${one.tournament}`, one.text);
      if (!place.children.length) add(place, "p", "It has had no fault, and has printed nothing.", { className: "note" });
    } catch (error) {
      place.replaceChildren();
      add(place, "p", error.message, { className: "down" });
    }
  }

  function showBots(bots) {
    $("bots").replaceChildren();
    $("mine").hidden = !bots.length;
    for (const bot of bots) {
      const panel = add($("bots"), "div", "", { className: "panel" });
      const heading = add(panel, "h3");
      add(heading, "a", bot.name, { href: `bots/${bot.id}.html` });
      heading.append(" ");
      add(heading, "span", bot.retired ? "retired" : `version ${bot.version}`, { className: "tag" });
      const button = add(panel, "button", "Read its logs", { className: "button", type: "button" });
      const place = add(panel, "div");
      button.addEventListener("click", () => showLogs(bot, place));
    }
  }

  async function signIn() {
    live.token($("token").value.trim());
    let me = null;
    let words = hint;
    try {
      me = live.token() ? await live.ask("api/me") : null;
    } catch (error) {
      words = error.message;
    }
    $("who").textContent = me ? `This is the token of ${me.competitor}.` : words;
    $("who").className = me || words === hint ? "note" : "note down";
    showBots(me?.bots ?? []);
    const active = me?.bots.filter((bot) => !bot.retired) ?? [];
    if (me?.most_bots === 1 && active.length && !$("name").value) $("name").value = active[0].name;
  }

  async function upload() {
    const [file] = $("file").files;
    live.token($("token").value.trim());
    const most = (await live.ask("api/me")).limits.upload_bytes;
    if (file.size > most) throw new Error(`${file.name} is larger than ${most / 2 ** 20} MB, the limit for an upload.`);
    const query = new URLSearchParams({ filename: file.name, name: $("name").value.trim() });
    let answer = await live.ask(`api/uploads?${query}`, { method: "POST", body: file });
    while (answer.state !== "done") answer = await live.ask(`api/uploads/${answer.id}`);
    await signIn();
    tell(answer.outcome, answer.passed ? "up" : "down", answer.report);
  }

  $("upload").addEventListener("submit", async (event) => {
    event.preventDefault();
    $("send").disabled = true;
    tell("Checking your bot…", "");
    await upload().catch((error) => tell("Your bot was not entered.", "down", error.message));
    $("send").disabled = false;
  });
  $("token").addEventListener("change", signIn);
  $("address").textContent = live.address;
  $("token").value = live.token() ?? "";
  signIn();
})();
