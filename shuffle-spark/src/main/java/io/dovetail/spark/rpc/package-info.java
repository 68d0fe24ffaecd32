/** What the driver and the tasks send each other. */
@NullMarked
package io.dovetail.spark.rpc;

import org.jspecify.annotations.NullMarked;
