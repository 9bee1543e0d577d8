// Groups the server's tracks and series into the timeline's tree of rows.
/** @import {CaptureFile, Line, Row, Series, Track} from './types.js' */
import {counted} from './format.js';
import {GPU_KINDS, patternOf} from './patterns.js';

/** Kinds in the order of their rows, with titles where the server's description will not do. */
const KIND_TITLES = new Map([
  ['frame', 'Frames'], ['cpu', 'Run state'], ['nvtx', 'NVTX'], ['mpi', 'MPI'], ['cudnn', 'cuDNN'],
  ['cublas', 'cuBLAS'], ['api', 'CUDA API'], ['osrt', 'OS calls'],
  ['overhead', 'Overhead'],
]);
const KIND_ORDER = [...KIND_TITLES.keys()];

/** A thread that has only these is probably a helper that sleeps. */
const QUIET_KINDS = ['cpu', 'osrt', 'overhead'];
const MOST_OPEN_RANKS = 4;
const MOST_OPEN_PROJECTED_LANES = 4;

/** A GPU's full set of metrics would push the threads off the screen. */
const MOST_OPEN_METRICS = 6;
const MAIN_METRICS = /^(SMs? Active|SM Issue|Tensor Active|DRAM (Read|Write))/;

/** Memory with a peak below this share of another's, such as static variables, starts folded. */
const MINOR_MEMORY_SHARE = 0.01;

/** @param {string} id @param {string} label @param {Partial<Row>} more @returns {Row} */
function makeRow(id, label, more) {
  return {
    id, file: 0, label, hint: '', parent: null, children: [], tracks: [], series: null, lines: [],
    patterns: [], startsFolded: false, foldsToNothing: false, ...more,
  };
}

/** @param {Row} parent @param {string} key @param {string} label @param {Partial<Row>} more */
function addRow(parent, key, label, more = {}) {
  const row = makeRow(`${parent.id}/${key}`, label, {file: parent.file, parent, ...more});
  parent.children.push(row);
  return row;
}

/**
 * @template Item, Key
 * @param {Item[]} items @param {(item: Item) => Key} keyOf @returns {[Key, Item[]][]}
 */
function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return [...groups];
}

/** @param {string?} a @param {string?} b */
function compareIds(a, b) {
  return Number(a ?? -1) - Number(b ?? -1);
}

/** @param {Track} a @param {Track} b */
function compareTracks(a, b) {
  const place = (/** @type {Track} */ {kind}) =>
    KIND_ORDER.includes(kind) ? KIND_ORDER.indexOf(kind) : KIND_ORDER.length - 1.5;
  return place(a) - place(b) || a.kind.localeCompare(b.kind) || compareIds(a.pid, b.pid) ||
    compareIds(a.context, b.context) || compareIds(a.stream, b.stream) ||
    a.domain.localeCompare(b.domain) || a.style.localeCompare(b.style);
}

function isQuiet(/** @type {Track[]} */ tracks) {
  return tracks.every(({kind}) => QUIET_KINDS.includes(kind));
}

/** @param {[string | null, Track[]]} first @param {[string | null, Track[]]} second */
function quietLast([a, first], [b, second]) {
  return Number(isQuiet(first)) - Number(isQuiet(second)) || compareIds(a, b);
}

/**
 * The numbers in which a track differs from its peers.
 * @param {Track} track
 * @param {Track[]} peers
 */
function distinction(track, peers) {
  return /** @type {const} */ (['pid', 'tid', 'context'])
    .filter(key => track[key] !== null &&
      peers.some(peer => peer[key] !== null && peer[key] !== track[key]))
    .map(key => `${key} ${track[key]}`);
}

function streamTitle(/** @type {Track} */ {stream, streamName}) {
  return stream === null ? '' : `Stream ${stream}${streamName && `: ${streamName}`}`;
}

/** @param {Row} parent @param {Track[]} tracks */
function addTracks(parent, tracks) {
  for (const track of [...tracks].sort(compareTracks)) {
    const stream = streamTitle(track);
    const title = track.kind === 'sync' ? stream || 'Whole context' :
      KIND_TITLES.get(track.kind) ?? track.what[0].toUpperCase() + track.what.slice(1);
    const hints = [track.domain, track.style, track.kind === 'sync' ? '' : stream,
      ...distinction(track, tracks.filter(peer => peer.kind === track.kind)),
      track.undrawn ? `${counted(track.undrawn, 'span')} too deep to draw` : ''];
    const pattern =
      patternOf(track.kind === 'frame' ? track.domain : track.kind, parent.file, track);
    addRow(parent, `t${track.track}`, title,
      {hint: hints.filter(Boolean).join(' · '), tracks: [track], patterns: [pattern]});
  }
}

/** @param {Row} parent @param {Series} series @param {string[]} patterns */
function addSeries(parent, series, patterns) {
  const [, name, unit] = /^(.*?)(?: \[(.*)\])?$/s.exec(series.label || series.name) ?? [];
  const label =
    series.role === 'busy' ? 'Busy' : series.role === 'cores' ? 'CPU utilisation' : name;
  addRow(parent, `s${series.series}`, label, {series, patterns, hint: series.unit || unit || ''});
}

/** @param {Row} parent @param {Track[]} work */
function addStreams(parent, work) {
  const byStream = groupBy(work, track => patternOf('gpu', parent.file, track));
  const streams = byStream.sort(([, [a]], [, [b]]) =>
    compareIds(a.pid, b.pid) || compareIds(a.context, b.context) || compareIds(a.stream, b.stream));
  for (const [pattern, tracks] of streams) {
    tracks.sort((a, b) => GPU_KINDS.indexOf(a.kind) - GPU_KINDS.indexOf(b.kind));
    const kinds = tracks.map(track => track.kind).reverse().join(', ');
    addRow(parent, `t${tracks[0].track}`, streamTitle(tracks[0]) || 'No stream',
      {hint: [...distinction(tracks[0], work), kinds].join(' · '), tracks, patterns: [pattern]});
  }
}

/** @param {Row} parent @param {Series[]} metrics @param {string[]} patterns */
function addMetrics(parent, metrics, patterns) {
  const zeros = metrics.filter(own => !own.least && !own.most);
  const others = metrics.length - zeros.length > MOST_OPEN_METRICS ?
    metrics.filter(own => !zeros.includes(own) && !MAIN_METRICS.test(own.name)) : [];
  const main = metrics.filter(own => !zeros.includes(own) && !others.includes(own));
  main.forEach(own => addSeries(parent, own, patterns));
  addFolded(parent, 'metrics', main.length ? 'More metrics' : 'Metrics', others, patterns);
  addFolded(parent, 'zeros', 'Metrics that are always 0', zeros, patterns);
}

/**
 * @param {Row} parent @param {string} key @param {string} label @param {Series[]} members
 * @param {string[]} patterns
 */
function addFolded(parent, key, label, members, patterns) {
  if (!members.length) return;
  const group = addRow(parent, key, label, {hint: String(members.length), startsFolded: true});
  members.forEach(own => addSeries(group, own, patterns));
}

/** @param {Row} parent @param {Series[]} memory @param {string[]} patterns */
function addMemory(parent, memory, patterns) {
  const hasSeveralOwners = memory.some(({pid}) => pid !== memory[0].pid);
  const minor = memory.filter(own =>
    memory.some(({most}) => own.most < most * MINOR_MEMORY_SHARE));
  /** @param {Row} group @param {Series} series */
  const add = (group, series) => addRow(group, `s${series.series}`,
    `${series.name} memory${series.role === 'reserved' ? ' reserved' : ''}`,
    {series, patterns, hint: [hasSeveralOwners && `pid ${series.pid}`, series.caveat]
      .filter(Boolean).join(' · ')});
  memory.filter(own => !minor.includes(own)).forEach(own => add(parent, own));
  if (!minor.length) return;
  const group = addRow(parent, 'memory', 'More memory',
    {hint: String(minor.length), startsFolded: true});
  minor.forEach(own => add(group, own));
}

/** @param {Row} root @param {CaptureFile} file @param {string} gpu */
function addGpu(root, file, gpu) {
  const top = addRow(root, `g${gpu}`, `GPU ${gpu}`, {hint: file.cards[gpu] ?? ''});
  const tracks = file.tracks.filter(track => track.gpu === gpu);
  const work = tracks.filter(track => GPU_KINDS.includes(track.kind));
  const waits = tracks.filter(track => track.kind === 'sync');
  const series = file.series.filter(own => own.gpu === gpu);
  const projections = file.projections.filter(track => track.gpu === gpu);
  const patterns = [patternOf('gpu', root.file, {gpu})];
  series.filter(own => own.role === 'busy').forEach(own => addSeries(top, own, patterns));
  addMemory(top, file.memory.filter(own => own.gpu === gpu), patterns);
  for (const track of projections) {
    addRow(top, `t${track.track}`, 'NVTX on the GPU', {
      hint: distinction(track, projections).join(' · '), tracks: [track], patterns,
      startsFolded: track.lanes > MOST_OPEN_PROJECTED_LANES,
    });
  }
  addStreams(top, work);
  addTracks(top, tracks.filter(track => !work.includes(track) && !waits.includes(track)));
  if (waits.length) {
    addTracks(addRow(top, 'sync', 'Synchronisation', {startsFolded: true, foldsToNothing: true}),
      waits);
  }
  addMetrics(top, series.filter(own => own.role === 'metric'), patterns);
}

/** @param {Row} root @param {CaptureFile} file @param {string} pid @param {Track[]} tracks */
function addProcess(root, file, pid, tracks) {
  const canFold = !isQuiet(file.tracks);
  // A title such as "python -m a/b" starts with the program's folder.
  const name = tracks[0].process.replace(/^\S*\/(?=\S)/, '');
  const process = addRow(root, `p${pid}`, name || 'Process',
    {hint: `pid ${pid}`, startsFolded: canFold && isQuiet(tracks)});
  file.series.filter(own => own.role === 'cores' && own.pid === pid)
    .forEach(own => addSeries(process, own, [patternOf('cpu', root.file, {pid})]));
  addTracks(process, tracks.filter(track => track.tid === null));
  const threads = groupBy(tracks.filter(track => track.tid !== null), track => track.tid)
    .sort(quietLast);
  for (const [tid, own] of threads) {
    addTracks(addRow(process, `h${tid}`, own[0].thread || 'Thread',
      {hint: `tid ${tid}`, startsFolded: canFold && isQuiet(own)}), own);
  }
}

/** @param {Row} root @param {CaptureFile} file */
function addFile(root, file) {
  const gpus = new Set([...file.tracks, ...file.series, ...file.memory]
    .flatMap(({gpu}) => gpu ?? []));
  [...gpus].sort(compareIds).forEach(gpu => addGpu(root, file, gpu));
  const ofHost = file.memory.filter(own => own.gpu === null);
  if (ofHost.length) addMemory(addRow(root, 'host', 'Host memory'), ofHost, []);
  const loose = file.series.filter(own => own.gpu === null && own.role !== 'cores');
  for (const [group, members] of groupBy(loose, own => own.group)) {
    const title = group || (file.isProfile ? 'Other metrics' : 'SoC metrics');
    const parent = addRow(root, `m${members[0].series}`, title);
    const zeros = members.filter(own => !own.least && !own.most && !own.isExtra);
    members.filter(own => !zeros.includes(own)).forEach(own => addSeries(parent, own, []));
    addFolded(parent, 'zeros', 'Metrics that are always 0', zeros, []);
  }
  const cores = file.series.filter(own => own.role === 'cores');
  const allCores = cores.find(own => own.pid === null) ?? cores[0];
  if (cores.length > 2) addSeries(root, allCores, [patternOf('cpu', root.file)]);
  const onHost = file.tracks.filter(track => track.gpu === null);
  groupBy(onHost.filter(track => track.pid !== null), track => String(track.pid))
    .sort(quietLast)
    .forEach(([pid, tracks]) => addProcess(root, file, pid, tracks));
  const rest = onHost.filter(track => track.pid === null);
  if (rest.length) addTracks(addRow(root, 'system', 'System'), rest);
}

/** Each GPU with work, and each file without any. @param {CaptureFile[]} files @returns {Line[]} */
export function linesOf(files) {
  return files.flatMap(({series, isProfile}, file) => {
    const gpus = series.filter(own => own.role === 'busy').map(({gpu}) => gpu).sort(compareIds);
    return isProfile ? [] : (gpus.length ? gpus : [null]).map(gpu => ({file, gpu}));
  });
}

/** The map of the ranks. Two GPUs of one capture are easily compared without it. */
function makeMap(/** @type {CaptureFile[]} */ files) {
  const lines = linesOf(files);
  if (lines.length < (files.length > 1 ? 2 : 3)) return [];
  return [makeRow('ranks', files.length > 1 ? 'All ranks' : 'All GPUs', {lines})];
}

/** The top rows: one for each rank, or those of the only file. @param {CaptureFile[]} files */
export function buildRows(files) {
  const ranks = files.map((file, number) => {
    const root = makeRow(String(number), `Rank ${file.rank}`,
      {file: number, hint: file.name, startsFolded: files.length > MOST_OPEN_RANKS});
    addFile(root, file);
    return root;
  });
  if (files[0].rank !== null) return [...makeMap(files), ...ranks];
  ranks[0].children.forEach(row => row.parent = null);
  return [...makeMap(files), ...ranks[0].children];
}

/** @param {Row[]} rows @returns {Row[]} */
export function allRows(rows) {
  return rows.flatMap(row => [row, ...allRows(row.children)]);
}
