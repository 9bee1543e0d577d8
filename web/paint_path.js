// Paints the critical path: its own row, and a line under each thread and stream that it is on.
/** @import {Path, Piece, Placed, Row} from './types.js' */
import {snap} from './dom.js';
import {fitted} from './paint_rows.js';
import {currentPath} from './path.js';
import {PATH_PX, placeOf, rulerBottom, topOf} from './placement.js';
import {state} from './state.js';
import {causeColour, colours} from './theme.js';
import {timeToPx} from './view.js';

const BAR_PX = PATH_PX - 6;
const MARK_PX = 3;
const MIN_LABEL_PX = 30;

/** @typedef {{piece: Piece, left: number, right: number}} Box */

function barTop() {
  return rulerBottom() + 2;
}

/** The pieces in view, with their edges. @param {Path} path @param {number} widthPx */
function boxesOf(path, widthPx) {
  return path.pieces.flatMap(piece => {
    const left = Math.max(timeToPx(piece.start, widthPx), 0);
    const right = Math.min(timeToPx(piece.end, widthPx), widthPx);
    return right > left ? [{piece, left, right}] : [];
  });
}

/**
 * Causes that share a pixel are stacked by their time, so that short pieces count too.
 * @param {CanvasRenderingContext2D} context @param {Box[]} boxes @param {string[]} causes
 */
function paintShares(context, boxes, causes) {
  const {width} = context.canvas;
  const shares = causes.map(() => new Float64Array(width));
  const [totals, stacked] = [new Float64Array(width), new Float64Array(width)];
  for (const {piece, left, right} of boxes) {
    const [from, to] = [left * devicePixelRatio, Math.min(right * devicePixelRatio, width)];
    piece.times.forEach((time, cause) => {
      for (let x = Math.floor(from); time && x < to; x++) {
        const part = (Math.min(x + 1, to) - Math.max(x, from)) * time /
          Number(piece.end - piece.start);
        shares[cause][x] += part;
        totals[x] += part;
      }
    });
  }
  causes.forEach((name, cause) => {
    context.fillStyle = causeColour(name);
    shares[cause].forEach((share, x) => {
      if (!share) return;
      const bottom = snap(barTop() + BAR_PX * (1 - stacked[x]));
      stacked[x] += share / totals[x];
      const top = snap(barTop() + BAR_PX * (1 - stacked[x]));
      context.fillRect(x / devicePixelRatio, top, 1 / devicePixelRatio, bottom - top);
    });
  });
}

/** @param {CanvasRenderingContext2D} context @param {number} widthPx */
export function paintPathRow(context, widthPx) {
  const path = currentPath();
  context.fillStyle = colours.line;
  context.fillRect(0, rulerBottom() + PATH_PX - 1, widthPx, 1);
  if (!path?.pieces.length) {
    context.fillStyle = colours.muted;
    const text = path ? 'No critical path in view' :
      state.isDragging || state.isStopped ? '' : 'Finding the path…';
    context.fillText(text, 6, barTop() + BAR_PX / 2);
    return;
  }
  const boxes = boxesOf(path, widthPx);
  paintShares(context, boxes, path.causes);
  for (const {piece, left, right} of boxes) {
    if (piece.count > 1 || right - left < MIN_LABEL_PX) continue;
    context.fillStyle = colours.ground;
    context.fillRect(snap(right) - 1, barTop(), 1, BAR_PX);
    context.fillStyle = '#ffffff';
    context.fillText(fitted(context, piece.name, right - left - 8), snap(left) + 4,
      barTop() + BAR_PX / 2 + 1);
  }
}

/**
 * A folded group has the marks of its members.
 * @param {CanvasRenderingContext2D} context @param {Placed[]} rows @param {number} widthPx
 */
export function paintPathMarks(context, rows, widthPx) {
  const path = currentPath();
  /** @type {Map<Row?, Placed | undefined>} */
  const places = new Map();
  for (const {piece, left, right} of path && rows.length ? boxesOf(path, widthPx) : []) {
    if (!places.has(piece.row)) {
      const row = placeOf(piece.row)?.row;
      places.set(piece.row, rows.find(own => own.row === row));
    }
    const placed = places.get(piece.row);
    if (!placed) continue;
    context.fillStyle = causeColour(piece.cause);
    context.fillRect(snap(left), topOf(placed) + placed.height - MARK_PX,
      Math.max(snap(right) - snap(left), 1 / devicePixelRatio), MARK_PX);
  }
}
