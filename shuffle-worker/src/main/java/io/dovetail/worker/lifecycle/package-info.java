/** Drains, stops and restarts a worker without losing data. */
@NullMarked
package io.dovetail.worker.lifecycle;

import org.jspecify.annotations.NullMarked;
