const UNITS = ['B', 'KiB', 'MiB', 'GiB', 'TiB', 'PiB', 'EiB'];

/** @param {number} value */
export function bytes(value) {
  let unit = 0;
  while (value >= 1023.95) {
    value /= 1024;
    unit++;
  }
  return `${value.toFixed(unit === 0 ? 0 : 1)} ${UNITS[unit]}`;
}

/** @param {number} value */
export function count(value) {
  return value.toLocaleString('en-US');
}

/**
 * @param {number} value
 * @param {string} noun
 */
export function plural(value, noun) {
  return `${count(value)} ${noun}${value === 1 ? '' : 's'}`;
}

/** @param {number} ratio */
export function times(ratio) {
  return `${ratio < 10 ? ratio.toFixed(1) : count(Math.round(ratio))}×`;
}

/** @param {number} fraction */
export function percent(fraction) {
  return fraction > 0 && fraction < 0.001 ? '<0.1%' : `${(100 * fraction).toFixed(fraction < 0.1 ? 1 : 0)}%`;
}

/** @param {number} millis */
export function duration(millis) {
  const seconds = Math.floor(millis / 1000);
  const minutes = Math.floor(seconds / 60);
  if (minutes === 0) {
    return seconds === 0 ? `${millis} ms` : `${seconds} s`;
  }
  return minutes < 60 ? `${minutes} min ${seconds % 60} s` : `${Math.floor(minutes / 60)} h ${minutes % 60} min`;
}

/** @param {number} epochMillis */
export function time(epochMillis) {
  return new Date(epochMillis).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium', hourCycle: 'h23' });
}

/** @param {Record<string, string>} options */
export function cluster(options) {
  const values = Object.keys(options)
    .sort()
    .reverse()
    .map((key) => options[key]);
  return values.length === 0 ? 'standalone' : values.join('/');
}

/** @param {string} clause such as 'it did not answer' */
export function sentence(clause) {
  return clause.charAt(0).toUpperCase() + clause.slice(1) + (clause.endsWith('.') ? '' : '.');
}
