// The filter for names. Like the search it ignores case, and takes a pasted name as it is.
import {ask} from './api.js';
import {inputById, showError} from './dom.js';
import {select} from './selection.js';
import {state, watch} from './state.js';

const SPECIAL = /[\\^$.*+?()[\]{}|]/g;
const ANY_CASE = '(?i)';

const input = inputById('name');

function escaped(/** @type {string} */ text) {
  return text.replace(SPECIAL, '\\$&');
}

/** The pattern for that name alone. */
export function exactly(/** @type {string} */ name) {
  return `^${escaped(name)}$`;
}

/** What the user would type for a pattern of --name. */
export function typedName(/** @type {string} */ pattern) {
  const body = pattern.startsWith(ANY_CASE) ? pattern.slice(ANY_CASE.length) :
    pattern.replace(/^\^(.*)\$$/s, '$1');
  const plain = body.replace(/\\(.)/gs, '$1');
  return escaped(plain) === body ? plain : pattern.startsWith(ANY_CASE) ? body : pattern;
}

/** "[CUDA memset]" is a valid pattern too, so text that some name holds is never taken for one. */
async function patternFor(/** @type {string} */ text) {
  const isName = escaped(text) !== text && (await ask('search', {text, from: '0'})).count > 0;
  return text && ANY_CASE + (isName ? escaped(text) : text);
}

export function startNameFilter() {
  let typed = '';
  input.oninput = async () => {
    const text = input.value;
    input.ariaBusy = 'true';
    const name = await patternFor(text).catch(showError);
    if (text !== input.value) return;
    if (name !== undefined) select({name: typed = name});
    input.ariaBusy = 'false';
  };
  const follow = () => {
    if (state.selection.name !== typed) input.value = typedName(typed = state.selection.name);
  };
  watch(['selection'], follow);
  follow();
}
