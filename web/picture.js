// The data behind the visible rows. Only the latest answer is kept, so memory follows the screen.
/** @import {Placed, Row, Track} from './types.js' */
import {post} from './api.js';
import {state} from './state.js';
import {gridFor, gridHolds, gridTransform} from './view.js';

// The layout of struct item and struct lod_level; see src/server/viewport.c.
const ITEM_BYTES = 32;
const LEVEL_BYTES = 12;

const MARGIN = 0.2;

/** One lane's spans: the longest of each bucket. Times are in ns from the picture's start. */
export class Lane {
  /**
   * @param {ArrayBuffer} buffer
   * @param {number} offset
   * @param {number} length
   * @param {bigint} origin
   */
  constructor(buffer, offset, length, origin) {
    this.length = length;
    this.words = new Int32Array(buffer, offset, length * ITEM_BYTES / 4);
    this.bytes = new Uint8Array(buffer, offset, length * ITEM_BYTES);
    this.times = new BigInt64Array(buffer, offset, length * ITEM_BYTES / 8);
    this.originHigh = Number(origin >> 32n);
    this.originLow = Number(BigInt.asUintN(32, origin));
  }

  /** Subtracts by halves, which is exact and makes no bigint. @param {number} word */
  timeAt(word) {
    return (this.words[word + 1] - this.originHigh) * 2 ** 32 +
      ((this.words[word] >>> 0) - this.originLow);
  }

  start(/** @type {number} */ i) { return this.timeAt(8 * i); }
  end(/** @type {number} */ i) { return this.timeAt(8 * i + 2); }
  range(/** @type {number} */ i) { return {start: this.times[4 * i], end: this.times[4 * i + 1]}; }
  row(/** @type {number} */ i) { return this.words[8 * i + 4] >>> 0; }
  count(/** @type {number} */ i) { return this.words[8 * i + 5] >>> 0; }
  label(/** @type {number} */ i) { return this.words[8 * i + 6]; }
  fill(/** @type {number} */ i) { return this.bytes[ITEM_BYTES * i + 28] / 255; }
  colour(/** @type {number} */ i) { return this.bytes[ITEM_BYTES * i + 29]; }
  isDimmed(/** @type {number} */ i) { return this.bytes[ITEM_BYTES * i + 30] !== 0; }
  class(/** @type {number} */ i) { return this.bytes[ITEM_BYTES * i + 31]; }

  /**
   * Which of the spans that share a pixel gets it, from 0 to 255: a match, then one that has no
   * other pixel, then the busier.
   * @param {number} i @param {number} bucketNs
   */
  weight(i, bucketNs) {
    if (this.isDimmed(i)) return 0;
    return this.end(i) - this.start(i) >= 2 * bucketNs ? 1 : 2 + Math.round(253 * this.fill(i));
  }
}

/** @typedef {{file: number, track?: number, lanes?: number, series?: number}} Source */

export const picture = {
  start: 0n,
  shift: -1,
  buckets: 0,
  /** What the spans that are not dimmed match. */
  highlight: '',
  /** @type {string[]} */
  labels: [],
  /** @type {Map<string, Lane[]>} */
  lanes: new Map(),
  /** Least, most and mean of each bucket. @type {Map<string, Float32Array>} */
  levels: new Map(),
};

/** @param {Row} row @param {Track} track */
export function lanesOf(row, track) {
  return picture.lanes.get(`${row.file}/${track.track}`) ?? [];
}

export function levelsOf(/** @type {Row} */ row) {
  return picture.levels.get(`${row.file}/${row.series?.series}`);
}

export function pictureTransform(/** @type {number} */ widthPx) {
  return gridTransform(picture, widthPx);
}

/** @param {Placed[]} rows @returns {Source[]} */
function sourcesOf(rows) {
  /** @type {Map<string, Source>} */
  const sources = new Map();
  for (const {shown, lanes} of [...rows].sort((a, b) => a.lanes - b.lanes)) {
    if (!shown) continue;
    const {file, series, tracks} = shown;
    if (series) sources.set(`${file}s${series.series}`, {file, series: series.series});
    for (const {track, lanes: own} of tracks) {
      sources.set(`${file}t${track}`, {file, track, lanes: Math.min(lanes, own)});
    }
  }
  return [...sources.values()];
}

function highlight() {
  return {search: state.search, name: state.selection.name};
}

/**
 * Whether the picture has all that these rows need.
 * @param {Placed[]} rows
 * @param {number} widthPx
 */
export function isCurrent(rows, widthPx) {
  return gridHolds(picture, gridFor(state.view, widthPx)) &&
    picture.highlight === JSON.stringify(highlight()) &&
    sourcesOf(rows).every(({file, track, lanes = 0, series}) => series === undefined ?
      (picture.lanes.get(`${file}/${track}`)?.length ?? 0) >= lanes :
      picture.levels.has(`${file}/${series}`));
}

/** @param {ArrayBuffer} buffer @param {Source[]} sources @param {bigint} origin */
function decode(buffer, sources, origin) {
  const padded = (/** @type {number} */ size) => Math.ceil(size / 8) * 8;
  const headerBytes = Number(new BigUint64Array(buffer, 0, 1)[0]);
  const header = JSON.parse(new TextDecoder().decode(new Uint8Array(buffer, 8, headerBytes)));
  const counts = header.counts.values();
  const labels = header.labels.map((/** @type {string} */ label, /** @type {number} */ i) =>
    header.shortLabels[i] ?? label);
  const decoded = {labels, lanes: new Map(), levels: new Map()};
  let offset = 8 + padded(headerBytes);
  for (const {file, track, lanes = 0, series} of sources) {
    if (series !== undefined) {
      const count = counts.next().value;
      decoded.levels.set(`${file}/${series}`, new Float32Array(buffer, offset, 3 * count));
      offset += padded(count * LEVEL_BYTES);
      continue;
    }
    decoded.lanes.set(`${file}/${track}`, Array.from({length: lanes}, () => {
      const lane = new Lane(buffer, offset, counts.next().value, origin);
      offset += lane.length * ITEM_BYTES;
      return lane;
    }));
  }
  return decoded;
}

/** @param {Placed[]} rows @param {number} widthPx */
export async function fetchPicture(rows, widthPx) {
  const grid = gridFor(state.view, widthPx, MARGIN);
  const sources = sourcesOf(rows);
  const wanted = highlight();
  const response = await post('viewport',
    {...grid, start: String(grid.start), sources, ...wanted, withHits: true});
  Object.assign(picture, decode(await response.arrayBuffer(), sources, grid.start), grid,
    {highlight: JSON.stringify(wanted)});
}
