/** Serves {@code /metrics} for Prometheus. */
@NullMarked
package io.dovetail.worker.metrics;

import org.jspecify.annotations.NullMarked;
