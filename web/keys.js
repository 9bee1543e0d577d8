// The keyboard. index.html lists the keys for the user.
import {clear, fit, focus, jumpAcross, takeAsRange} from './actions.js';
import {byId, inputById} from './dom.js';
import {anchor} from './pointer.js';
import {onRowKey} from './row_keys.js';
import {stepSearch} from './search.js';
import {state, update} from './state.js';
import {clamp, pan, zoom} from './view.js';

const ZOOM_PER_SECOND = 4;
const VIEWS_PER_SECOND = 1.1;
const TAP_SECONDS = 0.05;

/** By the key's place, so that they form the same cross in every keyboard layout. */
const MOVES = new Map(/** @type {[string, (seconds: number) => void][]} */ ([
  ['KeyW', seconds => zoom(Math.exp(-ZOOM_PER_SECOND * seconds), clamp(anchor, 0, 1))],
  ['KeyS', seconds => zoom(Math.exp(ZOOM_PER_SECOND * seconds), clamp(anchor, 0, 1))],
  ['KeyA', seconds => pan(-VIEWS_PER_SECOND * seconds)],
  ['KeyD', seconds => pan(VIEWS_PER_SECOND * seconds)],
]));

const COMMANDS = new Map([
  ['f', focus], ['m', () => takeAsRange()], ['j', jumpAcross], ['0', fit], ['escape', clear],
  ['/', () => inputById('search').select()], ['?', showHelp],
  ['q', () => update({isPanelHidden: !state.isPanelHidden})],
]);

/** @type {Set<string>} */
const held = new Set();
let isMoving = false;

export function showHelp() {
  /** @type {HTMLDialogElement} */ (byId('help')).showModal();
}

function keepMoving(/** @type {number} */ lastMs) {
  isMoving = held.size > 0;
  if (!isMoving) return;
  requestAnimationFrame(nowMs => {
    held.forEach(code => MOVES.get(code)?.(clamp((nowMs - lastMs) / 1000, 0, 0.1)));
    keepMoving(nowMs);
  });
}

function onKeyDown(/** @type {KeyboardEvent} */ event) {
  const target = /** @type {HTMLElement} */ (event.target);
  if (event.altKey || event.defaultPrevented || document.querySelector('dialog[open]')) return;
  if (state.launch) return;
  if (target.matches('input[type=search]')) {
    if (event.key === 'Escape') byId('timeline').focus({preventScroll: true});
    if (event.key === 'Escape' && target.matches('#name, #metric')) clear();
    return;
  }
  // A menu has its own use for the arrows, and none for the letters.
  if (!target.matches('select') && onRowKey(event)) event.preventDefault();
  if (event.ctrlKey || event.metaKey || event.defaultPrevented) return;
  const command = COMMANDS.get(event.key.toLowerCase());
  if (MOVES.has(event.code)) {
    event.preventDefault();
    if (!event.repeat) MOVES.get(event.code)?.(TAP_SECONDS);
    held.add(event.code);
    if (!isMoving) keepMoving(performance.now());
  } else if (command) {
    event.preventDefault();
    command();
  } else if (event.key === 'Enter' && !target.matches('button, summary, select')) {
    stepSearch(event.shiftKey);
  }
}

export function startKeys() {
  addEventListener('keydown', onKeyDown);
  addEventListener('keyup', event => held.delete(event.code));
  addEventListener('blur', () => held.clear());
}
