/** @import { Skew } from './skew.js' */
import { html, svg, update } from './dom.js';
import { bytes, count } from './format.js';

/** @typedef {{from: number, to: number, top: number}} Bar subpartitions `from` up to `to`, and the largest of them */

const MAX_BARS = 128;
const MAX_NAMED_BARS = 16;

/** A narrow chart has fewer bars, so that a finger can hit one. */
const NARROW_PX = 480;
const MAX_NARROW_BARS = 32;

/** The widths of a digit on the axis, and of the scale beside the bars. */
const DIGIT_PX = 7;
const SCALE_PX = 70;

/** How many subpartitions a bar may stand for. */
const SPANS = [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000, 2000, 5000, 10_000];

/** The room above the tallest bar, for its label, in percent of the height. */
const HEADROOM = 12;

/**
 * Bytes per subpartition. Where there are more subpartitions than bars, a bar is as tall as the largest of its range:
 * an average would hide the very one that the chart is for.
 */
export class Chart {
  #plot = svg('svg', { class: 'plot', tabindex: 0, role: 'slider', 'aria-label': 'Bytes per subpartition' });
  #peak = html('span', { class: 'peak', 'aria-hidden': 'true' });
  #scale = html('div', { class: 'scale', 'aria-hidden': 'true' });
  #axis = html('div', { class: 'axis', 'aria-hidden': 'true' });
  #readout = html('span');
  #zoomOut = html('button', { type: 'button' }, 'Show all');
  element = html(
    'figure',
    { class: 'chart' },
    this.#scale,
    html('div', { class: 'frame' }, this.#plot, this.#peak),
    this.#axis,
    html('figcaption', { class: 'note' }, this.#readout, this.#zoomOut),
  );

  #skew;
  #width = innerWidth;

  /** @type {Bar[]} */
  #bars = [];

  /** @type {Bar | undefined} */
  #zoom;

  /** @type {number | undefined} */
  #cursor;

  /** @param {Skew} skew */
  constructor(skew) {
    this.#skew = skew;
    // A finger does not move before it taps, and leaves the chart as soon as it lifts.
    this.#plot.addEventListener('pointerdown', (event) => this.#point(this.#barUnder(event)));
    this.#plot.addEventListener('pointermove', (event) => this.#point(this.#barUnder(event)));
    this.#plot.addEventListener('pointerleave', (event) => event.pointerType === 'mouse' && this.#point(undefined));
    this.#plot.addEventListener('click', () => this.#zoomTo(this.#bars[this.#cursor ?? this.#tallest()]));
    this.#plot.addEventListener('focus', () => this.#point(this.#cursor ?? this.#tallest()));
    this.#plot.addEventListener('blur', () => this.#point(undefined));
    this.#plot.addEventListener('keydown', (event) => this.#onKey(event));
    this.#zoomOut.addEventListener('click', () => {
      this.#zoomTo(undefined);
      this.#plot.focus();
    });
    new ResizeObserver(([entry]) => this.#resize(entry?.contentRect.width ?? 0)).observe(this.element);
  }

  /** @param {Skew} skew */
  show(skew) {
    this.#skew = skew;
    const maxBars = this.#width < NARROW_PX ? MAX_NARROW_BARS : MAX_BARS;
    const bars = barsOf(skew, this.#zoom?.from ?? 0, this.#zoom?.to ?? skew.sizes.length, maxBars);
    this.#cursor = bars.length === this.#bars.length ? this.#cursor : undefined;
    this.#bars = bars;
    this.#draw();
  }

  /** @param {number} width */
  #resize(width) {
    if (width !== this.#width) {
      this.#width = width;
      // Drawing can change the height, which must not happen while the browser reports sizes.
      requestAnimationFrame(() => this.show(this.#skew));
    }
  }

  /** @param {MouseEvent} event */
  #barUnder(event) {
    const box = this.#plot.getBoundingClientRect();
    return Math.floor(((event.clientX - box.left) / box.width) * this.#bars.length);
  }

  /** @param {KeyboardEvent} event */
  #onKey(event) {
    const at = this.#cursor ?? this.#tallest();
    /** @type {Record<string, () => void>} */
    const actions = {
      ArrowLeft: () => this.#point(at - 1),
      ArrowRight: () => this.#point(at + 1),
      Home: () => this.#point(0),
      End: () => this.#point(Infinity),
      Enter: () => this.#zoomTo(this.#bars[at]),
      Escape: () => this.#zoomTo(undefined),
    };
    const action = actions[event.key];
    if (action && !event.altKey && !event.metaKey) {
      event.preventDefault();
      action();
    }
  }

  /** @param {number | undefined} bar */
  #point(bar) {
    const cursor = bar === undefined ? undefined : Math.max(0, Math.min(this.#bars.length - 1, bar));
    if (cursor !== this.#cursor) {
      this.#cursor = cursor;
      this.#draw();
    }
  }

  /** @param {Bar | undefined} bar */
  #zoomTo(bar) {
    if (bar === undefined || bar.to - bar.from > 1) {
      this.#zoom = bar;
      this.#cursor = undefined;
      this.show(this.#skew);
      this.#point(this.#tallest());
    }
  }

  #tallest() {
    const heights = this.#bars.map((bar) => this.#skew.sizeOf(bar.top));
    return heights.indexOf(Math.max(...heights));
  }

  #draw() {
    const skew = this.#skew;
    const [first, last, tallest] = [this.#bars[0], this.#bars.at(-1), this.#bars[this.#tallest()]];
    if (!first || !last || !tallest) {
      return;
    }
    const ceiling = Math.max(1, skew.sizeOf(tallest.top), skew.average);
    const width = 100 / this.#bars.length;
    /** @param {number} size */
    const y = (size) => 100 - ((100 - HEADROOM) * size) / ceiling;
    /** @type {(size: number, style: string) => Element} */
    const level = (size, style) => svg('line', { class: style, x1: 0, x2: '100%', y1: `${y(size)}%`, y2: `${y(size)}%` });
    const bars = this.#bars.map((bar, i) => {
      // A subpartition that has anything stays visible beside one that has a thousand times more.
      const top = Math.min(y(skew.sizeOf(bar.top)), skew.sizeOf(bar.top) > 0 ? 99 : 100);
      const box = { x: `${(i + 0.12) * width}%`, width: `${0.76 * width}%`, y: `${top}%`, height: `${100 - top}%` };
      return svg('rect', { class: skew.standsOut(bar.top) ? 'bar hot' : 'bar', ...box });
    });
    const cursor = { x: `${(this.#cursor ?? 0) * width}%`, width: `${this.#cursor === undefined ? 0 : width}%` };
    update(
      this.#plot,
      svg('rect', { class: 'cursor', height: '100%', ...cursor }),
      level(ceiling, 'grid'),
      level(ceiling / 2, 'grid'),
      ...bars,
      skew.average > 0 && level(skew.average, 'average'),
    );
    this.#labelPeak(tallest.top, (this.#tallest() + 0.5) * width);
    update(this.#scale, ...[ceiling, ceiling / 2, 0].map((size) => html('span', {}, bytes(size))));
    const room = this.#width - SCALE_PX;
    const namesEach = this.#bars.length <= Math.min(MAX_NAMED_BARS, room / (DIGIT_PX * (`${last.from}`.length + 1)));
    const ticks = namesEach ? this.#bars.map((bar) => bar.from) : [first.from, last.to - 1];
    this.#axis.classList.toggle('each', namesEach);
    update(this.#axis, ...ticks.map((index) => html('span', {}, `${index}`)));
    this.#describe(first, tallest);
  }

  /**
   * The label is shifted by the same share of its own width, so it spans its bar and stays within the chart.
   * @param {number} index
   * @param {number} x in percent of the width
   */
  #labelPeak(index, x) {
    const size = this.#width < NARROW_PX ? '' : ` · ${bytes(this.#skew.sizeOf(index))}`;
    update(this.#peak, this.#skew.standsOut(index) && `subpartition ${index}${size}`);
    this.#peak.style.left = `${x}%`;
    this.#peak.style.translate = `${-x}%`;
  }

  /**
   * @param {Bar} first
   * @param {Bar} tallest
   */
  #describe(first, tallest) {
    const pointed = this.#cursor === undefined ? undefined : this.#bars[this.#cursor];
    const span = first.to - first.from;
    const legend =
      (span > 1 ? `A bar is the largest of ${count(span)} subpartitions; select it to zoom.` : 'A bar is a subpartition.') +
      (this.#skew.average > 0 ? ` Dashed: ${this.#skew.yardstick()}, ${bytes(this.#skew.average)}.` : '');
    update(this.#readout, pointed ? readout(this.#skew, pointed) : legend);
    this.#zoomOut.hidden = this.#zoom === undefined;
    this.#plot.classList.toggle('zoomable', span > 1);
    this.#plot.setAttribute('aria-valuemax', String(this.#bars.length - 1));
    this.#plot.setAttribute('aria-valuenow', String(this.#cursor ?? this.#tallest()));
    this.#plot.setAttribute('aria-valuetext', readout(this.#skew, pointed ?? tallest));
  }
}

/**
 * @param {Skew} skew
 * @param {number} from
 * @param {number} to
 * @param {number} maxBars
 */
function barsOf(skew, from, to, maxBars) {
  const span = SPANS.find((it) => it * maxBars >= to - from) ?? Math.ceil((to - from) / maxBars);
  /** @type {Bar[]} */
  const bars = [];
  for (let start = from; start < to; start += span) {
    const bar = { from: start, to: Math.min(to, start + span), top: start };
    for (let index = start; index < bar.to; index++) {
      bar.top = skew.sizeOf(index) > skew.sizeOf(bar.top) ? index : bar.top;
    }
    bars.push(bar);
  }
  return bars;
}

/**
 * @param {Skew} skew
 * @param {Bar} bar
 */
function readout(skew, bar) {
  const one = `${bar.top}: ${bytes(skew.sizeOf(bar.top))}, ${skew.shareOf(bar.top)} of the result`;
  return bar.to - bar.from === 1 ? `Subpartition ${one}` : `Largest of subpartitions ${bar.from} to ${bar.to - 1} is ${one}`;
}
