// Finding spans by a part of their name. Typing counts them; Enter goes from one to the next.
/** @import {Span} from './types.js' */
import {goTo} from './actions.js';
import {ask, oneAtATime} from './api.js';
import {byId, inputById, showError} from './dom.js';
import {count} from './format.js';
import {state, update, watch} from './state.js';

const input = inputById('search');
const tally = byId('search-count');

/** Each step starts where the last one ended, so they take turns. */
let steps = Promise.resolve();

/** @param {boolean} back @returns {Promise<{count: number, position: number, span: Span?}>} */
function find(back) {
  const {span} = state;
  const from = span ? {file: span.file, track: span.track, row: span.row} : `${state.view.start}`;
  return ask('search', {text: state.search, back, from});
}

const countMatches = oneAtATime(async () => {
  const text = state.search;
  const found = text ? await find(false) : null;
  if (text !== state.search || tally.dataset.text === text) return;
  tally.dataset.text = text;
  tally.textContent = !found ? '' : found.count ? `${count(found.count)} found` : 'No match';
}, showError);

export function stepSearch(/** @type {boolean} */ back) {
  steps = steps.then(async () => {
    const text = state.search;
    const found = text ? await find(back) : null;
    if (!found?.span || text !== state.search) return;
    goTo(found.span);
    tally.dataset.text = text;
    tally.textContent = `${count(found.position)} of ${count(found.count)}`;
  }).catch(showError);
}

export function startSearch() {
  const follow = () => {
    if (input.value !== state.search) input.value = state.search;
    countMatches();
  };
  input.oninput = () => update({search: input.value});
  input.onkeydown = event => {
    if (event.key !== 'Enter') return;
    event.stopPropagation();
    input.blur();
    stepSearch(event.shiftKey);
  };
  byId('search-next').onclick = () => stepSearch(false);
  byId('search-back').onclick = () => stepSearch(true);
  watch(['search'], follow);
  follow();
}
