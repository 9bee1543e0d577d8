// Paints spans and graphs.
/** @import {Placed, Row, Series} from './types.js' */
/** @import {Lane} from './picture.js' */
import {snap} from './dom.js';
import {withUnit} from './format.js';
import {paintBusyStates, paintMap} from './paint_states.js';
import {lanesOf, levelsOf, picture, pictureTransform} from './picture.js';
import {LANE_PX, ROW_PADDING_PX, topOf} from './placement.js';
import {isKindChosen} from './selection.js';
import {state} from './state.js';
import {INK, colours, pixelOf, spanColour} from './theme.js';

const MIN_LABEL_PX = 22;
const LABEL_PADDING_PX = 4;
const NARROWEST_LETTER_PX = 3;
const RUN_STATE_INSET_PX = 4;

/** What many names begin with, and a label that lacks room therefore drops first. */
const SHARED_START = /^(?:\[CUDA (?:memcpy )?(.*)\]$|(?:\w+::)+|cuda(?=[A-Z]))/;

/** One line of pixels for each lane of a row, which is then stretched to the lane's height. */
const lines = document.createElement('canvas');

/** @param {CanvasRenderingContext2D} context @param {string} name @param {number} roomPx */
export function fitted(context, name, roomPx) {
  const fits =
    name.length * NARROWEST_LETTER_PX < roomPx && context.measureText(name).width <= roomPx;
  const whole = fits ? name : name.replace(SHARED_START, '$1');
  let text = whole.slice(0, roomPx / NARROWEST_LETTER_PX);
  for (let width; text && (width = context.measureText(text).width) > roomPx;) {
    text = text.slice(0, Math.min(text.length - 1, text.length * roomPx / width));
  }
  return text === whole ? text : text.length > 3 ? `${text.slice(0, -2)}…` : '';
}

/**
 * Fills a line of screen pixels, which is faster than a rectangle for each span.
 * @param {Uint32Array} pixels @param {Uint8Array} weights of what each pixel has so far
 * @param {Lane} lane @param {boolean} isRunState @param {boolean} isPale
 */
function rasterise(pixels, weights, lane, isRunState, isPale) {
  const {scale, offsetPx, bucketNs} = pictureTransform(pixels.length);
  const thinnest = Math.round(devicePixelRatio);
  const isSought = Boolean(state.search || state.selection.name);
  for (let i = 0; i < lane.length; i++) {
    let start = lane.start(i);
    let end = lane.end(i);
    const isCrowd = lane.count(i) > 1;
    const isTiny = end - start < bucketNs;
    if (isCrowd) {
      start = Math.floor(start / bucketNs) * bucketNs;
      end = isTiny && picture.shift ? start + bucketNs : end;
    }
    const left = Math.round(start * scale + offsetPx);
    const width = Math.round(end * scale + offsetPx) - left;
    const right = left + (width > 4 * thinnest ? width - 1 : Math.max(width, thinnest));
    // Sparse work is paler than work that fills its pixels.
    const alpha = isPale || lane.isDimmed(i) ? 0.16 :
      isTiny && !isSought ? 0.6 + 0.4 * lane.fill(i) : 1;
    const colour = isRunState ? colours.busy : spanColour(lane.colour(i), lane.class(i));
    const pixel = pixelOf(colour, alpha);
    const weight = isPale ? 0 : lane.weight(i, bucketNs);
    for (let x = Math.max(left, 0), stop = Math.min(right, pixels.length); x < stop; x++) {
      if (weight < weights[x]) continue;
      weights[x] = weight;
      pixels[x] = pixel;
    }
  }
}

/**
 * @param {CanvasRenderingContext2D} context @param {Lane} lane @param {number} y
 * @param {number} widthPx
 */
function paintLabels(context, lane, y, widthPx) {
  const {scale, offsetPx} = pictureTransform(widthPx);
  for (let i = 0; i < lane.length; i++) {
    if (lane.label(i) < 0) continue;
    const left = Math.max(lane.start(i) * scale + offsetPx, 0);
    const width = Math.min(lane.end(i) * scale + offsetPx, widthPx) - left;
    if (width < MIN_LABEL_PX) continue;
    context.fillStyle = lane.isDimmed(i) ? colours.muted : INK;
    context.fillText(fitted(context, picture.labels[lane.label(i)], width - 2 * LABEL_PADDING_PX),
      snap(left) + LABEL_PADDING_PX, y + LANE_PX / 2);
  }
}

/**
 * @param {CanvasRenderingContext2D} context @param {Placed} placed @param {Row} row
 * @param {number} widthPx
 */
function paintSpans(context, placed, row, widthPx) {
  const {width} = context.canvas;
  const isRunState = row.tracks[0].kind === 'cpu';
  const lanesAt = (/** @type {number} */ depth) =>
    row.tracks.flatMap(track => lanesOf(row, track)[depth] ?? []);
  const image = new ImageData(width, placed.lanes);
  for (let depth = 0; depth < placed.lanes; depth++) {
    const pixels = new Uint32Array(image.data.buffer, 4 * width * depth, width);
    const weights = new Uint8Array(width);
    for (const track of row.tracks) {
      const lane = lanesOf(row, track)[depth];
      if (lane) rasterise(pixels, weights, lane, isRunState, !isKindChosen(track.kind));
    }
  }
  if (lines.width !== width || lines.height < placed.lanes) {
    Object.assign(lines, {width, height: placed.lanes});
  }
  lines.getContext('2d')?.putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  const inset = isRunState ? RUN_STATE_INSET_PX : 0;
  for (let depth = 0; depth < placed.lanes; depth++) {
    const y = topOf(placed) + ROW_PADDING_PX + depth * LANE_PX;
    context.drawImage(lines, 0, depth, width, 1,
      0, snap(y + inset), width / devicePixelRatio, snap(LANE_PX - 1 - 2 * inset));
    if (!isRunState) lanesAt(depth).forEach(lane => paintLabels(context, lane, y, widthPx));
  }
}

/** A graph's scale, which does not change with the view. All percentages share one. */
function scaleOf(/** @type {Series} */ {role, name, unit, least, most}) {
  const isPercentage = role === 'busy' || /%/.test(name + unit);
  return {least: Math.min(0, least), most: isPercentage ? 100 : Math.max(most, 0), isPercentage};
}

/**
 * The mean is solid and the band up to the maximum is pale, so that spikes survive.
 * @param {CanvasRenderingContext2D} context @param {Placed} placed @param {Row} row
 * @param {Series} series @param {number} widthPx
 */
function paintSeries(context, placed, row, series, widthPx) {
  const levels = levelsOf(row) ?? [];
  const {scale, offsetPx, bucketNs} = pictureTransform(widthPx);
  const {least, most, isPercentage} = scaleOf(series);
  const bottom = topOf(placed) + placed.height - 1;
  const pxPerUnit = (placed.height - 4) / (most - least || 1);
  const zero = bottom + least * pxPerUnit;
  const isMetric = series.role !== 'busy' && series.role !== 'cores';
  context.fillStyle = isMetric ? colours.graph : colours.busy;
  for (const [field, alpha] of [[0, least < 0 ? 0.2 : 0], [1, 0.2], [2, 0.8]]) {
    context.globalAlpha = alpha;
    for (let i = 0, next = 1; alpha && 3 * i < levels.length; i = next++) {
      const value = levels[3 * i + field];
      while (levels[3 * next + field] === value) next++;
      const left = snap(Math.max(i * bucketNs * scale + offsetPx, 0));
      const right = snap(Math.min(next * bucketNs * scale + offsetPx, widthPx));
      // A metric of 0 leaves a line, which tells it from a time without samples.
      const height = -Math.min(value, most) * pxPerUnit;
      const showsZero = isMetric && field === 2 && Math.abs(height) < 1;
      if (right > left) context.fillRect(left, zero, right - left, showsZero ? -1 : height);
    }
  }
  context.globalAlpha = 1;
  if (series.role === 'busy') {
    const height = placed.height - 4;
    paintBusyStates(context, {file: row.file, gpu: series.gpu}, bottom - height, height);
  }
  if (series.role === 'busy' || placed.row !== row) return;
  const unit = series.role !== 'cores' ? series.unit || row.hint :
    most === 1 ? 'core' : 'cores';
  const text = isPercentage ? '100%' : withUnit(most, unit);
  context.globalAlpha = 0.75;
  context.fillStyle = colours.ground;
  context.fillRect(0, topOf(placed), context.measureText(text).width + 8, 14);
  context.globalAlpha = 1;
  context.fillStyle = colours.muted;
  context.fillText(text, 4, topOf(placed) + 8);
}

/** @param {CanvasRenderingContext2D} context @param {Placed} placed @param {number} widthPx */
export function paintRow(context, placed, widthPx) {
  const top = topOf(placed);
  const isGroup = placed.row.children.length > 0;
  if (isGroup) {
    context.fillStyle = colours.raised;
    context.fillRect(0, top, widthPx, placed.height);
  }
  context.fillStyle = isGroup ? colours.line : colours.grid;
  context.fillRect(0, top + placed.height - 1, widthPx, 1);
  const row = placed.shown;
  if (row?.series) paintSeries(context, placed, row, row.series, widthPx);
  else if (row?.lines.length) paintMap(context, placed);
  else if (row) paintSpans(context, placed, row, widthPx);
}
