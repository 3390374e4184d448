// The replay viewer's controls. The game is in the page itself, so it also works from a file.
"use strict";
(() => {
  const PAUSE_ICON = "M7 5h4v14H7zM13 5h4v14h-4z";
  const $ = (id) => document.getElementById(id);
  const replay = JSON.parse($("replay").textContent);
  const { frames } = replay;
  const drawing = drawings[replay.kind];
  const last = frames.length - 1;
  const playIcon = $("play").querySelector("path").getAttribute("d");
  let at = 0;
  let timer = null;
  let prints = null;
  let addressTimer = null;
  let wasPointedAt = false; // The focus came from a click, and not from the Tab key.

  frames.forEach((frame, place) => {
    const before = frames[place - 1];
    frame.scene = { ...before?.scene, ...frame.scene }; // A frame holds only what changed.
    frame.before = before?.scene;
    frame.last = place === last;
    const skipped = before ? frame.step - before.step - 1 : 0;
    const gap = skipped ? [`(${skipped.toLocaleString("en")} steps of this long game are left out.)`] : [];
    const closed = (said, number, all) => (/[.!?:)]$/.test(said) || number === all.length - 1 ? said : `${said};`);
    frame.text = [...gap, ...frame.say].map(closed).join(" ") || "The game begins.";
    if (frame.last) frame.text += `${/[.!?]$/.test(frame.text) ? "" : "."} ${replay.verdict}`;
    frame.brief = place ? frame.text : (frame.say[0] ?? frame.text);
    const line = document.createElement("li");
    line.dataset.step = frame.step;
    line.append(frame.text);
    line.addEventListener("click", () => go(place));
    $("story").append(line);
  });

  function show(place) {
    const story = $("story");
    story.children[at].ariaCurrent = null;
    at = Math.max(0, Math.min(place, last));
    const frame = frames[at];
    const line = story.children[at];
    line.ariaCurrent = "step";
    $("table").replaceChildren(...drawing.draw(replay, frame));
    $("caption").textContent = frame.brief;
    $("caption").scrollTop = frame.last ? $("caption").scrollHeight : 0; // The last one ends with the winner.
    $("counter").textContent = $("position").ariaValueText = `Step ${frame.step} of ${frames[last].step}`;
    $("position").value = at;
    story.scrollTop = line.offsetTop - story.clientHeight / 2;
    if (prints) {
      const own = prints.filter(({ turn }) => frame.turn - frame.acted.length < turn && turn <= frame.turn);
      $("prints").querySelector("pre").textContent = own.map(({ text }) => text).join("\n") || "Nothing.";
    }
  }

  function setPlaying(playing) {
    clearTimeout(timer);
    timer = playing && at < last ? setTimeout(advance, Number($("speed").value)) : null;
    $("play").ariaLabel = timer ? "Pause" : "Play";
    $("play").querySelector("path").setAttribute("d", timer ? PAUSE_ICON : playIcon);
    $("caption").ariaLive = timer ? "off" : "polite"; // A screen reader could not keep up.
  }

  function advance() {
    show(at + 1);
    setPlaying(true);
    keepAddress();
  }

  function go(place) {
    setPlaying(false);
    show(place);
    keepAddress();
  }

  // Browsers limit how often the address may change, so it is tried until it holds.
  function keepAddress() {
    const hash = `#${frames[at].step}`;
    clearTimeout(addressTimer);
    try {
      history.replaceState(null, "", hash);
    } catch {
      // Some refuse with an error, and others without.
    }
    if (location.hash !== hash) addressTimer = setTimeout(keepAddress, 1000);
  }

  function toggle() {
    if (timer) return go(at);
    if (at === last) show(0);
    advance();
  }

  function nextClash() {
    const found = frames.findIndex((frame, place) => place > at && drawing.clash(frame.scene, frames[place - 1].scene));
    if (found > 0) go(found);
  }

  // `#40` is a step, and `#turn-40` the step in which that decision was made. Returns whether it is either.
  function followAddress() {
    const [, isTurn, digits] = /^#(turn-)?(\d+)$/.exec(location.hash) ?? [];
    if (!digits) return false;
    const number = Number(digits);
    const place = isTurn ? frames.findIndex((frame) => frame.turn >= Math.max(number, 1)) : frames.findLastIndex((frame) => frame.step <= number);
    setPlaying(false);
    show(place < 0 ? last : place);
    return true;
  }

  const actions = { first: () => go(0), back: () => go(at - 1), play: toggle, forward: () => go(at + 1), last: () => go(last) };
  const keys = { Home: actions.first, ArrowLeft: actions.back, " ": toggle, ArrowRight: actions.forward, End: actions.last, c: nextClash, C: nextClash };
  for (const [id, action] of Object.entries(actions)) $(id).addEventListener("click", action);
  $("position").max = last;
  $("position").addEventListener("input", (event) => go(Number(event.target.value)));
  addEventListener("hashchange", () => followAddress() && $("viewer").scrollIntoView({ block: "nearest" }));
  addEventListener("pointerdown", () => (wasPointedAt = true));
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") wasPointedAt = false;
    // A control keeps its own keys only for a reader who went to it by keyboard.
    const taken = !wasPointedAt && event.target.matches(event.key === " " ? "select, button" : "select, .scroll, pre");
    if (taken || event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    if (wasPointedAt) $("viewer").focus({ preventScroll: true });
    keys[event.key]();
  });

  $("viewer").hidden = false;
  show(0);
  followAddress();

  // A link cannot send the token, so a button fetches the file and then saves it.
  function seatButton(seat) {
    const button = Object.assign(document.createElement("button"), { type: "button", className: "button", textContent: `Download seat ${seat}` });
    const path = $("viewer").dataset.prints.replace(/prints$/, `seats/${seat}`);
    button.addEventListener("click", async () => {
      try {
        const href = URL.createObjectURL(await live.ask(path, { asFile: true }));
        const download = `game-${path.split("/")[2]}-seat-${seat}.json`;
        Object.assign(document.createElement("a"), { href, download }).click();
        $("own-seats-note").replaceChildren("Now run ", Object.assign(document.createElement("code"), { textContent: `arena replay ${download} --bot me.py` }));
      } catch (error) {
        $("own-seats-note").textContent = error.message;
      }
    });
    return button;
  }

  // On the live site, a competitor who has given their token also sees what their own bot printed.
  if (typeof live !== "undefined" && live.token()) {
    live.ask($("viewer").dataset.prints).then((own) => {
      if (!own.seats.length) return;
      prints = [...own.prints, ...own.faults.map(({ turn, message }) => ({ turn: Math.max(turn, 1), text: message }))];
      $("prints").hidden = false;
      $("own-seats").append(...own.seats.map(seatButton));
      show(at);
    }, () => {});
  }
})();
