// Keeps the canvas, the labels and the picture in step with the state.
/** @import {Placed, Row, Span} from './types.js' */
import {oneAtATime} from './api.js';
import {byId, oncePerFrame, sharpContext, showError} from './dom.js';
import {exactTime} from './format.js';
import {areMarksStale, refreshMarks} from './iterations.js';
import {drawLabels} from './labels.js';
import {paintIterations} from './paint_iterations.js';
import {
  paintGround, paintHandles, paintPickedSpan, paintRuler, paintShading, paintSpot, rulerTicks,
} from './paint_marks.js';
import {paintPathMarks, paintPathRow} from './paint_path.js';
import {paintRow} from './paint_rows.js';
import {isPathStale} from './path.js';
import {fetchPicture, isCurrent} from './picture.js';
import {
  LANE_PX, LOOP_PX, isFolded, placeOf, placeRows, placement, rowOfSpan, rowsBetween,
  rulerBottom, showsLoop, showsPath, topOf,
} from './placement.js';
import {flipped, state, update, watch} from './state.js';
import {fetchStates, hasStates} from './states.js';
import {fetchUnknownOnce, paintUnknown} from './unknown.js';

const PREFETCH_PX = 150;

export const canvas = /** @type {HTMLCanvasElement} */ (byId('canvas'));
const scroller = byId('timeline');

let areLabelsStale = true;
let laidOutBelow = 0;

function rowsInView(marginPx = 0) {
  return rowsBetween(placement.pinnedBottom - marginPx, canvas.clientHeight + marginPx);
}

function drawnRows(marginPx = 0) {
  return [...placement.pinned, ...rowsInView(marginPx)];
}

function hasPicture() {
  return isCurrent(drawnRows(), canvas.clientWidth);
}

const refreshPicture = oneAtATime(async () => {
  if (hasPicture()) return;
  await fetchPicture(drawnRows(PREFETCH_PX), canvas.clientWidth);
  drawSoon();
}, showError);

const refreshStates = oneAtATime(async () => {
  if (hasStates(drawnRows(), canvas.clientWidth)) return;
  await fetchStates(drawnRows(PREFETCH_PX), canvas.clientWidth);
  drawSoon();
}, showError);

function drawAllLabels() {
  drawLabels(rowsInView());
  byId('loop-label').hidden = !showsLoop();
  byId('path-label').hidden = !showsPath();
  byId('path-label').style.top = `${rulerBottom()}px`;
  areLabelsStale = false;
}

function draw() {
  const {clientWidth: widthPx, clientHeight: heightPx} = canvas;
  if (!widthPx) return;
  refreshPicture();
  const context = sharpContext(canvas);
  // The last picture, stretched, would show blocks that look like spans.
  const isLost = state.isStopped && !hasPicture();
  byId('lost').hidden = !isLost;
  for (const [rows, bottom] of /** @type {const} */ (
    [[rowsInView(), heightPx], [placement.pinned, placement.pinnedBottom]])) {
    paintGround(context, widthPx, bottom);
    paintUnknown(context, rows, widthPx);
    if (!isLost) rows.forEach(row => paintRow(context, row, widthPx));
    paintShading(context, rows, widthPx);
    paintPathMarks(context, rows, widthPx);
  }
  if (showsPath()) paintPathRow(context, widthPx);
  paintPickedSpan(context, widthPx);
  if (showsLoop()) paintIterations(context, widthPx);
  paintRuler(context, widthPx);
  paintSpot(context, widthPx);
  paintHandles(context, widthPx, heightPx);
  const {origin} = rulerTicks(widthPx);
  byId('origin').textContent = origin ? exactTime(origin) : '';
  if (areLabelsStale) drawAllLabels();
  scroller.ariaBusy = String(!hasPicture());
  byId('path-label').ariaBusy = String(isPathStale());
  byId('loop-label').ariaBusy = String(areMarksStale());
  canvas.ariaBusy = String(!state.unknown || !hasStates(drawnRows(), widthPx));
  // These take the server longer than a picture, which therefore goes first.
  if (hasPicture()) fetchUnknownOnce();
  if (hasPicture() || state.iterations) refreshMarks();
  if (hasPicture() && state.unknown) refreshStates();
}

const drawNextFrame = oncePerFrame(draw);

function drawSoon() {
  scroller.ariaBusy = 'true';
  drawNextFrame();
}

function drawAllSoon() {
  placement.scrollPx = Math.round(scroller.scrollTop);
  areLabelsStale = true;
  drawSoon();
}

function followScroll() {
  if (Math.round(scroller.scrollTop) !== state.scrollPx) scroller.scrollTop = state.scrollPx;
  drawAllSoon();
}

function noteScroll() {
  const scrollPx = Math.round(scroller.scrollTop);
  if (scrollPx !== state.scrollPx) update({scrollPx});
}

function layOut() {
  placeRows(scroller.clientHeight);
  laidOutBelow = rulerBottom();
  // The iterations come later, and must not change how far the rows can scroll.
  const bottom = placement.bottom + (showsLoop() ? 0 : LOOP_PX);
  byId('spacer').style.height = `${Math.max(0, bottom + 8 - scroller.clientHeight)}px`;
  drawAllSoon();
}

/** Scrolls no further than it takes, and gives the row's label the focus. */
export function focusLabel(/** @type {Placed} */ placed) {
  const below = topOf(placed) + Math.min(placed.height, 4 * LANE_PX) - canvas.clientHeight;
  if (!placed.isPinned) {
    scroller.scrollTop += Math.min(Math.max(below, 0), topOf(placed) - placement.pinnedBottom);
    noteScroll();
  }
  drawAllLabels();
  const labels = byId(placed.isPinned ? 'pinned-labels' : 'labels').children;
  /** @type {HTMLElement[]} */ ([...labels])
    .find(({dataset}) => dataset.row === placed.row.id)?.focus({preventScroll: true});
}

/** Unfolds and scrolls until that lane is in view. @param {Row?} row */
export function revealRow(row, lane = 0) {
  let {toggled} = state;
  for (let outer = lane ? row : row?.parent; outer; outer = outer.parent) {
    if (isFolded(outer)) toggled = flipped(toggled, outer.id);
  }
  if (toggled !== state.toggled) update({toggled});
  const placed = placeOf(row);
  if (!placed || placed.isPinned) return;
  const top = topOf(placed) + Math.min(lane, placed.lanes) * LANE_PX;
  if (top < placement.pinnedBottom || top + 2 * LANE_PX > canvas.clientHeight) {
    scroller.scrollTop += top - (placement.pinnedBottom + canvas.clientHeight) / 2;
    noteScroll();
  }
}

export function revealLane(/** @type {Span} */ span) {
  revealRow(rowOfSpan(span) ?? null, span.lane);
}

/** Moving the window to another screen changes the pixel ratio, but not the size. */
function followPixelRatio() {
  matchMedia(`(resolution: ${devicePixelRatio}dppx)`).addEventListener('change', () => {
    update({theme: state.theme});
    followPixelRatio();
  }, {once: true});
}

export function startTimeline() {
  watch(['toggled', 'pinned', 'added', 'tab', 'loopFile'], layOut);
  watch(['iterations'], () => rulerBottom() === laidOutBelow ? drawSoon() : layOut());
  watch(['scrollPx'], followScroll);
  watch(['selection', 'theme'], drawAllSoon);
  watch(['view', 'windows', 'span', 'details', 'spot', 'search', 'path', 'unknown', 'isDragging',
    'isStopped'], drawSoon);
  scroller.addEventListener('scroll', noteScroll);
  new ResizeObserver(layOut).observe(scroller);
  followPixelRatio();
  layOut();
  followScroll();
  refreshPicture();
}
