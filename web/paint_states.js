// Paints the map of the ranks, and the parts of a Busy graph that are no computation.
/** @import {Line, Placed, Row} from './types.js' */
import {snap} from './dom.js';
import {ROW_PADDING_PX, linePx, topOf} from './placement.js';
import {AWAITED, NOT_COMPUTING, STATES, sharesOf, states} from './states.js';
import {colours, pixelOf} from './theme.js';
import {gridTransform} from './view.js';

/** A lower line has no room to stack the states, and mixes their colours. */
const LEAST_STACKED_PX = 6;

/** In a mixture, being waited for counts this many times, or nobody would see it. */
const AWAITED_WEIGHT = 4;

const scratch = document.createElement('canvas');

/** @param {ImageData} image a column for each bucket @param {number} top @param {number} height */
function stretch(/** @type {CanvasRenderingContext2D} */ context, image, top, height) {
  const {scale, offsetPx, bucketNs} = gridTransform(states, context.canvas.clientWidth);
  Object.assign(scratch, {width: image.width, height: image.height});
  scratch.getContext('2d')?.putImageData(image, 0, 0);
  context.imageSmoothingEnabled = false;
  context.drawImage(scratch, offsetPx, snap(top), image.width * bucketNs * scale, height);
}

/**
 * Stacks states from the bottom of a band of the image.
 * @param {Uint32Array} pixels of that band @param {Uint8Array} shares @param {number[]} which
 */
function stack(pixels, shares, which) {
  const {buckets} = states;
  const height = pixels.length / buckets;
  const paints = STATES.map(({colour}) => pixelOf(colours[colour], 1));
  for (let x = 0; x < buckets; x++) {
    let [filled, sum] = [0, 0];
    for (const own of which) {
      sum += shares[x * STATES.length + own];
      const top = Math.min(Math.round(sum * height / 255), height);
      for (; filled < top; filled++) pixels[(height - 1 - filled) * buckets + x] = paints[own];
    }
  }
}

/** @param {Uint32Array} pixels of a band of the image @param {Uint8Array} shares */
function mix(pixels, shares) {
  const {buckets} = states;
  const paints = [...STATES.map(({colour}) => colours[colour]), colours.ground]
    .map(colour => pixelOf(colour, 0));
  for (let x = 0; x < buckets; x++) {
    const awaited = Math.min(1, AWAITED_WEIGHT * shares[x * STATES.length + AWAITED] / 255);
    let pixel = 255 << 24;
    for (let shift = 0; shift < 24; shift += 8) {
      const ground = paints[STATES.length] >> shift & 255;
      const alarm = paints[AWAITED] >> shift & 255;
      let level = ground;
      for (let own = 0; own < AWAITED; own++) {
        level += ((paints[own] >> shift & 255) - ground) * shares[x * STATES.length + own] / 255;
      }
      pixel |= Math.max(0, Math.min(level + (alarm - level) * awaited, 255)) << shift;
    }
    for (let at = x; at < pixels.length; at += buckets) pixels[at] = pixel;
  }
}

/** The image is kept, as a view often pans without new data. */
let map = {image: new ImageData(1, 1), shares: {}, ground: ''};

function mapImage(/** @type {Row} */ row) {
  if (map.shares === states.shares && map.ground === colours.ground) return map.image;
  const [{buckets}, height] = [states, linePx(row)];
  const image = new ImageData(buckets, height * row.lines.length);
  row.lines.forEach((line, i) => {
    const shares = sharesOf(line);
    const isStacked = height >= LEAST_STACKED_PX;
    const band = new Uint32Array(image.data.buffer, 4 * buckets * height * i,
      buckets * (height - Number(isStacked)));
    if (shares && isStacked) {
      stack(band, shares, [...STATES.keys()].slice(0, AWAITED));
      stack(band, shares, [AWAITED]);
    } else if (shares) {
      mix(band, shares);
    }
  });
  map = {image, shares: states.shares, ground: colours.ground};
  return image;
}

/** @param {CanvasRenderingContext2D} context @param {Placed} placed */
export function paintMap(context, placed) {
  if (!states.buckets) return;
  const image = mapImage(placed.row);
  stretch(context, image, topOf(placed) + ROW_PADDING_PX, image.height);
}

/**
 * @param {CanvasRenderingContext2D} context @param {Line} line
 * @param {number} top @param {number} height of the graph at 100%
 */
export function paintBusyStates(context, line, top, height) {
  const shares = sharesOf(line);
  if (!shares) return;
  const image = new ImageData(states.buckets, height);
  stack(new Uint32Array(image.data.buffer), shares, NOT_COMPUTING);
  stretch(context, image, top, height);
}

/** The line of the map at a height of the canvas. @param {Placed} placed @param {number} y */
export function lineNumberAt(placed, y) {
  return Math.floor((y - topOf(placed) - ROW_PADDING_PX) / linePx(placed.row));
}
