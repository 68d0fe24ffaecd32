/** Builds the record of each job and stores it on workers. No job waits for this. */
@NullMarked
package io.dovetail.master.core.history;

import org.jspecify.annotations.NullMarked;
