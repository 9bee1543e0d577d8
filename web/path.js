// The pieces of the selection's critical path, fetched as finely as the view needs them.
/** @import {Piece, Range, Row, SentPiece, Track} from './types.js' */
import {ask, oneAtATime} from './api.js';
import {showError} from './dom.js';
import {GPU_KINDS} from './patterns.js';
import {showsPath} from './placement.js';
import {allRows} from './rows.js';
import {scoped, selectionWords} from './selection.js';
import {state, update, watch} from './state.js';
import {aroundView, rangeOf} from './view.js';

/** The server works the path out anew for each request, so one must last for a while. */
const SLICES = 6000;
const COARSEST_SLICES_IN_VIEW = 600;
const REST_MS = 150;

/** @type {Map<string, Row?>?} */
let rowsByPlace = null;
let timer = 0;

function words() {
  return selectionWords(scoped('spans'));
}

function question() {
  return JSON.stringify(words());
}

/** What was fetched, unless it is that of another selection. */
export function currentPath() {
  return showsPath() && state.path?.question === question() ? state.path : null;
}

/** Whether the view needs other pieces than those at hand. */
export function isPathStale() {
  const path = currentPath();
  if (!path) return showsPath();
  const {start, end} = aroundView(0);
  const longestJoined = 2 * state.view.length / COARSEST_SLICES_IN_VIEW;
  return start < path.range.start || end > path.range.end ||
    path.pieces.some(piece => piece.count > 1 && piece.end > start && piece.start < end &&
      Number(piece.end - piece.start) > longestJoined);
}

/** @param {string?} rank @param {Track | SentPiece} place */
function placeKey(rank, {pid, tid, gpu, stream}) {
  return String(gpu === null ? [rank, pid, tid] : [rank, pid, gpu, stream]);
}

/** The row of the piece's stream, or the group of its thread. @param {SentPiece} piece */
function rowOfPiece(piece) {
  rowsByPlace ??= new Map(allRows(state.roots).flatMap(row => row.tracks
    .filter(({kind, gpu, tid}) => GPU_KINDS.includes(kind) || (gpu === null && tid !== null))
    .map(track =>
      [placeKey(state.files[row.file].rank, track), track.gpu === null ? row.parent : row])));
  return rowsByPlace.get(placeKey(piece.rank ?? state.files[0].rank, piece)) ?? null;
}

const fetchPath = oneAtATime(async () => {
  if (state.isDragging || !isPathStale()) return;
  const [asked, range] = [question(), aroundView(1)];
  // The tab tells what is wrong with a selection.
  /** @type {{causes: string[], pieces: SentPiece[]}} */
  const {causes, pieces} = await ask('path', {
    selection: words(), start: String(range.start), end: String(range.end), slices: SLICES,
  }).catch(() => ({causes: [], pieces: []}));
  if (state.isStopped) return;
  update({
    path: {
      question: asked, range, causes,
      pieces: pieces.map(piece => ({...piece, ...rangeOf(piece), row: rowOfPiece(piece)})),
    },
  });
}, showError);

/** The rest also lets the first picture and the tab's own report go first. */
function fetchWhenAtRest() {
  clearTimeout(timer);
  timer = setTimeout(fetchPath, REST_MS);
}

/** The piece with most of the range. @param {Range} range @returns {Piece?} */
export function pieceIn({start, end}) {
  const shared = (/** @type {Piece} */ piece) =>
    (piece.end < end ? piece.end : end) - (piece.start > start ? piece.start : start);
  let found = null;
  for (const piece of currentPath()?.pieces ?? []) {
    if (piece.start > end || piece.end <= start) continue;
    if (!found || shared(piece) > shared(found)) found = piece;
  }
  return found;
}

export function startPath() {
  watch(['view', 'selection', 'tab', 'isDragging'], fetchWhenAtRest);
  fetchWhenAtRest();
}
