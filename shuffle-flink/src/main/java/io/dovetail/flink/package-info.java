/** The plugin's entry points, which Flink's settings name. The packages below are internal. */
@NullMarked
package io.dovetail.flink;

import org.jspecify.annotations.NullMarked;
