/** Stores partitions on the disks, and keeps their catalog in memory. */
@NullMarked
package io.dovetail.worker.store;

import org.jspecify.annotations.NullMarked;
