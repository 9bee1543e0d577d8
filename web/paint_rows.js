// Paints spans and graphs.
/** @import {Placed, Row, Series} from './types.js' */
/** @import {Lane} from './picture.js' */
import {snap} from './dom.js';
import {real} from './format.js';
import {lanesOf, levelsOf, picture, pictureTransform} from './picture.js';
import {LANE_PX, ROW_PADDING_PX, topOf} from './placement.js';
import {INK, colours, spanColour} from './theme.js';

const MIN_LABEL_PX = 22;
const LABEL_PADDING_PX = 4;
const NARROWEST_LETTER_PX = 3;

/** @param {CanvasRenderingContext2D} context @param {string} name @param {number} roomPx */
function fitted(context, name, roomPx) {
  const whole = name.replace(/^void /, '');
  let text = whole.slice(0, roomPx / NARROWEST_LETTER_PX);
  for (let width; text && (width = context.measureText(text).width) > roomPx;) {
    text = text.slice(0, Math.min(text.length - 1, text.length * roomPx / width));
  }
  return text === whole ? text : text.length > 3 ? `${text.slice(0, -2)}…` : '';
}

/**
 * @param {CanvasRenderingContext2D} context @param {Lane} lane @param {number} y
 * @param {number} widthPx @param {boolean} isRunState
 */
function paintLane(context, lane, y, widthPx, isRunState) {
  const {scale, offsetPx, bucketNs} = pictureTransform(widthPx);
  const hairline = 1 / devicePixelRatio;
  const [top, height] = isRunState ? [y + 4, LANE_PX - 9] : [y, LANE_PX - 1];
  for (let i = 0; i < lane.length; i++) {
    let start = lane.start(i);
    let end = lane.end(i);
    const isCrowd = lane.count(i) > 1;
    const isTiny = end - start < bucketNs;
    if (isCrowd) {
      start = Math.floor(start / bucketNs) * bucketNs;
      end = isTiny && scale < 1 ? start + bucketNs : end;
    }
    const left = snap(Math.max(start * scale + offsetPx, -1));
    const right = snap(Math.min(end * scale + offsetPx, widthPx + 1));
    if (right < 0 || left > widthPx) continue;
    // Sparse work is paler than work that fills its pixels.
    context.globalAlpha = lane.isDimmed(i) ? 0.13 : isTiny ? 0.65 + 0.35 * lane.fill(i) : 1;
    context.fillStyle = isRunState ? colours.busy : spanColour(lane.colour(i));
    const width = right - left;
    context.fillRect(left, top, width > 4 ? width - hairline : Math.max(width, isCrowd ? 0 : 1) ||
      hairline, height);
    if (width < MIN_LABEL_PX || lane.label(i) < 0 || isRunState) continue;
    context.globalAlpha = lane.isDimmed(i) ? 0.6 : 1;
    context.fillStyle = lane.isDimmed(i) ? colours.muted : INK;
    context.fillText(fitted(context, picture.labels[lane.label(i)], width - 2 * LABEL_PADDING_PX),
      left + LABEL_PADDING_PX, y + LANE_PX / 2);
  }
  context.globalAlpha = 1;
}

/** A graph's scale, which does not change with the view. */
function scaleOf(/** @type {Series} */ series) {
  const isPercentage = /%|\bpct/.test(series.name + series.unit) && series.most <= 100;
  return {least: Math.min(0, series.least), most: isPercentage ? 100 : Math.max(series.most, 0)};
}

/**
 * The mean is solid and the band up to the maximum is pale, so that spikes survive.
 * @param {CanvasRenderingContext2D} context @param {Placed} placed @param {Row} row
 * @param {Series} series @param {number} widthPx
 */
function paintSeries(context, placed, row, series, widthPx) {
  const levels = levelsOf(row) ?? [];
  const {scale, offsetPx, bucketNs} = pictureTransform(widthPx);
  const {least, most} = scaleOf(series);
  const bottom = topOf(placed) + placed.height - 1;
  const pxPerUnit = (placed.height - 4) / (most - least || 1);
  const zero = bottom + least * pxPerUnit;
  context.fillStyle = series.role === 'busy' || series.role === 'cores' ? colours.busy :
    colours.graph;
  for (const [field, alpha] of [[0, least < 0 ? 0.2 : 0], [1, 0.2], [2, 0.8]]) {
    context.globalAlpha = alpha;
    for (let i = 0, next = 1; alpha && 3 * i < levels.length; i = next++) {
      const value = levels[3 * i + field];
      while (levels[3 * next + field] === value) next++;
      const left = snap(Math.max(i * bucketNs * scale + offsetPx, 0));
      const right = snap(Math.min(next * bucketNs * scale + offsetPx, widthPx));
      if (value && right > left) context.fillRect(left, zero, right - left, -value * pxPerUnit);
    }
  }
  context.globalAlpha = 1;
  if (series.role === 'busy' || placed.row !== row) return;
  const text = real(most) + (series.role !== 'cores' ? '' : most === 1 ? ' core' : ' cores');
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
  row?.tracks.forEach(track => lanesOf(row, track).slice(0, placed.lanes).forEach((lane, number) =>
    paintLane(context, lane, top + ROW_PADDING_PX + number * LANE_PX, widthPx,
      track.kind === 'cpu')));
}
