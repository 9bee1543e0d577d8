// The selection panel: its toolbar, its tabs, and when they run.
import {checkpoint} from './address.js';
import {oneAtATime} from './api.js';
import {button, byId, copy, followDrag, inputById, make, showError} from './dom.js';
import {cut, exactTime} from './format.js';
import {loopWords} from './iterations.js';
import {loadIterations} from './iterations_tab.js';
import {loadMetrics} from './metrics.js';
import {PM_QUERY, loadReport} from './reports.js';
import {hasFlag, select, selectionWords, setFlag} from './selection.js';
import {state, update, watch} from './state.js';
import {loadStatistics} from './statistics.js';
import {rangeOf} from './view.js';
import {loadWhy} from './why.js';

/** @typedef {{nodes: Node[], command: string, windows: [string, string][]}} Page */

/** A report that took longer last time waits for the end of a drag, and leaves it the cores. */
const FOLLOWS_DRAG_MS = 200;

const content = byId('content');

/** @type {Map<string, number>} */
const lastCostMs = new Map();

/** What the panel shows now. */
let shown = {question: '', command: ''};

function tabs() {
  return [...state.tabs.filter(({id}) => id === 'why'),
    {id: 'statistics', title: 'Statistics', query: ''},
    ...state.tabs.filter(({id}) => id !== 'why')];
}

function currentTab() {
  return tabs().find(({id}) => id === state.tab) ?? tabs()[0];
}

function currentQuestion() {
  return JSON.stringify([currentTab().id, state.by, state.whatIf, state.loopFile, selectionWords(),
    loopWords(), state.metric]);
}

/**
 * Metrics are what a drag over graphs is for, so they follow it however long they take. The cost
 * of a critical path grows with the window, so the last one says little about the next.
 */
function waitsForDrag() {
  const {id, query} = currentTab();
  return state.isDragging && query !== '' && id !== 'metrics' &&
    (id === 'why' || (lastCostMs.get(id) ?? 0) > FOLLOWS_DRAG_MS);
}

/** @param {string} query @returns {Promise<Page>} */
function loadPage(query) {
  if (query === 'why') return loadWhy(selectionWords());
  if (query === 'iterations') return loadIterations();
  if (query === PM_QUERY) return loadMetrics(selectionWords());
  return query ? loadReport(query, selectionWords()) : loadStatistics(selectionWords(), reload);
}

/** @param {boolean} isReport */
async function load(isReport) {
  const {id, query} = currentTab();
  const question = currentQuestion();
  const {selection} = state;
  const focused = document.activeElement;
  if (isReport !== Boolean(query) || question === shown.question || waitsForDrag()) return;
  const startMs = performance.now();
  /** @type {Page} */
  const page = await loadPage(query).catch(error =>
    ({nodes: [make('p', {className: 'error'}, error.message)], command: '', windows: []}));
  lastCostMs.set(id, performance.now() - startMs);
  if (id !== currentTab().id) return;
  shown = {question, command: page.command};
  content.replaceChildren(...page.nodes);
  // The what-if field moves from one page to the next, which takes the focus from it.
  if (focused instanceof HTMLElement && content.contains(focused) &&
      document.activeElement === document.body) focused.focus();
  showProgress();
  if (!selection.range && selection === state.selection) {
    update({windows: page.windows.map(([start, end]) => rangeOf({start, end}))});
  }
}

// Two queues, so that the statistics never wait behind a slow report.
const queues = [false, true].map(isReport => oneAtATime(() => load(isReport), showError));

function showProgress() {
  const isStale = shown.question !== currentQuestion();
  const followsDrag = state.isDragging && !waitsForDrag();
  content.ariaBusy = String(isStale && !followsDrag);
  inputById('copy-command').disabled = isStale || !shown.command;
  byId('copy-command').title = shown.command;
}

function refresh() {
  showProgress();
  queues.forEach(run => run());
}

function reload() {
  shown.question = '';
  refresh();
}

/** @param {string} text @param {string} title @param {() => void} remove */
function chip(text, title, remove) {
  const removeUndoably = () => {
    checkpoint();
    state.windows = [];
    remove();
  };
  return make('span', {className: 'chip', title}, text,
    button('×', removeUndoably, {className: 'plain', ariaLabel: 'Remove'}));
}

function drawToolbar() {
  const {range, tracks, name, flags} = state.selection;
  const chips = flags.filter(([flag]) => !['--fold-names', '--edges'].includes(flag)).map(words =>
    chip(cut(words.join(' '), 60), words.join(' '),
      () => select({flags: flags.filter(other => other !== words)})));
  if (tracks.length) {
    const text = tracks.length === 1 ? `--track ${tracks[0]}` : `${tracks.length} tracks`;
    chips.unshift(chip(text, tracks.join('\n'), () => select({tracks: []})));
  }
  if (range) {
    chips.unshift(chip(`${exactTime(range.start)} – ${exactTime(range.end)}`,
      exactTime(range.end - range.start), () => select({range: null})));
  }
  byId('chips').replaceChildren(...chips.length ? chips :
    [make('span', {className: 'muted'}, 'The whole capture. Drag across the timeline to select.')]);
  if (inputById('name').value !== name) inputById('name').value = name;
  inputById('fold-names').checked = hasFlag('--fold-names');
  inputById('edges').value =
    flags.findLast(([flag]) => flag === '--edges')?.[1].toLowerCase() ?? 'clip';
}

function drawTabs() {
  byId('tabs').replaceChildren(...tabs().map(({id, title}) => button(title, () => update({tab: id}),
    {role: 'tab', ariaSelected: String(id === currentTab().id)})));
  content.scrollTo(0, 0);
}

export function startPanel() {
  const [name, foldNames, edges] = ['name', 'fold-names', 'edges'].map(inputById);
  name.oninput = () => select({name: name.value});
  foldNames.onchange = () => setFlag('--fold-names', foldNames.checked ? [] : null);
  edges.onchange = () => {
    setFlag('--edges', edges.value === 'clip' ? null : [edges.value]);
    edges.blur();
  };
  byId('copy-command').onclick = () => copy(shown.command, `Copied: ${cut(shown.command, 300)}`);
  byId('divider').onpointerdown = down => {
    byId('panel').hidden = false;
    followDrag(down, event => byId('panel').style.height = `${innerHeight - event.clientY}px`);
  };
  watch(['selection'], drawToolbar);
  watch(['tab'], drawTabs);
  watch(['selection', 'tab', 'by', 'whatIf', 'loopFile', 'metric', 'isDragging'], refresh);
  drawToolbar();
  drawTabs();
  refresh();
}
