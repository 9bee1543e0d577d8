// The time in which a GPU may have run work that the capture lacks, and so was not known to idle.
/** @import {Placed, Range, Row} from './types.js' */
import {ask} from './api.js';
import {showError, snap} from './dom.js';
import {topOf} from './placement.js';
import {state, update} from './state.js';
import {colours} from './theme.js';
import {clamp, rangeOf, timeToPx} from './view.js';

let hasAsked = false;

export function fetchUnknownOnce() {
  if (hasAsked) return;
  hasAsked = true;
  ask('unknown', {}).catch(error => {
    showError(error);
    return {files: []};
  }).then((/** @type {{files: Record<string, [string, string][]>[]}} */ {files}) => update({
    unknown: files.map(gpus => new Map(Object.entries(gpus).map(([gpu, stretches]) =>
      [gpu, stretches.map(([start, end]) => rangeOf({start, end}))]))),
  }));
}

/** Of a GPU's Busy graph. @param {Row?} row @returns {Range[]} */
export function unknownIn(row) {
  if (row?.series?.role !== 'busy') return [];
  return state.unknown?.[row.file]?.get(row.series.gpu ?? '') ?? [];
}

/** @param {CanvasRenderingContext2D} context @param {Placed[]} rows @param {number} widthPx */
export function paintUnknown(context, rows, widthPx) {
  const toPx = (/** @type {bigint} */ time) => snap(clamp(timeToPx(time, widthPx), 0, widthPx));
  context.fillStyle = colours.unknown;
  for (const placed of rows) {
    for (const {start, end} of unknownIn(placed.shown)) {
      context.fillRect(toPx(start), topOf(placed) + 1, toPx(end) - toPx(start), placed.height - 2);
    }
  }
}
