// The iterations that the ruler marks, fetched as finely as the view needs them.
/** @import {Mark, SentMarks} from './types.js' */
import {ask, oneAtATime} from './api.js';
import {byId, inputById, make, showError} from './dom.js';
import {count} from './format.js';
import {hasFlag} from './selection.js';
import {state, update, watch} from './state.js';
import {aroundView, rangeOf, timeToPx} from './view.js';

/** Iterations are joined into marks no wider than this. */
const SLICE_PX = 3;
const MARGIN = 0.5;
const REACH_PX = 3;
const MOST_SLICES = 10000;

/** The flags that say which loop is meant. A window is not among them, so the numbers stay put. */
export function loopWords() {
  const names = ['--on', '--gpu', '--pid', ...hasFlag('--on') ? ['--fold-names'] : []];
  return state.selection.flags.filter(([flag]) => names.includes(flag)).flat();
}

function question() {
  return JSON.stringify([state.loopFile, loopWords()]);
}

/** @param {object} request with the time and the slices @returns {Promise<SentMarks>} */
export function askForMarks(request) {
  return ask('iterations', {selection: loopWords(), file: state.loopFile ?? undefined, ...request});
}

function wantedSliceNs() {
  return SLICE_PX * state.view.length / byId('canvas').clientWidth;
}

/** Whether the view needs other marks than those at hand. */
export function areMarksStale() {
  const {iterations} = state;
  if (iterations?.question !== question()) return true;
  const {start, end} = aroundView(0);
  return iterations.loop !== null && (start < iterations.range.start ||
    end > iterations.range.end ||
    (iterations.sliceNs > 1.5 * wantedSliceNs() && iterations.marks.some(mark => mark.count > 1)));
}

export const refreshMarks = oneAtATime(async () => {
  if (!areMarksStale() || state.isDragging) return;
  const [asked, range, sliceNs] = [question(), aroundView(MARGIN), wantedSliceNs()];
  const slices = Math.min(Math.ceil(Number(range.end - range.start) / sliceNs), MOST_SLICES);
  const {loop, marks} =
    await askForMarks({start: String(range.start), end: String(range.end), slices}).catch(error => {
      if (hasFlag('--on')) showError(error);
      return {loop: null, marks: []};
    });
  // The rows would move under the pointer. The end of the drag asks again.
  if (state.isDragging || state.isStopped) return;
  update({
    iterations: {
      question: asked, range, sliceNs, loop,
      marks: marks.map(mark => ({...mark, ...rangeOf(mark)})),
    },
  });
}, showError);

/** The mark at `x`; among narrow ones, a notable one nearby. @returns {Mark?} */
export function markNear(/** @type {number} */ x, /** @type {number} */ widthPx) {
  const near = (state.iterations?.marks ?? []).flatMap(mark => {
    const [left, right] = [timeToPx(mark.start, widthPx), timeToPx(mark.end, widthPx)];
    const distance = Math.max(left - x, x - right, 0);
    return distance <= REACH_PX ? [{mark, distance, isNarrow: right - left <= 2 * REACH_PX}] : [];
  }).sort((a, b) => a.distance - b.distance);
  return (near.find(({mark, isNarrow}) => mark.notable && isNarrow) ?? near[0])?.mark ?? null;
}

/** Whose iterations are marked, as far as the capture leaves a doubt: "rank 2, GPU 0". */
export function loopOwner(loop = state.iterations?.loop, withRank = true) {
  if (!loop) return '';
  const {rank, tracks} = state.files[loop.file];
  const peers = tracks.filter(({kind, gpu}) => loop.gpu === null ? kind === 'nvtx' : gpu !== null);
  return [
    withRank && state.files.length > 1 ? `rank ${rank}` : '',
    peers.some(({pid, gpu}) => gpu === loop.gpu && pid !== loop.pid) ? `pid ${loop.pid}` : '',
    peers.some(({gpu}) => gpu !== loop.gpu) ? `GPU ${loop.gpu}` : '',
  ].filter(Boolean).join(', ');
}

function drawLabel() {
  const loop = state.iterations?.loop;
  byId('loop-label').title = loop?.text ?? '';
  byId('loop-hint').textContent =
    [count(loop?.count ?? 0), loopOwner(loop, false)].filter(Boolean).join(' · ');
  inputById('loop-rank').value = String(state.loopFile ?? loop?.file);
}

export function startIterations() {
  const picker = inputById('loop-rank');
  picker.hidden = state.files.length === 1;
  picker.replaceChildren(...state.files.map(({rank}, file) =>
    make('option', {value: String(file)}, `rank ${rank}`)));
  picker.onchange = () => {
    picker.blur();
    update({loopFile: Number(picker.value)});
  };
  watch(['iterations'], drawLabel);
}
