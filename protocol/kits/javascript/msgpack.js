// The part of MessagePack that a bot needs: reading anything, and writing plain data.
"use strict";

const INCOMPLETE = Symbol("incomplete");

class Reader {
  #bytes = Buffer.alloc(0);
  #at = 0;

  // Add data to the buffer, and return the messages that are now complete.
  feed(data) {
    this.#bytes = Buffer.concat([this.#bytes.subarray(this.#at), data]);
    this.#at = 0;
    const messages = [];
    while (this.#at < this.#bytes.length) {
      const start = this.#at;
      try {
        messages.push(this.#value());
      } catch (error) {
        if (error !== INCOMPLETE) throw error;
        this.#at = start;
        break;
      }
    }
    return messages;
  }

  // Step over `size` bytes, and return where they begin.
  #take(size) {
    if (this.#at + size > this.#bytes.length) throw INCOMPLETE;
    return (this.#at += size) - size;
  }

  #unsigned(size) {
    const at = this.#take(size);
    return size === 8 ? Number(this.#bytes.readBigUInt64BE(at)) : this.#bytes.readUIntBE(at, size);
  }

  #signed(size) {
    const at = this.#take(size);
    return size === 8 ? Number(this.#bytes.readBigInt64BE(at)) : this.#bytes.readIntBE(at, size);
  }

  #text(size) {
    return this.#bytes.toString("utf8", this.#take(size), this.#at);
  }

  #binary(size) {
    return this.#bytes.subarray(this.#take(size), this.#at);
  }

  #array(count) {
    const items = [];
    while (count--) items.push(this.#value());
    return items;
  }

  #map(count) {
    const entries = [];
    while (count--) entries.push([this.#value(), this.#value()]);
    return Object.fromEntries(entries); // Unlike assignment, this is safe for a key named __proto__.
  }

  #value() {
    const tag = this.#bytes[this.#take(1)];
    if (tag < 0x80) return tag;
    if (tag < 0x90) return this.#map(tag - 0x80);
    if (tag < 0xa0) return this.#array(tag - 0x90);
    if (tag < 0xc0) return this.#text(tag - 0xa0);
    if (tag === 0xc0) return null;
    if (tag === 0xc1) throw new Error("the input is not MessagePack");
    if (tag <= 0xc3) return tag === 0xc3;
    if (tag <= 0xc6) return this.#binary(this.#unsigned(1 << (tag - 0xc4)));
    if (tag <= 0xc9) return this.#binary(this.#unsigned(1 << (tag - 0xc7)) + 1); // An extension, with its type.
    if (tag === 0xca) return this.#bytes.readFloatBE(this.#take(4));
    if (tag === 0xcb) return this.#bytes.readDoubleBE(this.#take(8));
    if (tag <= 0xcf) return this.#unsigned(1 << (tag - 0xcc));
    if (tag <= 0xd3) return this.#signed(1 << (tag - 0xd0));
    if (tag <= 0xd8) return this.#binary((1 << (tag - 0xd4)) + 1);
    if (tag <= 0xdb) return this.#text(this.#unsigned(1 << (tag - 0xd9)));
    if (tag <= 0xdd) return this.#array(this.#unsigned(2 << (tag - 0xdc)));
    if (tag <= 0xdf) return this.#map(this.#unsigned(2 << (tag - 0xde)));
    return tag - 0x100;
  }
}

function packScalar(value) {
  if (value === null) return Buffer.of(0xc0);
  if (typeof value === "boolean") return Buffer.of(value ? 0xc3 : 0xc2);
  if (typeof value === "string") {
    const bytes = Buffer.allocUnsafe(5 + Buffer.byteLength(value));
    bytes[0] = 0xdb;
    bytes.writeUInt32BE(bytes.write(value, 5), 1);
    return bytes;
  }
  const bytes = Buffer.allocUnsafe(9);
  bytes[0] = Number.isSafeInteger(value) ? 0xd3 : 0xcb;
  if (Number.isSafeInteger(value)) bytes.writeBigInt64BE(BigInt(value), 1);
  else bytes.writeDoubleBE(value, 1);
  return bytes;
}

// Encode null, a boolean, a number, a string, or an array or object of those, as MessagePack.
function pack(value) {
  if (value === null || typeof value !== "object") return packScalar(value);
  const isArray = Array.isArray(value);
  const head = Buffer.of(isArray ? 0xdd : 0xdf, 0, 0, 0, 0);
  head.writeUInt32BE(isArray ? value.length : Object.keys(value).length, 1);
  return Buffer.concat([head, ...(isArray ? value : Object.entries(value).flat()).map(pack)]);
}

module.exports = { Reader, pack };
