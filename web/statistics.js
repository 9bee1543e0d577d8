// The tab that follows the drag: count, total, active and share of the window.
/** @import {Cell, Page, Selection, Statistics} from './types.js' */
import {ask} from './api.js';
import {button, make} from './dom.js';
import {explainEmpty} from './empty.js';
import {count, duration, percent} from './format.js';
import {exactly} from './name_filter.js';
import {listOf, select, selectionWords, setFlag} from './selection.js';
import {state, update} from './state.js';
import {ALL_ROWS, copyButton, makeNotes, makeTable, moreRows, record} from './table.js';
import {classColour} from './theme.js';

const PAGE_ROWS = 60;
const USUAL_ORDER = '-active_ns';

/** The columns that tell the rows apart. @type {Record<string, string[]>} */
const KEYS = {name: ['kind', 'name'], kind: ['kind'], class: ['class']};

let order = USUAL_ORDER;
let limit = PAGE_ROWS;

/** @param {Selection} selection @param {number} rows @returns {Promise<Statistics>} */
function request(selection, rows) {
  const column = order.replace('-', '');
  if (column in KEYS && !KEYS[state.by].includes(column)) order = USUAL_ORDER;
  return ask('statistics',
    {selection: selectionWords(selection), by: state.by, order, limit: rows, total: true});
}

/** " on rank 11", ", summed over ranks 0–3, 7". @param {Statistics} statistics */
function whose({ranks}) {
  const runs = ranks.map(([start, end]) =>
    Number(end) - Number(start) > 1 ? `${start}–${Number(end) - 1}` : start);
  return !runs.length ? '' : /^\d+$/.test(String(runs)) ? ` on rank ${runs}` :
    `, summed over ranks ${runs.join(', ')}`;
}

/** Of all that is selected. Under --per-rank the report gives a row for each file. */
function makeFigures(/** @type {Statistics} */ answer) {
  const table = answer.tables.find(({name}) => name === 'total');
  if (!table?.rows.length) return null;
  const sum = (/** @type {string} */ column) =>
    table.rows.reduce((total, row) => total + BigInt(record(table, row)[column] ?? 0), 0n);
  const [spans, total, active, window] = ['count', 'total_ns', 'active_ns', 'window_ns'].map(sum);
  /** @param {string} value @param {string} name @param {string} title */
  const figure = (value, name, title) => make('span', {title}, make('b', {}, value), name);
  return make('div', {className: 'figures'},
    figure(count(spans), spans === 1n ? 'span' : 'spans', String(spans)),
    figure(duration(total), 'total', `${total} ns: the sum of the durations`),
    figure(duration(active), 'active', `${active} ns: the length of their union`),
    window ? figure(percent(100 * Number(active) / Number(window)),
      `of the ${duration(window)} window${whose(answer)}`, `${window} ns`) : null);
}

function makeSwitch() {
  const offered = Object.keys(KEYS).filter(by => by !== 'class' || state.classes.length);
  return make('div', {className: 'switch'}, ...offered.map(by =>
    button(`By ${by}`, () => update({by}), {ariaPressed: String(state.by === by)})));
}

/** A second click on the row takes the filter away. */
function filterBy(/** @type {Record<string, Cell>} */ {name, kind}) {
  if (state.by === 'kind') {
    setFlag('--kind', String(listOf('--kind')) === kind ? null : [String(kind)]);
    return;
  }
  const pattern = exactly(String(name ?? ''));
  select({name: state.selection.name === pattern ? '' : pattern});
}

/** @param {() => void} reload @returns {Promise<Page>} */
export async function loadStatistics(reload) {
  const {by, selection} = state;
  const answer = await request(selection, limit);
  const [table] = answer.tables;
  for (const column of table.columns) {
    column.isHidden ||= column.name === 'window_ns';
    if (column.name === 'class') column.colourOf = classColour;
  }
  const sort = (/** @type {string} */ next) => {
    order = next;
    reload();
  };
  const showMore = () => {
    limit = Math.min(4 * limit, ALL_ROWS);
    reload();
  };
  const hasRows = async (/** @type {Selection} */ rest) =>
    (await request(rest, 1)).tables[0].rows.length > 0;
  const lack = `No ${by === 'class' ? 'GPU work' : 'span'} is selected`;
  const body = make('div', {id: 'statistics', className: `by-${by}`},
    make('div', {className: 'heading'}, makeFigures(answer),
      make('div', {className: 'controls'}, makeSwitch(),
        copyButton(async () => (await request(selection, ALL_ROWS)).tables[0]))),
    ...table.rows.length ? [makeTable(table, order, sort, by === 'class' ? null : filterBy),
      ...moreRows(table.rows.length, table.rowCount + table.leftOut, showMore),
      ...makeNotes(answer.notes)] :
      await explainEmpty(answer, lack, hasRows));
  return {nodes: [body], command: answer.command, windows: answer.windows};
}
