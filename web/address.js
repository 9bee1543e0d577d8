// Keeps the user's place in the URL, so that reload, Back and a pasted address work.
/** @import {Range, Selection, Spot, View} from './types.js' */
import {ask} from './api.js';
import {showError} from './dom.js';
import {noteChange, startHistory} from './history.js';
import {state, update, watch} from './state.js';
import {makeView, rangeBetween} from './view.js';

let firstTab = '';
let firstLaunch = '';

export function addressFields() {
  return new URLSearchParams(location.hash.slice(1));
}

function rangeText(/** @type {Range?} */ range) {
  return range ? `${range.start}_${range.end}` : '';
}

function encode(/** @type {boolean} */ withScroll) {
  const {view, selection, span, spot} = state;
  const fields = new URLSearchParams();
  const add = (/** @type {string} */ key, /** @type {string[]} */ ...values) =>
    values.filter(Boolean).forEach(value => fields.append(key, value));
  add('align', state.align);
  add('launch', state.launch);
  add('view', `${view.start}_${view.length}`);
  add('time', rangeText(selection.range));
  add('track', ...selection.tracks);
  add('name', selection.name);
  add('flag', ...selection.flags.map(words => words.join(' ')));
  add('span', span ? `${span.file}_${span.track}_${span.row}` : '');
  add('spot', spot ? `${spot.row}@${rangeText(spot.range)}` : '');
  add('search', state.search);
  add('tab', state.tab);
  add('by', state.by);
  add('what-if', state.whatIf);
  add('loop', String(state.loopFile ?? ''));
  add('fold', ...state.toggled);
  add('pin', ...state.pinned);
  add('add', ...state.added);
  add('metric', state.metric);
  add('panel', state.isPanelHidden ? 'hidden' : '');
  add('scroll', withScroll ? String(state.scrollPx) : '');
  return `#${fields}`;
}

/** Opens the captures on another time axis, where the present times would mean other moments. */
export function goToAlignment(/** @type {string} */ align) {
  const fields = new URLSearchParams(encode(true).slice(1));
  ['view', 'time', 'span', 'spot'].forEach(key => fields.delete(key));
  fields.set('align', align);
  location.hash = String(fields);
}

/** @param {string?} text */
function readRange(text) {
  const [, start, end] = /^(-?\d+)_(-?\d+)$/.exec(text ?? '') ?? [];
  return start ? rangeBetween(BigInt(start), BigInt(end)) : null;
}

/** @param {URLSearchParams} fields @returns {Spot?} */
function readSpot(fields) {
  const [row, range] = fields.get('spot')?.split('@') ?? [];
  return row || readRange(range) ? {row, range: readRange(range)} : null;
}

/** @param {URLSearchParams} fields @returns {View} */
function readView(fields) {
  const [, start, length] = /^(-?\d+)_([\d.e+]+)$/.exec(fields.get('view') ?? '') ?? [];
  return start && Number(length) ? makeView(BigInt(start), 0, Number(length)) :
    makeView(state.capture.start);
}

/** @param {URLSearchParams} fields @returns {Selection} */
function readSelection(fields) {
  return {
    range: readRange(fields.get('time')),
    tracks: fields.getAll('track'),
    name: fields.get('name') ?? '',
    flags: fields.getAll('flag').map(text => text.split(/ (.*)/s, 2)),
  };
}

async function read() {
  const hash = location.hash;
  const fields = addressFields();
  if ((fields.get('align') ?? '') !== state.align) {
    location.reload();
    await new Promise(() => {});
  }
  const [file, track, row] = fields.get('span')?.split('_') ?? [];
  const span = row ? await ask('span', {file, track, row}).catch(showError) : null;
  if (hash !== location.hash) return;
  update({
    view: readView(fields),
    selection: readSelection(fields),
    windows: [],
    span: span ?? null,
    spot: readSpot(fields),
    scrollPx: Math.max(0, Math.round(Number(fields.get('scroll'))) || 0),
    isPanelHidden: fields.has('panel'),
    search: fields.get('search') ?? '',
    tab: ['statistics', ...state.tabs.map(({id}) => id)].find(id => id === fields.get('tab')) ??
      firstTab,
    by: ['kind', 'class'].find(by => by === fields.get('by')) ?? 'name',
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
  startHistory(encode, read);
  watch(['view', 'selection', 'span', 'search', 'tab', 'by', 'whatIf', 'toggled', 'pinned',
    'added', 'metric', 'loopFile', 'launch', 'spot', 'scrollPx', 'isPanelHidden'], noteChange);
}
