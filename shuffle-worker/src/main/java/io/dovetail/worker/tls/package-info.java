/** The worker's certificate and key, and TLS on its ports. */
@NullMarked
package io.dovetail.worker.tls;

import org.jspecify.annotations.NullMarked;
