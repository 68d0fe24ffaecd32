/** Adapts the master's core to Flink's JobManager. Internal, like every package below it. */
@NullMarked
package io.dovetail.master;

import org.jspecify.annotations.NullMarked;
