/** Finds workers, and exchanges heartbeats with them. */
@NullMarked
package io.dovetail.master.core.registry;

import org.jspecify.annotations.NullMarked;
