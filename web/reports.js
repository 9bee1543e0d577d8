// The tabs that run one of the command line's reports on the selection.
/** @import {Page, Report, Selection, Tab, Table} from './types.js' */
/** @import {RowAction} from './destinations.js' */
import {ask} from './api.js';
import {destinationOf} from './destinations.js';
import {make, replaceKeepingFocus, showError} from './dom.js';
import {explainEmpty} from './empty.js';
import {makeFlameGraph} from './flame.js';
import {count, counted} from './format.js';
import {scoped, selectionWords} from './selection.js';
import {state} from './state.js';
import {
  ALL_ROWS, copyButton, makeNotes, makeTable, moreRows, record, sortedRows,
} from './table.js';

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
 * @param {number} limit of the rows that are sent
 * @param {number} [rows] how many a report that lists only its leading rows works out
 * @returns {Promise<Report>}
 */
export function request(query, selection, limit, rows) {
  const metric = query === PM_QUERY ? state.metric : '';
  return ask('report', {query, selection, limit, rows, metric});
}

/** With those that were not sent, and those that were not worked out. */
function rowsInAll(/** @type {Table} */ table, /** @type {string} */ query) {
  return table.rowCount + (query.includes(':rows=') ? table.leftOut : 0);
}

/** The table with at least that many rows, if it has them. */
async function withRows(/** @type {Table} */ table, /** @type {string} */ query,
  /** @type {string[]} */ selection, /** @type {number} */ rows) {
  if (table.rows.length >= Math.min(rows, rowsInAll(table, query))) return table;
  const {tables} = await request(query, selection, Math.min(rows, ALL_ROWS), rows);
  return tables.find(({name}) => name === table.name) ?? table;
}

/** @param {Table} table @param {string} query @param {string[]} selection */
function makeHeading(table, query, selection) {
  const wholeTable = async () => {
    const whole = await withRows(table, query, selection, ALL_ROWS);
    const rows = sortedRows(whole, orders.get(`${query} ${table.name}`) ?? '');
    return {...whole, rows, rowCount: rowsInAll(whole, query)};
  };
  const all = rowsInAll(table, query);
  const cutShort = table.rows.length < all ? make('b', {className: 'cut'},
    `The first ${count(table.rows.length)} of ${count(all)}`) : null;
  return make('div', {className: 'heading'}, make('h3', {}, table.title), cutShort,
    make('span', {className: 'caption', title: table.caption}, table.caption),
    table.columns.every(({isHidden}) => isHidden) ? null : copyButton(wholeTable));
}

/**
 * @param {Table} first @param {string} query @param {string[]} selection
 * @param {RowAction?} onClick
 */
function makeSortable(first, query, selection, onClick) {
  const key = `${query} ${first.name}`;
  const holder = make('div');
  /** @param {Table} table @param {number} limit */
  const show = (table, limit) => {
    const order = orders.get(key) ?? '';
    const rows = sortedRows(table, order).slice(0, limit);
    const sort = (/** @type {string} */ next) => {
      orders.set(key, next);
      show(table, limit);
    };
    const showMore = () =>
      withRows(table, query, selection, 4 * limit).then(more => show(more, 4 * limit), showError);
    replaceKeepingFocus(holder, [makeHeading(table, query, selection),
      makeTable({...table, rows}, order, sort, onClick),
      ...moreRows(rows.length, rowsInAll(table, query), showMore)]);
  };
  show(first, PAGE_ROWS);
  return holder;
}

/** A table of sentences, such as the verdict, as paragraphs. @param {Table} table */
export function makeProse(table) {
  const isByRank = table.columns.some(({name, isHidden}) => name === 'rank' && !isHidden);
  return table.rows.flatMap(row => {
    const {rank, text, next} = record(table, row);
    return [make('p', {}, isByRank ? `Rank ${rank}: ${text}` : String(text)),
      ...next ? [make('p', {}, String(next))] : []];
  });
}

/**
 * @param {Table} table @param {string} query @param {string[]} selection
 * @param {RowAction} [action] for a click on a row, instead of going to its place
 */
export function makeSection(table, query, selection, action) {
  if (table.name === 'verdict') return [make('div', {className: 'verdict'}, ...makeProse(table))];
  if (query === 'functions:top-down') {
    return [makeHeading(table, query, selection), makeFlameGraph(table)];
  }
  return [makeSortable(table, query, selection, action ?? destinationOf(query, table))];
}

/** The summary ends with commands to try next, which the tabs stand in for. */
export function shownTables(/** @type {Report} */ {tables}) {
  return tables.filter(({rows, isHidden, name}) => rows.length && !isHidden && name !== 'next')
    .sort((a, b) => a.placeOnPage - b.placeOnPage);
}

/** Values get their units, and metrics that are always 0 are folded away. @param {Table} table */
function makeMetrics(table, /** @type {string[]} */ words) {
  const unitColumn = table.columns.findIndex(({name}) => name === 'unit');
  table.columns.filter(({type}) => type === 'real').forEach(own => own.unitColumn = unitColumn);
  table.columns[unitColumn].isHidden = true;
  const isZero = (/** @type {Table['rows'][number]} */ row) =>
    record(table, row).min === 0 && record(table, row).max === 0;
  const part = (/** @type {boolean} */ wanted) => {
    const rows = table.rows.filter(row => isZero(row) === wanted);
    return {...table, rows, rowCount: rows.length};
  };
  const [busy, zeros] = [part(false), part(true)];
  if (!zeros.rows.length || !busy.rows.length) return makeSection(table, 'gpu_metrics', words);
  const [others, folded] = [busy, zeros].map(own => makeSection(own, 'gpu_metrics', words));
  return [...others, make('details', {},
    make('summary', {}, `${counted(zeros.rows.length, 'metric')} always 0`), ...folded)];
}

/** @param {Tab} tab @returns {Promise<Page>} */
export async function loadReport({query, title, scope}) {
  const wordsOf = (selection = state.selection) => selectionWords(scoped(scope, selection));
  const hasRows = async (/** @type {Selection} */ selection) =>
    shownTables(await request(query, wordsOf(selection), 1)).length > 0;
  const words = wordsOf();
  const report = await request(query, words, FETCHED_ROWS);
  const sections = shownTables(report).flatMap(table =>
    query === 'gpu_metrics' ? makeMetrics(table, words) : makeSection(table, query, words));
  // A note may say that the capture is incomplete, which nobody would find under a long table.
  const nodes = sections.length ? [...makeNotes(report.notes), ...sections] :
    await explainEmpty(report, `${title} has no rows`, hasRows);
  return {nodes, command: report.command, windows: report.windows};
}
