// The top-down tree of sampled functions as a flame graph. A click zooms to a function.
/** @import {Table} from './types.js' */
import {make} from './dom.js';
import {counted, percent} from './format.js';
import {record} from './table.js';
import {spanColour} from './theme.js';

const LEVEL_PX = 18;
const LEAST_WIDTH_PERCENT = 0.15;
const LEAST_LABELLED_PERCENT = 2;

/**
 * @typedef {{name: string, module: string, share: number, samples: number, parent: Frame?,
 *   children: Frame[]}} Frame
 */

/** @param {Frame?} parent @param {string} name @param {string} module @returns {Frame} */
function addFrame(parent, name, module = '') {
  const frame = {name, module, share: 0, samples: 0, parent, children: []};
  parent?.children.push(frame);
  return frame;
}

/** The rows come depth first. Each rank's shares add up to 100, so it gets a frame of its own. */
function buildTree(/** @type {Table} */ table) {
  const root = addFrame(null, 'all samples');
  let path = [root];
  for (const cells of table.rows) {
    const row = record(table, cells);
    const depth = Number(row.depth);
    if (row.rank !== undefined && path[0].name !== `rank ${row.rank}`) {
      path = [addFrame(root, `rank ${row.rank}`)];
    }
    const frame = addFrame(path[depth], String(row.symbol), String(row.module ?? ''));
    path[depth + 1] = frame;
    for (const counting of new Set(depth ? [frame] : [frame, path[0], root])) {
      counting.share += Number(row.total_pct);
      counting.samples += Number(row.total_samples);
    }
  }
  return root;
}

function colourOf(/** @type {Frame} */ {name}) {
  const codes = [...name].map(letter => letter.charCodeAt(0));
  return spanColour(codes.reduce((hash, code) => (hash * 31 + code) % 9973, 0));
}

export function makeFlameGraph(/** @type {Table} */ table) {
  const root = buildTree(table);
  const graph = make('div', {className: 'flame'});
  let levels = 0;
  /** @param {Frame} frame @param {number} level @param {number} left @param {number} width */
  const addBox = (frame, level, left, width) => {
    const box = make('div', {
      onclick: () => zoomTo(frame),
      title: `${frame.name}\n${frame.module}\n${percent(100 * frame.share / root.share)}, ${
        counted(frame.samples, 'sample')}`,
    }, width < LEAST_LABELLED_PERCENT ? '' : frame.name);
    Object.assign(box.style, {
      top: `${level * LEVEL_PX}px`, left: `${left}%`, width: `${width}%`,
      background: colourOf(frame),
    });
    graph.append(box);
    levels = Math.max(levels, level + 1);
  };
  const zoomTo = (/** @type {Frame} */ focus) => {
    const outer = [];
    for (let frame = focus.parent; frame; frame = frame.parent) outer.unshift(frame);
    graph.replaceChildren();
    levels = 0;
    outer.forEach((frame, level) => addBox(frame, level, 0, 100));
    const pending = [{frame: focus, level: outer.length, left: 0}];
    for (const {frame, level, left} of pending) {
      addBox(frame, level, left, 100 * frame.share / focus.share);
      let next = left;
      for (const child of frame.children) {
        const width = 100 * child.share / focus.share;
        if (width >= LEAST_WIDTH_PERCENT) {
          pending.push({frame: child, level: level + 1, left: next});
        }
        next += width;
      }
    }
    graph.style.height = `${levels * LEVEL_PX}px`;
  };
  zoomTo(root);
  return graph;
}
