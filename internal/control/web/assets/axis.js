// The scale of a chart's values.

/**
 * Returns an axis that holds all values, with round ticks in at most so many steps.
 * @param {number[]} values
 * @param {number} steps
 */
export function axisOf(values, steps) {
  const low = Math.min(...values);
  const high = Math.max(low + 0.01, ...values);
  const rough = (high - low) / steps;
  const magnitude = 10 ** Math.floor(Math.log10(rough));
  const step = magnitude * ([1, 2, 2.5, 5].find((factor) => factor * magnitude >= rough) ?? 10);
  // A tick just past the values is worth a little room.
  const first = Math.ceil(low / step - 0.3);
  const last = Math.floor(high / step + 0.3);
  const ticks = Array.from({ length: last - first + 1 }, (_, i) => (first + i) * step);
  return { low: Math.min(low, first * step), high: Math.max(high, last * step), ticks };
}

/**
 * Returns the straight line through two points.
 * @param {number} from
 * @param {number} to
 * @param {number} start What from gives.
 * @param {number} end What to gives.
 */
export function linear(from, to, start, end) {
  return (/** @type {number} */ value) => Math.round(10 * (start + ((value - from) / (to - from)) * (end - start))) / 10;
}
