/** {@code /metrics} for Prometheus. The names of the metrics are public; these classes are internal. */
@NullMarked
package io.dovetail.worker.metrics;

import org.jspecify.annotations.NullMarked;
