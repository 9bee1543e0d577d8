// Waits for the capture, then starts the parts of the page.
/** @import {Layout} from './types.js' */
import {fit} from './actions.js';
import {startAddress} from './address.js';
import {ask} from './api.js';
import {startDetails} from './details.js';
import {byId, inputById, toast} from './dom.js';
import {counted} from './format.js';
import {startIterations} from './iterations.js';
import {loadKernels, startKernels} from './kernels.js';
import {showHelp, startKeys} from './keys.js';
import {startMetrics} from './metrics.js';
import {startOverview} from './overview.js';
import {startPanel} from './panel.js';
import {startPath} from './path.js';
import {startPointer} from './pointer.js';
import {buildRows} from './rows.js';
import {startSearch} from './search.js';
import {GPU_KINDS, firstSelection} from './selection.js';
import {state, update} from './state.js';
import {startTheme, toggleTheme} from './theme.js';
import {revealLane, startTimeline} from './timeline.js';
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

/** The tab that has most to say about this capture. @param {Layout} layout */
function firstTab({files, tabs}) {
  if (files.some(file => file.isProfile && file.series.length > 1)) return 'metrics';
  const hasCuda = files.some(({tracks}) =>
    tracks.some(({kind}) => kind === 'api' || GPU_KINDS.includes(kind)));
  return hasCuda && tabs.some(({id}) => id === 'why') ? 'why' : 'statistics';
}

async function start() {
  startTheme();
  const layout = await waitForLayout();
  const window = layout.window && rangeOf({start: layout.window[0], end: layout.window[1]});
  update({files: layout.files, capture: rangeOf(layout), roots: buildRows(layout.files)});
  update({view: makeView(state.capture.start), selection: firstSelection(layout)});
  update({tabs: layout.tabs, tab: firstTab(layout), launch: await loadKernels()});
  if (window) update({view: viewAround(window, 0.7)});
  await startAddress();
  for (const startPart of [startTimeline, startOverview, startPointer, startKeys, startSearch,
    startDetails, startPanel, startPath, startIterations, startMetrics, startKernels, drawTitle]) {
    startPart();
  }
  if (state.span) revealLane(state.span);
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
