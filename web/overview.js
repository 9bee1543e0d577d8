// The strip that always shows the whole capture, and where the view is in it.
import {ask, oneAtATime} from './api.js';
import {byId, followDrag, oncePerFrame, sharpContext, showError, snap} from './dom.js';
import {duration} from './format.js';
import {onWheel} from './pointer.js';
import {linesOf} from './rows.js';
import {state, update, watch} from './state.js';
import {NOT_COMPUTING, STATES, askForStates} from './states.js';
import {colours} from './theme.js';
import {canvas as timeline} from './timeline.js';
import {
  captureLength, gridFor, makeView, pan, pxToTime, rangeBetween, timeToPx, viewAround,
} from './view.js';

const GRIP_PX = 5;
const BUCKETS = 1200;
const HIT_PX = 8;

const canvas = /** @type {HTMLCanvasElement} */ (byId('overview-canvas'));

/** @type {{start: bigint, shift: number, counts: number[], busy: number[]}} */
let activity = {start: 0n, shift: 0, counts: [], busy: []};

/** For each of those buckets, the matches of the search. @type {number[]} */
let hits = [];

/** For each of NOT_COMPUTING, the GPUs' mean share of it and those before. @type {number[][]} */
let stacked = [];

/** It lines up with the timeline, which is narrower by its scroll bar. */
function toPx(/** @type {bigint} */ time) {
  return timeToPx(time, timeline.clientWidth, makeView(state.capture.start));
}

function toTime(/** @type {number} */ px) {
  return pxToTime(px, timeline.clientWidth, makeView(state.capture.start));
}

function viewInPx() {
  const left = toPx(state.view.start);
  return [left, left + state.view.length / captureLength() * timeline.clientWidth];
}

/**
 * @param {CanvasRenderingContext2D} context @param {number[]} shares from 0 to 1
 * @param {number} bottom @param {number} height
 */
function paintBars(context, shares, bottom, height, leastWidth = 0) {
  const firstPx = toPx(activity.start);
  const stepPx = 2 ** activity.shift / captureLength() * timeline.clientWidth;
  shares.forEach((share, i) => {
    const left = snap(firstPx + i * stepPx);
    const right = snap(Math.min(firstPx + (i + 1) * stepPx, timeline.clientWidth));
    if (!share) return;
    const width = Math.max(right - left, leastWidth);
    context.fillRect(left, bottom, width, -Math.max(share * height, 1));
  });
}

const drawSoon = oncePerFrame(() => {
  const context = sharpContext(canvas);
  const {clientWidth: width, clientHeight: height} = canvas;
  const band = activity.busy.length ? height / 2 : height;
  const most = Math.max(1, ...activity.counts);
  context.clearRect(0, 0, width, height);
  context.fillStyle = colours.busy;
  paintBars(context, activity.busy.map(percent => percent / 100), band, band - 3);
  for (const [i, shares] of [...stacked.entries()].reverse()) {
    context.fillStyle = colours[STATES[NOT_COMPUTING[i]].colour];
    paintBars(context, shares, band, band - 3);
  }
  context.fillStyle = colours.graph;
  paintBars(context, activity.counts.map(count => Math.sqrt(count / most)), height, band - 3);
  context.globalAlpha = hits.length ? 0.7 : 0.25;
  context.fillStyle = colours.ground;
  context.fillRect(0, 0, width, height);
  context.globalAlpha = 1;
  const [left, right] = viewInPx();
  context.fillStyle = colours.veil;
  context.fillRect(0, 0, left, height);
  context.fillRect(right, 0, timeline.clientWidth - right, height);
  context.fillStyle = colours.warning;
  paintBars(context, hits.map(count => Math.min(count, 1)), HIT_PX + 1, HIT_PX, 2);
  context.fillStyle = colours.accent;
  for (const {start, end} of state.selection.range ? [state.selection.range] : state.windows) {
    context.fillRect(toPx(start), height - 3, Math.max(toPx(end) - toPx(start), 2), 3);
  }
  context.strokeStyle = colours.text;
  context.strokeRect(snap(left) + 0.5, 0.5, Math.max(snap(right - left) - 1, 1), height - 1);
});

function wholeGrid() {
  return gridFor(makeView(state.capture.start), BUCKETS);
}

const loadHits = oneAtATime(async () => {
  const [text, grid] = [state.search, wholeGrid()];
  hits = text ? (await ask('hits', {...grid, start: String(grid.start), text})).counts : [];
  drawSoon();
}, showError);

const loadStates = oneAtATime(async () => {
  const lines = linesOf(state.files).filter(({gpu}) => gpu !== null);
  const grid = wholeGrid();
  const shares = lines.length ? await askForStates(lines, grid) : [];
  const mean = (/** @type {number} */ at) =>
    shares.reduce((sum, bytes) => sum + bytes[at], 0) / 255 / (lines.length || 1);
  const sums = new Array(grid.buckets).fill(0);
  stacked = NOT_COMPUTING.map(own => sums.map((_, i) => sums[i] += mean(i * STATES.length + own)));
  drawSoon();
}, showError);

/** Zooms about the time under the pointer, to which the view first moves if it is elsewhere. */
function turnWheel(/** @type {WheelEvent} */ event) {
  const time = toTime(event.offsetX);
  const zooms = !event.shiftKey && Math.abs(event.deltaY) >= Math.abs(event.deltaX);
  if (zooms && (timeToPx(time, 1) < 0 || timeToPx(time, 1) > 1)) {
    update({view: makeView(time, -state.view.length / 2, state.view.length)});
  }
  onWheel(event, true, timeToPx(time, 1));
}

const load = oneAtATime(async () => {
  const grid = wholeGrid();
  activity = {...grid, ...await ask('overview', {...grid, start: String(grid.start)})};
  byId('overview-label').textContent = `${activity.busy.length ? 'GPU busy\n' : ''}Events, over ${
    duration(captureLength())}`;
  drawSoon();
}, showError);

/** What a drag from `x` does to the view. */
function gripAt(/** @type {number} */ x) {
  const [left, right] = viewInPx();
  if (state.view.length >= captureLength()) return 'draw';
  if (x < left - GRIP_PX || x > right + GRIP_PX) return 'draw';
  if (right - left < 4 * GRIP_PX) return 'move';
  return x < left + GRIP_PX ? 'left' : x > right - GRIP_PX ? 'right' : 'move';
}

function drag(/** @type {PointerEvent} */ down) {
  const fromX = down.offsetX;
  const grip = gripAt(fromX);
  const from = state.view;
  const fixed = grip === 'draw' ? toTime(fromX) :
    from.start + BigInt(grip === 'left' ? Math.round(from.length) : 0);
  let hasMoved = false;
  followDrag(down, ({offsetX: x}) => {
    hasMoved ||= Math.abs(x - fromX) > 2;
    if (!hasMoved) return;
    const movedNs = (x - fromX) / timeline.clientWidth * captureLength();
    if (grip === 'move') pan(movedNs / from.length, from);
    else update({view: viewAround(rangeBetween(fixed, toTime(x)), 1)});
  }, () => {
    if (!hasMoved) update({view: makeView(toTime(fromX), -from.length / 2, from.length)});
  });
}

export function startOverview() {
  const cursors = {draw: 'crosshair', move: 'grab', left: 'ew-resize', right: 'ew-resize'};
  canvas.onpointerdown = drag;
  canvas.onpointermove = event => {
    if (!event.buttons) canvas.style.cursor = cursors[gripAt(event.offsetX)];
  };
  canvas.addEventListener('wheel', turnWheel, {passive: false});
  watch(['view', 'selection', 'windows', 'theme'], drawSoon);
  new ResizeObserver(drawSoon).observe(canvas);
  watch(['search'], loadHits);
  // By then the first picture is there.
  watch(['unknown'], loadStates);
  load();
  loadHits();
}
