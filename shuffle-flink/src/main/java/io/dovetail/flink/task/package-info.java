/** Internal: the TaskManager's side of the plugin. */
package io.dovetail.flink.task;
