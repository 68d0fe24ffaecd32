/** Copies committed partitions to other workers. */
@NullMarked
package io.dovetail.worker.replication;

import org.jspecify.annotations.NullMarked;
