/** @import { LiveWorker, Worker } from './api.js' */
import { svg } from './dom.js';
import { bytes } from './format.js';

/** @typedef {{written: number, read: number}} Rate bytes a second */

const HISTORY = 40;

/** Turns the workers' counters into rates, each by that worker's own clock. */
export class Throughput {
  /** @type {Map<string, {sample: LiveWorker, rate: Rate | undefined}>} */
  #workers = new Map();

  /** @type {Rate[]} */
  #totals = [];

  /** @param {Worker[]} workers */
  observe(workers) {
    const live = workers.filter((worker) => worker.reachable);
    this.#workers = new Map(live.map((sample) => [sample.id, { sample, rate: this.#rateUntil(sample) }]));
    const rates = [...this.#workers.values()].flatMap(({ rate }) => rate ?? []);
    if (rates.length > 0) {
      const total = rates.reduce((a, b) => ({ written: a.written + b.written, read: a.read + b.read }));
      this.#totals = [...this.#totals, total].slice(-HISTORY);
    }
  }

  /** @param {LiveWorker} now */
  #rateUntil(now) {
    const before = this.#workers.get(now.id);
    if (before?.sample['start-time'] !== now['start-time']) {
      return undefined;
    }
    const seconds = (now.timestamp - before.sample.timestamp) / 1000;
    if (seconds <= 0) {
      return before.rate;
    }
    return {
      written: (now['bytes-written'] - before.sample['bytes-written']) / seconds,
      read: (now['bytes-read'] - before.sample['bytes-read']) / seconds,
    };
  }

  /** @param {LiveWorker} worker */
  of(worker) {
    return this.#workers.get(worker.id)?.rate;
  }

  total() {
    return this.#totals.at(-1);
  }

  /** @param {keyof Rate} side */
  sparkline(side) {
    const values = this.#totals.map((total) => total[side]);
    const top = Math.max(1, ...values);
    const points = values.map((value, i) => `${HISTORY - values.length + i + 1},${19 - (18 * value) / top}`);
    return svg(
      'svg',
      { class: 'sparkline', viewBox: `0 0 ${HISTORY} 20`, preserveAspectRatio: 'none', 'aria-hidden': 'true' },
      svg('polyline', { points: points.join(' ') }),
    );
  }
}

/** @param {number | undefined} rate undefined until there are two samples */
export function perSecond(rate) {
  return rate === undefined ? '…' : `${bytes(rate)}/s`;
}
