// What the server sends (src/server/), and the page's own records. The server writes times and ids
// as decimal strings, because they can exceed the 53 bits of a number.

/**
 * @typedef {object} Track
 * @property {number} track
 * @property {string} kind
 * @property {string} what
 * @property {string?} pid
 * @property {string?} tid
 * @property {string?} gpu
 * @property {string?} context
 * @property {string?} stream
 * @property {string} streamName
 * @property {string} domain
 * @property {string} style
 * @property {string} process
 * @property {string} thread
 * @property {number} lanes
 * @property {number} count
 * @property {number} undrawn
 */

/**
 * @typedef {object} Series
 * @property {number} series
 * @property {'busy' | 'cores' | 'metric' | 'pm' | 'memory' | 'reserved'} role
 * @property {string?} gpu
 * @property {string?} pid
 * @property {string} name
 * @property {string} label
 * @property {string} unit
 * @property {string} group
 * @property {string} [caveat] Of memory.
 * @property {boolean} isExtra
 * @property {number} least
 * @property {number} most
 */

/**
 * @typedef {{name: string, rank: string?, isProfile: boolean, cards: Record<string, string>,
 *   tracks: Track[], projections: Track[], series: Series[], memory: Series[]}} CaptureFile
 * @typedef {'spans' | 'gpus' | 'ranks'} Scope What a tab takes of the selection.
 * @typedef {{id: string, title: string, query: string, scope: Scope}} Tab
 * @typedef {{start: string, end: string, files: CaptureFile[], notes: string[], tabs: Tab[],
 *   selection: string[], window: [string, string]?, classes: string[], align: string,
 *   alignNote: string?}} Layout
 * @typedef {{file: number, track: number, row: number}} SpanId
 * @typedef {SpanId & {lane: number, name: string, shortName: string, colour: number,
 *   class: number, start: string, end: string}} Span
 * @typedef {{name: string, isFolded: boolean, count: number, index: number}} Instances
 * @typedef {{facts: [string, string][], links: Span[], linkCount: number, path: Span[],
 *   stack: [string, string][], projections?: Span[], instances?: Instances,
 *   foldedInstances?: Instances, work?: Statistics}} Details
 * @typedef {string | number | null} Cell
 * @typedef {{name: string, type: string, help: string?, isHidden: boolean, isOptional: boolean,
 *   hasBar: boolean, isProse: boolean, shortNames?: Record<string, string>,
 *   colourOf?: (text: string) => string, unitColumn?: number}} Column
 * @typedef {{name: string, title: string, caption: string, columns: Column[], rows: Cell[][],
 *   rowCount: number, leftOut: number, isHidden: boolean, isMinor: boolean,
 *   placeOnPage: number}} Table
 * @typedef {{tables: Table[], notes: string[], command: string, status: string,
 *   windows: [string, string][]}} Report
 * @typedef {Report & {ranks: [string, string][]}} Statistics
 * @typedef {{nodes: Node[], command: string, windows: [string, string][]}} Page What a tab shows.
 */

/**
 * @typedef {{start: bigint, end: bigint}} Range Half-open, in nanoseconds.
 * @typedef {{start: bigint, fraction: number, length: number}} View Begins at start + fraction.
 * @typedef {{range: Range?, row: string}} Spot What a row of a table led to; the id may be empty.
 * @typedef {{file: number, gpu: string?}} Line A GPU, or a file that has no GPU work.
 */

/**
 * A piece of the critical path, or `count` short ones that are joined.
 * @typedef {object} PieceFacts
 * @property {string} cause
 * @property {string} name
 * @property {string?} rank
 * @property {string?} pid
 * @property {string?} tid
 * @property {string?} gpu
 * @property {string?} stream
 * @property {boolean} isInferred
 * @property {number} count
 * @property {number[]} times in each of the path's `causes`
 */

/**
 * @typedef {PieceFacts & {start: string, end: string}} SentPiece
 * @typedef {PieceFacts & Range & {row: Row?}} Piece
 * @typedef {{question: string, range: Range, causes: string[], pieces: Piece[]}} Path
 */

/**
 * One iteration, or `count` short ones that are joined. `notable` counts the warm-up and the
 * outliers among them, and describes the longest of those.
 * @typedef {{warmUp: number, outliers: number, index: number, duration: string,
 *   reason: string}} Notable
 * @typedef {{first: number, count: number, notable?: Notable}} MarkFacts
 * @typedef {MarkFacts & Range} Mark
 * @typedef {{file: number, count: number, median: string, pid: string?, gpu: string?,
 *   text: string}} Loop
 * @typedef {{loop: Loop?, marks: (MarkFacts & {start: string, end: string})[],
 *   windows: [string, string][]}} SentMarks
 * @typedef {{question: string, range: Range, sliceNs: number, loop: Loop?,
 *   marks: Mark[]}} Iterations
 */

/**
 * The selection flags, of which the page understands three.
 * @typedef {object} Selection
 * @property {Range?} range
 * @property {string[]} tracks patterns for --track; none stands for all
 * @property {string} name
 * @property {string[][]} flags any others, each with its value if it has one
 */

/**
 * A line of the timeline: a group, a graph, or tracks that are drawn over one another.
 * @typedef {object} Row
 * @property {string} id
 * @property {number} file
 * @property {string} label
 * @property {string} hint
 * @property {Row?} parent
 * @property {Row[]} children
 * @property {Track[]} tracks
 * @property {Series?} series
 * @property {Line[]} lines those of the map of the ranks; none for any other row
 * @property {string[]} patterns what dragging over it selects
 * @property {boolean} startsFolded
 * @property {boolean} foldsToNothing it draws no member while it is folded
 */

/**
 * A row where it is on the canvas.
 * @typedef {object} Placed
 * @property {Row} row
 * @property {Row?} shown whose data it draws; a folded group borrows a member's
 * @property {number} lanes
 * @property {number} depth
 * @property {number} y
 * @property {number} height
 * @property {boolean} isPinned
 */

export {};
