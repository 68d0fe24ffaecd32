/** Chooses the workers of a job, and of each partition. */
@NullMarked
package io.dovetail.master.core.placement;

import org.jspecify.annotations.NullMarked;
