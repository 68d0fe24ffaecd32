/** Finds the partitions that a previous master left on the workers. */
@NullMarked
package io.dovetail.master.core.recovery;

import org.jspecify.annotations.NullMarked;
