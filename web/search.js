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

/** The tally for a text and a picked span, so that a step need not ask twice. */
let known = {text: '', span: state.span, tally: ''};

/** Projections are no matches, although they have the names of their ranges. */
function isMatch(/** @type {Span} */ {name, file, track}) {
  return name.toLowerCase().includes(state.search.toLowerCase()) &&
    state.files[file].tracks.some(own => own.track === track);
}

const showTally = oneAtATime(async () => {
  const {search: text, span} = state;
  if (text && (known.text !== text || known.span !== span)) {
    const next = await find(false);
    const all = count(next.count);
    const place = span && isMatch(span) ? count(next.position - 1 || next.count) : null;
    known = {text, span, tally: !next.count ? 'No match' : place ? `${place} of ${all}` :
      `${all} found`};
  }
  if (text === state.search) tally.textContent = text && known.tally;
}, showError);

export function stepSearch(/** @type {boolean} */ back) {
  steps = steps.then(async () => {
    const text = state.search;
    const found = text ? await find(back) : null;
    if (!found?.span || text !== state.search) return;
    known = {text, span: found.span, tally: `${count(found.position)} of ${count(found.count)}`};
    goTo(found.span);
  }).catch(showError);
}

export function startSearch() {
  const follow = () => {
    if (input.value !== state.search) input.value = state.search;
    showTally();
  };
  input.oninput = () => update({search: input.value});
  input.onkeydown = event => {
    if (event.key !== 'Enter') return;
    event.stopPropagation();
    byId('timeline').focus({preventScroll: true});
    stepSearch(event.shiftKey);
  };
  byId('search-next').onclick = () => stepSearch(false);
  byId('search-back').onclick = () => stepSearch(true);
  watch(['search', 'span'], follow);
  follow();
}
