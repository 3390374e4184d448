// The replay viewer's controls. The game's data is embedded in the page, so the viewer also works from a local file.
"use strict";
(() => {
  const PAUSE_ICON = "M7 5h4v14H7zM13 5h4v14h-4z";
  const $ = (id) => document.getElementById(id);
  const replay = JSON.parse($("replay").textContent);
  const { frames } = replay;
  const drawing = drawings[replay.kind];
  const { told } = drawingHelpers;
  const last = frames.length - 1;
  const playIcon = $("play").querySelector("path").getAttribute("d");
  let at = 0;
  let timer = null;
  let view = null; // Each frame's `text`, `brief` and `scene`, as the chosen seat saw them.
  let prints = null;
  let addressTimer = null;
  let wasFocusedByPointer = false; // True if the focus came from a click, and not from the Tab key.

  for (const [place, frame] of frames.entries()) {
    const line = document.createElement("li");
    line.dataset.step = frame.step;
    line.addEventListener("click", () => go(place));
    $("story").append(line);
  }

  // Rebuilds the frames as `seat` saw them. A `seat` of null shows everything, including hidden cards.
  function buildViewForSeat(seat) {
    const own = seat === null ? null : replay.seats.views[seat];
    const hasOwnScenes = Boolean(own && replay.seats.kind);
    let scene;
    view = frames.map((frame, place) => {
      const before = scene;
      scene = { ...before, ...(hasOwnScenes ? own[place]?.scene : frame.scene) }; // A frame holds only what changed.
      const say = own?.[place]?.say?.map((said) => (typeof said === "number" ? frame.say[said] : said)) ?? frame.say;
      const skipped = place ? frame.step - frames[place - 1].step - 1 : 0;
      let text = told([...(skipped ? [`(${skipped.toLocaleString("en")} steps of this long game are left out.)`] : []), ...say]);
      if (place === last) text += `${/[.!?]$/.test(text) ? "" : "."} ${replay.verdict}`;
      $("story").children[place].textContent = text;
      const kind = hasOwnScenes ? replay.seats.kind : replay.kind;
      return { ...frame, kind, scene, before, last: place === last, brief: place ? text : (say[0] ?? text) };
    });
    replay.viewer = seat;
  }

  function printsIn(frame) {
    const first = frame.turn - frame.acted.length + 1;
    const own = prints.lines.filter(({ turn }) => first <= turn && turn <= frame.turn).map(({ text }) => text);
    const isCut = prints.cut.some(({ seat, turn }) => turn < first && frame.acted.includes(seat));
    return [...own, ...(isCut ? ["[The bot's output from here on was not kept, because it had printed too much.]"] : [])].join("\n") || "Nothing.";
  }

  function show(place) {
    const story = $("story");
    story.children[at].ariaCurrent = null;
    at = Math.max(0, Math.min(place, last));
    const frame = view[at];
    const line = story.children[at];
    line.ariaCurrent = "step";
    $("table").replaceChildren(...drawings[frame.kind].draw(replay, frame));
    $("caption").textContent = frame.brief;
    $("caption").scrollTop = frame.last ? $("caption").scrollHeight : 0; // The last caption names the winner at its end.
    $("counter").textContent = $("position").ariaValueText = `Step ${frame.step} of ${frames[last].step}`;
    $("position").value = at;
    story.scrollTop = line.offsetTop - story.clientHeight / 2;
    if (prints) $("prints").querySelector("pre").textContent = printsIn(frame);
  }

  function setPlaying(playing) {
    clearTimeout(timer);
    timer = playing && at < last ? setTimeout(advance, Number($("speed").value)) : null;
    $("play").ariaLabel = timer ? "Pause" : "Play";
    $("play").querySelector("path").setAttribute("d", timer ? PAUSE_ICON : playIcon);
    $("caption").ariaLive = timer ? "off" : "polite"; // A screen reader cannot keep up with playback.
  }

  function advance() {
    show(at + 1);
    setPlaying(true);
    saveStepInAddress();
  }

  function go(place) {
    setPlaying(false);
    show(place);
    saveStepInAddress();
  }

  // Writes the current step to the address. Browsers limit how often it may change, so this retries until it succeeds.
  function saveStepInAddress() {
    const hash = `#${frames[at].step}`;
    clearTimeout(addressTimer);
    try {
      history.replaceState(null, "", hash);
    } catch {
      // Some browsers throw an error here, and others ignore the call.
    }
    if (location.hash !== hash) addressTimer = setTimeout(saveStepInAddress, 1000);
  }

  function togglePlayback() {
    if (timer) return go(at);
    if (at === last) show(0);
    advance();
  }

  function nextClash() {
    const found = view.findIndex((frame, place) => place > at && drawing.clash(frame.scene, frame.before));
    if (found > 0) go(found);
  }

  // Goes to the step in the address, and returns whether there is one.
  // `#40` means step 40, and `#turn-40` means the step that contains turn 40.
  function goToStepInAddress() {
    const [, isTurn, digits] = /^#(turn-)?(\d+)$/.exec(location.hash) ?? [];
    if (!digits) return false;
    const number = Number(digits);
    const place = isTurn ? frames.findIndex((frame) => frame.turn >= Math.max(number, 1)) : frames.findLastIndex((frame) => frame.step <= number);
    setPlaying(false);
    show(place < 0 ? last : place);
    return true;
  }

  const actions = { first: () => go(0), back: () => go(at - 1), play: togglePlayback, forward: () => go(at + 1), last: () => go(last) };
  const keys = { Home: actions.first, ArrowLeft: actions.back, " ": togglePlayback, ArrowRight: actions.forward, End: actions.last, c: nextClash, C: nextClash };
  for (const [id, action] of Object.entries(actions)) $(id).addEventListener("click", action);
  $("position").max = last;
  $("position").addEventListener("input", (event) => go(Number(event.target.value)));
  addEventListener("hashchange", () => goToStepInAddress() && $("viewer").scrollIntoView({ block: "nearest" }));
  addEventListener("pointerdown", () => (wasFocusedByPointer = true));
  addEventListener("keydown", (event) => {
    if (event.key === "Tab") wasFocusedByPointer = false;
    // A focused control handles its own keys only if the reader reached it with the keyboard.
    const taken = !wasFocusedByPointer && event.target.matches(event.key === " " ? "select, button" : "select, .scroll, pre");
    if (taken || event.altKey || event.ctrlKey || event.metaKey || !Object.hasOwn(keys, event.key)) return;
    event.preventDefault();
    if (wasFocusedByPointer) $("viewer").focus({ preventScroll: true });
    keys[event.key]();
  });

  // The chosen seat is stored in the address, as in `?seat=2`.
  const menu = $("viewpoint");
  const chosenSeat = () => (menu?.value ? Number(menu.value) : null);
  if (menu) {
    menu.value = new URLSearchParams(location.search).get("seat") ?? "";
    menu.selectedIndex = Math.max(menu.selectedIndex, 0);
    menu.addEventListener("change", () => {
      buildViewForSeat(chosenSeat());
      show(at);
      history.replaceState(null, "", `${location.pathname}${menu.value && `?seat=${menu.value}`}${location.hash}`);
    });
  }

  $("viewer").hidden = false;
  buildViewForSeat(chosenSeat());
  show(0);
  goToStepInAddress();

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
  async function showPrints() {
    const own = (await live.findToken()) && (await live.ask($("viewer").dataset.prints).catch(() => null));
    if (!own) return $("no-prints")?.removeAttribute("hidden");
    if (!own.seats.length) return;
    const faults = own.faults.map(({ turn, message }) => ({ turn: Math.max(turn, 1), text: message }));
    prints = { lines: [...own.prints, ...faults], cut: own.cut };
    $("prints").hidden = false;
    $("own-seats").append(...own.seats.map(seatButton));
    show(at);
  }

  if (typeof live !== "undefined" && $("viewer").dataset.prints) showPrints();
})();
