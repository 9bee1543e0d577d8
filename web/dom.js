// Builds elements. Strings always become text nodes, so nothing from a capture is ever markup.
import {state} from './state.js';

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Partial<HTMLElementTagNameMap[Tag]>} properties
 * @param {...(Node | string | null)} children
 */
export function make(tag, properties = {}, ...children) {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter(child => child !== null));
  return element;
}

/** @param {string} id */
export function byId(id) {
  return /** @type {HTMLElement} */ (document.getElementById(id));
}

/** @param {string} id */
export function inputById(id) {
  return /** @type {HTMLInputElement} */ (byId(id));
}

/** @param {string} text @param {() => void} action @param {Partial<HTMLButtonElement>} more */
export function button(text, action, more = {}) {
  const onclick = (/** @type {MouseEvent} */ event) => {
    event.stopPropagation();
    action();
  };
  return make('button', {onclick, ...more}, text);
}

/** Sizes a canvas's pixels to the screen's, and returns its context in CSS pixels. */
export function sharpContext(/** @type {HTMLCanvasElement} */ canvas) {
  const width = Math.round(canvas.clientWidth * devicePixelRatio);
  const height = Math.round(canvas.clientHeight * devicePixelRatio);
  if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, {width, height});
  const context = /** @type {CanvasRenderingContext2D} */ (canvas.getContext('2d'));
  context.setTransform(devicePixelRatio, 0, 0, devicePixelRatio, 0, 0);
  context.font = '11px system-ui, sans-serif';
  context.textBaseline = 'middle';
  return context;
}

/** The nearest edge of a screen pixel. */
export function snap(/** @type {number} */ px) {
  return Math.round(px * devicePixelRatio) / devicePixelRatio;
}

/** Makes a function that has `draw` run once before the next frame. */
export function oncePerFrame(/** @type {() => void} */ draw) {
  let isDue = false;
  return () => {
    if (isDue) return;
    isDue = true;
    requestAnimationFrame(() => {
      isDue = false;
      draw();
    });
  };
}

/**
 * Follows the pointer from `down` until it is released.
 * @param {PointerEvent} down
 * @param {(event: PointerEvent) => void} onMove
 * @param {(event: PointerEvent) => void} onEnd
 */
export function followDrag(down, onMove, onEnd = () => {}) {
  const target = /** @type {HTMLElement} */ (down.currentTarget);
  const listening = new AbortController();
  const options = {signal: listening.signal};
  const end = (/** @type {PointerEvent} */ event) => {
    listening.abort();
    onEnd(event);
  };
  target.setPointerCapture(down.pointerId);
  target.addEventListener('pointermove', onMove, options);
  target.addEventListener('pointerup', end, options);
  target.addEventListener('pointercancel', end, options);
}

let toastTimer = 0;

export function toast(/** @type {string} */ text) {
  const box = byId('toast');
  box.textContent = text;
  box.hidden = false;
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => box.hidden = true, 3000 + 30 * text.length);
}

/** That the server has stopped is a notice of its own, which stays. */
export function showError(/** @type {Error} */ error) {
  if (!state.isStopped) toast(error.message);
}

/**
 * The clipboard is claimed at once, as a browser refuses it some seconds after the click.
 * @param {Promise<{text: string, confirmation: string}>} pending
 */
export function copy(pending) {
  const blob = pending.then(({text}) => new Blob([text], {type: 'text/plain'}));
  Promise.all([pending, navigator.clipboard.write([new ClipboardItem({'text/plain': blob})])])
    .then(([{confirmation}]) => toast(confirmation), showError);
}

/**
 * Lets Tab reach an element that is no button, and Enter or the space bar click it.
 * @template {HTMLElement} Element @param {Element} element @param {() => void} action
 */
export function clickable(element, action) {
  element.tabIndex = 0;
  element.onclick = action;
  element.onkeydown = event => {
    if (event.target !== element || !['Enter', ' '].includes(event.key)) return;
    event.preventDefault();
    action();
  };
  return element;
}

/** If the focus was in `parent`, it goes to what takes that place. @param {HTMLElement} parent */
export function replaceKeepingFocus(parent, /** @type {Node[]} */ nodes) {
  const stops = () => /** @type {HTMLElement[]} */ (
    [...parent.querySelectorAll('button, input, summary, [tabindex]')]);
  const place = stops().indexOf(/** @type {HTMLElement} */ (document.activeElement));
  parent.replaceChildren(...nodes);
  if (place >= 0) (stops()[place] ?? stops().at(-1) ?? parent).focus({preventScroll: true});
}

export function swatch(/** @type {string} */ colour) {
  const element = make('span', {className: 'swatch'});
  element.style.background = colour;
  return element;
}
