// The controls above the tabs: a chip for each part of the selection, and the ways to change it.
import {button, byId, inputById, make, replaceKeepingFocus} from './dom.js';
import {startNameFilter} from './name_filter.js';
import {isIgnored, removePart, selectionParts} from './parts.js';
import {hasFlag, isKindChosen, setFlag} from './selection.js';
import {state, update, watch} from './state.js';

/** @type {[string, string, string][]} */
const RANGE_MEANINGS = [
  ['--nvtx', 'Ran during', 'All that ran while the range was open, whoever launched it'],
  ['--launched-in', 'Launched by', 'The GPU work that the range launched, whenever it ran'],
];

/** @param {string} text @param {string} title @param {() => void} remove */
function chip(text, title, remove) {
  return make('span', {className: 'chip', title}, text,
    button('×', remove, {className: 'plain', ariaLabel: 'Remove'}));
}

function makeChips() {
  const scope = state.tabs.find(({id}) => id === state.tab)?.scope ?? 'spans';
  const chips = selectionParts().map(part => {
    const element = chip(part.text, part.title, () => removePart(part));
    element.classList.toggle('ignored', isIgnored(part, scope));
    return element;
  });
  if (state.metric) chips.push(chip(`metric: ${state.metric}`, '', () => update({metric: ''})));
  return chips.length ? chips :
    [make('span', {className: 'muted'}, 'The whole capture. Drag across the timeline to select.')];
}

/** Offered while ranges are selected in just one of the two ways. */
function makeRangeSwitch() {
  const given = RANGE_MEANINGS.filter(([flag]) => hasFlag(flag));
  if (given.length !== 1) return [];
  const [[present]] = given;
  const choose = (/** @type {string} */ wanted) => {
    const flags = state.selection.flags.filter(([flag]) => flag !== '--any-thread')
      .map(([flag, ...values]) => [flag === present ? wanted : flag, ...values]);
    update({selection: {...state.selection, flags}, windows: [], tab: 'statistics'});
  };
  return [make('div', {className: 'switch'}, ...RANGE_MEANINGS.map(([flag, text, title]) =>
    button(text, () => choose(flag), {title, ariaPressed: String(flag === present)})))];
}

/** Frames are made from calls, and are no kind to --kind. */
function allKinds() {
  const tracks = state.files.flatMap(file => file.tracks).filter(({kind}) => kind !== 'frame');
  return new Map(tracks.map(({kind, what}) => [kind, what]));
}

/** @param {string} kind @param {string} what @param {string[]} kinds */
function makeKindOption(kind, what, kinds) {
  const onchange = () => {
    const chosen = kinds.filter(other => isKindChosen(other) !== (other === kind));
    setFlag('--kind', chosen.length % kinds.length ? [chosen.join(',')] : null);
  };
  const box = Object.assign(document.createElement('input'),
    {type: 'checkbox', checked: isKindChosen(kind), onchange});
  return make('div', {}, make('label', {title: what}, box, kind),
    button('only', () => setFlag('--kind', [kind]),
      {className: 'plain', ariaLabel: `Only ${kind}`}));
}

function draw() {
  const kinds = allKinds();
  replaceKeepingFocus(byId('chips'), [...makeChips(), ...makeRangeSwitch()]);
  replaceKeepingFocus(byId('kind-list'),
    [...kinds].map(([kind, what]) => makeKindOption(kind, what, [...kinds.keys()])));
  byId('kinds').hidden = kinds.size < 2;
  inputById('fold-names').checked = hasFlag('--fold-names');
  inputById('edges').value =
    state.selection.flags.findLast(([flag]) => flag === '--edges')?.[1].toLowerCase() ?? 'clip';
}

export function startToolbar() {
  const [foldNames, edges] = ['fold-names', 'edges'].map(inputById);
  const kinds = /** @type {HTMLDetailsElement} */ (byId('kinds'));
  foldNames.onchange = () => setFlag('--fold-names', foldNames.checked ? [] : null);
  edges.onchange = () => setFlag('--edges', edges.value === 'clip' ? null : [edges.value]);
  addEventListener('pointerdown', ({target}) =>
    kinds.open &&= kinds.contains(/** @type {Node} */ (target)));
  kinds.onkeydown = event => {
    if (event.key !== 'Escape' || !kinds.open) return;
    event.stopPropagation();
    kinds.open = false;
    kinds.querySelector('summary')?.focus();
  };
  startNameFilter();
  watch(['selection', 'tab', 'metric'], draw);
  draw();
}
