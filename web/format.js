// Numbers as people read them.

/** @type {[string, number][]} */
const TIME_UNITS = [['s', 9], ['ms', 6], ['µs', 3], ['ns', 0]];

const WHOLE = new Intl.NumberFormat('en-US');
const THREE_DIGITS = new Intl.NumberFormat('en-US', {
  minimumSignificantDigits: 3, maximumSignificantDigits: 3,
});
const FOUR_DIGITS = new Intl.NumberFormat('en-US', {maximumSignificantDigits: 4});

export function count(/** @type {number | bigint} */ value) {
  return WHOLE.format(value);
}

/** "1 span", "2 spans". @param {number} value @param {string} noun */
export function counted(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

export function real(/** @type {number} */ value) {
  return Math.abs(value) >= 1000 ? WHOLE.format(Math.round(value)) : FOUR_DIGITS.format(value);
}

/** As short as it can be: "1.155 GHz", "12.5k warp". @param {number} value @param {string} unit */
export function withUnit(value, unit) {
  const power = Math.floor(Math.log10(Math.abs(value)) / 3);
  if (unit === '%') return `${real(value)}%`;
  if (Math.abs(value) < 1e4 || power > 4) return `${real(value)} ${unit}`.trim();
  const [scaled, prefix] = [real(value / 1000 ** power), ' kMGT'[power]];
  return /^(Hz|B|B\/s|W)$/.test(unit) ? `${scaled} ${prefix}${unit}` :
    `${scaled}${prefix} ${unit}`.trim();
}

export function percent(/** @type {number} */ value) {
  return value > 0 && value < 0.05 ? '<0.1%' : `${value.toFixed(1)}%`;
}

/** To three digits: "1.23 ms". */
export function duration(/** @type {number | bigint} */ ns) {
  const value = Number(ns);
  for (const [unit, digits] of TIME_UNITS.slice(0, -1)) {
    const scaled = value / 10 ** digits;
    if (Math.abs(scaled) >= 1000) return `${WHOLE.format(Math.round(scaled))} ${unit}`;
    if (Math.abs(scaled) >= 0.9995) return `${THREE_DIGITS.format(scaled)} ${unit}`;
  }
  return `${Math.round(value)} ns`;
}

/** Every digit, in the largest unit that `scale` fills: "155.700 000 1 s". */
export function exactTime(/** @type {bigint} */ ns, scale = ns) {
  const magnitude = (/** @type {bigint} */ value) => value < 0n ? -value : value;
  const [unit, digits] =
    TIME_UNITS.find(([, power]) => magnitude(scale) >= 10n ** BigInt(power)) ?? TIME_UNITS[0];
  const text = String(magnitude(ns)).padStart(digits + 1, '0');
  const whole = text.slice(0, text.length - digits);
  const fraction =
    text.slice(whole.length).replace(/0+$/, '').replace(/(\d{3})(?=\d)/g, '$1\u202f');
  return `${ns < 0n ? '-' : ''}${whole}${fraction && '.'}${fraction} ${unit}`;
}

/** In seconds with all nine digits, so that a column lines up. */
export function alignedTime(/** @type {bigint} */ ns) {
  const digits = String(ns < 0n ? -ns : ns).padStart(10, '0');
  return `${ns < 0n ? '-' : ''}${digits.replace(/(...)(...)(...)$/, '.$1\u202f$2\u202f$3')} s`;
}

/** The shortest exact form for --time: "155.7s". */
export function typedTime(/** @type {bigint} */ ns) {
  return exactTime(ns).replace(/\s/g, '').replace('µ', 'u');
}

/** Shortens a name that would fill a tooltip. @param {string} text @param {number} most */
export function cut(text, most) {
  return text.length > most ? `${text.slice(0, most)}…` : text;
}
