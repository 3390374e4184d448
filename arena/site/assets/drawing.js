// Helpers for drawing the scenes of all games, and the drawing of a plain text scene.
// Names and sentences are only ever inserted as text nodes, never as HTML.
"use strict";
const drawingHelpers = (() => {
  function make(tag, classes, ...children) {
    const node = document.createElement(tag);
    node.className = classes;
    node.append(...children.filter((child) => child !== null));
    return node;
  }

  function seat(replay, frame, number, classes, figure, ...children) {
    const rank = frame.last && replay.ranks.length > 1 ? replay.ranks[number] : null;
    const about = make("small", "", rank ? `rank ${rank}${replay.faulted.includes(number) ? ", because of a fault" : ""}` : replay.isPlaying && replay.viewer === number ? "you" : `seat ${number}`);
    const name = make("h3", "", rank ? replay.names[number] : replay.names[number].replace(` (seat ${number})`, ""));
    const head = make("header", "", name, make("div", "", make("span", "worth", figure), about));
    return make("div", `seat ${classes} ${rank === 1 ? "won" : ""} ${replay.viewer === number ? "own" : ""}`, head, ...children);
  }

  const seats = (replay, draw) => make("div", `seats of${replay.names.length}`, ...replay.names.map((_, at) => draw(at)));

  // Joins the sentences of one step into a single text.
  const told = (sentences) => sentences.map((said, at) => (/[.!?:)]$/.test(said) || at === sentences.length - 1 ? said : `${said};`)).join(" ") || "The game begins.";

  return { make, seat, seats, told };
})();

// The drawing for each kind of scene. A game's scene.js adds its own.
// `draw` returns a frame's elements. `clash` returns whether a notable event, such as a challenge, begins in a scene.
// A drawing may also have `hand`, `prompt` and `reword`, which play.js uses when a person plays.
const drawings = {
  text: {
    draw(replay, frame) {
      const { make } = drawingHelpers;
      const picture = make("pre", "", frame.scene.picture);
      picture.tabIndex = 0;
      if (!frame.scene.picture.includes("\n")) picture.style.whiteSpace = "pre-wrap"; // A single line is not a board, so it may wrap.
      return [picture, make("p", "", make("small", "", replay.names.map((name, number) => `seat ${number}: ${name}`).join(" · ")))];
    },
    clash: () => false,
  },
};
