/** The executor's side of the plugin: the writer of a map task, and the reader of a reduce task. */
@NullMarked
package io.dovetail.spark.task;

import org.jspecify.annotations.NullMarked;
