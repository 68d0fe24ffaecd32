/** The plugin's entry points, which Flink's settings name. The packages below are internal. */
package io.dovetail.flink;
