/** Stores the records of jobs, and answers requests about them. */
@NullMarked
package io.dovetail.worker.history;

import org.jspecify.annotations.NullMarked;
