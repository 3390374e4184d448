// Draws the parts of a game's own scene, as arena/games/scene_parts.py lays them out.
"use strict";
drawings.parts = (({ make, seat, seats }) => {
  const SUITS = { S: "♠", H: "♥", D: "♦", C: "♣" };
  const MAX_MARKED_CELLS = 4; // The cells that a step changed are highlighted, unless there are too many for that to help.
  const MAX_CELL_PIXELS = 96;

  function shape(tag, classes, attributes, ...children) {
    const node = document.createElementNS("http://www.w3.org/2000/svg", tag);
    for (const [name, value] of Object.entries({ class: classes, ...attributes })) node.setAttribute(name, value);
    node.append(...children);
    return node;
  }

  const box = (classes, x, y, width, height, inset = 0, rx = 0) =>
    shape("rect", classes, { x: x + inset, y: y + inset, width: width - 2 * inset, height: height - 2 * inset, rx });
  const svgText = (classes, x, y, size, text) => shape("text", classes, { x, y, "font-size": size }, text);

  function boardPattern(width, height, style) {
    const inset = style === "lines" ? 0.5 : 0;
    const lines = [
      ...Array.from({ length: width + 1 - 2 * inset }, (_, x) => `M${x + inset} ${inset}V${height - inset}`),
      ...Array.from({ length: height + 1 - 2 * inset }, (_, y) => `M${inset} ${y + inset}H${width - inset}`),
    ];
    const cells = Array.from({ length: width * height }, (_, at) => [at % width, Math.floor(at / width)]);
    const path = (parts) => shape("path", "pattern", { d: parts.join("") });
    if (style === "checkered") return path(cells.filter(([x, y]) => (x + y) % 2).map(([x, y]) => `M${x} ${y}h1v1h-1z`));
    if (style === "holes") return path(cells.map(([x, y]) => `M${x + 0.1} ${y + 0.5}a.4 .4 0 0 0 .8 0a.4 .4 0 0 0-.8 0`));
    return path(lines);
  }

  function piece([x, color, form, text, width = 1, height = 1], y) {
    const [cx, cy, side] = [x + width / 2, y + height / 2, Math.min(width, height)];
    const letters = Math.max([...text.replaceAll("\ufe0e", "")].length, 1);
    const size = form === "sign" ? Math.min(0.86 * side, (1.4 * width) / letters) : Math.min(0.5 * side, (1.15 * width) / letters, 0.8);
    const body = {
      disc: () => [shape("circle", "body", { cx, cy, r: 0.42 * side })],
      dot: () => [shape("circle", "body", { cx, cy, r: 0.2 * side })],
      block: () => [box("body", x, y, width, height, 0.05, 0.1)],
      sign: () => [],
    }[form]();
    return shape("g", `piece ${form} ${color}`, {}, ...body, ...(text ? [svgText("", cx, cy, size, text)] : []));
  }

  // Returns a map from each cell's coordinates to a description of the pieces in it.
  function piecesByCell(rows) {
    const cells = new Map();
    rows.forEach((row, y) => row.forEach((one) => cells.set(`${one[0]} ${y}`, [cells.get(`${one[0]} ${y}`), one].join())));
    return cells;
  }

  function grid([, , columns, rows, style], number, frame) {
    const [width, height] = [columns.length, rows.length];
    const rowsOf = (scene) => rows.map((_, y) => scene[`${number}.${y}`] ?? []);
    const [now, before] = [piecesByCell(rowsOf(frame.scene)), piecesByCell(rowsOf(frame.before ?? frame.scene))];
    const arrived = [...now.keys()].filter((cell) => !before.has(cell));
    const changed = [...new Set([...now.keys(), ...before.keys()])].filter((cell) => now.get(cell) !== before.get(cell));
    const marked = [changed, arrived, []].find((cells) => cells.length <= MAX_MARKED_CELLS);

    const size = Math.max(0.26, Math.max(width, height) / 36); // The font size of the labels.
    const longest = Math.max(...rows.map((label) => label.length));
    const [left, below] = [longest ? size * (0.6 * longest + 0.7) : 0, columns.some(Boolean) ? 1.7 * size : 0];
    const board = shape(
      "svg",
      `board ${style}`,
      { viewBox: `${-left} 0 ${width + left} ${height + below}`, role: "img", "aria-label": `A board of ${width} by ${height}` },
      box("ground", 0, 0, width, height, 0, 0.06),
      boardPattern(width, height, style),
      ...marked.map((cell) => box("mark", ...cell.split(" ").map(Number), 1, 1)),
      ...columns.flatMap((label, x) => (label ? [svgText("label", x + 0.5, height + below / 2, size, label)] : [])),
      ...rows.flatMap((label, y) => (label ? [svgText("label", -left / 2, y + 0.5, size, label)] : [])),
      ...rowsOf(frame.scene).flatMap((row, y) => row.map((one) => piece(one, y))),
    );
    board.style.setProperty("--wide", (width + left) / (height + below));
    board.style.setProperty("--most", `${(width + left) * MAX_CELL_PIXELS}px`);
    return board;
  }

  function card(text) {
    if (text === null) return make("div", "card back");
    const [, rank, letter] = /^(10|[2-9TJQKA])([SHDCshdc♠♥♦♣])$/.exec(text) ?? [];
    if (!rank) return make("div", "card worded", text);
    const suit = SUITS[letter.toUpperCase()] ?? letter;
    return make("div", `card suited ${"♥♦".includes(suit) ? "hearts" : ""}`, make("b", "", rank === "T" ? "10" : rank), `${suit}\ufe0e`);
  }

  function cards([, , label, held]) {
    const faces = Array.isArray(held) ? held.map(card) : held ? [make("div", "card back", String(held))] : [];
    return make("div", "held", make("small", "", label), make("div", "cards", ...(faces.length ? faces : [make("div", "card none")])));
  }

  function count([, , label, value, most]) {
    const figure = typeof value === "number" ? value.toLocaleString("en", { maximumSignificantDigits: 10, signDisplay: "negative" }) : value;
    const bar = most === null ? null : Object.assign(make("progress", ""), { max: most || 1, value, ariaLabel: label });
    return make("div", "count", make("small", "", label), make("b", "worth", figure), bar);
  }

  function draw(replay, frame) {
    const parts = Array.from({ length: frame.scene.parts }, (_, number) => frame.scene[number]);
    const text = ([, , said]) => make("p", "said", said);
    const drawn = (owner, ...kinds) =>
      parts.flatMap((part, at) => (part[1] === owner && kinds.includes(part[0]) ? [{ grid, cards, count, text }[part[0]](part, at, frame)] : []));
    function player(number) {
      const swatch = replay.colors[number] ? make("i", `swatch ${replay.colors[number]}`) : null;
      const panel = seat(replay, frame, number, frame.acted.includes(number) ? "acted" : "", "", ...drawn(number, "count", "cards"));
      if (swatch) panel.querySelector("h3").prepend(swatch);
      return panel;
    }
    const boards = drawn(null, "grid");
    const rest = make("div", "beside", make("div", "common", ...drawn(null, "text", "count", "cards")), seats(replay, player));
    return [make("div", `scene ${boards.length ? "boarded" : ""}`, boards.length ? make("div", "boards", ...boards) : null, rest)];
  }

  return { draw, clash: () => false };
})(drawingHelpers);
