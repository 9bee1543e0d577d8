// Waits for the capture, then starts the parts of the page.
/** @import {Layout} from './types.js' */
import {fit} from './actions.js';
import {addressFields, startAddress} from './address.js';
import {ask} from './api.js';
import {startDetails} from './details.js';
import {byId, inputById, toast} from './dom.js';
import {counted} from './format.js';
import {startIterations} from './iterations.js';
import {loadKernels, startKernels} from './kernels.js';
import {showHelp, startKeys} from './keys.js';
import {startMetrics} from './metrics.js';
import {startNotices} from './notices.js';
import {startOverview} from './overview.js';
import {startPanel} from './panel.js';
import {startPath} from './path.js';
import {GPU_KINDS} from './patterns.js';
import {startPointer} from './pointer.js';
import {buildRows, linesOf} from './rows.js';
import {startSearch} from './search.js';
import {firstSelection} from './selection.js';
import {state, update} from './state.js';
import {startTheme, toggleTheme} from './theme.js';
import {revealLane, startTimeline} from './timeline.js';
import {startToolbar} from './toolbar.js';
import {makeView, rangeOf, viewAround} from './view.js';

/** @returns {Promise<Layout>} */
async function waitForLayout() {
  for (;;) {
    const {layout, progress} = await ask('status', {});
    if (layout) return layout;
    inputById('progress').value = String(progress);
    byId('loading-text').textContent = progress < 1 ? 'Reading the capture…' : 'Indexing…';
  }
}

function drawTitle() {
  const {files} = state;
  const [whole, part] = files.every(file => file.isProfile) ? ['file', 'result'] : ['rank', 'span'];
  const name = files.length === 1 ? files[0].name : counted(files.length, whole);
  const spans = files.flatMap(file => file.tracks).filter(({kind}) => kind !== 'frame')
    .reduce((sum, track) => sum + track.count, 0);
  document.title = `${name} – nspan`;
  byId('title').textContent = `${name} · ${counted(spans, part)}`;
}

/** Skipped files, repaired rows and the like. */
function offerNotes(/** @type {string[]} */ notes) {
  Object.assign(byId('notes'), {
    hidden: !notes.length,
    textContent: counted(notes.length, 'note'),
    title: notes.join('\n'),
    onclick: () => toast(notes.join('\n')),
  });
}

/** Several GPUs, or several processes that use CUDA or MPI. @param {Layout} layout */
function hasPeers({files}) {
  const callers = files[0].tracks.filter(({kind, domain}) =>
    ['api', 'mpi'].includes(kind) || domain === 'MPI');
  return linesOf(files).length > 1 || new Set(callers.map(({pid}) => pid)).size > 1;
}

/** The tab that has most to say about this capture. @param {Layout} layout */
function firstTab({files, tabs}) {
  if (files.some(file => file.isProfile && file.series.length > 1)) return 'metrics';
  if (files.length > 1 && tabs.some(({id}) => id === 'ranks')) return 'ranks';
  const hasCuda = files.some(({tracks}) =>
    tracks.some(({kind}) => kind === 'api' || GPU_KINDS.includes(kind)));
  return hasCuda && tabs.some(({id}) => id === 'why') ? 'why' : 'statistics';
}

async function start() {
  startTheme();
  update({align: addressFields().get('align') ?? ''});
  const layout = await waitForLayout();
  const tabs = layout.tabs.filter(({scope}) => scope !== 'ranks' || hasPeers(layout));
  const window = layout.window && rangeOf({start: layout.window[0], end: layout.window[1]});
  update({files: layout.files, classes: layout.classes, capture: rangeOf(layout)});
  update({roots: buildRows(layout.files)});
  update({view: makeView(state.capture.start), selection: firstSelection(layout)});
  update({tabs, tab: firstTab(layout), launch: await loadKernels()});
  if (window) update({view: viewAround(window, 0.7)});
  await startAddress();
  startNotices(layout);
  for (const startPart of [startTimeline, startOverview, startPointer, startKeys, startSearch,
    startDetails, startToolbar, startPanel, startPath, startIterations, startMetrics, startKernels,
    drawTitle]) {
    startPart();
  }
  // An address that the page wrote says where the rows were, and which were folded.
  if (state.span && !addressFields().has('scroll')) revealLane(state.span);
  byId('fit').onclick = fit;
  byId('theme').onclick = toggleTheme;
  byId('help-button').onclick = showHelp;
  byId('empty').hidden = state.roots.length > 0;
  byId('loading').hidden = true;
  offerNotes(layout.notes);
}

start().catch(error => {
  byId('loading-text').textContent = error.message;
  byId('progress').hidden = true;
});
