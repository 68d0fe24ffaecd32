/** What differs between Flink 1.20 and 2. Each plugin jar has its own {@code FlinkAdapter}. */
@NullMarked
package io.dovetail.flink.compat;

import org.jspecify.annotations.NullMarked;
