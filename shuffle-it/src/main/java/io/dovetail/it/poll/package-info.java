/**
 * Waiting for a condition, which the harness and the jobs that it runs both need. Internal: it may change in any
 * release.
 */
@NullMarked
package io.dovetail.it.poll;

import org.jspecify.annotations.NullMarked;
