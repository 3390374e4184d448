// How each kind of scene is drawn. Names and sentences only ever become text nodes.
"use strict";
const drawings = (() => {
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

  function make(tag, classes, ...children) {
    const node = document.createElement(tag);
    node.className = classes;
    node.append(...children.filter((child) => child !== null));
    return node;
  }

  function icon(card) {
    const [svg, path] = ["svg", "path"].map((tag) => document.createElementNS("http://www.w3.org/2000/svg", tag));
    svg.setAttribute("viewBox", "0 0 24 24");
    path.setAttribute("d", ICONS[card]);
    svg.append(path);
    return svg;
  }

  const dollars = (value) => `$${value.toLocaleString("en")}`;
  const thousands = (value) => (value >= 1000 ? `${+(value / 1000).toFixed(1)}k` : `${value}`);
  const title = (card) => card.replace("_", " ");

  function seat(replay, frame, number, classes, figure, ...children) {
    const rank = frame.last ? replay.ranks[number] : null;
    const about = make("small", "", rank ? `rank ${rank}` : `seat ${number}`);
    const name = make("h3", "", replay.names[number]);
    name.title = replay.names[number];
    const head = make("header", "", name, make("div", "", make("span", "worth", figure), about));
    return make("div", `seat ${classes} ${rank === 1 ? "won" : ""}`, head, ...children);
  }

  const seats = (replay, draw) => make("div", `seats of${replay.names.length}`, ...replay.names.map((_, at) => draw(at)));

  function assets(replay, frame) {
    const { scene } = frame;
    const { duel } = scene;

    function card(name) {
      if (!name) return make("div", "card none");
      const node = make("div", `card ${name}`, icon(name), name in replay.values ? thousands(replay.values[name]) : name);
      node.title = node.ariaLabel = title(name);
      node.role = "img";
      return node;
    }

    const pile = (top, label) => make("div", "pile", top, make("small", "", label));
    const back = (count) => (count ? make("div", "card back", count) : card(null));

    function challenge() {
      if (!duel && frame.last) {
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

    function player(number) {
      const stack = scene[`stack${number}`];
      const sets = stack.toReversed().map(([asset, value, count], above) => {
        const contested = duel && !("winner" in duel) && duel.defender === number && duel.depth === above + 1;
        const label = make("span", "", `${title(asset)} ×${count}`);
        return make("li", `set ${asset} ${contested ? "contested" : ""}`, icon(asset), label, make("b", "", `$${thousands(value)}`));
      });
      return seat(
        replay, frame, number, frame.acted.includes(number) ? "acted" : "",
        dollars(stack.reduce((sum, [, value]) => sum + value, 0)),
        scene.round > 1 ? make("small", "", `Finished rounds: ${dollars(scene.totals[number])}`) : null,
        frame.last ? null : make("div", "cards", ...scene[`hand${number}`].map(card)),
        make("ol", "stack", ...sets),
      );
    }

    const drafts = (scene.piles ?? []).map(([top, count]) => pile(top || !count ? card(top) : back(count), `draft: ${count}`));
    const middle = make("div", "middle", pile(back(scene.draw), "draw"), pile(card(scene.discard), "discard"), ...drafts, challenge());
    return [middle, seats(replay, player)];
  }

  function tricks(replay, frame) {
    const { scene } = frame;
    const card = (rank) => (rank === "?" ? make("div", "card back") : make("div", "card", rank === "T" ? "10" : rank));
    const tied = scene.winner === null && scene.pot > 0;
    const state = tied ? `Cover-cover! ${scene.pot} cards in the pot` : scene.winner === null ? "" : `to ${replay.names[scene.winner]}`;
    const heading = make("div", "prize", make("b", "", scene.trick ? `Trick ${scene.trick}` : "The deal"), state);

    function player(number) {
      const [count, laid] = [scene.cards[number], scene.laid[number]];
      const share = make("progress", "");
      share.max = scene.cards.reduce((sum, one) => sum + one, scene.pot);
      share.value = count;
      share.ariaHidden = "true";
      const classes = scene.winner === number ? "won" : count || laid ? "" : "out";
      const cards = make("div", "cards laid", ...(laid ? [...laid].map(card) : [make("div", count ? "card back" : "card none")]));
      return seat(replay, frame, number, classes, count === 1 ? "1 card" : `${count} cards`, cards, share);
    }

    return [make("div", "middle", make("div", "duel", heading)), seats(replay, player)];
  }

  function text(replay, frame) {
    const picture = make("pre", "", frame.scene.picture);
    picture.tabIndex = 0;
    return [picture, make("p", "", make("small", "", replay.names.map((name, number) => `seat ${number}: ${name}`).join(" · ")))];
  }

  // `clash` says whether a challenge or a cover begins in a scene.
  return {
    assets: { draw: assets, clash: (scene, before) => scene.duel && (!before.duel || "winner" in before.duel) },
    tricks: { draw: tricks, clash: (scene, before) => scene.pot > 0 && scene.winner === null && scene.trick > before.trick },
    text: { draw: text, clash: () => false },
  };
})();
