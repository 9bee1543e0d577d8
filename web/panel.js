// The panel's tabs, and when they run.
/** @import {Page, Tab} from './types.js' */
import {oneAtATime} from './api.js';
import {
  button, byId, copy, followDrag, inputById, make, replaceKeepingFocus, showError,
} from './dom.js';
import {cut} from './format.js';
import {loopWords} from './iterations.js';
import {loadIterations} from './iterations_tab.js';
import {loadMetrics} from './metrics.js';
import {isIgnored, selectionParts} from './parts.js';
import {loadRanks} from './ranks_tab.js';
import {PM_QUERY, loadReport} from './reports.js';
import {hasFlag, scoped, selectionWords} from './selection.js';
import {state, update, watch} from './state.js';
import {loadStatistics} from './statistics.js';
import {rangeOf} from './view.js';
import {loadWhy} from './why.js';

const SCOPE_NOTES = {
  spans: '',
  gpus: 'A GPU is idle only when it has no work at all, so this tab looks at whole GPUs.',
  ranks: 'This tab compares all ranks, so it takes only the selected time.',
};

/** A report that took longer last time waits for the end of a drag, and leaves it the cores. */
const FOLLOWS_DRAG_MS = 200;

const content = byId('content');

/** @type {Map<string, number>} */
const lastCostMs = new Map();

/** What the panel shows now. */
let shown = {question: '', command: ''};

/** @returns {Tab[]} */
function tabs() {
  const isLeading = (/** @type {Tab} */ {id}) => ['why', 'ranks'].includes(id);
  return [...state.tabs.filter(isLeading),
    {id: 'statistics', title: 'Statistics', query: '', scope: 'spans'},
    ...state.tabs.filter(tab => !isLeading(tab))];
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

/** @param {Tab} tab @returns {Promise<Page>} */
function loadPage(tab) {
  const words = selectionWords(scoped(tab.scope));
  if (tab.query === 'why') return loadWhy(words);
  if (tab.id === 'ranks') return loadRanks(words);
  if (tab.query === 'iterations') return loadIterations();
  if (tab.query === PM_QUERY) return loadMetrics();
  return tab.query ? loadReport(tab) : loadStatistics(reload);
}

/** Says where a tab takes the selection otherwise than the chips read. @param {Tab} tab */
function explainScope({query, scope}) {
  const {tracks} = state.selection;
  const isWidened = tracks.length || selectionParts().some(part => isIgnored(part, scope));
  const text = [isWidened ? SCOPE_NOTES[scope] : '',
    query && query !== 'iterations' && hasFlag('--launched-in') && !hasFlag('--nvtx') ?
      'This tab is about the time of the range. Statistics has the work that it launched.' : '',
  ].filter(Boolean).join(' ');
  return text ? [make('p', {id: 'scope', className: 'muted'}, text)] : [];
}

/** @param {boolean} isReport */
async function load(isReport) {
  const tab = currentTab();
  const question = currentQuestion();
  const {selection} = state;
  if (isReport !== Boolean(tab.query) || question === shown.question || waitsForDrag()) return;
  const focused = document.activeElement;
  const startMs = performance.now();
  const scope = explainScope(tab);
  /** @type {Page} */
  const page = await loadPage(tab).catch(error =>
    ({nodes: [make('p', {className: 'error'}, error.message)], command: '', windows: []}));
  lastCostMs.set(tab.id, performance.now() - startMs);
  if (tab.id !== currentTab().id) return;
  shown = {question, command: page.command};
  replaceKeepingFocus(content, [...scope, ...page.nodes]);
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

function markTab() {
  for (const element of /** @type {HTMLCollectionOf<HTMLElement>} */ (byId('tabs').children)) {
    const isCurrent = element.id === `tab-${currentTab().id}`;
    Object.assign(element, {ariaSelected: String(isCurrent), tabIndex: isCurrent ? 0 : -1});
  }
  content.scrollTo(0, 0);
}

function onTabKey(/** @type {KeyboardEvent} */ event) {
  const all = tabs();
  const at = all.findIndex(({id}) => id === currentTab().id);
  const to = {ArrowLeft: at - 1, ArrowRight: at + 1, Home: 0, End: -1}[event.key];
  if (to === undefined) return;
  event.preventDefault();
  update({tab: all[(to + all.length) % all.length].id});
  byId(`tab-${state.tab}`).focus();
}

export function startPanel() {
  const showPanel = () => byId('panel').classList.toggle('hidden', state.isPanelHidden);
  byId('tabs').replaceChildren(...tabs().map(({id, title}) =>
    button(title, () => update({tab: id}), {role: 'tab', id: `tab-${id}`})));
  byId('tabs').onkeydown = onTabKey;
  byId('copy-command').onclick = () => copy(
    Promise.resolve({text: shown.command, confirmation: `Copied: ${cut(shown.command, 300)}`}));
  byId('divider').onpointerdown = down => {
    update({isPanelHidden: false});
    followDrag(down, event => byId('panel').style.height = `${innerHeight - event.clientY}px`);
  };
  watch(['isPanelHidden'], showPanel);
  watch(['tab'], markTab);
  watch(['selection', 'tab', 'by', 'whatIf', 'loopFile', 'metric', 'isDragging'], refresh);
  showPanel();
  markTab();
  refresh();
}
