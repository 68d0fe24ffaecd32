// Decides what counts as skew, and says it in words.

import { bytes, count, percent, times } from './format.js';

/** A subpartition stands out from this many times the others' average. */
const FACTOR = 2;

/** A difference below this costs a task no time that anyone would notice. */
const MIN_EXCESS_BYTES = 1 << 20;

/** Beside the largest, an excess of less than this part of its own is not worth pointing at. */
const NOISE = 0.1;

/** Subpartitions count as empty if each has less than this part of the largest, and all of them of the result. */
const NEARLY_EMPTY = 0.01;

/** If so few subpartitions have all the data, and most have none, each of the few stands out. */
const FEW = 4;

/** In an even result, every subpartition has at least this part of the largest. */
const EVEN_FLOOR = 0.25;

const LISTED = 5;

/** @typedef {'skewed' | 'small' | 'partly-empty' | 'uneven' | 'even'} Verdict */

/**
 * The sizes of one result's subpartitions, of which there are two at least, and not all empty. Empty ones stay out of
 * the average: the adaptive scheduler makes many more subpartitions than a job may have keys, and beside those every
 * subpartition with data would look skewed.
 */
export class Skew {
  /** The sizes that do not count as empty, the largest first. */
  #filled;
  #isConcentrated;

  /** @param {number[]} sizes */
  constructor(sizes) {
    this.sizes = sizes;
    this.total = sum(sizes);
    const order = [...sizes.keys()].sort((a, b) => this.sizeOf(b) - this.sizeOf(a));
    /** Indexes, the largest first. */
    this.largest = order.slice(0, LISTED);
    this.top = order[0] ?? 0;
    this.#filled = withoutEmpty(order.map((index) => this.sizeOf(index)));
    this.empty = sizes.length - this.#filled.length;
    const others = this.#filled.slice(1);
    /** Of those that hold data, without the largest. */
    this.average = others.length === 0 ? 0 : sum(others) / others.length;
    const isAlone = this.sizeOf(this.top) >= FACTOR * this.average;
    this.#isConcentrated = !isAlone && this.#filled.length <= FEW && this.empty > this.#filled.length;
    /** What the largest has beyond the others. */
    this.excess = this.sizeOf(this.top) - (this.#isConcentrated ? 0 : this.average);
    this.verdict = this.#judge();
  }

  /** @returns {Verdict} */
  #judge() {
    if (this.standsOut(this.top)) {
      return this.excess >= MIN_EXCESS_BYTES ? 'skewed' : 'small';
    }
    if (this.empty > 0) {
      return 'partly-empty';
    }
    const [most, least] = [this.sizeOf(this.top), this.#least()];
    if (least >= EVEN_FLOOR * most) {
      return 'even';
    }
    return most - least >= MIN_EXCESS_BYTES ? 'uneven' : 'small';
  }

  #least() {
    return this.#filled.at(-1) ?? 0;
  }

  /** @param {number} index */
  sizeOf(index) {
    return this.sizes[index] ?? 0;
  }

  /** @param {number} index */
  standsOut(index) {
    const size = this.sizeOf(index);
    const isLarge = size >= FACTOR * this.average && size - this.average >= NOISE * this.excess;
    return size >= this.#least() && (this.#isConcentrated || isLarge);
  }

  /** @param {number} index */
  shareOf(index) {
    return percent(this.sizeOf(index) / this.total);
  }

  /** @param {number} index */
  ratioOf(index) {
    return this.average === 0 ? '–' : times(this.sizeOf(index) / this.average);
  }

  /** Says in words what `average` is. */
  yardstick() {
    const others = this.#filled.length - 1;
    if (this.empty === 0) {
      return 'the average of the others';
    }
    return others === 1 ? 'the only other that holds data' : `the average of the other ${count(others)} that hold data`;
  }

  headline() {
    const holds = `holds ${bytes(this.sizeOf(this.top))}`;
    if (this.#filled.length === 1) {
      return `Subpartition ${this.top} ${holds}, and the rest is ${this.#emptyInWords()}.`;
    }
    if (this.standsOut(this.top) && !this.#isConcentrated) {
      return `Subpartition ${this.top} ${holds}, ${this.ratioOf(this.top)} ${this.yardstick()}.`;
    }
    if (this.verdict === 'even') {
      return `The largest subpartition ${holds}, ${this.ratioOf(this.top)} ${this.yardstick()}.`;
    }
    const [least, most] = [bytes(this.#least()), bytes(this.sizeOf(this.top))];
    const hold = least === most ? `hold ${most} each` : `hold from ${least} to ${most}`;
    return this.empty === 0
      ? `The subpartitions ${hold}.`
      : `${this.#countEmpty()}, and the other ${count(this.#filled.length)} ${hold}.`;
  }

  meaning() {
    const tasks = `At most ${count(this.#filled.length)} tasks can share the work.`;
    switch (this.verdict) {
      case 'even':
        return 'The data is spread evenly, so the tasks that read it have about the same work.';
      case 'small':
        return 'That is uneven, but too little data to slow the job.';
      case 'uneven':
        return 'None stands out, but a task that reads only a small one has much less work than the rest.';
      case 'partly-empty':
        return (
          `${tasks} The usual cause is few distinct keys. With a fixed parallelism, an empty subpartition is an idle ` +
          'task. Where the adaptive scheduler chooses the parallelism, a task reads several, and empty ones are normal.'
        );
      case 'skewed':
        return this.#isConcentrated ? `${tasks} The usual cause is few distinct keys.` : this.#meaningOfOutliers();
    }
  }

  #meaningOfOutliers() {
    const hot = this.sizes.filter((_, index) => this.standsOut(index)).length;
    return [
      `That is ${this.shareOf(this.top)} of this result, and one task has to read all of it.`,
      hot > 1 && `In all, ${count(hot)} subpartitions stand out.`,
      this.empty > 0 && this.#filled.length > 1 && `${this.#countEmpty()}.`,
      'The usual cause is a key with many records.',
    ]
      .filter(Boolean)
      .join(' ');
  }

  #countEmpty() {
    const verb = this.empty === 1 ? 'is' : 'are';
    return `${count(this.empty)} of ${count(this.sizes.length)} subpartitions ${verb} ${this.#emptyInWords()}`;
  }

  #emptyInWords() {
    return sum(this.#filled) === this.total ? 'empty' : 'empty or nearly so';
  }
}

/** @param {number[]} sizes the largest first */
function withoutEmpty(sizes) {
  const floor = NEARLY_EMPTY * (sizes[0] ?? 0);
  const areNegligible = sum(sizes.filter((size) => size < floor)) < NEARLY_EMPTY * sum(sizes);
  return sizes.filter((size) => (areNegligible ? size >= floor : size > 0));
}

/** @param {number[]} numbers */
function sum(numbers) {
  return numbers.reduce((a, b) => a + b, 0);
}
