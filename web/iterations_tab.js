// The Iterations tab. Its loop is the ruler's, and the window only chooses which rows it lists.
/** @import {Cell, Page, Report, SentMarks, Table} from './types.js' */
import {ask} from './api.js';
import {make} from './dom.js';
import {askForMarks, loopOwner, loopWords} from './iterations.js';
import {FETCHED_ROWS, makeProse, makeSection} from './reports.js';
import {WINDOW_FLAGS, hasFlag, select, selectionWords} from './selection.js';
import {state} from './state.js';
import {makeNotes, record} from './table.js';

const OVERVIEWS = ['over_time', 'distribution'];
const LISTS = ['outliers', 'iterations'];

/** The marks of the selected time, if anything limits that. @returns {Promise<SentMarks?>} */
async function askForChosen() {
  const {range} = state.selection;
  if (WINDOW_FLAGS.some(flag => hasFlag(flag))) {
    return askForMarks({within: selectionWords(), slices: 1});
  }
  return range && askForMarks({start: String(range.start), end: String(range.end), slices: 1});
}

/** As --iteration takes them; "" for none. @param {SentMarks?} chosen */
function indexesOf(chosen) {
  if (!chosen?.marks.length) return '';
  const [{first}, last] = [chosen.marks[0], chosen.marks[chosen.marks.length - 1]];
  const end = last.first + last.count - 1;
  return end > first ? `${first}/${end}` : String(first);
}

/** How the rows relate to the ruler and the selection. @param {SentMarks?} chosen */
function explainScope(chosen) {
  const {range, tracks, flags} = state.selection;
  const indexes = indexesOf(chosen).replace('/', ' to ');
  const windows = flags.filter(([flag]) => WINDOW_FLAGS.includes(flag));
  const owner = chosen?.loop && state.files.length > 1 ? ` on ${loopOwner(chosen.loop)}` : '';
  return [
    indexes ? `The figures are of the whole loop, and the list is of the selected time${owner}: ${
      indexes}.` : '',
    chosen?.loop && !indexes ? `No iteration${owner} lies in the selected time; all are listed.` :
      '',
    hasFlag('--iteration') && (range || tracks.length || windows.length > 1) ?
      '--iteration counts within the rest of the selection, so its numbers may differ from these.' :
      '',
    tracks.length ? 'The selected tracks do not change the loop.' : '',
    state.files.length > 1 ? 'Each rank has its own loop; the ruler names the one it marks.' : '',
  ].filter(Boolean).join(' ');
}

/** An --iteration would mean another time with the new marker. */
function markBy(/** @type {Record<string, Cell>} */ {marker}) {
  const flags = state.selection.flags.filter(([flag]) => !['--on', '--iteration'].includes(flag));
  state.windows = [];
  select({flags: [...flags, ['--on', String(marker)]]});
}

/** What a terminal leaves out is folded, but for the list. @param {Table} table */
function makeTablePart(table, /** @type {string[]} */ words) {
  const isOthers = table.name === 'other_periods';
  const own = isOthers ? {...table, caption: 'Click one to mark it on the ruler.'} : table;
  const nodes = makeSection(own, 'iterations', words, isOthers ? markBy : undefined);
  const id = `loop-${table.name}`;
  return table.isMinor && table.name !== 'iterations' ?
    make('details', {id}, make('summary', {}, table.title), ...nodes) : make('div', {id}, ...nodes);
}

/** The ruler's rank in full, and any others folded. @param {Table} period @param {number} file */
function makePeriod(period, file) {
  const paragraphs = makeProse(period);
  const marked = period.rows.findIndex(row =>
    String(record(period, row).rank) === state.files[file].rank);
  return make('div', {className: 'verdict'}, ...paragraphs.splice(Math.max(marked, 0), 1),
    paragraphs.length ? make('details', {}, make('summary', {}, 'Other ranks'), ...paragraphs) :
      null);
}

/** @returns {Promise<Page>} */
export async function loadIterations() {
  const loop = loopWords();
  const chosen = await askForChosen();
  const indexes = indexesOf(chosen);
  const words = [...loop, ...indexes ? ['--iteration', indexes] : []];
  /** @type {Report} */
  const {tables, notes, command} =
    await ask('report', {query: 'iterations', selection: words, limit: FETCHED_ROWS});
  const [period, ...others] = tables;
  // Without a loop the server does not work the window out, so its shading stays as it is.
  /** @type {Page['windows']} */
  const windows = chosen?.loop ? chosen.windows :
    state.windows.map(({start, end}) => [String(start), String(end)]);
  if (!period.rows.length) {
    return {nodes: [make('p', {}, 'There are no iterations to show.'), ...makeNotes(notes)],
      command, windows};
  }
  const parts = (/** @type {(name: string) => boolean} */ isWanted) => others
    .filter(({name, rows}) => rows.length && isWanted(name))
    .map(table => makeTablePart(table, words));
  const overview = [make('div', {className: 'beside'}, ...parts(name => OVERVIEWS.includes(name))),
    ...parts(name => ![...OVERVIEWS, ...LISTS].includes(name))];
  const [outliers, list] = LISTS.map(own => parts(name => name === own));
  const scope = explainScope(chosen);
  return {
    nodes: [makePeriod(period, state.loopFile ?? state.iterations?.loop?.file ?? 0),
      ...scope ? [make('p', {id: 'loop-scope', className: 'muted'}, scope)] : [],
      ...makeNotes(notes),
      ...indexes ? [...list, ...outliers, ...overview] :
        [overview[0], ...outliers, ...overview.slice(1), ...list]],
    command, windows,
  };
}
