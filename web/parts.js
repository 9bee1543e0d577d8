// The selection as parts that can each be named and taken away: the chips.
/** @import {Scope, Selection} from './types.js' */
import {cut, exactTime} from './format.js';
import {typedName} from './name_filter.js';
import {scoped, selectionWords} from './selection.js';
import {state, update} from './state.js';

const MOST_LETTERS = 48;

/** @typedef {{text: string, title: string, without: (selection: Selection) => Selection}} Part */

/** These have controls of their own, and hide nothing by themselves. */
const SETTINGS = ['--fold-names', '--edges'];

/** @returns {Part[]} */
export function selectionParts() {
  const {range, tracks, name, flags} = state.selection;
  /** @param {string} text @param {string} title @param {Partial<Selection>} cleared */
  const part = (text, title, cleared) => ({
    text: cut(text, MOST_LETTERS), title,
    without: (/** @type {Selection} */ selection) => ({...selection, ...cleared}),
  });
  return [
    ...range ? [part(`${exactTime(range.start)} – ${exactTime(range.end)}`,
      exactTime(range.end - range.start), {range: null})] : [],
    ...tracks.length ? [part(tracks.length === 1 ? `--track ${tracks[0]}` :
      `${tracks.length} tracks`, tracks.join('\n'), {tracks: []})] : [],
    ...name ? [part(`name: ${typedName(name)}`, `--name ${name}`, {name: ''})] : [],
    ...flags.filter(([flag]) => !SETTINGS.includes(flag)).map(words => ({
      text: cut(words.join(' '), MOST_LETTERS), title: words.join(' '),
      without: (/** @type {Selection} */ selection) =>
        ({...selection, flags: selection.flags.filter(other => other !== words)}),
    })),
  ];
}

export function removePart(/** @type {Part} */ {without}) {
  update({selection: without(state.selection), windows: []});
}

/** Whether a report of that scope is asked the same with the part as without it. */
export function isIgnored(/** @type {Part} */ {without}, /** @type {Scope} */ scope) {
  const [whole, rest] = [state.selection, without(state.selection)]
    .map(selection => JSON.stringify(selectionWords(scoped(scope, selection))));
  return scope !== 'spans' && whole === rest;
}
