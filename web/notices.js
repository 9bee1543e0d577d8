// The lines above the timeline: what a reader must know to trust the picture.
/** @import {Layout} from './types.js' */
import {goToAlignment} from './address.js';
import {ask} from './api.js';
import {button, byId, make, showError} from './dom.js';
import {asSentence} from './empty.js';
import {counted} from './format.js';
import {GPU_KINDS} from './patterns.js';
import {request} from './reports.js';
import {state, watch} from './state.js';

const ALIGNMENTS = new Map([
  ['collective', 'Collectives'], ['clock', 'Wall clock'], ['start', 'First event'],
  ['none', 'None'],
]);

/** @param {string} id @param {boolean} isWarning @param {...(Node | string)} parts */
function addNotice(id, isWarning, ...parts) {
  const notice = make('div', {id, className: isWarning ? 'warning' : '', role: 'status'}, ...parts);
  byId('notices').append(notice);
  return notice;
}

/** @param {string} id @param {string} text */
function addClosable(id, text) {
  const notice = addNotice(id, false, make('span', {}, text),
    button('×', () => notice.remove(), {className: 'plain', ariaLabel: 'Dismiss'}));
}

/** The server loads the captures anew, and may find nothing to align them by. */
function offerAlignments(/** @type {Layout} */ {align, alignNote}) {
  if (!alignNote) return;
  const text = make('span', {}, align !== 'none' ? asSentence(alignNote) :
    'The ranks are not aligned. Each is on its own clock, so a rank that looks late may not be.');
  const choose = async (/** @type {string} */ wanted) => {
    const before = text.textContent;
    text.textContent = 'Aligning…';
    await ask('status', {align: wanted}).then(() => goToAlignment(wanted), error => {
      text.textContent = before;
      showError(error);
    });
  };
  addNotice('alignment', ['none', 'start'].includes(align), text, 'Align by',
    make('div', {className: 'switch'}, ...[...ALIGNMENTS].map(([name, title]) =>
      button(title, () => name === align || choose(name), {ariaPressed: String(name === align)}))));
}

/** The GPU's rows are what people look for first, so their absence gets its reason. */
async function explainMissingWork() {
  const tracks = state.files.flatMap(file => file.isProfile ? [] : file.tracks);
  const graphs = tracks.filter(({kind}) => kind === 'graph')
    .reduce((sum, track) => sum + track.count, 0);
  if (graphs) {
    addClosable('whole-graphs', `The kernels inside ${counted(graphs, 'CUDA graph replay')} were ` +
      'not captured, so each replay is one span; profile with `--cuda-graph-trace=node`.');
  }
  if (!tracks.length || tracks.some(({kind}) => GPU_KINDS.includes(kind))) return;
  const {notes} = await request('gaps:rows=100', [], 1);
  const lack = notes.find(note => /GPU activity|cannot decode/.test(note));
  if (lack) addClosable('no-gpu', asSentence(lack));
}

function announceStop() {
  const retry = () => ask('status', {}).then(() => location.reload(), () => {});
  addNotice('stopped', true, make('span', {}, 'nspan view has stopped, so nothing here can ' +
    'change any more. Start it again and open its new address.'), button('Try again', retry));
}

export function startNotices(/** @type {Layout} */ layout) {
  watch(['isStopped'], announceStop);
  offerAlignments(layout);
  explainMissingWork().catch(showError).then(() => byId('notices').ariaBusy = 'false');
}
