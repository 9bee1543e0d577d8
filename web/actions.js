// What keys, buttons and clicks do. Back undoes each.
/** @import {Range, Span} from './types.js' */
import {checkpoint} from './address.js';
import {toast} from './dom.js';
import {selectRange} from './selection.js';
import {state, update} from './state.js';
import {revealLane} from './timeline.js';
import {makeView, rangeOf, viewAround, viewShowing} from './view.js';

const FOCUS_SHARE = 0.7;

export function pick(/** @type {Span?} */ span) {
  checkpoint();
  update({span});
}

/** Picks a span and brings it into view. */
export function goTo(/** @type {Span} */ span) {
  checkpoint();
  update({span, view: viewShowing(rangeOf(span))});
  revealLane(span);
}

export function zoomTo(/** @type {Range} */ range) {
  checkpoint();
  update({view: viewAround(range, FOCUS_SHARE)});
}

export function focus() {
  const range = state.span ? rangeOf(state.span) : state.selection.range;
  if (range) zoomTo(range);
  if (state.span) revealLane(state.span);
}

export function fit() {
  checkpoint();
  update({view: makeView(state.capture.start)});
}

/** On all tracks, as the usual question is what else happened meanwhile. */
export function selectTime(/** @type {Range} */ {start, end}) {
  if (start === end) {
    toast('This event has no length.');
    return;
  }
  checkpoint();
  selectRange({start, end}, []);
}

export function takeAsRange(span = state.span) {
  if (span) selectTime(rangeOf(span));
}

export function jumpAcross() {
  if (state.details?.links.length) goTo(state.details.links[0]);
  else if (state.details) toast('The capture has no launch or GPU work for this span.');
}

export function clear() {
  if (state.span) {
    pick(null);
    return;
  }
  checkpoint();
  selectRange(null, []);
}
