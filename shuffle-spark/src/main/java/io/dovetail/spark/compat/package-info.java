/** What differs between Spark's versions, and between Scala 2.12 and 2.13. */
@NullMarked
package io.dovetail.spark.compat;

import org.jspecify.annotations.NullMarked;
