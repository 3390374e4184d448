// A bot for Arena. `arena check` tries this folder, and `arena rules` prints a game's view and actions.
const { play } = require("./arena.js");

// Return one element of turn.legal.
//   turn.view    the position, as an object
//   turn.events  what has happened since this seat's last turn
//   turn.memory  an object for your own notes, kept through this game
//   turn.rng     random(), below(n) and choice(array), seeded so that a game can be repeated
function choose(turn) {
  if (!turn.legal) return turn.fallback; // The game cannot list its actions. Return any data that it accepts.
  // What you console.log is kept with the game, and `arena replay` shows it.
  const pairs = turn.legal.filter((action) => action.kind === "pair");
  return turn.rng.choice(pairs.length ? pairs : turn.legal);
}

// For more speed write play(choose, { games: 64 }), if `choose` keeps nothing outside turn.memory.
play(choose);
