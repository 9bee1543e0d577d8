// The tabs that run one of the command line's reports on the selection.
/** @import {Cell, Report, Table} from './types.js' */
/** @import {Page} from './panel.js' */
import {goTo, zoomTo} from './actions.js';
import {ask} from './api.js';
import {make, showError} from './dom.js';
import {makeFlameGraph} from './flame.js';
import {count} from './format.js';
import {state} from './state.js';
import {
  ALL_ROWS, copyButton, makeNotes, makeTable, moreRows, record, sortedRows,
} from './table.js';

/** @typedef {(row: Record<string, Cell>) => void} RowAction */

const PAGE_ROWS = 100;
export const FETCHED_ROWS = 50000;
export const PM_QUERY = 'pm_stats:absolute';

/**
 * The order that the user gave each table, which outlasts the selection.
 * @type {Map<string, string>}
 */
const orders = new Map();

/**
 * @param {string} query
 * @param {string[]} selection
 * @param {number} limit
 * @returns {Promise<Report>}
 */
export function request(query, selection, limit) {
  return ask('report', {query, selection, limit, metric: query === PM_QUERY ? state.metric : ''});
}

function goToCall(/** @type {Record<string, Cell>} */ row) {
  const file = Math.max(0, state.files.findIndex(({rank}) => rank === String(row.rank)));
  const track = state.files[file].tracks.find(({kind, pid, tid}) =>
    kind === 'api' && pid === String(row.pid) && tid === String(row.tid));
  ask('span', {file, track: track?.track, start: row.start_ns, end: row.end_ns})
    .then(goTo, showError);
}

function goToTime(/** @type {Record<string, Cell>} */ row) {
  if (row.start_ns === null) return;
  const start = BigInt(row.start_ns);
  zoomTo({start, end: BigInt(row.end_ns ?? start + BigInt(row.duration_ns ?? 0))});
}

/** @param {Table} table @param {string} query @param {string[]} selection */
function makeHeading(table, query, selection) {
  const wholeTable = async () => {
    const whole = table.rows.length === table.rowCount ? table :
      (await request(query, selection, ALL_ROWS)).tables.find(({name}) => name === table.name) ??
      table;
    return {...whole, rows: sortedRows(whole, orders.get(`${query} ${table.name}`) ?? '')};
  };
  const cutShort = table.rows.length < table.rowCount ?
    `Only the first ${count(table.rows.length)} of ${count(table.rowCount)} rows. ` : '';
  return make('div', {className: 'heading'}, make('h3', {}, table.title),
    make('span', {className: 'caption', title: table.caption}, cutShort + table.caption),
    table.columns.every(({isHidden}) => isHidden) ? null : copyButton(wholeTable));
}

/** @param {Table} table @param {string} query @param {RowAction} [action] */
function makeSortable(table, query, action) {
  const key = `${query} ${table.name}`;
  const holder = make('div');
  const hasTime = table.columns.some(({name}) => name === 'start_ns');
  const onClick =
    action ?? (query.startsWith('longest_calls') ? goToCall : hasTime ? goToTime : null);
  const show = (/** @type {number} */ limit) => {
    const order = orders.get(key) ?? '';
    const rows = sortedRows(table, order).slice(0, limit);
    const sort = (/** @type {string} */ next) => {
      orders.set(key, next);
      show(limit);
    };
    holder.replaceChildren(makeTable({...table, rows}, order, sort, onClick),
      moreRows(rows.length, table.rows.length, () => show(4 * limit)) ?? '');
  };
  show(PAGE_ROWS);
  return holder;
}

/** A table of sentences, such as the verdict, as paragraphs. @param {Table} table */
export function makeProse(table) {
  return table.rows.flatMap(row => {
    const {rank, text, next} = record(table, row);
    return [make('p', {}, rank === undefined ? String(text) : `Rank ${rank}: ${text}`),
      ...next ? [make('p', {}, String(next))] : []];
  });
}

/**
 * @param {Table} table @param {string} query @param {string[]} selection
 * @param {RowAction} [action] for a click on a row, instead of going to its time
 */
export function makeSection(table, query, selection, action) {
  if (table.name === 'verdict') return [make('div', {className: 'verdict'}, ...makeProse(table))];
  return [makeHeading(table, query, selection),
    query === 'functions:top-down' ? makeFlameGraph(table) : makeSortable(table, query, action)];
}

/** @param {string} query @param {string[]} selection @returns {Promise<Page>} */
export async function loadReport(query, selection) {
  const {tables, notes, command, windows} = await request(query, selection, FETCHED_ROWS);
  // The summary ends with commands to try next, which the tabs stand in for.
  const nodes = tables
    .filter(({rows, isHidden, name}) => rows.length && !isHidden && name !== 'next')
    .sort((a, b) => a.placeOnPage - b.placeOnPage)
    .flatMap(table => makeSection(table, query, selection));
  if (!nodes.length) nodes.push(make('p', {className: 'muted'}, 'Nothing to show.'));
  // A note may say that the capture is incomplete, which nobody would find under a long table.
  return {nodes: [...makeNotes(notes), ...nodes], command, windows};
}
