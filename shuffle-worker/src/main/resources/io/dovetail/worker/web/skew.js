// Decides what counts as skew, and says it in words.

import { bytes, count, percent, times } from './format.js';

/** A subpartition stands out from this many times the others' average. */
const FACTOR = 2;

/** An excess below this costs its task no time that anyone would notice. */
const MIN_EXCESS_BYTES = 1 << 20;

/** Beside the largest, an excess of less than this part of its own is not worth pointing at. */
const NOISE = 0.1;

const LISTED = 5;

/** The sizes of one result's subpartitions, of which there are two at least, and not all empty. */
export class Skew {
  /** @param {number[]} sizes */
  constructor(sizes) {
    this.sizes = sizes;
    this.total = sizes.reduce((a, b) => a + b, 0);
    /** Indexes, the largest first. */
    this.largest = [...sizes.keys()].sort((a, b) => this.sizeOf(b) - this.sizeOf(a)).slice(0, LISTED);
    this.top = this.largest[0] ?? 0;
    /** Of all but the largest. A median would be zero wherever keys are fewer than subpartitions. */
    this.average = (this.total - this.sizeOf(this.top)) / (sizes.length - 1);
    /** What the largest has beyond the others. */
    this.excess = this.sizeOf(this.top) - this.average;
    this.matters = this.standsOut(this.top) && this.excess >= MIN_EXCESS_BYTES;
  }

  /** @param {number} index */
  sizeOf(index) {
    return this.sizes[index] ?? 0;
  }

  /** @param {number} index */
  standsOut(index) {
    const size = this.sizeOf(index);
    return size > 0 && size >= FACTOR * this.average && size - this.average >= NOISE * this.excess;
  }

  /** @param {number} index */
  shareOf(index) {
    return percent(this.sizeOf(index) / this.total);
  }

  /** @param {number} index */
  ratioOf(index) {
    return this.average === 0 ? '–' : times(this.sizeOf(index) / this.average);
  }

  headline() {
    const holds = `holds ${bytes(this.sizeOf(this.top))}`;
    if (!this.standsOut(this.top)) {
      return `The largest subpartition ${holds}, ${this.ratioOf(this.top)} the average of the others.`;
    }
    return this.average === 0
      ? `Subpartition ${this.top} ${holds}, and the others are empty.`
      : `Subpartition ${this.top} ${holds}, ${this.ratioOf(this.top)} the average of the others.`;
  }

  meaning() {
    if (!this.standsOut(this.top)) {
      return 'The data is spread evenly, so the tasks that read it have about the same work.';
    }
    if (!this.matters) {
      return 'That is uneven, but too little data to slow the job.';
    }
    const hot = this.sizes.filter((_, index) => this.standsOut(index)).length;
    return [
      `That is ${this.shareOf(this.top)} of this result, and one task has to read all of it.`,
      hot > 1 ? `In all, ${count(hot)} subpartitions stand out.` : '',
      'The usual cause is a key with many records.',
    ].join(' ');
  }
}
