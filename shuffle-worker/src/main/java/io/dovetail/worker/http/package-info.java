/** The HTTP server: routing, limits and authentication. */
@NullMarked
package io.dovetail.worker.http;

import org.jspecify.annotations.NullMarked;
