// Draws the seats' views as lists of fields, for a game that has no drawing of its own.
"use strict";
drawings.views = (({ make, seat, seats }) => {
  const isScalar = (value) => value === null || typeof value !== "object";
  const scalar = (value) => (value === null ? "–" : typeof value === "number" ? String(Number(value.toPrecision(12))) : String(value));
  const isFlat = (value) => Array.isArray(value) && value.every(isScalar);
  const fields = (pairs) => make("dl", "fields", ...pairs.flatMap(([key, value]) => [make("dt", "", key), make("dd", "", drawValue(value))]));

  function scrolling(tag, ...children) {
    return Object.assign(make(tag, "scroll", ...children), { tabIndex: 0 });
  }

  function drawValue(value) {
    if (isScalar(value)) return scalar(value).includes("\n") ? scrolling("pre", value) : scalar(value);
    if (!Object.keys(value).length) return make("small", "", "none");
    if (!Array.isArray(value)) return fields(Object.entries(value));
    const isBoard = value.length > 2 && value.every((row) => isFlat(row) && row.length > 2 && row.length === value[0].length);
    if (isBoard) {
      const rows = value.map((row) => make("tr", "", ...row.map((cell) => make("td", "", scalar(cell)))));
      return scrolling("div", make("table", "cells", ...rows));
    }
    const isShort = (item) => isScalar(item) || (isFlat(item) && item.length > 0 && item.length <= 3);
    const chip = (item) => make("span", "chip", [item].flat().map(scalar).join(", "));
    if (value.every(isShort)) return make("div", "chips", ...value.map(chip));
    return fields(value.map((item, at) => [String(at), item]));
  }

  function draw(replay, frame) {
    const rows = frame.scene.rows.map((name) => frame.scene[name]);
    const own = (owner) => fields(rows.filter(([of]) => of === owner).map(([, ...pair]) => pair));
    const player = (number) => seat(replay, frame, number, frame.acted.includes(number) ? "acted" : "", "", own(number));
    return [make("div", "views", own(null), seats(replay, player))];
  }

  return { draw, clash: () => false };
})(drawingHelpers);
