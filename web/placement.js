// Where each row is on the canvas: the ruler and its iterations, the critical path, the pinned
// rows, then the rest.
/** @import {Placed, Row, SpanId} from './types.js' */
import {allRows} from './rows.js';
import {state} from './state.js';

export const RULER_PX = 26;
export const LOOP_PX = 20;
export const PATH_PX = 24;
export const LANE_PX = 17;
export const ROW_PADDING_PX = 2;

const HEADER_PX = LANE_PX + 2 * ROW_PADDING_PX + 1;
const GRAPH_PX = 34;

/** The map of the ranks is about this high, unless that leaves a rank less than a pixel. */
const MAP_PX = 200;
const MOST_LINE_PX = 44;
const LEAST_MAP_PX = 92;

/** Of the timeline's height, so that the other rows can still be reached. */
const MOST_PINNED_SHARE = 0.6;

/** `y` of the scrolling rows is as if they were not scrolled. */
export const placement = {
  /** @type {Placed[]} */
  pinned: [],
  /** @type {Placed[]} */
  scrolling: [],
  pinnedBottom: RULER_PX,
  bottom: RULER_PX,
  scrollPx: 0,
};

/** @type {Map<string, Row>?} */
let rowsByTrack = null;
/** @type {Map<string, Row>?} */
let rowsById = null;

export function showsPath() {
  return state.tab === 'why' && state.tabs.some(({id}) => id === 'why');
}

/** A rank that the user chose keeps the row even without a loop, as the choice is made there. */
export function showsLoop() {
  return Boolean(state.iterations?.loop) || state.loopFile !== null;
}

/** Where the ruler ends, with its iterations. */
export function rulerBottom() {
  return RULER_PX + (showsLoop() ? LOOP_PX : 0);
}

/** Where the ruler and the critical path end. */
export function rowsTop() {
  return rulerBottom() + (showsPath() ? PATH_PX : 0);
}

export function isFolded(/** @type {Row} */ row) {
  return row.startsFolded !== state.toggled.includes(row.id);
}

export function laneCount(/** @type {Row} */ row) {
  return Math.max(0, ...row.tracks.map(track => track.lanes));
}

/** The height of one line in the map of the ranks. */
export function linePx(/** @type {Row} */ {lines}) {
  return Math.max(1, Math.min(Math.floor(MAP_PX / lines.length), MOST_LINE_PX));
}

/** @param {Row} row @returns {boolean} */
function isOffered(row) {
  return row.children.length ? row.children.some(isOffered) :
    !row.series?.isExtra || state.added.includes(row.id);
}

/** One metric says nothing about the others. */
function standsForGroup(/** @type {Row} */ {tracks, series}) {
  return tracks.length > 0 || series?.role === 'busy' || series?.role === 'cores';
}

/** The member that a folded group draws. */
function standIn(/** @type {Row} */ row) {
  const members = row.foldsToNothing ? [] : allRows(row.children).filter(isOffered);
  return members.find(standsForGroup) ?? null;
}

/** The patterns of what is drawn for a row and its members. @param {Row} row @returns {string[]} */
export function seenPatterns(row) {
  if (!row.children.length) return row.patterns;
  return isFolded(row) ? standIn(row)?.patterns ?? [] : row.children.flatMap(seenPatterns);
}

/**
 * @param {Row} row
 * @param {number} depth
 * @param {number} y
 * @param {boolean} isPinned
 * @returns {Placed}
 */
function place(row, depth, y, isPinned, isFlat = isFolded(row)) {
  if (row.children.length || (row.lines.length && isFlat)) {
    const shown = isFlat ? standIn(row) : null;
    return {row, shown, lanes: 1, depth, y, height: HEADER_PX, isPinned};
  }
  if (row.lines.length) {
    const height = Math.max(row.lines.length * linePx(row) + 2 * ROW_PADDING_PX, LEAST_MAP_PX);
    return {row, shown: row, lanes: 1, depth, y, height, isPinned};
  }
  const lanes = isFlat ? 1 : laneCount(row);
  const height = !row.series ? HEADER_PX + (lanes - 1) * LANE_PX :
    row.series.role === 'busy' || row.series.least === row.series.most ? HEADER_PX : GRAPH_PX;
  return {row, shown: row, lanes, depth, y, height, isPinned};
}

/** Those pinned last come first. One that lacks room gets a single lane, or else stays below. */
function placePinned(/** @type {number} */ heightPx) {
  const rows = allRows(state.roots).filter(row => state.pinned.includes(row.id));
  let roomPx = MOST_PINNED_SHARE * heightPx - rowsTop();
  const fitting = state.pinned.toReversed().flatMap(id => {
    const row = rows.find(own => own.id === id);
    const placed = row && [place(row, 0, 0, true), place(row, 0, 0, true, true)]
      .find(({height, shown}) => shown && height <= roomPx);
    roomPx -= placed?.height ?? 0;
    return placed ?? [];
  });
  return fitting.sort((a, b) => rows.indexOf(a.row) - rows.indexOf(b.row));
}

/** Call it when rows are folded, pinned or added, and when the room for them changes. */
export function placeRows(/** @type {number} */ heightPx) {
  let y = rowsTop();
  /** @param {Row[]} rows @param {number} depth */
  const walk = (rows, depth) => rows.filter(isOffered).forEach(row => {
    const placed = place(row, depth, y, false);
    placement.scrolling.push(placed);
    y += placed.height;
    if (!isFolded(row)) walk(row.children, depth + 1);
  });
  placement.pinned = placePinned(heightPx);
  for (const placed of placement.pinned) {
    placed.y = y;
    y += placed.height;
  }
  placement.pinnedBottom = y;
  placement.scrolling = [];
  walk(state.roots, 0);
  placement.bottom = y;
}

/** The top of a row on the canvas, as it is scrolled now. */
export function topOf(/** @type {Placed} */ placed) {
  return placed.y - (placed.isPinned ? 0 : placement.scrollPx);
}

/**
 * The scrolling rows that touch a part of the canvas.
 * @param {number} top
 * @param {number} bottom
 */
export function rowsBetween(top, bottom) {
  return placement.scrolling.filter(row => topOf(row) + row.height > top && topOf(row) <= bottom);
}

export function rowAt(/** @type {number} */ y) {
  return y >= placement.pinnedBottom ? rowsBetween(y, y)[0] :
    placement.pinned.find(row => y >= row.y && y < row.y + row.height);
}

export function rowWithId(/** @type {string} */ id) {
  rowsById ??= new Map(allRows(state.roots).map(row => [row.id, row]));
  return rowsById.get(id) ?? null;
}

export function rowOfSpan(/** @type {SpanId} */ span) {
  rowsByTrack ??= new Map(allRows(state.roots).flatMap(row =>
    row.tracks.map(({track}) => [`${row.file}/${track}`, row])));
  return rowsByTrack.get(`${span.file}/${span.track}`);
}

/**
 * The row's place, or that of the folded group that hides it.
 * @param {Row?} row
 * @returns {Placed?}
 */
export function placeOf(row) {
  return row && (placement.pinned.find(own => own.row === row) ??
    placement.scrolling.find(own => own.row === row) ?? placeOf(row.parent));
}
