// The Ranks tab: which rank is late and why, and how each spent the selected time.
/** @import {Page} from './types.js' */
import {make} from './dom.js';
import {asSentence} from './empty.js';
import {FETCHED_ROWS, makeSection, request, shownTables} from './reports.js';
import {makeNotes} from './table.js';

const LEADING = ['verdict', 'lateness'];

/** @param {string[]} words @returns {Promise<Page>} */
export async function loadRanks(words) {
  const [late, busy] = await Promise.all(
    ['stragglers', 'ranks'].map(query => request(query, words, FETCHED_ROWS)));
  const sections = (/** @type {boolean} */ isLeading) => shownTables(late)
    .filter(({name}) => LEADING.includes(name) === isLeading)
    .map(table => makeSection(table, 'stragglers', words));
  const [verdict = [], ...lateness] = sections(true);
  const lacks = late.status === 'captured' ? [] : late.notes;
  // The notice above the timeline says how the ranks are aligned.
  const notes = [...new Set([...late.notes, ...busy.notes])]
    .filter(note => !lacks.includes(note) && !/^(the ranks are not )?aligned\b/.test(note));
  return {
    nodes: [...lacks.map(note => make('p', {className: 'why-empty'}, asSentence(note))),
      ...verdict, ...makeNotes(notes), ...lateness.flat(),
      ...shownTables(busy).flatMap(table => makeSection(table, 'ranks', words)),
      ...sections(false).flat()],
    command: `${late.command} && ${busy.command}`, windows: busy.windows,
  };
}
