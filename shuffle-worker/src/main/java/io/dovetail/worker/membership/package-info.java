/** Remembers which other workers exist, and where. */
@NullMarked
package io.dovetail.worker.membership;

import org.jspecify.annotations.NullMarked;
