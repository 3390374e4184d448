// Arena's kit for JavaScript: play(choose) turns a function into a bot. It needs Node 18 and no package.
"use strict";

const { AsyncLocalStorage } = require("node:async_hooks");
const fs = require("node:fs");
const { Writable } = require("node:stream");
const { inspect } = require("node:util");
const { Reader, pack } = require("./msgpack.js");

const MAX_TEXT_CHARS = 8000; // The limit on the log or stack in one answer. It is well below a message's limit.

const prints = new AsyncLocalStorage(); // The text that the bot has printed in each turn.
const protocolPipes = takeOverStandardStreams();

// Send the bot's prints to its log. Return the protocol's file descriptors, or null if the script is run by hand.
function takeOverStandardStreams() {
  const debugging = process.env.ARENA_DEBUG_PIPES; // `arena replay --bot` leaves the terminal to the bot.
  if (debugging) return debugging.split(",").map(Number);
  if (process.env.ARENA_BOT !== "1") return null;
  const log = new Writable({
    write(chunk, _encoding, done) {
      const printed = prints.getStore();
      if (printed && printed.text.length < MAX_TEXT_CHARS) printed.text += chunk;
      writeAll(2, chunk);
      done();
    },
  });
  Object.defineProperty(process, "stdout", { value: log });
  globalThis.console = new console.Console(log, log);
  return [0, 1];
}

// Retry a read or a write while it fails with EAGAIN.
// Node makes a pipe non-blocking as soon as anything touches process.stdin or process.stderr.
function retryWhileBlocked(call) {
  for (;;) {
    try {
      return call();
    } catch (error) {
      if (error.code !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

function writeAll(descriptor, bytes) {
  for (let sent = 0; sent < bytes.length; ) sent += retryWhileBlocked(() => fs.writeSync(descriptor, bytes, sent));
}

// A legal action, with the keys of its entry in the game's catalogue. Number(action) is its index there.
class Action {
  #index;

  constructor(entry, index) {
    Object.assign(this, entry);
    this.#index = index;
  }

  valueOf() {
    return this.#index;
  }
}

// A seeded random number generator: Chris Doty-Humphrey's sfc32.
class Random {
  #state;

  constructor(seed) {
    this.#state = Uint32Array.of(0, seed % 2 ** 32, seed / 2 ** 32, 1);
    for (let round = 0; round < 12; round++) this.random();
  }

  // Return a random number that is at least 0 and below 1.
  random() {
    const state = this.#state;
    const [a, b, c] = state;
    const next = (a + b + state[3]++) >>> 0;
    state[0] = b ^ (b >>> 9);
    state[1] = c + (c << 3);
    state[2] = ((c << 21) | (c >>> 11)) + next;
    return next / 2 ** 32;
  }

  below(bound) {
    return Math.floor(this.random() * bound);
  }

  choice(items) {
    return items[this.below(items.length)];
  }
}

// Convert what the bot returned to a value that can be sent. Arena checks whether it is legal.
function toSendableAction(action) {
  if (action instanceof Action) return Number(action);
  if (typeof action === "number" || typeof action === "boolean") return action;
  if (typeof action === "string") return action.slice(0, MAX_TEXT_CHARS);
  return action === undefined || action === null ? null : inspect(action).slice(0, 200);
}

// Convert a free-form action to plain data. A number that is not finite is left in, for Arena to refuse.
function toPlainData(action) {
  if (action === undefined || action === null) return null;
  if (["boolean", "number", "string"].includes(typeof action)) return action;
  if (Array.isArray(action) || ArrayBuffer.isView(action)) return Array.from(action, toPlainData);
  if (typeof action !== "object" || action instanceof Set) throw new TypeError(`an action cannot hold ${inspect(action)}`);
  const entries = action instanceof Map ? [...action] : Object.entries(action);
  return Object.fromEntries(entries.map(([key, value]) => [key, toPlainData(value)]));
}

async function answer(choose, turn, n) {
  const printed = { text: "" };
  let message;
  try {
    message = { type: "act", n, action: (turn.legal ? toSendableAction : toPlainData)(await prints.run(printed, choose, turn)) };
  } catch (error) {
    message = { type: "error", n, message: inspect(error).slice(0, MAX_TEXT_CHARS) };
  }
  return printed.text ? { ...message, log: printed.text.slice(0, MAX_TEXT_CHARS) } : message;
}

// Run a bot: call choose(turn) for each decision, until Arena ends the session.
// `games` is the maximum number of games to play at once. A value above 1 is faster, but `choose` must then keep
// all its state in turn.memory. If `choose` is async, the turns of those games are awaited concurrently.
// Pass `view: false` or `events: false` if the bot does not read that part of a turn.
async function play(choose, { games = 1, view = true, events = true } = {}) {
  if (typeof choose !== "function") throw new TypeError("play() takes the function itself: write play(choose)");
  if (!protocolPipes) {
    console.error("This is a bot for Arena. Try it with `arena check` and the path of its directory.");
    return;
  }
  await null; // Let the rest of the bot's file run first.
  const [incoming, outgoing] = protocolPipes;
  const reader = new Reader();
  const chunk = Buffer.alloc(65536);
  const seats = new Map();
  let table, catalogue, size, answered;
  while ((size = retryWhileBlocked(() => fs.readSync(incoming, chunk)))) {
    for (const message of reader.feed(chunk.subarray(0, size))) {
      if (message.type === "turn") {
        const turn = {
          ...table,
          ...seats.get(message.id),
          legal: message.legal && catalogue.length ? message.legal.map((index) => catalogue[index]) : message.legal,
          fallback: message.fallback ?? null,
          view: message.view ?? {},
          events: message.events ?? [],
          time: message.time,
        };
        // Answers are sent in order. The next turn begins as soon as this one is answered or starts to wait.
        answered = Promise.all([answer(choose, turn, message.n), answered]).then(([one]) => writeAll(outgoing, pack(one)));
        await new Promise((resume) => {
          const waits = setImmediate(resume);
          answered.then(() => resume(clearImmediate(waits)));
        });
      } else if (message.type === "start") {
        seats.set(message.id, { seat: message.seat, rng: new Random(message.seed), memory: {} });
      } else if (message.type === "end") {
        seats.delete(message.id);
      } else if (message.type === "hello") {
        table = { game: message.game, players: message.players, options: message.options, params: message.params ?? {} };
        catalogue = message.actions.map((entry, index) => new Action(entry, index));
        writeAll(outgoing, pack({ type: "ready", games, view: Boolean(view), events: Boolean(events) }));
      }
    }
    await answered;
  }
}

module.exports = { play };
