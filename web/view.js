// Between times and pixels. A time is a bigint; only its distance from the view is a number.
/** @import {Range, View} from './types.js' */
import {state, update} from './state.js';

const MIN_LENGTH_NS = 10;

/** @param {number} value @param {number} least @param {number} most */
export function clamp(value, least, most) {
  return Math.max(least, Math.min(most, value));
}

export function captureLength() {
  return Number(state.capture.end - state.capture.start);
}

/** The view from `offsetNs` after `base`, moved and cut to lie within the capture. */
export function makeView(/** @type {bigint} */ base, offsetNs = 0, lengthNs = captureLength()) {
  const length = clamp(lengthNs, MIN_LENGTH_NS, captureLength());
  const start = base + BigInt(Math.floor(offsetNs));
  const latest = state.capture.end - BigInt(Math.ceil(length));
  if (start < state.capture.start || latest <= state.capture.start) {
    return {start: state.capture.start, fraction: 0, length};
  }
  return start >= latest ? {start: latest, fraction: Math.ceil(length) - length, length} :
    {start, fraction: offsetNs - Math.floor(offsetNs), length};
}

/** @param {bigint} time @param {number} widthPx @param {View} view */
export function timeToPx(time, widthPx, view = state.view) {
  return (Number(time - view.start) - view.fraction) / view.length * widthPx;
}

/**
 * The nearest time within the view.
 * @param {number} px
 * @param {number} widthPx
 * @param {View} view
 */
export function pxToTime(px, widthPx, view = state.view) {
  const time =
    view.start + BigInt(Math.round(view.fraction + clamp(px / widthPx, 0, 1) * view.length));
  return time > state.capture.end ? state.capture.end : time;
}

/** @param {number} factor of the length @param {number} anchor what stays put, from 0 to 1 */
export function zoom(factor, anchor) {
  const {start, fraction, length} = state.view;
  const zoomed = clamp(length * factor, MIN_LENGTH_NS, captureLength());
  update({view: makeView(start, fraction + (length - zoomed) * anchor, zoomed)});
}

/** @param {number} share of the view's length */
export function pan(share, from = state.view) {
  update({view: makeView(from.start, from.fraction + from.length * share, from.length)});
}

/** @param {Range} range @param {number} share of the width that it gets */
export function viewAround(range, share) {
  const inner = Number(range.end - range.start);
  const length = Math.max(inner / share, inner ? MIN_LENGTH_NS : Math.min(state.view.length, 1e5));
  return makeView(range.start, (inner - length) / 2, length);
}

/** The view, changed only as much as it takes to make the range out. @param {Range} range */
export function viewShowing(range) {
  const [left, right] = [timeToPx(range.start, 1), timeToPx(range.end, 1)];
  if (range.end > range.start && right - left < 0.004) return viewAround(range, 0.05);
  if (left >= 0 && right <= 1) return state.view;
  return viewAround(range, clamp(right - left, 0.004, 0.8));
}

/** The view, and `margin` of it on each side, within the capture. @returns {Range} */
export function aroundView(/** @type {number} */ margin) {
  const {view, capture} = state;
  const start = view.start - BigInt(Math.ceil(view.length * margin));
  const end = view.start + BigInt(Math.ceil(view.fraction + view.length * (1 + margin)));
  return {
    start: start < capture.start ? capture.start : start,
    end: end > capture.end ? capture.end : end,
  };
}

/** @param {{start: string, end: string}} span @returns {Range} */
export function rangeOf(span) {
  return {start: BigInt(span.start), end: BigInt(span.end)};
}

/** @param {bigint} a @param {bigint} b @returns {Range} */
export function rangeBetween(a, b) {
  return a < b ? {start: a, end: b} : {start: b, end: a};
}

/** Buckets of a power of two that cover the view and `margin` of it on each side. */
export function gridFor(/** @type {View} */ view, /** @type {number} */ widthPx, margin = 0) {
  const shift = Math.max(0, Math.ceil(Math.log2(view.length / clamp(widthPx, 64, 8000))));
  const marginNs = BigInt(Math.ceil(view.length * margin));
  const from = view.start - marginNs < state.capture.start ? state.capture.start :
    view.start - marginNs;
  const wanted = view.start + BigInt(Math.ceil(view.length)) + marginNs;
  const to = wanted > state.capture.end ? state.capture.end : wanted;
  // Buckets keep their places while the view pans, so the picture does not shimmer.
  const start = from >> BigInt(shift) << BigInt(shift);
  return {start, shift, buckets: Number(to - start >> BigInt(shift)) + 1};
}

/** @typedef {{start: bigint, shift: number, buckets: number}} Grid */

/** Whether data on the first grid serves for the second. @param {Grid} held @param {Grid} needed */
export function gridHolds(held, needed) {
  const end = (/** @type {Grid} */ {start, shift, buckets}) =>
    start + (BigInt(buckets) << BigInt(shift));
  return needed.shift === held.shift && needed.start >= held.start && end(needed) <= end(held);
}

/**
 * Turns times from a grid's start into pixels of the view, as ns * scale + offsetPx.
 * @param {Grid} grid @param {number} widthPx
 */
export function gridTransform({start, shift}, widthPx) {
  const scale = widthPx / state.view.length;
  const offsetPx = (Number(start - state.view.start) - state.view.fraction) * scale;
  return {scale, offsetPx, bucketNs: 2 ** shift};
}
