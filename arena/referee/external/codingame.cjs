// The functions that CodinGame gives to a JavaScript bot. Node loads this file before the bot.
const { readSync } = require("node:fs");
const { StringDecoder } = require("node:string_decoder");

const buffer = Buffer.alloc(65536);
const decoder = new StringDecoder();
let unread = "";

// Returns the next line of stdin. Exits at the end of the input, where a bot would otherwise loop for ever.
globalThis.readline = () => {
  let end;
  while ((end = unread.indexOf("\n")) < 0) {
    const bytes = readSync(0, buffer);
    if (bytes === 0) process.exit(0);
    unread += decoder.write(buffer.subarray(0, bytes));
  }
  const line = unread.slice(0, end);
  unread = unread.slice(end + 1);
  return line;
};
globalThis.print = (...values) => console.log(...values);
globalThis.printErr = (...values) => console.error(...values);
