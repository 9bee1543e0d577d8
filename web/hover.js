// What is under the pointer, and its tooltip.
/** @import {Line, Mark, Piece, Placed, Range, Row, Span, SpanId} from './types.js' */
import {ask, oneAtATime} from './api.js';
import {byId, make, showError} from './dom.js';
import {count, counted, cut, duration, exactTime, percent, withUnit} from './format.js';
import {loopOwner, markNear} from './iterations.js';
import {fullLabel, lineName} from './labels.js';
import {lineNumberAt} from './paint_states.js';
import {currentPath, pieceIn} from './path.js';
import {lanesOf, levelsOf, pictureTransform} from './picture.js';
import {
  LANE_PX, ROW_PADDING_PX, RULER_PX, linePx, rowAt, rowsTop, rulerBottom, topOf,
} from './placement.js';
import {state} from './state.js';
import {AWAITED, STATES, sharesAt} from './states.js';
import {canvas} from './timeline.js';
import {unknownIn} from './unknown.js';
import {clamp, pxToTime} from './view.js';

const REACH_PX = 3;
const MOST_NAME_LETTERS = 300;

/** @typedef {{id: SpanId, kind: string, range: Range, count: number}} Hit */

const tooltip = byId('tooltip');

/** @type {{event: MouseEvent, hit: Hit}?} */
let hovered = null;
/** @type {{key: string, span: Span?}} */
let named = {key: '', span: null};

/** The drawn span that is nearest to a point of the canvas. @param {number} x @param {number} y */
export function spanAt(x, y) {
  const placed = rowAt(y);
  const row = placed?.shown;
  if (!placed || !row || !byId('lost').hidden) return null;
  const {scale, offsetPx, bucketNs} = pictureTransform(canvas.clientWidth);
  const depth = Math.floor((y - topOf(placed) - ROW_PADDING_PX) / LANE_PX);
  let [nearest, heaviest] = [REACH_PX, 0];
  /** @type {Hit?} */
  let hit = null;
  for (const track of row.tracks) {
    const lane = lanesOf(row, track)[clamp(depth, 0, placed.lanes - 1)];
    for (let i = 0; lane && i < lane.length; i++) {
      const distance = Math.floor(Math.max(0, lane.start(i) * scale + offsetPx - x,
        x - lane.end(i) * scale - offsetPx));
      if (distance > nearest) continue;
      if (distance === nearest && lane.weight(i, bucketNs) < heaviest) continue;
      [nearest, heaviest] = [distance, lane.weight(i, bucketNs)];
      hit = {
        id: {file: row.file, track: track.track, row: lane.row(i)},
        kind: track.kind, range: lane.range(i), count: lane.count(i),
      };
    }
  }
  return hit;
}

/** The piece at a point of the critical path's row. @param {number} x @param {number} y */
export function pieceAt(x, y) {
  const [start, end] = [x, x + 1].map(px => pxToTime(px, canvas.clientWidth));
  return y >= rulerBottom() && y < rowsTop() ? pieceIn({start, end}) : null;
}

/**
 * The line of the map of the ranks at a point; among thin ones, an awaited one nearby.
 * @param {number} x @param {number} y @returns {Line?}
 */
export function lineAt(x, y) {
  const placed = rowAt(y);
  const lines = placed?.shown?.lines;
  if (!placed || !lines?.length) return null;
  const reach = linePx(placed.row) <= REACH_PX ? REACH_PX : 0;
  const isAwaited = (/** @type {Line} */ line) => sharesAt(line, x, canvas.clientWidth)[AWAITED];
  const near = lines.slice(Math.max(lineNumberAt(placed, y - reach), 0),
    lineNumberAt(placed, y + reach) + 1);
  return near.find(isAwaited) ?? lines[lineNumberAt(placed, y)] ?? null;
}

/** The iterations at a point of the ruler. @param {number} x @param {number} y */
export function markAt(x, y) {
  return y >= RULER_PX && y < rulerBottom() ? markNear(x, canvas.clientWidth) : null;
}

/** @param {MouseEvent} event @param {string} title @param {string[]} lines */
function show(event, title, lines) {
  tooltip.replaceChildren(make('b', {}, title),
    ...lines.filter(Boolean).map(line => make('div', {className: 'muted'}, line)));
  tooltip.hidden = false;
  const x = Math.min(event.clientX + 14, innerWidth - tooltip.offsetWidth - 6);
  const below = event.clientY + 18;
  const y = below + tooltip.offsetHeight < innerHeight ? below :
    event.clientY - tooltip.offsetHeight - 8;
  tooltip.style.translate = `${x}px ${y}px`;
}

// A picture has no names for spans too narrow for a label, so the server is asked.
const describeHovered = oneAtATime(async () => {
  const id = hovered?.hit.id;
  if (id && named.key !== JSON.stringify(id)) {
    named = {key: JSON.stringify(id), span: await ask('span', id)};
  }
  if (!hovered || !named.span || named.key !== JSON.stringify(hovered.hit.id)) return;
  const {kind, range, count: crowd} = hovered.hit;
  const {shortName, class: classNumber} = named.span;
  const sort = kind === 'kernel' ? `kernel, class ${state.classes[classNumber - 1]}` : kind;
  show(hovered.event, cut(shortName, MOST_NAME_LETTERS), [
    `${duration(range.end - range.start)} · ${sort} · from ${exactTime(range.start)}`,
    crowd > 1 ? `The longest of ${count(crowd)} spans here; zoom in for the others` : '',
  ]);
}, showError);

/** "computing 60%, waiting for a rank 25%". @param {Line} line @param {number} x */
function listStates(line, x) {
  return sharesAt(line, x, canvas.clientWidth).slice(0, AWAITED)
    .flatMap((share, i) => share ? `${STATES[i].text} ${Math.round(100 * share)}%` : []).join(', ');
}

/** @param {MouseEvent} event @param {Line} line */
function describeLine(event, line) {
  const shares = sharesAt(line, event.offsetX, canvas.clientWidth);
  const time = pxToTime(event.offsetX, canvas.clientWidth);
  const name = lineName(line);
  show(event, name[0].toUpperCase() + name.slice(1), [
    listStates(line, event.offsetX) || (shares.length ? 'no GPU work' : ''),
    shares[AWAITED] ? `Others wait for it, ${Math.round(100 * shares[AWAITED])}% of this time` : '',
    `at ${exactTime(time)} · click to see its rows`,
  ]);
}

/** @param {MouseEvent} event @param {Row} row */
function describeLevel(event, row) {
  const {scale, offsetPx, bucketNs} = pictureTransform(canvas.clientWidth);
  const first = 3 * Math.floor((event.offsetX - offsetPx) / scale / bucketNs);
  const [least, most, mean] = (first >= 0 && levelsOf(row)?.subarray(first, first + 3)) || [];
  if (!Number.isFinite(mean)) return false;
  const isBusy = row.series?.role === 'busy';
  const unit = row.series?.role === 'cores' ? 'cores' : row.series?.unit || row.hint;
  const [from, to] = [0, 1].map(px => pxToTime(event.offsetX + px, canvas.clientWidth));
  const isUnknown = mean < 100 && unknownIn(row).some(({start, end}) => start <= to && end > from);
  const level = !isBusy ? withUnit(mean, unit) : !isUnknown ? percent(mean) :
    mean ? `at least ${percent(mean)}` : 'unknown';
  show(event, `${row.label}: ${level}`, [
    isUnknown ? 'GPU work that the capture lacks may have run here' : '',
    least < most && !isBusy ?
      `Mean of this pixel; from ${withUnit(least, unit)} to ${withUnit(most, unit)}` : '',
    isBusy ? listStates({file: row.file, gpu: row.series?.gpu ?? null}, event.offsetX) : '',
    `at ${exactTime(from)}`,
  ]);
  return true;
}

/** @param {MouseEvent} event @param {Piece} piece */
function describePiece(event, {name, cause, start, times, row, isInferred, count: joined}) {
  const total = times.reduce((sum, time) => sum + time);
  const shares = (currentPath()?.causes ?? []).map((own, i) => ({own, time: times[i]}))
    .filter(({time}) => time).sort((a, b) => b.time - a.time)
    .map(({own, time}) => `${own} ${percent(100 * time / total)}`);
  const title = cut(name || cause, MOST_NAME_LETTERS);
  show(event, joined > 1 ? `${count(joined)} pieces of the path; zoom in for each` : title, [
    `${duration(total)} · ${joined > 1 ? shares.join(', ') : cause} · from ${exactTime(start)}`,
    joined > 1 && name ? `The longest is ${title}` : '',
    row ? `${fullLabel(row)}${row.children.length ? ` ${row.hint}` : ''}` : '',
    isInferred ? 'Rests on a wait that was inferred from timing' : '',
  ]);
}

/** @param {MouseEvent} event @param {Mark} mark */
function describeMark(event, {first, count: joined, start, end, notable}) {
  const loop = state.iterations?.loop;
  const owner = loopOwner() && ` of ${loopOwner()}`;
  const reason = cut(notable?.reason ?? '', MOST_NAME_LETTERS);
  const median = `the median is ${duration(BigInt(loop?.median ?? 0))}`;
  if (joined === 1) {
    show(event, `Iteration ${first}${owner}`, [
      `${duration(end - start)} · from ${exactTime(start)} · ${median}`,
      notable?.outliers ? `outlier${reason && ': '}${reason}` : reason,
      first + 1 === loop?.count ? 'The last one ends with its own work' : '',
    ]);
    return;
  }
  const which = notable && notable.warmUp + notable.outliers > 1 ? 'The longest of those' : 'That';
  show(event, `Iterations ${first} to ${first + joined - 1}${owner}; zoom in for each`, [
    `${duration(Number(end - start) / joined)} on average · from ${exactTime(start)} · ${median}`,
    notable?.warmUp ? `${count(notable.warmUp)} of warm-up` : '',
    notable?.outliers ? counted(notable.outliers, 'outlier') : '',
    notable ? `${which} is ${notable.index}, with ${
      duration(BigInt(notable.duration))}${reason && ' · '}${reason}` : '',
  ]);
}

export function hideTooltip() {
  hovered = null;
  tooltip.hidden = true;
}

/** Returns whether something that can be clicked is under the pointer. */
export function hover(/** @type {MouseEvent} */ event) {
  const hit = spanAt(event.offsetX, event.offsetY);
  /** @type {Placed | undefined} */
  const placed = rowAt(event.offsetY);
  hovered = hit && {event, hit};
  const piece = pieceAt(event.offsetX, event.offsetY);
  const mark = markAt(event.offsetX, event.offsetY);
  const line = lineAt(event.offsetX, event.offsetY);
  if (hit) describeHovered();
  else if (line) describeLine(event, line);
  else if (mark) describeMark(event, mark);
  else if (piece) describePiece(event, piece);
  else if (!placed?.shown?.series || !describeLevel(event, placed.shown)) hideTooltip();
  return Boolean(hit ?? piece ?? mark ?? line);
}
