/** Serves the data port: connections, streams and their limits. */
@NullMarked
package io.dovetail.worker.server;

import org.jspecify.annotations.NullMarked;
