// The sampled metrics of an .ncu-rep: their table, its filter, and the rows that start hidden.
/** @import {Page, Row, Selection, Table} from './types.js' */
import {inputById, make} from './dom.js';
import {explainEmpty} from './empty.js';
import {FETCHED_ROWS, PM_QUERY, makeSection, request} from './reports.js';
import {allRows} from './rows.js';
import {selectionWords} from './selection.js';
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

/** @returns {Promise<Page>} */
export async function loadMetrics() {
  const words = selectionWords();
  const report = await request(PM_QUERY, words, FETCHED_ROWS);
  const [table] = report.tables;
  const hasRows = async (/** @type {Selection} */ rest) =>
    (await request(PM_QUERY, selectionWords(rest), 1)).tables[0].rows.length > 0;
  const what = state.metric ? `No sampled metric matches ${state.metric}` : 'There are no samples';
  const nodes = !table?.rows.length ? await explainEmpty(report, what, hasRows) :
    [...makeNotes(report.notes), ...makeSection(withKernelNames(table), PM_QUERY, words)];
  return {nodes, command: report.command, windows: report.windows};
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
