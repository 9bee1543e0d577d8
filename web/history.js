// Gives each thing that the user does one entry in the browser's history, whatever it changes.

// Browsers refuse more than a few changes of the history a second.
const WRITE_INTERVAL_MS = 350;

/** Turns of the wheel, or keys of one sort, that follow this closely are one gesture. */
const PAUSE_MS = 1000;

/** The state as a hash. Without `withScroll`, only what is worth an entry of its own. */
let encode = (/** @type {boolean} */ withScroll) => String(withScroll);
let written = '';
let timer = 0;
let lastWriteMs = -Infinity;

/** Whether the next change is the first of its gesture. */
let isFresh = false;
let wasFresh = false;
let isRestoring = false;

/** @type {{sort: unknown, ms: number}} */
let last = {sort: null, ms: 0};

function write(adds = false) {
  clearTimeout(timer);
  timer = 0;
  if (isRestoring || (!adds && encode(true) === location.hash)) return;
  lastWriteMs = adds ? -Infinity : performance.now();
  written = encode(false);
  history[adds ? 'pushState' : 'replaceState'](null, '', encode(true));
}

/** Call it after each change of the state that the address holds. */
export function noteChange() {
  if (isFresh && encode(false) !== written) {
    isFresh = false;
    write(true);
  } else {
    timer ||= setTimeout(write, lastWriteMs + WRITE_INTERVAL_MS - performance.now());
  }
}

/** @param {unknown} [sort] shared by the events that make up one gesture */
function begin(sort = null) {
  const continues = sort && sort === last.sort && performance.now() - last.ms < PAUSE_MS;
  last = {sort, ms: performance.now()};
  if (continues) return;
  write();
  written = encode(false);
  [wasFresh, isFresh] = [isFresh, true];
}

function onKeyDown(/** @type {KeyboardEvent} */ {target, key, code, repeat}) {
  const isTyping = target instanceof HTMLInputElement && !['Enter', 'Escape'].includes(key);
  if (repeat) last.ms = performance.now();
  else if (!isTyping) begin(/^Key[WASD]$/.test(code) && 'move');
}

/**
 * @param {(withScroll: boolean) => string} encodeState
 * @param {() => Promise<void>} restore sets the state from the address
 */
export function startHistory(encodeState, restore) {
  const first = {capture: true, passive: true};
  encode = encodeState;
  addEventListener('pointerdown', () => begin(), first);
  // Only this event, which comes just after, tells the second click of a double-click.
  addEventListener('mousedown', ({detail, target}) => {
    if (detail > 1 && target instanceof HTMLCanvasElement) isFresh = wasFresh;
  }, first);
  addEventListener('keydown', onKeyDown, first);
  addEventListener('wheel', () => begin('wheel'), first);
  addEventListener('input', ({target}) => begin(target), first);
  addEventListener('popstate', async () => {
    const {hash} = location;
    [isRestoring, isFresh, last] = [true, false, {sort: null, ms: 0}];
    await restore();
    if (hash === location.hash) isRestoring = false;
  });
}
