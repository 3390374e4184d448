// The Play page, on which a person plays against bots. The server runs the game, and sends only what their seat may see.
"use strict";
(({ make, told }) => {
  const MIN_CHOICES_FOR_FILTER = 40;
  const MAX_ONE_COLUMN_PIXELS = 900;
  const GAME_KEY = `arena-game ${live.address}`, PACE_KEY = "arena-pace";
  const GAME_HASH = /^#[0-9a-f]{32}$/;
  const $ = (id) => document.getElementById(id);
  const opponents = [...document.querySelectorAll(".opponent")];
  const teams = JSON.parse($("setup").dataset.teams);
  const capitalise = (text) => text.charAt(0).toUpperCase() + text.slice(1);
  let game = null; // The game's state in the server's latest response.
  let frame = null; // The frame that is being shown.
  let queue = []; // The frames that are still to be shown.
  let timer = null;
  let selected = null; // The index of the selected card in the hand.
  let exampleStep = null; // The step for which a free-form move has been filled in.
  let wasStale = false; // True if the last command was for a step that was already over.
  let isAsking = false;
  let errorMessage = null;

  // Saves the game's id in the address, to survive a reload, and in the tab's storage, to survive a visit to another page.
  function saveGameId(id) {
    history.replaceState(null, "", id ? `#${id}` : location.pathname);
    live.stored(GAME_KEY, id);
  }

  // Returns the game in the form that a drawing expects.
  const table = () => ({ ...game.constants, ...game.result, names: game.names, viewer: game.seat, isPlaying: true });

  function addToStory({ step, say }) {
    const line = make("li", "", told(say));
    line.dataset.step = step;
    $("story").append(line);
    $("story").scrollTop = $("story").scrollHeight;
  }

  function drawFrame(next) {
    frame = { ...next, before: frame?.scene, last: Boolean(game.result) && next.step === game.step };
    $("table").replaceChildren(...drawings[frame.kind].draw(table(), frame));
    $("caption").textContent = frame.step ? told(frame.say) : told(frame.say.slice(0, 1));
  }

  // Shows the next frame, and sets a timer for the one after it. With `skips`, it jumps to the last frame.
  function advance(skips) {
    clearTimeout(timer);
    const pause = skips ? 0 : Number($("pace").value);
    const due = queue.splice(0, pause ? Math.max(queue.findIndex((one) => one.scene), 0) + 1 : queue.length);
    due.forEach(addToStory);
    if (due.length) drawFrame(due.at(-1));
    timer = queue.length ? setTimeout(advance, pause) : null;
    drawDock();
  }

  function applyResponse(answer, skips) {
    if (answer.id !== game?.id) {
      [frame, queue, exampleStep] = [null, [], null];
      $("story").replaceChildren();
      saveGameId(answer.id);
    }
    const known = (queue.at(-1) ?? frame)?.step ?? -1;
    if (answer.step !== game?.step) [selected, $("filter").value] = [null, ""];
    if (answer.example && answer.step !== exampleStep) [$("typed-move").value, exampleStep] = [answer.example, answer.step];
    game = answer;
    queue.push(...answer.frames.filter((one) => one.step > known));
    const isNew = $("game").hidden;
    [$("setup").hidden, $("game").hidden] = [true, false];
    if (game.hint !== null) selected = cardsInHand().findIndex((card) => !card.playsAtOnce && card.choices.includes(game.hint));
    if (timer && !skips) drawDock();
    else advance(skips);
    if (isNew && innerWidth <= MAX_ONE_COLUMN_PIXELS) $("game").scrollIntoView();
  }

  // Sends a request about the game, and then polls for as long as it is the bots' turn.
  async function ask(path, body, skips = false) {
    const id = game?.id;
    [isAsking, errorMessage] = [true, null];
    if (game) drawDock();
    try {
      let answer = await live.ask(path, body ? { method: "POST", body: JSON.stringify(body) } : {}, null);
      for (let current = id; game?.id === current; current = answer.id) {
        isAsking = answer.state === "waiting";
        applyResponse(answer, skips);
        if (!isAsking) return;
        answer = await live.ask(`api/play/${answer.id}?after=${answer.step}`, {}, null);
      }
    } catch (error) {
      isAsking = false;
      if (error.status === 409) {
        wasStale = true;
        return look();
      }
      if (!game || error.status === 404) return showSetup(error.message);
      errorMessage = error.message;
      drawDock();
    }
  }

  const look = () => ask(`api/play/${game.id}?after=${game.step}`, null, true);

  function command(kind, choice) {
    wasStale = false;
    ask(`api/play/${game.id}/${kind}`, { step: game.step, choice }, kind === "finish");
  }

  // Returns the cards in the person's hand. Each card has a `face`, and the indexes of the `choices` that use it.
  // A card may also have a `label` and `playsAtOnce`.
  function cardsInHand() {
    const isMyTurn = game.state === "choosing" && !queue.length;
    return frame && !frame.last ? (drawings[frame.kind].hand?.(table(), frame, isMyTurn ? game.choices : []) ?? []) : [];
  }

  const wordsOf = (choice) => drawings[frame.kind].reword?.(table(), choice.words) ?? choice.words;

  function promptFor(isChoosing, cards) {
    if (errorMessage) return capitalise(errorMessage);
    if (game.state === "abandoned") return game.message;
    if (queue.length || game.state === "waiting") return "The bots are playing…";
    if (game.result) {
      const { ranks, scores, verdict } = game.result;
      const ownSide = teams.find((team) => team.includes(game.seat)) ?? [game.seat];
      if (ownSide.length === ranks.length) return `The game is over. Your score is ${scores[game.seat].toLocaleString("en")}.`;
      const isWinner = ranks.every((rank, seat) => (rank === 1) === ownSide.includes(seat));
      if (ranks.every((rank) => rank === 1)) return verdict;
      return isWinner ? "The game is over. You win!" : `${verdict} Your rank is ${ranks[game.seat]}.`;
    }
    if (!isChoosing) return "One moment…";
    if (game.message) return capitalise(game.message);
    if (wasStale) return "The game had moved on, perhaps in another tab. Choose again.";
    if (game.hint !== null) return `Hint from the bot “${game.adviser}”: ${wordsOf(game.choices[game.hint])}.`;
    return drawings[frame.kind].prompt?.(table(), frame, game.choices, cards[selected]) ?? "Your turn.";
  }

  function button(classes, onClick, properties, ...children) {
    const node = Object.assign(make("button", classes, ...children), { type: "button" }, properties);
    node.addEventListener("click", onClick);
    return node;
  }

  function drawChoices(isChoosing, cards) {
    const inHand = new Set(cards.flatMap((card) => card.choices));
    const wanted = $("filter").value.trim().toLowerCase();
    const shown = (isChoosing ? game.choices : []).flatMap((choice, place) => {
      const words = wordsOf(choice);
      if ((inHand.has(place) && !cards[selected]?.choices.includes(place)) || !words.toLowerCase().includes(wanted)) return [];
      return [button(`button ${place === game.hint ? "hinted" : ""}`, () => command("move", place), {}, cards.length ? capitalise(words) : words)];
    });
    $("choices").replaceChildren(...shown);
  }

  function drawHand(isChoosing, cards) {
    const pick = (card, place) => {
      if (card.playsAtOnce) return command("move", card.choices[0]);
      selected = selected === place ? null : place;
      drawDock();
      $("hand").children[place].focus({ preventScroll: true });
    };
    $("hand").replaceChildren(
      ...cards.map((card, place) => {
        const classes = card.playsAtOnce && card.choices.includes(game.hint) ? "hinted" : "";
        const state = { disabled: !(isChoosing && card.choices.length), ariaLabel: card.label };
        return button(classes, () => pick(card, place), card.playsAtOnce ? state : { ...state, ariaPressed: isChoosing && place === selected }, card.face);
      }),
    );
  }

  function drawDock() {
    const hadFocus = $("dock").contains(document.activeElement);
    const isChoosing = game.state === "choosing" && !(queue.length || isAsking || errorMessage);
    const isDone = game.state === "abandoned" || (game.state === "finished" && !queue.length);
    const cards = game.state === "abandoned" ? [] : cardsInHand();
    $("dock").classList.toggle("choosing", isChoosing);
    $("prompt").textContent = promptFor(isChoosing, cards);
    drawChoices(isChoosing, cards);
    drawHand(isChoosing, cards);
    const shown = {
      hint: isChoosing && game.adviser && game.choices.length > 1 && game.hint === null && !game.message,
      skip: queue.length > 0,
      retry: Boolean(errorMessage),
      "replay-link": isDone && game.state === "finished",
      again: isDone,
      filter: isChoosing && game.choices.length >= MIN_CHOICES_FOR_FILTER && !cards.length,
      typed: isChoosing && !game.choices.length,
      finish: !isDone,
      leave: !isDone,
    };
    for (const [id, isShown] of Object.entries(shown)) $(id).hidden = !isShown;
    $("finish").disabled = !isChoosing;
    $("replay-link").href = `play/${game.id}.html`;
    // The dock's buttons have been replaced, so restore the keyboard focus.
    if (hadFocus && !($("dock").contains(document.activeElement) && document.activeElement.offsetParent)) $("dock").focus({ preventScroll: true });
    if (isChoosing && document.activeElement === $("dock") && game.choices.length === 1) $("dock").querySelector(":is(#choices, #hand) :enabled").focus({ preventScroll: true });
  }

  function showSetup(message = "") {
    clearTimeout(timer);
    [game, timer, wasStale] = [null, null, false];
    saveGameId("");
    [$("setup").hidden, $("game").hidden, $("deal").disabled] = [false, true, false];
    $("refusal").textContent = capitalise(message);
  }

  function labelSeats() {
    const own = Number($("seat").value);
    opponents.forEach((menu, place) => {
      const seat = place + (place >= own);
      const isPartner = teams.some((team) => team.includes(seat) && team.includes(own));
      menu.labels[0].textContent = `${isPartner ? "Your partner" : "Opponent"} in seat ${seat}`;
    });
  }

  $("setup").addEventListener("submit", (event) => {
    event.preventDefault();
    $("deal").disabled = true;
    ask("api/play", { opponents: opponents.map((menu) => menu.value), seat: Number($("seat")?.value ?? 0) });
  });
  $("typed").addEventListener("submit", (event) => {
    event.preventDefault();
    command("move", $("typed-move").value);
  });
  $("filter").addEventListener("input", () => drawChoices(true, []));
  const clicks = {
    hint: () => command("hint"),
    finish: () => confirm("A simple bot will make all your remaining moves. Continue?") && command("finish"),
    skip: () => advance(true),
    retry: look,
    again: () => showSetup(),
    leave() {
      if (!confirm("Leave this game? You cannot come back to it.")) return;
      live.ask(`api/play/${game.id}/leave`, { method: "POST" }, null).catch(() => {}); // If this fails, the game times out anyway.
      showSetup();
    },
  };
  for (const [id, action] of Object.entries(clicks)) $(id).addEventListener("click", action);
  if (opponents.length) {
    $("seat").addEventListener("change", labelSeats);
    labelSeats();
  }
  addEventListener("hashchange", () => GAME_HASH.test(location.hash) && location.reload());
  $("pace").addEventListener("change", () => live.stored(PACE_KEY, $("pace").value));
  $("pace").value = live.stored(PACE_KEY) ?? $("pace").value;
  const id = GAME_HASH.test(location.hash) ? location.hash.slice(1) : live.stored(GAME_KEY);
  if (id) ask(`api/play/${id}`, null, true);
  else showSetup();
})(drawingHelpers);
