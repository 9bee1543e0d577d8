// Keeps the view and the selection in the URL, so that reload and Back work.
/** @import {Selection, View} from './types.js' */
import {ask} from './api.js';
import {showError} from './dom.js';
import {state, update, watch} from './state.js';
import {makeView, rangeBetween} from './view.js';

// Browsers refuse more than a few changes of the history a second.
const WRITE_INTERVAL_MS = 350;

let timer = 0;
let firstTab = '';
let firstLaunch = '';
let lastWriteMs = -Infinity;

function encode() {
  const {view, selection, span} = state;
  const fields = new URLSearchParams();
  const add = (/** @type {string} */ key, /** @type {string[]} */ ...values) =>
    values.filter(Boolean).forEach(value => fields.append(key, value));
  add('launch', state.launch);
  add('view', `${view.start}_${view.length}`);
  add('time', selection.range ? `${selection.range.start}_${selection.range.end}` : '');
  add('track', ...selection.tracks);
  add('name', selection.name);
  add('flag', ...selection.flags.map(words => words.join(' ')));
  add('span', span ? `${span.file}_${span.track}_${span.row}` : '');
  add('search', state.search);
  add('tab', state.tab);
  add('by', state.by);
  add('what-if', state.whatIf);
  add('loop', String(state.loopFile ?? ''));
  add('fold', ...state.toggled);
  add('pin', ...state.pinned);
  add('add', ...state.added);
  add('metric', state.metric);
  return `#${fields}`;
}

function write() {
  clearTimeout(timer);
  timer = 0;
  lastWriteMs = performance.now();
  history.replaceState(null, '', encode());
}

function writeSoon() {
  timer ||= setTimeout(write, lastWriteMs + WRITE_INTERVAL_MS - performance.now());
}

/** Call it before a change that Back should undo. */
export function checkpoint() {
  write();
  history.pushState(null, '', location.hash);
  lastWriteMs = -Infinity;
}

/** @param {URLSearchParams} fields @returns {View} */
function readView(fields) {
  const [, start, length] = /^(-?\d+)_([\d.e+]+)$/.exec(fields.get('view') ?? '') ?? [];
  return start && Number(length) ? makeView(BigInt(start), 0, Number(length)) :
    makeView(state.capture.start);
}

/** @param {URLSearchParams} fields @returns {Selection} */
function readSelection(fields) {
  const [, start, end] = /^(-?\d+)_(-?\d+)$/.exec(fields.get('time') ?? '') ?? [];
  return {
    range: start ? rangeBetween(BigInt(start), BigInt(end)) : null,
    tracks: fields.getAll('track'),
    name: fields.get('name') ?? '',
    flags: fields.getAll('flag').map(text => text.split(/ (.*)/s, 2)),
  };
}

async function read() {
  clearTimeout(timer);
  timer = 0;
  const hash = location.hash;
  const fields = new URLSearchParams(hash.slice(1));
  const [file, track, row] = fields.get('span')?.split('_') ?? [];
  const span = row ? await ask('span', {file, track, row}).catch(showError) : null;
  if (hash !== location.hash) return;
  update({
    view: readView(fields),
    selection: readSelection(fields),
    windows: [],
    span: span ?? null,
    search: fields.get('search') ?? '',
    tab: ['statistics', ...state.tabs.map(({id}) => id)].find(id => id === fields.get('tab')) ??
      firstTab,
    by: fields.get('by') === 'kind' ? 'kind' : 'name',
    whatIf: fields.get('what-if') ?? '',
    loopFile: [...state.files.keys()].find(own => String(own) === fields.get('loop')) ?? null,
    toggled: fields.getAll('fold'),
    pinned: fields.getAll('pin'),
    added: fields.getAll('add'),
    metric: fields.get('metric') ?? '',
    launch: firstLaunch && (fields.get('launch') ?? (hash ? '' : firstLaunch)),
  });
}

export async function startAddress() {
  firstTab = state.tab;
  firstLaunch = state.launch;
  if (location.hash) await read();
  addEventListener('popstate', read);
  watch(['view', 'selection', 'span', 'search', 'tab', 'by', 'whatIf', 'toggled', 'pinned',
    'added', 'metric', 'loopFile', 'launch'], writeSoon);
}
