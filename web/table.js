// A report's table: shown, sorted and copied.
/** @import {Cell, Column, Table} from './types.js' */
import {button, clickable, copy, make, swatch} from './dom.js';
import * as format from './format.js';

const STRIP_BLOCKS = ' ▁▂▃▄▅▆▇█';

/** @param {string} text @param {Column} column */
function shortName(text, {shortNames = {}}) {
  return Object.hasOwn(shortNames, text) ? shortNames[text] : text;
}

/** @param {Cell} cell @param {Column} column */
function cellText(cell, column) {
  if (cell === null) return '';
  switch (column.type) {
    case 'count': return format.count(Number(cell));
    case 'duration': return format.duration(Number(cell));
    case 'time': return format.alignedTime(BigInt(cell));
    case 'bytes': return `${format.count(Number(cell))} B`;
    case 'percent': return format.percent(Number(cell));
    case 'real': return format.real(Number(cell));
    case 'strip': return [...String(cell)].map(digit => STRIP_BLOCKS[Number(digit)]).join('');
    default: return shortName(String(cell), column);
  }
}

/** @param {Cell} cell @param {Column} column @param {Cell[]} row */
function makeCell(cell, column, row) {
  const text = column.unitColumn === undefined || cell === null ? cellText(cell, column) :
    format.withUnit(Number(cell), String(row[column.unitColumn] ?? ''));
  const element = make('td', {className: column.type}, text);
  element.classList.toggle('prose', column.isProse);
  if (cell !== null && column.type !== 'strip') {
    element.title = column.type === 'duration' ? `${cell} ns` : String(cell);
  }
  if (column.colourOf && cell !== null) element.prepend(swatch(column.colourOf(String(cell))));
  if (column.hasBar && cell !== null) {
    element.classList.add('bar');
    element.style.setProperty('--share', `${cell}%`);
  }
  return element;
}

/** @param {Table} table @param {string} order a column's name, after '-' for downwards */
export function sortedRows(table, order) {
  const index = table.columns.findIndex(({name}) => name === order.replace(/^-/, ''));
  if (index < 0) return table.rows;
  const isText = ['text', 'strip'].includes(table.columns[index].type);
  const value = (/** @type {Cell[]} */ row) =>
    typeof row[index] !== 'string' ? row[index] :
      isText ? shortName(row[index], table.columns[index]) : BigInt(row[index]);
  const direction = order.startsWith('-') ? -1 : 1;
  return [...table.rows].sort((first, second) => {
    const [a, b] = [value(first), value(second)];
    if (a === null || b === null) return Number(a === null) - Number(b === null);
    return a < b ? -direction : a > b ? direction : 0;
  });
}

/** A spreadsheet would run text that starts like a formula, so that gets a leading quote. */
function csvField(/** @type {Cell} */ cell, isText = true) {
  const text = isText && /^ *[=+\-@\t\r]/.test(String(cell)) ? `'${cell}` : String(cell ?? '');
  return /[",\r\n]/.test(text) ? `"${text.replaceAll('"', '""')}"` : text;
}

/** @param {Column[]} columns @param {Cell[][]} rows */
function toCsv(columns, rows) {
  const lines = [columns.map(({name}) => csvField(name)),
    ...rows.map(row => row.map((cell, i) => csvField(cell, columns[i].type === 'text')))];
  return lines.map(fields => `${fields.join(',')}\n`).join('');
}

/** @param {() => Promise<Table>} wholeTable with the rows that are not shown too */
export function copyButton(wholeTable) {
  return button('Copy as CSV', () => copy(wholeTable().then(({columns, rows, rowCount}) => ({
    text: toCsv(columns, rows),
    confirmation: `Copied ${rows.length < rowCount ? `${format.count(rows.length)} of ` : ''}${
      format.counted(rowCount, 'row')}.`,
  }))));
}

/** A row's cells by the names of their columns. @param {Table} table @param {Cell[]} row */
export function record(table, row) {
  return Object.fromEntries(table.columns.map(({name}, i) => [name, row[i]]));
}

/** @param {Column} column @param {string} order @param {(order: string) => void} onSort */
function makeTitle({name, type, help}, order, onSort) {
  const [first, second] = type === 'text' ? [name, `-${name}`] : [`-${name}`, name];
  const text = name.replace(/_ns$/, '').replace(/_pct$/, ' %').replaceAll('_', ' ');
  const title = clickable(make('th', {className: type, title: help ?? ''}, text),
    () => onSort(order === first ? second : first));
  title.dataset.column = name;
  title.ariaSort = order === name ? 'ascending' : order === `-${name}` ? 'descending' : null;
  return title;
}

/**
 * @param {Table} table whose rows are in the order to show
 * @param {string} order
 * @param {(order: string) => void} onSort
 * @param {((row: Record<string, Cell>) => void)?} onClick
 */
export function makeTable(table, order, onSort, onClick = null) {
  const shown = [...table.columns.entries()].filter(([i, column]) =>
    !column.isHidden && (!column.isOptional || table.rows.some(row => row[i] !== null)));
  const makeRow = (/** @type {Cell[]} */ row) => {
    const element = make('tr', {className: onClick ? 'link' : ''},
      ...shown.map(([i, column]) => makeCell(row[i], column, row)));
    return onClick ? clickable(element, () => onClick(record(table, row))) : element;
  };
  return make('table', {},
    make('thead', {}, make('tr', {}, ...shown.map(([, own]) => makeTitle(own, order, onSort)))),
    make('tbody', {}, ...table.rows.map(makeRow)));
}

/** @param {number} shown @param {number} all @param {() => void} showMore */
export function moreRows(shown, all, showMore) {
  return shown >= all ? [] : [make('p', {className: 'muted'},
    `${format.count(shown)} of ${format.count(all)} rows `, button('Show more', showMore))];
}

export function makeNotes(/** @type {string[]} */ notes) {
  return notes.map(note => make('p', {className: 'muted note'}, `Note: ${note}`));
}

/** The most rows that the server gives. */
export const ALL_ROWS = 1000000;
