/** Takes a worker out of service, for good or for a restart, at no cost to its jobs. Internal to Dovetail. */
@NullMarked
package io.dovetail.worker.lifecycle;

import org.jspecify.annotations.NullMarked;
