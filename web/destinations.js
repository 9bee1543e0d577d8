// Where a click on a row of a report's table leads on the timeline.
/** @import {Cell, Table} from './types.js' */
import {goTo, showSpot} from './actions.js';
import {ask} from './api.js';
import {showError, toast} from './dom.js';
import {allRows} from './rows.js';
import {state, update} from './state.js';

/** @typedef {Record<string, Cell>} Cells */
/** @typedef {(row: Cells) => void} RowAction */

function fileOf(/** @type {Cell} */ rank) {
  return Math.max(0, state.files.findIndex(file => file.rank === String(rank)));
}

/** The narrowest of a metric, a GPU, a thread, a process and a rank that the cells name. */
function rowOf(/** @type {Cells} */ cells) {
  const [rank, pid, tid, gpu] =
    ['rank', 'pid', 'tid', 'gpu'].map(key => cells[key] ?? cells[`last_${key}`] ?? null);
  const file = fileOf(rank);
  const rows = allRows(state.roots).filter(row => row.file === file);
  const ofGpu = rows.filter(({series}) => series && series.gpu === (gpu === null ? gpu : `${gpu}`));
  const withId = (/** @type {string} */ id) => rows.find(row => row.id === id);
  const calls = rows.filter(({tracks: [own]}) => own?.kind === 'api' && own.pid === `${pid}`)
    .sort((a, b) => b.tracks[0].count - a.tracks[0].count);
  return ofGpu.find(({label}) => label === cells.metric) ??
    ofGpu.find(({series}) => series?.role === 'busy') ??
    withId(`${file}/p${pid}/h${tid}`) ?? calls[0] ?? withId(`${file}/p${pid}`) ??
    (rank === null ? null : withId(String(file)) ?? null);
}

function goToCall(/** @type {Cells} */ row) {
  const file = fileOf(row.rank);
  const track = state.files[file].tracks.find(({kind, pid, tid}) =>
    kind === 'api' && pid === String(row.pid) && tid === String(row.tid));
  ask('span', {file, track: track?.track, start: row.whole_start_ns, end: row.whole_end_ns})
    .then(goTo, showError);
}

/** A collective starts when the last rank arrives, and is worth a look for the time before that. */
function goToPlace(/** @type {Cells} */ row) {
  const time = (row.start_ns ?? null) === null ? null : BigInt(row.start_ns ?? 0);
  const range = time === null ? null : {
    start: time - BigInt(row.late_ns ?? 0),
    end: BigInt(row.end_ns ?? time + BigInt(row.duration_ns ?? 0)),
  };
  if (range || rowOf(row)) showSpot(range, rowOf(row));
}

/** Searches for it. A report may show a range with its domain, and with its numbers folded. */
async function goToName(/** @type {Cells} */ row) {
  const name = String(row.name);
  const from = String((state.selection.range ?? state.windows[0] ?? state.capture).start);
  const longestPart = (/** @type {string} */ text) =>
    text.split(/(?<![a-z])N(?![a-z])/).reduce((a, b) => b.length > a.length ? b : a);
  const bare = name.replace(/^[^:]*:(?!:)/, '');
  for (const text of new Set([name, bare, longestPart(name), longestPart(bare)])) {
    const {span} = await ask('search', {text, from});
    if (!span) continue;
    update({search: text});
    goTo(span);
    return;
  }
  toast('The timeline has no span with that name.');
}

/** @param {string} query @param {Table} table @returns {RowAction?} */
export function destinationOf(query, {columns}) {
  const has = (/** @type {string[]} */ ...names) => columns.some(({name}) => names.includes(name));
  if (query.startsWith('longest_calls')) return goToCall;
  if (has('start_ns')) return goToPlace;
  if (!['summary', 'gpu_metrics', 'stragglers', 'ranks'].includes(query)) return null;
  if (has('gpu', 'tid')) return goToPlace;
  if (query !== 'summary') return has('rank') ? goToPlace : null;
  if (has('name')) return row => goToName(row).catch(showError);
  return has('class') ? () => update({tab: 'statistics', by: 'class'}) : null;
}
