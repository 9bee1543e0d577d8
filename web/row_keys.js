// The keys that move from row to row, and along a row from span to span.
/** @import {Placed} from './types.js' */
import {stepAlong} from './actions.js';
import {byId, showError, toast} from './dom.js';
import {canFold, chooseTracks, focusedLabel, fold, pin} from './labels.js';
import {isFolded, placeOf, placement, rowOfSpan, rowsBetween} from './placement.js';
import {state} from './state.js';
import {canvas, focusLabel} from './timeline.js';

/** Each step starts where the last one ended, so they take turns. */
let steps = Promise.resolve();

function inView() {
  return rowsBetween(placement.pinnedBottom, canvas.clientHeight);
}

/** The row with the focus, or else that of the picked span. */
function currentRow() {
  const label = focusedLabel();
  if (!label) return placeOf((state.span && rowOfSpan(state.span)) ?? null);
  return (byId('labels').contains(label) ? placement.scrolling : placement.pinned)
    .find(({row}) => row.id === label.dataset.row) ?? null;
}

/** @param {number} rows downwards */
function move(rows) {
  const all = [...placement.pinned, ...placement.scrolling];
  const from = currentRow();
  const at = all.indexOf(from ?? inView()[0]) + (from || Math.abs(rows) > 1 ? rows : 0);
  if (all.length) focusLabel(all[Math.max(0, Math.min(at, all.length - 1))]);
}

function step(/** @type {boolean} */ back) {
  steps = steps.then(async () => {
    const row = currentRow()?.shown ?? inView().find(({shown}) => shown?.tracks.length)?.shown;
    if (row?.tracks.length) await stepAlong(row, back);
    else toast('This row has no spans to step through.');
  }).catch(showError);
}

/** On a group, the arrows fold and unfold. @param {boolean} back */
function sideways(back) {
  const row = focusedLabel() && currentRow()?.row;
  if (!row?.children.length && !row?.lines.length) step(back);
  else if (isFolded(row) !== back) fold(row);
}

/** What a key does with the focus on a label itself. @param {KeyboardEvent} event */
function actOnLabel({key, ctrlKey, metaKey, shiftKey}, /** @type {Placed} */ {row}) {
  const adds = ctrlKey || metaKey || shiftKey;
  if (key === ' ' && canFold(row)) fold(row);
  else if (row.lines.length || (row.children.length && !adds)) fold(row);
  else chooseTracks(row, adds);
}

/** Returns whether the key was one of these. The panel keeps its arrow keys for scrolling. */
export function onRowKey(/** @type {KeyboardEvent} */ event) {
  const current = currentRow();
  if (current && event.target === focusedLabel() && ['Enter', ' '].includes(event.key)) {
    actOnLabel(event, current);
    return true;
  }
  const page = Math.max(inView().length - 2, 2);
  const isInPanel = byId('panel').contains(/** @type {Node} */ (event.target));
  const action = new Map(/** @type {[string, () => void][]} */ ([
    [',', () => step(true)], ['.', () => step(false)],
    ['p', () => current && !current.row.children.length && pin(current.row)],
    ...isInPanel ? [] : [
      ['arrowup', () => move(-1)], ['arrowdown', () => move(1)],
      ['pageup', () => move(-page)], ['pagedown', () => move(page)],
      ['home', () => move(-Infinity)], ['end', () => move(Infinity)],
      ['arrowleft', () => sideways(true)], ['arrowright', () => sideways(false)],
    ],
  ])).get(event.key.toLowerCase());
  if (!action || event.ctrlKey || event.metaKey) return false;
  action();
  return true;
}
