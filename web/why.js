// The Why tab: the verdict, the critical path's causes and items, and the what-if field.
/** @import {Page, Report, Table} from './types.js' */
import {ask} from './api.js';
import {make} from './dom.js';
import {makeProse, makeSection} from './reports.js';
import {state, update, watch} from './state.js';
import {ALL_ROWS, makeNotes, record} from './table.js';
import {causeColour} from './theme.js';

const field = Object.assign(document.createElement('input'), {
  id: 'what-if', type: 'search', placeholder: 'gemm=0.5', spellcheck: false,
  title: 'REGEX=FACTOR multiplies the time of matching GPU work, calls and NVTX ranges. ' +
    'Put spaces between several, and press Enter.',
});
field.addEventListener('change', () => {
  update({whatIf: field.value.trim()});
});
// The field's own clear button is no change until it loses the focus.
field.addEventListener('input', () => field.value || update({whatIf: ''}));
watch(['whatIf'], () => field.value = state.whatIf);

/** A pattern may hold spaces, so changes are split only after a factor. */
function splitChanges(/** @type {string} */ text) {
  return text ? text.split(/(?<==\s*[\d.]+(?:e-?\d+)?)[\s,;]+/).filter(Boolean) : [];
}

/**
 * A change that is refused must not take the rest of the answer with it.
 * @param {string[]} selection @param {string[]} whatIf
 * @returns {Promise<Report & {refusal?: string}>}
 */
async function request(selection, whatIf) {
  try {
    return await ask('report', {query: 'why', selection, whatIf, limit: ALL_ROWS});
  } catch (error) {
    if (!whatIf.length) throw error;
    return {...await request(selection, []), refusal: /** @type {Error} */ (error).message};
  }
}

/** @param {Table} table @param {string | undefined} refusal */
function makeWhatIf(table, refusal) {
  const outcome = refusal ? [make('p', {className: 'error'}, refusal)] :
    table.rows.length ? makeProse(table) :
      [make('p', {className: 'muted'}, 'Enter NAME=FACTOR to predict the time with that change.')];
  return make('div', {className: 'what-if'}, make('label', {}, 'What if ', field),
    make('div', {}, ...outcome));
}

/** The causes get their colours, which makes the tables the timeline's legend. */
function makeColoured(/** @type {Table} */ table, /** @type {string[]} */ selection) {
  const columns = table.columns.map(column =>
    column.name === 'cause' ? {...column, colourOf: causeColour} : column);
  return make('div', {id: `why-${table.name}`},
    ...makeSection({...table, columns}, 'why', selection));
}

/** @param {string[]} selection @returns {Promise<Page>} */
export async function loadWhy(selection) {
  const {tables, notes, command, windows, refusal} =
    await request(selection, splitChanges(state.whatIf));
  const [verdict, prediction] = ['verdict', 'what_if'].map(name =>
    tables.find(table => table.name === name));
  if (!verdict?.rows.length || !prediction) {
    return {nodes: [make('p', {}, 'There is no critical path to show.'), ...makeNotes(notes)],
      command, windows};
  }
  const listed = tables.filter(table =>
    table.rows.length && !table.isHidden && 'path_ns' in record(table, table.rows[0]));
  return {
    nodes: [make('div', {className: 'verdict'}, ...makeProse(verdict)), ...makeNotes(notes),
      makeWhatIf(prediction, refusal),
      make('div', {className: 'beside'}, ...listed.map(table => makeColoured(table, selection)))],
    command, windows,
  };
}
