/** The TaskManager's side of the plugin: result partitions and input gates. */
@NullMarked
package io.dovetail.flink.task;

import org.jspecify.annotations.NullMarked;
