// The sampled metrics of an .ncu-rep: their table, its filter, and the rows that start hidden.
/** @import {Row, Table} from './types.js' */
/** @import {Page} from './panel.js' */
import {inputById, make} from './dom.js';
import {FETCHED_ROWS, PM_QUERY, makeSection, request} from './reports.js';
import {allRows} from './rows.js';
import {state, update, watch} from './state.js';
import {makeNotes} from './table.js';
import {revealRow} from './timeline.js';

/** Shows the kernel's name, which is the last column, beside its number. @param {Table} table */
function withKernelNames(table) {
  const after = table.columns.findIndex(({name}) => name === 'result') + 1;
  /** @template Item @param {Item[]} items */
  const moved = items => [...items.slice(0, after), ...items.slice(-1), ...items.slice(after, -1)];
  const columns = moved(table.columns);
  columns[after] = {...columns[after], isHidden: false};
  return {...table, columns, rows: table.rows.map(moved)};
}

/** @param {string[]} selection @returns {Promise<Page>} */
export async function loadMetrics(selection) {
  const {tables: [table], notes, command, windows} =
    await request(PM_QUERY, selection, FETCHED_ROWS);
  const nodes = table?.rows.length ? makeSection(withKernelNames(table), PM_QUERY, selection) :
    [make('p', {className: 'muted'}, 'Nothing to show.')];
  return {nodes: [...makeNotes(notes), ...nodes], command, windows};
}

function drawFilter() {
  const filter = inputById('metric');
  filter.hidden = !state.tabs.some(({id, query}) => id === state.tab && query === PM_QUERY);
  if (filter.value !== state.metric) filter.value = state.metric;
}

function makeOption(/** @type {Row} */ {id, label, series}) {
  return make('option', {value: id}, `${label} (${series?.name})`);
}

function drawPicker() {
  const picker = inputById('add-metric');
  const extras = allRows(state.roots).filter(row =>
    row.series?.isExtra && !state.added.includes(row.id));
  picker.hidden = !extras.length;
  picker.replaceChildren(make('option', {value: ''}, 'Add a metric…'), ...extras.map(makeOption));
  picker.onchange = () => {
    const id = picker.value;
    picker.blur();
    update({added: [...state.added, id]});
    revealRow(extras.find(row => row.id === id) ?? null);
  };
}

export function startMetrics() {
  if (state.files.every(file => file.isProfile)) {
    Object.assign(inputById('name'),
      {placeholder: 'Filter kernels (regex)', ariaLabel: 'Filter kernels'});
  }
  inputById('metric').oninput = () => update({metric: inputById('metric').value});
  watch(['tab', 'metric'], drawFilter);
  watch(['added'], drawPicker);
  drawFilter();
  drawPicker();
}
