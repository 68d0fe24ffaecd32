/** Internal: what differs between Flink 1.20 and 2. Each plugin jar has its own FlinkAdapter. */
package io.dovetail.flink.compat;
