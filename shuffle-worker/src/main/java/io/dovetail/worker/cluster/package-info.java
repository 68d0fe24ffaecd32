/** Internal: what a worker knows of the others, and how it asks them on behalf of an operator. */
@NullMarked
package io.dovetail.worker.cluster;

import org.jspecify.annotations.NullMarked;
