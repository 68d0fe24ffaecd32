/** Queries all workers on an operator's behalf. */
@NullMarked
package io.dovetail.worker.cluster;

import org.jspecify.annotations.NullMarked;
