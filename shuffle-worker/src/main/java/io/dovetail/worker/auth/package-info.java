/** Internal: the keys file, and how a worker uses its keys towards other workers. */
@NullMarked
package io.dovetail.worker.auth;

import org.jspecify.annotations.NullMarked;
