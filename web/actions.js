// What keys, buttons and clicks do. Back undoes each.
/** @import {Range, Row, Span} from './types.js' */
import {ask} from './api.js';
import {toast} from './dom.js';
import {selectionParts} from './parts.js';
import {selectRange} from './selection.js';
import {state, update} from './state.js';
import {revealLane, revealRow} from './timeline.js';
import {makeView, rangeOf, viewAround, viewShowing} from './view.js';

const FOCUS_SHARE = 0.7;

/** The last jump between a launch and its work. @type {{from: Span, to: Span}?} */
let lastJump = null;

export function pick(/** @type {Span?} */ span) {
  update({span});
}

/** Picks a span and brings it into view. */
export function goTo(/** @type {Span} */ span) {
  update({span, spot: null, view: viewShowing(rangeOf(span))});
  revealLane(span);
}

export function zoomTo(/** @type {Range} */ range) {
  update({view: viewAround(range, FOCUS_SHARE)});
}

/** Marks a time, a row or both, and shows them. @param {Range?} range @param {Row?} row */
export function showSpot(range, row) {
  update({spot: {range, row: row?.id ?? ''}, span: null});
  if (range) zoomTo(range);
  revealRow(row);
}

/** Picks the span that starts next on the row, after the picked one or else in the view. */
export async function stepAlong(/** @type {Row} */ {file, tracks}, /** @type {boolean} */ back) {
  const {span, view} = state;
  const isOnRow = span?.file === file && tracks.some(({track}) => track === span.track);
  const edge = view.start + BigInt(back ? Math.ceil(view.length) : 0);
  const found = await ask('neighbour', {
    file, back, tracks: tracks.map(({track}) => ({track})),
    from: isOnRow ? {file, track: span.track, row: span.row} : span?.start ?? String(edge),
  });
  if (found.span) goTo(found.span);
  else toast(`This row has no ${back ? 'earlier' : 'later'} span.`);
}

export function focus() {
  const range = state.span ? rangeOf(state.span) : state.spot?.range ?? state.selection.range;
  if (range) zoomTo(range);
  if (state.span) revealLane(state.span);
}

export function fit() {
  update({view: makeView(state.capture.start)});
}

/** On all tracks, as the usual question is what else happened meanwhile. */
export function selectTime(/** @type {Range} */ {start, end}) {
  if (start === end) {
    toast('This event has no length.');
    return;
  }
  selectRange({start, end}, []);
}

export function takeAsRange(span = state.span) {
  if (span) selectTime(rangeOf(span));
}

/** Goes to a span that belongs to the picked one, from which jumpAcross() then comes back. */
export function jumpTo(/** @type {Span} */ to) {
  lastJump = state.span && {from: state.span, to};
  goTo(to);
}

export function jumpAcross() {
  const {span, details} = state;
  const to = span && lastJump?.to === span ? lastJump.from :
    details?.links[0] ?? details?.projections?.[0];
  if (to) jumpTo(to);
  else if (details) toast('The capture has no launch or GPU work for this span.');
}

/** First what is marked, then all that has a chip, then the search. */
export function clear() {
  const parts = selectionParts();
  if (state.span || state.spot) {
    update({span: null, spot: null});
  } else if (parts.length || state.metric) {
    const selection = parts.reduce((rest, {without}) => without(rest), state.selection);
    update({selection, windows: [], metric: ''});
  } else {
    update({search: ''});
  }
}
