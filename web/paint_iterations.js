// Paints the ruler's lower half: a bar for each iteration, and as many numbers as fit.
/** @import {Mark} from './types.js' */
import {snap} from './dom.js';
import {LOOP_PX, RULER_PX} from './placement.js';
import {state} from './state.js';
import {colours} from './theme.js';
import {clamp, timeToPx} from './view.js';

const BAR_PX = 5;
const TEXT_PX = LOOP_PX - BAR_PX - 1;
const BAR_TOP = RULER_PX + TEXT_PX;
const LEAST_DIVIDED_PX = 4;
const LEAST_NOTABLE_PX = 2;
const NUMBER_PADDING_PX = 4;

/** @typedef {{mark: Mark, left: number, right: number}} Box */

/** @param {CanvasRenderingContext2D} context @param {Box[]} boxes */
function paintBars(context, boxes) {
  for (const {mark, left, right} of boxes) {
    const gapPx = mark.count === 1 && right - left >= LEAST_DIVIDED_PX ? 1 : 0;
    context.fillStyle = colours.iteration;
    context.fillRect(left + gapPx, BAR_TOP, right - left - gapPx, BAR_PX);
  }
  // Where nearly every mark holds an outlier, only their share tells the marks apart.
  const areRare = boxes.filter(({mark}) => mark.notable).length < boxes.length / 4;
  for (const {mark: {notable, count}, left, right} of boxes) {
    if (!notable) continue;
    const widthPx = Math.max(right - left, LEAST_NOTABLE_PX);
    const share = areRare ? 1 : (notable.outliers + notable.warmUp) / count;
    const barPx = Math.ceil(BAR_PX * share);
    context.fillStyle = notable.outliers ? colours.warning : colours.warm;
    context.fillRect(left, BAR_TOP + BAR_PX - barPx, widthPx, barPx);
    if (share < 1) continue;
    context.globalAlpha = 0.2;
    context.fillRect(left, RULER_PX, widthPx, TEXT_PX);
    context.globalAlpha = 1;
  }
}

/**
 * The boxes that get a number: all that are wide enough, then the roundest that have room.
 * @param {Box[]} boxes @param {number} roomPx
 */
function numberedBoxes(boxes, roomPx) {
  const chosen = boxes.filter(({left, right}) => right - Math.max(left, 0) >= roomPx);
  const [last] = boxes.slice(-1);
  const steps = [];
  for (let step = 10; step < 100 * (last.mark.first + 1); step *= 10) steps.unshift(step, step / 2);
  for (const step of steps) {
    const round = boxes.filter(({mark}) => mark.first % step === 0);
    round.forEach((box, i) => {
      const spacePx = round[i + 1] ? round[i + 1].left - box.left :
        box.left - (round[i - 1]?.left ?? -Infinity);
      if (spacePx >= 1.5 * roomPx && box.left >= 0 &&
          chosen.every(other => Math.abs(Math.max(other.left, 0) - box.left) >= roomPx)) {
        chosen.push(box);
      }
    });
  }
  return chosen;
}

/** @param {CanvasRenderingContext2D} context @param {number} widthPx */
export function paintIterations(context, widthPx) {
  context.fillStyle = colours.raised;
  context.fillRect(0, RULER_PX, widthPx, LOOP_PX);
  context.fillStyle = colours.line;
  context.fillRect(0, RULER_PX + LOOP_PX - 1, widthPx, 1);
  const toPx = (/** @type {bigint} */ time) =>
    snap(clamp(timeToPx(time, widthPx), -widthPx, 2 * widthPx));
  const boxes = (state.iterations?.marks ?? [])
    .map(mark => ({mark, left: toPx(mark.start), right: toPx(mark.end)}));
  if (!boxes.length) return;
  paintBars(context, boxes);
  const widest = String(boxes[boxes.length - 1].mark.first).replace(/./g, '0');
  const roomPx = context.measureText(widest).width + 2 * NUMBER_PADDING_PX;
  for (const {mark, left} of numberedBoxes(boxes, roomPx)) {
    context.fillStyle = colours.iteration;
    context.fillRect(left, RULER_PX + 2, 1, TEXT_PX - 2);
    context.fillStyle = colours.text;
    context.fillText(String(mark.first), Math.max(left, 0) + NUMBER_PADDING_PX,
      RULER_PX + TEXT_PX / 2 + 1);
  }
}
