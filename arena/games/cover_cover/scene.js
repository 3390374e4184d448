// Draws Cover-cover from the data that scene.py sends, using the helpers in the site's drawing.js.
"use strict";
drawings.tricks = (({ make, seat, seats }) => {
  const card = (rank) => (rank === "?" ? make("div", "card back") : make("div", "card rank", rank === "T" ? "10" : rank));

  function draw(replay, frame) {
    const { scene } = frame;
    const taken = scene.winner !== null ? `to ${replay.names[scene.winner]}` : scene.over ? "to nobody" : "";
    const state = scene.tied ? `Cover-cover! ${scene.pot} cards in the pot` : taken;
    const heading = make("div", "prize", make("b", "", scene.trick ? `Trick ${scene.trick}` : "The deal"), state);

    function player(number) {
      const [count, laid] = [scene.cards[number], scene.laid[number]];
      const share = make("progress", "");
      share.max = scene.cards.reduce((sum, one) => sum + one, scene.pot);
      share.value = count;
      share.ariaHidden = "true";
      const classes = scene.winner === number && !frame.last ? "won" : count || laid ? "" : "out";
      const cards = make("div", "cards laid", ...(laid ? [...laid].map(card) : [make("div", count ? "card back" : "card none")]));
      return seat(replay, frame, number, classes, count === 1 ? "1 card" : `${count} cards`, cards, share);
    }

    return [make("div", "middle", make("div", "duel", heading)), seats(replay, player)];
  }

  // A player clicks their own pile to turn a card, or clicks a card that they have won to pick it up.
  function hand(replay, { scene }, choices) {
    if (!choices.length) return scene.cards[replay.viewer] ? [{ face: card("?"), label: "Your cards", choices: [], playsAtOnce: true }] : [];
    return choices.map(({ kind, action, words }, place) => ({ face: card(kind === "pick" ? action.at(-1) : "?"), label: words, choices: [place], playsAtOnce: true }));
  }

  const PROMPTS = {
    flip: "Turn your top card.",
    cover: "Cover-cover! Lay one card face down, and turn the next.",
    pick: "The trick is yours. Pick up its cards, in the order that you want.",
  };

  return { draw, hand, prompt: (replay, frame, choices) => PROMPTS[choices[0].kind], clash: (scene, before) => scene.tied && !before.tied };
})(drawingHelpers);
