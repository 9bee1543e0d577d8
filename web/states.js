// What each GPU was doing: the data behind the map of the ranks, and the colours of Busy graphs.
/** @import {Line, Placed} from './types.js' */
/** @import {Grid} from './view.js' */
import {post} from './api.js';
import {state} from './state.js';
import {gridFor, gridHolds, gridTransform} from './view.js';

const MARGIN = 0.2;

/** With more lines than this, a bucket is twice as wide. */
const MOST_FINE_LINES = 64;

/** In the order of src/server/states.c. The last overlaps the others. */
export const STATES = /** @type {const} */ ([
  {colour: 'busy', text: 'computing'}, {colour: 'copying', text: 'copying'},
  {colour: 'waiting', text: 'waiting for a rank'}, {colour: 'talking', text: 'communicating'},
  {colour: 'waiting', text: 'waiting for a rank in MPI'}, {colour: 'unknown', text: 'unknown'},
  {colour: 'awaited', text: 'others wait for it'},
]);
export const AWAITED = 6;

/** Those in which a GPU is busy, but does not compute. */
export const NOT_COMPUTING = [1, 2, 3];

export const states = {
  start: 0n,
  shift: -1,
  buckets: 0,
  /** For each bucket, each state's share of 255. @type {Map<string, Uint8Array>} */
  shares: new Map(),
};

function keyOf(/** @type {Line} */ {file, gpu}) {
  return `${file}/${gpu}`;
}

export function sharesOf(/** @type {Line} */ line) {
  return states.shares.get(keyOf(line));
}

/** @param {Placed[]} rows @returns {Line[]} */
function linesIn(rows) {
  const lines = rows.flatMap(({shown}) => !shown || state.files[shown.file].isProfile ? [] :
    shown.series?.role === 'busy' ? [{file: shown.file, gpu: shown.series.gpu}] : shown.lines);
  return [...new Map(lines.map(line => [keyOf(line), line])).values()];
}

/** @param {number} widthPx @param {number} margin */
function wantedGrid(widthPx, margin = 0) {
  const isCrowded = (state.roots[0]?.lines.length ?? 0) > MOST_FINE_LINES;
  return gridFor(state.view, isCrowded ? widthPx / 2 : widthPx, margin);
}

/** @param {Placed[]} rows @param {number} widthPx */
export function hasStates(rows, widthPx) {
  const lines = linesIn(rows);
  return !lines.length || (gridHolds(states, wantedGrid(widthPx)) && lines.every(sharesOf));
}

/** The shares of each line. @param {Line[]} lines @param {Grid} grid */
export async function askForStates(lines, grid) {
  const response = await post('states', {...grid, start: String(grid.start), lines});
  const bytes = new Uint8Array(await response.arrayBuffer());
  const size = grid.buckets * STATES.length;
  return lines.map((_, i) => bytes.subarray(i * size, (i + 1) * size));
}

/** @param {Placed[]} rows @param {number} widthPx */
export async function fetchStates(rows, widthPx) {
  const [lines, grid] = [linesIn(rows), wantedGrid(widthPx, MARGIN)];
  const shares = await askForStates(lines, grid);
  Object.assign(states, grid, {shares: new Map(lines.map((line, i) => [keyOf(line), shares[i]]))});
}

/** Each state's share of the bucket at `x`, from 0 to 1; none outside the data. */
export function sharesAt(/** @type {Line} */ line, /** @type {number} */ x,
  /** @type {number} */ widthPx) {
  const {scale, offsetPx, bucketNs} = gridTransform(states, widthPx);
  const first = STATES.length * Math.floor((x - offsetPx) / scale / bucketNs);
  return first < 0 ? [] :
    [...sharesOf(line)?.subarray(first, first + STATES.length) ?? []].map(byte => byte / 255);
}
