// A starter bot for Arena. Test this directory with `arena check`. `arena rules` prints a game's view and actions.
const { play } = require("./arena.js");

// Return one element of turn.legal.
//   turn.view    the position, as an object
//   turn.events  the events since this seat's last turn
//   turn.memory  an object for your own data, which lasts for this game
//   turn.rng     random(), below(n) and choice(array), seeded so that a game can be repeated
function choose(turn) {
  if (!turn.legal) return turn.fallback; // The game cannot list its actions. Return any data that it accepts.
  // Anything that you console.log is stored with the game, and `arena replay` shows it.
  const pairs = turn.legal.filter((action) => action.kind === "pair");
  return turn.rng.choice(pairs.length ? pairs : turn.legal);
}

// For more speed write play(choose, { games: 64 }), if `choose` keeps all its state in turn.memory.
play(choose);
