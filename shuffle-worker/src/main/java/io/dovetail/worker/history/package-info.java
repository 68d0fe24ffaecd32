/** Internal: the records of jobs that this worker keeps, and its answers to masters and to other workers. */
@NullMarked
package io.dovetail.worker.history;

import org.jspecify.annotations.NullMarked;
