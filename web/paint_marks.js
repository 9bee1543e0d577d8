// Paints what lies over and under the rows: the ruler, the selection, the span and its arrows.
/** @import {Placed, Span} from './types.js' */
import {snap} from './dom.js';
import {duration, exactTime} from './format.js';
import {isChosen, isLineChosen} from './patterns.js';
import {
  LANE_PX, ROW_PADDING_PX, RULER_PX, isFolded, linePx, placeOf, placement, rowOfSpan, rowWithId,
  topOf,
} from './placement.js';
import {state} from './state.js';
import {colours} from './theme.js';
import {clamp, timeToPx} from './view.js';

const TICK_SPACING_PX = 110;
const MOST_TICK_DIGITS = 7;

/** Ticks at round times. Where those have many digits, the labels count from a round `origin`. */
export function rulerTicks(/** @type {number} */ widthPx, view = state.view) {
  const leastStep = Math.max(1, view.length * TICK_SPACING_PX / widthPx);
  const power = 10 ** Math.floor(Math.log10(leastStep));
  const step = BigInt(power * ([1, 2, 5].find(factor => power * factor >= leastStep) ?? 10));
  const period = 10n ** BigInt(Math.ceil(Math.log10(Math.max(view.length, 2))));
  const isShort = Math.abs(Number(view.start)) + view.length < power * 10 ** MOST_TICK_DIGITS;
  const origin = isShort ? 0n : view.start - (view.start % period + period) % period;
  const times = [];
  for (let time = (view.start / step - 1n) * step; timeToPx(time, 1, view) <= 1; time += step) {
    times.push(time);
  }
  const [first, last] = [times[0] - origin, times[times.length - 1] - origin];
  const ticks = times.map(time => ({
    px: snap(timeToPx(time, widthPx, view)),
    label: (origin ? '+' : '') + exactTime(time - origin, last > -first ? last : first),
  }));
  return {origin, ticks};
}

/** @param {CanvasRenderingContext2D} context @param {number} widthPx @param {number} bottom */
export function paintGround(context, widthPx, bottom) {
  context.fillStyle = colours.ground;
  context.fillRect(0, 0, widthPx, bottom);
  context.fillStyle = colours.grid;
  for (const {px} of rulerTicks(widthPx).ticks) context.fillRect(px, 0, 1, bottom);
}

/** @param {CanvasRenderingContext2D} context @param {number} widthPx */
export function paintRuler(context, widthPx) {
  context.fillStyle = colours.raised;
  context.fillRect(0, 0, widthPx, RULER_PX);
  context.fillStyle = colours.line;
  context.fillRect(0, RULER_PX - 1, widthPx, 1);
  context.fillRect(0, placement.pinnedBottom - 1, widthPx, placement.pinned.length ? 2 : 1);
  const covered = handleBoxes(context, widthPx);
  for (const {px, label} of rulerTicks(widthPx).ticks) {
    const end = px + 5 + context.measureText(label).width;
    const isCovered = covered.some(([left, width]) => left < end && left + width > px + 5);
    context.fillStyle = colours.line;
    context.fillRect(px, 6, 1, RULER_PX - 6);
    context.fillStyle = colours.muted;
    if (px >= 0 && !isCovered) context.fillText(label, px + 5, RULER_PX / 2);
  }
}

/** The selected windows that are in view, as [left, right]. */
function windowsInPx(/** @type {number} */ widthPx) {
  const toPx = (/** @type {bigint} */ time) =>
    snap(clamp(timeToPx(time, widthPx), -20, widthPx + 20));
  return (state.selection.range ? [state.selection.range] : state.windows)
    .map(({start, end}) => [toPx(start), toPx(end)])
    .filter(([left, right]) => right >= 0 && left <= widthPx);
}

/** The parts of a row that the selected tracks take, as [top, height]. @param {Placed} placed */
function chosenBands(placed) {
  const {row, shown} = placed;
  const whole = [[topOf(placed), placed.height]];
  if (!state.selection.tracks.length) return whole;
  if (shown?.lines.length) {
    return row.lines.flatMap((line, i) => isLineChosen(line) ?
      [[topOf(placed) + ROW_PADDING_PX + i * linePx(row), linePx(row)]] : []);
  }
  return (!row.children.length || isFolded(row)) && isChosen(row) ? whole : [];
}

/** @param {CanvasRenderingContext2D} context @param {Placed[]} rows @param {number} widthPx */
export function paintShading(context, rows, widthPx) {
  const windows = windowsInPx(widthPx);
  context.fillStyle = colours.tint;
  for (const placed of windows.length ? rows : []) {
    for (const [top, height] of chosenBands(placed)) {
      for (const [left, right] of windows) {
        context.fillRect(left, top, Math.max(right - left, 1), height);
      }
    }
  }
}

/** Outlines what a row of a table led to: a time on one row, a whole row, or a time on all. */
export function paintSpot(/** @type {CanvasRenderingContext2D} */ context,
  /** @type {number} */ widthPx) {
  if (!state.spot) return;
  const {range, row} = state.spot;
  const placed = placeOf(rowWithId(row));
  const [left, right] = !range ? [0, widthPx] : [range.start, range.end]
    .map(time => snap(clamp(timeToPx(time, widthPx), -20, widthPx + 20)));
  const width = Math.max(right - left, 1);
  const ceiling = placed?.isPinned ? 0 : placement.pinnedBottom;
  const top = Math.max(placed ? topOf(placed) : 0, ceiling);
  const bottom = placed ? topOf(placed) + placed.height : context.canvas.clientHeight;
  context.strokeStyle = context.fillStyle = colours.warning;
  if (range) context.fillRect(left, RULER_PX - 3, width, 3);
  if (bottom <= top) return;
  context.lineWidth = 2;
  context.strokeRect(left, top + 1, width, bottom - top - 2);
  context.globalAlpha = 0.12;
  context.fillRect(left, top, width, bottom - top);
  context.globalAlpha = 1;
}

/**
 * The range's two handles and then its length on the ruler, as [left, width].
 * @param {CanvasRenderingContext2D} context @param {number} widthPx
 */
function handleBoxes(context, widthPx) {
  const [{range}, [window]] = [state.selection, windowsInPx(widthPx)];
  if (!range || !window) return [];
  const [left, right] = window;
  const textPx = context.measureText(duration(range.end - range.start)).width + 12;
  const middle = (Math.max(left, 0) + Math.min(right, widthPx)) / 2;
  const textLeft = right - left > textPx + 12 ? middle - textPx / 2 :
    right + textPx + 8 < widthPx ? right + 8 : left - textPx - 8;
  return [[left - 3, 7], [right - 4, 7], [textLeft, textPx]];
}

/** @param {CanvasRenderingContext2D} context @param {number} widthPx @param {number} heightPx */
export function paintHandles(context, widthPx, heightPx) {
  const {range} = state.selection;
  const [start, end, text] = handleBoxes(context, widthPx);
  context.fillStyle = colours.accent;
  for (const [left, right] of windowsInPx(widthPx)) {
    context.fillRect(left, RULER_PX - 3, Math.max(right - left, 1), 3);
  }
  if (!range || !text) return;
  context.beginPath();
  for (const [left, width] of [start, end]) {
    context.fillRect(left + 3, RULER_PX, 1, heightPx);
    context.roundRect(left, 5, width, RULER_PX - 5, 2);
  }
  context.roundRect(text[0], 4, text[1], 17, 4);
  context.fill();
  context.fillStyle = colours.ground;
  context.fillText(duration(range.end - range.start), text[0] + 6, RULER_PX / 2);
}

/** @param {Span} span @param {number} widthPx */
function boxOf(span, widthPx) {
  const row = rowOfSpan(span) ?? null;
  const placed = placeOf(row);
  if (!placed) return null;
  const toPx = (/** @type {string} */ time) => clamp(timeToPx(BigInt(time), widthPx), -1e4, 1e4);
  const lane = placed.row === row ? Math.min(span.lane, placed.lanes - 1) : 0;
  const top = topOf(placed) + ROW_PADDING_PX + lane * LANE_PX;
  // A row that has scrolled away must not seem to be among the pinned ones.
  const isCovered = !placed.isPinned && top < placement.pinnedBottom - LANE_PX / 2;
  return {
    left: toPx(span.start), right: toPx(span.end), top, isCovered,
    middle: isCovered ? placement.pinnedBottom : top + LANE_PX / 2,
  };
}

/** @param {CanvasRenderingContext2D} context @param {number[]} from @param {number[]} to */
function paintArrow(context, [fromX, fromY], [toX, toY]) {
  const bend = clamp(Math.abs(toX - fromX) / 2, 28, 160);
  context.beginPath();
  context.moveTo(fromX, fromY);
  context.bezierCurveTo(fromX + bend, fromY, toX - bend, toY, toX - 5, toY);
  context.stroke();
  context.beginPath();
  context.moveTo(toX, toY);
  context.lineTo(toX - 8, toY - 4);
  context.lineTo(toX - 8, toY + 4);
  context.fill();
}

/** @param {CanvasRenderingContext2D} context @param {number} widthPx */
export function paintPickedSpan(context, widthPx) {
  const {span, details} = state;
  const own = span && boxOf(span, widthPx);
  if (!span || !own) return;
  const isCall = rowOfSpan(span)?.tracks[0].gpu === null;
  const linked = [...details?.links ?? [], ...details?.projections ?? []]
    .flatMap(link => boxOf(link, widthPx) ?? []);
  context.strokeStyle = context.fillStyle = colours.text;
  for (const box of [own, ...linked].filter(({isCovered}) => !isCovered)) {
    context.lineWidth = box === own ? 2 : 1;
    context.strokeRect(snap(box.left), box.top, Math.max(snap(box.right) - snap(box.left), 1),
      LANE_PX - 1);
  }
  context.lineWidth = 1.25;
  for (const other of linked) {
    const [call, work] = isCall ? [own, other] : [other, own];
    paintArrow(context, [clamp(work.left, call.left, call.right), call.middle],
      [work.left, work.middle]);
  }
}
