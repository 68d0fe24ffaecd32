/** Talks to an S3 bucket, and defines what Dovetail keeps there. */
@NullMarked
package io.dovetail.worker.objectstore;

import org.jspecify.annotations.NullMarked;
