// The tab that follows the drag: count, total, active and share of the window.
/** @import {Cell, Statistics} from './types.js' */
/** @import {Page} from './panel.js' */
import {checkpoint} from './address.js';
import {ask} from './api.js';
import {button, make} from './dom.js';
import {count, duration, percent} from './format.js';
import {select} from './selection.js';
import {state, update} from './state.js';
import {ALL_ROWS, copyButton, makeNotes, makeTable, moreRows, record} from './table.js';

const PAGE_ROWS = 60;

let order = '-active_ns';
let limit = PAGE_ROWS;

/** @param {string[]} selection @param {number} rows @returns {Promise<Statistics>} */
function request(selection, rows) {
  if (state.by === 'kind' && order.endsWith('name')) order = '-active_ns';
  return ask('statistics', {selection, by: state.by, order, limit: rows});
}

/** Of all that is selected. Under --per-rank the report may give a row for each file. */
function makeFigures(/** @type {Statistics} */ {whole: {tables: [table]}}) {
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
      `of the ${duration(window)} window${state.files.length > 1 ? ', summed over ranks' : ''}`,
      `${window} ns`) : null);
}

function makeSwitch() {
  return make('div', {className: 'switch'}, ...['name', 'kind'].map(by =>
    button(`By ${by}`, () => update({by}), {ariaPressed: String(state.by === by)})));
}

function filterByName(/** @type {Record<string, Cell>} */ {name}) {
  const pattern = `^${String(name ?? '').replace(/[\\^$.*+?()[\]{}|]/g, '\\$&')}$`;
  checkpoint();
  select({name: state.selection.name === pattern ? '' : pattern});
}

/** @param {string[]} selection @param {() => void} reload @returns {Promise<Page>} */
export async function loadStatistics(selection, reload) {
  const {by} = state;
  const answer = await request(selection, limit);
  const [table] = answer.tables;
  table.columns.forEach(column => column.isHidden ||= column.name === 'window_ns');
  const sort = (/** @type {string} */ next) => {
    order = next;
    reload();
  };
  const showMore = () => {
    limit *= 4;
    reload();
  };
  const body = make('div', {id: 'statistics', className: `by-${by}`},
    make('div', {className: 'heading'}, makeFigures(answer), make('span', {className: 'caption'}),
      makeSwitch(), copyButton(async () => (await request(selection, ALL_ROWS)).tables[0])),
    table.rows.length ? makeTable(table, order, sort, by === 'name' ? filterByName : null) :
      make('p', {className: 'muted'}, 'No span is selected.'),
    moreRows(table.rows.length, table.rowCount + answer.leftOut, showMore),
    ...makeNotes(answer.notes));
  return {nodes: [body], command: answer.command, windows: answer.windows};
}
