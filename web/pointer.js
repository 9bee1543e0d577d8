// Dragging, clicking and the wheel on the timeline.
/** @import {Line} from './types.js' */
import {pick, selectTime, showSpot, takeAsRange, zoomTo} from './actions.js';
import {ask} from './api.js';
import {byId, followDrag, showError} from './dom.js';
import {hideTooltip, hover, lineAt, markAt, pieceAt, spanAt} from './hover.js';
import {lineNumberAt} from './paint_states.js';
import {patternsOfLine, patternsWithin, simplified} from './patterns.js';
import {
  RULER_PX, placement, rowWithId, rowsBetween, rowsTop, rulerBottom, seenPatterns,
} from './placement.js';
import {selectRange} from './selection.js';
import {state, update, watch} from './state.js';
import {canvas, revealRow} from './timeline.js';
import {pan, pxToTime, rangeBetween, timeToPx, zoom} from './view.js';

const DRAG_THRESHOLD_PX = 4;
const HANDLE_REACH_PX = 5;
const WHEEL_LINE_PX = 30;
const ZOOM_PER_PX = 0.003;
const PINCH_BOOST = 4;

/** Where the pointer last was across the canvas, from 0 to 1. */
export let anchor = 0.5;

/** The other edge of the range, if `x` is on one of its handles. */
function edgeOpposite(/** @type {number} */ x) {
  const {range} = state.selection;
  if (!range) return null;
  const [toStart, toEnd] =
    [range.start, range.end].map(time => Math.abs(timeToPx(time, canvas.clientWidth) - x));
  if (Math.min(toStart, toEnd) > HANDLE_REACH_PX) return null;
  return toStart < toEnd ? range.end : range.start;
}

/** The patterns of the rows from `fromY` to `toY`; none, which means all, from above them. */
function tracksBetween(/** @type {number} */ fromY, /** @type {number} */ toY) {
  const [top, bottom] = [Math.min(fromY, toY), Math.max(fromY, toY)];
  if (top < rowsTop()) return [];
  const rows = [
    ...placement.pinned.filter(({y, height}) => y + height > top && y <= bottom),
    ...bottom < placement.pinnedBottom ? [] :
      rowsBetween(Math.max(top, placement.pinnedBottom), bottom),
  ];
  const drawn = rows.flatMap(placed => !placed.shown?.lines.length ? placed.shown?.patterns ?? [] :
    placed.row.lines.slice(Math.max(lineNumberAt(placed, top), 0), lineNumberAt(placed, bottom) + 1)
      .flatMap(patternsOfLine));
  // Headings draw nothing, so a drag over them alone means what is under them.
  return simplified([drawn, rows.flatMap(({row}) => seenPatterns(row)),
    rows.flatMap(({row}) => patternsWithin(row))].find(patterns => patterns.length) ?? []);
}

/** Opens the rank of a line of the map. @param {Line} line */
function showLine({file, gpu}) {
  showSpot(null, rowWithId(`${file}/g${gpu}`)?.children[0] ?? rowWithId(`${file}`));
}

function click(/** @type {MouseEvent} */ event) {
  const hit = spanAt(event.offsetX, event.offsetY);
  const piece = pieceAt(event.offsetX, event.offsetY);
  const mark = markAt(event.offsetX, event.offsetY);
  const line = lineAt(event.offsetX, event.offsetY);
  if (hit) ask('span', hit.id).then(pick, showError);
  else if (line) showLine(line);
  else if (mark) selectTime(mark);
  else if (piece) revealRow(piece.row);
  else if (state.span || state.spot) update({span: null, spot: null});
}

function dragRange(/** @type {PointerEvent} */ down) {
  const {offsetX: fromX, offsetY: fromY} = down;
  const fixedEdge = edgeOpposite(fromX);
  const from = fixedEdge ?? pxToTime(fromX, canvas.clientWidth);
  followDrag(down, event => {
    if (!state.isDragging) {
      if (Math.abs(event.offsetX - fromX) < DRAG_THRESHOLD_PX) return;
      hideTooltip();
      update({isDragging: true});
    }
    const to = pxToTime(event.offsetX, canvas.clientWidth);
    if (to === from) return;
    selectRange(rangeBetween(from, to),
      fixedEdge === null ? tracksBetween(fromY, event.offsetY) : state.selection.tracks);
  }, event => {
    if (state.isDragging) update({isDragging: false});
    else if (event.type === 'pointerup') click(event);
  });
}

function dragView(/** @type {PointerEvent} */ down) {
  const from = state.view;
  const scroller = byId('timeline');
  const fromScroll = scroller.scrollTop;
  down.preventDefault();
  canvas.style.cursor = 'grabbing';
  followDrag(down, event => {
    pan((down.clientX - event.clientX) / canvas.clientWidth, from);
    scroller.scrollTop = fromScroll + down.clientY - event.clientY;
  });
}

/** @param {WheelEvent} event @param {boolean} zoomsAlone @param {number} at from 0 to 1 */
export function onWheel(event, zoomsAlone, at) {
  const unit = event.deltaMode === WheelEvent.DOM_DELTA_PIXEL ? 1 : WHEEL_LINE_PX;
  const [x, y] = [event.deltaX * unit, event.deltaY * unit];
  if (event.shiftKey || Math.abs(x) > Math.abs(y)) {
    pan((x || y) / canvas.clientWidth);
  } else if (zoomsAlone || event.ctrlKey || event.metaKey) {
    // A pinch arrives as Ctrl+wheel in much smaller steps than a wheel's.
    const boost = event.ctrlKey && Math.abs(y) < WHEEL_LINE_PX ? PINCH_BOOST : 1;
    zoom(Math.exp(y * boost * ZOOM_PER_PX), at);
  } else {
    return;
  }
  event.preventDefault();
}

export function startPointer() {
  canvas.addEventListener('pointerdown', event => {
    if (event.button === 1 || (event.button === 0 && event.shiftKey)) dragView(event);
    else if (event.button === 0) dragRange(event);
  });
  canvas.addEventListener('pointermove', event => {
    anchor = event.offsetX / canvas.clientWidth;
    if (event.buttons) return;
    const isOnSpan = hover(event);
    canvas.style.cursor = edgeOpposite(event.offsetX) !== null ? 'ew-resize' :
      isOnSpan ? 'pointer' : event.offsetY < RULER_PX ? 'text' : '';
  });
  canvas.addEventListener('pointerleave', hideTooltip);
  canvas.addEventListener('dblclick', event => {
    const hit = spanAt(event.offsetX, event.offsetY);
    if (hit) ask('span', hit.id).then(takeAsRange, showError);
    const part = pieceAt(event.offsetX, event.offsetY) ?? markAt(event.offsetX, event.offsetY);
    if (part) zoomTo(part);
  });
  canvas.addEventListener('wheel', event => {
    hideTooltip();
    onWheel(event, event.offsetY < rulerBottom(), event.offsetX / canvas.clientWidth);
  }, {passive: false});
  watch(['view'], hideTooltip);
}
