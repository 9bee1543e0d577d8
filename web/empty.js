// Why a tab has nothing to show: the capture lacks it, or a part of the selection hides it.
/** @import {Report, Selection} from './types.js' */
import {button, make} from './dom.js';
import {removePart, selectionParts} from './parts.js';
import {state} from './state.js';
import {makeNotes} from './table.js';

/** @param {string} note "CPU samples were not captured; profile with ..." */
export function asSentence(note) {
  return `${note[0].toUpperCase()}${note.slice(1)}.`;
}

/**
 * Finds the part to blame by asking again without each.
 * @param {Report} report the empty one
 * @param {string} what is missing, as a sentence without its full stop
 * @param {(selection: Selection) => Promise<boolean>} hasRows
 */
export async function explainEmpty({status, notes}, what, hasRows) {
  const lacks = notes.filter(note => status !== 'captured' && /not captured|cannot|no /.test(note));
  if (lacks.length) {
    return [...lacks.map(note => make('p', {className: 'why-empty'}, asSentence(note))),
      ...makeNotes(notes.filter(note => !lacks.includes(note)))];
  }
  const {selection} = state;
  const parts = selectionParts();
  const shows = (/** @type {Selection} */ rest) => hasRows(rest).catch(() => false);
  const helps = await Promise.all(parts.map(({without}) => shows(without(selection))));
  const blamed = parts.filter((_, i) => helps[i]);
  const isHidden = blamed.length ||
    (parts.length > 1 && await shows(parts.reduce((rest, {without}) => without(rest), selection)));
  const cause = !isHidden ? 'The whole capture has none.' :
    blamed.length ? `There are some without ${blamed.length > 1 ? 'any one of these' : 'this'}: ` :
      'Several parts of the selection hide them together; Esc clears it.';
  return [make('p', {className: 'why-empty'}, `${what}. ${cause}`,
    ...blamed.map(part => button(`${part.text} ×`, () => removePart(part), {title: 'Remove'}))),
  ...makeNotes(notes)];
}
