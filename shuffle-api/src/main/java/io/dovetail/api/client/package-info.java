/** Writes partitions to workers and reads them back. A client's state belongs to its one event loop. */
@NullMarked
package io.dovetail.api.client;

import org.jspecify.annotations.NullMarked;
