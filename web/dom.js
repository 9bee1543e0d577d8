// Builds elements. Strings always become text nodes, so nothing from a capture is ever markup.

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

export function showError(/** @type {Error} */ error) {
  toast(error.message);
}

/** @param {string} text @param {string} confirmation */
export function copy(text, confirmation) {
  navigator.clipboard.writeText(text).then(() => toast(confirmation), showError);
}
