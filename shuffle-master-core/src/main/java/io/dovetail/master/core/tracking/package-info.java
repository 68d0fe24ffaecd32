/** Tracks which worker has which partition, orders missing replicas, and decides what is lost. */
@NullMarked
package io.dovetail.master.core.tracking;

import org.jspecify.annotations.NullMarked;
