/** Reads {@code spark.dovetail.*}, and checks Spark's own settings. */
@NullMarked
package io.dovetail.spark.config;

import org.jspecify.annotations.NullMarked;
