// Draws Cover Your Assets from the data that scene.py sends, using the helpers in the site's drawing.js.
"use strict";
drawings.assets = (({ make, seat, seats }) => {
  const ICONS = {
    comics: "M4 4h16v12h-8l-5 4v-4H4zM12 7v3M12 13v.1",
    piano: "M3 5h18v14H3zM9 13v6M15 13v6M8 5v8h2V5M14 5v8h2V5",
    train: "M3 17V6h7v5h10v6zM15 11V7h3v4M7 18a1.5 1.5 0 1 0 .01 0M16 18a1.5 1.5 0 1 0 .01 0M3 11h7",
    jewels: "M7 4h10l4 6-9 11-9-11zM3 10h18M9 10l3 11 3-11",
    cash: "M2 6h20v12H2zM12 9a3 3 0 1 0 .01 0M5.5 12h.1M18.5 12h.1",
    piggy_bank: "M4 13c0-5 6-7 11-5l3-2v4l3 2v3l-3 1-1 4h-3v-2h-4v2H7l-1-3zM10 10h3M16 12h.1M4 13l-2-2",
    scooter: "M5 16a2.5 2.5 0 1 0 .01 0M19 16a2.5 2.5 0 1 0 .01 0M8 18h6l3.5-6M19 17L16 4h-4",
    plane: "M12 2l2 7 8 5v2l-8-2v4l2 3-4-1-4 1 2-3v-4l-8 2v-2l8-5z",
    car: "M4 16H2v-4l4-1 2-4h7l3 4 4 1v4h-2M10 16h4M7 14a2.5 2.5 0 1 0 .01 0M17 14a2.5 2.5 0 1 0 .01 0M6 11h12",
    cabin: "M2 12l10-9 10 9M5 10v10h14V10M10 20v-6h4v6",
    silver: "M12 3a9 9 0 1 0 .01 0M12 8l4 4-4 4-4-4z",
    gold: "M2 20l2-6h6l2 6zM12 20l2-6h6l2 6zM7 11l2-6h6l2 6z",
    penny_jar: "M8 3h8v3l3 3v12H5V9l3-3zM12 11a3 3 0 1 0 .01 0",
    swap: "M4 8h15l-4-4M20 16H5l4 4",
    move: "M12 3v18M8 7l4-4 4 4M8 17l4 4 4-4",
  };

  function icon(card) {
    const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
    svg.setAttribute("viewBox", "0 0 24 24");
    path.setAttribute("d", ICONS[card]);
    svg.append(path);
    return svg;
  }

  const dollars = (value) => `$${value.toLocaleString("en")}`;
  const thousands = (value) => (value >= 1000 ? `${+(value / 1000).toFixed(1)}k` : `${value}`);
  const counted = (number, noun) => `${number} ${noun}${number === 1 ? "" : "s"}`;
  const title = (card) => card.replace("_", " ");

  function face(replay, name, ...more) {
    if (!name) return make("div", "card none");
    const node = make("div", `card ${name}`, icon(name), name in replay.values ? thousands(replay.values[name]) : name, ...more);
    node.title = node.ariaLabel = title(name);
    node.role = "img";
    return node;
  }

  function draw(replay, frame) {
    const { scene } = frame;
    const { duel } = scene;
    const card = (name) => face(replay, name);
    const pile = (top, label) => make("div", "pile", top, make("small", "", label));
    const back = (count) => (count ? make("div", "card back", count) : card(null));

    function challenge() {
      if (frame.last) {
        const winners = replay.names.filter((_, number) => replay.ranks[number] === 1);
        return make("div", "duel", make("div", "prize", make("small", "", "First place"), make("b", "", winners.join(" and "))));
      }
      if (!duel) return make("div", "duel", make("small", "", `Round ${scene.round} · no challenge`));
      const side = (who, role) => {
        const played = duel.played.filter(([by]) => by === who).map(([, name]) => card(name));
        return make("div", "side", make("small", "", role), make("small", "", replay.names[who]), make("div", "cards", ...played));
      };
      const state = "winner" in duel ? (duel.winner === duel.attacker ? "stolen" : "kept") : "at stake";
      const prize = make("div", "prize", make("small", "", `${title(duel.asset)} set`), make("b", "", dollars(duel.value)), state);
      return make("div", "duel on", side(duel.attacker, "Challenger"), prize, side(duel.defender, "Defender"));
    }

    // In live play, a hidden hand arrives as a number of cards. In a replay, every hand arrives in full.
    function handOf(number) {
      const held = scene[`hand${number}`];
      const count = held.length ?? held;
      if (replay.isPlaying) {
        const sizes = `${counted(count, "card")}, ${counted(scene[`stack${number}`].length, "set")}`;
        return make("div", "backs", ...Array.from({ length: count }, () => make("i", "")), make("small", "", sizes));
      }
      const isOpen = (replay.viewer ?? number) === number;
      return make("div", "cards", ...(isOpen ? held.map(card) : held.map(() => make("div", "card back"))));
    }

    function player(number) {
      const stack = scene[`stack${number}`];
      const sets = stack.toReversed().map(([asset, value, count], above) => {
        const contested = duel && !("winner" in duel) && duel.defender === number && duel.depth === above + 1;
        const wilds = scene[`wilds${number}`].at(-1 - above);
        const label = make("span", "", make("span", "", title(asset)), `\u00a0×${count - wilds.length}`);
        const chips = [...new Set(wilds)].map((wild) => make("span", wild, `+ ${wilds.filter((one) => one === wild).length} ${title(wild)}`));
        const parts = [icon(asset), label, make("b", "", `$${thousands(value)}`), chips.length ? make("div", "wilds", ...chips) : null];
        return make("li", `set ${asset} ${contested ? "contested" : ""}`, ...parts);
      });
      const [worth, total] = [dollars(stack.reduce((sum, [, value]) => sum + value, 0)), dollars(scene.totals[number])];
      const won = `${counted(scene.wins[number], "round")} won`;
      // At the end of the game, the main figure is the one that decided the ranks.
      const [figure, ...others] =
        scene.round === 1 ? [worth]
        : !frame.last ? [worth, `Finished rounds: ${total}`, ...(replay.byRounds ? [won] : [])]
        : replay.byRounds ? [won, `All rounds: ${total}`]
        : [total, `Last round: ${worth}`];
      return seat(
        replay, frame, number, frame.acted.includes(number) ? "acted" : "", figure,
        ...others.map((text) => make("div", "", make("small", "", text))),
        frame.last ? null : handOf(number),
        Object.assign(make("ol", "stack", ...sets), replay.isPlaying ? { tabIndex: 0, ariaLabel: "Sets, the top one first" } : {}),
      );
    }

    const drafts = (scene.piles ?? []).map(([top, count]) => pile(top || !count ? card(top) : back(count), `draft, ${count} left`));
    const middle = make("div", "middle", pile(back(scene.draw), "draw"), pile(card(scene.discard), "discard"), ...drafts, challenge());
    return [middle, seats(replay, player)];
  }

  const hand = (replay, { scene }, choices) =>
    scene[`hand${replay.viewer}`].map((name) => ({
      face: face(replay, name, name in replay.values ? make("small", "", title(name)) : null),
      choices: choices.flatMap((choice, place) => (choice.cards.includes(name) ? [place] : [])),
    }));

  function prompt(replay, { scene: { duel } }, choices, chosenCard) {
    const offers = (kind) => choices.some((choice) => choice.kind === kind);
    if (duel && !("winner" in duel)) {
      const stake = `${duel.defender === replay.viewer ? "Your" : "The"} ${title(duel.asset)} set is at stake.`;
      return `${stake} ${offers("answer") ? "Answer with a card, or fold." : "You have no card to answer with."}`;
    }
    if (offers("fold")) return offers("challenge") ? "You may challenge the drafted set. Pick a card, or let it go." : "You have no card to challenge the drafted set with.";
    if (chosenCard) return "Choose what to do with it.";
    return offers("done") ? "Pick a card for a second action, or end your turn." : "Your turn. Pick a card.";
  }

  const reword = (replay, words) => words.replace(/seat (\d+)/, (_, number) => replay.names[number]);

  return { draw, hand, prompt, reword, clash: (scene, before) => scene.duel && (!before.duel || "winner" in before.duel) };
})(drawingHelpers);
